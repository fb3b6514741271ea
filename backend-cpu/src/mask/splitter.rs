//! Finds a split in the grammar's cache or the vocabulary's memo, or has it walked.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use foldhash::fast::FixedState;
use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::caches::{leaf_number, precedents_of};
use super::meter::Meter;
use super::outcome::{Gathered, Outcome};
use super::position::{Part, Position};
use super::repeats;
use super::walk::{Splits, Walk};
use crate::Vocabulary;
use crate::bits;
use crate::memo::LeafKey;
use crate::memo::{Bitmap, Exit, Precedent, Split, TokenSet};
use crate::memo::{Cache, Key, Scope, Stored};
use crate::tables::{Body, Call, Edge};
use crate::trie::{Node, Suffix};
use crate::vocabulary::classes::{FOREIGN, bytes_of};

/// A shared split is made once and applied often, so it turns to a bitmap sooner than a grammar's own.
const LONGEST_SHARED_LIST: usize = 192;
const LONGEST_OWN_LIST: usize = 1024;
/// An exit with more tokens than this stays a node of its trie. Smaller ones merge into one trie of leftovers.
const LARGEST_MERGED_EXIT: usize = 1024;
/// That trie is built from at most this many leftovers.
const MOST_LEFTOVERS: usize = 6_000;
/// Each exit that stays apart is one more lookup at each mask, so with more than this a split is tangled.
const MOST_EXITS_KEPT: usize = 160;
/// A walk that needs a split when its mask has made this many is tangled.
const MOST_NEW_SPLITS: usize = 1_000;
/// A mask starts no more splits once it has finished this many and spent this much on them, or the last amount on any number.
const FEWEST_SPLITS_JUDGED: usize = 120;
const MOST_SPLITTING: u64 = 5_000;
const LAST_SPLITTING: u64 = 24_000;
/// No thread has these bounds. In a key they stand for every count.
const ANY_COUNT: Bounds = Bounds { min: 1, max: 0 };
/// Walks nest no deeper, to spare the thread's stack.
const DEEPEST_NESTING: u32 = 40;

pub(super) struct Splitter<'a, 'm, 'h> {
    vocabulary: &'a Vocabulary,
    pub cache: &'a Cache,
    pub meter: &'m Meter<'h>,
    /// How many walks wait for the current one.
    nesting: Cell<u32>,
    new_entries: Cell<usize>,
    new_bytes: Cell<usize>,
    /// The work of the splits that it has finished.
    finished_work: Cell<u64>,
    /// A step waits for it.
    is_hurried: Cell<bool>,
    /// It has put a split off. What is tangled from then on may not be so the next time.
    has_put_off: Cell<bool>,
}

impl<'a, 'm, 'h> Splitter<'a, 'm, 'h> {
    #[inline]
    pub fn new(vocabulary: &'a Vocabulary, cache: &'a Cache, meter: &'m Meter<'h>, is_hurried: bool) -> Self {
        let (nesting, new_entries, new_bytes, finished_work, has_put_off) = Default::default();
        let is_hurried = Cell::new(is_hurried);
        Self { vocabulary, cache, meter, nesting, new_entries, new_bytes, finished_work, is_hurried, has_put_off }
    }

