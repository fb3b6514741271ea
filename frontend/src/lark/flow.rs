//! The two closures that a parser's analysis needs: what can end without reading, and what can come next.

use fixedbitset::FixedBitSet;
use maskwright_ir::walk;

/// Adds to each set all those that it reaches by `edges`.
pub(super) fn spread(sets: &mut [FixedBitSet], mut edges: Vec<(u32, u32)>) {
    if edges.is_empty() {
        return;
    }
    // A component comes after those that it reaches.
    let components = walk::components(sets.len(), edges.iter().copied());
    edges.sort_unstable();
    let mut union = FixedBitSet::new();
    for component in components {
        union.clone_from(&sets[component[0] as usize]);
        // In a cycle, each node is the successor of another.
        for &node in &component {
            let own = edges[edges.partition_point(|edge| edge.0 < node)..].iter().take_while(|edge| edge.0 == node);
            own.for_each(|edge| union.union_with(&sets[edge.1 as usize]));
        }
        component.iter().for_each(|&node| sets[node as usize].clone_from(&union));
    }
}

/// For each place, whether it is one of the `ends` or comes to one without reading.
///
/// A call is a place, the start of its callee and the place after it. It is passed once both of the latter can end, which
/// is more than a walk of a graph can say.
pub(super) fn can_end(places: usize, mut ends: Vec<usize>, calls: impl Iterator<Item = [usize; 3]>) -> Vec<bool> {
    let mut waiting = vec![Vec::new(); places];
    for [before, start, after] in calls {
        waiting[after].push((before, start));
        waiting[start].push((before, after));
    }
    let mut can_end = vec![false; places];
    while let Some(place) = ends.pop() {
        if !std::mem::replace(&mut can_end[place], true) {
            ends.extend(waiting[place].iter().filter(|(_, other)| can_end[*other]).map(|(before, _)| before));
        }
    }
    can_end
}
