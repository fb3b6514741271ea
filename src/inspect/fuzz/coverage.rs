//! Which states and edges of the tables the walks have used.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use maskwright_backend_cpu::layout::END;
use maskwright_backend_cpu::tables::State;
use maskwright_backend_cpu::{Machine, Tables};
use maskwright_ir::ByteSet;

/// How many of some things were used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// Those used.
    pub covered: usize,
    /// All of them.
    pub total: usize,
}

/// For example `45 of 50 (90%)`.
impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { covered, total } = self;
        write!(formatter, "{covered} of {total} ({}%)", (100 * covered).checked_div(*total).unwrap_or(100))
    }
}

pub(super) struct Visits {
    tables: Arc<Tables>,
    states: HashSet<u32>,
    /// A state's address and a position among its byte edges and then its calls.
    edges: HashSet<(u32, usize)>,
}

impl Visits {
    pub fn new(tables: Arc<Tables>) -> Self {
        Self { states: HashSet::from([tables.start().address]), edges: HashSet::new(), tables }
    }

    /// The bytes that would take an edge for the first time.
    pub fn fresh_bytes(&self, machine: &Machine) -> ByteSet {
        let mut fresh = ByteSet::EMPTY;
        for state in frontier(machine, ByteSet::ALL) {
            let untaken = moves(state).enumerate().filter(|(index, _)| !self.edges.contains(&(state.address, *index)));
            untaken.for_each(|(_, (bytes, _))| fresh |= bytes);
        }
        fresh
    }

    /// Records what `machine` is about to use on `byte`. Of several edges for it, one whose test fails is counted too.
    pub fn record(&mut self, machine: &Machine, byte: u8) {
        for state in frontier(machine, ByteSet::range(byte, byte)) {
            self.states.insert(state.address);
            for (index, (_, target)) in moves(state).enumerate().filter(|(_, (bytes, _))| bytes.contains(byte)) {
                self.edges.insert((state.address, index));
                self.states.insert(target);
            }
        }
    }

    /// That of the states, and that of the edges.
    pub fn coverage(&self) -> (Coverage, Coverage) {
        let states = || self.tables.bodies().flat_map(|body| body.states());
        (
            Coverage { covered: self.states.len(), total: states().count() },
            Coverage { covered: self.edges.len(), total: states().map(|state| moves(state).count()).sum() },
        )
    }
}

/// The first bytes and the target of each edge and call.
fn moves(state: State<'_>) -> impl Iterator<Item = (ByteSet, u32)> {
    let edges = state.edges().map(|edge| (edge.bytes(), edge.target_address()));
    edges.chain(state.calls().map(|call| (call.first(), call.edge().target_address())))
}

/// The states that could read one of `bytes` next: those of the threads, of their callers and of their callees.
fn frontier(machine: &Machine, bytes: ByteSet) -> Vec<State<'_>> {
    let mut threads = machine.threads().to_vec();
    let mut seen = HashSet::new();
    let mut states = Vec::new();
    while let Some(thread) = threads.pop() {
        if thread.state != END && seen.insert((thread.state, thread.stack)) {
            let state = machine.tables().state(thread.state);
            states.push(state);
            threads.extend(machine.returns(thread.stack).filter(|_| state.accepts()));
        }
    }
    let mut called = HashSet::new();
    let mut next = 0;
    while let Some(&state) = states.get(next) {
        let callees = state.calls().filter(|call| call.first().intersects(&bytes)).map(|call| call.callee());
        states.extend(callees.filter(|callee| called.insert(callee.address)));
        next += 1;
    }
    states
}
