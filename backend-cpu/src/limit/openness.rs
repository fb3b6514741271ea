//! Tells the states where the model decides how long a text gets from those where it makes a closed choice.
//!
//! An edge *stretches* the text if it leads no nearer to the end of its rule.

use maskwright_ir::ByteSet;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::distances::Distances;
use super::sheet::{Openness, Sheet};
use crate::Tables;
use crate::tables::{Edge, State};

/// An edge this wide reads a class of characters, and no literal.
pub(super) const WIDE: u32 = 4;
/// A member of an enum begins with a few others at most. A quote could end at each word.
const ENDS_OF_A_QUOTE: u32 = 16;

/// Marks the open states of the body with this number.
///
/// A state is open if classes stretch it twice in a row. So are the states further from the end that it leads to, such as
/// those inside an escape or after a decimal point, and those of a [quote](is_quote).
pub(super) fn mark(body: usize, tables: &Tables, sheet: &mut Sheet) {
    let distances = &*sheet.distances;
    for state in distances.states(body, tables) {
        let goes_on = |edge: Edge<'_>| !stretching_class(edge.target(), distances, |_| true).is_empty();
        let bytes = stretching_class(state, distances, goes_on);
        let openness = match (bytes - digits()).len() {
            _ if bytes.is_empty() => continue,
            0 => Openness::Number,
            1..48 => Openness::Word,
            _ => Openness::Prose,
        };
        let (distance, mut pending) = (distances.rough(state, 0), vec![state]);
        while let Some(next) = pending.pop() {
            let known = &mut sheet.openness[distances.node(next.address, 0)];
            if *known < openness || next.address == state.address {
                *known = openness.max(*known);
                pending.extend(next.edges().map(|edge| edge.target()).filter(|&it| distances.rough(it, 0) > distance));
            }
        }
    }
    if is_quote(body, tables, sheet) {
        let inside = distances.states(body, tables).filter(|state| state.edge_count() > 0);
        inside.for_each(|state| sheet.openness[distances.node(state.address, 0)] = Openness::Word);
    }
}

fn digits() -> ByteSet {
    ByteSet::range(b'0', b'9')
}

/// The bytes of the `wanted` edges that stretch `state`, if they are a class. Under `multipleOf` each digit has its own edge.
fn stretching_class(state: State<'_>, distances: &Distances, wanted: impl Fn(Edge<'_>) -> bool) -> ByteSet {
    let is_class = |bytes: ByteSet| bytes.len() >= WIDE as usize;
    let has_all_digits = || (digits() - state.first_bytes()).is_empty();
    let is_in_class = |bytes: ByteSet| is_class(bytes) || (bytes - digits()).is_empty() && has_all_digits();
    let stretches = |edge: Edge<'_>| distances.rough(edge.target(), 0) >= distances.rough(state, 0);
    let edges = state.edges().filter(|&edge| is_in_class(edge.bytes()) && stretches(edge) && wanted(edge));
    Some(edges.fold(ByteSet::EMPTY, |all, edge| all | edge.bytes())).filter(|&all| is_class(all)).unwrap_or_default()
}

/// Whether a body of literal text can pass so many ends that its longest text is no choice to keep room for.
fn is_quote(body: usize, tables: &Tables, sheet: &Sheet) -> bool {
    let (distances, states) = (&sheet.distances, Vec::from_iter(sheet.distances.states(body, tables)));
    // In JSON a closing quote is still to come.
    let is_end = |state: State<'_>| distances.rough(state, 0) <= 1 && sheet.openness(state) == Openness::Closed;
    let mut ends = states.iter().filter(|&&state| is_end(state));
    if ends.nth(ENDS_OF_A_QUOTE as usize).is_none() || states.iter().any(|state| state.call_count() > 0) {
        return false;
    }
    let node = |state: State<'_>| NodeIndex::new(distances.position(state));
    let edges = states.iter().flat_map(|state| state.edges());
    let graph = DiGraph::<(), ()>::from_edges(edges.map(|edge| (node(edge.source()), node(edge.target()))));
    let mut most = vec![0; states.len()];
    for at in toposort(&graph, None).into_iter().flatten().rev() {
        let later = graph.neighbors(at).map(|next| most[next.index()]).max().unwrap_or(0);
        most[at.index()] = later + u32::from(is_end(states[at.index()]));
    }
    most[0] > ENDS_OF_A_QUOTE
}
