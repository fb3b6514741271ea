//! Checks that no rule is left-recursive.

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::{Invalid, ensure};
use crate::Tables;

/// No rule may reach itself without reading a byte. Callees never match the empty text, so only starts matter.
pub(super) fn check(tables: &Tables) -> Result<(), Invalid> {
    let starts: Vec<_> = tables.bodies().map(|body| body.start()).collect();
    let calls = starts
        .iter()
        .zip(0_u32..)
        .flat_map(|(start, caller)| start.calls().map(move |call| (caller, call.callee().body().number() as u32)));
    match toposort(&DiGraph::<(), ()>::from_edges(calls), None) {
        Ok(_) => Ok(()),
        Err(cycle) => ensure(false, starts[cycle.node_id().index()].address as usize, "a rule is left-recursive"),
    }
}
