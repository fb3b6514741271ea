//! Turns calls that end a rule into jumps, so that right recursion becomes a loop and needs no stack.
//!
//! With left recursion gone, this makes a loop of every linear group of rules, and of `e: e "+" e | n` too.

use foldhash::HashSet;
use maskwright_ir::normal::WORK_PER_NEW_EDGE;
use maskwright_ir::{Accept, Automaton, Body, Budget, Edge, Exceeded, Label, Module, Rule, RuleId, StateId, Symbol};

use crate::call_graph;
use crate::edges::{empty_edge, shifted};
use crate::workspace::Workspace;

/// The work that one proof of [`absorbs`] may take.
const PROOF: u64 = 200_000;
/// The edges that the copies of one group of rules may have together.
const MOST_COPIED_EDGES: usize = 200_000;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for id in module.rule_ids() {
        loop_on_itself(id, &mut module.rules[id.index()], workspace)?;
    }
    let mut groups = call_graph::components(module, |own| own.all_edges().iter().filter(|edge| is_last(own, edge)));
    groups.retain(|group| group.len() > 1 && !group.iter().any(|&member| module.rule(member).has_registers()));
    if groups.is_empty() {
        return Ok(());
    }
    let entered = call_graph::entered(module, &groups, |own| own.all_edges().iter().filter(|edge| is_last(own, edge)));
    groups.iter().try_for_each(|group| join(module, group, &entered, workspace))
}

/// Whether the rule can only finish after `edge`. In a minimal automaton, a state without edges accepts.
fn is_last(automaton: &Automaton, edge: &Edge) -> bool {
    edge.label.callee().is_some() && automaton.edges(edge.target).is_empty()
}

fn loop_on_itself(id: RuleId, rule: &mut Rule, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    let Some(automaton) = rule.own_automaton() else { return Ok(()) };
    let self_calls = automaton.all_edges().iter().filter(|edge| edge.label == Label::call(id));
    let mut returns: Vec<StateId> = self_calls.map(|edge| edge.target).collect();
    returns.retain(|&state| automaton.accept(state) == Accept::Yes);
    if returns.is_empty() || rule.has_registers() {
        return Ok(());
    }
    returns.sort_unstable();
    returns.dedup();
    let (budget, mut absorbed) = (workspace.budget, HashSet::default());
    for state in returns {
        let is_absorbed = budget.attempt(PROOF, || absorbs(automaton, state, budget))?;
        absorbed.extend((is_absorbed == Some(true)).then_some(state));
    }
    let (Body::Own(automaton), false) = (&mut rule.body, absorbed.is_empty()) else { return Ok(()) };
    for edge in automaton.all_edges_mut() {
        if edge.label == Label::call(id) && absorbed.contains(&edge.target) {
            *edge = empty_edge(StateId::START);
        }
    }
    workspace.normalize(automaton)
}

/// Whether all that can follow `back` can also follow wherever the rule finishes. It may miss such a state among forks.
///
/// A call of the rule itself that returns to `back` then need not return: the callee can read the rest. In
/// `e: n ("+" e)*`, whatever `"+" e` the outer rule would read next, the inner one can, so it is `n ("+" n)*`.
fn absorbs(automaton: &Automaton, back: StateId, budget: &Budget) -> Result<bool, Exceeded> {
    if automaton.edges(back).is_empty() {
        return Ok(true);
    }
    budget.spend(automaton.state_count())?;
    // In each pair, the first state must accept all that the second does.
    let finals = automaton.states().filter(|&state| automaton.accept(state) == Accept::Yes);
    let (mut pending, mut seen): (Vec<_>, _) = (finals.map(|state| (state, back)).collect(), HashSet::default());
    while let Some((wide, narrow)) = pending.pop() {
        if wide == narrow || !seen.insert((wide, narrow)) {
            continue;
        }
        budget.spend(16 + automaton.edges(wide).len() * automaton.edges(narrow).len())?;
        let unread = automaton.bytes_read(narrow) - automaton.bytes_read(wide);
        if automaton.accept(wide) < automaton.accept(narrow) || !unread.is_empty() {
            return Ok(false);
        }
        for edge in automaton.edges(narrow) {
            let known = pending.len();
            let alike = automaton.edges(wide).iter().filter(|other| overlap(edge.label.symbol, other.label.symbol));
            pending.extend(alike.map(|other| (other.target, edge.target)));
            if pending.len() == known {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn overlap(first: Symbol, second: Symbol) -> bool {
    match (first, second) {
        (Symbol::Bytes { low, high }, Symbol::Bytes { low: from, high: to }) => low <= to && from <= high,
        _ => first == second,
    }
}

/// Gives each entered member of a group the automata of all members, in which their last calls of each other are jumps.
fn join(
    module: &mut Module,
    group: &[RuleId],
    entered: &[bool],
    workspace: &mut Workspace<'_>,
) -> Result<(), Exceeded> {
    let mut members: Vec<(RuleId, usize)> = Vec::new();
    let (mut states, mut edges) = (1, 1);
    for &member in group {
        members.push((member, states));
        states += module.rule(member).automaton().state_count();
        edges += module.rule(member).automaton().all_edges().len();
    }
    let entries: Vec<_> = members.iter().copied().filter(|(member, _)| entered[member.index()]).collect();
    if edges * entries.len() > MOST_COPIED_EDGES.max(edges) {
        return Ok(());
    }

    let base_of: foldhash::HashMap<RuleId, usize> = members.iter().copied().collect();
    let mut joined = Automaton::with_capacity(states, edges);
    joined.push_state(Accept::No, [empty_edge(StateId::START)]);
    for &(member, base) in &members {
        let own = module.rule(member).automaton();
        let jump = |edge: &Edge| base_of.get(&edge.label.callee()?).filter(|_| is_last(own, edge)).copied();
        let copy = |edge: &Edge| jump(edge).map_or(shifted(edge, base), |start| empty_edge(StateId::new(start)));
        own.states().for_each(|state| _ = joined.push_state(own.accept(state), own.edges(state).iter().map(copy)));
    }
    for (member, base) in entries {
        workspace.budget.spend(WORK_PER_NEW_EDGE * edges)?;
        let mut automaton = joined.clone();
        automaton.all_edges_mut()[0].target = StateId::new(base);
        workspace.normalize(&mut automaton)?;
        module.rules[member.index()].body = Body::Own(automaton);
    }
    Ok(())
}
