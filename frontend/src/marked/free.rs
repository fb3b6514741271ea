//! Free text, together with the fixed text that ends it.
//!
//! Both go in one leaf. A leaf that could end anywhere would leave the rest of every token to its caller, whereas this
//! one is left by a few tokens only, and its masks serve every grammar.

use std::fmt::Write;

use maskwright_ir::{Accept, Automaton, Bounds, Budget, Label, Leaf, Rule, StateId, Symbol};

use super::Trie;
use crate::Diagnostic;
use crate::regex::Dialect;
use crate::text::Language;

/// The texts that hold none of `excluded`.
pub(crate) fn avoiding(excluded: &[&str], budget: &Budget) -> Result<Language, Diagnostic> {
    let mut excluded: Vec<&str> = excluded.iter().copied().filter(|text| !text.is_empty()).collect();
    excluded.sort_unstable();
    excluded.dedup();
    let mut pattern = String::new();
    for text in excluded {
        pattern.extend((!pattern.is_empty()).then_some('|'));
        for character in text.chars() {
            match character.is_ascii() && !character.is_ascii_alphanumeric() {
                true => drop(write!(pattern, "\\x{:02x}", u32::from(character))),
                false => pattern.push(character),
            }
        }
    }
    if pattern.is_empty() {
        return Ok(Language::any());
    }
    Ok(Language::pattern(&pattern, Dialect::Search, budget)?.complement(budget)?)
}

/// A text of `language`, and then one of `ends`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct FreeText {
    pub(crate) language: Language,
    /// How some ASCII characters are written.
    pub(crate) escapes: Vec<(char, String)>,
    pub(crate) ends: Vec<String>,
    /// No text that `language` avoids may begin in the free text and finish in the end: with `aa` avoided, the end `aa`
    /// does not follow `a`.
    pub(crate) ends_at_first: bool,
}

impl FreeText {
    pub(crate) fn new(language: Language, ends: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { language, escapes: Vec::new(), ends: ends.into_iter().map(Into::into).collect(), ends_at_first: false }
    }

    pub(crate) fn rule(self, budget: &Budget) -> Result<Rule, Diagnostic> {
        let make = |budget: &Budget| {
            let mut trie = Trie::default();
            for end in self.write(&mut trie, StateId::START, budget)? {
                trie.automaton.set_accept(end, Accept::Yes);
            }
            Ok::<_, Diagnostic>(Leaf::new(trie.automaton.finish()))
        };
        let leaf = budget.cached(self.clone(), make, |leaf| 2 * leaf.bytes())?;
        Ok(Rule::shared("free_text", leaf).counted(self.language.length()))
    }

    /// Writes it from `from`, and returns the state after each end. The characters of a bounded text tick.
    pub(crate) fn write(&self, trie: &mut Trie, from: StateId, budget: &Budget) -> Result<Vec<StateId>, Diagnostic> {
        let rule = self.language.utf8(budget)?;
        let (text, is_counted) = (rule.automaton(), self.language.length() != Bounds::ANY);
        budget.spend(8 * text.all_edges().len() * (1 + self.escapes.len()))?;
        let states: Vec<StateId> = text.states().map(|_| trie.automaton.state()).collect();
        trie.automaton.edge(from, Label::EMPTY, states[0]);
        for (state, &source) in text.states().zip(&states) {
            for edge in text.edges(state) {
                let label = Label { ticks: edge.label.ticks && is_counted, ..edge.label };
                self.write_edge(trie, source, label, states[edge.target.index()]);
            }
        }

        let any_end = trie.automaton.state();
        let after_ends: Vec<StateId> = self.ends.iter().map(|end| trie.read(any_end, end)).collect();
        // Where one end would finish an avoided text, the others need beginnings of their own.
        let mut lone_ends = vec![None; self.ends.len()];
        for state in text.states().filter(|&state| text.accept(state) == Accept::Yes) {
            budget.spend(4 * self.ends.len())?;
            let may_follow = |end: &String| !self.ends_at_first || !crosses(text, state, end);
            if self.ends.iter().all(may_follow) {
                trie.automaton.edge(states[state.index()], Label::EMPTY, any_end);
                continue;
            }
            for (index, end) in self.ends.iter().enumerate().filter(|(_, end)| may_follow(end)) {
                let before = *lone_ends[index].get_or_insert_with(|| {
                    let before = trie.automaton.state();
                    let after = trie.read(before, end);
                    trie.automaton.edge(after, Label::EMPTY, after_ends[index]);
                    before
                });
                trie.automaton.edge(states[state.index()], Label::EMPTY, before);
            }
        }
        Ok(after_ends)
    }

    fn write_edge(&self, trie: &mut Trie, from: StateId, label: Label, to: StateId) {
        let automaton = &mut trie.automaton;
        let Symbol::Bytes { mut low, high } = label.symbol else { return automaton.edge(from, label, to) };
        let range = |low: u8, high: u8| Label { ticks: label.ticks, ..Label::range(low, high) };
        for byte in (low..=high).take_while(u8::is_ascii) {
            let Some((_, spelling)) = self.escapes.iter().find(|escape| escape.0 == char::from(byte)) else { continue };
            if low < byte {
                automaton.edge(from, range(low, byte - 1), to);
            }
            low = byte + 1;
            if let Some((&first, rest)) = spelling.as_bytes().split_first() {
                let inside = automaton.then(from, range(first, first));
                let after = automaton.literal(inside, rest);
                automaton.edge(after, Label::EMPTY, to);
            }
        }
        if low <= high {
            automaton.edge(from, range(low, high), to);
        }
    }
}

/// Whether reading `end` from `state` meets an avoided text sooner than it does from the start.
fn crosses(text: &Automaton, mut state: StateId, end: &str) -> bool {
    let step = |state: StateId, byte: u8| {
        let reads = |symbol| matches!(symbol, Symbol::Bytes { low, high } if (low..=high).contains(&byte));
        text.edges(state).iter().find(|edge| reads(edge.label.symbol)).map(|edge| edge.target)
    };
    let mut fresh = StateId::START;
    for byte in end.bytes() {
        match (step(state, byte), step(fresh, byte)) {
            (None, Some(_)) => return true,
            (Some(next), Some(next_fresh)) if next != next_fresh => (state, fresh) = (next, next_fresh),
            _ => break,
        }
    }
    false
}
