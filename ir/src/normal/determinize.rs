//! The subset construction, over labels that are opaque but for their byte ranges.
//!
//! Where the subsets grow past an allowance, a rule only loses its empty edges, and the machine runs its forks. Either
//! way each state's edges come out sorted, and any two byte ranges of a state are identical or disjoint.

use foldhash::HashMap;

use super::WORK_PER_NEW_EDGE;
use crate::{Accept, Automaton, Budget, ByteSet, Edge, Exceeded, Label, StateId, Symbol};

/// The work that any automaton may take before it keeps its forks, and what each of its edges adds to that.
const ALLOWANCE: usize = 1 << 20;
const ALLOWANCE_PER_EDGE: usize = 64;
/// The work that a new set of states stands for, in this pass and in all that follow.
const WORK_PER_SUBSET: usize = 24;

/// A further member is compared with at most this many of a subset, to see if either dominates.
const MOST_COMPARED: usize = 32;

const UNNUMBERED: StateId = StateId(u32::MAX);

/// Whether the first state accepts all that the second does, so that a subset with both needs only the first.
type Dominates<'a> = &'a dyn Fn(StateId, StateId) -> bool;

/// Holds the buffers, which serve one automaton after another.
#[derive(Default)]
pub struct Determinizer {
    /// The members of all subsets. New state `s` stands for `members[ends[s - 1]..ends[s]]` and their empty closure.
    members: Vec<StateId>,
    ends: Vec<u32>,
    /// Most subsets have one member, and need no hashing.
    number_of_single: Vec<StateId>,
    number_of_subset: HashMap<Box<[StateId]>, StateId>,
    /// For each old state, the latest new state whose closure held it.
    visited_by: Vec<StateId>,
    pending: Vec<StateId>,
    moves: Vec<Edge>,
    pieces: Vec<Edge>,
    work: usize,
}

impl Determinizer {
    /// Makes `automaton` deterministic or, failing that, free of empty edges.
    pub fn determinize(&mut self, automaton: &mut Automaton, budget: &Budget) -> Result<(), Exceeded> {
        self.determinize_within(automaton, ALLOWANCE, budget)
    }

    /// [`determinize`](Self::determinize), which gives up after `patience` and a little more work for each edge.
    pub fn determinize_within(
        &mut self,
        automaton: &mut Automaton,
        patience: usize,
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        if !automaton.states().all(|state| is_deterministic(automaton.edges(state))) {
            // Attempts that fail must leave half the budget for what cannot be skipped.
            let spare = (budget.limits().work / 2).saturating_sub(budget.spent()) / 32;
            let (spare, edges) = (usize::try_from(spare).unwrap_or(usize::MAX), automaton.all_edges().len());
            let allowance = (patience + ALLOWANCE_PER_EDGE * edges).min(spare.max(8 * edges));
            *automaton = match self.attempt(automaton, allowance, budget)? {
                Some(deterministic) => deterministic,
                None => self.construct(automaton, None, None, budget)?.expect("only merging has an allowance"),
            };
        }
        Ok(())
    }

    /// The deterministic form of `automaton`, if that takes no more work than `allowance`.
    pub fn attempt(
        &mut self,
        automaton: &Automaton,
        allowance: usize,
        budget: &Budget,
    ) -> Result<Option<Automaton>, Exceeded> {
        self.construct(automaton, Some(allowance), None, budget)
    }

    /// The deterministic form of `automaton`, whatever it takes. `dominates(a, b)` says that `a` accepts all that `b` does.
    pub fn insist(
        &mut self,
        automaton: &Automaton,
        dominates: Option<Dominates<'_>>,
        budget: &Budget,
    ) -> Result<Automaton, Exceeded> {
        self.construct(automaton, Some(usize::MAX), dominates, budget)?.ok_or(Exceeded::States(budget.limits().states))
    }

