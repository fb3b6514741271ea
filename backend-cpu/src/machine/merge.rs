//! Keeps threads few, and their stacks small, without changing the texts that they take.
//!
//! - Equal stacks get one handle, so readings that parted and met again cost nothing.
//! - Threads that differ only in their counts become one.
//! - Threads that differ only in their stacks become one, so that ambiguity costs polynomial time.
//! - A thread that has used more of every count than another is *dominated*, and goes. Under `(\w{1,300} ?){1,50}` the
//!   text `abc` is one, two or three words. The last word may have 297 more letters and 49 more words, or 299 and 48:
//!   all other readings are dominated by one of those two.

use super::arena::{Arena, BOTTOM, ReturnPoint, Thread};
use crate::tables::absorb;

/// Looking for dominated threads takes quadratic time, so it is given up among more than this many in one state.
const MOST_COMPARED: usize = 128;
/// It looks down this many callers, and into stacks with at most this many return points.
const DEEPEST_COMPARED: u32 = 4;
const WIDEST_COMPARED: usize = 4;

/// No stack has this handle.
const UNSETTLED: u32 = u32::MAX;

/// The lists that merging reuses.
#[derive(Clone, Debug, Default)]
pub(super) struct Merger {
    /// The return points that the byte made, from the handle `floor` on. They are out of the arena.
    fresh: Vec<ReturnPoint>,
    floor: u32,
    /// For each fresh stack, its final handle.
    settled: Vec<u32>,
    pending: Vec<u32>,
    returns: Vec<Thread>,
}

impl Merger {
    /// Merges `threads`, whose stacks from the handle `floor` on are new. Returns how many return points it handled.
    pub fn run(&mut self, arena: &mut Arena, threads: &mut Vec<Thread>, floor: u32) -> usize {
        arena.take_from(floor, &mut self.fresh);
        self.floor = floor;
        self.settled.clear();
        self.settled.resize(self.fresh.len(), UNSETTLED);
        for thread in threads.iter_mut() {
            thread.stack = self.settle(arena, thread.stack);
        }
        join_counts(arena, threads);
        let work = self.fresh.len() + self.join_stacks(arena, threads);
        work + drop_dominated(arena, threads)
    }

    /// Puts `stack` back in the arena, after the fresh stacks that it returns to. What no thread reaches is left out.
    fn settle(&mut self, arena: &mut Arena, stack: u32) -> u32 {
        self.pending.push(stack);
        while let Some(&top) = self.pending.last() {
            if self.handle_of(top) != UNSETTLED {
                self.pending.pop();
                continue;
            }
            let waiting = self.pending.len();
            self.returns.clear();
            let mut at = top;
            while at != BOTTOM {
                let ReturnPoint { thread, next } = self.fresh[(at - self.floor) as usize];
                match self.handle_of(thread.stack) {
                    UNSETTLED => self.pending.push(thread.stack),
                    stack => self.returns.push(Thread { stack, ..thread }),
                }
                at = next;
            }
            if self.pending.len() == waiting {
                join_counts(arena, &mut self.returns);
                self.settled[(top - self.floor) as usize] = arena.intern(&self.returns);
            }
        }
        self.handle_of(stack)
    }

    fn handle_of(&self, stack: u32) -> u32 {
        stack.checked_sub(self.floor).map_or(stack, |fresh| self.settled[fresh as usize])
    }

    fn join_stacks(&mut self, arena: &mut Arena, threads: &mut Vec<Thread>) -> usize {
        let compare = |arena: &Arena, a: &Thread, b: &Thread| arena.compare_runs(a, b).then(a.bounds.cmp(&b.bounds));
        threads.sort_unstable_by(|a, b| compare(arena, a, b));
        let (mut kept, mut next, mut work) = (0, 0, 0);
        while let Some(&(mut merged)) = threads.get(next) {
            let alike = threads[next..].iter().take_while(|other| compare(arena, &merged, other).is_eq()).count();
            if alike > 1 {
                self.returns.clear();
                self.returns.extend(threads[next..next + alike].iter().flat_map(|thread| arena.returns(thread.stack)));
                work += self.returns.len();
                join_counts(arena, &mut self.returns);
                merged.stack = arena.intern(&self.returns);
            }
            threads[kept] = merged;
            (kept, next) = (kept + 1, next + alike);
        }
        threads.truncate(kept);
        work
    }
}

/// Sorts `threads`, and makes one of those that differ in nothing, or only in counts that touch.
fn join_counts(arena: &Arena, threads: &mut Vec<Thread>) {
    let compare = |a: &Thread, b: &Thread| arena.compare_runs(a, b).then(a.stack.cmp(&b.stack));
    threads.sort_unstable_by(|a, b| compare(a, b).then(a.bounds.min.cmp(&b.bounds.min)));
    threads.dedup_by(|later, earlier| compare(later, earlier).is_eq() && absorb(&mut earlier.bounds, later.bounds));
}

/// `threads` are sorted by state, and those of one state differ in their counts, so no two dominate each other.
fn drop_dominated(arena: &Arena, threads: &mut Vec<Thread>) -> usize {
    let (mut dominated, mut work) = (Vec::new(), 0);
    let groups = threads.chunk_by(|a, b| arena.compare_runs(a, b).is_eq());
    for group in groups.filter(|group| (2..=MOST_COMPARED).contains(&group.len())) {
        let is_dominated = |&it: &Thread| group.iter().any(|&other| other != it && dominates(arena, other, it, 0));
        dominated.extend(group.iter().copied().filter(is_dominated));
        work += group.len().pow(2) / 8;
    }
    let mut dominated = dominated.iter().peekable();
    threads.retain(|thread| dominated.next_if_eq(&thread).is_none());
    work
}

/// Whether `wide` is seen to take every text that `narrow` does.
fn dominates(arena: &Arena, wide: Thread, narrow: Thread, depth: u32) -> bool {
    let covers_stack = || {
        let has_match = |point| {
            arena.returns(wide.stack).take(WIDEST_COMPARED).any(|other| dominates(arena, other, point, depth + 1))
        };
        depth < DEEPEST_COMPARED
            && arena.returns(narrow.stack).enumerate().all(|(at, point)| at < WIDEST_COMPARED && has_match(point))
    };
    wide.bounds.min <= narrow.bounds.min
        && wide.bounds.max >= narrow.bounds.max
        && arena.compare_runs(&wide, &narrow).is_eq()
        && (wide.stack == narrow.stack || covers_stack())
}
