//! How far the counter of a string is spelled out in states, where the counter of the rule belongs to a list.
//!
//! Each state needs a copy for each count that can be left there. Where those are too many, the shape of the string decides
//! what is given up.

use std::sync::Arc;

use maskwright_ir::{Automaton, Bounds, Budget, Exceeded, Leaf, Rule, StateId, walk};

/// About how many edges the copies of one string may have.
const ROOM: usize = 200_000;
/// What each edge past that room costs, since it waits for memory in every pass.
const WORK_PAST_ROOM: usize = 300;
/// Past this many copies only plain ASCII goes on, which takes one state a character in place of fourteen, and past twice as
/// many nothing does.
const MOST_WHOLE_COPIES: usize = 12_000;
/// An automaton with at most this many edges a state is mostly chains.
const SPARSE: usize = 3;
/// How many ticks past its head a text may take to come back to its first state, as a banned phrase delays that.
const GRACE: u32 = 3;

/// A thread in one of the rules: its position among them, its state, and what is left of its bounds.
pub(super) type Thread = (usize, StateId, Bounds);

/// Keeps the copies of some strings within their room, while they are made.
pub(super) struct Unroller<'a> {
    strings: &'a [Rule],
    unrollings: Vec<Unrolling>,
    /// How many copies were made where each count has one.
    whole_copies: usize,
    /// The position of a string that has lost some texts.
    narrowed: Option<usize>,
}

impl<'a> Unroller<'a> {
    pub fn new(strings: &'a [Rule], budget: &Budget) -> Result<Self, Exceeded> {
        let unrollings = strings.iter().map(|string| Unrolling::of(string, budget)).collect::<Result<_, _>>()?;
        Ok(Self { strings, unrollings, whole_copies: 0, narrowed: None })
    }

    /// The rule for the rest of a text, if its head ends with this thread.
    pub fn rest(&mut self, (at, state, left): Thread) -> Option<Rule> {
        let Unrolling::Headed { first, ticks, rest } = &self.unrollings[at] else { return None };
        if state != *first || left.max == 0 || used(&self.strings[at], left) < *ticks {
            return None;
        }
        self.narrowed = Some(at);
        Some(Rule::shared("rest", rest.clone()).counted(left))
    }

    /// Drops the `moves` of `threads` for which there is no room, and rounds the counts of others.
    pub fn narrow(&mut self, threads: &[Thread], moves: &mut Vec<(u8, u8, Thread)>) {
        let is_whole_copy = threads.iter().all(|thread| thread.2.max != Bounds::UNLIMITED)
            && threads.iter().any(|thread| matches!(self.unrollings[thread.0], Unrolling::Whole));
        self.whole_copies += usize::from(is_whole_copy);
        moves.retain_mut(|&mut (low, _, (at, target, ref mut left))| {
            let is_plain = low.is_ascii() && low != b'\\';
            let is_full = is_whole_copy && self.whole_copies > MOST_WHOLE_COPIES * if is_plain { 2 } else { 1 };
            let kept = match self.unrollings[at] {
                Unrolling::Whole if is_full && *left != Bounds::ANY => {
                    threads.iter().any(|thread| (thread.0, thread.2) == (at, *left)).then_some(*left)
                }
                ref unrolling => unrolling.keeps(&self.strings[at], target, *left),
            };
            self.narrowed = self.narrowed.or((kept != Some(*left)).then_some(at));
            kept.inspect(|&kept| *left = kept).is_some()
        });
    }

    /// What was given up, if anything.
    pub fn narrowing(&self) -> Option<String> {
        let loss = match self.unrollings[self.narrowed?] {
            Unrolling::Whole => {
                "have a large maximum length here, so their far end is plain ASCII or is cut short".into()
            }
            Unrolling::Strided { stride, .. } => {
                format!("are very many here, so some end about {stride} characters short of their maximum length")
            }
            Unrolling::Headed { ticks, .. } => {
                format!("have many words or rounds here, so they must differ by the end of number {ticks}")
            }
        };
        Some(format!("strings that must differ {loss}"))
    }
}

