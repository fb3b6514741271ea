//! Turns a rule's last call of itself into a loop, so that a right-recursive list needs no stack.

use maskwright_ir::{Body, Edge, Exceeded, Label, Module, StateId};

use crate::edges::empty_edge;
use crate::workspace::Workspace;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for id in module.rule_ids() {
        let rule = &mut module.rules[id.index()];
        let Some(automaton) = rule.own_automaton() else { continue };
        // In a minimal automaton, at most one state has no edges, and it accepts.
        let is_tail_call = |edge: &&Edge| edge.label == Label::call(id) && automaton.edges(edge.target).is_empty();
        let Some(&tail_call) = automaton.all_edges().iter().find(is_tail_call) else { continue };
        if let (false, Body::Own(automaton)) = (rule.has_registers(), &mut rule.body) {
            for edge in automaton.all_edges_mut().iter_mut().filter(|edge| **edge == tail_call) {
                *edge = empty_edge(StateId::START);
            }
            workspace.normalize(automaton)?;
        }
    }
    Ok(())
}
