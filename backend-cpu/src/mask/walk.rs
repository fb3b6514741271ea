//! Walks a trie and a rule side by side.
//!
//! Byte edges are followed breadth first. A call is not: the callee's split at that node is taken whole, and the walk
//! resumes at each of its exits. So under `"(" name ")"` the token `(x)` costs one step, one split of `name` that
//! other walks share, and one more step for the leftover `)`.

use std::sync::Arc;

use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::outcome::Outcome;
use super::position::{Part, Position};
use super::precedents;
use super::reach::Reach;
use super::repeats::{self, Role};
use super::scan::Scan;
use super::stretch::Stretch;
use super::traverse::Frontier;
use crate::Vocabulary;
use crate::layout::END;
use crate::memo::{Precedent, Split};
use crate::seen::Seen;
use crate::tables::{Body, Call, Edge};
use crate::trie::Node;

/// A walk that comes to calls and forks more often than this is tangled.
const MOST_VISITS: u32 = 1_500;
/// A walk gives way to a scan once it has met this many nodes, and one for every few tokens that a scan would pass.
const FEWEST_NODES_JUDGED: usize = 1_000;
const TOKENS_A_NODE: usize = 14;

/// Where a walk gets the splits of the rules that it calls, which may take other walks.
pub(super) trait Splits<'a> {
    fn vocabulary(&self) -> &'a Vocabulary;
    fn split(&self, from: Position<'a>, part: Part<'a>) -> &'a Split;
    /// The split of the distinct item at `from` up to its claim, and the edge of that, if all items of its shape share it.
    fn inside_of_item(&self, from: Position<'a>) -> Option<(&'a Split, Edge<'a>)>;
    /// The passes that were made for a vast leaf.
    fn precedents(&self, leaf: Body<'a>) -> Arc<[Precedent]>;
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
    stops_at_claim: bool,
    /// The part of the vocabulary that needs no walking.
    reach: Option<Reach>,
    /// What settles subtrees of the vocabulary's trie in a vast leaf, where there is no reach.
    precedents: Option<Arc<[Precedent]>>,
    /// The latest that was searched for, with its state and count. Neighbours in the trie mostly share it.
    stretch: (u32, Bounds, Stretch),
    may_scan: bool,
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
        let earlier_exits = outcome.exits.len();
        let mut walk = Self {
            splitter,
            outcome,
            follow,
            stops_at_finish,
            reach: None,
            precedents: None,
            stretch: (END, Bounds::ANY, Stretch::default()),
            may_scan: true,
            pending: SmallVec::new(),
            stops_at_claim: matches!(part, Part::UpToClaim),
            is_in_item: matches!(part, Part::InItem),
            first_depth: from.node.depth() + 1,
            past_item: Vec::new(),
            seen: Seen::after(64),
        };
        if !(walk.is_in_item && walk.skips_item(from, false)) {
            if !from.has_few_tokens() {
                walk.find_short_cut(from, first, matches!(part, Part::All | Part::Called(_) | Part::InItem));
            }
            match first {
                // The callee of a filtered call is a leaf that does not accept at its start.
                Some(_) => walk.read_bytes(from, first, false),
                None => walk.visit(from, false),
            }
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

    fn find_short_cut(&mut self, from: Position<'a>, first: Option<ByteSet>, is_plain: bool) {
        let (splitter, body, vocabulary) = (self.splitter, from.state.body(), self.splitter.vocabulary());
        if is_plain && body.is_vast_text() && vocabulary.holds(from.node) && precedents::hold_under(from.bounds, body) {
            self.precedents = Some(splitter.precedents(body)).filter(|passes| !passes.is_empty());
        }
        if self.precedents.is_some() {
            self.may_scan = false;
            return splitter.spend(from.node.tokens_below().len() as u64 / 64);
        }
        let find =
            || Reach::of(from.state, from.bounds, self.follow, self.stops_at_finish).inspect(|_| splitter.spend(500));
        if let Some((reach, mask)) = Reach::at(from.node, first.unwrap_or(ByteSet::ALL), vocabulary, find) {
            (self.reach, self.outcome.accepted.fresh) = (Some(reach), Some(mask));
        }
    }

    /// Takes the item at `at` whole, if the vocabulary has its split, and goes on after its claim.
    #[inline(never)]
    fn skips_item(&mut self, at: Position<'a>, unsure: bool) -> bool {
        let shared = (!at.has_few_tokens()).then(|| self.splitter.inside_of_item(at)).flatten();
        let Some((inside, claim)) = shared else { return false };
        // Nothing inside ticks, so the count that lets the item go on here does so everywhere in it.
        let Some(bounds) = claim.count(at.bounds) else { return false };
        for (node, unsure) in self.outcome.include(inside, unsure) {
            self.resume(Position { node, state: claim.target(), bounds }, unsure);
        }
        true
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
        let has_classes = vocabulary.holds(from.node);
        let reach = self.reach.filter(|_| has_classes);
        let is_open = |child| reach.is_none_or(|reach| !reach.settles(child, vocabulary));
        let mut frontier = Frontier::new(from.node);
        let fetch = |node: Node<'a>| {
            let token = node.tokens_here_and_below().first().copied().unwrap_or(0);
            token ^ if reach.is_some() { vocabulary.classes.fetch_subtrees(node) } else { 0 }
        };
        let (mut at, mut unsure, mut wanted, mut stretch) = (from, from_is_unsure, first, Stretch::default());
        // Each way through a fork may walk the whole subtree.
        let (mut forked, mut taken_whole, mut most_nodes, waiting) = (0, 0, None, self.pending.len());
        loop {
            if has_classes && stretch.is_too_short_for(at.node) {
                stretch = self.stretch_at(at);
            }
            at.for_each_step(is_open, |byte, child, edge| {
                if wanted.is_some_and(|first| !first.contains(byte)) {
                } else if stretch.takes_all_of(byte, child, vocabulary) {
                    taken_whole += 1;
                    self.outcome.tokens(unsure).add_many(child.tokens_here_and_below());
                } else if at.state.forks() {
                    forked += child.tokens_below().len();
                    at.state.edges_for(byte).for_each(|edge| self.fork(child, edge, at.bounds, unsure));
                } else if let Some((next, unsure)) = self.read(child, edge, at.bounds, unsure) {
                    let begins_item = self.is_in_item && repeats::begins(&edge);
                    frontier.push(child, (next.state.address, next.bounds, unsure, begins_item, stretch.after(byte)));
                }
            });
            wanted = None;
            let met = frontier.pushed + forked;
            if met > FEWEST_NODES_JUDGED
                && self.may_scan
                && met > *most_nodes.get_or_insert_with(|| FEWEST_NODES_JUDGED + tokens_begun(from) / TOKENS_A_NODE)
            {
                self.forget_pending(waiting);
                return self.scan(from, first, from_is_unsure);
            }
            (at, unsure, stretch) = loop {
                let Some((node, (state, bounds, unsure, begins_item, stretch))) = frontier.pop(fetch) else {
                    return self.splitter.spend((frontier.pushed + taken_whole) as u64 / 3);
                };
                self.outcome.tokens(unsure).add_tokens(node.tokens_here());
                let at = Position { node, state: from.state.other(state), bounds };
                if node.child_count() == 0 {
                } else if at.state.call_count() > 0 {
                    self.pending.push((at, unsure));
                } else if !(begins_item && self.skips_item(at, unsure)
                    || self.precedents.is_some() && !unsure && self.follows_precedent(at))
                {
                    break (at, unsure, stretch);
                }
            };
            self.leave(at, unsure);
            if self.outcome.is_given_up() {
                return;
            }
        }
    }

    #[inline]
    fn stretch_at(&mut self, Position { state, bounds, .. }: Position<'a>) -> Stretch {
        if (self.stretch.0, self.stretch.1) != (state.address, bounds) {
            self.stretch = (state.address, bounds, Stretch::of(state, bounds, self.stops_at_finish));
        }
        self.stretch.2
    }

    /// Drops the positions from `first` on, which a scan is about to come to again.
    fn forget_pending(&mut self, first: usize) {
        self.pending.truncate(first);
        self.seen.restart(0);
    }

    #[inline]
    fn follows_precedent(&mut self, at: Position<'a>) -> bool {
        let mask =
            self.outcome.accepted.fresh.get_or_insert_with(|| vec![0; self.splitter.vocabulary().mask_words()].into());
        self.precedents.as_deref().is_some_and(|passes| precedents::settle(passes, at, mask))
    }

    /// Does all that [`read_bytes`](Self::read_bytes) would. What that found so far is found again, which is harmless.
    #[inline(never)]
    fn scan(&mut self, from: Position<'a>, first: Option<ByteSet>, unsure: bool) {
        let Self { follow, stops_at_finish, is_in_item, .. } = *self;
        self.splitter.spend(tokens_begun(from) as u64 / 8);
        let mut scan = Scan {
            outcome: self.outcome,
            follow,
            first: first.unwrap_or(ByteSet::ALL),
            stops_at_finish,
            is_in_item,
            first_depth: self.first_depth,
            stops_at_claim: self.stops_at_claim,
            past_item: &mut self.past_item,
            handed_back: Vec::new(),
        };
        if !scan.run(from, unsure, self.splitter.vocabulary().mask_words()) {
            self.may_scan = false;
            return self.read_bytes(from, first, unsure);
        }
        for (position, unsure) in scan.handed_back {
            if self.is_new(position, unsure) {
                self.pending.push((position, unsure));
            }
        }
    }

    /// The position at `child`, if its tokens are the caller's to take and to follow. Else it deals with them itself.
    #[inline(always)]
    fn read(&mut self, child: Node<'a>, edge: Edge<'a>, bounds: Bounds, unsure: bool) -> Option<(Position<'a>, bool)> {
        let next = Position { node: child, state: edge.target(), bounds: edge.count(bounds)? };
        let role = if self.is_in_item { Role::of(edge, child.depth() == self.first_depth) } else { Role::Passes };
        let is_last = self.stops_at_claim && edge.tests();
        let is_trusted = is_last || matches!(role, Role::Claims { .. });
        if is_trusted {
            self.outcome.trusted_bytes |= edge.bytes();
        }
        let unsure = unsure || edge.tests() && !is_trusted;
        if self.stops_at_finish && next.state.accepts() {
            self.outcome.exits.push((child, unsure));
            return None;
        }
        if !is_last && !matches!(role, Role::Other) {
            return Some((next, unsure));
        }
        self.outcome.tokens(unsure).add_tokens(child.tokens_here());
        if is_last {
            self.outcome.exits.extend((child.child_count() > 0).then_some((child, unsure)));
        } else {
            self.past_item.push((next, unsure));
        }
        None
    }

    #[inline(never)]
    fn fork(&mut self, child: Node<'a>, edge: Edge<'a>, bounds: Bounds, unsure: bool) {
        let Some((next, unsure)) = self.read(child, edge, bounds, unsure) else { return };
        self.outcome.tokens(unsure).add_tokens(child.tokens_here());
        if child.child_count() > 0 && self.is_new(next, unsure) {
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

/// How many tokens at `from` begin with a byte that an edge reads.
fn tokens_begun(from: Position<'_>) -> usize {
    let mut tokens = 0;
    from.for_each_step(|_| true, |_, child, _| tokens += child.tokens_below().len());
    tokens
}
