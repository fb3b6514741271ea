//! A grammar's tables with all that a machine of fixed size needs to know about them, as one run of words.

use std::fmt;
use std::sync::Arc;

use maskwright_ir::Bounds;

use super::layout::{Capacity, ENDLESS, note};
use super::literal::Literals;
use super::reserve::{Needs, operations};
use crate::budget::{Costs, TooFewTokens};
use crate::layout::{header, op};
use crate::tables::{Edge, State};
use crate::{Matcher, Tables, Thread, Unspellable, Vocabulary};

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
    #[error("the shortest text of a recursive rule is too long to be kept in reserve")]
    LongRecursion,
    /// The limit on tokens is too low.
    #[error(transparent)]
    TooFewTokens(#[from] TooFewTokens),
    /// A limit on tokens was asked of a grammar whose costs depend on registers.
    #[error("the tokens that this grammar needs to finish depend on its registers")]
    LimitWithRegisters,
}

/// The words are the tables, then [literals](note::LITERAL), then a [note] for each state of both, then costs.
pub struct Program {
    words: Vec<u32>,
    notes: u32,
    reserve: u32,
    least_capacity: Capacity,
    has_flat_costs: bool,
    is_unsatisfiable: bool,
}

impl Program {
    /// Analyses `tables`. Costs and literals are in the tokens of `vocabulary`.
    pub fn new(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>) -> Result<Self, Unfit> {
        let matcher = Matcher::new(Arc::clone(tables), Arc::clone(vocabulary))?;
        let (needs, costs) = (Needs::of(tables), Costs::of(tables, vocabulary));
        let mut words = tables.words().to_vec();
        let literals = Literals::append(&mut words, &needs.nesting, &matcher)?;
        let mut program = Self {
            notes: words.len() as u32,
            words,
            reserve: needs.reserve,
            least_capacity: needs.least_capacity,
            has_flat_costs: costs.is_flat(),
            is_unsatisfiable: tables.is_unsatisfiable(),
        };
        program.words.resize(2 * program.notes as usize, 0);

        for state in tables.bodies().flat_map(|body| body.states()) {
            let [column, rows] = [Costs::COLUMN, Costs::ROWS].map(|at| costs.words()[(state.address + at) as usize]);
            let known = &costs.words()[column as usize..][..rows as usize];
            program.set_costs(state.address, known);
        }
        literals.costs.into_iter().for_each(|(state, cost)| program.set_costs(state, &[cost]));
        literals.starts.into_iter().for_each(|(callee, start)| program.set_note(callee, note::LITERAL, start));
        needs.owing_item.into_iter().for_each(|state| program.set_note(state, note::OWES_ITEM, 1));
        Ok(program)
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
    pub fn reserve(&self) -> u32 {
        self.reserve
    }

    /// The least capacity in which a text can always be finished.
    pub fn least_capacity(&self) -> Capacity {
        self.least_capacity
    }

    pub(super) fn start(&self) -> Thread {
        let [state, min, max] = [header::START, header::MIN, header::MAX].map(|at| self.words[at as usize]);
        Thread { state, bounds: Bounds { min, max }, stack: 0, registers: 0 }
    }

    pub(super) fn state(&self, address: u32) -> State<'_> {
        State::at(&self.words, address)
    }

    pub(super) fn note(&self, state: u32, field: u32) -> u32 {
        self.words[(self.notes + state + field) as usize]
    }

    /// Whether taking `edge` begins a distinct item, or leaves no way around one.
    pub(super) fn leads_to_item(&self, edge: Edge<'_>) -> bool {
        self.note(edge.target_address(), note::OWES_ITEM) != 0
            || operations(&self.words, edge).any(|code| code == op::BEGIN_ITEM)
    }

    /// The tokens left at the start, if `limit` covers `cost`.
    pub(super) fn check_limit(&self, limit: usize, cost: u32) -> Result<u32, Unfit> {
        let needed = (cost != ENDLESS).then_some(cost as usize);
        if !self.has_flat_costs {
            Err(Unfit::LimitWithRegisters)
        } else if needed.is_some_and(|needed| needed <= limit) || self.is_unsatisfiable {
            Ok(limit.min(ENDLESS as usize - 1) as u32)
        } else {
            Err(TooFewTokens { limit, needed }.into())
        }
    }

    fn set_note(&mut self, state: u32, field: u32, word: u32) {
        self.words[(self.notes + state + field) as usize] = word;
    }

    fn set_costs(&mut self, state: u32, costs: &[u32]) {
        self.set_note(state, note::COSTS, self.words.len() as u32);
        self.set_note(state, note::COST_COUNT, costs.len() as u32);
        self.words.extend(costs);
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Program");
        fields.field("words", &self.words.len()).field("reserve", &self.reserve).finish_non_exhaustive()
    }
}
