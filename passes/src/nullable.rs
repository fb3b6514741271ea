//! Makes every call read at least one byte.
//!
//! A called rule that matches the empty text stops matching it, and each call of it gets an empty edge alongside.

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Accept, Automaton, Body, Budget, Edge, Exceeded, Label, Module, Rule, RuleId, StateId, Symbol};

use crate::edges::{callees, own_automata, without_empty_text};
use crate::leaves;
use crate::workspace::Workspace;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    let nullable = nullable_rules(module, workspace.budget)?;
    if !nullable.contains(&true) {
        return Ok(());
    }

    let mut called = vec![false; module.rules.len()];
    for automaton in own_automata(module) {
        workspace.budget.spend(automaton.all_edges().len())?;
        let mut skippable = 0;
        for callee in callees(automaton).filter(|callee| nullable[callee.index()]) {
            called[callee.index()] = true;
            skippable += 1;
        }
        if skippable > 0 {
            *automaton = with_bypasses(automaton, &nullable, skippable);
        }
    }

    for (rule, _) in module.rules.iter_mut().zip(&called).filter(|(_, called)| **called) {
        match &mut rule.body {
            Body::Own(automaton) => *automaton = without_empty_text(automaton),
            Body::Shared(leaf) => *leaf = leaves::without_empty_text(leaf, workspace)?,
        }
    }
    if called[module.start.index()] {
        let mut optional = Automaton::with_capacity(2, 1);
        optional.push_state(Accept::Yes, [Edge { label: Label::call(module.start), target: StateId(1) }]);
        optional.push_state(Accept::Yes, []);
        module.start = module.push(Rule::own("start", optional));
    }
    Ok(())
}

/// Which rules match the empty text. The search passes a call once its callee is known to be one of them.
fn nullable_rules(module: &Module, budget: &Budget) -> Result<Vec<bool>, Exceeded> {
    let mut nullable = vec![false; module.rules.len()];
    let mut waiting: HashMap<RuleId, Vec<(RuleId, StateId)>> = HashMap::default();
    let mut seen = HashSet::default();
    let may_not_tick = |&id: &RuleId| module.rule(id).bounds.is_none_or(|bounds| bounds.min == 0);
    let mut pending: Vec<_> = module.rule_ids().filter(may_not_tick).map(|id| (id, StateId::START)).collect();
    while let Some((id, state)) = pending.pop() {
        if nullable[id.index()] || state != StateId::START && !seen.insert((id, state)) {
            continue;
        }
        let automaton = module.rule(id).automaton();
        if automaton.accept(state) == Accept::Yes {
            nullable[id.index()] = true;
            pending.extend(waiting.remove(&id).unwrap_or_default());
            continue;
        }
        budget.spend(1 + automaton.edges(state).len())?;
        for edge in automaton.edges(state) {
            let next = (id, edge.target);
            if matches!(edge.label.symbol, Symbol::Bytes { .. }) || edge.target == StateId::START {
                continue;
            }
            match edge.label.callee().filter(|callee| !nullable[callee.index()]) {
                Some(callee) => waiting.entry(callee).or_default().push(next),
                None => pending.push(next),
            }
        }
    }
    Ok(nullable)
}

fn with_bypasses(automaton: &Automaton, nullable: &[bool], bypasses: usize) -> Automaton {
    let mut result = Automaton::with_capacity(automaton.state_count(), automaton.all_edges().len() + bypasses);
    for state in automaton.states() {
        let edges = automaton.edges(state);
        let skippable = edges.iter().filter(|edge| edge.label.callee().is_some_and(|rule| nullable[rule.index()]));
        result.push_state(
            automaton.accept(state),
            edges.iter().copied().chain(skippable.map(|edge| Edge::empty(edge.target))),
        );
    }
    result
}