    /// The split of all the tokens at `from`, which is not put off.
    pub fn split_at_any_cost(&self, from: Position<'a>) -> &'a Split {
        let was_hurried = self.is_hurried.replace(false);
        let split = self.split(from, Part::All);
        self.is_hurried.set(was_hurried);
        split
    }

    /// Whether the tokens that would finish the covered leaf all go into `call`, and into no byte edge.
    #[inline(never)]
    fn leaves_finishers_to(&self, call: Call<'a>, from: Position<'a>) -> bool {
        let covered = self.split(Position { state: call.callee(), ..from }, Part::ShortOfFinish);
        let bytes = covered.exits.first().map_or(ByteSet::EMPTY, |exit| exit.node().child_bytes());
        !covered.is_tangled
            && (bytes - call.first()).is_empty()
            && from.state.edges().all(|edge| !(edge.low()..=edge.high()).any(|byte| bytes.contains(byte)))
    }

    #[inline(never)]
    fn make(&self, key: Key, from: Position<'a>, part: Part<'a>) -> &'a Split {
        let body = from.state.body();
        // What is tangled under one count is under the next, and a leaf that is tangled in one state is in most.
        // Finding that out anew each time would cost more than the sweep.
        let any_count = match body.fingerprint() {
            Some(_) => Some(Key { state: body.address, bounds: ANY_COUNT, ..key }),
            None => (key.bounds != Bounds::ANY).then_some(Key { bounds: ANY_COUNT, ..key }),
        };
        if let Some(tangled) = any_count.and_then(|key| self.cache.get(&key)) {
            return tangled;
        }
        // This mask is swept, and a later one goes on from the splits that are finished. So no step makes very many.
        static PUT_OFF: LazyLock<Split> = LazyLock::new(Split::tangled);
        let (spent, finished) = (self.meter.spent(), self.finished_work.get());
        let most = if self.new_entries.get() >= FEWEST_SPLITS_JUDGED { MOST_SPLITTING } else { LAST_SPLITTING };
        if self.is_hurried.get() && finished > most {
            self.has_put_off.set(true);
            return &PUT_OFF;
        }
        self.spend(16);
        self.nesting.update(|nesting| nesting + 1);
        let stored = match body.fingerprint() {
            Some(_) => Stored::Shared(self.shared_split(from, part)),
            None => Stored::Own(self.own_split(from, part)),
        };
        self.nesting.update(|nesting| nesting - 1);
        if self.has_put_off.get() && matches!(stored, Stored::Own(Split { is_tangled: true, .. })) {
            return &PUT_OFF;
        }
        self.finished_work.set(finished + self.meter.spent() - spent);
        self.new_entries.update(|entries| entries + 1);
        let split = self.cache.insert(key, stored);
        if let Some(key) = any_count.filter(|_| split.is_tangled) {
            self.cache.insert(key, Stored::Own(Split::tangled()));
        }
        split
    }

    fn own_split(&self, from: Position<'a>, part: Part<'a>) -> Split {
        let charge = |bytes| self.new_bytes.update(|total| total + bytes);
        let mut outcome = Outcome::default();
        Walk::run(self, from, part, from.state.body().follow(), &mut outcome);
        if outcome.is_given_up() || outcome.exits.len() > MOST_EXITS_KEPT && !matches!(part, Part::ShortOfFinish) {
            return Split::tangled();
        }
        let exits = match part {
            Part::ShortOfFinish => self.finishers(from.node, &outcome),
            _ => outcome.exits.iter().map(|&(node, unsure)| Exit::new(node, unsure)).collect(),
        };
        let (accepted, unsure) = self.freeze_both(&mut outcome, LONGEST_OWN_LIST, &charge);
        let split = Split { accepted, unsure, exits, trusted_bytes: outcome.boxed_trusted_bytes(), is_tangled: false };
        charge(split.own_bytes());
        split
    }

    fn shared_split(&self, from: Position<'a>, part: Part<'a>) -> Arc<Split> {
        let (memo, body) = (&self.vocabulary.memo, from.state.body());
        let key = LeafKey {
            node: from.node.id(),
            leaf: leaf_number(body, self.vocabulary, self.cache),
            state: from.state.address - body.address,
            bounds: from.bounds,
            first: if let Part::Called(call) = part { call.first() & from.node.child_bytes() } else { ByteSet::ALL },
            blocked: blocked_after(body),
            stops_at_finish: matches!(part, Part::ShortOfFinish),
            is_in_item: matches!(part, Part::InItem),
            is_last_resort: false,
        };
        let general = memo.split(key, || self.leaf_split(from, part, key.blocked, false));
        if !general.is_tangled || key.blocked == !body.follow() {
            return general;
        }
        // A leaf of one letter leaves the rest of every word, of which this grammar may go on with none.
        let key = LeafKey { blocked: !body.follow(), is_last_resort: true, ..key };
        memo.split(key, || self.leaf_split(from, part, key.blocked, true))
    }

