//! Moves threads over one byte.
//!
//! A thread rests just after the byte that it read. Its calls and returns wait for the next byte, which rules out most.

use foldhash::HashMap;
use maskwright_ir::Bounds;

use super::arena::{Arena, Thread};
use super::merge::Merger;
use crate::Tables;
use crate::layout::END;
use crate::seen::Seen;
use crate::tables::{Call, Edge, State};

/// Takes as many of `bytes` as leave `thread` no choice and need no memory, and returns the others.
#[inline]
pub(crate) fn run_straight<'b>(tables: &Tables, thread: &mut Thread, mut bytes: &'b [u8]) -> &'b [u8] {
    let mut state = tables.state(thread.state);
    while let [byte, rest @ ..] = bytes {
        let Some(edge) = state.edge_for(*byte) else { break };
        let has_choice = state.forks()
            || state.accepts() && state.body().may_precede(*byte)
            || state.calls().any(|call| call.begins_with(*byte));
        if has_choice || edge.effect().is_some() {
            break;
        }
        let Some(bounds) = edge.count(thread.bounds) else { break };
        (state, thread.bounds, bytes) = (edge.target(), bounds, rest);
    }
    thread.state = state.address;
    bytes
}

/// What a step does about registers.
pub(super) trait Registers {
    /// The state of `thread`, which is about to make its moves, if it has one.
    fn visit<'t>(&mut self, tables: &'t Tables, thread: Thread) -> Option<State<'t>>;
    /// `thread` after `edge`, if it may take it.
    fn take(&mut self, arena: &mut Arena, tables: &Tables, thread: Thread, edge: Edge<'_>, byte: u8) -> Option<Thread>;
    /// Whether the rule of `thread`, whose `state` accepts, may finish now.
    fn may_finish(&mut self, arena: &Arena, tables: &Tables, thread: Thread, state: State<'_>) -> bool;
}

/// Runs every effect.
pub(super) struct Exact;

impl Registers for Exact {
    #[inline]
    fn visit<'t>(&mut self, tables: &'t Tables, thread: Thread) -> Option<State<'t>> {
        Some(tables.state(thread.state))
    }

    #[inline]
    fn take(&mut self, arena: &mut Arena, tables: &Tables, thread: Thread, edge: Edge<'_>, byte: u8) -> Option<Thread> {
        arena.take(tables, thread, edge, byte)
    }

    #[inline]
    fn may_finish(&mut self, arena: &Arena, tables: &Tables, thread: Thread, state: State<'_>) -> bool {
        arena.may_finish(tables, thread, state)
    }
}

/// The lists that a step reuses.
#[derive(Clone, Debug, Default)]
pub(super) struct Stepper {
    /// The threads before the byte, and after [`step`](Self::step) those after it.
    pub threads: Vec<Thread>,
    /// How many threads and return points all its steps have handled.
    pub work: u64,
    /// Threads are merged even where there is only one, so that equal threads are equal words.
    pub is_canonical: bool,
    pending: Vec<Thread>,
    callees: Callees,
    seen: Seen<Thread>,
    /// The stacks that were returned to at this byte.
    returned: Seen<u32>,
    merger: Merger,
}

impl Stepper {
    pub fn step<R: Registers>(&mut self, tables: &Tables, arena: &mut Arena, byte: u8, registers: &mut R) {
        std::mem::swap(&mut self.threads, &mut self.pending);
        self.callees.clear();
        self.seen.restart(16);
        self.returned.restart(8);
        let (floor, mut shares_callee) = (arena.next_handle(), false);
        while let Some(thread) = self.pending.pop() {
            self.work += 1;
            if thread.state == END || !self.seen.admits(thread) {
                continue;
            }
            let Some(state) = registers.visit(tables, thread) else { continue };
            for edge in state.edges_for(byte) {
                self.threads.extend(registers.take(arena, tables, thread, edge, byte));
            }
            for call in state.calls().filter(|call| call.begins_with(byte)) {
                if let Some(resumed) = registers.take(arena, tables, thread, call.edge(), byte) {
                    shares_callee |= self.enter(arena, call, resumed);
                }
            }
            if state.accepts()
                && state.body().may_precede(byte)
                && registers.may_finish(arena, tables, thread, state)
                && self.returned.admits(thread.stack)
            {
                self.pending.extend(arena.returns(thread.stack));
            }
        }
        if self.threads.len() > 1 || shares_callee || self.is_canonical {
            self.merge(arena, floor);
        }
    }

    /// Merges the threads, whose stacks from the handle `floor` on are new.
    pub fn merge(&mut self, arena: &mut Arena, floor: u32) {
        self.work += self.merger.run(arena, &mut self.threads, floor) as u64;
    }

    /// Runs each callee once for this byte, however many threads call it. Says whether it was running already.
    fn enter(&mut self, arena: &mut Arena, call: Call<'_>, resumed: Thread) -> bool {
        let (start, bounds) = (call.callee().address, call.bounds());
        if call.is_tail() {
            self.pending.push(Thread::starting(start, bounds, resumed.stack));
        } else if let Some(stack) = self.callees.get((start, bounds)) {
            arena.join(stack, resumed);
            return true;
        } else {
            let stack = arena.push(resumed);
            self.callees.insert((start, bounds), stack);
            self.pending.push(Thread::starting(start, bounds, stack));
        }
        false
    }
}

type Callee = (u32, Bounds);

/// The stack of each rule entered at the current byte. There are usually one or two.
#[derive(Clone, Debug, Default)]
struct Callees {
    first: Vec<(Callee, u32)>,
    others: HashMap<Callee, u32>,
}

impl Callees {
    const SCANNED: usize = 8;

    fn clear(&mut self) {
        self.first.clear();
        self.others.clear();
    }

    fn get(&self, callee: Callee) -> Option<u32> {
        let scanned = self.first.iter().find(|entry| entry.0 == callee).map(|entry| entry.1);
        scanned.or_else(|| self.others.get(&callee).copied())
    }

    fn insert(&mut self, callee: Callee, stack: u32) {
        if self.first.len() < Self::SCANNED {
            self.first.push((callee, stack));
        } else {
            self.others.insert(callee, stack);
        }
    }
}
