//! Walks a trie and a rule side by side.

use std::sync::Arc;

use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::reach::Reach;
use super::split::{Bitmap, Split, TokenSet};
use super::splitter::{Part, Splitter};
use crate::seen::Seen;
use crate::tables::{Call, Edge, State};
use crate::vocabulary::trie::Node;

/// Walking this few tokens is quicker than keeping their split.
const FEW_TOKENS: usize = 24;
/// Walks nest no deeper, to spare the thread's stack. The interpreter takes over from there.
const DEEPEST_NESTING: u32 = 40;

/// The tokens below `node`, about to be read from `state`.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    pub node: Node<'a>,
    pub state: State<'a>,
    pub bounds: Bounds,
}

/// A [`TokenSet`] in the making.
#[derive(Default)]
pub(super) struct Gathered<'a> {
    pub fresh: Option<Box<[u32]>>,
    pub bitmaps: SmallVec<[&'a Arc<Bitmap>; 8]>,
    pub list: SmallVec<[u32; 256]>,
}

impl<'a> Gathered<'a> {
    #[inline]
    fn add_tokens(&mut self, tokens: &[u32]) {
        match *tokens {
            [] => {}
            [only] => self.list.push(only),
            _ => self.list.extend_from_slice(tokens),
        }
    }

    #[inline]
    fn add_set(&mut self, set: &'a TokenSet) {
        if let Some(bitmap) = &set.bitmap {
            self.bitmaps.push(bitmap);
        }
        self.add_tokens(&set.list);
    }
}

/// A [`Split`] in the making.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    pub accepted: Gathered<'a>,
    pub unsure: Gathered<'a>,
    /// Each with whether it is unsure.
    pub exits: SmallVec<[(Node<'a>, bool); 16]>,
}

impl<'a> Outcome<'a> {
    #[inline]
    fn tokens(&mut self, unsure: bool) -> &mut Gathered<'a> {
        if unsure { &mut self.unsure } else { &mut self.accepted }
    }

    /// Takes the tokens of `split` and returns its exits, all of them unsure if the way there was.
    #[inline]
    fn include(&mut self, split: &'a Split, unsure: bool) -> impl Iterator<Item = (Node<'a>, bool)> + use<'a> {
        self.tokens(unsure).add_set(&split.accepted);
        self.unsure.add_set(&split.unsure);
        split.exits.iter().map(move |exit| (exit.node(), unsure || exit.unsure))
    }
}

