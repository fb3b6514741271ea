//! A mask equals trying every token.

use std::sync::Arc;

use fastrand::Rng;
use maskwright_backend_cpu::{Machine, Matcher, Tables, Vocabulary, bits};

use crate::choices::Choices;
use crate::generate::tokens::{self, END};
use crate::{Outcome, generate, walk};

/// Numbers of tokens, each with the bytes of its memo. Large sets of tokens take other paths than small ones, and a
/// small memo is dropped again and again.
const SIZES: &[(usize, usize)] =
    &[(200, 1 << 24), (10, 0), (60, 1 << 14), (200, 1 << 17), (600, 1 << 26), (2500, 1 << 26)];

/// Grammars share a random vocabulary and its memo. After any order of accept, rollback and fork, the fast mask equals
/// trying every token on a machine that has read only the text so far, and is never empty.
pub fn masks(input: &[u8]) -> Outcome {
    let mut choices = Choices::new(input);
    let (mut rng, (count, memo_bytes)) = (choices.rng(), choices.pick(SIZES));
    let grammars: Vec<_> = choices.several(3, generate::tables).into_iter().flatten().collect();
    let texts: Vec<_> = grammars.iter().flat_map(|(tables, _)| [(); 4].map(|()| some_text(tables, &mut rng))).collect();
    let tokens = tokens::cut_from(&texts, count, &mut rng);
    let vocabulary = Vocabulary::new(&tokens, &[END], &[], tokens.len() + rng.usize(..70), memo_bytes);
    let vocabulary = Arc::new(if rng.u32(..3) == 0 { vocabulary.without_splits() } else { vocabulary });

    for (tables, source) in &grammars {
        let mut forks =
            vec![(Matcher::new(tables.clone(), vocabulary.clone()).expect("every byte is a token"), vec![])];
        for _ in 0..20 {
            let fork = rng.usize(..forks.len());
            let (matcher, taken) = &mut forks[fork];
            let mask = checked_mask(matcher, taken, source);
            match rng.u32(..16) {
                0 => {
                    let copy = (matcher.clone(), taken.clone());
                    forks.push(copy);
                }
                1 | 2 => {
                    let count = rng.usize(..=taken.len() + 1);
                    assert_eq!(matcher.rollback(count), count <= taken.len());
                    taken.truncate(taken.len().checked_sub(count).unwrap_or(taken.len()));
                }
                choice => {
                    let any = (choice == 3).then(|| rng.u32(..vocabulary.size() as u32 + 2));
                    let token =
                        any.or_else(|| walk::some_token(&mask, &mut rng).filter(|_| choice != 4)).unwrap_or(END);
                    assert_eq!(matcher.accept_token(token), mask.contains(&token), "token {token} under\n{source}");
                    taken.extend(mask.contains(&token).then_some(token));
                }
            }
        }
    }
    if grammars.is_empty() { Outcome::Refused } else { Outcome::Checked }
}

fn some_text(tables: &Arc<Tables>, rng: &mut Rng) -> Vec<u8> {
    let mut machine = Machine::new(tables.clone());
    (0..24)
        .map_while(|_| walk::some_byte(machine.allowed_bytes(), rng).filter(|&byte| machine.step_byte(byte)))
        .collect()
}

fn checked_mask(matcher: &mut Matcher, taken: &[u32], source: &str) -> Vec<u32> {
    let vocabulary = matcher.vocabulary().clone();
    let mut words = vec![u32::MAX; vocabulary.mask_words()];
    matcher.fill_mask(&mut words);
    let mask: Vec<u32> = bits::tokens(&words).collect();

    let text: Vec<u8> = taken.iter().flat_map(|&token| vocabulary.spelling(token)).copied().collect();
    let place = || format!("after `{}` under\n{source}", text.escape_ascii());
    let mut fresh = Machine::new(matcher.tables().clone());
    assert!(text.iter().all(|&byte| fresh.step_byte(byte)), "{}", place());
    let is_finished = taken.contains(&END);
    assert_eq!((matcher.tokens(), matcher.is_finished()), (taken, is_finished), "{}", place());
    assert_eq!(matcher.is_complete(), fresh.is_complete(), "{}", place());
    for token in 0..32 * words.len() as u32 {
        let (bytes, in_mask) = (vocabulary.spelling(token), mask.binary_search(&token).is_ok());
        let expected =
            if token == END { fresh.is_complete() } else { !is_finished && !bytes.is_empty() && fresh.allows(bytes) };
        assert_eq!(in_mask, expected, "token {token}, `{}`, {}", bytes.escape_ascii(), place());
    }
    assert!(!mask.is_empty(), "a dead end {}", place());
    mask
}
