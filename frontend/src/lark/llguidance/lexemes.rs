//! What llguidance's lexer reads as a terminal, given the others that the parser expects.
//!
//! It runs them all at once and never goes back. It stops before the first character that none can take, or as soon as a
//! lazy one matches. So with `"ab"` expected too, `"a"` cannot be followed by `b`, even if no `"ab"` comes of it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

use super::stops::Text;
use crate::lark::lex::scan::{self, Boundary, Scan, ScanId, ScanState};
use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::Texts;

/// The texts of a terminal, whatever surrounds them.
#[derive(Clone, Default)]
pub(super) struct Language {
    /// None, where no lexer reads it.
    pub states: Vec<ScanState>,
    pub is_lazy: bool,
    pub scope: usize,
    /// The end of its texts, where the next terminal may read that again.
    pub stop: Text,
    /// What it begins with, where that begins with some `stop`.
    pub beginning: Text,
}

/// A grammar: the whole one, which comes first, a `%lark` or a `%json`.
#[derive(Default)]
pub(super) struct Scope {
    pub parent: Option<usize>,
    /// The terminal of all that it ignores.
    pub skip: Option<usize>,
    pub ignore_once: bool,
    /// Grammars that ignore the same are of one class, and count as one grammar, unless anything has `max_tokens`.
    pub class: usize,
}

#[derive(Default)]
pub(super) struct Lexemes {
    pub languages: Vec<Language>,
    /// For each terminal, those that can be under way where it ends, or end where it is under way.
    pub rivals: Vec<Vec<usize>>,
    /// For each terminal, those of its rivals that the lexer can give together with it, for one text.
    pub twins: Vec<Vec<usize>>,
    pub scopes: Vec<Scope>,
    /// The terminals of ignored text, sorted. One wins where another terminal matches the same text.
    pub skips: Vec<usize>,
    pub allow_initial_skip: bool,
    known: HashMap<(usize, Vec<usize>), usize>,
}

impl Lexemes {
    pub fn is_skip(&self, terminal: usize) -> bool {
        self.skips.binary_search(&terminal).is_ok()
    }

    pub fn class_of(&self, terminal: usize) -> usize {
        self.scopes[self.languages[terminal].scope].class
    }

    /// Gives `terminal` the texts that it has without rivals, and returns their scan.
    pub fn add(
        &mut self,
        terminal: usize,
        language: Language,
        scanner: &mut Scanner<'_>,
    ) -> Result<Option<ScanId>, Exceeded> {
        self.languages.resize(scanner.terminals.len(), Language::default());
        self.languages[terminal] = language;
        let scan = self.scan(terminal, &[], scanner)?;
        scanner.terminals[terminal].texts = scan.map_or(Texts::Nothing, Texts::Fixed);
        Ok(scan)
    }

    /// Finds the rivals and twins among `terminals`. Only those that can begin with the same character are compared.
    pub fn compare(&mut self, terminals: &[usize], budget: &Budget) -> Result<(), Exceeded> {
        (self.rivals, self.twins) = (vec![Vec::new(); self.languages.len()], vec![Vec::new(); self.languages.len()]);
        let mut by_first_class: HashMap<u32, Vec<usize>> = HashMap::default();
        for &terminal in terminals.iter().chain(&self.skips) {
            let (language, mut earlier) = (&self.languages[terminal], BTreeSet::<usize>::new());
            for &(class, _) in language.states.iter().take(1).flat_map(|start| &start.moves) {
                let others = by_first_class.entry(class).or_default();
                budget.spend(1 + 4 * others.len())?;
                earlier.extend(others.iter());
                others.push(terminal);
            }
            for other in earlier {
                let Language { states, is_lazy, .. } = &self.languages[other];
                let relate = |lists: &mut [Vec<usize>]| {
                    lists[terminal].push(other);
                    lists[other].push(terminal);
                };
                if scan::meet(&language.states, states, |one, other| one || other, budget)? {
                    relate(&mut self.rivals);
                    let can_tie = *is_lazy == language.is_lazy && !self.is_skip(terminal);
                    if can_tie && scan::meet(&language.states, states, |one, other| one && other, budget)? {
                        relate(&mut self.twins);
                    }
                }
            }
        }
        Ok(())
    }

    /// The lexeme of `terminal` where all of `expected` are.
    pub fn among(
        &mut self,
        terminal: usize,
        expected: &BTreeSet<usize>,
        scanner: &mut Scanner<'_>,
    ) -> Result<usize, Exceeded> {
        if self.rivals[terminal].is_empty() {
            return Ok(terminal);
        }
        scanner.budget.spend(20 + 3 * self.rivals[terminal].len())?;
        let key =
            (terminal, self.rivals[terminal].iter().copied().filter(|it| expected.contains(it)).collect::<Vec<_>>());
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let texts = self.scan(terminal, &key.1, scanner)?.map_or(Texts::Nothing, Texts::Fixed);
        Ok(*self.known.entry(key).or_insert(scanner.terminal(texts, terminal)))
    }

    fn scan(&self, terminal: usize, rivals: &[usize], scanner: &mut Scanner<'_>) -> Result<Option<ScanId>, Exceeded> {
        // Each terminal that is under way, with its state. The first is `terminal`.
        let start: Vec<(usize, usize)> = [&terminal].into_iter().chain(rivals).map(|&it| (it, 0)).collect();
        let state = |&(terminal, index): &(usize, usize)| &self.languages[terminal].states[index];
        let states = scan::explore(start, scanner.budget, |running, number| {
            let matching = || running.iter().filter(|it| state(it).end.is_some()).map(|it| it.0);
            let own = state(&running[0]);
            if matching().any(|it| self.languages[it].is_lazy) {
                let end = own.end.filter(|_| self.languages[terminal].is_lazy).map(|_| Boundary::START);
                return Ok(ScanState { end, ..ScanState::default() });
            }
            scanner.budget.spend(running.iter().map(|it| 3 * (own.moves.len() + state(it).moves.len())).sum())?;
            let mut end = None;
            if own.end.is_some() && !matching().any(|it| it != terminal && self.is_skip(it)) {
                let going_on: BTreeSet<u32> =
                    running.iter().flat_map(|it| &state(it).moves).map(|step| step.0).collect();
                // A limit on tokens may cut the terminal anywhere.
                let is_limited = scanner.terminals[terminal].max_tokens.is_some();
                end = scanner.not_before(going_on.into_iter().filter(|_| !is_limited).collect())?;
            }
            let after = |class| running.iter().filter_map(|it| Some((it.0, state(it).target(class)?))).collect();
            let moves = own.moves.iter().map(|&(class, _)| (class, number(after(class)))).collect();
            Ok(ScanState { moves, end, restarts: Vec::new() })
        })?;
        Ok(scanner.add(Scan::Text(states)))
    }
}
