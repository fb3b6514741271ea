//! A module in its final form, with what back ends need to know about it.

use std::sync::Arc;

use crate::{Accept, Body, Budget, ByteSet, Exceeded, Lengths, Module, Rule, RuleId, StateId, Symbol};

/// A module in final form, with its analysis. Back ends take nothing else.
///
/// In final form no edge is empty, no called rule matches the empty text, no rule reaches itself without reading a
/// byte, and every state can finish. The one exception is a start rule of one state that matches nothing. A state may
/// have several edges for one byte.
#[derive(Clone, Debug)]
pub struct Analyzed {
    module: Module,
    first: Vec<ByteSet>,
    follow: Vec<ByteSet>,
    lengths: Vec<Option<Arc<Lengths>>>,
}

impl Analyzed {
    /// Analyses `module`, which is in final form.
    pub fn new(module: Module, budget: &Budget) -> Result<Self, Exceeded> {
        let first = first_bytes(&module);
        let follow = follow_bytes(&module, &first);
        let lengths = module.rules.iter().map(|rule| rule.bounds.map(|_| rule.lengths(budget)).transpose());
        Ok(Self { lengths: lengths.collect::<Result<_, _>>()?, module, first, follow })
    }

    /// Replaces a rule by one that leaves the analysis true: both begin with the same bytes, and have no calls and no
    /// counter.
    pub fn substitute(&mut self, id: RuleId, rule: Rule) {
        debug_assert!(rule.automaton().bytes_read(StateId::START) == self.first(id) && rule.bounds.is_none());
        self.module.rules[id.index()] = rule;
    }

    /// The module.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The bytes that a text of `rule` can begin with, if its registers allow.
    pub fn first(&self, rule: RuleId) -> ByteSet {
        self.first[rule.index()]
    }

    /// The bytes that can come after a text of `rule`.
    pub fn follow(&self, rule: RuleId) -> ByteSet {
        self.follow[rule.index()]
    }

    /// The counts with which each state of `rule` can finish, if the rule is counted.
    pub fn lengths(&self, rule: RuleId) -> Option<&Lengths> {
        self.lengths[rule.index()].as_deref()
    }
}

/// For each rule of a module in final form, the bytes that its texts can begin with, if its registers allow.
pub fn first_bytes(module: &Module) -> Vec<ByteSet> {
    let mut first = Vec::with_capacity(module.rules.len());
    let mut flows = Vec::new();
    for id in module.rule_ids() {
        let automaton = module.rule(id).automaton();
        let mut set = automaton.bytes_read(StateId::START);
        for edge in automaton.edges(StateId::START) {
            match edge.label.symbol {
                Symbol::Call { rule, filter: None } => flows.push((rule, id)),
                // Only leaves are filtered, and they call nothing.
                Symbol::Call { rule, filter } => {
                    set |= module.rule(rule).automaton().bytes_read(StateId::START) & module.filter(filter);
                }
                _ => {}
            }
        }
        first.push(set);
    }
    propagate(first, flows)
}

fn follow_bytes(module: &Module, first: &[ByteSet]) -> Vec<ByteSet> {
    let mut follow = vec![ByteSet::EMPTY; module.rules.len()];
    let mut flows = Vec::new();
    for id in module.rule_ids() {
        let Body::Own(automaton) = &module.rule(id).body else { continue };
        // Long runs of calls return to one state, as the nodes of a key trie do.
        let mut latest = None;
        for edge in automaton.all_edges() {
            let Some(callee) = edge.label.callee() else { continue };
            if latest.replace((callee, edge.target)) == Some((callee, edge.target)) {
                continue;
            }
            follow[callee.index()] |= automaton.bytes_read(edge.target);
            for next in automaton.edges(edge.target) {
                if let Symbol::Call { rule, filter } = next.label.symbol {
                    follow[callee.index()] |= first[rule.index()] & module.filter(filter);
                }
            }
            if automaton.accept(edge.target) != Accept::No {
                flows.push((id, callee));
            }
        }
    }
    propagate(follow, flows)
}

/// Grows the sets until, for each `(from, to)`, the set of `to` holds that of `from`.
fn propagate(mut sets: Vec<ByteSet>, mut flows: Vec<(RuleId, RuleId)>) -> Vec<ByteSet> {
    flows.sort_unstable();
    flows.dedup();
    let mut pending: Vec<RuleId> = flows.chunk_by(|a, b| a.0 == b.0).map(|run| run[0].0).collect();
    while let Some(from) = pending.pop() {
        let begin = flows.partition_point(|flow| flow.0 < from);
        for &(_, to) in flows[begin..].iter().take_while(|flow| flow.0 == from) {
            let grown = sets[to.index()] | sets[from.index()];
            if std::mem::replace(&mut sets[to.index()], grown) != grown {
                pending.push(to);
            }
        }
    }
    sets
}
