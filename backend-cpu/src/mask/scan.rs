//! Runs a state over a whole subtree in one pass without branches, for when a walk finds little to skip.
//!
//! A walk pays for a wrong guess of the processor at most nodes, and for each way through a fork. A scan determinizes
//! as it goes and pays one table lookup for every node, wanted or not, so it bounds what any state can cost.

use foldhash::HashMap;
use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::outcome::Outcome;
use super::position::Position;
use super::repeats::Role;
use crate::tables::{State, absorb, side_of};
use crate::trie::Node;

/// One way to have read a prefix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Reading {
    state: u32,
    /// A test lay on the way.
    unsure: bool,
    bounds: Bounds,
}

/// All the readings of a prefix, sorted.
type Subset = SmallVec<[Reading; 1]>;

/// Subsets are numbered as they are met. In this one nothing is read.
const DEAD: u16 = 0;
const FIRST: u16 = 1;
/// In the table of moves: one not yet made, or one that must be looked at each time.
const NOTABLE: u16 = u16::MAX;
/// A scan is tangled once it has moved this many readings, or has this many positions to hand back.
const MOST_MOVED: usize = 20_000;
const MOST_HANDED_BACK: usize = 1_500;

/// Tells a walk when it has fallen behind what a scan would have done by then.
pub(super) struct Pace {
    /// The rank that a scan would have reached in the time spent, less a head start.
    due: i64,
    descents: u64,
}

impl Pace {
    /// A scan passes about this many tokens in the time of one descent.
    const TOKENS_A_DESCENT: i64 = 12;
    /// Below a node with fewer tokens, a scan never pays.
    const FEWEST_SCANNED: usize = 1024;

    #[inline]
    pub fn below(node: Node<'_>) -> Self {
        let tokens = node.tokens_below().len();
        let head_start =
            if tokens < Self::FEWEST_SCANNED { i64::MAX } else { (Self::FEWEST_SCANNED + tokens / 4) as i64 };
        Self { due: i64::from(node.rank()) - head_start, descents: 0 }
    }

    pub fn descents(&self) -> u64 {
        self.descents
    }

    /// Whether the walk, now at `node`, can afford `descents` more.
    #[inline]
    pub fn allows(&mut self, descents: usize, node: Node<'_>) -> bool {
        self.descents += 1;
        self.due += Self::TOKENS_A_DESCENT * descents as i64;
        self.due <= node.rank().into()
    }
}

pub(super) struct Scan<'a, 's> {
    pub outcome: &'s mut Outcome<'a>,
    /// Tokens leave the rule only with one of these bytes.
    pub follow: ByteSet,
    /// Only these bytes are read from the first state.
    pub first: ByteSet,
    pub stops_at_finish: bool,
    pub stops_at_test: bool,
    /// The scan begins within a distinct item, whose claims it trusts.
    pub is_in_item: bool,
    /// The depth of the nodes that a token's first byte leads to.
    pub first_depth: u32,
    /// Positions past that item, which need a walk too.
    pub past_item: &'s mut Vec<(Position<'a>, bool)>,
    /// Positions that need a walk, since their state calls. Each with whether it is unsure.
    pub handed_back: Vec<(Position<'a>, bool)>,
}

struct Subsets<'a> {
    /// Any state of the tables, to find the others by.
    origin: State<'a>,
    readings: Vec<Subset>,
    numbers: HashMap<Subset, u16>,
    moves: Vec<[u16; 256]>,
    /// How many readings were moved over a byte. Each new subset takes one at least, so its number fits.
    moved: usize,
}

impl Subsets<'_> {
    fn number(&mut self, mut subset: Subset) -> u16 {
        if subset.is_empty() {
            return DEAD;
        }
        subset.sort_unstable();
        subset.dedup_by(|later, earlier| {
            (later.state, later.unsure) == (earlier.state, earlier.unsure) && absorb(&mut earlier.bounds, later.bounds)
        });
        *self.numbers.entry(subset).or_insert_with_key(|subset| {
            self.readings.push(subset.clone());
            self.moves.push([NOTABLE; 256]);
            self.readings.len() as u16 - 1
        })
    }
}

