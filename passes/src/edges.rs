//! Small operations on edges and automata that several passes need.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use maskwright_ir::{Automaton, Body, Edge, Label, Module, RuleId, StateId, Symbol};

/// The automata that belong to `module`.
pub(crate) fn own_automata(module: &mut Module) -> impl Iterator<Item = &mut Automaton> {
    module.rules.iter_mut().filter_map(|rule| match &mut rule.body {
        Body::Own(automaton) => Some(automaton),
        Body::Shared(_) => None,
    })
}

/// The rules that `automaton` calls, with repeats.
pub(crate) fn callees(automaton: &Automaton) -> impl Iterator<Item = RuleId> {
    automaton.all_edges().iter().filter_map(|edge| edge.label.callee())
}

/// Sends each call to `rename` of its callee, and says whether that changed any.
pub(crate) fn rename_calls(automaton: &mut Automaton, mut rename: impl FnMut(RuleId) -> RuleId) -> bool {
    let mut changed = false;
    for edge in automaton.all_edges_mut() {
        if let Symbol::Call { rule, .. } = &mut edge.label.symbol {
            let renamed = rename(*rule);
            changed |= std::mem::replace(rule, renamed) != renamed;
        }
    }
    changed
}

/// `edge` in a copy of its automaton whose states are numbered from `base`.
pub(crate) fn shifted(edge: &Edge, base: usize) -> Edge {
    Edge { label: edge.label, target: StateId::new(edge.target.index() + base) }
}

/// An edge that reads nothing.
pub(crate) fn empty_edge(target: StateId) -> Edge {
    Edge { label: Label::EMPTY, target }
}

/// A hash of a list of edges, at one multiplication an edge.
pub(crate) fn hash_edges(seed: u64, edges: &[Edge]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write_u64(seed);
    for edge in edges {
        let symbol = match edge.label.symbol {
            Symbol::Bytes { low, high } => u64::from(low) << 8 | u64::from(high),
            Symbol::Call { rule, filter } => u64::from(rule.0) << 16 ^ filter.map_or(0, |id| u64::from(!id.0) << 32),
            Symbol::Empty => u64::MAX,
        };
        let action = edge.label.effect.map_or(0, |id| !id.0) << 1 | u32::from(edge.label.ticks);
        hasher.write_u64(symbol);
        hasher.write_u64(u64::from(action) << 32 | u64::from(edge.target.0));
    }
    hasher.finish()
}

/// A hash of a whole automaton.
pub(crate) fn hash_automaton(automaton: &Automaton) -> u64 {
    let shape = automaton.states().fold(0u64, |hash, state| {
        let accepts = automaton.accept(state) != maskwright_ir::Accept::No;
        hash.wrapping_mul(0x0100_0000_01b3) ^ ((automaton.edges(state).len() as u64) << 1 | u64::from(accepts))
    });
    hash_edges(shape, automaton.all_edges())
}
