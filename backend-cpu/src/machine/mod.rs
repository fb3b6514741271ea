//! The interpreter: threads over a graph-structured stack, with every earlier step kept for rollback.

mod arena;
pub(crate) mod determinized;
mod items;
mod merge;
mod prune;
pub(crate) mod sets;
mod step;

use std::sync::Arc;

use maskwright_ir::ByteSet;
use smallvec::SmallVec;

pub use self::arena::Thread;
use self::arena::{Arena, BOTTOM, Extent};
use self::determinized::{Cut, Determinized};
pub(crate) use self::items::Trail;
use self::sets::{SetId, Sets};
pub(crate) use self::step::run_straight;
use self::step::{Exact, Stepper};
use crate::Tables;
use crate::layout::{END, register};
use crate::seen::Seen;
use crate::tables::Edge;

/// The state of one text under one grammar. Every text that it has taken can still be finished.
#[derive(Clone, Debug)]
pub struct Machine {
    tables: Arc<Tables>,
    arena: Arena,
    /// The threads after each step, one list behind the other.
    threads: Vec<Thread>,
    /// Where the latest list begins.
    current: u32,
    /// How things stood before each step.
    history: Vec<Mark>,
    stepper: Stepper,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    current: u32,
    threads: u32,
    arena: Extent,
}

impl Machine {
    /// A machine at the empty text.
    pub fn new(tables: Arc<Tables>) -> Self {
        let (start, bounds) = (tables.start().address, tables.start_bounds());
        const USUAL_STEPS: usize = 128;
        let mut threads = Vec::with_capacity(USUAL_STEPS);
        threads.push(Thread::starting(start, bounds, BOTTOM));
        let history = Vec::with_capacity(USUAL_STEPS);
        Self { tables, arena: Arena::new(), threads, current: 0, history, stepper: Stepper::default() }
    }

    /// The grammar.
    #[inline]
    pub fn tables(&self) -> &Arc<Tables> {
        &self.tables
    }

    /// The ways to read the text so far.
    #[inline]
    pub fn threads(&self) -> &[Thread] {
        &self.threads[self.current as usize..]
    }

    /// The threads that resume when a rule running on `stack` finishes. One in state [`END`] ends the text.
    #[inline]
    pub fn returns(&self, stack: u32) -> impl Iterator<Item = Thread> {
        self.arena.returns(stack)
    }

    /// The [registers](crate::layout::register) of `thread`. Words past the end are zero.
    pub fn registers(&self, thread: &Thread) -> &[u32] {
        self.arena.registers(thread.registers)
    }

    /// The hashes that the run of `thread` has claimed, the latest first.
    pub(crate) fn claims(&self, thread: &Thread) -> impl Iterator<Item = [u32; 2]> {
        self.arena.items.hashes(self.register(thread, register::CLAIMS))
    }

    /// The hash of the latest item that the run of `thread` began, as far as it has come. It is zero before the first.
    #[inline]
    pub(crate) fn item(&self, thread: &Thread) -> [u32; 2] {
        [0, 1].map(|word| self.register(thread, register::ITEM + word))
    }

    /// Whether the run of `thread` has begun or claimed an item.
    #[inline]
    pub(crate) fn has_items(&self, thread: &Thread) -> bool {
        self.item(thread) != [0; 2] || self.register(thread, register::CLAIMS) != 0
    }

