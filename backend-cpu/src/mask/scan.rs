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
use super::traverse::Scanner;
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
const SURE: u8 = 1;
const UNSURE: u8 = 2;
/// In the table of moves: one not yet made, or one that must be looked at each time.
const NOTABLE: u16 = u16::MAX;
/// A scan is tangled once it has moved this many readings, or has this many positions to hand back.
const MOST_MOVED: usize = 20_000;
const MOST_HANDED_BACK: usize = 1_500;
/// Without forks, a walk is quicker once there are more subsets than this, and one for every so many nodes.
const FEWEST_SUBSETS_JUDGED: usize = 400;
const NODES_A_SUBSET: usize = 48;

pub(super) struct Scan<'a, 's> {
    pub outcome: &'s mut Outcome<'a>,
    /// Tokens leave the rule only with one of these bytes.
    pub follow: ByteSet,
    /// Only these bytes are read from the first state.
    pub first: ByteSet,
    pub stops_at_finish: bool,
    pub stops_at_claim: bool,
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
    /// For each subset, whether tokens that end in it are [`SURE`] or [`UNSURE`], and else 0.
    verdicts: Vec<u8>,
    has_unsure: bool,
    has_forked: bool,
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
        self.has_forked |= subset.len() > 1;
        *self.numbers.entry(subset).or_insert_with_key(|subset| {
            let is_unsure = subset.iter().all(|reading| reading.unsure);
            self.has_unsure |= is_unsure;
            self.verdicts.push(if is_unsure { UNSURE } else { SURE });
            self.readings.push(subset.clone());
            self.moves.push([NOTABLE; 256]);
            self.readings.len() as u16 - 1
        })
    }
}

impl<'a> Scan<'a, '_> {
    /// Follows the byte edges from `from`, into masks of `mask_words`. Returns false if it left them to a walk after all,
    /// since few nodes share a state, as in the quotes of a long document.
    pub fn run(&mut self, from: Position<'a>, unsure: bool, mask_words: usize) -> bool {
        let first = [Reading { state: from.state.address, bounds: from.bounds, unsure }].into();
        let moves = vec![[DEAD; 256], [NOTABLE; 256]];
        let mut subsets = Subsets {
            origin: from.state,
            readings: vec![Subset::new(), first],
            numbers: HashMap::default(),
            moves,
            moved: 0,
            verdicts: vec![0; 2],
            has_unsure: false,
            has_forked: false,
        };

        let (mut scanner, mut scanned) = (Scanner::default(), 0);
        let node = |index| Node { index, ..from.node };
        // Subtrees that begin with no edge are not scanned. A token that ends at a child has the subset after one byte.
        for (byte, child) in from.node.children() {
            let subset = match subsets.moves[usize::from(FIRST)][usize::from(byte)] {
                NOTABLE => self.look_at(&mut subsets, FIRST, from.node, byte, child),
                known => known,
            };
            if subset == DEAD {
                continue;
            }
            self.outcome.tokens(subsets.verdicts[usize::from(subset)] == UNSURE).add_tokens(child.tokens_here());
            if child.child_count() == 0 {
                continue;
            }
            let step = |subset: u16, byte: u8, [parent, index]: [u32; 2]| match subsets.moves[usize::from(subset)]
                [usize::from(byte)]
            {
                NOTABLE => {
                    let nodes = scanned + index as usize - child.trie.children_of(child.index as usize).start;
                    self.goes_on(&subsets, nodes)
                        .then(|| self.look_at(&mut subsets, subset, node(parent), byte, node(index)))
                }
                next => Some(next),
            };
            let Some(ends) = scanner.run(child, subset, step) else {
                return self.outcome.is_tangled;
            };
            for unsure in [false, true].into_iter().filter(|&unsure| !unsure || subsets.has_unsure) {
                let mask = self.outcome.tokens(unsure).fresh.get_or_insert_with(|| vec![0; mask_words].into());
                for (&token, &subset) in child.tokens_below().iter().zip(ends) {
                    let is_taken = subsets.verdicts[usize::from(subset)] == if unsure { UNSURE } else { SURE };
                    mask[token as usize / 32] |= u32::from(is_taken) << (token % 32);
                }
            }
            scanned += 2 * ends.len();
        }
        true
    }

    /// Whether the scan is still worth its while, after so many `nodes`.
    fn goes_on(&mut self, subsets: &Subsets<'a>, nodes: usize) -> bool {
        self.outcome.is_tangled |= subsets.moved > MOST_MOVED || self.handed_back.len() > MOST_HANDED_BACK;
        let is_too_varied =
            !subsets.has_forked && subsets.readings.len() > FEWEST_SUBSETS_JUDGED + nodes / NODES_A_SUBSET;
        !self.outcome.is_given_up() && !is_too_varied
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
                let is_last = self.stops_at_claim && edge.tests();
                let is_trusted = is_last || matches!(role, Role::Claims { .. });
                if is_trusted {
                    self.outcome.trusted_bytes |= edge.bytes();
                }
                let (state, unsure) = (edge.target(), unsure || edge.tests() && !is_trusted);
                if let Role::Other = role {
                    self.outcome.tokens(unsure).add_tokens(child.tokens_here());
                    self.past_item.push((Position { node: child, state, bounds }, unsure));
                    is_plain = false;
                } else if is_last || self.stops_at_finish && state.accepts() {
                    self.outcome.tokens(unsure).add_tokens(if is_last { child.tokens_here() } else { &[] });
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
            let row = &mut subsets.moves[usize::from(number)];
            alike.iter().for_each(|byte| row[usize::from(byte)] = next);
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
