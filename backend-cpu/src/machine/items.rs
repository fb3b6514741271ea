//! What a machine knows of distinct items: the lists of claims, and the *trail* of the bytes that items have recorded.
//!
//! A claim can fail only for a text that an earlier item began with. So a mask may take claims to pass, and then look
//! for the exceptions along the trail alone.

use foldhash::{HashMap, HashSet};
use maskwright_ir::{ByteSet, last_quoted};
use smallvec::SmallVec;

use crate::effect::{self, Claims, Operation};
use crate::tables::{Body, Tables};

type Hash = [u32; 2];

/// The handle of the empty list, and of the empty tree.
const NONE: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
struct Claim {
    hash: Hash,
    earlier: u32,
    /// The first claim of the list, which tells the runs of a rule apart.
    first: u32,
    /// The tree that counts the list.
    tally: u32,
}

/// A node of a search tree that branches on two bits of a hash at each level. A claim copies one path and shares the
/// rest, so counting takes logarithmic time in every list, and rollback stays a truncation.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    hash: Hash,
    count: u32,
    children: [u32; 4],
}

/// Whose items a part of the trail comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    /// The first items of all runs of the body at this address, and the texts that its items must differ from.
    Body(u32),
    /// The later items of the run with this first claim.
    Run(u32),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Items {
    /// The claim with the handle `h` is at `h - 1`, and so is the tally.
    claims: Vec<Claim>,
    tallies: Vec<Tally>,
    /// The text so far, with all of the step under way.
    pub text: Vec<u8>,
    /// How many bytes of the text precede the one that is being read.
    pub bytes_read: usize,
    /// The address of the body whose effect is running.
    pub body: u32,
    /// Each byte that an item recorded, with the item's hash before it.
    recorded: Vec<(Owner, Hash, u8)>,
    /// How many of those the trail holds. It is brought up to date only for a mask, so tokens that were merely tried
    /// never reach it. Nothing is taken out: a trail that holds too much only makes the search longer.
    indexed: usize,
    trail: HashMap<(Owner, Hash), SmallVec<[u8; 16]>>,
    indexed_bodies: HashSet<u32>,
}

/// The size of [`Items`], to return to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    claims: u32,
    tallies: u32,
    text: u32,
    recorded: u32,
}

/// The trail as one thread sees it.
pub(crate) struct Trail<'a> {
    items: &'a Items,
    owners: [Owner; 2],
    list: u32,
}

impl Trail<'_> {
    /// The bytes with which some item went on from `hash`.
    pub fn bytes_after(&self, hash: Hash) -> ByteSet {
        self.owners.iter().filter_map(move |&owner| self.items.trail.get(&(owner, hash))).flatten().copied().collect()
    }

    /// How often the thread's run has claimed `hash`.
    pub fn claims(&self, hash: Hash) -> u32 {
        self.items.count(self.list, hash)
    }
}

impl Items {
    #[inline]
    pub fn extent(&self) -> Extent {
        Extent {
            claims: self.claims.len() as u32,
            tallies: self.tallies.len() as u32,
            text: self.text.len() as u32,
            recorded: self.recorded.len() as u32,
        }
    }

    #[inline]
    pub fn truncate(&mut self, extent: Extent) {
        self.claims.truncate(extent.claims as usize);
        self.tallies.truncate(extent.tallies as usize);
        self.text.truncate(extent.text as usize);
        self.recorded.truncate(extent.recorded as usize);
        self.indexed = self.indexed.min(self.recorded.len());
    }

    /// The hashes in a list, the latest first.
    pub fn hashes(&self, list: u32) -> impl Iterator<Item = Hash> {
        std::iter::successors(self.claim(list), |claim| self.claim(claim.earlier)).map(|claim| claim.hash)
    }