    /// With `may_scatter`, exits whose leftovers are too many to merge may stay apart.
    fn leaf_split(&self, from: Position<'a>, part: Part<'a>, blocked: ByteSet, may_scatter: bool) -> Split {
        let charge = |bytes| self.vocabulary.memo.charge(bytes);
        let mut outcome = Outcome::default();
        Walk::run(self, from, part, !blocked, &mut outcome);
        let is_whole = matches!(part, Part::ShortOfFinish);
        let scatters = !is_whole && {
            let sizes =
                outcome.exits.iter().map(|&(node, _)| leftovers(node, blocked).map(|part| part.len()).sum::<usize>());
            sizes.filter(|&size| size <= LARGEST_MERGED_EXIT).sum::<usize>() > MOST_LEFTOVERS
        };
        if outcome.is_given_up() || scatters && !(may_scatter && outcome.exits.len() <= MOST_EXITS_KEPT) {
            return Split::tangled();
        }
        let (accepted, unsure) = self.freeze_both(&mut outcome, LONGEST_SHARED_LIST, &charge);
        let exits = if is_whole {
            self.finishers(from.node, &outcome)
        } else if scatters {
            outcome.exits.iter().map(|&(node, unsure)| Exit::new(node, unsure)).collect()
        } else {
            self.merge_exits(&outcome, &accepted, blocked)
        };
        Split { accepted, unsure, exits, trusted_bytes: outcome.boxed_trusted_bytes(), is_tangled: false }
    }

    /// The accepted tokens, and the unsure ones if there are any.
    fn freeze_both(
        &self,
        Outcome { accepted, unsure, .. }: &mut Outcome<'a>,
        longest_list: usize,
        charge: &impl Fn(usize),
    ) -> (TokenSet, Option<Box<TokenSet>>) {
        let freeze = |gathered| self.freeze(gathered, longest_list, charge);
        (freeze(accepted), (!unsure.is_empty()).then(|| Box::new(freeze(unsure))))
    }

    fn freeze(&self, gathered: &mut Gathered<'a>, longest_list: usize, charge: &impl Fn(usize)) -> TokenSet {
        let Gathered { fresh, bitmaps, list } = gathered;
        bitmaps.sort_unstable_by_key(|bitmap| bitmap.id);
        bitmaps.dedup_by_key(|bitmap| bitmap.id);
        if fresh.is_none() && list.len() <= longest_list {
            let bitmap = match bitmaps[..] {
                [] => None,
                [only] => Some(Arc::clone(only)),
                _ => Some(self.vocabulary.memo.union(bitmaps)),
            };
            return TokenSet { bitmap, list: SmallVec::from_slice(list) };
        }
        let mut words = fresh.take().unwrap_or_else(|| vec![0; self.vocabulary.mask_words()].into());
        bitmaps.iter().for_each(|bitmap| bits::unite(&mut words, &bitmap.words));
        list.iter().for_each(|&token| bits::insert(&mut words, token));
        charge(size_of_val(&*words));
        TokenSet { bitmap: Some(Bitmap::new(words)), list: SmallVec::new() }
    }

    /// Turns the many places where tokens leave a leaf into a few, so that each return point has little to walk.
    fn merge_exits(&self, outcome: &Outcome<'a>, accepted: &TokenSet, blocked: ByteSet) -> Box<[Exit]> {
        if let [(node, unsure)] = outcome.exits[..] {
            return [Exit::new(node, unsure)].into();
        }
        let is_accepted = |token| accepted.bitmap.as_ref().is_some_and(|bitmap| bits::contains(&bitmap.words, token));
        let mut exits = SmallVec::<[Exit; 4]>::new();
        let mut merged = [Vec::new(), Vec::new()];
        for &(node, unsure) in &outcome.exits {
            let suffixes = || leftovers(node, blocked);
            if suffixes().map(|suffixes| suffixes.len()).sum::<usize>() > LARGEST_MERGED_EXIT {
                exits.push(Exit::new(node, unsure));
            } else {
                merged[usize::from(unsure)].extend(suffixes().flatten().filter(|left| !is_accepted(left.token)));
            }
        }
        for (suffixes, unsure) in merged.into_iter().zip([false, true]) {
            exits.extend(self.exit_of(suffixes, unsure));
        }
        exits.into_boxed_slice()
    }

    /// The tokens that reach the end of the rule, as they stood at `from`.
    fn finishers(&self, from: Node<'a>, outcome: &Outcome<'a>) -> Box<[Exit]> {
        let suffixes = outcome.exits.iter().flat_map(|(node, _)| node.suffixes_from(from)).collect();
        self.exit_of(suffixes, false).into_iter().collect()
    }

    fn exit_of(&self, suffixes: Vec<Suffix>, unsure: bool) -> Option<Exit> {
        (!suffixes.is_empty()).then(|| {
            self.spend(4 * suffixes.len() as u64);
            let trie = self.vocabulary.memo.leftovers(suffixes, |token| self.vocabulary.spelling(token));
            Exit::new(Node::root(&trie), unsure)
        })
    }
}

