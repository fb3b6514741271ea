//! What a terminal matches after a boundary, and the boundaries that it leaves.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded, Interner};

use super::Lexer;
use super::formula::Formula;
use super::matching::{Front, Matching, Past, Path};
use super::network::{Network, Terminal};
use super::scan::{Boundary, Scan, ScanState, reduce};
use crate::regex::NodeId;

/// A [`Scan`]. Equal scans have equal ids.
pub(super) type ScanId = usize;

/// The paths of `re.match` on the whole text. For `dynamic_complete`, also those on the terminal's own text.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attempt {
    in_context: (Vec<Path>, Past),
    alone: (Vec<Path>, Past),
}

pub(super) struct Scanner<'a> {
    network: &'a Network,
    lexer: Lexer,
    budget: &'a Budget,
    pub matching: Matching<'a>,
    boundaries: Interner<(Past, Formula)>,
    scans: Interner<Scan>,
    ends: Vec<Vec<Boundary>>,
    known: HashMap<(usize, Lexer, Boundary), Option<ScanId>>,
    /// The terminals in which a match has ruled out a path that `re` prefers less.
    cut_short: HashSet<usize>,
    /// The terminals that lost some of the early endings of `dynamic_complete`.
    pub narrowed: BTreeSet<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(network: &'a Network, lexer: Lexer, budget: &'a Budget) -> Result<Self, Exceeded> {
        let mut boundaries = Interner::default();
        boundaries.intern((Past::START, Formula::TRUE));
        let matching = Matching::new(&network.tree, budget)?;
        let (scans, ends, known, cut_short, narrowed) = Default::default();
        Ok(Self { network, lexer, budget, matching, boundaries, scans, ends, known, cut_short, narrowed })
    }

    /// The texts of `terminal` after `boundary`, unless there are none.
    pub fn scan(&mut self, terminal: usize, boundary: Boundary) -> Result<Option<ScanId>, Exceeded> {
        self.scan_with(terminal, self.lexer, boundary)
    }

    pub fn get(&self, scan: ScanId) -> &Scan {
        &self.scans.values()[scan]
    }

    /// The boundaries that `scan` can leave, sorted.
    pub fn ends(&self, scan: ScanId) -> &[Boundary] {
        &self.ends[scan]
    }

    /// Whether `scan` has all the texts that the regex of `terminal`, which has no assertions, matches whole.
    pub fn is_whole_language(&mut self, terminal: usize, scan: ScanId) -> Result<bool, Exceeded> {
        Ok(self.scan(terminal, Boundary::START)? == Some(scan) && !self.cut_short.contains(&terminal))
    }

    pub fn may_end_text(&self, boundary: Boundary) -> bool {
        self.matching.holds_at_end(self.boundaries.values()[boundary.0 as usize].1)
    }

    fn scan_with(&mut self, terminal: usize, lexer: Lexer, boundary: Boundary) -> Result<Option<ScanId>, Exceeded> {
        self.budget.spend(5)?;
        if let Some(&known) = self.known.get(&(terminal, lexer, boundary)) {
            return Ok(known);
        }
        let scan = match &self.network.terminals[terminal].0 {
            &Terminal::Regex(root, _) => Scan::Text(self.determinize(terminal, root, lexer, boundary)?),
            &Terminal::Opaque(rule) => Scan::Opaque(rule),
            Terminal::Gap(ignored) => Scan::Gap(self.gap(ignored, boundary)?),
        };
        let ends: BTreeSet<Boundary> = match &scan {
            Scan::Text(states) | Scan::Gap(states) => states.iter().filter_map(|state| state.end).collect(),
            Scan::Opaque(_) => self.may_end_text(boundary).then_some(Boundary::START).into_iter().collect(),
        };
        let id = (!ends.is_empty()).then(|| self.scans.intern(scan) as usize);
        if id == Some(self.ends.len()) {
            self.ends.push(ends.into_iter().collect());
        }
        self.known.insert((terminal, lexer, boundary), id);
        Ok(id)
    }

    fn gap(&mut self, ignored: &[usize], boundary: Boundary) -> Result<Vec<ScanState>, Exceeded> {
        let mut states = vec![ScanState::default()];
        let mut start_of_scan: HashMap<ScanId, usize> = HashMap::default();
        let mut index = 0;
        while let Some(state) = states.get(index) {
            let boundary = if index == 0 { Some(boundary) } else { state.end };
            for (&terminal, boundary) in ignored.iter().filter_map(|terminal| Some((terminal, boundary?))) {
                let Some(scan) = self.scan_with(terminal, Lexer::Dynamic, boundary)? else { continue };
                let start = *start_of_scan.entry(scan).or_insert(states.len());
                states[index].restarts.push(start);
                if let (true, Scan::Text(inner)) = (start == states.len(), self.get(scan)) {
                    self.budget.spend(inner.iter().map(|state| 20 + state.moves.len()).sum())?;
                    states.extend_from_slice(inner);
                    states[start..].iter_mut().flat_map(|state| &mut state.moves).for_each(|step| step.1 += start);
                }
            }
            index += 1;
        }
        Ok(states)
    }

    fn determinize(
        &mut self,
        terminal: usize,
        root: NodeId,
        lexer: Lexer,
        boundary: Boundary,
    ) -> Result<Vec<ScanState>, Exceeded> {
        let (past, condition) = self.boundaries.values()[boundary.0 as usize];
        let whole = self.matching.whole(root);
        let alone = if lexer == Lexer::Dynamic { Vec::new() } else { vec![(whole, Formula::TRUE)] };
        let mut attempts = Interner::default();
        attempts.intern(Attempt { in_context: (vec![(whole, condition)], past), alone: (alone, Past::START) });
        let mut states = Vec::new();
        while let Some(Attempt { in_context, alone }) = attempts.values().get(states.len()).cloned() {
            self.budget.spend(200)?;
            self.budget.check_states(states.len())?;
            let front = self.matching.advance(&in_context.0, in_context.1)?;
            self.cut_short.extend(front.is_cut_short.then_some(terminal));
            let lone_front = self.matching.advance(&alone.0, alone.1)?;
            let ending = self.ending(terminal, &front, &lone_front)?;
            let end = (ending != Formula::FALSE).then(|| Boundary(self.boundaries.intern((in_context.1, ending))));

            let classes = |set| self.matching.classes(set);
            self.budget.spend(front.threads.iter().map(|thread| 10 * classes(thread.set).len()).sum())?;
            let mut reads: Vec<(u32, Path)> = front
                .threads
                .iter()
                .flat_map(|thread| classes(thread.set).iter().map(|&class| (class, thread.path)))
                .collect();
            reads.sort_by_key(|read| read.0);
            let mut moves = Vec::new();
            for group in reads.chunk_by(|a, b| a.0 == b.0) {
                let class = group[0].0;
                let in_context = self.read(group.iter().map(|read| read.1).collect(), in_context.1, class)?;
                if !in_context.0.is_empty() {
                    self.budget.spend(30 + lone_front.threads.len())?;
                    let mut alone = self.read(self.matching.readers(&lone_front.threads, class), alone.1, class)?;
                    if alone.0.is_empty() {
                        alone.1 = Past::START;
                    }
                    moves.push((class, attempts.intern(Attempt { in_context, alone }) as usize));
                }
            }
            states.push(ScanState { moves, end, restarts: Vec::new() });
        }
        reduce(states, self.budget)
    }

    fn read(&mut self, mut paths: Vec<Path>, past: Past, class: u32) -> Result<(Vec<Path>, Past), Exceeded> {
        let past = self.matching.past_after(past, class)?;
        for (_, condition) in &mut paths {
            *condition = self.matching.derive(*condition, class, past)?;
        }
        paths.retain(|(_, condition)| *condition != Formula::FALSE);
        paths.dedup();
        Ok((paths, past))
    }

    /// The condition for ending here. `dynamic_complete` matches again on each beginning of the match in context.
    fn ending(&mut self, terminal: usize, front: &Front, lone_front: &Front) -> Result<Formula, Exceeded> {
        let (here, alone) = (self.matching.matches_here(front)?, self.matching.matches_here(lone_front)?);
        if self.matching.holds_at_end(alone) {
            return self.matching.matches_ever(front);
        }
        // Only a lookahead into a longer beginning could end the match here.
        if alone != Formula::FALSE && !front.threads.is_empty() {
            self.narrowed.insert(terminal);
        }
        Ok(here)
    }
}
