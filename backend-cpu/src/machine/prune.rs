//! Drops all but the cheapest readings of a text, where there are too many to follow.
//!
//! Each thread can finish by way of each of its return points, so whatever is kept is still sound and live.

use std::collections::BTreeMap;

use super::arena::{Arena, BOTTOM, Thread};
use crate::layout::END;

/// A stack after pruning.
#[derive(Clone, Copy, Default)]
struct Pruned {
    stack: u32,
    /// The fewest rules that are open below it.
    open_rules: u32,
}

/// The `width` of `threads` with the fewest open rules, on stacks that each keep as many return points, of different
/// states. `None` if that is all that there was.
pub(super) fn cheapest(arena: &mut Arena, threads: &[Thread], width: usize) -> Option<Vec<Thread>> {
    let mut stacks = BTreeMap::from([(BOTTOM, Pruned::default())]);
    let mut pending: Vec<u32> = threads.iter().map(|thread| thread.stack).collect();
    while let Some(stack) = pending.pop() {
        if stacks.insert(stack, Pruned::default()).is_none() {
            pending.extend(arena.returns(stack).map(|point| point.stack));
        }
    }
    let mut has_dropped = false;
    let mut choose = |among: &mut Vec<Thread>, stacks: &BTreeMap<u32, Pruned>| {
        let open_rules = |thread: &Thread| u32::from(thread.state != END) + stacks[&thread.stack].open_rules;
        let offered = among.len();
        among.sort_unstable_by_key(|thread| (thread.state, open_rules(thread), thread.bounds.min, !thread.bounds.max));
        among.dedup_by_key(|thread| thread.state);
        among.sort_by_key(open_rules);
        among.truncate(width);
        has_dropped |= among.len() < offered;
        let fewest = open_rules(&among[0]);
        among.iter_mut().for_each(|thread| thread.stack = stacks[&thread.stack].stack);
        fewest
    };
    for stack in stacks.keys().copied().collect::<Vec<_>>() {
        let mut returns = arena.returns(stack).collect();
        let open_rules = choose(&mut returns, &stacks);
        stacks.insert(stack, Pruned { stack: arena.intern(&returns), open_rules });
    }
    let mut kept = threads.to_vec();
    choose(&mut kept, &stacks);
    has_dropped.then_some(kept)
}
