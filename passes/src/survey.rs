//! One look at the calls of a module, which tells whether the passes for loops can find anything.
//!
//! They seldom can in a schema, where punctuation follows every value. Each would take a walk of its own to learn that.

use maskwright_ir::{Accept, Automaton, Edge, Module, RuleId, StateId, Symbol};

use crate::flatten::{has_call_within_words, reads_letter};

/// A longer chain of last calls is taken for a cycle.
const LONGEST_CHAIN: usize = 8;

/// Whether a rule is called three times in a row, a call may begin or end in a seam, or last calls may make a cycle.
pub(crate) fn may_have_loops_of_calls(module: &Module) -> bool {
    let may_begin_with_letter = |id: RuleId| {
        let automaton = module.rule(id).automaton();
        let may_lead_on = |callee: RuleId| match module.rule(callee).own_automaton() {
            Some(_) => true,
            None => reads_letter(module.rule(callee).automaton(), StateId::START),
        };
        reads_letter(automaton, StateId::START)
            || calls(automaton, StateId::START).any(|(callee, _)| may_lead_on(callee))
    };
    let may_begin_with_letter: Vec<bool> = module.rule_ids().map(may_begin_with_letter).collect();
    let mut last_calls = Vec::new();
    for id in module.rule_ids() {
        let Some(automaton) = module.rule(id).own_automaton() else { continue };
        if has_call_within_words(automaton) {
            return true;
        }
        for &Edge { label, target } in automaton.all_edges() {
            let Symbol::Call { rule: callee, filter: None } = label.symbol else { continue };
            let again = |state| calls(automaton, state).find(|call| call.0 == callee).map(|call| call.1);
            let may_go_on_with_letter = || {
                reads_letter(automaton, target)
                    || calls(automaton, target).any(|call| may_begin_with_letter[call.0.index()])
            };
            if again(target).and_then(again).is_some()
                || may_begin_with_letter[callee.index()] && may_go_on_with_letter()
            {
                return true;
            }
            if automaton.accept(target) == Accept::Yes && module.rule(callee).own_automaton().is_some() {
                last_calls.push((id, callee));
            }
        }
    }
    // On a cycle, each callee is a caller too. Each round drops the last link of every chain that is no cycle.
    for _ in 0..LONGEST_CHAIN {
        let mut is_caller = vec![false; module.rules.len()];
        last_calls.iter().for_each(|(caller, _)| is_caller[caller.index()] = true);
        last_calls.retain(|(_, callee)| is_caller[callee.index()]);
        if last_calls.is_empty() {
            return false;
        }
    }
    true
}

/// The callee and the target of each call of `state`, whose calls are its last edges.
fn calls(automaton: &Automaton, state: StateId) -> impl Iterator<Item = (RuleId, StateId)> {
    automaton.edges(state).iter().rev().map_while(|edge| Some((edge.label.callee()?, edge.target)))
}
