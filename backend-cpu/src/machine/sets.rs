//! Sets of threads with numbers, each of which remembers its moves as far as it has been asked.
//!
//! Moves change no registers. Where that would matter, the set is in *doubt* from then on: besides what its threads take, the
//! real machine may take anything.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use maskwright_ir::ByteSet;

use super::arena::{Arena, Thread};
use super::step::{Registers, Stepper};
use crate::Tables;
use crate::tables::{Edge, State, side_of};

/// The number of a set.
pub(crate) type SetId = u16;

/// The set that takes nothing.
pub(crate) const DEAD: SetId = 0;
/// The set in doubt that has no thread.
pub(crate) const DOUBTFUL: SetId = 1;
const UNKNOWN: SetId = SetId::MAX;

/// A return point in this state leaves all in doubt. It lies in the header, where no state does.
pub(super) const CUT: u32 = 1;
/// The work that a new set counts for, since it takes a row of moves.
const WORK_OF_A_SET: u64 = 40;
/// Most sets make a move or two. Only from this many on is it worth finding the bytes that a move also serves.
const MOVES_BY_ONE: u16 = 2;

struct Set {
    /// Where they lie among those of all sets.
    threads: Range<u32>,
    is_in_doubt: bool,
    moves_made: u16,
}

impl Set {
    fn new(threads: Range<u32>, is_in_doubt: bool) -> Self {
        Self { threads, is_in_doubt, moves_made: 0 }
    }

    fn threads<'t>(&self, all: &'t [Thread]) -> &'t [Thread] {
        &all[self.threads.start as usize..self.threads.end as usize]
    }
}

/// The stacks of their threads lie in an arena that the caller keeps.
pub(crate) struct Sets {
    pub(super) stepper: Stepper,
    sets: Vec<Set>,
    /// By the hash of the set. Of two sets with one hash, the second gets a new number each time.
    numbers: HashMap<u64, SetId>,
    moves: Vec<[SetId; 256]>,
    threads: Vec<Thread>,
    /// The states that the latest move went through.
    visited: Vec<u32>,
}

/// Steps without registers, and notes what the step depended on.
struct Sketch<'s, F> {
    is_in_doubt: bool,
    visited: &'s mut Vec<u32>,
    is_sure: F,
}

impl<F: Fn(Edge<'_>) -> bool> Registers for Sketch<'_, F> {
    #[inline]
    fn visit<'t>(&mut self, tables: &'t Tables, thread: Thread) -> Option<State<'t>> {
        self.is_in_doubt |= thread.state == CUT;
        (thread.state != CUT).then(|| {
            self.visited.push(thread.state);
            tables.state(thread.state)
        })
    }

    #[inline]
    fn take(&mut self, arena: &mut Arena, tables: &Tables, thread: Thread, edge: Edge<'_>, byte: u8) -> Option<Thread> {
        let bounds = edge.count(thread.bounds)?;
        if !(self.is_sure)(edge) {
            self.is_in_doubt = true;
            None
        } else if edge.tests() {
            arena.take(tables, thread, edge, byte)
        } else {
            Some(Thread { state: edge.target_address(), bounds, ..thread })
        }
    }

    #[inline]
    fn may_finish(&mut self, _: &Arena, _: &Tables, thread: Thread, state: State<'_>) -> bool {
        self.is_in_doubt |= thread.bounds.min == 0 && state.guard().is_some();
        thread.bounds.min == 0 && state.guard().is_none()
    }
}

impl Sets {
    pub fn new() -> Self {
        let mut stepper = Stepper::default();
        stepper.is_canonical = true;
        Self {
            stepper,
            numbers: HashMap::default(),
            sets: vec![Set::new(0..0, false), Set::new(0..0, true)],
            moves: vec![[DEAD; 256], [DOUBTFUL; 256]],
            threads: Vec::new(),
            visited: Vec::new(),
        }
    }

