//! Turns calls that end a rule into jumps, so that right recursion becomes a loop and needs no stack.
//!
//! With left recursion gone, this makes a loop of every linear group of rules, and of `e: e "+" e | n` too.

use foldhash::{HashMap, HashSet};
use maskwright_ir::normal::WORK_PER_NEW_EDGE;
use maskwright_ir::{Accept, Automaton, Body, Budget, Edge, Exceeded, Label, Module, RuleId, StateId, Symbol};

use crate::call_graph;
use crate::expand::{Call, copy_in};
use crate::workspace::Workspace;

/// The work that one proof of [`absorbs`] may take.
const PROOF: u64 = 200_000;
/// The edges that the copies of one group of rules may have together.
const MOST_COPIED_EDGES: usize = 200_000;
/// The edges that may be written in the search for calls through other rules, and the levels of calls that it follows.
const ALLOWANCE: usize = 10_000;
const MOST_ROUNDS: usize = 4;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for id in module.rule_ids() {
        let Some(automaton) = module.rule(id).own_automaton() else { continue };
        if automaton.all_edges().iter().any(|edge| edge.label == Label::call(id) && may_be_last(automaton, edge))
            && !module.rule(id).has_registers()
            && let Some(looping) = loop_on_itself(id, automaton, workspace)?
        {
            module.rules[id.index()].body = Body::Own(looping);
        }
    }
    if groups(module, may_be_last).is_empty() {
        return Ok(());
    }
    let linear = groups(module, is_last);
    let entered = call_graph::entered(module, &linear, |own| own.all_edges().iter().filter(|edge| is_last(own, edge)));
    linear.iter().try_for_each(|group| join(module, group, &entered, workspace))?;

    let mut allowance = ALLOWANCE;
    for group in groups(module, may_be_last) {
        let members: HashSet<RuleId> = group.iter().copied().collect();
        for &id in &group {
            loop_through_group(module, id, &members, &mut allowance, workspace)?;
        }
    }
    Ok(())
}

/// The groups of several rules without registers that reach each other by the calls that `counts`.
fn groups(module: &Module, counts: fn(&Automaton, &Edge) -> bool) -> Vec<Vec<RuleId>> {
    let mut groups = call_graph::components(module, |own| own.all_edges().iter().filter(move |edge| counts(own, edge)));
    let stays = |&member: &RuleId| module.factored.contains(&member) || module.rule(member).has_registers();
    groups.retain(|group| group.len() > 1 && !group.iter().any(stays));
    groups
}

fn may_be_last(automaton: &Automaton, edge: &Edge) -> bool {
    edge.label.callee().is_some() && automaton.accept(edge.target) == Accept::Yes
}

/// Whether the rule can only finish after `edge`. In a minimal automaton, a state without edges accepts.
fn is_last(automaton: &Automaton, edge: &Edge) -> bool {
    edge.label.callee().is_some() && automaton.edges(edge.target).is_empty()
}

/// `automaton`, which is that of `id`, with jumps for the calls of itself that need not return, if there are any.
fn loop_on_itself(
    id: RuleId,
    automaton: &Automaton,
    workspace: &mut Workspace<'_>,
) -> Result<Option<Automaton>, Exceeded> {
    let (budget, mut is_absorbed) = (workspace.budget, HashMap::default());
    let mut looping = automaton.clone();
    for edge in looping.all_edges_mut().iter_mut().filter(|edge| edge.label == Label::call(id)) {
        if may_be_last(automaton, edge) && !is_absorbed.contains_key(&edge.target) {
            let proof = budget.attempt(PROOF, || absorbs(automaton, edge.target, budget))?;
            is_absorbed.insert(edge.target, proof == Some(true));
        }
        if is_absorbed.get(&edge.target) == Some(&true) {
            *edge = Edge::empty(StateId::START);
        }
    }
    if looping == *automaton {
        return Ok(None);
    }
    workspace.normalize(&mut looping)?;
    Ok(Some(looping))
}

/// Copies into `id` the members that may end it, as far as that shows calls of itself that need not return. So it goes
/// with `e: e "+" e | negation | n` and `negation: "-" e`.
fn loop_through_group(
    module: &mut Module,
    id: RuleId,
    members: &HashSet<RuleId>,
    allowance: &mut usize,
    workspace: &mut Workspace<'_>,
) -> Result<(), Exceeded> {
    let (mut draft, mut taken_in) = (module.rule(id).automaton().clone(), HashSet::from_iter([id]));
    for _ in 0..MOST_ROUNDS {
        let mut calls = Call::all(&draft);
        calls.retain(|call| may_be_last(&draft, &call.edge) && members.contains(&call.callee));
        calls.retain(|call| !taken_in.contains(&call.callee));
        workspace.budget.spend(draft.all_edges().len())?;
        let Some(copied) = copy_in(module, &draft, &calls, allowance, workspace)? else { break };
        taken_in.extend(calls.iter().map(|call| call.callee));
        draft = copied;
        if let Some(looping) = loop_on_itself(id, &draft, workspace)? {
            module.rules[id.index()].body = Body::Own(looping.clone());
            draft = looping;
        }
    }
    Ok(())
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

    let base_of: HashMap<RuleId, usize> = members.iter().copied().collect();
    let mut joined = Automaton::with_capacity(states, edges);
    joined.push_state(Accept::No, [Edge::empty(StateId::START)]);
    for &(member, base) in &members {
        let own = module.rule(member).automaton();
        let jump = |edge: &Edge| base_of.get(&edge.label.callee()?).filter(|_| is_last(own, edge)).copied();
        let copy = |edge: &Edge| jump(edge).map_or(edge.shifted(base), |start| Edge::empty(StateId::new(start)));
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
