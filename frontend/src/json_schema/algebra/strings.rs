//! Sets of strings.

use foldhash::HashSet;
use maskwright_ir::{Budget, Exceeded};

use crate::json::NodeId;
use crate::text::Language;
use crate::{Diagnostic, Kind};

/// Listed strings stay apart from languages: they need no automaton until they are spelled.
#[derive(Clone, Debug, Default)]
pub struct Strings<'a> {
    /// Sorted.
    pub literals: Vec<&'a str>,
    /// None of them is empty.
    pub languages: Vec<Language>,
    /// The texts of the grammar that the caller gave for a schema, as far as they are in a language. Only a lower bound
    /// has any, so an operation that passes over them narrows.
    pub contents: Vec<(NodeId, Language)>,
}

impl<'a> Strings<'a> {
    pub fn all() -> Self {
        Self { languages: vec![Language::any()], ..Self::default() }
    }

    pub fn of(language: Language, budget: &Budget) -> Result<Self, Exceeded> {
        let mut strings = Self::default();
        strings.add(language, budget)?;
        Ok(strings)
    }

    pub fn is_empty(&self) -> bool {
        self.literals.is_empty() && self.is_listed()
    }

    /// Whether the literals are all its strings.
    pub fn is_listed(&self) -> bool {
        self.languages.is_empty() && self.contents.is_empty()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.literals.binary_search(&text).is_ok() || self.languages.iter().any(|language| language.contains(text))
    }

    /// The work of asking whether `other` holds each of these literals.
    fn cost_of_testing(&self, other: &Self) -> usize {
        let bytes = || self.literals.iter().map(|text| 1 + text.len()).sum::<usize>();
        if other.languages.is_empty() { 0 } else { 2 * other.languages.len() * bytes() }
    }

    fn add(&mut self, language: Language, budget: &Budget) -> Result<(), Exceeded> {
        budget.spend(16)?;
        if !language.is_empty(budget)? {
            self.languages.push(language);
        }
        Ok(())
    }

    /// Sorts the literals, and drops what is there twice.
    pub fn tidy(&mut self, budget: &Budget) -> Result<(), Exceeded> {
        if self.languages.len() > 1 {
            let (mut seen, has_any) = (HashSet::default(), self.languages.iter().any(Language::is_any));
            self.languages.retain(|language| language.is_any() == has_any && seen.insert(language.clone()));
        }
        let mut seen = HashSet::default();
        self.contents.retain(|content| seen.insert(content.clone()));
        budget.spend(self.cost_of_testing(self) + 16 * self.literals.len())?;
        self.literals.retain(|text| !self.languages.iter().any(|language| language.contains(text)));
        self.literals.sort_unstable();
        self.literals.dedup();
        Ok(())
    }

    /// Whether both hold only literals, and none in common.
    pub fn plainly_differs_from(&self, other: &Self) -> bool {
        let (few, many) = if self.literals.len() < other.literals.len() { (self, other) } else { (other, self) };
        few.is_listed() && !few.literals.iter().any(|text| many.contains(text)) && many.is_listed()
    }

    pub fn intersect(&self, other: &Self, budget: &Budget) -> Result<Self, Diagnostic> {
        let mut both = Self::default();
        for (listing, testing) in [(self, other), (other, self)] {
            budget.spend(listing.cost_of_testing(testing))?;
            both.literals.extend(listing.literals.iter().filter(|text| testing.contains(text)));
        }
        for left in &self.languages {
            other.languages.iter().try_for_each(|right| both.add(left.intersect(right, budget)?, budget))?;
        }
        for (schema, within) in &self.contents {
            both.add_content(*schema, within, &other.without_contents(), budget)?;
            for (rival, further) in &other.contents {
                if rival != schema {
                    return Err(Diagnostic::new(Kind::Unsupported, "`strings` gives one string two grammars here"));
                }
                both.add_content(*schema, within, &Self::of(further.clone(), budget)?, budget)?;
            }
        }
        for (schema, within) in &other.contents {
            both.add_content(*schema, within, &self.without_contents(), budget)?;
        }
        both.tidy(budget)?;
        Ok(both)
    }

    fn without_contents(&self) -> Self {
        Self { contents: Vec::new(), ..self.clone() }
    }

    /// Adds the texts of the content of `schema` that are `within` and among `allowed`.
    fn add_content(
        &mut self,
        schema: NodeId,
        within: &Language,
        allowed: &Self,
        budget: &Budget,
    ) -> Result<(), Diagnostic> {
        let Self { literals, mut languages, .. } = Self::of(within.clone(), budget)?.intersect(allowed, budget)?;
        languages.extend((!literals.is_empty()).then(|| Language::literals(literals, budget)).transpose()?);
        self.contents.extend(languages.into_iter().map(|language| (schema, language)));
        Ok(())
    }

    pub fn subtract(&mut self, rival: &Self, budget: &Budget) -> Result<(), Exceeded> {
        budget.spend(self.cost_of_testing(rival))?;
        self.literals.retain(|text| !rival.contains(text));
        for (schema, within) in std::mem::take(&mut self.contents) {
            let mut rest = Self::of(within, budget)?;
            rest.subtract(rival, budget)?;
            self.contents.extend(rest.languages.into_iter().map(|language| (schema, language)));
        }
        for rival in &rival.languages {
            for language in std::mem::take(&mut self.languages) {
                self.add_difference(&language, rival, budget)?;
            }
        }
        if !rival.literals.is_empty() {
            for language in std::mem::take(&mut self.languages) {
                self.add(without(&language, rival.literals.iter().copied(), budget)?, budget)?;
            }
        }
        Ok(())
    }

    /// Splits by the length bounds of `rival`, so that they are never unrolled.
    fn add_difference(&mut self, language: &Language, rival: &Language, budget: &Budget) -> Result<(), Exceeded> {
        if language.intersect(rival, budget)?.is_empty(budget)? {
            return self.add(language.clone(), budget);
        }
        for outside in super::shape::outside(rival.length()) {
            self.add(language.with_length(outside), budget)?;
        }
        let within = language.with_length(rival.length());
        self.add(within.subtract(rival, budget)?, budget)
    }

    /// The same strings as one language.
    pub fn to_language(&self, budget: &Budget) -> Result<Language, Exceeded> {
        let listed = match self.literals[..] {
            [] => Language::nothing(),
            _ => Language::literals(self.literals.iter().copied(), budget)?,
        };
        self.languages.iter().try_fold(listed, |union, language| union.union(language, budget))
    }
}

/// `language` less `texts`. Where none of them is a member it stays the same value, whose masks may be known.
pub fn without<'a>(
    language: &Language,
    texts: impl Iterator<Item = &'a str>,
    budget: &Budget,
) -> Result<Language, Exceeded> {
    let mut members = Vec::new();
    for text in texts {
        budget.spend(4 + 2 * text.len())?;
        members.extend(language.contains(text).then_some(text));
    }
    if members.is_empty() {
        Ok(language.clone())
    } else {
        language.subtract(&Language::literals(members, budget)?, budget)
    }
}
