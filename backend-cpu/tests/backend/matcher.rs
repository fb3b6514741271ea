use std::sync::Arc;

use maskwright_backend_cpu::{Matcher, Vocabulary};

use crate::{allowed, from_regex, from_text, vocabulary};

#[test]
fn end_tokens_come_only_when_the_text_is_complete_and_then_alone() {
    let vocabulary = Arc::new(Vocabulary::new(&["a", "<end>", "b", "", "<stop>"], &[1, 4], &[], 70, 1 << 20));
    let mut matcher = Matcher::new(from_regex("ab*"), vocabulary).unwrap();
    assert_eq!(allowed(&mut matcher), [0]);
    assert!([1, 2, 3, 69, u32::MAX].into_iter().all(|token| !matcher.accept_token(token)));
    assert!(matcher.accept_token(0));
    assert_eq!(allowed(&mut matcher), [1, 2, 4]);

    assert!(matcher.accept_token(1) && matcher.is_finished());
    assert_eq!(allowed(&mut matcher), [1, 4]);
    assert!(!matcher.accept_token(2) && matcher.accept_token(4));

    assert!(!matcher.rollback(4) && matcher.rollback(2) && !matcher.is_finished());
    assert_eq!(allowed(&mut matcher), [1, 2, 4]);
    matcher.reset();
    assert_eq!(allowed(&mut matcher), [0]);
}

#[test]
fn a_special_token_is_not_its_text() {
    let vocabulary = Arc::new(Vocabulary::new(&["<a>", "<a>", "<", "a", ">", "</s>"], &[5], &[1], 6, 1 << 20));
    assert_eq!(allowed(&mut Matcher::new(from_regex("[<a>]+"), vocabulary).unwrap()), [0, 2, 3, 4]);
}

#[test]
fn a_grammar_that_nothing_satisfies_has_an_empty_mask() {
    let tables = from_text("start endless rule endless 0: 'a' -> 0");
    assert!(tables.is_unsatisfiable());
    assert_eq!(allowed(&mut Matcher::new(tables, vocabulary(&["a"], 1 << 20)).unwrap()), [0; 0]);
}

#[test]
fn forced_bytes_stop_at_a_choice_and_at_a_possible_end() {
    let vocabulary = vocabulary(&["re", "fund", "placement", "s"], 1 << 20);
    let mut matcher = Matcher::new(from_regex("re(funds?|placement)"), vocabulary).unwrap();
    assert_eq!(matcher.forced_bytes(99), b"re");
    assert_eq!(matcher.forced_bytes(1), b"r");
    assert!(matcher.accept_token(0) && matcher.accept_token(1));
    assert_eq!(matcher.forced_bytes(99), b"");
}
