//! The size and shape of a final module, in a few numbers.

use std::fmt;

use crate::{Analyzed, ByteSet, Edge, Symbol};

/// Counts over a module in final form. It prints as one line a count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// All rules.
    pub rules: usize,
    /// The rules that are shared leaves.
    pub leaves: usize,
    /// The rules that are counted or have effects.
    pub rules_with_registers: usize,
    /// The states of all rules.
    pub states: usize,
    /// The edges of all rules.
    pub edges: usize,
    /// The edges that are calls.
    pub calls: usize,
    /// The states in which two edges can begin with the same byte.
    pub forks: usize,
}

impl Statistics {
    /// Counts over `analyzed`.
    pub fn of(analyzed: &Analyzed) -> Self {
        let mut counts = Self::default();
        for rule in &analyzed.module().rules {
            let automaton = rule.automaton();
            counts.rules += 1;
            counts.leaves += usize::from(rule.own_automaton().is_none());
            counts.rules_with_registers += usize::from(rule.has_registers());
            counts.states += automaton.state_count();
            counts.edges += automaton.all_edges().len();
            counts.calls += automaton.all_edges().iter().filter_map(|edge| edge.label.callee()).count();
            counts.forks += automaton.states().filter(|&state| is_fork(analyzed, automaton.edges(state))).count();
        }
        counts
    }
}

fn is_fork(analyzed: &Analyzed, edges: &[Edge]) -> bool {
    let mut seen = ByteSet::EMPTY;
    edges.iter().any(|edge| {
        let first = match edge.label.symbol {
            Symbol::Bytes { low, high } => ByteSet::range(low, high),
            Symbol::Call { rule, filter } => analyzed.first(rule) & analyzed.module().filter(filter),
            Symbol::Empty => ByteSet::EMPTY,
        };
        let overlaps = seen.intersects(&first);
        seen |= first;
        overlaps
    })
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = [
            ("rules", self.rules),
            ("  shared leaves", self.leaves),
            ("  with registers", self.rules_with_registers),
            ("states", self.states),
            ("  that fork", self.forks),
            ("edges", self.edges),
            ("  calls", self.calls),
        ];
        lines.iter().try_for_each(|(name, count)| writeln!(out, "{name:<18}{count:>10}"))
    }
}