pub(super) struct Walk<'a, 'w> {
    splitter: &'w Splitter<'a>,
    outcome: &'w mut Outcome<'a>,
    /// Tokens leave the rule only with one of these bytes.
    follow: ByteSet,
    stops_at_finish: bool,
    /// The part of the vocabulary that needs no walking.
    reach: Option<Reach>,
    /// Each with whether a test lay on the way.
    pending: SmallVec<[(Position<'a>, bool); 16]>,
    /// Paths that part may meet again, so each position after a fork or a call is taken once.
    seen: Seen<(u64, u32, Bounds, bool)>,
}

impl<'a, 'w> Walk<'a, 'w> {
    /// Adds to `outcome` what the rule does with `part` of the tokens at `from`.
    pub fn run(
        splitter: &'w Splitter<'a>,
        from: Position<'a>,
        part: Part<'a>,
        follow: ByteSet,
        outcome: &'w mut Outcome<'a>,
    ) {
        let stops_at_finish = matches!(part, Part::ShortOfFinish);
        let first = if let Part::Called(call) = part { Some(call.first()) } else { None };
        let mut reach = None;
        if from.node.id() == splitter.vocabulary.root().id() && from.node.tokens_below().len() > FEW_TOKENS {
            reach = Reach::of(from.state, from.bounds, first.unwrap_or(ByteSet::ALL), follow, stops_at_finish);
            if let Some(reach) = &reach {
                outcome.accepted.fresh = Some(reach.tokens(splitter.vocabulary));
            }
        }

        splitter.nesting.update(|nesting| nesting + 1);
        let earlier_exits = outcome.exits.len();
        let mut walk =
            Self { splitter, outcome, follow, stops_at_finish, reach, pending: SmallVec::new(), seen: Seen::after(64) };
        match first {
            Some(first) => walk.read_beginning(from, first),
            None => walk.visit(from, false),
        }
        while let Some((position, unsure)) = walk.pending.pop() {
            walk.visit(position, unsure);
        }
        splitter.nesting.update(|nesting| nesting - 1);

        let exits = &mut walk.outcome.exits;
        if earlier_exits == 0 && exits.len() > 1 {
            exits.sort_unstable_by_key(|&(node, unsure)| (node.id(), unsure));
            exits.dedup_by_key(|(node, _)| node.id());
        }
    }

    #[inline]
    fn visit(&mut self, at: Position<'a>, unsure: bool) {
        if at.state.accepts() && at.bounds.min == 0 && at.node.child_bytes().intersects(&self.follow) {
            self.outcome.exits.push((at.node, unsure || at.state.guard().is_some()));
        }
        if at.state.call_count() == 0 {
            self.read_bytes(at, unsure);
        } else {
            self.visit_calling(at, unsure);
        }
    }

    fn visit_calling(&mut self, mut at: Position<'a>, unsure: bool) {
        if self.splitter.nesting.get() >= DEEPEST_NESTING {
            return self.outcome.unsure.add_tokens(at.node.tokens_below());
        }
        if let Some(call) = at.state.covered_call()
            && at.bounds == Bounds::ANY
            && at.node.tokens_below().len() > FEW_TOKENS
        {
            // Only the tokens that would finish the leaf can tell this state from it.
            let split = self.splitter.split(Position { state: call.callee(), ..at }, Part::ShortOfFinish);
            let Some((finishers, _)) = self.outcome.include(split, unsure).next() else { return };
            at.node = finishers;
        }
        self.read_bytes(at, unsure);
        let next_bytes = at.node.child_bytes();
        for call in at.state.calls().filter(|call| call.first().intersects(&next_bytes)) {
            self.call(at, call, unsure || call.edge().tests());
        }
    }

    /// Goes through the node's children or the state's edges, whichever are fewer.
    #[inline]
    fn read_bytes(&mut self, at: Position<'a>, unsure: bool) {
        if at.node.child_count() <= at.state.edge_count() * if at.state.is_indexed() { 4 } else { 2 } {
            for (byte, child) in at.node.children() {
                at.state.edges_for(byte).for_each(|edge| self.read(at, edge, child, unsure));
            }
        } else {
            for edge in at.state.edges() {
                let children = at.node.children_within(edge.low(), edge.high());
                children.for_each(|(_, child)| self.read(at, edge, child, unsure));
            }
        }
    }

    /// Starts a filtered call. Its callee is a leaf that does not accept at its start.
    fn read_beginning(&mut self, at: Position<'a>, first: ByteSet) {
        for (byte, child) in at.node.children().filter(|&(byte, _)| first.contains(byte)) {
            at.state.edges_for(byte).for_each(|edge| self.read(at, edge, child, false));
        }
    }

    #[inline]
    fn read(&mut self, at: Position<'a>, edge: Edge<'a>, child: Node<'a>, unsure: bool) {
        if self.reach.as_ref().is_some_and(|reach| reach.settles(child, self.splitter.vocabulary)) {
            return;
        }
        let Some(bounds) = edge.count(at.bounds) else { return };
        let (next, unsure) = (Position { node: child, state: edge.target(), bounds }, unsure || edge.tests());
        if self.stops_at_finish && next.state.accepts() {
            return self.outcome.exits.push((child, unsure));
        }
        self.outcome.tokens(unsure).add_tokens(child.tokens_here());
        if child.child_count() > 0 && (!at.state.forks() || self.is_new(next, unsure)) {
            self.pending.push((next, unsure));
        }
    }

    fn call(&mut self, at: Position<'a>, call: Call<'a>, unsure: bool) {
        let Some(bounds) = call.edge().count(at.bounds) else { return };
        let resumed = |node| Position { node, state: call.edge().target(), bounds };
        let entry = Position { node: at.node, state: call.callee(), bounds: call.bounds() };
        let leaves_some_out = call.is_filtered() && {
            let left_out = at.node.child_bytes() - call.first();
            left_out.iter().any(|byte| entry.state.edge_for(byte).is_some())
        };
        let part = if leaves_some_out { Part::Called(call) } else { Part::All };

        let callee = entry.state.body();
        if !unsure && at.node.tokens_below().len() <= FEW_TOKENS && callee.fingerprint().is_some() {
            let own_exits = self.outcome.exits.len();
            Walk::run(self.splitter, entry, part, callee.follow(), self.outcome);
            while self.outcome.exits.len() > own_exits
                && let Some((node, unsure)) = self.outcome.exits.pop()
            {
                if self.is_new(resumed(node), unsure) {
                    self.pending.push((resumed(node), unsure));
                }
            }
        } else {
            for (node, unsure) in self.outcome.include(self.splitter.split(entry, part), unsure) {
                self.resume(resumed(node), unsure);
            }
        }
    }

    fn resume(&mut self, at: Position<'a>, unsure: bool) {
        if !self.is_new(at, unsure) {
            return;
        }
        if at.node.tokens_below().len() <= FEW_TOKENS || at.state.edge_count() + at.state.call_count() == 0 {
            self.pending.push((at, unsure));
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
