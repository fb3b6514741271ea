//! Finds for a listed node the token that brings it nearest to the end.
//!
//! A node's floor is one more than that of the point where its best token ends. Floors are only ever lowered, so each
//! stays true after any amount of search, and the search can be kept short.

use foldhash::HashSet;
use maskwright_ir::{Budget, ByteSet, Exceeded};
use smallvec::SmallVec;

use super::plans::Piece;
use super::price::ENDLESS;
use super::sheet::{Openness, Sheet};
use super::way::Way;
use crate::tables::State;
use crate::trie::Node;
use crate::{Tables, Vocabulary};

/// How many cursors a quick search goes on from, besides those along the longest token of a text that owes ticks.
const QUICK_SEARCH: u32 = 48;
const WORK_PER_CURSOR: usize = 8;
const WORK_PER_OWING_WAY: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Quickly, along the paths of fewest bytes, whose later nodes all have their floors.
    Shortest,
    /// Quickly, along longer literals too: `international` is more bytes than `x y`, but fewer tokens.
    Longer,
    /// Every token, for a vocabulary that lacks some bytes and for special tokens.
    Exhaustive,
}

/// Part of a token has been read, up to `text`, and has led to `state` within the calls at `calls`.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: Node<'a>,
    state: State<'a>,
    owed: u32,
    /// How many more times the rule that the search began in may tick, within its [reach](super::distances::Rule::reach).
    reach: u32,
    /// The bytes that may come next, after a call with a filter.
    filter: Option<ByteSet>,
    /// The innermost call that the token has entered, as an index into [`Search::returns`].
    calls: Option<usize>,
    /// The floor after all those calls.
    below: u32,
}

pub(super) struct Search<'a> {
    tables: &'a Tables,
    root: Node<'a>,
    pending: Vec<Cursor<'a>>,
    returns: Vec<Cursor<'a>>,
    /// The plan that the last search found.
    pub pieces: Vec<Piece>,
}

impl<'a> Search<'a> {
    pub fn new(tables: &'a Tables, vocabulary: &'a Vocabulary) -> Self {
        Self { tables, root: vocabulary.root(), pending: Vec::new(), returns: Vec::new(), pieces: Vec::new() }
    }