    /// With an allowance, edges of one label lead to the set of their targets. Without, they stay a fork.
    fn construct(
        &mut self,
        automaton: &Automaton,
        allowance: Option<usize>,
        dominates: Option<Dominates<'_>>,
        budget: &Budget,
    ) -> Result<Option<Automaton>, Exceeded> {
        self.reset(automaton.state_count());
        self.single(automaton, StateId::START);
        let mut result = Automaton::with_capacity(automaton.state_count(), automaton.all_edges().len());
        let (mut begin, mut paid) = (0, 0);
        while let Some(&end) = self.ends.get(result.state_count()) {
            let subset = std::mem::replace(&mut begin, end as usize)..end as usize;
            if let [state] = self.members[subset.clone()]
                && is_deterministic(automaton.edges(state))
            {
                let edges = automaton.edges(state).iter();
                self.work += edges.len();
                let edges = edges.map(|edge| Edge { label: edge.label, target: self.single(automaton, edge.target) });
                result.push_state(automaton.accept(state), edges);
                continue;
            }

            self.pending.extend_from_slice(&self.members[subset]);
            let accept = self.gather_moves(automaton, StateId::new(result.state_count()));
            self.sort_and_split_moves(budget)?;
            self.number_targets(automaton, allowance.is_some(), dominates);
            budget.spend(WORK_PER_NEW_EDGE * self.pieces.len() + 2 * self.moves.len())?;
            result.push_state(accept, self.pieces.drain(..));

            budget.spend(2 * (self.work - std::mem::replace(&mut paid, self.work)))?;
            if allowance.is_some_and(|allowance| self.work > allowance || self.ends.len() > budget.limits().states) {
                return Ok(None);
            }
        }
        budget.spend(2 * (self.work - paid))?;
        Ok(Some(result))
    }

    fn reset(&mut self, states: usize) {
        self.members.clear();
        self.ends.clear();
        for table in [&mut self.number_of_single, &mut self.visited_by] {
            table.clear();
            table.resize(states, UNNUMBERED);
        }
        self.number_of_subset = HashMap::default();
        self.pieces.clear();
        self.work = 0;
    }

    /// Collects the edges that leave the empty closure of the pending states, and says whether it accepts.
    fn gather_moves(&mut self, automaton: &Automaton, new_state: StateId) -> Accept {
        self.moves.clear();
        let mut accept = Accept::No;
        while let Some(state) = self.pending.pop() {
            if std::mem::replace(&mut self.visited_by[state.index()], new_state) == new_state {
                continue;
            }
            // An automaton that accepts in two ways is deterministic, so those never meet.
            accept = accept.max(automaton.accept(state));
            self.work += 1 + automaton.edges(state).len();
            for edge in automaton.edges(state) {
                match edge.label.symbol {
                    Symbol::Empty => self.pending.push(edge.target),
                    _ => self.moves.push(Edge { label: edge.label, target: skip_relays(automaton, edge.target) }),
                }
            }
        }
        accept
    }

    fn sort_and_split_moves(&mut self, budget: &Budget) -> Result<(), Exceeded> {
        self.moves.sort_unstable();
        self.moves.dedup();
        if self.moves.is_sorted_by(|a, b| !overlap_in_part(a.label, b.label)) {
            return Ok(());
        }
        let mut range_ends = ByteSet::EMPTY;
        for edge in &self.moves {
            if let Symbol::Bytes { low, high } = edge.label.symbol {
                range_ends.insert(high);
                range_ends.insert(low.wrapping_sub(1));
            }
        }
        for edge in self.moves.drain(..) {
            let Symbol::Bytes { mut low, high } = edge.label.symbol else {
                self.pieces.push(edge);
                continue;
            };
            let highs = range_ends & ByteSet::range(low, high);
            budget.spend(WORK_PER_NEW_EDGE * (highs.len() - 1))?;
            for high in highs.iter() {
                self.pieces.push(Edge { label: Label { symbol: Symbol::Bytes { low, high }, ..edge.label }, ..edge });
                low = high.wrapping_add(1);
            }
        }
        std::mem::swap(&mut self.moves, &mut self.pieces);
        self.work += 2 * self.moves.len();
        self.moves.sort_unstable();
        self.moves.dedup();
        Ok(())
    }