/// Bytes with which no leftover of `leaf` need begin. All that cannot follow it would differ from grammar to grammar. These
/// seldom do, and they are the ones that matter: a name would else leave the suffixes of every word, or the `é` of `café`.
fn blocked_after(leaf: Body<'_>) -> ByteSet {
    let ascii = [(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')].map(|(low, high)| ByteSet::range(low, high));
    let kinds = ascii.into_iter().chain([bytes_of(FOREIGN), ByteSet::range(0x80, 0xF4)]);
    let follow = leaf.follow();
    if leaf.is_vast_leaf() {
        return !follow;
    }
    let absent = kinds.filter(|kind| !kind.intersects(&follow));
    absent.fold(leaf.continues() - follow, |all, kind| all | kind)
}

/// What is left at `exit` of the tokens that go on with a byte that is not `blocked`, child by child.
fn leftovers(exit: Node<'_>, blocked: ByteSet) -> impl Iterator<Item = impl ExactSizeIterator<Item = Suffix>> {
    exit.children().filter(move |&(byte, _)| !blocked.contains(byte)).map(move |(_, child)| child.suffixes_from(exit))
}

impl<'a> Splits<'a> for Splitter<'a, '_, '_> {
    #[inline]
    fn vocabulary(&self) -> &'a Vocabulary {
        self.vocabulary
    }

    #[inline]
    fn split(&self, mut from: Position<'a>, part: Part<'a>) -> &'a Split {
        if from.bounds != Bounds::ANY {
            from.bounds = from.state.body().clamp(from.bounds, from.node.height());
        }
        let scope = match part {
            Part::All => Scope::All,
            Part::InItem => Scope::InItem,
            Part::Called(call) => Scope::Beginning(call.first_address()),
            Part::ShortOfFinish => Scope::ShortOfFinish,
            Part::UpToClaim => Scope::UpToClaim,
        };
        let mut key = Key { node: from.node.id(), state: from.state.address, bounds: from.bounds, scope };
        if let Some(call) = from.covered_call()
            && from.state.call_count() == 1
            && self.leaves_finishers_to(call, from)
        {
            (key.state, key.scope) = (call.edge().target_address(), Scope::Covered(call.callee().address));
        }
        self.cache.get(&key).unwrap_or_else(|| self.make(key, from, part))
    }

    /// The keys of all open objects are alike up to their claims, so this split belongs to the vocabulary, as a leaf's does.
    fn inside_of_item(&self, from: Position<'a>) -> Option<(&'a Split, Edge<'a>)> {
        let (memo, (shape, claim)) = (&self.vocabulary.memo, repeats::shape_of_item(from.state)?);
        let key = LeafKey {
            node: from.node.id(),
            leaf: memo.leaf_number(FixedState::default().hash_one(&shape) as u32 & !1, &shape),
            state: 0,
            bounds: Bounds::ANY,
            first: ByteSet::ALL,
            blocked: ByteSet::EMPTY,
            stops_at_finish: true,
            is_in_item: true,
            is_last_resort: false,
        };
        let uncounted = Position { bounds: Bounds::ANY, ..from };
        let split = memo.split(key, || self.leaf_split(uncounted, Part::UpToClaim, key.blocked, false));
        let key = Key { node: key.node, state: from.state.address, bounds: key.bounds, scope: Scope::UpToClaim };
        Some((self.cache.insert(key, Stored::Shared(split)), claim)).filter(|(split, _)| !split.is_tangled)
    }

    fn precedents(&self, leaf: Body<'a>) -> Arc<[Precedent]> {
        precedents_of(leaf, self.vocabulary, self.cache)
    }

    fn may_nest(&self) -> bool {
        self.nesting.get() < DEEPEST_NESTING && self.new_entries.get() <= MOST_NEW_SPLITS
    }

    #[inline]
    fn spend(&self, work: u64) {
        self.meter.spend(work);
    }
}

impl Drop for Splitter<'_, '_, '_> {
    /// Keeps the books once for a whole mask.
    #[inline]
    fn drop(&mut self) {
        if self.new_entries.get() > 0 {
            self.cache.record(self.new_entries.get(), self.new_bytes.get());
            self.vocabulary.memo.make_up_for(self.new_entries.get());
        }
    }
}
