//! Whether a run of a rule can still finish, by plain search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};

use crate::{Accept, Bounds, ByteSet, FilterId, Label, Module, RuleId, StateId, Symbol};

#[derive(Clone, Debug)]
pub(super) struct Finishing<'a> {
    module: &'a Module,
    matches_something: Vec<bool>,
    known: HashMap<(RuleId, StateId, u32), bool>,
}

impl<'a> Finishing<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut this = Self { module, matches_something: vec![false; module.rules.len()], known: HashMap::default() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in module.rule_ids().chain(module.rule_ids().rev()) {
                if !this.matches_something[id.index()] && this.search(id, StateId::START, 0, None) {
                    (this.matches_something[id.index()], changed) = (true, true);
                }
            }
        }
        this
    }

    pub fn can_finish(&mut self, rule: RuleId, state: StateId, ticks: u32) -> bool {
        let key = (rule, state, ticks);
        let answer = self.known.get(&key).copied().unwrap_or_else(|| self.search(rule, state, ticks, None));
        self.known.insert(key, answer);
        answer
    }

    /// Tries paths in the order of their ticks. The first byte must pass `filter`.
    fn search(&self, id: RuleId, from: StateId, ticks: u32, filter: Option<FilterId>) -> bool {
        let rule = self.module.rule(id);
        let bounds = rule.bounds.unwrap_or(Bounds::ANY);
        let mut seen = HashSet::default();
        let mut pending = BinaryHeap::from([(Reverse(ticks), filter, from)]);
        while let Some((Reverse(ticks), filter, state)) = pending.pop() {
            // Once the minimum is met, more ticks are no better than fewer.
            if ticks > bounds.max || !seen.insert((state, filter, ticks.min(bounds.min))) {
                continue;
            }
            if ticks >= bounds.min && rule.automaton().accept(state) != Accept::No {
                return true;
            }
            for edge in rule.automaton().edges(state).iter().filter(|edge| self.can_take(edge.label, filter)) {
                let filter = filter.filter(|_| edge.label.symbol == Symbol::Empty);
                pending.push((Reverse(ticks + u32::from(edge.label.ticks)), filter, edge.target));
            }
        }
        false
    }

    fn can_take(&self, label: Label, filter: Option<FilterId>) -> bool {
        match label.symbol {
            Symbol::Empty => true,
            Symbol::Bytes { low, high } => ByteSet::range(low, high).intersects(&self.module.filter(filter)),
            Symbol::Call { rule, filter: None } => self.matches_something[rule.index()],
            // Only leaves are filtered, and they call nothing, so this goes one level deep.
            Symbol::Call { rule, filter } => self.search(rule, StateId::START, 0, filter),
        }
    }
}
