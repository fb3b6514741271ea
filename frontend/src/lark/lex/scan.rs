//! The texts of one terminal after one boundary, as an automaton over classes of characters.

use std::hash::Hash;

use foldhash::HashSet;
use maskwright_ir::normal::{letter, letter_of, minimal};
use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Interner, RuleId, StateId};

/// For the minimizer, all that tells states apart is a letter. The classes come first, then these.
const RESTART: u32 = 1 << 29;
const IS_START: u32 = RESTART + 1;
const FIRST_END: u32 = RESTART + 2;

/// A [`Scan`]. Equal scans have equal ids.
pub(in crate::lark) type ScanId = usize;

/// A place between two terminals: the text before it, and the condition that the terminals there put on the text after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::lark) struct Boundary(pub u32);

impl Boundary {
    pub const START: Self = Self(0);
}

/// State 0 is the start, and no move leads to it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::lark) enum Scan {
    Text(Vec<ScanState>),
    /// The automata of ignored terminals, joined by their `restarts`.
    Gap(Vec<ScanState>),
    Opaque(RuleId),
}

impl Scan {
    pub fn states(&self) -> &[ScanState] {
        match self {
            Self::Text(states) | Self::Gap(states) => states,
            Self::Opaque(_) => &[],
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(in crate::lark) struct ScanState {
    /// A class and its target, by rising class.
    pub moves: Vec<(u32, usize)>,
    /// The boundary that ending here leaves.
    pub end: Option<Boundary>,
    /// States that are entered without reading. They are the only way in which a scan is not deterministic.
    pub restarts: Vec<usize>,
}

impl ScanState {
    pub fn target(&self, class: u32) -> Option<usize> {
        self.moves.binary_search_by_key(&class, |step| step.0).ok().map(|index| self.moves[index].1)
    }

    /// This state with other numbers for its targets. Those without a number are dropped.
    pub fn renamed(&self, mut name: impl FnMut(usize) -> Option<usize>) -> Self {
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

/// The reduced automaton of the keys that `start` leads to. `visit` makes a key's state, and numbers its targets.
pub(in crate::lark) fn explore<K: Clone + Eq + Hash>(
    start: K,
    budget: &Budget,
    mut visit: impl FnMut(K, &mut dyn FnMut(K) -> usize) -> Result<ScanState, Exceeded>,
) -> Result<Vec<ScanState>, Exceeded> {
    // The start is kept apart from the other keys, so that no move leads to it.
    let (mut keys, mut states) = (Interner::default(), Vec::new());
    let (mut next, mut latest) = (Some(start), 0);
    while let Some(key) = next {
        let state = visit(key, &mut |target| {
            // Neighbouring classes mostly lead to one key, which is quicker to compare than to hash.
            if keys.values().get(latest) != Some(&target) {
                latest = keys.intern(target) as usize;
            }
            1 + latest
        })?;
        budget.spend(80 + 9 * state.moves.len())?;
        budget.check_states(states.len())?;
        next = keys.values().get(states.len()).cloned();
        states.push(state);
    }
    reduce(states, budget)
}

/// Drops the states that cannot end, and merges those with the same future. Equal scans then mostly look equal.
pub(in crate::lark) fn reduce(states: Vec<ScanState>, budget: &Budget) -> Result<Vec<ScanState>, Exceeded> {
    let is_link = |(index, state): (usize, &ScanState)| match state.targets().next() {
        Some(_) => state.targets().all(|target| target == index + 1),
        None => index + 1 == states.len() && state.end.is_some(),
    };
    let is_literal = states.iter().enumerate().all(is_link);
    if is_literal {
        return Ok(states);
    }
    // The marks of the start and of each end lead to one further state, the only one that accepts.
    let mut automaton = Automaton::with_capacity(states.len() + 1, 4 * states.len());
    let mut edges = Vec::new();
    for (index, state) in states.iter().enumerate() {
        let marks = (index == 0).then_some(IS_START).into_iter().chain(state.end.map(|end| FIRST_END + end.0));
        let moves = state.moves.iter().copied().chain(state.restarts.iter().map(|&target| (RESTART, target)));
        let moves = moves.chain(marks.map(|mark| (mark, states.len())));
        edges.extend(moves.map(|(number, target)| Edge { label: letter(number), target: StateId::new(target) }));
        edges.sort_unstable();
        automaton.push_state(Accept::No, edges.drain(..));
    }
    automaton.push_state(Accept::Yes, []);

    let automaton = minimal(&automaton, budget)?;
    let further = automaton.states().take_while(|&state| automaton.accept(state) == Accept::No).count();
    let read_back = |state: StateId| {
        let mut reduced = ScanState::default();
        for &Edge { label, target } in automaton.edges(state) {
            let target = target.index() - usize::from(target.index() > further);
            match letter_of(label) {
                class @ ..RESTART => reduced.moves.push((class, target)),
                RESTART => reduced.restarts.push(target),
                IS_START => {}
                end => reduced.end = Some(Boundary(end - FIRST_END)),
            }
        }
        reduced
    };
    Ok(automaton.states().filter(|state| state.index() != further).map(read_back).collect())
}

/// Whether two deterministic scans both read some text, after which `wanted` holds of whether each can end.
pub(in crate::lark) fn meet(
    left: &[ScanState],
    right: &[ScanState],
    wanted: fn(bool, bool) -> bool,
    budget: &Budget,
) -> Result<bool, Exceeded> {
    let (mut pending, mut seen) = (vec![(0, 0)], HashSet::default());
    while let Some((a, b)) = pending.pop() {
        let (a, b) = (&left[a], &right[b]);
        if wanted(a.end.is_some(), b.end.is_some()) {
            return Ok(true);
        }
        let (few, is_left) = if a.moves.len() < b.moves.len() { (a, true) } else { (b, false) };
        budget.spend(15 + 3 * few.moves.len())?;
        let pairs = few.moves.iter().filter_map(|&(class, target)| match is_left {
            true => Some((target, b.target(class)?)),
            false => Some((a.target(class)?, target)),
        });
        pending.extend(pairs.filter(|&pair| seen.insert(pair)));
    }
    Ok(false)
}
