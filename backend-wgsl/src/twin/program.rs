//! A grammar's tables with all that a machine of fixed size needs to know about them, as one run of words.

use std::fmt;
use std::sync::Arc;

use maskwright_ir::Bounds;

use super::headroom::Needs;
use super::layout::{Capacity, ENDLESS, node, note, plan};
use super::literal::Literals;
use super::plans::Planner;
use maskwright_backend_cpu::layout::header;
use maskwright_backend_cpu::limit::{Costs, Need, PlanId, Refusal, terms, whole_script};
use maskwright_backend_cpu::tables::{LimitedPart, State};
use maskwright_backend_cpu::{Matcher, Tables, Thread, Unspellable, Vocabulary};

/// A grammar cannot run in a machine of fixed size.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    /// The vocabulary lacks something.
    #[error(transparent)]
    Unspellable(#[from] Unspellable),
    /// The capacity would not hold even one way to finish.
    #[error("the grammar needs a state of at least {} arena words and {} step words", needed.arena, needed.step)]
    Capacity {
        /// The least that would.
        needed: Capacity,
    },
    /// A rule that can nest has no text that could stand in for it.
    #[error("the shortest text of a recursive rule is too long to be kept at hand")]
    LongRecursion,
    /// A limit on tokens is too low.
    #[error(transparent)]
    Limit(#[from] Refusal),
}

/// The words are the tables, [literals](note::LITERAL), a [note] for each state of both, the token of each byte,
/// [plans](plan), [nodes](node) and [ways](note::WAYS).
pub struct Program {
    words: Vec<u32>,
    notes: u32,
    /// The address of the empty plan, behind which those of the costs lie.
    plans: u32,
    /// The address of the plan for the script, or 0.
    pub(super) script: u32,
    pub(crate) costs: Arc<Costs>,
    pub(super) parts: Vec<LimitedPart>,
    vocabulary: Arc<Vocabulary>,
    headroom: u32,
    claim_words: u32,
    least_capacity: Capacity,
    is_unsatisfiable: bool,
}

impl Program {
    /// Analyses `tables`. Costs and literals are in the tokens of `vocabulary`.
    pub fn new(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>) -> Result<Self, Unfit> {
        Matcher::new(Arc::clone(tables), Arc::clone(vocabulary))?;
        let (needs, costs) = (Needs::of(tables), Costs::with_whole_plans(tables, vocabulary));
        terms::check_parts(&costs, tables.limited_parts())?;
        let mut words = tables.words().to_vec();
        let literals = Literals::append(&mut words, &needs.nesting, &costs, vocabulary).ok_or(Unfit::LongRecursion)?;
        let notes = words.len() as u32;
        let mut planner = Planner::new(words, tables, &costs, vocabulary, &literals);
        let script = whole_script(&costs, tables, vocabulary).unwrap_or_default();
        let script = script.iter().rfold(0, |rest, &token| planner.prepend(Some(token), rest));
        Ok(Self {
            plans: planner.plans,
            words: planner.words,
            script,
            costs,
            parts: tables.limited_parts().to_vec(),
            notes,
            vocabulary: Arc::clone(vocabulary),
            headroom: needs.headroom,
            claim_words: needs.claim_words,
            least_capacity: needs.least_capacity,
            is_unsatisfiable: tables.is_unsatisfiable(),
        })
    }

    /// The words.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Where the notes begin.
    pub fn notes(&self) -> u32 {
        self.notes
    }

    /// The words of arena in which any one rule can finish, with all that it calls.
    pub fn headroom(&self) -> u32 {
        self.headroom
    }

    /// The least capacity in which a text can always be finished.
    pub fn least_capacity(&self) -> Capacity {
        self.least_capacity
    }

    /// The least capacity that also has room to find what finishing costs.
    pub fn capacity_for_limits(&self) -> Capacity {
        Capacity { step: self.least_capacity.step.saturating_add(self.claim_words), ..self.least_capacity }
    }

    /// The address of `plan`.
    pub(super) fn address_of(&self, plan: PlanId) -> u32 {
        self.plans + plan.0 * plan::WORDS
    }

    pub(super) fn is_unsatisfiable(&self) -> bool {
        self.is_unsatisfiable
    }

    pub(super) fn vocabulary(&self) -> &Arc<Vocabulary> {
        &self.vocabulary
    }

    pub(super) fn start(&self) -> Thread {
        let [state, min, max] = [header::START, header::MIN, header::MAX].map(|at| self.words[at as usize]);
        Thread { state, bounds: Bounds { min, max }, stack: 0, registers: 0 }
    }

    pub(super) fn state(&self, address: u32) -> State<'_> {
        State::at(&self.words, address)
    }

    pub(super) fn word(&self, address: u32) -> u32 {
        self.words[address as usize]
    }

    pub(super) fn note(&self, state: u32, field: u32) -> u32 {
        self.word(self.notes + state + field)
    }

    /// The token that spells just `byte`, or [`NO_TOKEN`](super::layout::NO_TOKEN).
    pub(super) fn token_of(&self, byte: u8) -> u32 {
        self.word(2 * self.notes + u32::from(byte))
    }

    /// A field of the node of `thread`, unless that owes too many ticks to have one.
    pub(super) fn node(&self, thread: Thread, field: u32) -> Option<u32> {
        let (owed, note) = (thread.bounds.min, |field| self.note(thread.state, field));
        (owed < note(note::NODE_COUNT)).then(|| self.word(note(note::NODES) + owed * node::WORDS + field))
    }

    /// What that node needs.
    pub(super) fn need(&self, thread: Thread) -> Need {
        let fields = [node::FLOOR, node::CHOICES, node::TEXTS, node::RANK].map(|field| self.node(thread, field));
        let [floor, choices, texts, rank] = fields.map(Option::unwrap_or_default);
        Need { floor: fields[0].map_or(ENDLESS, |_| floor), choices, texts, rank }
    }

    /// Whether that is the same whatever the registers hold.
    pub(super) fn is_listed(&self, thread: Thread) -> bool {
        self.node(thread, node::PLAN) != Some(0)
    }

    /// The limit of the part that the return point `thread` ends, or 0.
    pub(super) fn part_limit(&self, thread: Thread) -> u32 {
        self.node(thread, node::PART).unwrap_or(0)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Program");
        fields.field("words", &self.words.len()).field("headroom", &self.headroom).finish_non_exhaustive()
    }
}
