//! Copies callees into their caller, for the passes that choose which.

use foldhash::HashMap;
use maskwright_ir::{Automaton, Edge, Exceeded, Label, Module, RuleId, StateId, Symbol};

use crate::workspace::Workspace;

/// The work that merging one rule's copies may take, and what each edge adds to that. Alternatives that need more
/// multiply rather than merge.
const MERGING: usize = 10_000;
const MERGING_PER_EDGE: usize = 12;

/// An edge of `state` that calls a rule, with no filter.
pub(crate) struct Call {
    pub state: StateId,
    pub edge: Edge,
    pub callee: RuleId,
}

impl Call {
    /// Those of `caller`, in order.
    pub fn all(caller: &Automaton) -> Vec<Self> {
        let edges = caller.states().flat_map(|state| caller.edges(state).iter().map(move |&edge| (state, edge)));
        let call = |(state, edge): (StateId, Edge)| match edge.label.symbol {
            Symbol::Call { rule, filter: None } => Some(Self { state, edge, callee: rule }),
            _ => None,
        };
        edges.filter_map(call).collect()
    }
}

/// The minimal form of `caller` with copies of the callees in place of `calls`, if there are any and `allowance` covers
/// the edges that this writes. The calls are in order, and their callees have no registers.
pub(crate) fn copy_in(
    module: &Module,
    caller: &Automaton,
    calls: &[Call],
    allowance: &mut usize,
    workspace: &mut Workspace<'_>,
) -> Result<Option<Automaton>, Exceeded> {
    let budget = workspace.budget;
    if calls.is_empty() || budget.spent() > budget.limits().work / 2 {
        return Ok(None);
    }
    let Some(expanded) = expand(module, caller, calls, *allowance) else { return Ok(None) };
    let edges = expanded.all_edges().len();
    budget.spend(4 * edges)?;
    let work = MERGING + MERGING_PER_EDGE * edges;
    let merged = workspace.determinizer.attempt(&expanded, work, budget)?;
    let written = merged.as_ref().map_or(work / 4, |merged| merged.all_edges().len());
    *allowance = allowance.saturating_sub(written);
    merged.map(|merged| workspace.minimizer.minimize(&merged, budget)).transpose()
}

/// `caller` with the copies joined to it by empty edges, if that takes at most `room` edges.
fn expand(module: &Module, caller: &Automaton, calls: &[Call], room: usize) -> Option<Automaton> {
    // Calls of one rule that return to one state share a copy.
    let mut base_of_copy: HashMap<(RuleId, StateId), usize> = HashMap::default();
    let mut copies = Vec::new();
    let (mut states, mut edges) = (caller.state_count(), caller.all_edges().len());
    for call in calls {
        let callee = module.rule(call.callee).automaton();
        edges += callee.edges(StateId::START).len();
        base_of_copy.entry((call.callee, call.edge.target)).or_insert_with(|| {
            copies.push((callee, call.edge.target));
            edges += callee.all_edges().len() + 1;
            states += callee.state_count();
            states - callee.state_count()
        });
    }
    if edges > room {
        return None;
    }

    let mut expanded = Automaton::with_capacity(states, edges);
    let (mut calls, mut moves) = (calls.iter().peekable(), Vec::new());
    for state in caller.states() {
        for &edge in caller.edges(state) {
            let Some(call) = calls.next_if(|call| call.state == state && call.edge == edge) else {
                moves.push(edge);
                continue;
            };
            // The call's tick and effect came before the callee's first byte, so its first edges take them over.
            let base = base_of_copy[&(call.callee, edge.target)];
            moves.extend(module.rule(call.callee).automaton().edges(StateId::START).iter().map(|first| Edge {
                label: Label { symbol: first.label.symbol, ..edge.label },
                ..first.shifted(base)
            }));
        }
        expanded.push_state(caller.accept(state), moves.drain(..));
    }
    for (callee, return_to) in copies {
        expanded.push_returning_to(callee, return_to);
    }
    Some(expanded)
}
