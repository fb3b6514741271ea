//! Sends all calls of equal rules to one of them, and calls of an alias to the rule that it stands for.
//!
//! Minimal automata are equal when their languages are, so this is hash-consing, from callees to callers.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use maskwright_ir::normal::fingerprint;
use maskwright_ir::{Accept, Body, Exceeded, Label, Module, Rule, RuleId, StateId};

use crate::call_graph;
use crate::edges::rename_calls;
use crate::workspace::Workspace;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    let order = call_graph::bottom_up(module);
    let mut stand_ins = StandIns(module.rule_ids().collect());
    let mut distinct: HashTable<(u64, RuleId)> = HashTable::with_capacity(order.len());
    let mut any_merged = false;
    for &id in &order {
        if any_merged {
            redirect(&mut module.rules[id.index()], &mut stand_ins, workspace)?;
        }
        let rule = module.rule(id);
        let stand_in = alias_of(rule).unwrap_or_else(|| {
            let hash = hash(rule);
            let equal = |&(known, other): &(u64, RuleId)| known == hash && are_equal(module.rule(other), rule);
            distinct.entry(hash, equal, |entry| entry.0).or_insert((hash, id)).get().1
        });
        stand_ins.0[id.index()] = stand_in;
        any_merged |= stand_in != id;
    }
    if any_merged {
        // A recursive call was passed before its callee had a stand-in.
        for id in order {
            if stand_ins.of(id) == id {
                redirect(&mut module.rules[id.index()], &mut stand_ins, workspace)?;
            }
        }
        module.start = stand_ins.of(module.start);
    }
    Ok(())
}

/// For each rule, one with the same language that is closer to the one that stays.
struct StandIns(Vec<RuleId>);

impl StandIns {
    fn of(&mut self, mut id: RuleId) -> RuleId {
        while self.0[id.index()] != id {
            self.0[id.index()] = self.0[self.0[id.index()].index()];
            id = self.0[id.index()];
        }
        id
    }
}

fn redirect(rule: &mut Rule, stand_ins: &mut StandIns, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    if let Body::Own(automaton) = &mut rule.body
        && rename_calls(automaton, |callee| stand_ins.of(callee))
    {
        if rule.is_compact {
            return workspace.determinizer.determinize(automaton, workspace.budget);
        }
        workspace.normalize(automaton)?;
    }
    Ok(())
}

/// The rule that `rule` calls, if it does nothing else.
fn alias_of(rule: &Rule) -> Option<RuleId> {
    let automaton = rule.automaton();
    let [edge] = automaton.all_edges() else { return None };
    let callee = edge.label.callee()?;
    let is_alias =
        rule.bounds.is_none() && edge.label == Label::call(callee) && automaton.accept(StateId::START) == Accept::No;
    is_alias.then_some(callee)
}

fn hash(rule: &Rule) -> u64 {
    let body = match &rule.body {
        Body::Own(automaton) => fingerprint(automaton),
        Body::Shared(leaf) => leaf.fingerprint(fingerprint),
    };
    FixedState::with_seed(body).hash_one(rule.bounds)
}

fn are_equal(first: &Rule, second: &Rule) -> bool {
    first.bounds == second.bounds
        && match (&first.body, &second.body) {
            (Body::Own(first), Body::Own(second)) => first == second,
            (Body::Shared(first), Body::Shared(second)) => {
                Arc::ptr_eq(first, second) || first.automaton() == second.automaton()
            }
            _ => false,
        }
}
