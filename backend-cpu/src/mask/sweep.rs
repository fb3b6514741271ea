//! Makes a mask for all threads at once, by one walk of the trie beside the [determinized](Determinized) machine.
//!
//! Splits go rule by rule, which pays only while few tokens cross from one rule to the next. Under `name name` every
//! letter may end a rule, and each node of the trie would take splits of its own. Yet all words lead to the same few
//! sets of threads, so here a node takes one lookup. A set that comes again has its mask.
//!
//! The first sweep sees only the top of the stack, which comes again most often. Each later one sees more of it, and
//! walks only the subtrees that the one before left in doubt.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::meter::Meter;
use super::reach::Reach;
use crate::machine::determinized::{Cut, DEAD, DOUBTFUL, Determinized, SetId};
use crate::memo::{Bitmap, Cache, TokenSet};
use crate::trie::{Children, Node};
use crate::{Machine, Tables, Thread, Vocabulary, bits};

/// How much of the stack each sweep of a mask sees.
const CUTS: [Cut; 3] = [
    Cut { callers: 1, return_points: 48 },
    Cut { callers: 3, return_points: 512 },
    Cut { callers: u32::MAX, return_points: usize::MAX },
];
/// Trying this few tokens is quicker than one more sweep.
const FEW_IN_DOUBT: usize = 8;
/// A sweeper that has grown to this size starts afresh.
const MOST_BYTES: usize = 24 << 20;
/// A counted thread seldom comes again, so its reach is worth finding only once its set has met this many tokens.
const MANY_TOKENS: usize = 32_768;
/// A sweep that has taken this many nodes one by one, and more than one for every few tokens, goes on by scanning.
const FEWEST_NODES_JUDGED: usize = 6_000;
const TOKENS_A_NODE: usize = 4;
/// A scan makes moves that a reach would spare, so there is none once a move has taken more work than this.
const CHEAP_MOVE: u64 = 200;
/// The sizes of the subtrees that it then scans. In larger ones there may be much to skip.
const SCANNED_TOKENS: RangeInclusive<usize> = 8..=8_192;
const LONGEST_LIST: usize = 256;

/// Some subtrees of the vocabulary's trie, as one set takes them.
struct Swept {
    number: u64,
    accepted: TokenSet,
    /// The indices of the nodes whose tokens the set cannot decide.
    doubts: Vec<u32>,
    tokens_in_doubt: usize,
    /// The work ran out, so tokens may be missing.
    is_partial: bool,
}

/// Which subtrees a sweep is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subtrees {
    /// The children of the node with this id.
    Below(u64),
    /// The doubts of the sweep with this number.
    InDoubt(u64),
}

#[derive(Clone, Copy)]
enum ReachOfSet {
    /// The set has met this many tokens, which are too few.
    Unknown(usize),
    Known(Option<Reach>),
}

/// What sweeps have learned about one grammar under one vocabulary.
struct Sweeper {
    sets: Determinized,
    swept: HashMap<(SetId, Subtrees), Arc<Swept>>,
    swept_bytes: usize,
    has_dear_moves: bool,
    reach_of_set: Vec<ReachOfSet>,
    reach_of_state: HashMap<(u32, Bounds), Option<Reach>>,
}

/// What the sweeps of one mask leave to the caller.
#[derive(Default)]
pub(super) struct Rest {
    /// The tokens that only the real machine can decide.
    pub unsure: TokenSet,
    /// The work ran out, so tokens may be missing.
    pub is_partial: bool,
    /// How much of the allowance they took.
    pub work: u64,
}

/// What one sweep works with.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'s, 'h> {
    pub tables: &'s Tables,
    pub vocabulary: &'s Vocabulary,
    pub meter: &'s Meter<'h>,
    /// The work that new sets and moves may take.
    pub allowance: u64,
}

impl Sweep<'_, '_> {
    /// Gives `add` the allowed tokens below `node`, a node of the vocabulary's trie that `machine` has come to.
    pub fn run(self, machine: &Machine, node: Node<'_>, cache: &Cache, mut add: impl FnMut(&TokenSet)) -> Rest {
        let (mut sweeper, booked) = match cache.borrow::<Sweeper>() {
            Some(sweeper) if sweeper.bytes() <= MOST_BYTES => {
                let booked = sweeper.bytes();
                (sweeper, booked)
            }
            full => {
                cache.release(full.map_or(0, |sweeper| sweeper.bytes()));
                (Box::new(Sweeper::new()), 0)
            }
        };
        let (before, mut rest) = (sweeper.sets.work(), Rest::default());
        let mut latest: Option<Arc<Swept>> = None;
        for cut in CUTS {
            let (set, is_cut) = machine.number_in(&mut sweeper.sets, node.height(), cut);
            let swept = sweeper.swept(set, node, latest.as_deref(), self, before.saturating_add(self.allowance));
            add(&swept.accepted);
            rest.is_partial |= swept.is_partial;
            if latest.insert(swept).tokens_in_doubt <= FEW_IN_DOUBT || !is_cut || rest.is_partial {
                break;
            }
        }
        for &index in latest.iter().flat_map(|swept| &swept.doubts) {
            rest.unsure.list.extend_from_slice(Node { index, ..node }.tokens_here_and_below());
        }
        rest.work = sweeper.sets.work() - before;
        let grown = sweeper.bytes().saturating_sub(booked);
        cache.give_back(sweeper);
        if grown > 0 {
            cache.record(0, grown);
            self.vocabulary.memo.make_up_for(1);
        }
        rest
    }
}

