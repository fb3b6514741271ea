//! Finds the dearest way through the closed choices that each node still owes.
//!
//! The tables do not say what is an enum and what is optional, so the shape of the automaton decides. The dearest way
//! leaves out three kinds of move:
//!
//! - In an [open](Openness) state, all but the shortest. Entering such a state adds a text's share, or a number's digits.
//! - A *detour*: a move that makes more calls than the shortest finish, and then writes that finish anyway. After
//!   `{"a":1`, the text `,"b":2}` ends in the shortest finish `}`, so `b` is optional. After `{"kind":"`, the text
//!   `pair","x":1,"y":2}` does not end in `one"}`, so it is a branch of a union.
//! - A move that would close a cycle. A cycle of calls is gone round once.
//!
//! The way is counted as a model would write it, with the longest token each time and none across a call.

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded, special};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::SmallVec;

use super::distances::Distances;
use super::openness::WIDE;
use super::plans::fewest_tokens;
use super::price::{ENDLESS, Need};
use super::sheet::{Openness, Sheet};
use super::way::Way;
use crate::Vocabulary;
use crate::tables::{Call, State};
use crate::trie::Node;

/// The dearest way is counted in quarters of a token, which is about one byte of prose.
const TOKEN: u32 = 4;
/// A usual number has up to these digits.
const DIGITS: &[u8] = b"123456789012";
/// A tick in open text lowers the rank by more than the longest escape raises it.
const RANK_OF_TICK: u32 = 16;
/// Longer tokens are not looked for.
const LONGEST_WORD: u32 = 32;

/// A node of the group at hand.
struct Stop<'a> {
    state: State<'a>,
    owed: u32,
    /// The first move of its shortest finish, unless it accepts.
    shortest: Option<Move<'a>>,
    /// How many moves that finish has, and how many of them are calls.
    length: u32,
    calls: u32,
    /// The moves that the dearest way may take.
    kept: SmallVec<[Move<'a>; 1]>,
}

#[derive(Clone, Copy)]
struct Move<'a> {
    way: Way<'a>,
    /// The position of the next stop.
    to: usize,
}

/// The position of a stop, a move that its dearest way may take, and the stop that this calls within the group.
type Kept<'a> = (usize, Move<'a>, Option<usize>);

/// The dearest way from one node.
#[derive(Clone, Copy, Default)]
struct Dearest {
    quarters: u32,
    texts: u32,
    rank: u32,
    has_choice: bool,
}

pub(super) struct Reserver<'a> {
    root: Node<'a>,
    /// The quarters of a usual number.
    number: u32,
    /// By node, once it is known.
    dearest: Vec<Option<Dearest>>,
    /// The first round of a recursive group, during its second.
    first_round: HashMap<usize, Dearest>,
    stops: Vec<Stop<'a>>,
}

impl<'a> Reserver<'a> {
    pub fn new(distances: &Distances, vocabulary: &'a Vocabulary) -> Self {
        let number = TOKEN * fewest_tokens(DIGITS, vocabulary).map_or(DIGITS.len(), |tokens| tokens.len()) as u32;
        let dearest = vec![None; distances.node_count()];
        Self { root: vocabulary.root(), number, dearest, first_round: HashMap::default(), stops: Vec::new() }
    }

