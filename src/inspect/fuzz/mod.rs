//! Walks one grammar at random and checks the masks' promises on it.

mod coverage;
mod near_miss;
mod walker;

use std::collections::BTreeSet;

pub use self::coverage::Coverage;
use self::walker::Walker;
use crate::inspect::walk::{WalkError, byte_vocabulary};
use crate::{Compiler, Grammar, Vocabulary};

/// One bug shows in many walks.
const MOST_FAULTS: usize = 10;

/// Walks a grammar at random, leaning toward edges that it has not taken, and checks at each step that:
///
/// - the mask is not empty, and equals trying tokens one by one (a random 500 of a larger vocabulary);
/// - the mask under a token limit lies within it, and closes the text in time;
/// - a fork that is rolled back gives the mask that it gave before.
///
/// Each finished text, and small edits of it, must also get the same verdict from the tables, from the tables saved and
/// loaded, and from a slow reference matcher that runs the constraint without any optimization.
///
/// ```
/// let grammar = maskwright::Grammar::regex(r"\d{1,2}d(6|20)")?;
/// let report = maskwright::Fuzzer::new().walks(20).run(&grammar)?;
/// assert!(report.faults.is_empty());
/// assert_eq!(report.edges.covered, report.edges.total);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fuzzer {
    walks: usize,
    seed: u64,
    near_misses: usize,
    vocabulary: Option<Vocabulary>,
    compiler: Compiler,
}

/// What a [`Fuzzer`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FuzzReport {
    /// Texts walked.
    pub walks: usize,
    /// Masks checked.
    pub steps: usize,
    /// The states of the compiled tables that the walks reached.
    pub states: Coverage,
    /// The edges that they took.
    pub edges: Coverage,
    /// Each broken promise, with the text that shows it. Any is a bug in maskwright.
    pub faults: Vec<String>,
    /// Texts that the grammar rejects, each one edit from a text that it accepts.
    pub near_misses: Vec<String>,
}

impl Default for Fuzzer {
    fn default() -> Self {
        Self { walks: 100, seed: 0, near_misses: 0, vocabulary: None, compiler: Compiler::new() }
    }
}

impl Fuzzer {
    /// A fuzzer of 100 walks from seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many texts to walk.
    pub fn walks(self, walks: usize) -> Self {
        Self { walks, ..self }
    }

    /// The same seed gives the same walks.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most near misses to keep. The default is none.
    pub fn near_misses(self, near_misses: usize) -> Self {
        Self { near_misses, ..self }
    }

    /// The tokens to walk with. The default is every byte, and pieces cut from sampled texts.
    pub fn vocabulary(self, vocabulary: Vocabulary) -> Self {
        Self { vocabulary: Some(vocabulary), ..self }
    }

    /// The compiler whose limits apply when the constraint is read again for the reference matcher.
    pub fn compiler(self, compiler: Compiler) -> Self {
        Self { compiler, ..self }
    }

    /// Walks `grammar`.
    pub fn run(&self, grammar: &Grammar) -> Result<FuzzReport, WalkError> {
        self.run_with_progress(grammar, || {})
    }

    /// Like [`run`](Self::run), and calls `walked` after each text.
    pub fn run_with_progress(&self, grammar: &Grammar, mut walked: impl FnMut()) -> Result<FuzzReport, WalkError> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let (vocabulary, grammar) = match &self.vocabulary {
            Some(vocabulary) => (vocabulary.plain(), grammar),
            None => (piece_vocabulary(grammar, &mut random)?, &grammar.clone().with_negated_ids(&[])),
        };
        let module = self.compiler.unoptimized(grammar.constraint())?;
        let mut walker = Walker::new(grammar, &vocabulary, &module, random.fork())?;
        let (mut faults, mut near_misses, mut walks) = (Vec::new(), BTreeSet::new(), 0);
        let edits = self.near_misses.div_ceil(self.walks.max(1)).saturating_mul(2).clamp(3, 1000);
        while walks < self.walks && faults.len() < MOST_FAULTS {
            let outcome = walker.walk().and_then(|text| {
                let text = String::from_utf8_lossy(&text);
                for edited in std::iter::repeat_with(|| near_miss::edit(&text, &mut random)).take(edits) {
                    if !walker.verdict(edited.as_bytes())? && near_misses.len() < self.near_misses {
                        near_misses.insert(edited);
                    }
                }
                Ok(())
            });
            faults.extend(outcome.err());
            walks += 1;
            walked();
        }
        let (states, edges) = walker.visits.coverage();
        Ok(FuzzReport { walks, steps: walker.steps, states, edges, faults, near_misses: Vec::from_iter(near_misses) })
    }
}

/// Pieces of real texts cross the borders between rules, and end inside characters, as a model's tokens do.
fn piece_vocabulary(grammar: &Grammar, random: &mut fastrand::Rng) -> Result<Vocabulary, WalkError> {
    let mut pieces = BTreeSet::new();
    for text in grammar.sample(random.u64(..))?.take(30).filter(|text| text.len() > 1) {
        for _ in 0..8 {
            let start = random.usize(..text.len() - 1);
            pieces.insert(text.as_bytes()[start..text.len().min(start + random.usize(2..=8))].to_vec());
        }
    }
    Ok(byte_vocabulary(Vec::from_iter(pieces)))
}

#[cfg(test)]
mod tests {
    use maskwright_backend_cpu::Tables;

    use super::*;
    use crate::Constraint;

    #[test]
    fn tables_that_differ_from_their_source_are_a_fault() {
        let wider = Compiler::new().analyze(&Constraint::regex("[a-c]{2}")).unwrap().analyzed;
        let miscompiled = Grammar::new(Tables::emit(&wider), Constraint::regex("[a-b]{2}"), Vec::new());
        let faults = Fuzzer::new().run(&miscompiled).unwrap().faults;
        assert!(faults[0].contains("[true, true, false]"), "{faults:?}");
    }
}
