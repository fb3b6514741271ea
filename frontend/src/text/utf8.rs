//! Edges that read a code point, as edges that read its UTF-8 bytes.

use foldhash::HashMap;
use maskwright_ir::{AutomatonBuilder, Edge, Label, StateId, Symbol};

/// Reads one code point from `first` to `last`, both included. The range holds no surrogate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The first code point.
    pub first: u32,
    /// The last code point.
    pub last: u32,
    /// The state after it.
    pub target: StateId,
}

/// The encodings of several bytes: the code points, the marker in the first byte, and how many bytes follow it.
const ENCODINGS: [(u32, u32, u8, u32); 3] =
    [(0x80, 0x7FF, 0xC0, 1), (0x800, 0xFFFF, 0xE0, 2), (0x1_0000, 0x10_FFFF, 0xF0, 3)];

/// Builds a byte automaton from moves. States inside a character are shared, so a minimal automaton stays minimal.
#[derive(Debug, Default)]
pub struct Utf8Builder {
    /// The automaton so far.
    pub automaton: AutomatonBuilder,
    inner_states: HashMap<Box<[Edge]>, StateId>,
    /// The edges of the states being built, outermost first.
    stack: Vec<Edge>,
}

impl Utf8Builder {
    /// Adds deterministic edges for `moves`, which are sorted and disjoint. With `ticks`, each first byte ticks.
    pub fn read(&mut self, from: StateId, moves: &[Move], ticks: bool) {
        self.push_edges(moves, 0, 0x7F, 0, 0);
        if moves.last().is_some_and(|step| step.last > 0x7F) {
            for (first, last, marker, following) in ENCODINGS {
                self.push_edges(moves, first, last, marker, following);
            }
        }
        for edge in self.stack.drain(..) {
            self.automaton.edge(from, Label { ticks, ..edge.label }, edge.target);
        }
    }

    /// A state that does not accept and has exactly these edges.
    pub fn state_with(&mut self, edges: &[Edge]) -> StateId {
        self.stack.extend_from_slice(edges);
        self.pop_state(self.stack.len() - edges.len())
    }

    fn pop_state(&mut self, base: usize) -> StateId {
        let edges = &self.stack[base..];
        let state = self.inner_states.get(edges).copied().unwrap_or_else(|| {
            let state = self.automaton.state();
            edges.iter().for_each(|edge| self.automaton.edge(state, edge.label, edge.target));
            self.inner_states.insert(edges.into(), state);
            state
        });
        self.stack.truncate(base);
        state
    }

    /// Pushes the edges that read one byte of the code points from `next` to `last`, when `following` more come after.
    fn push_edges(&mut self, mut moves: &[Move], mut next: u32, last: u32, marker: u8, following: u32) {
        let base = self.stack.len();
        let (shift, digit_mask) = (6 * following, if marker == 0 { 0x7F } else { 0x3F });
        let byte = |point: u32| marker | (point >> shift) as u8 & digit_mask;
        let block_mask = (1 << shift) - 1;
        while next <= last {
            moves = &moves[moves.iter().take_while(|step| step.last < next).count()..];
            let Some(step) = moves.first().filter(|step| step.first <= last) else { break };
            let first = next.max(step.first);
            // One edge takes all the blocks that the move fills, or else the one block that it begins in.
            let past_filled = (step.last.min(last) + 1) & !block_mask;
            next = if first & block_mask == 0 && past_filled > first { past_filled } else { (first | block_mask) + 1 };
            let target = match following {
                0 => step.target,
                _ => {
                    let inner = self.stack.len();
                    self.push_edges(moves, first, first | block_mask, 0x80, following - 1);
                    self.pop_state(inner)
                }
            };
            match self.stack[base..].last_mut() {
                Some(Edge { label: Label { symbol: Symbol::Bytes { high, .. }, .. }, target: before })
                    if *before == target && *high + 1 == byte(first) =>
                {
                    *high = byte(next - 1);
                }
                _ => self.stack.push(Edge { label: Label::range(byte(first), byte(next - 1)), target }),
            }
        }
    }
}
