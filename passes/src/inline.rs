//! Inlines calls that begin with the same byte as another edge of their state, so that determinizing can merge them.
//!
//! A union of objects becomes one trie of their common beginnings, which the machine walks with one thread. Shared
//! leaves and rules with registers stay calls. A result is kept only if it has narrower or fewer forks, and all
//! inlining ends when its allowance does.

use foldhash::HashSet;
use maskwright_ir::{Automaton, Body, ByteSet, Edge, Exceeded, Module, Rule, RuleId, StateId, Symbol, first_bytes};

use crate::call_graph;
use crate::expand::{Call, copy_in};
use crate::workspace::Workspace;

/// The edges that inlining may write in any module, and what each edge of the module adds to that.
const ALLOWANCE: usize = 20_000;
const ALLOWANCE_PER_EDGE: usize = 3;
/// How many levels of calls one rule takes in.
const MOST_ROUNDS: usize = 16;
/// After two rounds that do not help, more follow only until they have written this many edges.
const PATIENCE: usize = 1_000;
/// Wider forks all count as this wide.
const WIDEST_FORK: usize = 64;

/// Says whether any call was inlined.
pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<bool, Exceeded> {
    let edges: usize = module.rules.iter().filter_map(Rule::own_automaton).map(|own| own.all_edges().len()).sum();
    // Without any effect in the module, no edge needs a look.
    let has_registers =
        |rule: &Rule| if module.effects.values().is_empty() { rule.bounds.is_some() } else { rule.has_registers() };
    let is_inlinable = |rule: &Rule| rule.own_automaton().is_some() && !has_registers(rule);
    let mut inliner = Inliner {
        first: first_bytes(module),
        inlinable: module.rules.iter().map(is_inlinable).collect(),
        allowance: (ALLOWANCE + ALLOWANCE_PER_EDGE * edges).min(workspace.budget.limits().states.saturating_sub(edges)),
    };
    let (mut changed, factored) = (false, std::mem::take(&mut module.factored));
    for id in call_graph::bottom_up(module).into_iter().filter(|id| !factored.contains(id)) {
        changed |= inliner.inline_into(module, id, workspace)?;
    }
    Ok(changed)
}

struct Inliner {
    first: Vec<ByteSet>,
    inlinable: Vec<bool>,
    allowance: usize,
}

impl Inliner {
    fn inline_into(
        &mut self,
        module: &mut Module,
        id: RuleId,
        workspace: &mut Workspace<'_>,
    ) -> Result<bool, Exceeded> {
        // A callee that comes up again in a later round is likely recursive, and would come up for ever.
        let mut taken_in = HashSet::default();
        // The rounds since the last that helped, which may yet lead to one that does.
        let mut draft: Option<Automaton> = None;
        let (mut fewest_forks, mut drafted_edges, mut changed) = (None, 0, false);
        for _ in 0..MOST_ROUNDS {
            let Some(caller) = draft.as_ref().or(module.rule(id).own_automaton()) else { break };
            let mut calls = self.forking_calls(module, caller);
            calls.retain(|call| call.callee != id && !taken_in.contains(&call.callee));
            let Some(inlined) = copy_in(module, caller, &calls, &mut self.allowance, workspace)? else { break };
            taken_in.extend(calls.iter().map(|call| call.callee));

            let forks = self.forks(module, &inlined);
            if forks < *fewest_forks.get_or_insert_with(|| self.forks(module, caller)) {
                module.rules[id.index()].body = Body::Own(inlined);
                (draft, fewest_forks, drafted_edges, changed) = (None, Some(forks), 0, true);
                continue;
            }
            drafted_edges += inlined.all_edges().len();
            if draft.replace(inlined).is_some() && drafted_edges > PATIENCE {
                break;
            }
        }
        Ok(changed)
    }

    /// The most edges of one state that begin with the same byte, and the number of states in which any two do.
    fn forks(&self, module: &Module, automaton: &Automaton) -> (usize, usize) {
        let (mut widest, mut forking_states) = (1, 0);
        // The bytes that begin at least one edge, at least two, and so on.
        let mut levels: Vec<ByteSet> = Vec::new();
        for state in automaton.states().filter(|&state| automaton.edges(state).len() > 1) {
            levels.clear();
            for edge in automaton.edges(state) {
                let mut carried = match edge.label.symbol {
                    Symbol::Bytes { low, high } => ByteSet::range(low, high),
                    Symbol::Call { rule, filter } => self.first[rule.index()] & module.filter(filter),
                    Symbol::Empty => ByteSet::EMPTY,
                };
                for level in &mut levels {
                    (*level, carried) = (*level | carried, *level & carried);
                }
                if !carried.is_empty() && levels.len() < WIDEST_FORK {
                    levels.push(carried);
                }
            }
            widest = widest.max(levels.len());
            forking_states += usize::from(levels.len() > 1);
        }
        (widest, forking_states)
    }

    /// The calls whose inlining may remove a fork, in the order of their states and edges.
    fn forking_calls(&self, module: &Module, caller: &Automaton) -> Vec<Call> {
        let inlinable_callee = |edge: &Edge| edge.label.callee().filter(|callee| self.inlinable[callee.index()]);
        let mut calls = Vec::new();
        for state in caller.states() {
            let edges = caller.edges(state);
            let mut call_edges = edges.iter().rev().take_while(|edge| edge.label.callee().is_some());
            if edges.len() < 2 || call_edges.all(|edge| inlinable_callee(edge).is_none()) {
                continue;
            }
            let (mut once, mut twice, mut by_opaque_calls) = (caller.bytes_read(state), ByteSet::EMPTY, ByteSet::EMPTY);
            for edge in edges {
                let Symbol::Call { rule, filter } = edge.label.symbol else { continue };
                let first = self.first[rule.index()] & module.filter(filter);
                if self.inlinable[rule.index()] {
                    twice |= once & first;
                    once |= first;
                } else {
                    by_opaque_calls |= first;
                }
            }
            for &edge in edges {
                let Some(callee) = inlinable_callee(&edge) else { continue };
                // Only a call of the same rule can merge with an opaque call.
                let mut inner = module.rule(callee).automaton().edges(StateId::START).iter();
                let meets_opaque_call = |inner: &Edge| {
                    inner.label.callee().is_some_and(|rule| self.first[rule.index()].intersects(&by_opaque_calls))
                };
                if self.first[callee.index()].intersects(&twice) || inner.any(meets_opaque_call) {
                    calls.push(Call { state, edge, callee });
                }
            }
        }
        calls
    }
}
