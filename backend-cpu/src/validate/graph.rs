//! Checks that tables whose records are sound also make progress.

use super::{Invalid, ensure};
use crate::Tables;
use crate::layout::state;

/// No rule may reach itself without reading a byte. Callees never match the empty text, so only starts matter.
pub(super) fn check_recursion(tables: &Tables) -> Result<(), Invalid> {
    let starts: Vec<_> = tables.bodies().map(|body| body.start()).collect();
    let callees = |body: usize| starts[body].calls().map(|call| call.callee().body().number());
    let mut callers = vec![0_usize; starts.len()];
    (0..starts.len()).flat_map(callees).for_each(|callee| callers[callee] += 1);
    let mut uncalled: Vec<usize> = (0..starts.len()).filter(|&body| callers[body] == 0).collect();
    while let Some(body) = uncalled.pop() {
        for callee in callees(body) {
            callers[callee] -= 1;
            uncalled.extend((callers[callee] == 0).then_some(callee));
        }
    }
    let on_cycle = starts.iter().zip(callers).find(|&(_, callers)| callers > 0);
    on_cycle.map_or(Ok(()), |(start, _)| ensure(false, start.address as usize, "a rule is left-recursive"))
}

/// Every one of `states` must lead to the end of its rule, counts and registers aside.
pub(super) fn check_finishing(tables: &Tables, states: &[u32]) -> Result<(), Invalid> {
    if tables.is_unsatisfiable() {
        return Ok(());
    }
    let marks = vec![NO_WAITER; slot(tables.words().len() as u32) + 1];
    let mut search = Search { marks, waiters: Vec::new(), woken: Vec::new() };
    // Most edges lead forward, so from the back few states have to wait.
    for &address in states.iter().rev() {
        let state = tables.state(address);
        let edges = state.edges().map(|edge| [edge.target_address(); 2]);
        let mut ways = edges.chain(state.calls().map(|call| [call.callee().address, call.edge().target_address()]));
        if state.accepts() || ways.any(|way| search.is_open_or_wait(way, address)) {
            search.finish(address);
        }
    }
    states.iter().try_for_each(|&state| ensure(search.finishes(state), state as usize, "a state cannot finish"))
}

const NO_WAITER: u32 = 0;
const FINISHES: u32 = u32::MAX;

struct Search {
    /// For each state: [`FINISHES`], or its latest waiter, counted from 1.
    marks: Vec<u32>,
    waiters: Vec<Waiter>,
    /// Lists of waiters whose state was found to finish.
    woken: Vec<u32>,
}

/// `state` finishes once both states of `way` do: an edge's target twice, or a callee and its return point.
#[derive(Clone, Copy)]
struct Waiter {
    state: u32,
    way: [u32; 2],
    next: u32,
}

/// No two states lie closer than a state's header, so each has a slot of its own.
fn slot(address: u32) -> usize {
    (address / state::WORDS) as usize
}

impl Search {
    fn finishes(&self, state: u32) -> bool {
        self.marks[slot(state)] == FINISHES
    }

    fn is_open_or_wait(&mut self, way: [u32; 2], state: u32) -> bool {
        let Some(awaited) = way.into_iter().find(|&needed| !self.finishes(needed)) else { return true };
        let next = std::mem::replace(&mut self.marks[slot(awaited)], self.waiters.len() as u32 + 1);
        self.waiters.push(Waiter { state, way, next });
        false
    }

    fn finish(&mut self, state: u32) {
        let mut list = std::mem::replace(&mut self.marks[slot(state)], FINISHES);
        loop {
            while list != NO_WAITER {
                let Waiter { state, way, next } = self.waiters[list as usize - 1];
                if !self.finishes(state) && self.is_open_or_wait(way, state) {
                    self.woken.push(std::mem::replace(&mut self.marks[slot(state)], FINISHES));
                }
                list = next;
            }
            let Some(woken) = self.woken.pop() else { return };
            list = woken;
        }
    }
}
