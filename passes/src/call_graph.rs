//! Which rules call which.

use maskwright_ir::{Automaton, Edge, Module, RuleId, walk};

/// The strongly connected components of the graph of those calls that are among `edges_of` a rule, callees first.
pub(crate) fn components<'a, I: Iterator<Item = &'a Edge>>(
    module: &'a Module,
    edges_of: impl Fn(&'a Automaton) -> I,
) -> Vec<Vec<RuleId>> {
    let calls = module.rule_ids().flat_map(|caller| {
        let edges = module.rule(caller).own_automaton().into_iter().flat_map(&edges_of);
        edges.filter_map(move |edge| Some((caller.0, edge.label.callee()?.0)))
    });
    let components = walk::components(module.rules.len(), calls);
    components.into_iter().map(|rules| rules.into_iter().map(RuleId).collect()).collect()
}

/// The rules that the start rule reaches. Each comes after its callees, but for those that are calling it in turn.
pub(crate) fn bottom_up(module: &Module) -> Vec<RuleId> {
    let edges_of = |id| module.rule(RuleId(id)).own_automaton().map_or(&[][..], Automaton::all_edges);
    // The walk enters the last successor first.
    let callees = |id| edges_of(id).iter().rev().filter_map(|edge| Some(edge.label.callee()?.0));
    walk::post_order(module.rules.len(), module.start.0, callees).into_iter().map(RuleId).collect()
}
