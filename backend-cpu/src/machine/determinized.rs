//! The machine, determinized as far as it has been asked: each set of threads has a number, and remembers its moves.
//!
//! A set holds for any registers, and for any stack below its *cut*. Where either would matter, it is in *doubt* from
//! then on: besides what its threads take, the real machine may take anything. So texts that differ only long ago have
//! one set, and share its mask.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::{Bounds, ByteSet};

use super::arena::{Arena, BOTTOM, Thread};
use super::step::{Registers, Stepper};
use crate::Tables;
use crate::layout::END;
use crate::tables::{Edge, State, side_of};

/// The number of a set.
pub(crate) type SetId = u16;

/// The set that takes nothing.
pub(crate) const DEAD: SetId = 0;
/// The set in doubt that has no thread.
pub(crate) const DOUBTFUL: SetId = 1;
const UNKNOWN: SetId = SetId::MAX;

/// The state of the return point that stands for all below a cut. It lies in the header, where no state does.
const CUT: u32 = 1;
/// The work that a new set counts for, since it takes a row of moves.
const WORK_OF_A_SET: u64 = 40;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Set {
    threads: Arc<[Thread]>,
    is_in_doubt: bool,
}

/// How much of a stack a set keeps.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    /// How many callers that must read something before they finish. Few tokens get past more than two or three.
    pub callers: u32,
    /// How many return points in all.
    pub return_points: usize,
}

pub(crate) struct Determinized {
    arena: Arena,
    below_cut: u32,
    stepper: Stepper,
    sketch: Sketch,
    sets: Vec<Set>,
    numbers: HashMap<Set, SetId>,
    moves: Vec<[SetId; 256]>,
    threads: usize,
}

/// Steps without registers, and notes what the step depended on.
#[derive(Default)]
struct Sketch {
    is_in_doubt: bool,
    states: Vec<u32>,
}

impl Registers for Sketch {
    const IS_CANONICAL: bool = true;

    #[inline]
    fn visit<'t>(&mut self, tables: &'t Tables, thread: Thread) -> Option<State<'t>> {
        self.is_in_doubt |= thread.state == CUT;
        (thread.state != CUT).then(|| {
            self.states.push(thread.state);
            tables.state(thread.state)
        })
    }

    #[inline]
    fn take(&mut self, _: &mut Arena, _: &Tables, thread: Thread, edge: Edge<'_>, _: u8) -> Option<Thread> {
        let bounds = edge.count(thread.bounds)?;
        self.is_in_doubt |= edge.tests();
        (!edge.tests()).then_some(Thread { state: edge.target_address(), bounds, ..thread })
    }

    #[inline]
    fn may_finish(&mut self, _: &Arena, _: &Tables, thread: Thread, state: State<'_>) -> bool {
        self.is_in_doubt |= thread.bounds.min == 0 && state.guard().is_some();
        thread.bounds.min == 0 && state.guard().is_none()
    }
}

impl Determinized {
    pub fn new() -> Self {
        let mut arena = Arena::new();
        let below_cut = arena.intern(&[Thread::starting(CUT, Bounds::ANY, BOTTOM)]);
        let sets = [false, true].map(|is_in_doubt| Set { threads: Arc::new([]), is_in_doubt });
        Self {
            arena,
            below_cut,
            stepper: Stepper::default(),
            sketch: Sketch::default(),
            numbers: sets.iter().cloned().zip([DEAD, DOUBTFUL]).collect(),
            sets: sets.into(),
            moves: vec![[DEAD; 256], [DOUBTFUL; 256]],
            threads: 0,
        }
    }

    /// The work that all its sets and moves have taken.
    pub fn work(&self) -> u64 {
        self.stepper.work + WORK_OF_A_SET * self.sets.len() as u64
    }

