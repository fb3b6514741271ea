//! What Lark's basic lexer makes of a set of terminals. The contextual lexer is one such for each state of the parser.
//!
//! It tries them in one order, and the first that matches wins, however short its match. A string that a regex of the
//! same priority matches whole is not tried by itself: the regex is, and a text that equals the string gets its type.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use maskwright_ir::Exceeded;

use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::{Texts, Way};
use crate::lark::read::symbols::Symbols;

#[derive(Clone, Default)]
struct Entry {
    /// The terminals that are tried earlier, and may match at the same place.
    rivals: Vec<usize>,
    /// For a regex, the strings that it gives its texts to, in order, each with whether it then is not tried itself.
    keywords: Vec<(usize, bool)>,
    /// For a string, all that may match where it does.
    neighbours: Vec<usize>,
    is_ignored: bool,
}

pub(super) struct Lexicon {
    /// The terminals that have a pattern, in the order in which they are tried.
    order: Vec<usize>,
    entries: Vec<Entry>,
    /// The terminals that every state tries.
    always: Vec<usize>,
    /// Stands for ignored text in each mode.
    pub gap: Option<usize>,
}

impl Lexicon {
    pub fn new(
        symbols: &Symbols<'_>,
        names: &HashMap<usize, String>,
        ignored: &[usize],
        always: Vec<usize>,
        scanner: &mut Scanner<'_>,
    ) -> Result<Self, Exceeded> {
        let mut patterns = Vec::new();
        for (index, terminal) in scanner.terminals.iter().enumerate() {
            if let Texts::Regex { pattern, .. } = &terminal.texts {
                let rank = (symbols.terminals[index].priority, terminal.width.max, pattern.value.chars().count());
                patterns.push(((Reverse(rank), names.get(&index)), index, pattern.clone()));
            }
        }
        patterns.sort_by_key(|(key, ..)| *key);

        let mut entries = vec![Entry::default(); scanner.terminals.len()];
        ignored.iter().for_each(|&terminal| entries[terminal].is_ignored = true);
        for (position, &(_, later, _)) in patterns.iter().enumerate() {
            for &(_, earlier, _) in &patterns[..position] {
                if scanner.may_compete(earlier, later)? {
                    entries[later].rivals.push(earlier);
                    entries[later].neighbours.push(earlier);
                    entries[earlier].neighbours.push(later);
                }
            }
        }
        for (_, regex, pattern) in patterns.iter().filter(|it| it.2.is_regex) {
            for (_, string, text) in patterns.iter().filter(|it| !it.2.is_regex) {
                scanner.budget.spend(text.value.len())?;
                if symbols.terminals[*regex].priority == symbols.terminals[*string].priority
                    && scanner.takes_whole(*regex, &text.value)?
                {
                    entries[*regex]
                        .keywords
                        .push((*string, text.flags.iter().all(|flag| pattern.flags.contains(flag))));
                }
            }
        }
        let gap = always.first().map(|&first| scanner.terminal(Texts::Gap(ignored.to_vec()), first));
        Ok(Self { order: patterns.iter().map(|it| it.1).collect(), entries, always, gap })
    }

    /// The lexeme of each terminal, and of the gap, where the parser expects `expected`.
    pub fn lexemes(&self, expected: &[usize], scanner: &mut Scanner<'_>) -> Result<Vec<(usize, usize)>, Exceeded> {
        let mut is_known = FixedBitSet::with_capacity(self.entries.len());
        is_known.extend(expected.iter().chain(&self.always).copied());
        let known: Vec<usize> = self.order.iter().copied().filter(|&terminal| is_known[terminal]).collect();
        let mut is_tried = is_known.clone();
        for &(string, is_embedded) in known.iter().flat_map(|&regex| &self.entries[regex].keywords) {
            is_tried.set(string, is_tried[string] && !is_embedded);
        }

        let (mut ways, mut ignored) = (HashMap::<usize, Vec<Way>>::default(), Vec::new());
        for &winner in known.iter().filter(|&&terminal| is_tried[terminal]) {
            let entry = &self.entries[winner];
            let rivals: Vec<usize> = entry.rivals.iter().copied().filter(|&rival| is_tried[rival]).collect();
            if entry.is_ignored {
                ignored.push(lexeme(winner, vec![Way { winner, rivals, only: None, except: Vec::new() }], scanner));
                continue;
            }
            let keywords: Vec<usize> =
                entry.keywords.iter().map(|it| it.0).filter(|&string| is_known[string]).collect();
            scanner.budget.spend(50 + entry.rivals.len() + keywords.len() * (100 + keywords.len() + rivals.len()))?;
            for (index, &string) in keywords.iter().enumerate() {
                // Leaving out what cannot matter to this string lets more states share a mode.
                let near = |all: &[usize]| {
                    all.iter().copied().filter(|it| self.entries[string].neighbours.contains(it)).collect()
                };
                let mut rivals: Vec<usize> = near(&rivals);
                rivals.extend((is_tried[string] && entry.rivals.contains(&string)).then_some(string));
                ways.entry(string).or_default().push(Way {
                    winner,
                    rivals,
                    only: Some(string),
                    except: near(&keywords[..index]),
                });
            }
            ways.entry(winner).or_default().push(Way { winner, rivals, only: None, except: keywords });
        }
        let mut lexemes: Vec<(usize, usize)> =
            known.iter().map(|&it| (it, lexeme(it, ways.remove(&it).unwrap_or_default(), scanner))).collect();
        lexemes.extend(self.gap.map(|gap| (gap, scanner.terminal(Texts::Gap(ignored), gap))));
        Ok(lexemes)
    }
}

fn lexeme(terminal: usize, ways: Vec<Way>, scanner: &mut Scanner<'_>) -> usize {
    match &ways[..] {
        [Way { rivals, only: None, except, .. }] if rivals.is_empty() && except.is_empty() => terminal,
        _ => scanner.terminal(Texts::Contested(ways), terminal),
    }
}
