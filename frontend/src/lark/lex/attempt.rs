//! The scan of one regex: the subset construction over the paths of `re.match`.

use maskwright_ir::Exceeded;

use super::formula::Formula;
use super::matching::{Front, Past, Path};
use super::scan::{self, ScanState};
use super::scanner::Scanner;
use crate::regex::NodeId;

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
        let whole = vec![(self.matching.whole(root), Formula::TRUE)];
        let alone = (if ends_early { whole.clone() } else { Vec::new() }, Past::START);
        scan::explore(Attempt { in_context: (whole, past), alone }, self.budget, |attempt, number| {
            let Attempt { in_context, alone } = attempt;
            self.budget.spend(170)?;
            let front = self.matching.advance(&in_context.0, in_context.1)?;
            self.cut_short.extend(front.is_cut_short.then_some(terminal));
            let lone_front = self.matching.advance(&alone.0, alone.1)?;
            let ending = self.ending(terminal, &front, &lone_front)?;
            let end = self.end(in_context.1, ending);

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
            self.lost_early_ends.insert(terminal);
        }
        Ok(here)
    }
}