    /// The least floor that `effort` finds for `state`, with a first byte that `filter` lets through.
    pub fn best(
        &mut self,
        (state, owed, filter): (State<'a>, u32, Option<ByteSet>),
        effort: Effort,
        sheet: &Sheet,
        budget: &Budget,
    ) -> Result<u32, Exceeded> {
        self.returns.clear();
        self.pending.clear();
        let reach = if owed > 0 { sheet.distances.rule(state).reach } else { u32::MAX };
        self.pending.push(Cursor { text: self.root, state, owed, reach, filter, calls: None, below: 0 });
        let mut best: Option<(u32, Piece, Cursor<'a>)> = None;
        let mut seen = HashSet::default();
        let mut steps = match effort {
            Effort::Exhaustive => u32::MAX,
            _ if reach < self.root.height() => reach,
            _ if sheet.openness(state) > Openness::Number => QUICK_SEARCH + owed.min(self.root.height()),
            _ => QUICK_SEARCH,
        };
        while let Some(cursor) = self.pending.pop().filter(|_| steps > 0 && best.is_none_or(|best| best.0 > 1)) {
            let owing_ways = if cursor.owed > 0 { cursor.state.edge_count() + cursor.state.call_count() } else { 0 };
            budget.spend(WORK_PER_CURSOR + WORK_PER_OWING_WAY * owing_ways as usize)?;
            if effort == Effort::Exhaustive && !seen.insert((cursor.text.index, cursor.state.address, cursor.owed)) {
                continue;
            }
            steps -= 1;
            self.expand(cursor, effort, sheet, |first, tokens, after| {
                let floor = sheet.finish(after.state, after.owed).need.floor;
                let floor = floor.saturating_add(after.below).saturating_add(tokens);
                if floor < best.map_or(ENDLESS, |best| best.0) {
                    best = Some((floor, first, after));
                }
            });
        }
        let Some((floor, first, after)) = best else { return Ok(ENDLESS) };
        let rests = std::iter::successors(Some(after), |at| at.calls.map(|call| self.returns[call]));
        self.pieces.clear();
        self.pieces.push(first);
        self.pieces.extend(rests.map(|at| Piece::Plan(sheet.finish(at.state, at.owed).plan)));
        Ok(floor)
    }

    /// Queues the cursors that follow `cursor`. `offer` gets each piece that ends on the way, its tokens, and its end.
    fn expand(
        &mut self,
        cursor: Cursor<'a>,
        effort: Effort,
        sheet: &Sheet,
        mut offer: impl FnMut(Piece, u32, Cursor<'a>),
    ) {
        let (distances, Cursor { text, state, owed, filter, .. }) = (&sheet.distances, cursor);
        let distance = match filter {
            Some(filter) => distances.filtered_moves(state, owed, filter).map(|way| way.0).min().unwrap_or(ENDLESS),
            None => distances.rough(state, owed),
        };
        let queued = self.pending.len();
        let is_tried = |way: Way<'_>| match effort {
            Effort::Exhaustive => true,
            Effort::Longer if is_literal(way) => true,
            _ => distances.by_way(way, owed) <= distance,
        };
        for (way, left) in distances.moves(state, owed).filter(|&(way, _)| !way.edge.tests() && is_tried(way)) {
            let Some(reach) = cursor.reach.checked_sub((way.edge.ticks() && cursor.calls.is_none()).into()) else {
                continue;
            };
            let after = Cursor { state: way.edge.target(), owed: left, reach, filter: None, ..cursor };
            let Some(call) = way.call else {
                for text in continuations(text, way, filter, effort) {
                    text.tokens_here().first().inspect(|&&token| offer(Piece::Token(token), 1, after));
                    self.pending.extend((text.child_count() > 0).then_some(Cursor { text, ..after }));
                }
                continue;
            };
            if filter.is_some() {
                continue;
            } else if text.index == self.root.index {
                let callee = sheet.of_call(call);
                offer(Piece::Plan(callee.plan), callee.need.floor, after);
            }
            // A limited part is begun by a token of its own, with which its floor is known to fit in its limit.
            if effort != Effort::Exhaustive && self.tables.limited_part(state.body().number()).is_none() {
                let below = sheet.finish(after.state, left).need.floor.saturating_add(cursor.below);
                let (calls, filter) = (Some(self.returns.len()), call.is_filtered().then(|| call.first()));
                self.returns.push(after);
                let (state, owed) = (call.callee(), call.bounds().min);
                self.pending.push(Cursor { text, state, owed, reach, filter, calls, below });
            }
        }
        let may_return = state.accepts() && owed == 0 && state.guard().is_none();
        if let Some(call) = cursor.calls.filter(|_| may_return && filter.is_none()) {
            self.pending.push(Cursor { text, ..self.returns[call] });
        }
        // The cursor with the longest token below it goes first.
        self.pending[queued..].sort_by_key(|cursor| cursor.text.height());
    }
}

/// Whether `way` reads one of so few bytes that it is likely part of a literal.
pub(super) fn is_literal(way: Way<'_>) -> bool {
    (1..=3).contains(&way.width())
}

/// The children of `text` to try for an edge. Any of its bytes serves the rule alike, so a quick search takes three:
/// one that ends a token, and the two with the longest tokens below them.
fn continuations<'a>(text: Node<'a>, way: Way<'_>, filter: Option<ByteSet>, effort: Effort) -> SmallVec<[Node<'a>; 3]> {
    let children = || {
        let within = text.children_within(way.edge.low(), way.edge.high());
        within.filter(|(byte, _)| filter.is_none_or(|filter| filter.contains(*byte))).map(|child| child.1)
    };
    if effort == Effort::Exhaustive || is_literal(way) {
        return children().collect();
    }
    let mut tallest: [Option<Node<'_>>; 2] = [None; 2];
    for child in children() {
        if tallest[0].is_none_or(|second| child.height() > second.height()) {
            tallest[0] = Some(child);
            tallest.sort_by_key(|child| child.map(Node::height));
        }
    }
    let ends_token = |child: &Node<'_>| !child.tokens_here().is_empty();
    let another = if tallest.iter().flatten().any(ends_token) { None } else { children().find(ends_token) };
    another.into_iter().chain(tallest.into_iter().flatten()).collect()
}
