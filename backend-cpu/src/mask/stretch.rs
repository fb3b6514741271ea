//! Finds for how long a state reads any digits or letters, so that a walk takes subtrees of them whole.
//!
//! A [reach](super::reach) is dear to find, and serves only at the top of the trie. A stretch takes a few edges to find,
//! and serves at any node: for the thousand tokens of digits in a number, or the words below the `.` of `.com`.

use maskwright_ir::Bounds;
use smallvec::{SmallVec, smallvec};

use crate::Vocabulary;
use crate::tables::State;
use crate::trie::Node;
use crate::vocabulary::classes::{Classes, classes_between};

const KINDS: [(u8, u8); 3] = [(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')];
/// The search ends at this length, or where one length leads to more new states than this, as among keywords.
const LONGEST: u8 = 24;
const WIDEST: usize = 4;
const ENDLESS: u8 = u8::MAX;
/// Below this length, a large subtree is worth a new search.
const SHORT: u8 = 8;
const MANY_TOKENS: usize = 48;

/// For each set of kinds, its classes.
const CLASSES: [Classes; 1 << KINDS.len()] = {
    let (mut table, mut kinds) = ([0; _], 1usize);
    while kinds < table.len() {
        table[kinds] = table[kinds & (kinds - 1)] | classes_between(KINDS[kinds.trailing_zeros() as usize]);
        kinds += 1;
    }
    table
};

type Layer = SmallVec<[(u32, Bounds); 32]>;

/// A state reads every text of up to `length` bytes of these kinds by its own edges, whatever the registers hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    /// A bit for each of [`KINDS`].
    kinds: u8,
    length: u8,
}

impl Stretch {
    /// With `stops_at_finish`, it ends short of any state that accepts.
    #[inline(never)]
    pub fn of(state: State<'_>, bounds: Bounds, stops_at_finish: bool) -> Self {
        let (mut seen, mut kinds): (Layer, _) = (smallvec![(state.address, bounds)], 0);
        for (index, &kind) in KINDS.iter().enumerate() {
            let known = seen.len();
            match reads_all(state, bounds, kind, stops_at_finish, &mut seen) {
                true => kinds |= 1 << index,
                false => seen.truncate(known),
            }
        }
        // `seen` is in breadth-first order, and all before `layer` read every byte of the kinds.
        let (mut layer, mut length) = (1..seen.len(), u8::from(kinds != 0));
        while (1..=WIDEST).contains(&layer.len()) && length < LONGEST {
            for at in layer.clone() {
                let (address, bounds) = seen[at];
                let mut wanted = KINDS.iter().enumerate().filter(|(index, _)| kinds >> index & 1 != 0);
                if !wanted.all(|(_, &kind)| reads_all(state.other(address), bounds, kind, stops_at_finish, &mut seen)) {
                    return Self { kinds, length };
                }
            }
            (layer, length) = (layer.end..seen.len(), length + 1);
        }
        Self { kinds, length: if layer.is_empty() && kinds != 0 { ENDLESS } else { length } }
    }

    /// Whether a search at `node` may find more than this, and be worth it.
    #[inline]
    pub fn is_too_short_for(self, node: Node<'_>) -> bool {
        self.length < SHORT && node.tokens_below().len() >= MANY_TOKENS && node.height() > self.length.into()
    }

    /// What is left of it after `byte`.
    #[inline]
    pub fn after(self, byte: u8) -> Self {
        let holds =
            |(index, &(low, high)): (usize, &(u8, u8))| self.kinds >> index & 1 != 0 && (low..=high).contains(&byte);
        match self.length > 1 && KINDS.iter().enumerate().any(holds) {
            true => Self { length: self.length - u8::from(self.length != ENDLESS), ..self },
            false => Self::default(),
        }
    }

    /// Whether it holds all the tokens of `child`, a node of the vocabulary's trie, from its `byte` on.
    #[inline]
    pub fn takes_all_of(self, byte: u8, child: Node<'_>, vocabulary: &Vocabulary) -> bool {
        self.length > 0
            && vocabulary.classes.has_tail_within(byte, child.index, CLASSES[usize::from(self.kinds)])
            && child.height() < self.length.into()
    }
}

/// Whether `state` reads all from `next` to `last`. Adds where that leads to `seen`: one way for each byte is enough.
fn reads_all(
    state: State<'_>,
    bounds: Bounds,
    (mut next, last): (u8, u8),
    stops_at_finish: bool,
    seen: &mut Layer,
) -> bool {
    for edge in state.edges() {
        if edge.high() < next {
            continue;
        } else if edge.low() > next {
            break;
        }
        let is_open = !(edge.tests() || stops_at_finish && edge.target().accepts());
        let Some(arrival) = edge.count(bounds).filter(|_| is_open).map(|left| (edge.target_address(), left)) else {
            continue;
        };
        seen.extend((!seen.contains(&arrival)).then_some(arrival));
        if edge.high() >= last {
            return true;
        }
        next = edge.high() + 1;
    }
    false
}