    /// The trail for a thread of `body` that has claimed `list`.
    pub fn trail(&mut self, body: Body<'_>, list: u32, tables: &Tables) -> Trail<'_> {
        let mut add = |owner, hash, byte| {
            let bytes = self.trail.entry((owner, hash)).or_default();
            bytes.extend((!bytes.contains(&byte)).then_some(byte));
        };
        self.recorded[self.indexed..].iter().for_each(|&(owner, hash, byte)| add(owner, hash, byte));
        self.indexed = self.recorded.len();
        if self.indexed_bodies.insert(body.address) {
            let effects = body.states().flat_map(|state| state.edges()).filter(|edge| edge.tests());
            for effect in effects.map(|edge| edge.effect()).collect::<HashSet<_>>() {
                for operation in effect::operations(tables.words(), effect) {
                    let Operation::Differs(texts) = operation else { continue };
                    for text in texts.spellings() {
                        hash_along(text, |hash, byte| add(Owner::Body(body.address), hash, byte));
                    }
                }
            }
        }
        let run = Owner::Run(self.claim(list).map_or(NONE, |claim| claim.first));
        Trail { owners: [Owner::Body(body.address), run], items: self, list }
    }

    fn claim(&self, handle: u32) -> Option<&Claim> {
        self.claims.get((handle as usize).wrapping_sub(1))
    }

    fn tally(&self, handle: u32) -> Option<&Tally> {
        self.tallies.get((handle as usize).wrapping_sub(1))
    }

    fn owner(&self, list: u32) -> Owner {
        self.claim(list).map_or(Owner::Body(self.body), |claim| Owner::Run(claim.first))
    }

    /// A tree that counts `hash` once more than `tree` does. Each copied node points to the next one to be pushed.
    fn count_once_more(&mut self, mut tree: u32, hash: Hash) -> u32 {
        let root = self.tallies.len() as u32 + 1;
        for branch in branches(hash) {
            let mut node = self.tally(tree).copied().unwrap_or(Tally { hash, ..Tally::default() });
            if node.hash == hash {
                self.tallies.push(Tally { count: node.count + 1, ..node });
                break;
            }
            tree = std::mem::replace(&mut node.children[branch], self.tallies.len() as u32 + 2);
            self.tallies.push(node);
        }
        root
    }
}

/// The way down a tree for `hash`. It spells the whole hash, so the node at its end can hold no other.
fn branches([low, high]: Hash) -> impl Iterator<Item = usize> {
    (0..=32).map(move |level| ((u128::from(low) << 32 | u128::from(high)) >> (2 * level) & 3) as usize)
}

/// The hash of `text`. On the way, `visit` gets each byte with the hash before it.
fn hash_along(text: impl IntoIterator<Item = u8>, mut visit: impl FnMut(Hash, u8)) -> Hash {
    text.into_iter().fold([0; 2], |hash, byte| {
        visit(hash, byte);
        effect::append(hash, u32::from(byte) + 1)
    })
}

impl Claims for Items {
    fn count(&self, list: u32, hash: Hash) -> u32 {
        let mut tree = self.claim(list).map_or(NONE, |claim| claim.tally);
        for branch in branches(hash) {
            match self.tally(tree) {
                Some(node) if node.hash == hash => return node.count,
                Some(node) => tree = node.children[branch],
                None => break,
            }
        }
        0
    }

    fn push(&mut self, list: u32, hash: Hash) -> Option<u32> {
        // Threads that make the same claim side by side get the same list, or they could never merge.
        const SIDE_BY_SIDE: usize = 4;
        let mut latest = self.claims.iter().rev().take(SIDE_BY_SIDE);
        if let Some(age) = latest.position(|claim| (claim.hash, claim.earlier) == (hash, list)) {
            return Some((self.claims.len() - age) as u32);
        }
        let handle = self.claims.len() as u32 + 1;
        let (first, tree) = self.claim(list).map_or((handle, NONE), |claim| (claim.first, claim.tally));
        let tally = self.count_once_more(tree, hash);
        self.claims.push(Claim { hash, earlier: list, first, tally });
        Some(handle)
    }

    fn quoted(&mut self, list: u32) -> Hash {
        let (owner, text) = (self.owner(list), last_quoted(&self.text[..self.bytes_read]));
        hash_along(text.iter().copied(), |hash, byte| self.recorded.push((owner, hash, byte)))
    }

    fn hear(&mut self, list: u32, hash: Hash, byte: u8) {
        self.recorded.push((self.owner(list), hash, byte));
    }
}
