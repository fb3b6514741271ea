//! Small operations on edges and automata that several passes need.

use maskwright_ir::{Accept, Automaton, Body, Edge, Label, Module, RuleId, StateId, Symbol};

/// The automata that belong to `module`.
pub(crate) fn own_automata(module: &mut Module) -> impl Iterator<Item = &mut Automaton> {
    module.rules.iter_mut().filter_map(|rule| match &mut rule.body {
        Body::Own(automaton) => Some(automaton),
        Body::Shared(_) => None,
    })
}

/// The rules that `automaton` calls, with repeats.
pub(crate) fn callees(automaton: &Automaton) -> impl Iterator<Item = RuleId> {
    automaton.all_edges().iter().filter_map(|edge| edge.label.callee())
}

/// Sends each call to `rename` of its callee, and says whether that changed any.
pub(crate) fn rename_calls(automaton: &mut Automaton, mut rename: impl FnMut(RuleId) -> RuleId) -> bool {
    let mut changed = false;
    for edge in automaton.all_edges_mut() {
        if let Symbol::Call { rule, .. } = &mut edge.label.symbol {
            let renamed = rename(*rule);
            changed |= std::mem::replace(rule, renamed) != renamed;
        }
    }
    changed
}

/// `automaton` behind a new start, which can read whatever the old one could but does not accept.
pub(crate) fn without_empty_text(automaton: &Automaton) -> Automaton {
    let is_empty = |label| label == Label::EMPTY;
    let leading = automaton.reached(StateId::START, is_empty).into_iter().flat_map(|state| automaton.edges(state));
    let first_moves: Vec<Edge> = leading.filter(|edge| !is_empty(edge.label)).map(|edge| edge.shifted(1)).collect();
    let edges = automaton.all_edges().len() + first_moves.len();
    let mut result = Automaton::with_capacity(automaton.state_count() + 1, edges);
    result.push_state(Accept::No, first_moves);
    for state in automaton.states() {
        result.push_state(automaton.accept(state), automaton.edges(state).iter().map(|edge| edge.shifted(1)));
    }
    result
}
