//! The rules of strings, numbers and the three words.

use maskwright_ir::{Accept, Automaton, AutomatonBuilder, Bounds, Budget, Exceeded, Label, RuleId, StateId};

use super::Lowerer;
use crate::json::{Json, NodeId, Value};
use crate::json_schema::Draft;
use crate::json_schema::algebra::{Notation, Types, Union};
use crate::json_text::number::{self, NumberSet, Spelling};
use crate::text::Language;
use crate::{Diagnostic, Kind, json_text};

/// The work that may go into uniting the patterns of one value.
const MERGING_WORK: u64 = 400_000;
const WORDS: [(Types, &str); 3] = [(Types::FALSE, "false"), (Types::NULL, "null"), (Types::TRUE, "true")];

pub fn has_literals(union: &Union<'_>) -> bool {
    union.words != Types::NONE || !union.strings.literals.is_empty()
}

/// A trie of the words and listed strings of `union`.
pub fn literals(union: &Union<'_>, budget: &Budget) -> Result<AutomatonBuilder, Exceeded> {
    let mut trie = AutomatonBuilder::default();
    let end = trie.state();
    trie.set_accept(end, Accept::Yes);

    let (mut bytes, mut ranges) = (Vec::new(), Vec::with_capacity(3 + union.strings.literals.len()));
    for text in &union.strings.literals {
        let begin = bytes.len();
        bytes.push(b'"');
        json_text::spell(text, &mut bytes);
        bytes.push(b'"');
        ranges.push(begin..bytes.len());
    }
    budget.spend(4 * bytes.len())?;
    let mut texts: Vec<&[u8]> = ranges.into_iter().map(|range| &bytes[range]).collect();
    texts.extend(WORDS.iter().filter(|word| union.words.meets(word.0)).map(|word| word.1.as_bytes()));
    texts.sort_unstable();

    // No text begins with another, so each has its last byte to itself.
    let (mut previous, mut path): (&[u8], _) = (&[], vec![StateId::START]);
    for text in texts {
        let (shared, last) = (text.iter().zip(previous).take_while(|(a, b)| a == b).count(), text.len() - 1);
        budget.check_states(trie.state_count() + last - shared)?;
        path.truncate(shared + 1);
        (shared..last).for_each(|depth| path.push(trie.then(path[depth], Label::byte(text[depth]))));
        trie.edge(path[last], Label::byte(text[last]), end);
        previous = text;
    }
    Ok(trie)
}

/// The automaton of a JSON array of strings, as that of a socket.
pub fn list(text: &str, budget: &Budget) -> Result<Automaton, Diagnostic> {
    let (mut json, mut union) = (Json::default(), Union::of(Types::NONE));
    let strings = json.read(text, budget)?;
    union.strings.literals.extend(json.value(strings).items().filter_map(Value::as_str));
    union.strings.tidy(budget)?;
    Ok(literals(&union, budget)?.finish())
}

/// Unites patterns as far as that is cheap, since each leaf that runs beside another costs a mask of its own.
fn merged(languages: Vec<Language>, budget: &Budget) -> Result<Vec<Language>, Exceeded> {
    if languages.len() < 2 {
        return Ok(languages);
    }
    let give_up_at = budget.spent() + MERGING_WORK;
    // A string that only its length bounds takes more escapes than a pattern.
    let (mut merged, patterns): (Vec<_>, Vec<_>) = languages.into_iter().partition(Language::limits_only_length);
    let first_pattern = merged.len();
    for pattern in patterns {
        let allowance = give_up_at.saturating_sub(budget.spent());
        if let Some(last) = merged[first_pattern..].last_mut().filter(|_| allowance > 0)
            && let Some(union) = budget.attempt(allowance, || last.union(&pattern, budget))?
        {
            *last = union;
        } else {
            merged.push(pattern);
        }
    }
    Ok(merged)
}

impl Lowerer<'_, '_, '_> {
    /// The rules for the numbers and the unlisted strings of `union`.
    pub(super) fn scalar_rules(&mut self, union: &Union<'_>, place: NodeId) -> Result<Vec<RuleId>, Diagnostic> {
        let documents = self.algebra.documents;
        let mut rules = self.content_rules(union)?;
        let languages =
            union.strings.languages.iter().map(|language| self.capped_strings(language)).collect::<Result<_, _>>()?;
        for language in merged(languages, self.context.budget)? {
            if !self.escaping.writable.is_any() && language.is_empty(self.context.budget)? {
                continue;
            }
            let rule = match self.escaping.is_shortest && language.limits_only_length() {
                true => {
                    json_text::shortest_string(&language, self.context.budget).map(|it| self.context.module.add(it))
                }
                false => json_text::add_string(&language, self.context),
            };
            rules.push(rule.map_err(|error| documents.place(error.into(), place))?);
        }
        if let Some(numbers) = &union.numbers {
            for &spelling in self.spellings(numbers, union.notation, place)? {
                let lowered =
                    number::lower(numbers, spelling, self.context).map_err(|error| documents.place(error, place))?;
                lowered.narrowed.inspect(|message| self.algebra.warn(Kind::Narrowed, place, message));
                rules.push(lowered.rule);
            }
        }
        Ok(rules)
    }

    fn spellings(
        &self,
        numbers: &NumberSet,
        notation: Notation,
        place: NodeId,
    ) -> Result<&'static [Spelling], Exceeded> {
        Ok(match (notation, numbers.has_only_integers()) {
            (Notation::Fraction, true) => &[Spelling::Usual, Spelling::Fraction],
            // In draft 4, `1.0` is not an integer.
            (Notation::Digits, false)
                if self.algebra.documents.dialect_of(place).draft == Some(Draft::Draft4)
                    && !numbers.intersect(&NumberSet::integers(), self.context.budget)?.is_empty() =>
            {
                &[Spelling::Unique]
            }
            _ => &[Spelling::Usual],
        })
    }

    /// The strings of `language` that need no escape which is ruled out, under the caller's cap on length. The cap
    /// gives way where `language` has a maximum of its own, or nothing would be left.
    pub(super) fn capped_strings(&self, language: &Language) -> Result<Language, Exceeded> {
        let language = &language.intersect(&self.escaping.writable, self.context.budget)?;
        let length = language.length();
        let Some(cap) = self.algebra.options.max_string_length.filter(|_| length.max == Bounds::UNLIMITED) else {
            return Ok(language.clone());
        };
        let capped = language.with_length(Bounds { min: 0, max: cap.max(length.min) });
        Ok(if capped.is_empty(self.context.budget)? { language.clone() } else { capped })
    }
}