    /// The ways in which the item of `thread` may come to repeat a text.
    pub(crate) fn trail(&mut self, thread: &Thread) -> Trail<'_> {
        let list = self.register(thread, register::CLAIMS);
        self.arena.items.trail(self.tables.state(thread.state).body(), list, &self.tables)
    }

    #[inline]
    fn register(&self, thread: &Thread, word: u32) -> u32 {
        self.registers(thread).get(word as usize).copied().unwrap_or(0)
    }

    /// Takes `byte` as one step, or returns false and stays as it was.
    pub fn step_byte(&mut self, byte: u8) -> bool {
        self.step_bytes(&[byte])
    }

    /// Takes all of `bytes` as one step, or returns false and stays as it was.
    pub fn step_bytes(&mut self, mut bytes: &[u8]) -> bool {
        let mark = Mark { current: self.current, threads: self.threads.len() as u32, arena: self.arena.extent() };
        let Self { tables, arena, stepper, .. } = self;
        arena.items.text.extend_from_slice(bytes);
        stepper.work += 1;
        stepper.threads.clear();
        stepper.threads.extend(self.threads[mark.current as usize..].iter().copied());
        loop {
            if let [only] = &mut stepper.threads[..] {
                bytes = run_straight(tables, only, bytes);
            }
            arena.items.bytes_read = arena.items.text.len() - bytes.len();
            let Some(&byte) = bytes.split_off_first() else { break };
            stepper.step(tables, arena, byte, &mut Exact);
            if stepper.threads.is_empty() {
                arena.truncate(mark.arena);
                return false;
            }
        }
        self.threads.extend(stepper.threads.iter().copied());
        self.current = mark.threads;
        self.history.push(mark);
        true
    }

    /// Whether the machine would take `bytes`. It stays as it was.
    pub fn allows(&mut self, bytes: &[u8]) -> bool {
        let depth = self.depth();
        let allowed = self.step_bytes(bytes);
        self.rewind_to(depth);
        allowed
    }

    /// A stack with these return points, unless there are none. It is undone with the latest step.
    pub(crate) fn new_stack(&mut self, points: &[Thread]) -> Option<u32> {
        let (&first, others) = points.split_first()?;
        let stack = self.arena.push(first);
        others.iter().for_each(|&point| self.arena.join(stack, point));
        Some(stack)
    }

    /// Makes `threads` the outcome of the latest step.
    pub(crate) fn replace_threads(&mut self, threads: &[Thread]) {
        self.threads.truncate(self.current as usize);
        self.threads.extend_from_slice(threads);
    }

    /// How many threads and return points it has handled, in steps that were undone too.
    #[inline]
    pub fn work(&self) -> u64 {
        self.stepper.work
    }

    /// Keeps the `width` cheapest readings at each choice, if that drops any and `approves` of what is left. Returns
    /// whether it did. Only a rewind past the latest step brings the others back.
    pub fn keep_cheapest(&mut self, width: usize, approves: impl FnOnce(&Self) -> bool) -> bool {
        let (current, end) = (self.current, self.threads.len());
        let Some(kept) = prune::cheapest(&mut self.arena, &self.threads[current as usize..], width) else {
            return false;
        };
        self.threads.extend(kept);
        self.current = end as u32;
        let is_approved = approves(self);
        if !is_approved {
            self.threads.truncate(end);
            self.current = current;
        }
        is_approved
    }

    /// The set of `sets` that stands for the machine over the next `bytes` bytes, and whether `cut` took some stack.
    pub(crate) fn number_in(&self, sets: &mut Determinized, bytes: u32, cut: Cut) -> (SetId, bool) {
        sets.number_of(&self.tables, (&self.arena, self.threads()), bytes, cut)
    }

    /// From now on it merges readings just as [`Sets`] do, so that both come to the same threads.
    pub(crate) fn merge_as_sets_do(&mut self) {
        self.stepper.is_canonical = true;
    }

    /// Empties `sets`, and gives them the machine's own threads. They hold until the latest step is undone.
    pub(crate) fn restart(&self, sets: &mut Sets) -> SetId {
        sets.clear();
        sets.stepper.threads.clear();
        sets.stepper.threads.extend_from_slice(self.threads());
        sets.number(false)
    }

    /// [Makes a move](Sets::make_move) of sets that it has [restarted](Self::restart).
    pub(crate) fn make_move(
        &mut self,
        sets: &mut Sets,
        set: SetId,
        byte: u8,
        is_sure: impl Fn(Edge<'_>) -> bool,
    ) -> SetId {
        let before = sets.work();
        let next = sets.make_move((&self.tables, &mut self.arena), (set, byte), is_sure);
        self.stepper.work += sets.work() - before;
        next
    }

    /// How many steps were taken.
    #[inline]
    pub fn depth(&self) -> usize {
        self.history.len()
    }

    /// Undoes all but the first `depth` steps.
    #[inline]
    pub fn rewind_to(&mut self, depth: usize) {
        if let Some(&mark) = self.history.get(depth) {
            self.history.truncate(depth);
            self.threads.truncate(mark.threads as usize);
            self.current = mark.current;
            self.arena.truncate(mark.arena);
        }
    }

    /// Whether the text may end here.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.threads().iter().any(|thread| self.tables.state(thread.state).accepts())
            && self.resumable().any(|thread| thread.state == END)
    }

    /// The bytes that may come next.
    pub fn allowed_bytes(&mut self) -> ByteSet {
        self.candidate_bytes().iter().filter(|&byte| self.allows(&[byte])).collect()
    }

    /// The byte that must come next, if the text can neither end here nor go on in another way.
    pub fn forced_byte(&mut self) -> Option<u8> {
        if self.is_complete() {
            return None;
        }
        let mut allowed = self.candidate_bytes().iter().filter(|&byte| self.allows(&[byte]));
        allowed.next().filter(|_| allowed.next().is_none())
    }

    /// The bytes that may come next, and those that only a count or a register forbids.
    pub(crate) fn candidate_bytes(&self) -> ByteSet {
        let running = self.resumable().filter(|thread| thread.state != END);
        running.fold(ByteSet::EMPTY, |bytes, thread| bytes | self.tables.state(thread.state).first_bytes())
    }

    /// The threads, and those that resume when rules finish without another byte.
    pub(crate) fn resumable(&self) -> impl Iterator<Item = Thread> {
        let mut pending = SmallVec::<[Thread; 8]>::from_slice(self.threads());
        let mut seen = Seen::after(32);
        std::iter::from_fn(move || {
            let thread = pending.pop()?;
            if thread.state != END
                && self.arena.may_finish(&self.tables, thread, self.tables.state(thread.state))
                && seen.admits(thread.stack)
            {
                pending.extend(self.returns(thread.stack));
            }
            Some(thread)
        })
    }
}
