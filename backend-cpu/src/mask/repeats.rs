//! Finds the tokens that would make a distinct item repeat an earlier one.
//!
//! Inside an item, the split of a state [trusts](Role::Claims) the claims of that item, so it is the split of plain
//! text and holds for any items seen. The few tokens that it wrongly takes all lie along the machine's [`Trail`].
//!
//! After `["ab","a`, the trail goes on with `b` and then `"`, whose claim fails. So only the tokens that begin with
//! `b"` are in doubt, and no other is looked at.

use maskwright_ir::ByteSet;
use smallvec::SmallVec;

use super::position::Position;
use crate::effect::{self, END_MARK, Operation};
use crate::machine::Trail;
use crate::tables::Edge;
use crate::trie::Node;

/// What an edge does with the item that is under way.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// Nothing.
    Passes,
    /// It records a symbol, and tests nothing.
    Records,
    /// It records a symbol, and then tests only what the item has become.
    Claims { differs_from: &'a [[u32; 2]], room: u32 },
    /// Anything else, such as beginning the next item. No claim is trusted from here on.
    Other,
}

impl<'a> Role<'a> {
    #[inline]
    pub fn of(edge: Edge<'a>) -> Self {
        use Operation::{Claim, Differs, RecordByte, RecordEnd};

        let mut operations = edge.operations();
        match operations.next() {
            None => return Self::Passes,
            Some(RecordByte | RecordEnd) => {}
            Some(_) => return Self::Other,
        }
        match (operations.next(), operations.next(), operations.next()) {
            (None, ..) => Self::Records,
            (Some(Claim { room: room @ 1.. }), None, _) => Self::Claims { differs_from: &[], room },
            (Some(Differs(texts)), Some(Claim { room: room @ 1.. }), None) => {
                Self::Claims { differs_from: texts.hashes, room }
            }
            _ => Self::Other,
        }
    }
}

/// The nodes below `from` at which a trusted claim fails, for an item whose hash is `item` so far.
pub(super) fn find<'a>(from: Position<'a>, item: [u32; 2], trail: &Trail<'_>) -> SmallVec<[Node<'a>; 8]> {
    let mut repeats = SmallVec::new();
    let mut pending: SmallVec<[_; 16]> = smallvec::smallvec![(from, item)];
    while let Some((at, item)) = pending.pop() {
        let beyond =
            |node, edge: Edge<'a>| Some(Position { node, state: edge.target(), bounds: edge.count(at.bounds)? });
        for edge in at.state.edges().filter(|edge| edge.effect().is_none()) {
            let children = at.node.children_within(edge.low(), edge.high());
            pending.extend(children.filter_map(|(_, child)| Some((beyond(child, edge)?, item))));
        }
        // An end mark is the same symbol whichever byte brings it: `1]` repeats `1,`.
        let ends = |edge: &Edge<'_>| matches!(edge.operations().next(), Some(Operation::RecordEnd));
        let ending = at.state.edges().filter(|edge| ends(edge));
        for byte in ending.fold(trail.bytes_after(item).collect::<ByteSet>(), |all, edge| all | edge.bytes()).iter() {
            let Some(child) = at.node.child(byte) else { continue };
            for edge in at.state.edges_for(byte) {
                let item = effect::append(item, if ends(&edge) { END_MARK } else { u32::from(byte) + 1 });
                match Role::of(edge) {
                    Role::Passes | Role::Other => {}
                    Role::Claims { differs_from, room }
                        if trail.claims(item) >= room || differs_from.binary_search(&item).is_ok() =>
                    {
                        repeats.push(child);
                    }
                    Role::Records | Role::Claims { .. } => pending.extend(beyond(child, edge).map(|next| (next, item))),
                }
            }
        }
    }
    repeats
}
