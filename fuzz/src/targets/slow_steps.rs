//! The work of a step is bounded.

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use maskwright_backend_cpu::{Matcher, Vocabulary, bits};

use crate::choices::Choices;
use crate::generate::tokens::{self, END};
use crate::{Outcome, generate};

/// A twentieth of the default bound, for a vocabulary of about a twentieth of a model's.
const STEP_WORK: u64 = 50_000;
/// A mask is made three times at most, each with its splits, a sweep and the bound. The rest is for the token.
const MOST_WORK: u64 = 6 * STEP_WORK;

/// Words that share their beginnings, as a model's do, so that ambiguity meets a deep and bushy trie.
static VOCABULARY: LazyLock<Arc<Vocabulary>> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(0);
    let pieces = ["a", "b", "ab", "a", "1", " ", ",", "é", "z", "0", "2", "\""];
    let words: Vec<Vec<u8>> =
        (0..200).map(|_| (0..24).flat_map(|_| pieces[rng.usize(..pieces.len())].bytes()).collect()).collect();
    let tokens = tokens::cut_from(&words, 6_000, &mut rng);
    Arc::new(Vocabulary::new(&tokens, &[END], &[], tokens.len(), 1 << 26).with_step_work(STEP_WORK))
});

/// No step of a small constraint takes much counted work, along a text that is chosen to keep many readings alive.
/// Whether or not the matcher narrows, its mask is never empty, and it accepts what the mask allows.
pub fn slow_steps(input: &[u8]) -> Outcome {
    let mut choices = Choices::new(input);
    let mut rng = choices.rng();
    let Some((tables, source)) = generate::tables(&mut choices) else { return Outcome::Refused };
    let mut matcher = Matcher::new(tables, VOCABULARY.clone()).expect("every byte is a token");
    let mut mask = vec![0; VOCABULARY.mask_words()];
    for step in 0..32 {
        matcher.fill_mask(&mut mask);
        let allowed: Vec<u32> = bits::tokens(&mask).collect();
        assert!(!allowed.is_empty(), "a dead end at step {step} under\n{source}");
        let drawn = [(); 4].map(|()| allowed[rng.usize(..allowed.len())]);
        let mut work_of = |token: u32| {
            assert!(matcher.accept_token(token), "token {token} at step {step} under\n{source}");
            let work = matcher.step_work();
            assert!(work <= MOST_WORK, "step {step} takes {work} units under\n{source}");
            matcher.rollback(1);
            work
        };
        let Some(token) = drawn.into_iter().filter(|&token| token != END).max_by_key(|&token| work_of(token)) else {
            break;
        };
        matcher.accept_token(token);
    }
    Outcome::Checked
}
