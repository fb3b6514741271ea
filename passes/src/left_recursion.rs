//! Removes left recursion, by the left-corner transform.
//!
//! Take a group of rules that begin with calls of each other. A text of one of them begins in some member with an edge
//! that leaves the group. Each time a member finishes, the text may go on in any member that begins by calling it. So
//! one automaton holds all members, joined by one *hub* state each for "this member has just finished". It is the same
//! for the whole group but for the hub that accepts, so a group grows at most by the number of its members.

use foldhash::HashMap;
use maskwright_ir::normal::WORK_PER_NEW_EDGE;
use maskwright_ir::{
    Accept, Automaton, AutomatonBuilder, Body, Budget, Edge, Exceeded, Label, Module, Rule, RuleId, StateId,
};

use crate::call_graph;
use crate::workspace::Workspace;

/// Says whether there was any. If so, the module has empty edges, nullable calls and dead ends again.
pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<bool, Exceeded> {
    let calls_own_rule_first =
        |id| left_callees(module, id).any(|callee| module.rule(callee).own_automaton().is_some());
    if !module.rule_ids().any(calls_own_rule_first) {
        return Ok(false);
    }
    let mut groups = call_graph::components(module, |automaton| automaton.edges(StateId::START).iter());
    groups.retain(|group| group.len() > 1 || left_callees(module, group[0]).any(|callee| callee == group[0]));
    if groups.is_empty() {
        return Ok(false);
    }
    // Only members that are entered need the new automaton. Where a start is returned to, its calls stay calls too.
    let entered = call_graph::entered(module, &groups, |own| {
        let is_returned_to = own.all_edges().iter().any(|edge| edge.target == StateId::START);
        own.edges(StateId::START).iter().filter(move |_| !is_returned_to)
    });
    for group in &groups {
        rewrite(module, group, &entered, workspace.budget)?;
    }
    Ok(true)
}

fn left_callees(module: &Module, id: RuleId) -> impl Iterator<Item = RuleId> {
    module.rule(id).automaton().edges(StateId::START).iter().filter_map(|edge| edge.label.callee())
}

fn rewrite(module: &mut Module, group: &[RuleId], entered: &[bool], budget: &Budget) -> Result<(), Exceeded> {
    let mut joined = AutomatonBuilder::default();
    let hubs: HashMap<RuleId, StateId> = group.iter().map(|&member| (member, joined.state())).collect();
    for &member in group {
        let rule = std::mem::replace(&mut module.rules[member.index()], Rule::nothing());
        if rule.has_registers() {
            join_by_calls(&mut joined, &rule, hubs[&member], &hubs, module, budget)?;
        } else {
            join_by_copy(&mut joined, rule.automaton(), hubs[&member], &hubs);
        }
        module.rules[member.index()].name = rule.name;
    }

    let entries = group.iter().filter(|member| entered[member.index()]);
    budget.check_states(joined.state_count().saturating_mul(entries.clone().count()))?;
    for member in entries {
        let mut builder = joined.clone();
        builder.set_accept(hubs[member], Accept::Yes);
        let automaton = builder.finish();
        budget.spend(WORK_PER_NEW_EDGE * automaton.all_edges().len())?;
        module.rules[member.index()].body = Body::Own(automaton);
    }
    Ok(())
}

/// The hub of the member that `edge` calls, if it calls one.
fn hub_before(edge: &Edge, hubs: &HashMap<RuleId, StateId>) -> Option<StateId> {
    hubs.get(&edge.label.callee()?).copied()
}

fn join_by_copy(joined: &mut AutomatonBuilder, member: &Automaton, hub: StateId, hubs: &HashMap<RuleId, StateId>) {
    let base = joined.state_count();
    for state in member.states() {
        let copy = joined.state();
        for edge in member.edges(state) {
            joined.edge(copy, edge.label, edge.shifted(base).target);
        }
        if member.accept(state) == Accept::Yes {
            joined.edge(copy, Label::EMPTY, hub);
        }
    }
    for edge in member.edges(StateId::START) {
        let target = edge.shifted(base).target;
        match hub_before(edge, hubs) {
            Some(finished) => joined.edge(finished, Label::EMPTY, target),
            None => joined.edge(StateId::START, edge.label, target),
        }
    }
}

/// A member with registers cannot be copied into another rule, so each way into it becomes a rule to call.
fn join_by_calls(
    joined: &mut AutomatonBuilder,
    member: &Rule,
    hub: StateId,
    hubs: &HashMap<RuleId, StateId>,
    module: &mut Module,
    budget: &Budget,
) -> Result<(), Exceeded> {
    let automaton = member.automaton();
    let mut add = |from, first_edges: &[Edge], bounds| {
        budget.spend(WORK_PER_NEW_EDGE * automaton.all_edges().len())?;
        let mut part = Automaton::with_capacity(automaton.state_count() + 1, automaton.all_edges().len());
        part.push_state(Accept::No, first_edges.iter().map(|edge| edge.shifted(1)));
        for state in automaton.states() {
            part.push_state(automaton.accept(state), automaton.edges(state).iter().map(|edge| edge.shifted(1)));
        }
        let part = module.push(Rule { bounds, ..Rule::own(member.name.clone(), part) });
        joined.edge(from, Label::call(part), hub);
        Ok(())
    };

    let mut outward = Vec::new();
    for edge in automaton.edges(StateId::START) {
        let Some(finished) = hub_before(edge, hubs) else {
            outward.push(*edge);
            continue;
        };
        assert!(edge.label.effect.is_none(), "rule `{}` has an effect on a left-recursive call", member.name);
        let bounds = match member.bounds {
            Some(bounds) if edge.label.ticks && bounds.max == 0 => continue,
            Some(bounds) if edge.label.ticks => bounds.tick(),
            bounds => bounds,
        };
        add(finished, &[Edge::empty(edge.target)], bounds)?;
    }
    add(StateId::START, &outward, member.bounds)
}
