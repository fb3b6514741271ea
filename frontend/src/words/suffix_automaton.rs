//! The smallest automaton of all the factors of a text (Blumer et al., 1985), built one symbol at a time.
//!
//! A state stands for the factors that end at the same places. A text of n symbols has under 2n states and 3n edges.

use maskwright_ir::{Budget, Exceeded};

pub const ROOT: u32 = 0;
const NO_STATE: u32 = u32::MAX;
const WORK_PER_SYMBOL: usize = 24;

#[derive(Clone, Copy)]
pub struct Edge {
    pub symbol: u32,
    pub target: u32,
}

#[derive(Clone, Copy)]
struct State {
    /// The length of its longest factor.
    length: u32,
    /// The state of the longest suffix that ends at more places.
    link: u32,
    /// Its edges are sorted, in a block of `edges` whose size is the next power of two.
    first_edge: u32,
    edge_count: u32,
}

pub struct SuffixAutomaton {
    states: Vec<State>,
    edges: Vec<Edge>,
    /// The state of the whole text so far.
    last: u32,
}

impl SuffixAutomaton {
    pub fn new() -> Self {
        let root = State { length: 0, link: NO_STATE, first_edge: 0, edge_count: 0 };
        Self { states: vec![root], edges: Vec::new(), last: ROOT }
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    pub fn edges(&self, state: u32) -> &[Edge] {
        let State { first_edge, edge_count, .. } = self.states[state as usize];
        &self.edges[first_edge as usize..][..edge_count as usize]
    }

    /// Appends `symbol` to the text, and returns the state of the whole text.
    pub fn push(&mut self, symbol: u32, budget: &Budget) -> Result<u32, Exceeded> {
        budget.spend(WORK_PER_SYMBOL)?;
        budget.check_states(self.states.len())?;
        let (mut suffix, whole) = (self.last, self.states.len() as u32);
        let length = self.states[suffix as usize].length + 1;
        self.states.push(State { length, link: ROOT, first_edge: 0, edge_count: 0 });
        self.last = whole;
        // The suffixes that this symbol has never followed lead to the new state.
        while suffix != NO_STATE {
            match self.find(suffix, symbol) {
                Ok(edge) => {
                    self.states[whole as usize].link = self.split(suffix, edge);
                    break;
                }
                Err(position) => self.insert(suffix, position, Edge { symbol, target: whole }, budget)?,
            }
            suffix = self.states[suffix as usize].link;
        }
        Ok(whole)
    }

    /// For each state, whether its factors end at the end of one of `prefixes`, which are states that `push` returned.
    pub fn ending_at(&self, prefixes: impl IntoIterator<Item = u32>) -> Vec<bool> {
        let mut ends = vec![false; self.states.len()];
        for mut state in prefixes {
            while state != ROOT && !std::mem::replace(&mut ends[state as usize], true) {
                state = self.states[state as usize].link;
            }
        }
        ends
    }

    /// The state whose longest factor is that of `suffix` and then the symbol of its `edge`. Longer factors of the edge's
    /// target do not end at the new end of the text, so they part from it: `abb` parts `b` from `ab`.
    fn split(&mut self, mut suffix: u32, edge: usize) -> u32 {
        let Edge { symbol, target } = self.edges[edge];
        let (length, shared) = (self.states[suffix as usize].length + 1, self.states[target as usize]);
        if shared.length == length {
            return target;
        }
        let shorter = self.states.len() as u32;
        let first_edge = self.copy_block(shared, shared.edge_count);
        self.states.push(State { length, first_edge, ..shared });
        self.states[target as usize].link = shorter;
        while suffix != NO_STATE
            && let Ok(edge) = self.find(suffix, symbol)
            && self.edges[edge].target == target
        {
            self.edges[edge].target = shorter;
            suffix = self.states[suffix as usize].link;
        }
        shorter
    }

    /// The index of the edge among all edges, or else where it belongs among those of `state`.
    fn find(&self, state: u32, symbol: u32) -> Result<usize, usize> {
        let position = self.edges(state).binary_search_by_key(&symbol, |edge| edge.symbol)?;
        Ok(self.states[state as usize].first_edge as usize + position)
    }

    fn insert(&mut self, id: u32, position: usize, edge: Edge, budget: &Budget) -> Result<(), Exceeded> {
        let mut state = self.states[id as usize];
        if state.edge_count == 0 || state.edge_count.is_power_of_two() {
            state.first_edge = self.copy_block(state, state.edge_count + 1);
        }
        state.edge_count += 1;
        self.states[id as usize] = state;
        let later = &mut self.edges[state.first_edge as usize..][position..state.edge_count as usize];
        later.copy_within(..later.len() - 1, 1);
        later[0] = edge;
        budget.spend(later.len() / 32)
    }

    /// Copies the edges of `state` to a new block with room for `count`.
    fn copy_block(&mut self, state: State, count: u32) -> u32 {
        let (first, old) = (self.edges.len(), state.first_edge as usize);
        self.edges.extend_from_within(old..old + state.edge_count as usize);
        self.edges.resize(first + count.next_power_of_two() as usize, Edge { symbol: 0, target: ROOT });
        first as u32
    }
}
