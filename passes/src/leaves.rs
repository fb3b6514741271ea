//! Gives every shared leaf its final form. The result is cached, so a compiler does the work once.

use std::sync::Arc;

use maskwright_ir::{Automaton, Body, Budget, Exceeded, Leaf, Module, ModuleBuilder, Rule};

use crate::workspace::Workspace;
use crate::{edges, trim};

/// Leaves with more edges are patterns that their frontend has already minimized by characters, so little is left.
const LARGEST_MINIMIZED: usize = 50_000;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for rule in &mut module.rules {
        let Body::Shared(leaf) = &mut rule.body else { continue };
        // `None` stands for the leaf itself, which whoever made it has already counted.
        let optimize = |budget: &Budget| {
            let automaton = final_form(leaf.automaton().clone(), budget)?;
            Ok::<_, Exceeded>((automaton != *leaf.automaton()).then(|| leaf.rewritten(automaton)))
        };
        let bytes = |optimized: &Option<Arc<Leaf>>| optimized.as_deref().map_or(0, Leaf::bytes);
        if let Some(optimized) = workspace.budget.cached(("final form", leaf.id()), optimize, bytes)? {
            *leaf = optimized;
        }
    }
    Ok(())
}

/// The leaf, in final form, that matches all that `leaf` does but the empty text.
pub(crate) fn without_empty_text(leaf: &Leaf, workspace: &mut Workspace<'_>) -> Result<Arc<Leaf>, Exceeded> {
    let make = |budget: &Budget| final_form(edges::without_empty_text(leaf.automaton()), budget).map(Leaf::new);
    workspace.budget.cached(("without the empty text", leaf.id()), make, |leaf| leaf.bytes())
}

fn final_form(automaton: Automaton, budget: &Budget) -> Result<Automaton, Exceeded> {
    budget.check_automaton(automaton.state_count(), automaton.all_edges().len())?;
    let workspace = &mut Workspace::new(budget);
    let mut builder = ModuleBuilder::default();
    let start = builder.add(Rule::own("leaf", automaton));
    let mut alone = builder.finish(start);
    trim::run(&mut alone, workspace)?;
    let Body::Own(mut automaton) = alone.rules.swap_remove(0).body else { unreachable!("trimming shares nothing") };
    if automaton.all_edges().len() > LARGEST_MINIMIZED {
        workspace.determinizer.determinize(&mut automaton, workspace.budget)?;
    } else {
        workspace.normalize(&mut automaton)?;
    }
    Ok(automaton)
}