enum Unrolling {
    /// Every count has its copy, up to [`MOST_WHOLE_COPIES`].
    Whole,
    /// For chains that are entered anywhere, as those of quotes are. Texts that enter within `stride` of each other share
    /// their copies, and so end where the first of them has to.
    Strided { depths: Vec<Bounds>, stride: u32 },
    /// For a count of words. After a head of `ticks` the text is back in the state `first`, and calls the leaf `rest`, which
    /// counts for itself. The list does not see what that reads, so the heads have to differ.
    Headed { first: StateId, ticks: u32, rest: Arc<Leaf> },
}

impl Unrolling {
    fn of(string: &Rule, budget: &Budget) -> Result<Self, Exceeded> {
        let Some(max) = string.bounds.map(|bounds| bounds.max).filter(|&max| max != Bounds::UNLIMITED) else {
            return Ok(Self::Whole);
        };
        let (automaton, edges) = (string.automaton(), string.automaton().all_edges().len());
        budget.spend(4 * edges)?;
        if let Some(depths) = (edges <= SPARSE * automaton.state_count()).then(|| depths(automaton)).flatten() {
            let copies = |state: StateId| u64::from(max.min(1 + spread(depths[state.index()])));
            let copied: u64 = automaton.states().map(|state| copies(state) * automaton.edges(state).len() as u64).sum();
            let stride = copied.div_ceil(ROOM as u64).min((max / 2).into()).max(1) as u32;
            let past_room = usize::try_from(copied / u64::from(stride)).unwrap_or(usize::MAX).saturating_sub(ROOM);
            budget.spend(WORK_PAST_ROOM.saturating_mul(past_room))?;
            return Ok(Self::Strided { depths, stride });
        }
        let runs_freely = |state| automaton.edges(state).iter().any(|edge| edge.target == state && !edge.label.ticks);
        Ok(match automaton.edges(StateId::START) {
            [quote] if automaton.states().any(runs_freely) => {
                let (first, ticks) = (quote.target, (ROOM / edges).max(1) as u32);
                Self::Headed { first, ticks, rest: Leaf::new(starting_at(first, automaton)) }
            }
            _ => Self::Whole,
        })
    }

    /// What a text of `string` keeps of the bounds that are `left` when it comes to `state`. `None` if it must not come there.
    fn keeps(&self, string: &Rule, state: StateId, left: Bounds) -> Option<Bounds> {
        match *self {
            _ if left.max == Bounds::UNLIMITED => Some(left),
            Self::Strided { ref depths, stride } if spread(depths[state.index()]) >= stride => {
                // Along a chain the depth rises as the count falls, so a text is rounded only where it enters.
                let excess = (depths[state.index()].max % stride + left.max % stride) % stride;
                Some(Bounds { max: left.max.checked_sub(excess)?, ..left })
            }
            Self::Headed { ticks, .. } if used(string, left) > ticks + GRACE.min(ticks) => None,
            _ => Some(left),
        }
    }
}

fn used(string: &Rule, left: Bounds) -> u32 {
    string.bounds.map_or(0, |bounds| bounds.max - left.max)
}

fn spread(depth: Bounds) -> u32 {
    depth.max.saturating_sub(depth.min)
}

/// The fewest and the most ticks that lead to each state, unless there is a cycle.
fn depths(automaton: &Automaton) -> Option<Vec<Bounds>> {
    let count = automaton.state_count();
    let (mut depths, mut is_done) = (vec![Bounds { min: u32::MAX, max: 0 }; count], vec![false; count]);
    depths[0].min = 0;
    let targets = |state| automaton.edges(StateId(state)).iter().map(|edge| edge.target.0);
    for state in walk::post_order(count, 0, targets).into_iter().rev().map(StateId) {
        is_done[state.index()] = true;
        let from = depths[state.index()];
        for edge in automaton.edges(state) {
            if is_done[edge.target.index()] {
                return None;
            }
            let (to, tick) = (&mut depths[edge.target.index()], u32::from(edge.label.ticks));
            *to = Bounds { min: to.min.min(from.min + tick), max: to.max.max(from.max + tick) };
        }
    }
    Some(depths)
}

fn starting_at(first: StateId, automaton: &Automaton) -> Automaton {
    let mut copy = Automaton::with_capacity(automaton.state_count() + 1, automaton.all_edges().len());
    for state in std::iter::once(first).chain(automaton.states()) {
        copy.push_state(automaton.accept(state), automaton.edges(state).iter().map(|edge| edge.shifted(1)));
    }
    copy
}
