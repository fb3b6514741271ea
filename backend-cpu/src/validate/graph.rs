//! Checks that tables whose records are sound also make progress.

use super::{Invalid, ensure};
use crate::Tables;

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
    let mut finishes = vec![false; tables.words().len()];
    // Each as the state that it waits for, another that must finish too, and the state that then does.
    let mut waiters = Vec::new();
    // Most edges lead forward, so one pass from the back leaves few states waiting.
    for &address in states.iter().rev() {
        let state = tables.state(address);
        let ways = || {
            let edges = state.edges().map(|edge| (edge.target_address(), edge.target_address()));
            edges.chain(state.calls().map(|call| (call.callee().address, call.edge().target_address())))
        };
        if state.accepts() || ways().any(|(one, other)| finishes[one as usize] && finishes[other as usize]) {
            finishes[address as usize] = true;
        } else {
            for (one, other) in ways() {
                waiters.push((one, other, address));
                waiters.extend((one != other).then_some((other, one, address)));
            }
        }
    }

    waiters.sort_unstable_by_key(|waiter| waiter.0);
    let awaited = waiters.chunk_by(|a, b| a.0 == b.0).map(|alike| alike[0].0);
    let mut pending: Vec<u32> = awaited.filter(|&state| finishes[state as usize]).collect();
    while let Some(finished) = pending.pop() {
        let first = waiters.partition_point(|waiter| waiter.0 < finished);
        for &(_, other, state) in waiters[first..].iter().take_while(|waiter| waiter.0 == finished) {
            if finishes[other as usize] && !std::mem::replace(&mut finishes[state as usize], true) {
                pending.push(state);
            }
        }
    }
    states.iter().try_for_each(|&state| ensure(finishes[state as usize], state as usize, "a state cannot finish"))
}
