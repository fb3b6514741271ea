//! Which rules call which.

use maskwright_ir::{Automaton, Edge, Module, Rule, RuleId, walk};

use crate::edges::callees;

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

/// Which rules are entered otherwise than from their own group, by one of the `edges_of` a member.
pub(crate) fn entered<'a, I: Iterator<Item = &'a Edge>>(
    module: &'a Module,
    groups: &[Vec<RuleId>],
    edges_of: impl Fn(&'a Automaton) -> I,
) -> Vec<bool> {
    let mut calls = vec![0usize; module.rules.len()];
    calls[module.start.index()] = 1;
    module.rules.iter().filter_map(Rule::own_automaton).flat_map(callees).for_each(|callee| calls[callee.index()] += 1);
    let mut group_of = vec![None; module.rules.len()];
    for (index, group) in groups.iter().enumerate() {
        group.iter().for_each(|member| group_of[member.index()] = Some(index));
        let edges = group.iter().flat_map(|&member| edges_of(module.rule(member).automaton()));
        for callee in edges.filter_map(|edge| edge.label.callee()) {
            calls[callee.index()] -= usize::from(group_of[callee.index()] == Some(index));
        }
    }
    calls.into_iter().map(|count| count > 0).collect()
}

/// The rules that the start rule reaches. Each comes after its callees, but for those that are calling it in turn.
pub(crate) fn bottom_up(module: &Module) -> Vec<RuleId> {
    post_order(module, [module.start])
}

/// The same for all rules.
pub(crate) fn all_bottom_up(module: &Module) -> Vec<RuleId> {
    post_order(module, module.rule_ids())
}

/// Every compile walks this several times. Through petgraph that took twice as long, 2% of a small schema's compile.
fn post_order(module: &Module, roots: impl IntoIterator<Item = RuleId>) -> Vec<RuleId> {
    let edges_of = |id| module.rule(id).own_automaton().map_or(&[][..], Automaton::all_edges).iter();
    let mut order = Vec::with_capacity(module.rules.len());
    let (mut seen, mut path) = (vec![false; module.rules.len()], Vec::new());
    for root in roots {
        if !std::mem::replace(&mut seen[root.index()], true) {
            path.push((root, edges_of(root)));
        }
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
    }
    order
}
