//! What the [descents](super::descent) of one grammar's sweeps learn about its sets, and leave to later ones.

use foldhash::HashMap;
use maskwright_ir::{Bounds, ByteSet};

use super::foreign::Foreign;
use super::reach::Reach;
use crate::machine::determinized::Determinized;
use crate::machine::sets::SetId;
use crate::{Tables, Thread};

/// A counted thread seldom comes again, so its reach is worth finding only once its set has met this many tokens.
const MANY_TOKENS: usize = 32_768;

#[derive(Clone, Copy)]
enum ReachOfSet {
    /// The set has met this many tokens, which are too few.
    Unknown(usize),
    Known(Option<Reach>),
}

/// How one sweep took the tokens.
pub(super) struct Findings {
    /// The ranks of the allowed tokens.
    pub taken: Vec<u32>,
    /// The rank and the index of each node in doubt, sorted.
    pub doubts: Vec<(u32, u32)>,
}

#[derive(Default)]
pub(super) struct Lessons {
    reach_of_set: Vec<ReachOfSet>,
    reach_of_state: HashMap<(u32, Bounds), Option<Reach>>,
    findings: Vec<Findings>,
    /// For a set and the index of a node, the findings of the sweep that took the set below that node. Inside a name, the
    /// next letter leads to the same set whatever came before.
    swept_by: HashMap<(SetId, u32), usize>,
    findings_bytes: usize,
    pub foreign: Foreign,
    /// Scans have made many dear moves.
    pub has_dear_moves: bool,
}

impl Lessons {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.reach_of_set) + 80 * self.reach_of_state.len() + self.findings_bytes + self.foreign.bytes()
    }

    pub fn forget_sets(&mut self) {
        self.reach_of_set.clear();
        self.findings.clear();
        self.swept_by.clear();
        self.findings_bytes = 0;
    }

    pub fn findings(&self, set: SetId, node: u32) -> Option<&Findings> {
        self.swept_by.get(&(set, node)).map(|&number| &self.findings[number])
    }

    pub fn add_findings(&mut self, findings: Findings, subtrees: &[(SetId, u32)]) {
        self.findings_bytes += size_of_val(&*findings.taken) + size_of_val(&*findings.doubts) + 24 * subtrees.len();
        self.swept_by.extend(subtrees.iter().map(|&subtree| (subtree, self.findings.len())));
        self.findings.push(findings);
    }

    /// Characters that one thread of `set`, which is about to meet so many `tokens`, reads in any order. Whatever the others
    /// do, the set takes them too. That spares moves as well as nodes: each word might lead to sets of its own.
    #[inline]
    pub fn reach(&mut self, set: SetId, tokens: usize, sets: &Determinized, tables: &Tables) -> Option<Reach> {
        match self.reach_of_set.get(usize::from(set)) {
            Some(&ReachOfSet::Known(reach)) => reach,
            _ => self.find_reach(set, tokens, sets.threads(set), tables),
        }
    }

    #[inline(never)]
    fn find_reach(&mut self, set: SetId, tokens: usize, threads: &[Thread], tables: &Tables) -> Option<Reach> {
        self.reach_of_set.resize(self.reach_of_set.len().max(usize::from(set) + 1), ReachOfSet::Unknown(0));
        let known = &mut self.reach_of_set[usize::from(set)];
        let ReachOfSet::Unknown(met) = known else { return None };
        *met += tokens;
        let is_counted = |thread: &Thread| thread.bounds != Bounds::ANY;
        if *met < MANY_TOKENS && threads.iter().all(is_counted) {
            return None;
        }
        let worthwhile = threads.iter().filter(|thread| *met >= MANY_TOKENS || !is_counted(thread));
        // Finding a reach takes as long as a thousand nodes, so only one is found for a set.
        let mut may_find = true;
        let reaches = worthwhile.filter(|thread| Reach::is_likely(tables.state(thread.state))).filter_map(|thread| {
            let key = (thread.state, thread.bounds);
            if !self.reach_of_state.contains_key(&key) && std::mem::take(&mut may_find) {
                self.reach_of_state
                    .insert(key, Reach::of(tables.state(thread.state), thread.bounds, ByteSet::ALL, false));
            }
            *self.reach_of_state.get(&key)?
        });
        let reach = reaches.max_by_key(Reach::breadth);
        *known = ReachOfSet::Known(reach);
        reach
    }
}
