//! A newline terminal in two parts, for indentation.
//!
//! Lark's `Indenter` measures what follows the last `\n` of a newline terminal. Which widths are right is known only to
//! the block that goes on, and that may lie several rules up. So the terminal stops after that `\n` and leaves the rest
//! pending, for whichever block reads next.

use maskwright_ir::Exceeded;

use super::formula::Formula;
use super::matching::Past;
use super::scan::{self, Boundary, Scan, ScanId, ScanState};
use super::scanner::{Scanner, Surroundings};

impl Scanner<'_> {
    /// The beginnings of the texts of `whole` that end in `\n`, and after which only spaces and tabs need come.
    pub(super) fn line_break(&mut self, whole: ScanId) -> Result<Vec<ScanState>, Exceeded> {
        let newline = self.alphabet().class_of('\n');
        let states = self.get(whole).states().to_vec();
        scan::explore((0, false), self.budget, |(index, follows_newline), number| {
            let ScanState { moves, restarts, .. } = &states[index];
            Ok(ScanState {
                moves: moves.iter().map(|&(class, target)| (class, number((target, class == newline)))).collect(),
                end: if follows_newline { self.pending(&states, index)? } else { None },
                restarts: restarts.iter().map(|&target| number((target, false))).collect(),
            })
        })
    }

    /// The boundary at which the spaces and tabs that `states` read from `index` on are pending, if they can end there.
    fn pending(&mut self, states: &[ScanState], index: usize) -> Result<Option<Boundary>, Exceeded> {
        let blanks = [' ', '\t'].map(|character| self.alphabet().class_of(character));
        let rest = scan::explore(index, self.budget, |index, number| {
            let moves = states[index].moves.iter().filter(|step| blanks.contains(&step.0));
            let moves = moves.map(|&(class, target)| (class, number(target))).collect();
            Ok(ScanState { moves, end: states[index].end, restarts: Vec::new() })
        })?;
        let pending = self.add(Scan::Text(rest));
        Ok(pending.map(|_| self.boundary(Surroundings { past: Past::START, condition: Formula::TRUE, pending })))
    }

    /// The text `blank`, if `rest` begins with it.
    pub(super) fn blank(&mut self, rest: ScanId, blank: char) -> Result<Vec<ScanState>, Exceeded> {
        let (states, class) = (self.get(rest).states().to_vec(), self.alphabet().class_of(blank));
        let end = states[0].target(class).map_or(Ok(None), |target| self.pending(&states, target))?;
        Ok(vec![
            ScanState { moves: vec![(class, 1)], ..ScanState::default() },
            ScanState { end, ..ScanState::default() },
        ])
    }

    /// The texts of `rest` that are `columns` wide, where a tab counts as `tab`.
    pub(super) fn indentation(&self, rest: ScanId, columns: u32, tab: u32) -> Result<Vec<ScanState>, Exceeded> {
        let (states, space) = (self.get(rest).states(), self.alphabet().class_of(' '));
        scan::explore((0, columns), self.budget, |(index, left), number| {
            let read = |&(class, target): &(u32, usize)| {
                Some((class, number((target, left.checked_sub(if class == space { 1 } else { tab })?))))
            };
            let moves = states[index].moves.iter().filter_map(read).collect();
            Ok(ScanState { moves, end: states[index].end.filter(|_| left == 0), restarts: Vec::new() })
        })
    }
}
