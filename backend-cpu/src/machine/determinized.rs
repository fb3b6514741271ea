//! The machine, determinized as far as it has been asked, for any text of one grammar.
//!
//! A [set](Sets) holds for any registers, and for any stack below its *cut*. Where either would matter, it is in doubt. So
//! texts that differ only long ago have one set, and share its mask.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Deref;

use foldhash::HashMap;
use maskwright_ir::Bounds;
use smallvec::SmallVec;

use super::arena::{Arena, BOTTOM, Extent, Thread};
use super::sets::{CUT, SetId, Sets};
use crate::Tables;
use crate::layout::END;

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
    empty_arena: Extent,
    below_cut: u32,
    sets: Sets,
    shallow: HashMap<SetId, SetId>,
}

impl Deref for Determinized {
    type Target = Sets;

    #[inline]
    fn deref(&self) -> &Sets {
        &self.sets
    }
}

impl Determinized {
    pub fn new() -> Self {
        let mut arena = Arena::new();
        let below_cut = arena.intern(&[Thread::starting(CUT, Bounds::ANY, BOTTOM)]);
        Self { empty_arena: arena.extent(), arena, below_cut, sets: Sets::new(), shallow: HashMap::default() }
    }

    /// Forgets all its sets.
    pub fn clear(&mut self) {
        self.arena.truncate(self.empty_arena);
        self.sets.clear();
        self.shallow.clear();
    }

    /// Roughly its size.
    pub fn bytes(&self) -> usize {
        self.sets.bytes() + self.arena.stack_bytes()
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
        self.sets.stepper.threads.clear();
        self.sets.stepper.threads.extend(threads.iter().map(|&thread| copy(thread, &copies)));
        self.sets.stepper.merge(&mut self.arena, floor);
        (self.sets.number(false), is_cut)
    }

    /// `set`, cut below the callers of its threads. Where each `-` of `------` opens a rule, these sets soon come again.
    pub fn shallow(&mut self, set: SetId) -> SetId {
        if let Some(&known) = self.shallow.get(&set) {
            return known;
        }
        let (mut threads, mut tops) = (self.threads(set).to_vec(), HashMap::default());
        for thread in &mut threads {
            thread.stack = *tops.entry(thread.stack).or_insert_with(|| self.top(thread.stack));
        }
        self.sets.stepper.threads = threads;
        let floor = self.arena.next_handle();
        self.sets.stepper.merge(&mut self.arena, floor);
        let shallow = self.sets.number(self.is_in_doubt(set));
        self.shallow.insert(set, shallow);
        shallow
    }

    /// The return points of `stack`, cut just below them.
    fn top(&mut self, stack: u32) -> u32 {
        let cut =
            |point: Thread| Thread { stack: if point.stack == BOTTOM { BOTTOM } else { self.below_cut }, ..point };
        let mut returns: SmallVec<[Thread; 16]> = self.arena.returns(stack).map(cut).collect();
        self.sets.stepper.work += returns.len() as u64;
        returns.sort_unstable_by_key(|point| (point.state, point.stack, point.bounds));
        returns.dedup();
        self.arena.intern(&returns)
    }

    /// Makes the move for `byte`, and for the bytes like it.
    #[inline(never)]
    pub fn make_move(&mut self, tables: &Tables, set: SetId, byte: u8) -> SetId {
        self.sets.make_move((tables, &mut self.arena), (set, byte), |edge| !edge.tests())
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
