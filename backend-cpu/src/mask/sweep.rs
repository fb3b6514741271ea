//! Makes a mask for all threads at once, by one walk of the trie beside the [determinized](Determinized) machine.
//!
//! Splits go rule by rule, which pays only while few tokens cross from one rule to the next. Under `name name` every
//! letter may end a rule, and each node of the trie would take splits of its own. Yet all words lead to the same few
//! sets of threads, so here a node takes one lookup. A set that comes again has its mask.
//!
//! The first sweep sees only the top of the stack, which comes again most often. Each later one sees more of it, and
//! walks only the subtrees that the one before left in doubt.

use std::sync::Arc;

use foldhash::HashMap;

use super::descent::Descent;
use super::lessons::Lessons;
use super::meter::Meter;
use crate::machine::determinized::{Cut, Determinized};
use crate::machine::sets::SetId;
use crate::memo::{Cache, TokenSet};
use crate::trie::Node;
use crate::{Machine, Tables, Vocabulary};

/// How much of the stack each sweep of a mask sees.
const CUTS: [Cut; 3] = [
    Cut { callers: 2, return_points: 256 },
    Cut { callers: 5, return_points: 1024 },
    Cut { callers: u32::MAX, return_points: usize::MAX },
];
/// Trying this few tokens is quicker than one more sweep.
const FEW_IN_DOUBT: usize = 8;
/// A sweeper forgets its sets and masks once it has this many of either. Past the size in bytes it frees its memory too.
const MOST_SETS: usize = 6_000;
const MOST_SWEPT: usize = 512;
const MOST_BYTES: usize = 32 << 20;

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

/// What sweeps have learned about one grammar under one vocabulary.
struct Sweeper {
    sets: Determinized,
    swept: HashMap<(SetId, Subtrees), Arc<Swept>>,
    swept_bytes: usize,
    lessons: Lessons,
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
        if sweeper.sets.len() > MOST_SETS || sweeper.swept.len() > MOST_SWEPT {
            sweeper.clear();
        }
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
        let (grown, shrunk) = (sweeper.bytes().saturating_sub(booked), booked.saturating_sub(sweeper.bytes()));
        if shrunk > 0 {
            cache.release(shrunk);
        }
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
        Self { sets: Determinized::new(), swept: HashMap::default(), swept_bytes: 0, lessons: Lessons::default() }
    }

    fn clear(&mut self) {
        self.sets.clear();
        self.lessons.forget_sets();
        self.swept.clear();
        self.swept_bytes = 0;
    }

    fn bytes(&self) -> usize {
        self.sets.bytes() + self.swept_bytes + self.lessons.bytes()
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
        let mut descent = Descent::new((sweep.tables, sweep.vocabulary), &mut self.sets, &mut self.lessons, deadline);
        match earlier {
            None => descent.walk_below(node, set),
            Some(earlier) => descent.walk_to(&earlier.doubts, node, set),
        }
        let accepted = descent.accepted();
        let (is_partial, work) = (descent.is_partial, descent.work);
        let doubts = descent.finish();
        sweep.meter.spend(work);
        let tokens_in_doubt = doubts.iter().map(|&index| Node { index, ..node }.tokens_here_and_below().len()).sum();
        let swept = Arc::new(Swept { number, accepted, doubts, tokens_in_doubt, is_partial });
        if !is_partial {
            let bitmap = swept.accepted.bitmap.as_ref().map_or(0, |bitmap| size_of_val(&*bitmap.words));
            self.swept_bytes += size_of::<Swept>() + bitmap + 4 * (swept.accepted.list.len() + swept.doubts.len());
            self.swept.insert(key, Arc::clone(&swept));
        }
        swept
    }
}