    /// Forgets all its sets. It keeps their memory, since fresh pages cost as much as the moves that fill them.
    pub(super) fn clear(&mut self) {
        self.sets.truncate(2);
        self.moves.truncate(2);
        self.numbers.clear();
        self.threads.clear();
    }

    /// How many sets it has.
    pub fn len(&self) -> usize {
        self.sets.len()
    }

    /// The work that all its sets and moves have taken.
    pub fn work(&self) -> u64 {
        self.stepper.work + WORK_OF_A_SET * self.sets.len() as u64
    }

    /// Roughly its size.
    pub(super) fn bytes(&self) -> usize {
        (size_of::<[SetId; 256]>() + 48) * self.sets.capacity() + self.threads.capacity() * size_of::<Thread>()
    }

    /// Whether there are numbers left for the moves of one more set.
    pub fn has_room(&self) -> bool {
        self.sets.len() + 1024 < UNKNOWN.into()
    }

    pub fn threads(&self, set: SetId) -> &[Thread] {
        self.sets[usize::from(set)].threads(&self.threads)
    }

    #[inline]
    pub fn is_in_doubt(&self, set: SetId) -> bool {
        self.sets[usize::from(set)].is_in_doubt
    }

    /// The set after `byte`, if that move was made before.
    #[inline]
    pub fn known_move(&self, set: SetId, byte: u8) -> Option<SetId> {
        Some(self.moves[usize::from(set)][usize::from(byte)]).filter(|&next| next != UNKNOWN)
    }

    /// Makes the move for `byte`, and so for every byte that no state on the way tells from it. `is_sure` says whether an
    /// edge can be taken with the registers as they are.
    pub(super) fn make_move(
        &mut self,
        (tables, arena): (&Tables, &mut Arena),
        (set, byte): (SetId, u8),
        is_sure: impl Fn(Edge<'_>) -> bool,
    ) -> SetId {
        let from = &mut self.sets[usize::from(set)];
        from.moves_made += 1;
        let mut alike = if from.moves_made > MOVES_BY_ONE { ByteSet::ALL } else { ByteSet::range(byte, byte) };
        self.stepper.threads.clear();
        self.stepper.threads.extend_from_slice(from.threads(&self.threads));
        let mut sketch = Sketch { is_in_doubt: from.is_in_doubt, visited: &mut self.visited, is_sure };
        self.stepper.step(tables, arena, byte, &mut sketch);
        let is_in_doubt = sketch.is_in_doubt;
        let next = self.number(is_in_doubt);

        while let Some(state) = self.visited.pop().filter(|_| alike.len() > 1).map(|at| tables.state(at)) {
            alike = alike & state.bytes_like(byte);
            if state.accepts() {
                alike = alike & side_of(state.body().follow(), byte);
            }
        }
        self.visited.clear();
        let row = &mut self.moves[usize::from(set)];
        alike.iter().for_each(|byte| row[usize::from(byte)] = next);
        next
    }

    /// The number of the stepper's threads.
    pub(super) fn number(&mut self, is_in_doubt: bool) -> SetId {
        if self.stepper.threads.is_empty() {
            return if is_in_doubt { DOUBTFUL } else { DEAD };
        }
        let Self { stepper, numbers, sets, threads, moves, .. } = self;
        let (hash, new) = (numbers.hasher().hash_one((&stepper.threads, is_in_doubt)), sets.len() as SetId);
        let number = *numbers.entry(hash).or_insert(new);
        let is_same = |set: &Set| set.is_in_doubt == is_in_doubt && set.threads(threads) == stepper.threads;
        if sets.get(usize::from(number)).is_some_and(is_same) {
            return number;
        }
        let first = threads.len() as u32;
        threads.extend_from_slice(&stepper.threads);
        sets.push(Set::new(first..threads.len() as u32, is_in_doubt));
        moves.push([UNKNOWN; 256]);
        new
    }
}