impl Sweeper {
    fn new() -> Self {
        Self {
            sets: Determinized::new(),
            swept: HashMap::default(),
            swept_bytes: 0,
            has_dear_moves: false,
            reach_of_set: Vec::new(),
            reach_of_state: HashMap::default(),
        }
    }

    fn bytes(&self) -> usize {
        self.sets.bytes() + self.swept_bytes + size_of_val(&*self.reach_of_set) + 80 * self.reach_of_state.len()
    }

    /// How `set`, at `node`, takes the tokens that `earlier` left in doubt, or all below `node`.
    fn swept(
        &mut self,
        set: SetId,
        node: Node<'_>,
        earlier: Option<&Swept>,
        sweep: Sweep<'_, '_>,
        deadline: u64,
    ) -> Arc<Swept> {
        let key = (set, earlier.map_or(Subtrees::Below(node.id()), |earlier| Subtrees::InDoubt(earlier.number)));
        if let Some(known) = self.swept.get(&key) {
            return Arc::clone(known);
        }
        sweep.meter.warn();
        let number = self.swept.len() as u64;
        let mask = vec![0; sweep.vocabulary.mask_words()].into();
        let mut descent = Descent {
            sweeper: self,
            sweep,
            deadline,
            mask,
            accepted: 0,
            doubts: Vec::new(),
            is_partial: false,
            walked_nodes: 0,
            walked_tokens: 0,
            scanned: Vec::new(),
        };
        match earlier {
            None => descent.walk(node.children(), set, true),
            Some(earlier) => {
                earlier.doubts.iter().for_each(|&index| descent.walk_to(Node { index, ..node }, node, set))
            }
        }
        sweep.meter.spend((descent.walked_nodes + descent.accepted / 16) as u64);
        let Descent { mask, accepted, doubts, is_partial, .. } = descent;
        let accepted = match accepted <= LONGEST_LIST {
            true => TokenSet { bitmap: None, list: bits::tokens(&mask).collect() },
            false => TokenSet { bitmap: Some(Bitmap::new(mask)), list: SmallVec::new() },
        };
        let tokens_in_doubt = doubts.iter().map(|&index| Node { index, ..node }.tokens_here_and_below().len()).sum();
        let swept = Arc::new(Swept { number, accepted, doubts, tokens_in_doubt, is_partial });
        if !is_partial {
            let bitmap = swept.accepted.bitmap.as_ref().map_or(0, |bitmap| size_of_val(&*bitmap.words));
            self.swept_bytes += size_of::<Swept>() + bitmap + 4 * (swept.accepted.list.len() + swept.doubts.len());
            self.swept.insert(key, Arc::clone(&swept));
        }
        swept
    }

    /// Characters that one thread of `set` reads in any order. Whatever the others do, the set then takes them too.
    /// That spares not only nodes but moves: in a very ambiguous grammar, each word would lead to sets of its own.
    #[inline]
    fn reach(&mut self, set: SetId, tokens: usize, tables: &Tables) -> Option<&Reach> {
        if !matches!(self.reach_of_set.get(usize::from(set)), Some(ReachOfSet::Known(_))) {
            self.find_reach(set, tokens, tables);
        }
        match &self.reach_of_set[usize::from(set)] {
            ReachOfSet::Known(reach) => reach.as_ref(),
            ReachOfSet::Unknown(_) => None,
        }
    }

    #[inline(never)]
    fn find_reach(&mut self, set: SetId, tokens: usize, tables: &Tables) {
        self.reach_of_set.resize(self.reach_of_set.len().max(usize::from(set) + 1), ReachOfSet::Unknown(0));
        let (threads, known) = (self.sets.threads(set), &mut self.reach_of_set[usize::from(set)]);
        let ReachOfSet::Unknown(met) = known else { return };
        *met += tokens;
        let is_counted = |thread: &Thread| thread.bounds != Bounds::ANY;
        if *met < MANY_TOKENS && threads.iter().all(is_counted) {
            return;
        }
        let worthwhile = threads.iter().filter(|thread| *met >= MANY_TOKENS || !is_counted(thread));
        let reaches = worthwhile.filter_map(|thread| {
            let find = || Reach::of(tables.state(thread.state), thread.bounds, ByteSet::ALL, false);
            *self.reach_of_state.entry((thread.state, thread.bounds)).or_insert_with(find)
        });
        *known = ReachOfSet::Known(reaches.max_by_key(Reach::breadth));
    }
}

