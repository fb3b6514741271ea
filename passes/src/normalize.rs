//! Brings each rule's own automaton to its normal form, in two passes.

use maskwright_ir::{Body, Exceeded, Module};

use crate::edges::own_automata;
use crate::workspace::Workspace;

pub(crate) fn determinize(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    own_automata(module).try_for_each(|automaton| workspace.determinizer.determinize(automaton, workspace.budget))
}

pub(crate) fn minimize(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for rule in module.rules.iter_mut().filter(|rule| !rule.is_compact) {
        if let Body::Own(automaton) = &mut rule.body {
            *automaton = workspace.minimizer.minimize(automaton, workspace.budget)?;
        }
    }
    Ok(())
}
