//! Gives every shared leaf its final form. The work is kept in the leaf, so a process does it once.

use std::convert::Infallible;
use std::sync::Arc;

use maskwright_ir::{Automaton, Body, Exceeded, Leaf, Module, ModuleBuilder, Rule};

use crate::edges::hash_automaton;
use crate::workspace::Workspace;
use crate::{nullable, trim};

/// Leaves with more edges are patterns that their frontend has already minimized by characters, so little is left.
const LARGEST_MINIMIZED: usize = 50_000;

/// A leaf in final form, or `None` if the leaf already is: holding itself, it would never be freed.
struct Optimized(Option<Arc<Leaf>>);

struct WithoutEmptyText(Arc<Leaf>);

struct Fingerprint(u64);

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for rule in &mut module.rules {
        let Body::Shared(leaf) = &mut rule.body else { continue };
        let optimized = leaf.derive(|| {
            let automaton = final_form(leaf.automaton().clone(), workspace)?;
            Ok(Optimized((automaton != *leaf.automaton()).then(|| Leaf::new(automaton))))
        })?;
        if let Some(optimized) = &optimized.0 {
            *leaf = Arc::clone(optimized);
        }
    }
    Ok(())
}

/// The leaf, in final form, that matches all that `leaf` does but the empty text.
pub(crate) fn without_empty_text(leaf: &Leaf, workspace: &mut Workspace<'_>) -> Result<Arc<Leaf>, Exceeded> {
    let derived = leaf.derive(|| {
        let automaton = nullable::without_empty_text(leaf.automaton());
        Ok(WithoutEmptyText(Leaf::new(final_form(automaton, workspace)?)))
    })?;
    Ok(Arc::clone(&derived.0))
}

/// A hash of the leaf's automaton.
pub(crate) fn fingerprint(leaf: &Leaf) -> u64 {
    let Ok(fingerprint) = leaf.derive(|| Ok::<_, Infallible>(Fingerprint(hash_automaton(leaf.automaton()))));
    fingerprint.0
}

fn final_form(automaton: Automaton, workspace: &mut Workspace<'_>) -> Result<Automaton, Exceeded> {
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