/// One sweep under way.
struct Descent<'d, 's, 'h> {
    sweeper: &'d mut Sweeper,
    sweep: Sweep<'s, 'h>,
    /// Once the work of the sets passes this, a move that is not known counts as refused.
    deadline: u64,
    mask: Box<[u32]>,
    /// No more tokens than this are in the mask.
    accepted: usize,
    doubts: Vec<u32>,
    is_partial: bool,
    /// How many nodes were taken one by one, and how many tokens that settled.
    walked_nodes: usize,
    walked_tokens: usize,
    /// The set at each node of a scan.
    scanned: Vec<SetId>,
}

impl Descent<'_, '_, '_> {
    /// Takes `set` from `top` down to `node`, and sweeps that.
    fn walk_to(&mut self, node: Node<'_>, top: Node<'_>, set: SetId) {
        let path = &self.sweep.vocabulary.spelling(node.tokens_here_and_below()[0])
            [top.depth() as usize..node.depth() as usize - 1];
        let set = path.iter().fold(set, |set, &byte| self.step(set, byte, false));
        self.walk(node.alone(), set, path.is_empty());
    }

    /// Sweeps `children`, whose parent `set` has come to. The moves for first bytes are made whatever they cost, so
    /// that a mask which is cut short still has the shortest tokens.
    fn walk(&mut self, mut children: Children<'_>, mut set: SetId, are_first_bytes: bool) {
        let Sweep { tables, vocabulary, .. } = self.sweep;
        let mut above = SmallVec::<[_; 16]>::new();
        let top_depth = { children }.next().map_or(0, |(_, child)| child.depth());
        loop {
            let Some((byte, child)) = children.next() else {
                let Some(parent) = above.pop() else { return };
                (children, set) = parent;
                continue;
            };
            let known = self.sweeper.sets.known_move(set, byte);
            if known == Some(DEAD) {
                continue;
            }
            self.walked_nodes += 1;
            let tokens = child.tokens_here_and_below();
            if self
                .sweeper
                .reach(set, tokens.len(), tables)
                .is_some_and(|reach| reach.takes_all_of(byte, child, vocabulary))
            {
                self.walked_tokens += tokens.len();
                self.accept(tokens);
                continue;
            }
            match known.unwrap_or_else(|| self.step(set, byte, are_first_bytes && child.depth() == top_depth)) {
                DEAD => {}
                DOUBTFUL => self.doubts.push(child.index),
                next => {
                    self.accept(child.tokens_here());
                    if self.is_behind() && SCANNED_TOKENS.contains(&child.tokens_below().len()) {
                        self.scan(child, next);
                    } else if child.child_count() > 0 {
                        if children.peek().is_some() {
                            above.push((children, set));
                        }
                        (children, set) = (child.children(), next);
                    }
                }
            }
        }
    }

    #[inline]
    fn is_behind(&self) -> bool {
        self.walked_nodes > FEWEST_NODES_JUDGED + self.walked_tokens / TOKENS_A_NODE && !self.sweeper.has_dear_moves
    }

    /// Sweeps the nodes below `node`, which `set` has come to, in the order of memory and with hardly a branch.
    fn scan(&mut self, node: Node<'_>, set: SetId) {
        let (descendants, mut sets) = (node.descendants(), std::mem::take(&mut self.scanned));
        // The first slot is that of `node`, and then come its descendants.
        let slot = |index: u32| index.saturating_sub(descendants.first - 1) as usize;
        sets.resize(descendants.parents.len() + 1, DEAD);
        sets[0] = set;
        for (at, (&parent, &byte)) in descendants.parents.iter().zip(descendants.bytes).enumerate() {
            let from = sets[slot(parent)];
            sets[at + 1] = self.step(from, byte, false);
            if sets[at + 1] == DOUBTFUL {
                self.doubts.push(descendants.first + at as u32);
                // Its subtree is settled by that.
                sets[at + 1] = DEAD;
            }
        }
        for (&token, &end) in node.tokens_below().iter().zip(descendants.token_ends) {
            self.mask[token as usize / 32] |= u32::from(sets[slot(end)] != DEAD) << (token % 32);
        }
        self.accepted += node.tokens_below().len();
        self.scanned = sets;
    }

    #[inline(always)]
    fn step(&mut self, set: SetId, byte: u8, is_first_byte: bool) -> SetId {
        self.sweeper.sets.known_move(set, byte).unwrap_or_else(|| self.make_move(set, byte, is_first_byte))
    }

    #[inline(never)]
    fn make_move(&mut self, set: SetId, byte: u8, is_first_byte: bool) -> SetId {
        let sets = &mut self.sweeper.sets;
        let may_move = is_first_byte || sets.work() <= self.deadline && sets.has_room();
        self.is_partial |= !may_move;
        let before = sets.work();
        let next = if may_move { sets.make_move(self.sweep.tables, set, byte) } else { DEAD };
        self.sweeper.has_dear_moves |= sets.work() - before > CHEAP_MOVE;
        next
    }

    #[inline]
    fn accept(&mut self, tokens: &[u32]) {
        self.accepted += tokens.len();
        tokens.iter().for_each(|&token| bits::insert(&mut self.mask, token));
    }
}
