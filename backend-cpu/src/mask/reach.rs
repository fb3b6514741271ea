//! Finds characters that a state reads in any order, so that the tokens made of them need no walk.

use maskwright_ir::{Bounds, ByteSet};

use crate::Vocabulary;
use crate::bits;
use crate::tables::{Edge, State};
use crate::trie::Node;
use crate::vocabulary::classes::{ClassIndex, Classes, LONGEST_COUNTED};

/// A walk is quick where no edge is as wide as this, or fewer characters are free, or for fewer steps.
const NARROWEST_RANGE: u8 = 12;
const FEWEST_CHARACTERS: usize = 24;
const SHORTEST: u32 = 2;
/// The search gives up after this many states.
const MOST_STATES: usize = 96;
/// It also gives up where one character leads along this many edges.
const MOST_ARRIVALS: usize = 256;

/// Stands in for a minimum without a maximum. What is allowed under it is under any, and counting down from it leads
/// nowhere new, so the search ends early.
const ENDLESS: Bounds = Bounds { min: 1 << 30, max: Bounds::UNLIMITED };

fn is_endless(bounds: Bounds) -> bool {
    bounds.min > 0 && bounds.max == Bounds::UNLIMITED
}

/// A state accepts every token that is made of `classes` and is short enough.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    classes: Classes,
    /// After any of those, a character of these classes ends a token's chances.
    fatal: Classes,
    /// The most characters, if there is a limit.
    characters: Option<u32>,
    /// Longer tokens of the classes neither end in the rule nor leave it.
    is_exact: bool,
}

/// A state and its count, reached by a character that begins with one of `by`.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    state: State<'a>,
    bounds: Bounds,
    by: ByteSet,
}

impl Arrival<'_> {
    fn key(&self) -> (u32, Bounds) {
        (self.state.address, if is_endless(self.bounds) { ENDLESS } else { self.bounds })
    }
}

/// What one arrival does with the next character.
struct Onward<'a> {
    by: ByteSet,
    /// It surely reads every character that begins with one of these.
    reads: ByteSet,
    /// It may read something that begins with one of these.
    touches: ByteSet,
    /// With these it may also go a way that is not among `arrivals`: a call, a test or the end of the rule.
    strays: ByteSet,
    arrivals: Vec<Arrival<'a>>,
}

impl Reach {
    /// Whether `state` reads enough to be worth a search.
    pub fn is_likely(state: State<'_>) -> bool {
        state.edges().any(|edge| edge.high() - edge.low() >= NARROWEST_RANGE)
    }

    /// Steps from `state` a character at a time, giving up the characters that keep the others from going on.
    pub fn of(state: State<'_>, bounds: Bounds, follow: ByteSet, stops_at_finish: bool) -> Option<Self> {
        if !Self::is_likely(state) {
            return None;
        }
        let onward = |arrival: &Arrival<'_>| Onward::of(*arrival, follow, stops_at_finish).reads;
        let start = Arrival { state, bounds: if is_endless(bounds) { ENDLESS } else { bounds }, by: ByteSet::ALL };
        let (mut free, mut strays, mut touches) = (onward(&start), ByteSet::EMPTY, ByteSet::EMPTY);
        let (mut layer, mut seen) = (vec![start], Vec::new());
        let (mut characters, mut is_whole_layer) = (0, !is_endless(bounds));

        let (characters, is_exact) = loop {
            let mut onwards: Vec<Onward<'_>> =
                layer.iter().map(|&at| Onward::of(at, follow, stops_at_finish)).collect();
            let has_ended = is_whole_layer && onwards.iter().all(|onward| !onward.touches.intersects(&free));
            let goes_on = !has_ended
                && characters < LONGEST_COUNTED
                && seen.len() <= MOST_STATES
                && narrow(&mut free, &mut onwards);
            onwards.retain(|onward| onward.by.intersects(&free));
            for onward in &onwards {
                (strays, touches) = (strays | onward.strays, touches | onward.touches);
            }
            if !goes_on {
                break (Some(characters), has_ended && !strays.intersects(&free));
            }
            characters += 1;
            seen.extend(layer.iter().filter(|arrival| arrival.by.intersects(&free)).map(Arrival::key));
            if onwards.iter().map(|onward| onward.arrivals.len()).sum::<usize>() > MOST_ARRIVALS {
                strays = ByteSet::ALL;
                break (Some(characters), false);
            }
            layer = next_layer(&onwards, free);
            let reached = layer.len();
            layer.retain(|arrival| !seen.contains(&arrival.key()));
            is_whole_layer &= layer.len() == reached;
            if layer.is_empty() {
                break (None, false);
            }
        };
        let fatal = if strays.intersects(&free) { ByteSet::EMPTY } else { !(strays | touches) };
        let [classes, fatal] = [free, fatal].map(ClassIndex::classes_within);
        (free.len() >= FEWEST_CHARACTERS && (is_exact || characters.is_none_or(|most| most >= SHORTEST)))
            .then_some(Self { classes, fatal, characters, is_exact })
    }

