//! Copies callees into their caller, for the passes that choose which.

use foldhash::HashMap;
use maskwright_ir::{Accept, Automaton, Edge, Label, Module, RuleId, StateId};

use crate::edges::{empty_edge, shifted};

/// An edge of `state` that calls a rule without registers, with no filter.
pub(crate) struct Call {
    pub state: StateId,
    pub edge: Edge,
    pub callee: RuleId,
}

/// `caller` with copies of the callees in place of `calls`, if there are any and that takes at most `room` edges.
///
/// `calls` are in the order of their states and edges. The result has empty edges.
pub(crate) fn expand(module: &Module, caller: &Automaton, calls: &[Call], room: usize) -> Option<Automaton> {
    // Calls of one rule that return to one state share a copy.
    let mut base_of_copy: HashMap<(RuleId, StateId), usize> = HashMap::default();
    let mut copies = Vec::new();
    let (mut states, mut edges) = (caller.state_count(), caller.all_edges().len());
    for call in calls {
        let callee = module.rule(call.callee).automaton();
        edges += callee.edges(StateId::START).len();
        base_of_copy.entry((call.callee, call.edge.target)).or_insert_with(|| {
            copies.push((callee, call.edge.target));
            edges += callee.all_edges().len() + 1;
            states += callee.state_count();
            states - callee.state_count()
        });
    }
    if calls.is_empty() || edges > room {
        return None;
    }

    let mut expanded = Automaton::with_capacity(states, edges);
    let (mut calls, mut moves) = (calls.iter().peekable(), Vec::new());
    for state in caller.states() {
        for &edge in caller.edges(state) {
            let Some(call) = calls.next_if(|call| call.state == state && call.edge == edge) else {
                moves.push(edge);
                continue;
            };
            // The call's tick and effect came before the callee's first byte, so its first edges take them over.
            let base = base_of_copy[&(call.callee, edge.target)];
            moves.extend(module.rule(call.callee).automaton().edges(StateId::START).iter().map(|first| Edge {
                label: Label { symbol: first.label.symbol, ..edge.label },
                ..shifted(first, base)
            }));
        }
        expanded.push_state(caller.accept(state), moves.drain(..));
    }
    for (callee, return_to) in copies {
        let base = expanded.state_count();
        for state in callee.states() {
            let leave = (callee.accept(state) == Accept::Yes).then(|| empty_edge(return_to));
            // The ticks of a leaf that no rule counts must not count here.
            let copy = |edge: &Edge| Edge { label: Label { ticks: false, ..edge.label }, ..shifted(edge, base) };
            expanded.push_state(Accept::No, callee.edges(state).iter().map(copy).chain(leave));
        }
    }
    Some(expanded)
}
