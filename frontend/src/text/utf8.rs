//! Edges that read a code point, as edges that read its UTF-8 bytes.

use foldhash::HashMap;
use maskwright_ir::{AutomatonBuilder, Edge, Label, StateId, Symbol};
use regex_syntax::utf8::{Utf8Sequence, Utf8Sequences};

/// What an edge of a leaf costs, which is kept as built, as the passes leave it and as words.
pub(crate) const WORK_PER_SPELLED_EDGE: usize = 50;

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

/// Builds a byte automaton from moves. States inside a character are shared, so a minimal automaton stays minimal.
#[derive(Debug, Default)]
pub struct Utf8Builder {
    /// The automaton so far.
    pub automaton: AutomatonBuilder,
    /// By their edges, each packed into a number that is quick to hash.
    inner_states: HashMap<Box<[u64]>, StateId>,
    key: Vec<u64>,
}

impl Utf8Builder {
    /// Adds deterministic edges for `moves`, which are sorted and disjoint. With `ticks`, each first byte ticks.
    pub fn read(&mut self, from: StateId, moves: &[Move], ticks: bool) {
        if moves.last().is_none_or(|step| step.last <= 0x7F) && moves.is_sorted_by(|a, b| a.last + 1 < b.first) {
            let label = |step: &Move| Label { ticks, ..Label::range(step.first as u8, step.last as u8) };
            return moves.iter().for_each(|step| self.automaton.edge(from, label(step), step.target));
        }
        let (mut edges, mut sequences) = (Vec::with_capacity(moves.len() + 8), Vec::new());
        for &Move { first, last, target } in moves {
            if first <= 0x7F {
                push_range(&mut edges, first as u8, last.min(0x7F) as u8, target);
            }
            if let (Some(first), Some(last @ '\u{80}'..)) = (char::from_u32(first.max(0x80)), char::from_u32(last)) {
                sequences.extend(Utf8Sequences::new(first, last).map(|sequence| (sequence, target)));
            }
        }
        self.push_trie(&mut edges, &sequences, 0);
        edges.into_iter().for_each(|edge| self.automaton.edge(from, Label { ticks, ..edge.label }, edge.target));
    }

    /// A state that does not accept and has exactly these edges, which read bytes and do nothing else.
    pub fn state_with(&mut self, edges: &[Edge]) -> StateId {
        self.key.clear();
        self.key.extend(edges.iter().map(|edge| match edge.label.symbol {
            Symbol::Bytes { low, high } => u64::from(edge.target.0) << 16 | u64::from(low) << 8 | u64::from(high),
            _ => unreachable!("only bytes are read inside a character"),
        }));
        self.inner_states.get(&self.key[..]).copied().unwrap_or_else(|| {
            let state = self.automaton.state();
            edges.iter().for_each(|edge| self.automaton.edge(state, edge.label, edge.target));
            self.inner_states.insert(self.key[..].into(), state);
            state
        })
    }

    /// Appends the edges that read byte number `depth` of `sequences`, which agree before it.
    ///
    /// Their ranges there are equal or disjoint, since a range of several bytes is followed by full ranges alone.
    fn push_trie(&mut self, edges: &mut Vec<Edge>, sequences: &[(Utf8Sequence, StateId)], depth: usize) {
        for group in sequences.chunk_by(|a, b| a.0.as_slice()[depth] == b.0.as_slice()[depth]) {
            let (sequence, mut target) = group[0];
            if depth + 1 < sequence.len() {
                let below = edges.len();
                // An edge that nothing can widen keeps the next state's edges apart from this one's.
                edges.push(Edge { label: Label::EMPTY, target });
                self.push_trie(edges, group, depth + 1);
                target = self.state_with(&edges[below + 1..]);
                edges.truncate(below);
            }
            let range = sequence.as_slice()[depth];
            push_range(edges, range.start, range.end, target);
        }
    }
}

/// Appends an edge for the bytes from `low` to `high`, or widens the last edge to take them.
pub(crate) fn push_range(edges: &mut Vec<Edge>, low: u8, high: u8, target: StateId) {
    match edges.last_mut() {
        Some(Edge { label: Label { symbol: Symbol::Bytes { high: end, .. }, .. }, target: before })
            if *before == target && *end + 1 == low =>
        {
            *end = high;
        }
        _ => edges.push(Edge { label: Label::range(low, high), target }),
    }
}
