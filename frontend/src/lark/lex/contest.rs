//! Scans under Lark's basic and contextual lexers, where the first terminal that matches takes the text.

use maskwright_ir::Exceeded;

use super::formula::Formula;
use super::matching::Past;
use super::scan::{self, Boundary, Scan, ScanId, ScanState};
use super::scanner::{Role, Scanner};
use super::terminal::{Texts, Way};
use crate::regex::{Node, NodeId};

impl Scanner<'_> {
    /// Whether two regex terminals can both match at one place. It may err toward yes.
    pub fn may_compete(&mut self, one: usize, other: usize) -> Result<bool, Exceeded> {
        let roots = [one, other].map(|terminal| self.root(terminal));
        let [Some(left), Some(right)] = roots else { return Ok(false) };
        let is_plain = |terminal: usize, root| {
            !self.tree.has_assertions(root)
                && matches!(self.terminals[terminal].texts, Texts::Regex { is_narrowed: false, .. })
        };
        if !is_plain(one, left) || !is_plain(other, right) {
            let (left, right) = (self.first_classes(left)?, self.first_classes(right)?);
            return Ok(left.iter().zip(&right).any(|(a, b)| *a && *b));
        }
        match (self.scan(one, Boundary::START)?, self.scan(other, Boundary::START)?) {
            (Some(left), Some(right)) => {
                scan::meet(self.get(left).states(), self.get(right).states(), |one, other| one || other, self.budget)
            }
            _ => Ok(false),
        }
    }

    /// Whether `re.match` of `terminal` on `text` alone takes all of it.
    pub fn takes_whole(&mut self, terminal: usize, text: &str) -> Result<bool, Exceeded> {
        let Some(scan) = self.scan(terminal, Boundary::START)? else { return Ok(false) };
        let states = self.get(scan).states();
        let last =
            text.chars().try_fold(0, |state, character| states[state].target(self.alphabet().class_of(character)));
        Ok(last.and_then(|last| states[last].end).is_some_and(|end| self.may_end_text(end)))
    }

    fn root(&self, terminal: usize) -> Option<NodeId> {
        if let Texts::Regex { root, .. } = self.terminals[terminal].texts { Some(root) } else { None }
    }

    /// Which classes a match of `root` can begin with, if its assertions hold.
    fn first_classes(&self, root: NodeId) -> Result<Vec<bool>, Exceeded> {
        let (mut is_first, mut pending) = (vec![false; self.alphabet().len()], vec![root]);
        while let Some(id) = pending.pop() {
            self.budget.spend(10)?;
            match self.tree.node(id) {
                Node::Class(set) if self.matching.is_doubt(set.index()) => is_first.fill(true),
                Node::Class(set) => {
                    self.matching.classes(set.index()).iter().for_each(|&it| is_first[it as usize] = true)
                }
                Node::Concat(parts) => {
                    let optional = parts.iter().take_while(|&&part| self.tree.width(part).min == 0).count();
                    pending.extend(parts.iter().take(optional + 1));
                }
                Node::Look { .. } => {}
                other => pending.extend(other.children()),
            }
        }
        Ok(is_first)
    }

    /// The texts that come out in one of `ways`.
    pub(super) fn contest(&mut self, ways: &[Way], past: Past) -> Result<Option<ScanId>, Exceeded> {
        let mut scans = Vec::new();
        for way in ways {
            scans.extend(self.way(way, past)?);
        }
        if scans.len() < 2 {
            return Ok(scans.pop());
        }
        let mut states = vec![ScanState::default()];
        for scan in scans {
            let start = states.len();
            states[0].restarts.push(start);
            self.append(scan, &mut states)?;
        }
        Ok(self.add(Scan::Text(states)))
    }

    /// "No rival matches here" is one more condition on the text ahead. So `"<"` with the rival `"<="` is `"<"` after a
    /// boundary that forbids `<=`, and it leaves one that forbids `=`.
    fn way(&mut self, way: &Way, past: Past) -> Result<Option<ScanId>, Exceeded> {
        let roots: Vec<NodeId> = way.rivals.iter().filter_map(|&rival| self.root(rival)).collect();
        let paths: Vec<_> = roots.into_iter().map(|root| (self.matching.whole(root), Formula::TRUE)).collect();
        let front = self.matching.advance(&paths, past)?;
        let beaten = self.matching.matches_ever(&front)?;
        let unbeaten = self.matching.formulas.unless(Formula::TRUE, beaten)?;
        let Some(boundary) = self.end(past, unbeaten) else { return Ok(None) };
        let won = self.scan_as(way.winner, Role::Part, boundary)?;
        let Some(scan) = won.filter(|_| way.only.is_some() || !way.except.is_empty()) else { return Ok(won) };

        // The strings run alongside, each with whether the text must be that one.
        let mut strings = Vec::new();
        for (&string, is_wanted) in way.only.iter().map(|it| (it, true)).chain(way.except.iter().map(|it| (it, false)))
        {
            strings.extend(self.scan(string, Boundary::START)?.map(|scan| (scan, 0, is_wanted)));
        }
        let state_of = |scan: ScanId, index: usize| &self.get(scan).states()[index];
        let states = scan::explore((0, strings), self.budget, |(index, strings), number| {
            let state = state_of(scan, index);
            self.budget.spend(state.moves.len() * (2 + strings.len()))?;
            let mut moves = Vec::new();
            for &(class, target) in &state.moves {
                let read = |&(scan, index, is_wanted)| Some((scan, state_of(scan, index).target(class)?, is_wanted));
                let left: Vec<_> = strings.iter().filter_map(read).collect();
                if way.only.is_none() || left.first().is_some_and(|string| string.2) {
                    moves.push((class, number((target, left))));
                }
            }
            let fits = |&(scan, index, is_wanted): &(_, _, bool)| state_of(scan, index).end.is_some() == is_wanted;
            Ok(ScanState { moves, end: state.end.filter(|_| strings.iter().all(fits)), restarts: Vec::new() })
        })?;
        Ok(self.add(Scan::Text(states)))
    }
}
