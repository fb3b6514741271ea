//! Moves threads over one byte.
//!
//! A thread rests just after the byte that it read. Its calls and returns wait for the next byte, which rules out most.

use foldhash::HashMap;
use maskwright_ir::Bounds;

use super::arena::{Arena, Thread};
use crate::Tables;
use crate::layout::END;
use crate::seen::Seen;
use crate::tables::Call;

/// Takes as many of `bytes` as leave `thread` no choice and need no memory, and returns the others.
#[inline]
pub(super) fn run_straight<'b>(tables: &Tables, thread: &mut Thread, mut bytes: &'b [u8]) -> &'b [u8] {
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

/// The lists that a step reuses.
#[derive(Clone, Debug, Default)]
pub(super) struct Stepper {
    /// The threads before the byte, and after [`step`](Self::step) those after it.
    pub threads: Vec<Thread>,
    pending: Vec<Thread>,
    callees: Callees,
}

impl Stepper {
    pub fn step(&mut self, tables: &Tables, arena: &mut Arena, byte: u8) {
        std::mem::swap(&mut self.threads, &mut self.pending);
        self.callees.clear();
        let mut seen = Seen::after(16);
        while let Some(thread) = self.pending.pop() {
            if thread.state == END || !seen.admits(thread) {
                continue;
            }
            let state = tables.state(thread.state);
            for edge in state.edges_for(byte) {
                self.threads.extend(arena.take(tables, thread, edge, byte));
            }
            for call in state.calls().filter(|call| call.begins_with(byte)) {
                if let Some(resumed) = arena.take(tables, thread, call.edge(), byte) {
                    self.enter(arena, call, resumed);
                }
            }
            if state.accepts() && state.body().may_precede(byte) && arena.may_finish(tables, thread, state) {
                self.pending.extend(arena.returns(thread.stack));
            }
        }
        if self.threads.len() > 1 {
            self.merge(arena);
        }
    }

    /// Runs each callee once for this byte, however many threads call it.
    fn enter(&mut self, arena: &mut Arena, call: Call<'_>, resumed: Thread) {
        let (start, bounds) = (call.callee().address, call.bounds());
        if call.is_tail() {
            self.pending.push(Thread::starting(start, bounds, resumed.stack));
        } else if let Some(stack) = self.callees.get((start, bounds)) {
            arena.join(stack, resumed);
        } else {
            let stack = arena.push(resumed);
            self.callees.insert((start, bounds), stack);
            self.pending.push(Thread::starting(start, bounds, stack));
        }
    }

    /// Makes one thread of those that differ only in their stacks, so that ambiguity costs polynomial time.
    fn merge(&mut self, arena: &mut Arena) {
        let Self { threads, pending: returns, .. } = self;
        let compare = |arena: &Arena, a: &Thread, b: &Thread| arena.compare_tops(a, b).then(a.stack.cmp(&b.stack));
        threads.sort_unstable_by(|a, b| compare(arena, a, b));
        threads.dedup_by(|a, b| compare(arena, a, b).is_eq());
        let (mut kept, mut next) = (0, 0);
        while let Some(&(mut merged)) = threads.get(next) {
            let alike = threads[next..].iter().take_while(|other| arena.compare_tops(&merged, other).is_eq()).count();
            if alike > 1 {
                returns.extend(threads[next..next + alike].iter().flat_map(|thread| arena.returns(thread.stack)));
                returns.sort_unstable_by(|a, b| compare(arena, a, b));
                returns.dedup_by(|a, b| compare(arena, a, b).is_eq());
                merged.stack = arena.push(returns[0]);
                returns.drain(..).skip(1).for_each(|thread| arena.join(merged.stack, thread));
            }
            threads[kept] = merged;
            (kept, next) = (kept + 1, next + alike);
        }
        threads.truncate(kept);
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
