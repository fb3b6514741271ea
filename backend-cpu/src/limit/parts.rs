//! Parts of a text with limits of their own, and a memo of what is found for each stack.
//!
//! A limited part is a rule that only calls the part, so while the part runs, a return point to that rule's end lies on
//! the stack. After the token that entered the part, the point is *stamped*: its maximum, which nothing else uses,
//! becomes the number of tokens by which the part must end. At that deadline the readings that can end the part do so,
//! and the others are dropped. So each reading of an ambiguous text keeps its own time.

use std::borrow::Borrow;
use std::sync::Arc;

use maskwright_ir::Bounds;
use smallvec::{SmallVec, smallvec};

use crate::layout::END;
use crate::{Machine, Tables, Thread};

/// Something that is found for each stack of one machine from the stacks below it. A stack never changes, but its handle
/// is used again after a rewind.
#[derive(Clone, Debug)]
pub(super) struct StackMemo<T>(Vec<Option<T>>);

impl<T> Default for StackMemo<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> StackMemo<T> {
    /// What to [`truncate`](Self::truncate) to when the machine comes back to where it is now.
    pub fn extent(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, extent: usize) {
        self.0.truncate(extent);
    }

    #[inline]
    fn find(&self, stack: u32) -> Option<T> {
        self.0.get(stack as usize).copied().flatten()
    }

    /// The value of a stack below the one that is being found.
    #[inline]
    pub fn known(&self, stack: u32) -> T {
        self.find(stack).expect("the stacks below are found first")
    }

    /// The value of `top`. `combine` is asked for each stack that has none yet, from the bottom up.
    #[inline]
    pub fn get<M: Borrow<Machine>>(
        &mut self,
        top: u32,
        machine: &mut M,
        mut combine: impl FnMut(&Self, &mut M, u32) -> T,
    ) -> T {
        if let Some(value) = self.find(top) {
            return value;
        }
        let mut pending: SmallVec<[u32; 8]> = smallvec![top];
        while let Some(&stack) = pending.last() {
            let waiting = pending.len();
            let callers = (*machine).borrow().returns(stack).filter(|point| point.state != END);
            pending.extend(callers.map(|point| point.stack).filter(|&below| self.find(below).is_none()));
            if pending.len() == waiting && pending.pop().is_some() && self.find(stack).is_none() {
                let value = combine(self, machine, stack);
                self.0.resize(self.0.len().max(stack as usize + 1), None);
                self.0[stack as usize] = Some(value);
            }
        }
        self.known(top)
    }
}

/// Where a text stands in its limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// The tokens that the whole text may take.
    pub limit: u32,
    /// The tokens before the one that is being tried.
    pub now: u32,
}

impl Clock {
    /// If the return point `point` ends a limited part, the number of tokens by which it must.
    #[inline]
    fn deadline(self, point: &Thread, tables: &Tables) -> Option<u32> {
        if tables.limited_parts().is_empty() || point.state == END {
            return None;
        }
        let part = tables.limited_part(tables.state(point.state).body().number())?;
        let fresh = self.now.saturating_add(part.max_tokens).min(Bounds::UNLIMITED - 1);
        Some(if point.bounds.max == Bounds::UNLIMITED { fresh } else { point.bounds.max })
    }

    /// The tokens of the limit that lie past the deadline of `point`, if it has one. To the rules above it those are as
    /// good as spent, so one test against the whole limit keeps every deadline.
    #[inline]
    pub fn after_part(self, point: &Thread, tables: &Tables) -> u32 {
        self.deadline(point, tables).map_or(0, |deadline| self.limit.saturating_sub(deadline))
    }

    /// Stamps the parts that the latest token entered, and ends those whose deadline it was. Says whether that ruled out
    /// a byte, which it does not where the part was over anyway.
    pub fn tick(self, machine: &mut Machine) -> bool {
        let (tables, taken) = (Arc::clone(machine.tables()), self.now + 1);
        let is_due = |point: &Thread| self.deadline(point, &tables).is_some_and(|deadline| deadline <= taken);
        let ending = machine.resumable().filter(is_due).map(|point| Thread { bounds: Bounds::ANY, ..point });
        let threads: Vec<Thread> = machine.threads().iter().copied().chain(ending).collect();
        let allowed = (threads.len() > machine.threads().len()).then(|| machine.allowed_bytes());
        let mut rebuilt = StackMemo::<Option<u32>>::default();
        let rebuild = |memo: &StackMemo<Option<u32>>, machine: &mut Machine, stack| {
            let renew = |mut point: Thread| {
                if point.state != END {
                    point.stack = memo.known(point.stack).filter(|_| !is_due(&point))?;
                    point.bounds.max = self.deadline(&point, &tables).unwrap_or(point.bounds.max);
                }
                Some(point)
            };
            let points: Vec<Thread> = machine.returns(stack).filter_map(renew).collect();
            if machine.returns(stack).eq(points.iter().copied()) { Some(stack) } else { machine.new_stack(&points) }
        };
        let renew = |thread: Thread| Some(Thread { stack: rebuilt.get(thread.stack, machine, rebuild)?, ..thread });
        let threads: Vec<Thread> = threads.into_iter().filter_map(renew).collect();
        machine.replace_threads(&threads);
        allowed.is_some_and(|before| before != machine.allowed_bytes())
    }
}
