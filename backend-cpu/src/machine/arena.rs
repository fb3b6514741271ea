//! What threads point into: the graph-structured stack, registers and claims. All of it only grows.
//!
//! A *stack* is a list of return points, each a thread with a stack of its own. Between bytes, a return point's stack
//! has a lower handle than any list that holds it, so rising handles are a topological order.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use maskwright_ir::Bounds;
use smallvec::SmallVec;

use super::items::{self, Items};
use crate::Tables;
use crate::effect::{self, Claims};
use crate::layout::END;
use crate::tables::{Edge, State};

/// One way to read the text so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    /// The address of its state, or [`END`] in the return point that ends the text.
    pub state: u32,
    /// How many more ticks its rule must and may take.
    pub bounds: Bounds,
    /// Where its rule returns to: a handle on one or more return points.
    pub stack: u32,
    /// A handle on its registers, or 0 while they are all zero.
    pub registers: u32,
}

impl Thread {
    pub(super) fn starting(state: u32, bounds: Bounds, stack: u32) -> Self {
        Self { state, bounds, stack, registers: 0 }
    }
}

/// The stack whose one return point ends the text.
pub(super) const BOTTOM: u32 = 0;

/// A thread that resumes when a callee finishes, and the next one that does too.
#[derive(Clone, Copy, Debug)]
pub(super) struct ReturnPoint {
    pub thread: Thread,
    /// [`BOTTOM`] ends the list, being in no other.
    pub next: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Arena {
    return_points: Vec<ReturnPoint>,
    /// Stacks by the hash of their return points. It is only a hint: a rewind may have given the handle to another.
    interned: HashMap<u64, u32>,
    /// Registers, each block after its length.
    words: Vec<u32>,
    pub items: Items,
}

/// The size of an arena, to return to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    return_points: u32,
    words: u32,
    items: items::Extent,
}

type Registers = SmallVec<[u32; 16]>;

impl Arena {
    pub fn new() -> Self {
        let mut return_points = Vec::with_capacity(256);
        return_points.push(ReturnPoint { thread: Thread::starting(END, Bounds::ANY, BOTTOM), next: BOTTOM });
        Self { return_points, interned: HashMap::default(), words: vec![0], items: Items::default() }
    }

    #[inline]
    pub fn extent(&self) -> Extent {
        Extent {
            return_points: self.return_points.len() as u32,
            words: self.words.len() as u32,
            items: self.items.extent(),
        }
    }

    #[inline]
    pub fn truncate(&mut self, extent: Extent) {
        self.return_points.truncate(extent.return_points as usize);
        self.words.truncate(extent.words as usize);
        self.items.truncate(extent.items);
    }

    /// The threads that resume when a rule running on `stack` finishes.
    #[inline]
    pub fn returns(&self, stack: u32) -> impl Iterator<Item = Thread> {
        let point = |handle: u32| &self.return_points[handle as usize];
        std::iter::successors(Some(point(stack)), move |at| (at.next != BOTTOM).then(|| point(at.next)))
            .map(|at| at.thread)
    }

    /// A stack with one return point.
    #[inline]
    pub fn push(&mut self, thread: Thread) -> u32 {
        self.return_points.push(ReturnPoint { thread, next: BOTTOM });
        self.return_points.len() as u32 - 1
    }

    /// Gives one more return point to a stack that was made for the current byte.
    pub fn join(&mut self, stack: u32, thread: Thread) {
        let added = self.push(thread);
        self.return_points[added as usize].next =
            std::mem::replace(&mut self.return_points[stack as usize].next, added);
    }

    /// The handle that the next return point will get.
    #[inline]
    pub fn next_handle(&self) -> u32 {
        self.return_points.len() as u32
    }

    /// Moves the return points from the handle `floor` on into `taken`.
    pub fn take_from(&mut self, floor: u32, taken: &mut Vec<ReturnPoint>) {
        taken.clear();
        taken.extend(self.return_points.drain(floor as usize..));
    }