    /// The reach at `node`, and a mask of the tokens within it that go on with one of `first`. Only two nodes have
    /// bitmaps to go by: the vocabulary's root, and the space below it.
    pub fn at(
        node: Node<'_>,
        first: ByteSet,
        vocabulary: &Vocabulary,
        find: impl FnOnce() -> Option<Self>,
    ) -> Option<(Self, Box<[u32]>)> {
        let root = vocabulary.root();
        let is_root = node.id() == root.id();
        if !is_root && root.child(b' ').is_none_or(|space| space.id() != node.id()) {
            return None;
        }
        let mut reach = find()?;
        if !is_root {
            let characters = reach.characters.map(|most| most + 1);
            reach.is_exact &= characters.is_none_or(|most| most <= LONGEST_COUNTED);
            reach.characters = characters.map(|most| most.min(LONGEST_COUNTED));
            reach.classes = ClassIndex::after_space(reach.classes);
        }
        let mut mask = vocabulary.classes.tokens_within(reach.classes, reach.characters);
        if !is_root {
            bits::intersect(&mut mask, vocabulary.classes.beginning_with_space());
            node.tokens_here().iter().for_each(|&token| bits::remove(&mut mask, token));
        }
        for (_, child) in node.children().filter(|&(byte, _)| !first.contains(byte)) {
            child.tokens_here().iter().chain(child.tokens_below()).for_each(|&token| bits::remove(&mut mask, token));
        }
        Some((reach, mask))
    }

    /// Whether the state takes all the tokens of `child`, a node of the vocabulary's trie, from its `byte` on.
    #[inline]
    pub fn takes_all_of(&self, byte: u8, child: Node<'_>, vocabulary: &Vocabulary) -> bool {
        vocabulary.classes.has_tail_within(byte, child.index, self.classes)
            && self.characters.is_none_or(|most| child.height() < most)
    }

    /// The classes that it takes in tokens of any length.
    pub fn endless_classes(&self) -> Classes {
        if self.characters.is_none() { self.classes } else { 0 }
    }

    /// Roughly how much it takes.
    pub fn breadth(&self) -> u32 {
        self.classes.count_ones() * self.characters.map_or(12, |most| most.min(10))
    }

    /// Whether the mask of [`at`](Self::at) is all there is to say about the subtree of a node of the vocabulary's trie.
    #[inline]
    pub fn settles(&self, node: Node<'_>, vocabulary: &Vocabulary) -> bool {
        vocabulary.classes.is_within(node.index, self.classes | self.fatal, self.characters.filter(|_| !self.is_exact))
    }
}

