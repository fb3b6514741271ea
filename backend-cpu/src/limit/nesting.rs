//! How much one token can put on the stack within a recursive group of bodies, as `[[[[` does.

use maskwright_ir::{Budget, ByteSet, Exceeded};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::distances::{Distances, Group};
use super::way::Way;
use crate::tables::{Call, State};
use crate::{Tables, Vocabulary};

/// The nesting of a longer token is bounded by that of its stretches of this many bytes.
const STRETCH: u32 = 32;

/// A call within a group of bodies, which are named by their positions in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Descent {
    /// The fewest bytes that the caller reads before it.
    pub before: u32,
    pub caller: usize,
    pub callee: usize,
    /// The most that the caller needs after it.
    pub after: u32,
}

/// The most that a token puts on the stack by the `descents` of a group of `size` bodies, if it has at most so many bytes
/// and so many [openers](most_openers).
pub(super) fn most_stacked(
    mut descents: Vec<Descent>,
    size: usize,
    (bytes, openers): (u32, Option<u32>),
    budget: &Budget,
) -> Result<u32, Exceeded> {
    let by_bytes = stacked_by(&mut descents, size, bytes, budget)?;
    let Some(openers) = openers.filter(|&openers| openers < bytes) else { return Ok(by_bytes) };
    descents.iter_mut().for_each(|descent| descent.before = descent.before.min(1));
    Ok(by_bytes.min(stacked_by(&mut descents, size, openers, budget)?))
}

fn stacked_by(descents: &mut Vec<Descent>, size: usize, most_bytes: u32, budget: &Budget) -> Result<u32, Exceeded> {
    descents.sort_unstable();
    descents.dedup();
    let at_start = descents.partition_point(|descent| descent.before == 0);
    // `gains[bytes * size + body]` is the most that so many bytes put on the stack from the start of the body.
    let mut gains: Vec<u32> = Vec::new();
    for bytes in 0..=most_bytes.min(STRETCH) {
        let row = gains.len();
        gains.resize(row + size, 0);
        let mut raise = |descents: &[Descent]| {
            let mut has_risen = false;
            for &Descent { before, caller, callee, after } in descents.iter().take_while(|it| it.before <= bytes) {
                let gain = after.saturating_add(gains[row - before as usize * size + callee]);
                has_risen |= gain > gains[row + caller];
                gains[row + caller] = gains[row + caller].max(gain);
            }
            budget.spend(size + descents.len()).map(|()| has_risen)
        };
        raise(&descents[at_start..])?;
        // Calls at the start of a rule read no byte, but form no cycle either.
        while raise(&descents[..at_start])? {}
    }
    // In each stretch of the token, the first call may be just ahead, whatever its depth.
    let last = &gains[gains.len() - size..];
    let each = descents.iter().map(|first| first.after.saturating_add(last[first.callee])).max().unwrap_or(0);
    Ok(each.saturating_mul(most_bytes.div_ceil(STRETCH).max(1)))
}

/// For each group, the most *openers* in any token: bytes with which one of its bodies can begin and later descend.
///
/// Each body that a token enters and descends from, unless at once, has read an opener of its own. JSON has `[` and `{`, so
/// a token of 128 spaces opens nothing.
pub(super) fn most_openers(
    tables: &Tables,
    distances: &Distances,
    vocabulary: &Vocabulary,
    budget: &Budget,
) -> Result<Vec<u32>, Exceeded> {
    let of_group = |group: &Group| {
        let mut openers = ByteSet::EMPTY;
        for &body in group.bodies.iter().filter(|_| group.is_recursive) {
            openers |= openers_of(body, tables, distances, budget)?;
        }
        Ok(openers.iter().map(|byte| vocabulary.most_in_a_token(byte)).fold(0, u32::saturating_add))
    };
    distances.groups.iter().map(of_group).collect()
}

fn openers_of(body: usize, tables: &Tables, distances: &Distances, budget: &Budget) -> Result<ByteSet, Exceeded> {
    let states: Vec<State<'_>> = distances.states(body, tables).collect();
    let descends = |call: Call<'_>| distances.rule(call.callee()).group == distances.rules[body].group;
    let node = |state| NodeIndex::new(distances.position(state));
    // The ways backward, from one further node that stands for any descent.
    let (mut backward, descent) = (DiGraph::<(), ()>::new(), NodeIndex::new(states.len()));
    (0..=states.len()).for_each(|_| _ = backward.add_node(()));
    for &state in &states {
        backward.extend_with_edges(Way::all(state).map(|way| (node(way.edge.target()), node(state))));
        backward.extend_with_edges(state.calls().any(descends).then_some((descent, node(state))));
    }
    budget.spend(4 * backward.edge_count())?;
    let mut may_descend = vec![false; backward.node_count()];
    Dfs::new(&backward, descent).iter(&backward).for_each(|node| may_descend[node.index()] = true);
    let opening = Way::all(states[0]).filter(|way| may_descend[node(way.edge.target()).index()]);
    Ok(opening.fold(ByteSet::EMPTY, |all, way| all | way.first_bytes()))
}
