//! What tells states apart in minimization: acceptance, and edges by label and by class of target.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::{Accept, Automaton, Edge, EffectId, FilterId, Label, RuleId, StateId, Symbol};

/// An [`Edge`] as two numbers, which order as it does and compare and hash without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PackedEdge {
    /// The two ends of a range, or [`Self::CALL`] with the callee and the filter.
    symbol: u64,
    /// The tick, the effect, and in the low half the target.
    rest: u64,
}

impl PackedEdge {
    const CALL: u64 = 1 << 63;
    const TICKS: u64 = 1 << 63;

    /// The label is not empty.
    #[inline]
    pub fn new(label: Label, target: StateId) -> Self {
        let symbol = match label.symbol {
            Symbol::Bytes { low, high } => u64::from(low) << 8 | u64::from(high),
            Symbol::Call { rule, filter } => {
                Self::CALL | u64::from(rule.0) << 32 | filter.map_or(0, |id| u64::from(id.0) + 1)
            }
            Symbol::Empty => u64::MAX,
        };
        let effect = label.effect.map_or(0, |id| u64::from(id.0) + 1);
        Self { symbol, rest: if label.ticks { Self::TICKS } else { 0 } | effect << 32 | u64::from(target.0) }
    }

    #[inline]
    pub fn unpack(self) -> Edge {
        let high_half = |word: u64| (word << 1 >> 33) as u32;
        let symbol = if self.symbol & Self::CALL == 0 {
            Symbol::Bytes { low: (self.symbol >> 8) as u8, high: self.symbol as u8 }
        } else {
            let filter = (self.symbol as u32).checked_sub(1).map(FilterId);
            Symbol::Call { rule: RuleId(high_half(self.symbol)), filter }
        };
        let effect = high_half(self.rest).checked_sub(1).map(EffectId);
        Edge { label: Label { symbol, ticks: self.rest & Self::TICKS != 0, effect }, target: self.target() }
    }

    #[inline]
    pub fn target(self) -> StateId {
        StateId(self.rest as u32)
    }

    #[inline]
    pub fn set_target(&mut self, target: StateId) {
        self.rest = self.rest >> 32 << 32 | u64::from(target.0);
    }

    /// Whether both read bytes, and the range of `next` begins just after this one.
    #[inline]
    fn touches(self, next: Self) -> bool {
        (self.symbol & 0xFF) + 1 == next.symbol >> 8
    }
}

/// A hash of some edges, at one multiplication each.
#[inline]
fn hash_edges(seed: u64, edges: impl Iterator<Item = PackedEdge>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write_u64(seed);
    edges.for_each(|edge| hasher.write_u128(u128::from(edge.symbol) << 64 | u128::from(edge.rest)));
    hasher.finish()
}

/// A hash of a whole automaton.
pub fn fingerprint(automaton: &Automaton) -> u64 {
    let shape = automaton.states().fold(0u64, |hash, state| {
        let accepts = automaton.accept(state) != Accept::No;
        hash.wrapping_mul(0x0100_0000_01b3) ^ ((automaton.edges(state).len() as u64) << 1 | u64::from(accepts))
    });
    hash_edges(shape, automaton.all_edges().iter().map(|edge| PackedEdge::new(edge.label, edge.target)))
}

/// The signature of a state, whose edges lie in a buffer.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub hash: u64,
    pub accept: Accept,
    begin: u32,
    end: u32,
}

impl Signature {
    /// Appends to `buffer` the signature of `state`, with neighbouring ranges joined where they lead the same way.
    #[inline(always)]
    pub fn of(automaton: &Automaton, state: StateId, class_of: &[StateId], buffer: &mut Vec<PackedEdge>) -> Self {
        let (begin, accept) = (buffer.len(), automaton.accept(state));
        let (mut may_shrink, mut latest) = (false, None::<PackedEdge>);
        for edge in automaton.edges(state) {
            let edge = PackedEdge::new(edge.label, class_of[edge.target.index()]);
            if let Some(before) = latest.replace(edge) {
                may_shrink |= before.symbol == edge.symbol || before.rest == edge.rest && before.touches(edge);
            }
            buffer.push(edge);
        }
        if may_shrink {
            shrink(buffer, begin);
        }
        let hash = hash_edges(u64::from(accept == Accept::No), buffer[begin..].iter().copied());
        Self { hash, accept, begin: begin as u32, end: buffer.len() as u32 }
    }

    /// Where its edges lie in the buffer.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.begin as usize..self.end as usize
    }

    /// What signatures are compared by.
    #[inline]
    pub fn key(self, buffer: &[PackedEdge]) -> (u64, Accept, &[PackedEdge]) {
        (self.hash, self.accept, &buffer[self.range()])
    }
}

/// From `begin` on, drops repeated edges, and widens the edges on a range over those on the next if they are alike.
fn shrink(buffer: &mut Vec<PackedEdge>, begin: usize) {
    let edges = &mut buffer[begin..];
    edges.sort_unstable();
    // The edges up to `kept` are done, and those from `previous` on read the latest range.
    let (mut previous, mut kept, mut next) = (0, 0, 0);
    while let Some(&first) = edges.get(next) {
        let current = kept;
        while let Some(&edge) = edges.get(next).filter(|edge| edge.symbol == first.symbol) {
            if kept == current || edges[kept - 1] != edge {
                edges[kept] = edge;
                kept += 1;
            }
            next += 1;
        }
        let (earlier, later) = edges[previous..kept].split_at_mut(current - previous);
        let is_alike = earlier.iter().map(|edge| edge.rest).eq(later.iter().map(|edge| edge.rest));
        if is_alike && earlier[0].touches(first) {
            earlier.iter_mut().for_each(|edge| edge.symbol = edge.symbol & 0xFF00 | first.symbol & 0xFF);
            kept = current;
        } else {
            previous = current;
        }
    }
    buffer.truncate(begin + kept);
}