/// Shrinks `free` until every arrival by it reads all of it. Where that would cost too much, returns false.
fn narrow(free: &mut ByteSet, onwards: &mut [Onward<'_>]) -> bool {
    let mut narrowed = *free;
    // The poorest first: once a backslash is given up, what its escapes lack no longer counts.
    onwards.sort_by_key(|onward| (onward.reads & narrowed).len());
    for onward in onwards.iter() {
        let (leading_here, lacking) = (onward.by & narrowed, narrowed - onward.reads);
        narrowed = narrowed - if weight(leading_here) <= weight(lacking) { leading_here } else { lacking };
    }
    let is_worthwhile = 2 * weight(narrowed) > weight(*free);
    if is_worthwhile {
        *free = narrowed;
    }
    is_worthwhile
}

/// Roughly how much of a vocabulary holds these bytes.
fn weight(bytes: ByteSet) -> usize {
    bytes.len() + 8 * (bytes & ByteSet::range(b'a', b'z')).len() + 64 * usize::from(bytes.contains(b' '))
}

fn next_layer<'a>(onwards: &[Onward<'a>], free: ByteSet) -> Vec<Arrival<'a>> {
    let mut layer: Vec<Arrival<'a>> = Vec::new();
    for arrival in onwards.iter().flat_map(|onward| &onward.arrivals).filter(|arrival| arrival.by.intersects(&free)) {
        match layer.iter_mut().find(|known| known.key() == arrival.key()) {
            Some(known) => known.by |= arrival.by,
            None => layer.push(*arrival),
        }
    }
    layer
}

impl<'a> Onward<'a> {
    fn of(Arrival { state, bounds, by }: Arrival<'a>, follow: ByteSet, stops_at_finish: bool) -> Self {
        let called = state.calls().fold(ByteSet::EMPTY, |all, call| all | call.first());
        let strays = if state.accepts() { called | follow } else { called };
        let mut onward = Self { by, reads: ByteSet::EMPTY, touches: called, strays, arrivals: Vec::new() };
        // What an endless minimum forbids, the true one may allow.
        for edge in state.edges().filter(|edge| is_endless(bounds) || edge.count(bounds).is_some()) {
            let known = onward.arrivals.len();
            let completes = continuation(edge).is_some_and(|(second, left)| {
                complete_character(edge, bounds, second, left, edge.bytes(), &mut onward.arrivals)
            });
            let finishes = stops_at_finish && onward.arrivals[known..].iter().any(|arrival| arrival.state.accepts());
            onward.touches |= edge.bytes();
            if completes && !finishes {
                onward.reads |= edge.bytes();
            } else {
                onward.strays |= edge.bytes();
                onward.arrivals.truncate(known);
            }
        }
        onward
    }
}

/// The range of the second byte of the characters that `edge` begins, and how many bytes they have after the first.
fn continuation(edge: Edge<'_>) -> Option<((u8, u8), u32)> {
    const ANY: (u8, u8) = (0x80, 0xBF);
    match (edge.low(), edge.high()) {
        (_, ..=0x7F) => Some((ANY, 0)),
        (0xC2.., ..=0xDF) => Some((ANY, 1)),
        (0xE0, 0xE0) => Some(((0xA0, 0xBF), 2)),
        (0xED, 0xED) => Some(((0x80, 0x9F), 2)),
        (0xE0.., ..=0xEF) => Some((ANY, 2)),
        (0xF0, 0xF0) => Some(((0x90, 0xBF), 3)),
        (0xF4, 0xF4) => Some(((0x80, 0x8F), 3)),
        (0xF0.., ..=0xF4) => Some((ANY, 3)),
        _ => None,
    }
}

/// Whether `edge` and then any `left` continuation bytes, the first within `range`, are surely read in just one way.
fn complete_character<'a>(
    edge: Edge<'a>,
    bounds: Bounds,
    range: (u8, u8),
    left: u32,
    by: ByteSet,
    arrivals: &mut Vec<Arrival<'a>>,
) -> bool {
    let Some(bounds) = edge.count(bounds).filter(|_| !edge.tests()) else { return false };
    let state = edge.target();
    if left == 0 {
        match arrivals.last_mut() {
            Some(last) if last.key() == (state.address, bounds) && last.by == by => {}
            _ => arrivals.push(Arrival { state, bounds, by }),
        }
        return true;
    }
    let mut next = range.0;
    for edge in state.edges().filter(|edge| edge.high() >= range.0 && edge.low() <= range.1) {
        if edge.low() > next || !complete_character(edge, bounds, (0x80, 0xBF), left - 1, by, arrivals) {
            return false;
        }
        next = edge.high().saturating_add(1);
    }
    next > range.1 && !state.accepts() && !state.forks() && state.call_count() == 0
}