    /// Turns the moves into the new state's edges, in `pieces`.
    fn number_targets(&mut self, automaton: &Automaton, merges: bool, dominates: Option<Dominates<'_>>) {
        let moves = std::mem::take(&mut self.moves);
        for group in moves.chunk_by(|a, b| merges && a.label == b.label) {
            let target = match group {
                [only] => self.single(automaton, only.target),
                _ => self.subset(automaton, group, dominates),
            };
            self.pieces.push(Edge { label: group[0].label, target });
        }
        if !merges {
            self.pieces.sort_unstable();
            self.pieces.dedup();
        }
        self.moves = moves;
    }

    #[inline]
    fn single(&mut self, automaton: &Automaton, state: StateId) -> StateId {
        let state = skip_relays(automaton, state);
        let number = &mut self.number_of_single[state.index()];
        if *number == UNNUMBERED {
            *number = StateId::new(self.ends.len());
            self.members.push(state);
            self.ends.push(self.members.len() as u32);
        }
        *number
    }

    /// The number of the set of the targets of `edges`, which are sorted, without those that another dominates.
    fn subset(&mut self, automaton: &Automaton, edges: &[Edge], dominates: Option<Dominates<'_>>) -> StateId {
        let begin = self.members.len();
        for &Edge { target, .. } in edges {
            let kept = &self.members[begin..];
            if let Some(dominates) = dominates.filter(|_| kept.len() <= MOST_COMPARED) {
                self.work += kept.len();
                if kept.iter().any(|&member| dominates(member, target)) {
                    continue;
                }
                self.members.extract_if(begin.., |member| dominates(target, *member)).for_each(drop);
            }
            self.members.push(target);
        }
        self.work += edges.len();
        if let [only] = self.members[begin..] {
            self.members.truncate(begin);
            return self.single(automaton, only);
        }
        if let Some(&known) = self.number_of_subset.get(&self.members[begin..]) {
            self.members.truncate(begin);
            return known;
        }
        self.work += WORK_PER_SUBSET;
        let number = StateId::new(self.ends.len());
        self.ends.push(self.members.len() as u32);
        self.number_of_subset.insert(self.members[begin..].into(), number);
        number
    }
}

/// Goes past states that do nothing but pass on, so that the ends of many alternatives make one new state.
#[inline]
fn skip_relays(automaton: &Automaton, mut state: StateId) -> StateId {
    const LONGEST_CHAIN: usize = 8;
    for _ in 0..LONGEST_CHAIN {
        match automaton.edges(state) {
            [only] if only.label.symbol == Symbol::Empty && automaton.accept(state) == Accept::No => {
                state = only.target
            }
            _ => break,
        }
    }
    state
}

/// Whether the labels of a state are sorted, distinct and not empty, with ranges that are identical or disjoint.
#[inline]
fn is_deterministic(edges: &[Edge]) -> bool {
    let in_order = |a: &Edge, b: &Edge| match (a.label.symbol, b.label.symbol) {
        (Symbol::Bytes { high, .. }, Symbol::Bytes { low, .. }) if high < low => true,
        (Symbol::Bytes { .. }, Symbol::Call { .. }) => true,
        _ => a.label < b.label && !overlap_in_part(a.label, b.label),
    };
    edges.last().is_none_or(|last| !matches!(last.label.symbol, Symbol::Empty)) && edges.is_sorted_by(in_order)
}

/// Whether two labels, in order, read ranges that differ and share a byte.
#[inline]
fn overlap_in_part(first: Label, second: Label) -> bool {
    match (first.symbol, second.symbol) {
        (Symbol::Bytes { high, .. }, Symbol::Bytes { low, .. }) => low <= high && first.symbol != second.symbol,
        _ => false,
    }
}
