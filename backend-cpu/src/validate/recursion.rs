//! Checks that no rule is left-recursive.

use super::{Invalid, ensure};
use crate::Tables;

/// No rule may reach itself without reading a byte. Callees never match the empty text, so only starts matter.
pub(super) fn check(tables: &Tables) -> Result<(), Invalid> {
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
