//! Walks a trie and a rule side by side.
//!
//! Byte edges are followed depth first. A call is not: the callee's split at that node is taken whole, and the walk
//! resumes at each of its exits. So under `"(" name ")"` the token `(x)` costs one step, one split of `name` that
//! other walks share, and one more step for the leftover `)`.

use std::sync::Arc;

use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::level::Level;
use super::outcome::Outcome;
use super::position::{Part, Position};
use super::reach::Reach;
use super::repeats::{self, Role};
use super::scan::{Pace, Scan};
use crate::Vocabulary;
use crate::memo::Split;
use crate::seen::Seen;
use crate::tables::{Call, Edge};
use crate::trie::Node;

/// A walk that comes to calls and forks more often than this is tangled.
const MOST_VISITS: u32 = 1_500;

/// Where a walk gets the splits of the rules that it calls, which may take other walks.
pub(super) trait Splits<'a> {
    fn vocabulary(&self) -> &'a Vocabulary;
    fn split(&self, from: Position<'a>, part: Part<'a>) -> &'a Split;
    /// Whether a walk may wait for another.
    fn may_nest(&self) -> bool;
    /// Counts the work of the mask.
    fn spend(&self, work: u64);
}

pub(super) struct Walk<'a, 'w, S> {
    splitter: &'w S,
    outcome: &'w mut Outcome<'a>,
    /// Tokens leave the rule only with one of these bytes.
    follow: ByteSet,
    stops_at_finish: bool,
    stops_at_test: bool,
    /// The part of the vocabulary that needs no walking.
    reach: Option<Reach>,
    /// Each with whether a test lay on the way.
    pending: SmallVec<[(Position<'a>, bool); 16]>,
    /// The walk is still within the distinct item that it began in.
    is_in_item: bool,
    /// The depth of the nodes that the first byte leads to.
    first_depth: u32,
    /// What lies past that item, and waits until the item is done.
    past_item: Vec<(Position<'a>, bool)>,
    /// Paths that part may meet again, so each position after a fork or a call is taken once.
    seen: Seen<(u64, u32, Bounds, bool)>,
}

impl<'a, 'w, S: Splits<'a>> Walk<'a, 'w, S> {
    /// Adds to `outcome` what the rule does with `part` of the tokens at `from`.
    pub fn run(splitter: &'w S, from: Position<'a>, part: Part<'a>, follow: ByteSet, outcome: &'w mut Outcome<'a>) {
        let stops_at_finish = matches!(part, Part::ShortOfFinish);
        let first = if let Part::Called(call) = part { Some(call.first()) } else { None };
        let mut reach = None;
        if !from.has_few_tokens() {
            let find = || Reach::of(from.state, from.bounds, follow, stops_at_finish).inspect(|_| splitter.spend(500));
            (reach, outcome.accepted.fresh) =
                Reach::at(from.node, first.unwrap_or(ByteSet::ALL), splitter.vocabulary(), find).unzip();
        }

        let earlier_exits = outcome.exits.len();
        let mut walk = Self {
            splitter,
            outcome,
            follow,
            stops_at_finish,
            reach,
            pending: SmallVec::new(),
            stops_at_test: matches!(part, Part::ShortOfTest),
            is_in_item: matches!(part, Part::InItem),
            first_depth: from.node.depth() + 1,
            past_item: Vec::new(),
            seen: Seen::after(64),
        };
        match first {
            // The callee of a filtered call is a leaf that does not accept at its start.
            Some(_) => walk.read_bytes(from, first, false),
            None => walk.visit(from, false),
        }
        let mut visits = 0;
        while let Some((position, unsure)) = walk.pending.pop().or_else(|| walk.leave_item()) {
            visits += 1;
            walk.outcome.is_tangled |= visits > MOST_VISITS;
            if walk.outcome.is_given_up() {
                return;
            }
            walk.visit(position, unsure);
        }

        let exits = &mut walk.outcome.exits;
        if earlier_exits == 0 && exits.len() > 1 {
            exits.sort_unstable_by_key(|&(node, unsure)| (node.id(), unsure));
            exits.dedup_by_key(|(node, _)| node.id());
        }
    }

    fn leave_item(&mut self) -> Option<(Position<'a>, bool)> {
        self.is_in_item = false;
        self.past_item.pop()
    }

    /// Has `at` visited later, without trust in any claim.
    fn defer(&mut self, at: Position<'a>, unsure: bool) {
        if self.is_in_item { self.past_item.push((at, unsure)) } else { self.pending.push((at, unsure)) }
    }

    #[inline]
    fn visit(&mut self, at: Position<'a>, unsure: bool) {
        self.splitter.spend(4);
        self.leave(at, unsure);
        if at.state.call_count() > 0 {
            self.visit_calling(at, unsure);
        } else if at.state.edge_count() > 0 {
            self.read_bytes(at, None, unsure);
        }
    }

    #[inline]
    fn leave(&mut self, at: Position<'a>, unsure: bool) {
        if at.state.accepts() && at.bounds.min == 0 && at.node.has_child_in(&self.follow) {
            self.outcome.exits.push((at.node, unsure || at.state.guard().is_some()));
        }
    }

    fn visit_calling(&mut self, mut at: Position<'a>, unsure: bool) {
        if !self.splitter.may_nest() {
            self.outcome.is_tangled = true;
            return;
        }
        if let Some(call) = at.covered_call() {
            // Only the tokens that would finish the leaf can tell this state from it.
            let split = self.splitter.split(Position { state: call.callee(), ..at }, Part::ShortOfFinish);
            let Some((finishers, _)) = self.outcome.include(split, unsure).next() else { return };
            at.node = finishers;
        }
        self.read_bytes(at, None, unsure);
        let next_bytes = at.node.child_bytes();
        for call in at.state.calls().filter(|call| call.first().intersects(&next_bytes)) {
            let is_trusted = self.is_in_item && matches!(Role::of(call.edge(), false), Role::Claims { .. });
            if is_trusted {
                self.outcome.trusted_bytes |= call.first();
            }
            self.call(at, call, unsure || call.edge().tests() && !is_trusted);
        }
    }

    /// Follows byte edges from `from`, for the bytes of `first`, down to the states that call.
    fn read_bytes(&mut self, from: Position<'a>, first: Option<ByteSet>, from_is_unsure: bool) {
        let vocabulary = self.splitter.vocabulary();
        let reach = self.reach.filter(|_| Arc::ptr_eq(from.node.trie, vocabulary.root().trie));
        let mut pace = Pace::below(from.node);
        let mut level = Level::new(from, from_is_unsure);
        let mut above = SmallVec::<[Level<'a>; 8]>::new();
        loop {
            let Some((byte, child, edge)) = level.next_step() else {
                let Some(parent) = above.pop() else { return self.splitter.spend(pace.descents()) };
                level = parent;
                continue;
            };
            if reach.is_some_and(|reach| reach.settles(child, vocabulary))
                || first.is_some_and(|first| level.is_top && !first.contains(byte))
            {
                continue;
            }
            if level.state.forks() {
                // Each way through a fork may walk the whole subtree.
                if !pace.allows(child.tokens_below().len(), child) {
                    return self.scan(from, first, from_is_unsure);
                }
                level.state.edges_for(byte).for_each(|edge| self.fork(child, edge, level.bounds, level.unsure));
            } else if let Some((next, unsure)) = self.read(child, edge, level.bounds, level.unsure) {
                if next.state.call_count() > 0 {
                    self.pending.push((next, unsure));
                    continue;
                }
                if !pace.allows(1, child) {
                    return self.scan(from, first, from_is_unsure);
                }
                self.leave(next, unsure);
                if self.outcome.is_given_up() {
                    return;
                }
                if !level.is_done() {
                    above.push(level);
                }
                level = Level { is_top: false, ..Level::new(next, unsure) };
            }
        }
    }

    /// Does all that [`read_bytes`](Self::read_bytes) would. What that found so far is found again, which is harmless.
    #[inline(never)]
    fn scan(&mut self, from: Position<'a>, first: Option<ByteSet>, unsure: bool) {
        let Self { follow, stops_at_finish, is_in_item, .. } = *self;
        let first = first.unwrap_or(ByteSet::ALL);
        self.splitter.spend(from.node.tokens_below().len() as u64 / 4);
        let mut scan = Scan {
            outcome: self.outcome,
            follow,
            first,
            stops_at_finish,
            is_in_item,
            first_depth: self.first_depth,
            stops_at_test: self.stops_at_test,
            past_item: &mut self.past_item,
            handed_back: Vec::new(),
        };
        scan.run(from, unsure, self.splitter.vocabulary().mask_words());
        for (position, unsure) in scan.handed_back {
            if self.is_new(position, unsure) {
                self.pending.push((position, unsure));
            }
        }
    }

    /// Takes the tokens that end at `child`, and returns the position of any that go on.
    #[inline(always)]
    fn read(&mut self, child: Node<'a>, edge: Edge<'a>, bounds: Bounds, unsure: bool) -> Option<(Position<'a>, bool)> {
        let next = Position { node: child, state: edge.target(), bounds: edge.count(bounds)? };
        let role = if self.is_in_item { Role::of(edge, child.depth() == self.first_depth) } else { Role::Passes };
        let is_trusted = matches!(role, Role::Claims { .. });
        if is_trusted {
            self.outcome.trusted_bytes |= edge.bytes();
        }
        let unsure = unsure || edge.tests() && !is_trusted;
        if self.stops_at_finish && next.state.accepts() || self.stops_at_test && edge.tests() {
            self.outcome.exits.push((child, unsure));
            return None;
        }
        self.outcome.tokens(unsure).add_tokens(child.tokens_here());
        if let Role::Other = role {
            self.past_item.push((next, unsure));
            return None;
        }
        (child.child_count() > 0).then_some((next, unsure))
    }

    #[inline(never)]
    fn fork(&mut self, child: Node<'a>, edge: Edge<'a>, bounds: Bounds, unsure: bool) {
        if let Some((next, unsure)) = self.read(child, edge, bounds, unsure)
            && self.is_new(next, unsure)
        {
            self.pending.push((next, unsure));
        }
    }

    fn call(&mut self, at: Position<'a>, call: Call<'a>, unsure: bool) {
        let Some(bounds) = call.edge().count(at.bounds).filter(|_| !self.outcome.is_tangled) else { return };
        let resumed = |node| Position { node, state: call.edge().target(), bounds };
        let entry = Position { node: at.node, state: call.callee(), bounds: call.bounds() };
        let leaves_some_out = call.is_filtered() && {
            let left_out = at.node.child_bytes() - call.first();
            left_out.iter().any(|byte| entry.state.edge_for(byte).is_some())
        };
        let part = if leaves_some_out { Part::Called(call) } else { Part::All };

        let callee = entry.state.body();
        if self.is_in_item && at.node.depth() + 1 == self.first_depth && repeats::leads_to_item(call) {
            for (node, unsure) in self.outcome.include(self.splitter.split(entry, Part::All), unsure) {
                let exits = self.outcome.include(self.splitter.split(resumed(node), Part::InItem), unsure);
                self.outcome.exits.extend(exits);
            }
        } else if !unsure && at.has_few_tokens() && callee.fingerprint().is_some() {
            let own_exits = self.outcome.exits.len();
            Walk::run(self.splitter, entry, part, callee.follow(), self.outcome);
            while self.outcome.exits.len() > own_exits
                && let Some((node, unsure)) = self.outcome.exits.pop()
            {
                if self.is_new(resumed(node), unsure) {
                    self.defer(resumed(node), unsure);
                }
            }
        } else {
            for (node, unsure) in self.outcome.include(self.splitter.split(entry, part), unsure) {
                self.resume(resumed(node), unsure);
            }
        }
    }

    fn resume(&mut self, at: Position<'a>, unsure: bool) {
        if self.outcome.is_tangled || !self.is_new(at, unsure) {
            return;
        }
        if at.has_few_tokens() || at.state.edge_count() + at.state.call_count() == 0 {
            self.defer(at, unsure);
        } else {
            let exits = self.outcome.include(self.splitter.split(at, Part::All), unsure);
            self.outcome.exits.extend(exits);
        }
    }

    #[inline]
    fn is_new(&mut self, at: Position<'a>, unsure: bool) -> bool {
        self.seen.admits((at.node.id(), at.state.address, at.bounds, unsure))
    }
}
