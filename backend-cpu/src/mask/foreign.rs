//! Finds the states from which no run of letters leads to a foreign character, whatever the stack.
//!
//! Inside a name, thousands of tokens like ` café` fail only at their `é`. In an ambiguous grammar each letter on the way
//! there may begin a keyword, and costs a move. One search of the tables refuses them all.

use foldhash::{HashMap, HashSet};

use crate::Tables;
use crate::tables::State;
use crate::vocabulary::classes::{FOREIGN, LETTERS, bytes_of};

/// A search gives up after this many states, and none is made in tables with more than the largest number.
const MOST_STATES: usize = 1_000;
const LARGEST_TABLES: usize = 50_000;

#[derive(Default)]
pub(super) struct Foreign {
    /// For each body, the states that any call of it returns to. It is filled for the first search.
    returns: Vec<Vec<u32>>,
    is_out_of_reach: HashMap<u32, bool>,
}

impl Foreign {
    pub fn bytes(&self) -> usize {
        self.returns.iter().map(|states| 24 + size_of_val(&**states)).sum::<usize>() + 16 * self.is_out_of_reach.len()
    }

    /// Whether the search shows that `state` reads no text of ASCII letters and then a foreign character.
    pub fn is_out_of_reach(&mut self, state: u32, tables: &Tables) -> bool {
        if let Some(&known) = self.is_out_of_reach.get(&state) {
            return known;
        }
        let reached = (tables.state_count() <= LARGEST_TABLES).then(|| self.search(state, tables)).flatten();
        self.is_out_of_reach.insert(state, reached.is_some());
        reached.inspect(|states| self.is_out_of_reach.extend(states.iter().map(|&state| (state, true)))).is_some()
    }

    /// The states that letters lead to from `start`, unless one of them may read a foreign character.
    fn search(&mut self, start: u32, tables: &Tables) -> Option<HashSet<u32>> {
        if self.returns.is_empty() {
            self.returns = vec![Vec::new(); tables.body_count()];
            let callers = tables.bodies().filter(|body| body.fingerprint().is_none()).flat_map(|body| body.states());
            for call in callers.flat_map(State::calls) {
                self.returns[call.callee().body().number()].push(call.edge().target_address());
            }
        }
        let (letters, foreign) = (bytes_of(LETTERS), bytes_of(FOREIGN));
        let (mut seen, mut pending) = (HashSet::default(), vec![start]);
        let mut has_returned = vec![false; self.returns.len()];
        while let Some(state) = pending.pop().map(|address| tables.state(address)) {
            match self.is_out_of_reach.get(&state.address) {
                Some(false) => return None,
                None if seen.insert(state.address) => {}
                _ => continue,
            }
            if seen.len() > MOST_STATES || state.first_bytes().intersects(&foreign) {
                return None;
            }
            pending.extend(
                state.edges().filter(|edge| edge.bytes().intersects(&letters)).map(|edge| edge.target_address()),
            );
            pending.extend(
                state.calls().filter(|call| call.first().intersects(&letters)).map(|call| call.callee().address),
            );
            if state.accepts() && !std::mem::replace(&mut has_returned[state.body().number()], true) {
                pending.extend(&self.returns[state.body().number()]);
            }
        }
        Some(seen)
    }
}