    /// Roughly its size.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.moves) + 64 * self.sets.len() + self.threads * size_of::<Thread>() + self.arena.stack_bytes()
    }

    /// Whether there are numbers left for the moves of one more set.
    pub fn has_room(&self) -> bool {
        self.sets.len() + 1024 < UNKNOWN.into()
    }

    pub fn threads(&self, set: SetId) -> &[Thread] {
        &self.sets[usize::from(set)].threads
    }

    /// The set that stands for `threads` of `source` over the next `bytes` bytes, and whether it lacks some stack.
    pub(super) fn number_of(
        &mut self,
        tables: &Tables,
        (source, threads): (&Arena, &[Thread]),
        bytes: u32,
        cut: Cut,
    ) -> (SetId, bool) {
        let (mut copies, is_cut) = stacks_above(tables, source, threads, cut);
        let (floor, below_cut) = (self.arena.next_handle(), self.below_cut);
        let copy = |thread: Thread, copies: &BTreeMap<u32, u32>| {
            let is_counted = thread.bounds != Bounds::ANY;
            let bounds =
                if is_counted { tables.state(thread.state).body().clamp(thread.bounds, bytes) } else { thread.bounds };
            Thread::starting(thread.state, bounds, copies.get(&thread.stack).copied().unwrap_or(below_cut))
        };
        for stack in copies.keys().copied().filter(|&stack| stack != BOTTOM).collect::<Vec<_>>() {
            let mut returns = source.returns(stack).map(|point| copy(point, &copies));
            let first = self.arena.push(returns.next().expect("a stack has a return point"));
            returns.for_each(|point| self.arena.join(first, point));
            copies.insert(stack, first);
        }
        self.stepper.threads.clear();
        self.stepper.threads.extend(threads.iter().map(|&thread| copy(thread, &copies)));
        self.stepper.merge(&mut self.arena, floor);
        (self.number(false), is_cut)
    }

    /// The set after `byte`, if that move was made before.
    #[inline]
    pub fn known_move(&self, set: SetId, byte: u8) -> Option<SetId> {
        Some(self.moves[usize::from(set)][usize::from(byte)]).filter(|&next| next != UNKNOWN)
    }

    /// Makes the move for `byte`, and so for every byte that no state on the way tells from it.
    #[inline(never)]
    pub fn make_move(&mut self, tables: &Tables, set: SetId, byte: u8) -> SetId {
        let Set { threads, is_in_doubt } = &self.sets[usize::from(set)];
        self.stepper.threads.clear();
        self.stepper.threads.extend_from_slice(threads);
        self.sketch.is_in_doubt = *is_in_doubt;
        self.stepper.step(tables, &mut self.arena, byte, &mut self.sketch);
        let next = self.number(self.sketch.is_in_doubt);

        let mut alike = ByteSet::ALL;
        while let Some(state) = self.sketch.states.pop().filter(|_| alike.len() > 1).map(|at| tables.state(at)) {
            alike = alike & state.bytes_like(byte);
            if state.accepts() {
                alike = alike & side_of(state.body().follow(), byte);
            }
        }
        self.sketch.states.clear();
        alike.ranges().for_each(|(low, high)| self.moves[usize::from(set)][low.into()..=high.into()].fill(next));
        next
    }

    /// The number of the stepper's threads.
    fn number(&mut self, is_in_doubt: bool) -> SetId {
        if self.stepper.threads.is_empty() {
            return if is_in_doubt { DOUBTFUL } else { DEAD };
        }
        let set = Set { threads: self.stepper.threads[..].into(), is_in_doubt };
        *self.numbers.entry(set).or_insert_with_key(|set| {
            self.threads += set.threads.len();
            self.sets.push(set.clone());
            self.moves.push([UNKNOWN; 256]);
            (self.sets.len() - 1) as SetId
        })
    }
}

/// The stacks of `threads` that lie above `cut`, nearest first, each mapped to itself. Also whether any lies below.
fn stacks_above(tables: &Tables, arena: &Arena, threads: &[Thread], cut: Cut) -> (BTreeMap<u32, u32>, bool) {
    let (mut kept, mut is_cut, mut room) = (BTreeMap::from([(BOTTOM, BOTTOM)]), false, cut.return_points);
    let mut pending: VecDeque<(u32, u32)> = threads.iter().map(|thread| (thread.stack, 0)).collect();
    while let Some((stack, callers)) = pending.pop_front() {
        if kept.contains_key(&stack) {
            continue;
        }
        if callers >= cut.callers || room == 0 {
            is_cut = true;
            continue;
        }
        kept.insert(stack, stack);
        for point in arena.returns(stack).filter(|point| point.state != END) {
            room = room.saturating_sub(1);
            match tables.state(point.state).accepts() {
                true => pending.push_front((point.stack, callers)),
                false => pending.push_back((point.stack, callers + 1)),
            }
        }
    }
    (kept, is_cut)
}
