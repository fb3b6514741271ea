//! Which rules call which.

use maskwright_ir::{Automaton, Edge, Module, RuleId};
use petgraph::graph::{DiGraph, NodeIndex};

/// The strongly connected components of the graph of those calls that are among `edges_of` a rule, callees first.
pub(crate) fn components(module: &Module, edges_of: impl Fn(&Automaton) -> &[Edge]) -> Vec<Vec<RuleId>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(module.rules.len(), 2 * module.rules.len());
    for _ in module.rule_ids() {
        graph.add_node(());
    }
    let mut latest_caller = vec![None; module.rules.len()];
    for caller in module.rule_ids() {
        let Some(automaton) = module.rule(caller).own_automaton() else { continue };
        for callee in edges_of(automaton).iter().filter_map(|edge| edge.label.callee()) {
            if latest_caller[callee.index()].replace(caller) != Some(caller) {
                graph.add_edge(NodeIndex::new(caller.index()), NodeIndex::new(callee.index()), ());
            }
        }
    }
    // Petgraph's other algorithm, Tarjan's, recurses as deep as the graph.
    let components = petgraph::algo::kosaraju_scc(&graph);
    components.into_iter().map(|nodes| nodes.into_iter().map(|node| RuleId::new(node.index())).collect()).collect()
}

/// The rules that the start rule reaches. Each comes after its callees, but for those that are calling it in turn.
pub(crate) fn bottom_up(module: &Module) -> Vec<RuleId> {
    let edges_of = |id| module.rule(id).own_automaton().map_or(&[][..], Automaton::all_edges).iter();
    let mut order = Vec::with_capacity(module.rules.len());
    let mut seen = vec![false; module.rules.len()];
    seen[module.start.index()] = true;
    let mut path = vec![(module.start, edges_of(module.start))];
    while let Some((caller, edges)) = path.last_mut() {
        match edges.find_map(|edge| edge.label.callee().filter(|callee| !seen[callee.index()])) {
            Some(callee) => {
                seen[callee.index()] = true;
                path.push((callee, edges_of(callee)));
            }
            None => {
                order.push(*caller);
                path.pop();
            }
        }
    }
    order
}
