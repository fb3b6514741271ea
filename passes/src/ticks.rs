//! Clears the ticks of uncounted rules, where they would keep equal edges apart and count in a caller once inlined.

use maskwright_ir::{Body, Exceeded, Module};

use crate::workspace::Workspace;

pub(crate) fn run(module: &mut Module, _: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for rule in &mut module.rules {
        if let (Body::Own(automaton), None) = (&mut rule.body, rule.bounds) {
            automaton.all_edges_mut().iter_mut().for_each(|edge| edge.label.ticks = false);
        }
    }
    Ok(())
}
