//! The texts of one terminal after one boundary, as an automaton over classes of characters.

use maskwright_ir::{Budget, Exceeded, Interner, RuleId};

/// Minimizing gives up after this many rounds, as it would on the long chain of a counted repeat.
const MAX_ROUNDS: usize = 24;
/// It does not start on more states than this.
const MAX_STATES: usize = 2_000;

/// A place between two terminals: the text before it, and the condition that the terminals there put on the text after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Boundary(pub u32);

impl Boundary {
    pub const START: Self = Self(0);
}

/// State 0 is the start, and no move leads to it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Scan {
    /// It is deterministic.
    Text(Vec<ScanState>),
    /// The automata of ignored terminals, joined by their `restarts`.
    Gap(Vec<ScanState>),
    Opaque(RuleId),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct ScanState {
    /// A class and its target, by rising class.
    pub moves: Vec<(u32, usize)>,
    /// The boundary that ending here leaves.
    pub end: Option<Boundary>,
    pub restarts: Vec<usize>,
}

impl ScanState {
    fn renamed(&self, name: impl Fn(usize) -> Option<usize>) -> Self {
        Self {
            moves: self.moves.iter().filter_map(|&(class, target)| Some((class, name(target)?))).collect(),
            end: self.end,
            restarts: self.restarts.iter().filter_map(|&target| name(target)).collect(),
        }
    }

    fn targets(&self) -> impl Iterator<Item = usize> {
        self.moves.iter().map(|step| step.1).chain(self.restarts.iter().copied())
    }
}

/// Drops the states that cannot end, and merges those with the same future. Equal scans then mostly look equal.
pub(super) fn reduce(states: Vec<ScanState>, budget: &Budget) -> Result<Vec<ScanState>, Exceeded> {
    let is_chain = |(index, state): (usize, &ScanState)| state.targets().all(|target| target == index + 1);
    let is_literal = states.iter().enumerate().all(is_chain) && states.last().is_some_and(|last| last.end.is_some());
    if is_literal || states.len() > MAX_STATES {
        return Ok(states);
    }
    let live = live_states(&states);
    let size: usize = states.iter().map(|state| 20 + 2 * state.moves.len()).sum();
    // Blocks are numbered in the order of their first states, and each round can only split them.
    let mut block_of: Vec<Option<usize>> = live.iter().map(|&is_live| is_live.then_some(0)).collect();
    for _ in 0..MAX_ROUNDS {
        budget.spend(size)?;
        let mut blocks = Interner::default();
        let mut split = |index: usize| blocks.intern((index == 0, states[index].renamed(|target| block_of[target])));
        let finer: Vec<_> = (0..states.len()).map(|index| live[index].then(|| split(index) as usize)).collect();
        if finer == block_of {
            return Ok(blocks.values().iter().map(|(_, state)| state.clone()).collect());
        }
        block_of = finer;
    }
    Ok(states)
}

/// The start, and the states that can end.
fn live_states(states: &[ScanState]) -> Vec<bool> {
    let mut sources = vec![Vec::new(); states.len()];
    for (source, state) in states.iter().enumerate() {
        state.targets().for_each(|target| sources[target].push(source));
    }
    let mut live = vec![false; states.len()];
    let mut pending: Vec<usize> =
        (0..states.len()).filter(|&index| index == 0 || states[index].end.is_some()).collect();
    while let Some(state) = pending.pop() {
        live[state] = true;
        pending.append(&mut sources[state]);
    }
    live
}