    /// A stack of just `returns`, in their order: the same as the last time that they were asked for.
    pub fn intern(&mut self, returns: &[Thread]) -> u32 {
        if let [Thread { state: END, .. }] = returns {
            return BOTTOM;
        }
        let mut hasher = self.interned.hasher().build_hasher();
        returns.iter().for_each(|it| (it.state, it.bounds, it.stack, self.registers(it.registers)).hash(&mut hasher));
        let hash = hasher.finish();
        let holds_them = |&stack: &u32| {
            let is_same =
                |a: Thread, b: &Thread| (a.bounds, a.stack) == (b.bounds, b.stack) && self.compare_runs(&a, b).is_eq();
            let mut held = self.returns(stack);
            returns.iter().all(|wanted| held.next().is_some_and(|it| is_same(it, wanted))) && held.next().is_none()
        };
        if let Some(known) = self.interned.get(&hash).copied().filter(|&it| it < self.next_handle()).filter(holds_them)
        {
            return known;
        }
        // Tokens that were only tried leave hints behind.
        if self.interned.len() > 4096 + 2 * self.return_points.len() {
            let end = self.next_handle();
            self.interned.retain(|_, &mut stack| stack < end);
            if self.interned.len() > 2 * self.return_points.len() {
                self.interned.clear();
            }
        }
        let stack = returns.iter().rfold(BOTTOM, |next, &thread| {
            self.return_points.push(ReturnPoint { thread, next });
            self.next_handle() - 1
        });
        self.interned.insert(hash, stack);
        stack
    }

    /// Roughly the bytes of its stacks.
    pub fn stack_bytes(&self) -> usize {
        self.return_points.capacity() * size_of::<ReturnPoint>() + 16 * self.interned.capacity()
    }

    /// The registers behind a handle. Words past the end are zero.
    pub fn registers(&self, handle: u32) -> &[u32] {
        &self.words[handle as usize + 1..][..self.words[handle as usize] as usize]
    }

    /// Orders threads by their states and registers.
    #[inline]
    pub fn compare_runs(&self, a: &Thread, b: &Thread) -> Ordering {
        let registers = || match a.registers == b.registers {
            true => Ordering::Equal,
            false => self.registers(a.registers).cmp(self.registers(b.registers)),
        };
        a.state.cmp(&b.state).then_with(registers)
    }

    /// `thread` after `edge`, if its count and its effect allow.
    #[inline]
    pub fn take(&mut self, tables: &Tables, thread: Thread, edge: Edge<'_>, byte: u8) -> Option<Thread> {
        let bounds = edge.count(thread.bounds)?;
        let registers = match edge.effect() {
            None => thread.registers,
            Some(effect) => self.run(tables, thread, effect, byte, edge.writes())?,
        };
        Some(Thread { state: edge.target_address(), bounds, stack: thread.stack, registers })
    }

    fn run(&mut self, tables: &Tables, thread: Thread, effect: u32, byte: u8, writes: bool) -> Option<u32> {
        let state = tables.state(thread.state);
        let mut registers = self.copy_registers(thread, state);
        self.items.body = state.body().address;
        if !effect::run(tables.words(), effect, byte, &mut registers, &mut self.items) {
            return None;
        }
        if !writes {
            return Some(thread.registers);
        }
        let handle = self.words.len() as u32;
        self.words.push(registers.len() as u32);
        self.words.extend_from_slice(&registers);
        Some(handle)
    }

    /// Whether the rule of `thread`, which is in `state`, may finish now.
    #[inline]
    pub fn may_finish(&self, tables: &Tables, thread: Thread, state: State<'_>) -> bool {
        let passes = |guard| effect::run(tables.words(), guard, 0, &mut self.copy_registers(thread, state), &mut Guard);
        state.accepts() && thread.bounds.min == 0 && state.guard().is_none_or(passes)
    }

    fn copy_registers(&self, thread: Thread, state: State<'_>) -> Registers {
        let mut registers = Registers::from_slice(self.registers(thread.registers));
        registers.resize(state.body().register_words(), 0);
        registers
    }
}

/// A guard only tests, so it claims nothing.
struct Guard;

impl Claims for Guard {
    fn count(&self, _: u32, _: [u32; 2]) -> u32 {
        0
    }

    fn push(&mut self, _: u32, _: [u32; 2]) -> Option<u32> {
        None
    }
}
