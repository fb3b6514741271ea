//! Finds the states that [cover](crate::layout::state::COVERS) a leaf: the nodes of a trie of exceptions to it.

use maskwright_ir::{Accept, Automaton, ByteSet, Edge, Label, Module, RuleId, StateId, Symbol};

use super::effect;
use crate::layout::edge;

/// How the start of a leaf treats each byte.
struct LeafStart {
    rule: RuleId,
    /// These lead back to the start.
    loops: ByteSet,
    /// These lead to accepting states alone.
    finishes: ByteSet,
    /// These lead elsewhere.
    goes_on: ByteSet,
}

impl LeafStart {
    fn of(module: &Module, rule: RuleId) -> Self {
        let leaf = module.rule(rule).automaton();
        let [mut loops, mut finishes, mut goes_on] = [ByteSet::EMPTY; 3];
        for edge in leaf.edges(StateId::START) {
            let Symbol::Bytes { low, high } = edge.label.symbol else { continue };
            match (edge.target, leaf.accept(edge.target)) {
                (StateId::START, _) => loops |= ByteSet::range(low, high),
                (_, Accept::No) => goes_on |= ByteSet::range(low, high),
                _ => finishes |= ByteSet::range(low, high),
            }
        }
        Self { rule, loops: loops - goes_on, finishes: finishes - loops - goes_on, goes_on }
    }
}

/// For each state, the leaf that it covers. It is empty where no call is filtered.
pub(super) fn find(module: &Module, automaton: &Automaton) -> Vec<Option<RuleId>> {
    if !automaton.all_edges().iter().any(|edge| matches!(edge.label.symbol, Symbol::Call { filter: Some(_), .. })) {
        return Vec::new();
    }
    let never_fails = |label: &Label| label.effect.is_none_or(|id| effect::flags(module.effect(id)) & edge::TESTS == 0);
    let mut covered = vec![None; automaton.state_count()];
    let mut relies_on = Vec::with_capacity(automaton.state_count());
    let mut latest: Option<LeafStart> = None;
    for state in automaton.states() {
        let edges = automaton.edges(state);
        let Some(rule) = edges.last().and_then(|call| call.label.callee()) else { continue };
        let is_filtered = |edge: &Edge| match edge.label.symbol {
            Symbol::Call { rule: callee, filter } => callee == rule && filter.is_some(),
            _ => true,
        };
        if automaton.accept(state) != Accept::No || !edges.iter().all(is_filtered) {
            continue;
        }
        let start = match &mut latest {
            Some(start) if start.rule == rule => start,
            other => other.insert(LeafStart::of(module, rule)),
        };
        let (mut missing, mut extra) = (start.loops | start.goes_on, ByteSet::EMPTY);
        for edge in edges {
            let taken = match edge.label.symbol {
                Symbol::Bytes { low, high } => {
                    let bytes = ByteSet::range(low, high) - start.finishes;
                    relies_on.extend((!bytes.is_empty()).then_some((edge.target, state)));
                    extra |= bytes - start.loops;
                    bytes
                }
                Symbol::Call { filter, .. } => module.filter(filter),
                Symbol::Empty => ByteSet::EMPTY,
            };
            missing = if never_fails(&edge.label) { missing - taken } else { missing };
        }
        covered[state.index()] = (missing | extra).is_empty().then_some(rule);
    }

    // A state covers its leaf only if those that take over the filtered bytes do too.
    let differs = |&&(target, state): &&(StateId, StateId)| covered[target.index()] != covered[state.index()];
    let mut failed: Vec<StateId> = relies_on.iter().filter(differs).map(|&(_, state)| state).collect();
    if !failed.is_empty() {
        relies_on.sort_unstable();
    }
    while let Some(state) = failed.pop() {
        if covered[state.index()].take().is_some() {
            let reliant = &relies_on[relies_on.partition_point(|pair| pair.0 < state)..];
            failed.extend(reliant.iter().take_while(|pair| pair.0 == state).map(|pair| pair.1));
        }
    }
    covered
}