impl<'a> Scan<'a, '_> {
    /// Follows the byte edges from `from`, into masks of `mask_words`.
    pub fn run(&mut self, from: Position<'a>, unsure: bool, mask_words: usize) {
        let first = [Reading { state: from.state.address, bounds: from.bounds, unsure }].into();
        let moves = vec![[DEAD; 256], [NOTABLE; 256]];
        let mut subsets = Subsets {
            origin: from.state,
            readings: vec![Subset::new(), first],
            numbers: HashMap::default(),
            moves,
            moved: 0,
        };

        // The first slot is that of `from`, and then come its descendants.
        let descendants = from.node.descendants();
        let slot = |index: u32| index.saturating_sub(descendants.first - 1) as usize;
        let mut subset_at = vec![FIRST; descendants.parents.len() + 1];
        for (at, (&parent, &byte)) in descendants.parents.iter().zip(descendants.bytes).enumerate() {
            let subset = subset_at[slot(parent)];
            subset_at[at + 1] = match subsets.moves[usize::from(subset)][usize::from(byte)] {
                NOTABLE => {
                    self.outcome.is_tangled |= subsets.moved > MOST_MOVED || self.handed_back.len() > MOST_HANDED_BACK;
                    if self.outcome.is_given_up() {
                        return;
                    }
                    let node = |index| Node { index, ..from.node };
                    self.look_at(&mut subsets, subset, node(parent), byte, node(descendants.first + at as u32))
                }
                next => next,
            };
        }

        for unsure in [false, true] {
            let counts = |subset: &Subset| subset.iter().all(|reading| reading.unsure) == unsure;
            let counts: Vec<u32> = subsets
                .readings
                .iter()
                .zip(DEAD..)
                .map(|(subset, number)| (number > FIRST && counts(subset)).into())
                .collect();
            if counts.contains(&1) {
                let mask = self.outcome.tokens(unsure).fresh.get_or_insert_with(|| vec![0; mask_words].into());
                for (&token, &end) in from.node.tokens_below().iter().zip(descendants.token_ends) {
                    mask[token as usize / 32] |= counts[usize::from(subset_at[slot(end)])] << (token % 32);
                }
            }
        }
    }

    /// Moves from `parent` to `child`, and keeps the move, for all like bytes, unless it did something besides.
    #[inline(never)]
    fn look_at(&mut self, subsets: &mut Subsets<'a>, number: u16, parent: Node<'a>, byte: u8, child: Node<'a>) -> u16 {
        let (mut next, mut is_plain) = (Subset::new(), true);
        subsets.moved += subsets.readings[usize::from(number)].len();
        for &Reading { state, bounds, unsure } in &subsets.readings[usize::from(number)] {
            let state = subsets.origin.other(state);
            if number == FIRST && !self.first.contains(byte) {
                continue;
            }
            if number != FIRST && state.accepts() && bounds.min == 0 && self.follow.contains(byte) {
                self.exit(parent, unsure || state.guard().is_some());
                is_plain = false;
            }
            for edge in state.edges_for(byte) {
                let Some(bounds) = edge.count(bounds) else { continue };
                let role =
                    if self.is_in_item { Role::of(edge, child.depth() == self.first_depth) } else { Role::Passes };
                let is_trusted = matches!(role, Role::Claims { .. });
                if is_trusted {
                    self.outcome.trusted_bytes |= edge.bytes();
                }
                let (state, unsure) = (edge.target(), unsure || edge.tests() && !is_trusted);
                if let Role::Other = role {
                    self.outcome.tokens(unsure).add_tokens(child.tokens_here());
                    self.past_item.push((Position { node: child, state, bounds }, unsure));
                    is_plain = false;
                } else if self.stops_at_finish && state.accepts() || self.stops_at_test && edge.tests() {
                    self.exit(child, unsure);
                    is_plain = false;
                } else if state.call_count() > 0 {
                    self.hand_back(Position { node: child, state, bounds }, unsure);
                    is_plain = false;
                } else {
                    next.push(Reading { state: state.address, bounds, unsure });
                }
            }
        }
        let next = subsets.number(next);
        if is_plain {
            let mut alike = if number == FIRST { side_of(self.first, byte) } else { ByteSet::ALL };
            for state in subsets.readings[usize::from(number)].iter().map(|reading| subsets.origin.other(reading.state))
            {
                alike =
                    alike & state.bytes_like(byte) & if state.accepts() { side_of(self.follow, byte) } else { alike };
            }
            alike
                .ranges()
                .for_each(|(low, high)| subsets.moves[usize::from(number)][low.into()..=high.into()].fill(next));
        }
        next
    }

    fn exit(&mut self, node: Node<'a>, unsure: bool) {
        if self.outcome.exits.last().is_none_or(|&(last, was_unsure)| (last.id(), was_unsure) != (node.id(), unsure)) {
            self.outcome.exits.push((node, unsure));
        }
    }

    fn hand_back(&mut self, at: Position<'a>, unsure: bool) {
        self.outcome.tokens(unsure).add_tokens(at.node.tokens_here());
        self.handed_back.extend((at.node.child_count() > 0).then_some((at, unsure)));
    }
}
