//! Runs a state over a whole subtree in one pass without branches, for when a walk finds little to skip.
//!
//! A walk pays for a wrong guess of the processor at most nodes. A scan pays one table lookup for every node, wanted
//! or not, so it bounds what any state can cost.

use foldhash::HashMap;
use maskwright_ir::{Bounds, ByteSet};

use super::walk::{Outcome, Position};
use crate::tables::State;
use crate::vocabulary::trie::Node;

/// A state with its count, and whether a test lay on the way.
#[derive(Clone, Copy)]
struct Place<'a> {
    state: State<'a>,
    bounds: Bounds,
    unsure: bool,
}

/// Places are numbered as they are met. In this one nothing is read.
const DEAD: u16 = 0;
const FIRST: u16 = 1;
/// In the table of moves: one not yet made, or one that must be looked at each time.
const NOTABLE: u16 = u16::MAX;
const MOST_PLACES: usize = 8192;

pub(super) struct Scan<'a, 's> {
    pub outcome: &'s mut Outcome<'a>,
    /// Tokens leave the rule only with one of these bytes.
    pub follow: ByteSet,
    /// Only these bytes are read from the first state.
    pub first: ByteSet,
    pub stops_at_finish: bool,
    /// Positions that need a walk, since their state calls or forks. Each with whether it is unsure.
    pub handed_back: Vec<(Position<'a>, bool)>,
}

struct Places<'a> {
    places: Vec<Place<'a>>,
    numbers: HashMap<(u32, Bounds, bool), u16>,
    moves: Vec<[u16; 256]>,
}

impl<'a> Places<'a> {
    fn number(&mut self, place: Place<'a>) -> u16 {
        *self.numbers.entry((place.state.address, place.bounds, place.unsure)).or_insert_with(|| {
            self.places.push(place);
            self.moves.push([NOTABLE; 256]);
            self.places.len() as u16 - 1
        })
    }
}

impl<'a> Scan<'a, '_> {
    /// Follows the byte edges from `from`, whose state does not fork, into masks of `mask_words`.
    pub fn run(&mut self, from: Position<'a>, unsure: bool, mask_words: usize) {
        let first = Place { state: from.state, bounds: from.bounds, unsure };
        let moves = vec![[DEAD; 256], [NOTABLE; 256]];
        let mut places = Places { places: vec![first; 2], numbers: HashMap::default(), moves };

        // The first slot is that of `from`, and then come its descendants.
        let descendants = from.node.descendants();
        let slot = |index: u32| index.saturating_sub(descendants.first - 1) as usize;
        let mut place_at = vec![FIRST; descendants.parents.len() + 1];
        for (at, (&parent, &byte)) in descendants.parents.iter().zip(descendants.bytes).enumerate() {
            let place = place_at[slot(parent)];
            place_at[at + 1] = match places.moves[usize::from(place)][usize::from(byte)] {
                NOTABLE => {
                    let node = |index| Node { index, ..from.node };
                    self.look_at(&mut places, place, node(parent), byte, node(descendants.first + at as u32))
                }
                next => next,
            };
        }

        for unsure in [false, true] {
            let counts: Vec<u32> = places
                .places
                .iter()
                .zip(DEAD..)
                .map(|(at, number)| (number > FIRST && at.unsure == unsure).into())
                .collect();
            if counts.contains(&1) {
                let mask = self.outcome.tokens(unsure).fresh.get_or_insert_with(|| vec![0; mask_words].into());
                for (&token, &end) in from.node.tokens_below().iter().zip(descendants.token_ends) {
                    mask[token as usize / 32] |= counts[usize::from(place_at[slot(end)])] << (token % 32);
                }
            }
        }
    }

    /// Moves from `parent` to `child`, and keeps the move unless it did something besides.
    #[inline(never)]
    fn look_at(&mut self, places: &mut Places<'a>, number: u16, parent: Node<'a>, byte: u8, child: Node<'a>) -> u16 {
        let Place { state, bounds, unsure } = places.places[usize::from(number)];
        let leaves = number != FIRST && state.accepts() && bounds.min == 0 && self.follow.contains(byte);
        if leaves && self.outcome.exits.last().is_none_or(|(last, _)| last.id() != parent.id()) {
            self.outcome.exits.push((parent, unsure || state.guard().is_some()));
        }

        let edge = state.edge_for(byte).filter(|_| number != FIRST || self.first.contains(byte));
        let next = edge.and_then(|edge| {
            Some(Place { state: edge.target(), bounds: edge.count(bounds)?, unsure: unsure || edge.tests() })
        });
        let next = match next {
            None => DEAD,
            Some(Place { state, unsure, .. }) if self.stops_at_finish && state.accepts() => {
                self.outcome.exits.push((child, unsure));
                return DEAD;
            }
            Some(Place { state, bounds, unsure })
                if state.call_count() > 0 || state.forks() || places.places.len() == MOST_PLACES =>
            {
                self.outcome.tokens(unsure).add_tokens(child.tokens_here());
                self.handed_back
                    .extend((child.child_count() > 0).then_some((Position { node: child, state, bounds }, unsure)));
                return DEAD;
            }
            Some(place) => places.number(place),
        };
        if !leaves {
            places.moves[usize::from(number)][usize::from(byte)] = next;
        }
        next
    }
}
