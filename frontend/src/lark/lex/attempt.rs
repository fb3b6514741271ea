//! The scan of one regex: the subset construction over the paths of `re.match`.

use foldhash::HashSet;
use maskwright_ir::Exceeded;

use super::formula::Formula;
use super::matching::{Front, Past, Path};
use super::scan::{self, Boundary, ScanState};
use super::scanner::Scanner;
use crate::regex::{Node, NodeId};

/// A name that a lookahead keeps from being one of fifty keywords would end early under hundreds of conditions.
const MAX_EARLY_CONDITIONS: usize = 16;

/// The paths of `re.match` on the whole text. For `dynamic_complete`, also those on the terminal's own text.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attempt {
    in_context: (Vec<Path>, Past),
    alone: (Vec<Path>, Past),
}

impl Scanner<'_> {
    /// Each state is the ordered list of paths that are left, and it ends on the condition that `re.match` ends there.
    pub(super) fn attempt(
        &mut self,
        terminal: usize,
        root: NodeId,
        ends_early: bool,
        past: Past,
    ) -> Result<Vec<ScanState>, Exceeded> {
        if let Some(states) = self.string(root, past)? {
            return Ok(states);
        }
        let states = self.subsets(terminal, root, ends_early, true, past)?;
        let ends: HashSet<Boundary> = states.iter().filter_map(|state| state.end).collect();
        if ends_early && ends.len() > MAX_EARLY_CONDITIONS && self.tree.has_assertions(root) {
            return self.subsets(terminal, root, ends_early, false, past);
        }
        Ok(states)
    }

    /// With `defers`, the terminal may end early on the condition that its match in context goes on to succeed.
    fn subsets(
        &mut self,
        terminal: usize,
        root: NodeId,
        ends_early: bool,
        defers: bool,
        past: Past,
    ) -> Result<Vec<ScanState>, Exceeded> {
        let whole = vec![(self.matching.whole(root), Formula::TRUE)];
        let alone = (if ends_early { whole.clone() } else { Vec::new() }, Past::START);
        scan::explore(Attempt { in_context: (whole, past), alone }, self.budget, |attempt, number| {
            let Attempt { in_context, alone } = attempt;
            self.budget.spend(170)?;
            let front = self.matching.advance(&in_context.0, in_context.1)?;
            self.cut_short.extend(front.is_cut_short.then_some(terminal));
            let lone_front = self.matching.advance(&alone.0, alone.1)?;
            let ending = self.ending(terminal, &front, &lone_front, defers)?;
            let end = self.shared_end(in_context.1, ending)?;

            let classes = |set| self.matching.classes(set);
            self.budget.spend(front.threads.iter().map(|thread| 10 * classes(thread.set).len()).sum())?;
            let mut reads: Vec<(u32, Path)> = front
                .threads
                .iter()
                .flat_map(|thread| classes(thread.set).iter().map(|&class| (class, thread.path)))
                .collect();
            reads.sort_by_key(|read| read.0);
            // Where nothing but the paths counts, a run of classes with the same readers has one target.
            let is_plain = lone_front.threads.is_empty()
                && !self.hindsight.crosses_boundaries()
                && !self.tree.has_assertions(root);
            let (mut moves, mut latest) = (Vec::<(u32, usize)>::new(), &reads[..0]);
            for group in reads.chunk_by(|a, b| a.0 == b.0) {
                let class = group[0].0;
                let is_alike =
                    group.iter().map(|it| it.1).eq(std::mem::replace(&mut latest, group).iter().map(|it| it.1));
                if is_plain && is_alike && group.iter().all(|(_, path)| path.1 == Formula::TRUE) {
                    moves.push((class, moves[moves.len() - 1].1));
                    continue;
                }
                let (paths, after) = self.read(group.iter().map(|read| read.1).collect(), in_context.1, class)?;
                let in_context = (paths, if is_plain { Past::START } else { after });
                if !in_context.0.is_empty() {
                    self.budget.spend(25 + lone_front.threads.len())?;
                    let mut alone = self.read(self.matching.readers(&lone_front.threads, class), alone.1, class)?;
                    if alone.0.is_empty() {
                        alone.1 = Past::START;
                    }
                    moves.push((class, number(Attempt { in_context, alone })));
                }
            }
            Ok(ScanState { moves, end, restarts: Vec::new() })
        })
    }

    /// The scan of `root` if it is a plain string, which leaves `re` no choice.
    fn string(&mut self, root: NodeId, mut past: Past) -> Result<Option<Vec<ScanState>>, Exceeded> {
        let parts = if let Node::Concat(parts) = self.tree.node(root) { &parts[..] } else { &[root] };
        let mut states = Vec::new();
        for &part in parts {
            let &Node::Class(set) = self.tree.node(part) else { return Ok(None) };
            let moves: Vec<_> = self.matching.classes(set.index()).iter().map(|&it| (it, states.len() + 1)).collect();
            self.budget.spend(90 + 10 * moves.len())?;
            let Some(&(first, _)) = moves.first().filter(|_| !self.matching.is_doubt(set.index())) else {
                return Ok(None);
            };
            if self.hindsight.crosses_boundaries() {
                let after = self.matching.past_after(past, first)?;
                for &(class, _) in &moves[1..] {
                    if self.matching.past_after(past, class)? != after {
                        return Ok(None);
                    }
                }
                past = after;
            }
            states.push(ScanState { moves, ..ScanState::default() });
        }
        states.push(ScanState { end: self.end(past, Formula::TRUE), ..ScanState::default() });
        Ok(Some(states))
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
    fn ending(
        &mut self,
        terminal: usize,
        front: &Front,
        lone_front: &Front,
        defers: bool,
    ) -> Result<Formula, Exceeded> {
        let (here, alone) = (self.matching.matches_here(front)?, self.matching.matches_here(lone_front)?);
        if self.matching.holds_at_end(alone) {
            let ever = self.matching.matches_ever(front)?;
            if defers || ever == here || ever.constant().is_some() {
                return Ok(ever);
            }
        }
        // Only a lookahead into a longer beginning could end the match here.
        if alone != Formula::FALSE && !front.threads.is_empty() {
            self.lost_early_ends.insert(terminal);
        }
        Ok(here)
    }
}
