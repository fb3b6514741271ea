//! Finds the conditions that hold of the same texts, so that they make one boundary.
//!
//! Formulas tell apart too much. With the rival `count(`, the name `cou` ends if no letter follows and `nt(` does not,
//! which says no more than "no letter follows". A hundred such rivals would give a name six hundred ways to end.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded};

use super::formula::Formula;
use super::matching::{Matching, Past};
use super::scan::Boundary;
use super::scanner::Scanner;

/// A condition is compared with this many that begin like it, and with each over this many pairs of derivatives.
const MAX_CANDIDATES: usize = 8;
const MAX_PAIRS: usize = 100;

/// What `re` takes for an ASCII letter when it ignores case, with that letter.
const ODD_CASES: [(char, char); 4] = [('İ', 'i'), ('ı', 'i'), ('ſ', 's'), ('\u{212A}', 'k')];
/// So many conditions may hinge on one of those.
const MAX_ODD_CONDITIONS: usize = 4;

/// A condition, and the past in which it is asked.
pub(super) type Question = (Formula, Past);

/// The past that must be kept, and the verdict if it is certain: after each class, and then at the end of the text.
type Sketch = (Past, Vec<Option<bool>>);

#[derive(Default)]
pub(super) struct Synonyms {
    first: HashMap<Question, Question>,
    candidates: HashMap<Sketch, Vec<Question>>,
    /// What each class leaves of a question.
    derivatives: HashMap<Question, Rc<[Question]>>,
    proven: HashSet<[Question; 2]>,
    odd: HashSet<Question>,
}

impl Scanner<'_> {
    /// [`end`](Self::end), with one boundary for all conditions that mean the same.
    ///
    /// A rival `min(` that ignores case leaves the ASCII name `m` a condition of its own, that `ın(` does not follow. Past a
    /// few such conditions, no odd case of a letter may follow at all, and they too become one.
    pub(super) fn shared_end(&mut self, past: Past, condition: Formula) -> Result<Option<Boundary>, Exceeded> {
        if condition.constant().is_some() {
            return Ok(self.end(past, condition));
        }
        let Self { synonyms, matching, budget, .. } = self;
        let keeps_past = self.hindsight.crosses_boundaries();
        let first = synonyms.first((condition, past), keeps_past, matching, budget)?;
        let derivatives = synonyms.derivatives(first, matching, budget)?;
        let verdict = |character| derivatives[matching.alphabet.class_of(character) as usize].0.constant();
        let is_odd = ODD_CASES.iter().any(|&(odd, plain)| verdict(odd).is_none() && verdict(plain) == Some(false));
        synonyms.odd.extend((is_odd && synonyms.odd.len() < MAX_ODD_CONDITIONS).then_some(first));
        if !is_odd || synonyms.odd.contains(&first) {
            return Ok(self.end(first.1, first.0));
        }
        let mut classes = ODD_CASES.map(|it| matching.alphabet.class_of(it.0)).to_vec();
        classes.sort_unstable();
        let none_follows = matching.next_is_none_of(classes)?;
        let stricter = matching.formulas.and(first.0, none_follows)?;
        let end = self.shared_end(first.1, stricter)?;
        self.lost_odd_cases.extend(end);
        Ok(end)
    }
}

impl Synonyms {
    /// The first question that is known to agree with `question` on every text. With `keeps_past`, it has the same past.
    fn first(
        &mut self,
        question: Question,
        keeps_past: bool,
        matching: &mut Matching<'_>,
        budget: &Budget,
    ) -> Result<Question, Exceeded> {
        if let Some(&known) = self.first.get(&question) {
            return Ok(known);
        }
        let derivatives = self.derivatives(question, matching, budget)?;
        let verdicts = derivatives.iter().map(|it| it.0.constant()).chain([Some(matching.holds_at_end(question.0))]);
        let sketch = (if keeps_past { question.1 } else { Past::START }, verdicts.collect());
        for candidate in self.candidates.get(&sketch).cloned().unwrap_or_default() {
            if self.agree([question, candidate], matching, budget)? {
                return Ok(*self.first.entry(question).or_insert(candidate));
            }
        }
        // Where pasts are not kept, a later one is right only for the lookbehinds of the terminals that led to it.
        let candidates = self.candidates.entry(sketch).or_default();
        if candidates.len() < MAX_CANDIDATES && (keeps_past || !matching.needs_past(question.0)) {
            candidates.push(question);
        }
        Ok(*self.first.entry(question).or_insert(question))
    }

    /// Whether no text leads the two to different verdicts. It may err toward no.
    fn agree(&mut self, both: [Question; 2], matching: &mut Matching<'_>, budget: &Budget) -> Result<bool, Exceeded> {
        let (mut pairs, mut index) = (vec![both], 0);
        while let Some(&[one, other]) = pairs.get(index) {
            if index == MAX_PAIRS || matching.holds_at_end(one.0) != matching.holds_at_end(other.0) {
                return Ok(false);
            }
            let (left, right) = (self.derivatives(one, matching, budget)?, self.derivatives(other, matching, budget)?);
            budget.spend(left.len())?;
            for pair in left.iter().zip(right.iter()).map(|(&one, &other)| [one, other]).filter(|it| it[0] != it[1]) {
                if pair[0].0.constant() != pair[1].0.constant() {
                    return Ok(false);
                }
                budget.spend(5 + pairs.len() / 4)?;
                pairs.extend((!pairs.contains(&pair) && !self.proven.contains(&pair)).then_some(pair));
            }
            index += 1;
        }
        self.proven.extend(pairs);
        Ok(true)
    }

    fn derivatives(
        &mut self,
        question: Question,
        matching: &mut Matching<'_>,
        budget: &Budget,
    ) -> Result<Rc<[Question]>, Exceeded> {
        if let Some(known) = self.derivatives.get(&question) {
            return Ok(known.clone());
        }
        let (classes, needs_past) = (matching.alphabet.len(), matching.needs_past(question.0));
        budget.spend(50 + 8 * classes)?;
        let mut derivatives = Vec::with_capacity(classes);
        for class in 0..classes as u32 {
            let past = if needs_past { matching.past_after(question.1, class)? } else { Past::START };
            let rest = matching.derive(question.0, class, past)?;
            derivatives.push((rest, if rest.constant().is_some() { Past::START } else { past }));
        }
        Ok(self.derivatives.entry(question).or_insert(derivatives.into()).clone())
    }
}
