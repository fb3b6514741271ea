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
use crate::Vocabulary;
use crate::effect::{self, END_MARK, Operation};
use crate::machine::Trail;
use crate::memo::Split;
use crate::tables::{Call, Edge, State};
use crate::trie::Node;
use crate::vocabulary::classes::ClassIndex;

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
    /// An item that begins with a token's first byte counts as under way.
    #[inline]
    pub fn of(edge: Edge<'a>, is_first_byte: bool) -> Self {
        use Operation::{Claim, Differs, RecordByte, RecordEnd};

        let mut operations = edge.operations().skip((is_first_byte && begins(&edge)).into());
        match operations.next() {
            None if edge.effect().is_none() => return Self::Passes,
            Some(RecordByte | RecordEnd) => {}
            _ => return Self::Other,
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

    /// Whether it is a claim that fails for `item`.
    fn fails(self, item: [u32; 2], trail: &Trail<'_>) -> bool {
        let Self::Claims { differs_from, room } = self else { return false };
        trail.claims(item) >= room || differs_from.binary_search(&item).is_ok()
    }
}

pub(super) fn begins(edge: &Edge<'_>) -> bool {
    matches!(edge.operations().next(), Some(Operation::BeginItem))
}

fn ends(edge: &Edge<'_>) -> bool {
    edge.operations().take(2).any(|operation| matches!(operation, Operation::RecordEnd))
}

/// Whether `call` only comes before an item, as a gap does. If a token begins with it, that item is trusted too.
pub(super) fn leads_to_item(call: Call<'_>) -> bool {
    call.edge().effect().is_none() && !call.is_filtered() && call.edge().target().edges().any(|edge| begins(&edge))
}

/// Words that tell what the item at `start` reads up to its claim, and the edge that makes it. That holds for a few states of
/// wide text which only record, and whose claims are all alike.
pub(super) fn shape_of_item(start: State<'_>) -> Option<(Vec<u32>, Edge<'_>)> {
    const MOST_STATES: usize = 64;
    const WIDE_RANGE: u8 = 16;
    if !start.edges().any(|edge| edge.high() - edge.low() >= WIDE_RANGE) {
        return None;
    }
    let mut states = SmallVec::<[u32; MOST_STATES]>::from_slice(&[start.address]);
    let (mut shape, mut claim) = (Vec::with_capacity(256), None::<Edge<'_>>);
    let does = |edge: Edge<'_>| (edge.target_address(), edge.effect(), edge.ticks());
    for done in 0..MOST_STATES {
        let Some(state) = states.get(done).map(|&address| start.other(address)) else { return Some((shape, claim?)) };
        if state.accepts() || state.call_count() > 0 {
            return None;
        }
        shape.push(state.edge_count());
        for edge in state.edges() {
            let target = match Role::of(edge, false) {
                Role::Claims { .. } if does(*claim.get_or_insert(edge)) == does(edge) => usize::MAX,
                Role::Passes | Role::Records if !edge.ticks() => {
                    states.iter().take_while(|&&known| known != edge.target_address()).count()
                }
                _ => return None,
            };
            if target == states.len() {
                states.push(edge.target_address());
            }
            shape.extend([u32::from(edge.low()) << 8 | u32::from(edge.high()), target as u32]);
        }
    }
    None
}

/// The nodes below `from` at which a claim made with one of `trusted_bytes` fails, for an item whose hash is `item` so
/// far. `split` gives the split of a callee. Past a gap, the nodes may lie in a trie of leftovers.
pub(super) fn find<'a>(
    from: Position<'a>,
    (item, trail): ([u32; 2], &Trail<'_>),
    trusted_bytes: ByteSet,
    vocabulary: &Vocabulary,
    split: impl Fn(Position<'a>) -> &'a Split,
) -> SmallVec<[Node<'a>; 8]> {
    // Few words go on with a quote, so most of the trail of a key leads to no token that could end it.
    let classes = ClassIndex::classes_touching(trusted_bytes);
    let may_claim = |node: Node<'_>| !vocabulary.holds(node) || vocabulary.classes.has_tail_among(node.index, classes);
    let mut repeats = SmallVec::new();
    let mut pending: SmallVec<[_; 16]> = smallvec::smallvec![(from, item, true)];
    while let Some((at, item, is_first_byte)) = pending.pop() {
        for call in at.state.calls().filter(|&call| is_first_byte && leads_to_item(call)) {
            let Some(bounds) = call.edge().count(at.bounds) else { continue };
            let exits = &split(Position { node: at.node, state: call.callee(), bounds: call.bounds() }).exits;
            let resumed = |node| Position { node, state: call.edge().target(), bounds };
            pending.extend(exits.iter().map(|exit| (resumed(exit.node()), item, true)));
        }
        let beyond =
            |node, edge: Edge<'a>| Some(Position { node, state: edge.target(), bounds: edge.count(at.bounds)? });
        let mut bytes = trail.bytes_after(item);
        for edge in at.state.edges() {
            if edge.effect().is_none() {
                let children = at.node.children_within(edge.low(), edge.high());
                pending.extend(
                    children.filter_map(|(_, child)| {
                        Some((beyond(child, edge).filter(|_| may_claim(child))?, item, false))
                    }),
                );
            } else if ends(&edge) {
                // An end mark is the same symbol whichever byte brings it: `1]` repeats `1,`.
                bytes |= edge.bytes();
            } else if is_first_byte && begins(&edge) {
                bytes |= trail.bytes_after([0; 2]) & edge.bytes();
            }
        }
        let after = |edge: &Edge<'_>, byte: u8| {
            effect::append(
                if begins(edge) { [0; 2] } else { item },
                if ends(edge) { END_MARK } else { u32::from(byte) + 1 },
            )
        };
        for (byte, child) in
            bytes.iter().filter_map(|byte| Some((byte, at.node.child(byte).filter(|&child| may_claim(child))?)))
        {
            for edge in at.state.edges_for(byte) {
                let (role, item) = (Role::of(edge, is_first_byte), after(&edge, byte));
                if role.fails(item, trail) {
                    repeats.push(child);
                } else if matches!(role, Role::Records | Role::Claims { .. }) && child.child_count() > 0 {
                    pending.extend(beyond(child, edge).map(|next| (next, item, false)));
                }
            }
        }
        // A number may end at a gap, which is a call.
        for call in at.state.calls().filter(|call| call.edge().tests()) {
            let fails = |byte| Role::of(call.edge(), false).fails(after(&call.edge(), byte), trail);
            let first_bytes = call.first() & at.node.child_bytes();
            repeats.extend(first_bytes.iter().filter(|&byte| fails(byte)).filter_map(|byte| at.node.child(byte)));
        }
    }
    repeats
}
