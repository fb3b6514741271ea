//! Sets of strings.

use foldhash::HashSet;
use maskwright_ir::{Budget, Exceeded};

use crate::text::Language;

/// Listed strings stay apart from languages: they need no automaton until they are spelled.
#[derive(Clone, Debug, Default)]
pub struct Strings<'a> {
    /// Sorted.
    pub literals: Vec<&'a str>,
    /// None of them is empty.
    pub languages: Vec<Language>,
}

impl<'a> Strings<'a> {
    pub fn all() -> Self {
        Self { literals: Vec::new(), languages: vec![Language::any()] }
    }

    pub fn of(language: Language, budget: &Budget) -> Result<Self, Exceeded> {
        let mut strings = Self::default();
        strings.add(language, budget)?;
        Ok(strings)
    }

    pub fn is_empty(&self) -> bool {
        self.literals.is_empty() && self.languages.is_empty()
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
        budget.spend(self.cost_of_testing(self) + 16 * self.literals.len())?;
        self.literals.retain(|text| !self.languages.iter().any(|language| language.contains(text)));
        self.literals.sort_unstable();
        self.literals.dedup();
        Ok(())
    }

    /// Whether both hold only literals, and none in common.
    pub fn plainly_differs_from(&self, other: &Self) -> bool {
        let (few, many) = if self.literals.len() < other.literals.len() { (self, other) } else { (other, self) };
        few.languages.is_empty() && !few.literals.iter().any(|text| many.contains(text)) && many.languages.is_empty()
    }

    pub fn intersect(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        let mut both = Self::default();
        for (listing, testing) in [(self, other), (other, self)] {
            budget.spend(listing.cost_of_testing(testing))?;
            both.literals.extend(listing.literals.iter().filter(|text| testing.contains(text)));
        }
        for left in &self.languages {
            other.languages.iter().try_for_each(|right| both.add(left.intersect(right, budget)?, budget))?;
        }
        both.tidy(budget)?;
        Ok(both)
    }

    pub fn subtract(&mut self, rival: &Self, budget: &Budget) -> Result<(), Exceeded> {
        budget.spend(self.cost_of_testing(rival))?;
        self.literals.retain(|text| !rival.contains(text));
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
