//! Turns a chain of calls of one rule into one call of a counted loop.
//!
//! `ch{0,1000}` comes as a thousand states, each with masks of its own, however the grammar spelled it: as a count, as
//! `ch? ch? …`, or as `(ch (ch …)?)?`. In a minimal automaton they all look the same.

use maskwright_ir::{Accept, Automaton, Body, Bounds, Edge, Exceeded, Label, Module, Rule, RuleId, StateId};

use crate::workspace::Workspace;

/// A shorter chain costs less than a counter.
const SHORTEST_CHAIN: u32 = 6;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for id in module.rule_ids() {
        let Some(automaton) = module.rule(id).own_automaton() else { continue };
        // A chain is followed from its head alone, which comes first since states are in breadth-first order.
        let (mut chains, mut is_inside) = (Vec::new(), Vec::new());
        for (index, edge) in automaton.all_edges().iter().enumerate() {
            let Some(callee) = edge.label.callee().filter(|&callee| edge.label == Label::call(callee)) else {
                continue;
            };
            if is_inside.get(edge.target.index()) == Some(&true) || next(automaton, edge.target, edge.label).is_none() {
                continue;
            }
            let (bounds, states) = chain(automaton, edge, workspace)?;
            if states.len() >= SHORTEST_CHAIN as usize {
                is_inside.resize(automaton.state_count(), false);
                // Several edges may enter a chain at its head.
                states[1..].iter().for_each(|state| is_inside[state.index()] = true);
            }
            if bounds.max >= SHORTEST_CHAIN {
                chains.push((index, callee, bounds, states[bounds.max as usize - 1]));
            }
        }
        if chains.is_empty() {
            continue;
        }
        let mut automaton = automaton.clone();
        for (index, callee, bounds, target) in chains {
            let counted = module.push(counted_loop(module, callee, bounds));
            automaton.all_edges_mut()[index] = Edge { label: Label::call(counted), target };
        }
        workspace.normalize(&mut automaton)?;
        module.rules[id.index()].body = Body::Own(automaton);
    }
    Ok(())
}

/// Where the one edge of `state` with `label` leads.
fn next(automaton: &Automaton, state: StateId, label: Label) -> Option<StateId> {
    let edges = automaton.edges(state);
    match edges[edges.partition_point(|edge| edge.label < label)..] {
        [_, second, ..] if second.label == label => None,
        [first, ..] if first.label == label => Some(first.target),
        _ => None,
    }
}

/// The counts of calls that `first` and the chain after it allow, and the states that were followed. What may come
/// after any of those counts is what comes after the state of the greatest.
fn chain(automaton: &Automaton, first: &Edge, workspace: &Workspace<'_>) -> Result<(Bounds, Vec<StateId>), Exceeded> {
    let others = |state| automaton.edges(state).iter().filter(|edge| edge.label != first.label);
    let (mut states, mut last) = (vec![first.target], first.target);
    // The required calls leave no other choice.
    while automaton.accept(last) == Accept::No
        && others(last).next().is_none()
        && let Some(after) = next(automaton, last, first.label)
    {
        workspace.budget.spend(8)?;
        states.push(after);
        last = after;
    }
    // The optional calls all leave the same choices, and the last of them leaves nothing else.
    let required = states.len();
    while let Some(after) = next(automaton, last, first.label)
        && after != last
        && states.len() <= automaton.state_count()
        && automaton.accept(after) == automaton.accept(last)
        && others(after).eq(others(last))
    {
        workspace.budget.spend(8 + automaton.edges(after).len())?;
        states.push(after);
        last = after;
    }
    let goes_on = automaton.edges(last).iter().any(|edge| edge.label == first.label);
    Ok((Bounds { min: required as u32, max: if goes_on { required } else { states.len() } as u32 }, states))
}

fn counted_loop(module: &Module, callee: RuleId, bounds: Bounds) -> Rule {
    let again = Edge { label: Label::call(callee).ticking(), target: StateId(1) };
    let mut automaton = Automaton::with_capacity(2, 2);
    automaton.push_state(Accept::No, [again]);
    automaton.push_state(Accept::Yes, [again]);
    Rule::own(module.rule(callee).name.clone(), automaton).counted(bounds)
}