    /// Completes the needs of `nodes`, which are those of one group by rising distance, and have their floors.
    pub fn run(&mut self, nodes: &[(State<'a>, u32)], sheet: &mut Sheet, budget: &Budget) -> Result<(), Exceeded> {
        let node_of = |&(state, owed): &(State<'_>, u32)| sheet.distances.node(state.address, owed);
        let positions: HashMap<usize, usize> = nodes.iter().map(node_of).zip(0..).collect();
        let position = |state: State<'_>, owed| {
            positions.get(&node_of(&(state, owed))).copied().filter(|_| owed < sheet.distances.rule(state).rows)
        };
        let moves = |state, owed| {
            let ways = sheet.distances.moves(state, owed).filter(|&(way, _)| sheet.distances.length(way) != ENDLESS);
            ways.filter_map(|(way, left)| Some(Move { way, to: position(way.edge.target(), left)? }))
        };
        self.stops.clear();
        for &(state, owed) in nodes {
            budget.spend(32 + 8 * (state.edge_count() + state.call_count()) as usize)?;
            let distance = sheet.distances.rough(state, owed);
            let shortest = moves(state, owed).find(|step| sheet.distances.by_way(step.way, owed) == distance);
            let (length, calls) = shortest.map_or((0, 0), |step| self.counts(step));
            self.stops.push(Stop { state, owed, shortest, length, calls, kept: SmallVec::new() });
        }
        let mut kept = Vec::with_capacity(nodes.len());
        for (at, &(state, owed)) in nodes.iter().enumerate() {
            for step in moves(state, owed) {
                if self.is_kept(&self.stops[at], step, sheet, budget)? {
                    kept.push((at, step, step.way.call.and_then(|call| position(call.callee(), call.bounds().min))));
                }
            }
        }
        self.settle_all(&kept, sheet, budget)?;
        if kept.iter().all(|(.., callee)| callee.is_none()) {
            return Ok(());
        }
        // That has left out `{"not": …}` beside `true`, since its way leads through itself. A second round takes it. There a
        // call back goes by the first round, so that no cycle of calls is left.
        for (state, owed) in nodes {
            let node = sheet.distances.node(state.address, *owed);
            self.first_round.extend(self.dearest[node].take().map(|dearest| (node, dearest)));
        }
        for (_, step, callee) in &mut kept {
            callee.take_if(|_| step.way.call.is_some_and(|call| calls_back(call, sheet)));
        }
        self.settle_all(&kept, sheet, budget)?;
        self.first_round.clear();
        Ok(())
    }

    /// Settles the stops by their `kept` moves, each after those that it leads to.
    fn settle_all(&mut self, kept: &[Kept<'a>], sheet: &mut Sheet, budget: &Budget) -> Result<(), Exceeded> {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.stops.len(), kept.len());
        let indices: Vec<NodeIndex> = self.stops.iter().map(|_| graph.add_node(())).collect();
        self.stops.iter_mut().for_each(|stop| stop.kept.clear());
        for &(at, step, callee) in kept {
            graph.extend_with_edges(callee.into_iter().chain([step.to]).map(|to| (indices[at], indices[to])));
            self.stops[at].kept.push(step);
        }
        for mut cycle in kosaraju_scc(&graph) {
            // Within a cycle the nearest stops go first, so the shortest move always leads to one that is known.
            cycle.sort_unstable();
            for at in cycle.into_iter().map(NodeIndex::index) {
                self.settle(at, sheet, budget)?;
            }
        }
        Ok(())
    }

    /// How many moves and how many calls the shortest finish by `step` has.
    fn counts(&self, step: Move<'_>) -> (u32, u32) {
        let next = &self.stops[step.to];
        (next.length + 1, next.calls + u32::from(step.way.call.is_some()))
    }

    fn is_kept(&self, stop: &Stop<'a>, step: Move<'a>, sheet: &Sheet, budget: &Budget) -> Result<bool, Exceeded> {
        if stop.shortest.is_some_and(|shortest| shortest.way.edge.is(step.way.edge)) {
            return Ok(true);
        } else if sheet.openness(stop.state) != Openness::Closed || step.way.first_bytes().contains(special::OPEN) {
            return Ok(false);
        }
        let (length, calls) = self.counts(step);
        // Free text that may be empty, such as an answer after a thought, is still owed its share.
        let begins_prose = |way: Way<'_>| way.width() >= WIDE && sheet.openness(way.edge.target()) == Openness::Prose;
        let is_prose = step.way.call.is_some_and(|call| Way::all(call.callee()).any(begins_prose));
        if is_gap(step.way) || is_prose || calls <= stop.calls || length <= stop.length {
            return Ok(true);
        }
        // A closing bracket may have moved into the last callee, so any further call before it counts as optional.
        let is_start = stop.state.address == stop.state.body().start().address;
        if !is_start && stop.length == 1 && stop.calls == 0 {
            return Ok(false);
        }
        let path = |first| std::iter::successors(first, |step: &Move<'a>| self.stops[step.to].shortest);
        let mut compared = (length - stop.length) as usize;
        for (own, other) in path(stop.shortest).zip(path(Some(step)).skip(compared)) {
            compared += 1;
            if symbol(own.way) != symbol(other.way) {
                return budget.spend(compared).map(|()| true);
            } else if own.to == other.to {
                break;
            }
        }
        budget.spend(compared).map(|()| false)
    }

    fn known(&self, at: usize, sheet: &Sheet) -> Option<Dearest> {
        self.dearest[sheet.distances.node(self.stops[at].state.address, self.stops[at].owed)]
    }

    /// The dearest way through a callee, unless that lies on a cycle with the caller and is not known yet.
    fn of_call(&self, call: Call<'_>, sheet: &Sheet) -> Option<Dearest> {
        let (start, owed, need) = (call.callee(), call.bounds().min, sheet.of_call(call).need);
        let is_plain = sheet.distances.is_listed(start, owed) && owed < sheet.distances.rule(start).rows;
        if !is_plain {
            let quarters = need.floor.saturating_add(need.choices).saturating_mul(TOKEN);
            return Some(Dearest { quarters, texts: need.texts, rank: need.rank.max(1), has_choice: need.choices > 0 });
        }
        let node = sheet.distances.node(start.address, owed);
        let own = self.first_round.get(&node).copied().filter(|_| calls_back(call, sheet)).or(self.dearest[node])?;
        Some(self.entering(Openness::Closed, sheet.openness(start), own))
    }

    /// The dearest way of a state, as one with the openness `from` comes to it.
    fn entering(&self, from: Openness, to: Openness, way: Dearest) -> Dearest {
        match (from, to) {
            (Openness::Closed, Openness::Number) => {
                Dearest { quarters: way.quarters.saturating_add(self.number), has_choice: true, ..way }
            }
            (Openness::Closed | Openness::Number, Openness::Word | Openness::Prose) => {
                Dearest { texts: way.texts.saturating_add(1), has_choice: true, ..way }
            }
            _ => way,
        }
    }

    fn after(&self, from: usize, step: Move<'_>, sheet: &Sheet) -> Option<Dearest> {
        let [from, to] = [from, step.to].map(|at| sheet.openness(self.stops[at].state));
        Some(self.entering(from, to, self.known(step.to, sheet)?))
    }

    /// Finds the dearest way from the stop at `at`, by those of its moves that lead to known stops.
    fn settle(&mut self, at: usize, sheet: &mut Sheet, budget: &Budget) -> Result<(), Exceeded> {
        let (state, owed, openness) = (self.stops[at].state, self.stops[at].owed, sheet.openness(self.stops[at].state));
        let (mut dearest, mut kept) = (Dearest::default(), SmallVec::new());
        let mut options = u32::from(state.accepts() && owed == 0);
        for &step in &self.stops[at].kept {
            let Some(mut rest) = self.after(at, step, sheet) else { continue };
            let mut first = Dearest { quarters: TOKEN, rank: 1, has_choice: step.way.width() > 1, texts: 0 };
            match step.way.call {
                // A gap takes no token, since it mostly joins the next. It has a rank, so that it is never refused.
                Some(_) if is_gap(step.way) => first.quarters = 0,
                Some(call) => {
                    let Some(callee) = self.of_call(call, sheet).filter(|it| it.quarters != ENDLESS) else { continue };
                    first = callee;
                }
                None if openness == Openness::Prose && owed > 0 => (first.quarters, first.rank) = (1, RANK_OF_TICK),
                None if step.way.width() >= WIDE => {}
                None => {
                    let by_byte = TOKEN.saturating_add(rest.quarters);
                    (first.quarters, rest.quarters) = (0, self.read(at, step, (self.root, 0), by_byte, sheet, budget)?);
                }
            }
            options += u32::from(!is_gap(step.way));
            dearest = Dearest {
                quarters: dearest.quarters.max(first.quarters.saturating_add(rest.quarters)),
                texts: dearest.texts.max(first.texts.saturating_add(rest.texts)),
                rank: dearest.rank.max(first.rank.saturating_add(rest.rank)),
                has_choice: dearest.has_choice || first.has_choice || rest.has_choice || options > 1,
            };
            kept.push(step);
        }
        self.stops[at].kept = kept;
        let node = sheet.distances.node(state.address, owed);
        self.dearest[node] = Some(dearest);

        // A tokenizer does not always take the longest token, hence the margin.
        let (tokens, need) = (dearest.quarters.div_ceil(TOKEN), &mut sheet.finishes[node].need);
        // Where the floor depends on registers, it is hardly below a token for each call and for each long word.
        let floor = if need.floor == ENDLESS { self.stops[at].calls + self.stops[at].length / 8 } else { need.floor };
        let choices = if dearest.has_choice { tokens.saturating_sub(floor) + tokens / 16 + 2 } else { 0 };
        *need = Need { choices, texts: dearest.texts, rank: dearest.rank, ..*need };
        Ok(())
    }

    /// The most quarters that the way takes if a token that has come to `text` goes on by `step` as far as it can.
    /// `ended` is what the way takes if the token ends where it last could.
    fn read(
        &self,
        from: usize,
        step: Move<'_>,
        (text, depth): (Node<'_>, u32),
        ended: u32,
        sheet: &Sheet,
        budget: &Budget,
    ) -> Result<u32, Exceeded> {
        budget.spend(4)?;
        let (next, rest) = (&self.stops[step.to], self.after(from, step, sheet).unwrap_or_default().quarters);
        let mut most = 0;
        for byte in step.way.edge.low()..=step.way.edge.high() {
            let Some(text) = text.child(byte) else {
                most = most.max(ended);
                continue;
            };
            let ended = if text.tokens_here().is_empty() { ended } else { TOKEN.saturating_add(rest) };
            let goes_on = depth < LONGEST_WORD && sheet.openness(next.state) != Openness::Number;
            if next.kept.is_empty() || next.state.accepts() {
                most = most.max(ended);
            }
            for &later in &next.kept {
                let is_read = goes_on && (1..WIDE).contains(&later.way.width());
                let by_later = is_read.then(|| self.read(step.to, later, (text, depth + 1), ended, sheet, budget));
                most = most.max(by_later.transpose()?.unwrap_or(ended));
            }
        }
        Ok(most)
    }
}

/// Whether `call` goes to a rule that can be as short as its own. Every cycle of calls has such a one.
fn calls_back(call: Call<'_>, sheet: &Sheet) -> bool {
    sheet.distances.rough(call.callee(), 0) <= sheet.distances.rough(call.edge().source().body().start(), 0)
}

/// Whether `way` calls a rule of white space.
fn is_gap(way: Way<'_>) -> bool {
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let reads_space = |state: State<'_>| state.call_count() == 0 && state.first_bytes().iter().all(is_space);
    way.call.is_some_and(|call| call.callee().body().states().all(reads_space))
}

/// What `way` reads, in a form that compares.
fn symbol(way: Way<'_>) -> (u32, u8, u8) {
    way.call.map_or((0, way.edge.low(), way.edge.high()), |call| (call.callee().address, 0, 0))
}
