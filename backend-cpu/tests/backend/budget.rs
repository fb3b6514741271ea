//! Under a limit on tokens, every text closes in time.

use std::sync::Arc;

use maskwright_backend_cpu::budget::TooFewTokens;
use maskwright_backend_cpu::{Matcher, Tables, Vocabulary};
use maskwright_frontend::Context;
use maskwright_frontend::json_schema::{self, JsonSchemaOptions, KeyOrder};
use maskwright_ir::{Budget, random, special, text};

use crate::{allowed, cases, emit, from_regex, from_text, random_tokens, vocabulary};

const MEMO_BYTES: usize = 1 << 24;

fn limited(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>, max_tokens: usize) -> Result<Matcher, TooFewTokens> {
    let mut matcher = Matcher::new(Arc::clone(tables), Arc::clone(vocabulary)).unwrap();
    matcher.limit_tokens(max_tokens).map(|()| matcher)
}

fn fewest_tokens(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>) -> Option<usize> {
    Matcher::new(Arc::clone(tables), Arc::clone(vocabulary)).unwrap().tokens_to_finish()
}

/// Never ends the text while it may go on, and mostly takes the token that leaves the most to do. Each mask must hold
/// just the tokens that the matcher takes, and the text must be whole when they run out.
fn stall(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>, spare: usize, random: &mut fastrand::Rng, context: &str) {
    let max_tokens = fewest_tokens(tables, vocabulary).unwrap_or_else(|| panic!("no plan for {context}")) + spare;
    let mut matcher = limited(tables, vocabulary, max_tokens).unwrap();
    let mut unlimited = Matcher::new(Arc::clone(tables), Arc::clone(vocabulary)).unwrap();
    let mut lost_tokens = false;
    loop {
        let read: Vec<u8> = matcher.tokens().iter().flat_map(|&token| vocabulary.spelling(token)).copied().collect();
        let place = format!("after `{}` of {max_tokens} tokens in {context}", read.escape_ascii());
        let (mut mask, free) = (allowed(&mut matcher), allowed(&mut unlimited));
        let mut probe = matcher.clone();
        let taken: Vec<u32> = free.iter().copied().filter(|&token| probe.allows_token(token)).collect();
        assert!(mask == taken, "the mask has {} tokens and not {} {place}", mask.len(), taken.len());
        assert!(!mask.is_empty(), "a dead end {place}");
        lost_tokens |= mask != free;
        assert_eq!(matcher.has_steered(), lost_tokens, "{place}");

        mask.retain(|token| !vocabulary.end_tokens().contains(token));
        let left_to_do = |&token: &u32| {
            assert!(probe.accept_token(token));
            (probe.tokens_to_finish(), probe.rollback(1))
        };
        let tries = if random.u32(..4) == 0 { 1 } else { 12 };
        let Some(token) = (0..tries).filter_map(|_| random.choice(&mask).copied()).max_by_key(left_to_do) else {
            break;
        };
        assert!(matcher.accept_token(token) && unlimited.accept_token(token));
    }
    assert!(unlimited.is_complete() && matcher.tokens().len() <= max_tokens, "{context}");
}

#[test]
fn a_sampler_that_avoids_closing_finishes_random_modules_in_time() {
    let pieces: [&[u8]; 6] = [b"0", b"1", b"2", b"3", b"01", b"7"];
    let vocabulary = vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(1), &pieces, 500, 9), MEMO_BYTES);
    let mut unplanned = 0;
    for seed in 0..cases(100) {
        let mut random = fastrand::Rng::with_seed(seed);
        let module = random::module(&mut |bound| random.u32(..bound));
        let context = format!("seed {seed}:\n{}", text::print(&module));
        let tables = emit(module);
        if fewest_tokens(&tables, &vocabulary).is_some() {
            stall(&tables, &vocabulary, random.usize(..8), &mut random, &context);
        } else if !tables.is_unsatisfiable() {
            // Only a counted rule whose fewest ticks lead back into itself has no plan, and no frontend builds one.
            assert!(context.contains(" count ") && limited(&tables, &vocabulary, 1000).is_err(), "{context}");
            unplanned += 1;
        }
    }
    assert!(unplanned <= cases(100) / 50, "{unplanned} modules have no plan");
}

#[test]
fn a_sampler_that_avoids_closing_finishes_json_in_time() {
    let pieces = ["a", "e", "name", " ", "\"", "\":", ",", "{", "}", "[", "]", "1", "0", "\\", "u", "é", "-", "\n"];
    let pieces = pieces.map(str::as_bytes);
    let vocabulary = vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(2), &pieces, 1500, 12), MEMO_BYTES);
    let required = r#"{"type": "object", "required": ["name", "e", "a"], "properties": {"e": {"type": "integer"},
        "name": {"type": "string", "minLength": 9, "maxLength": 20}, "aa": {"$ref": "\u0023"}, "a": {"format": "uuid"}}}"#;
    let schemas = [
        ("true", KeyOrder::Schema),
        (required, KeyOrder::Schema),
        (required, KeyOrder::Any),
        (r#"{"type": "array", "items": {"type": "string"}, "uniqueItems": true}"#, KeyOrder::Schema),
        (r#"{"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": 3}"#, KeyOrder::Schema),
        (r#"{"type": "array", "items": {"type": "integer"}, "uniqueItems": true, "minItems": 12}"#, KeyOrder::Schema),
        (
            r#"{"type": "array", "items": {"enum": ["a", "name", 1]}, "uniqueItems": true, "minItems": 2}"#,
            KeyOrder::Schema,
        ),
        (r#"{"type": "array", "contains": {"const": "name"}, "maxItems": 4}"#, KeyOrder::Schema),
        (r#"{"type": "object", "minProperties": 3, "additionalProperties": {"type": "null"}}"#, KeyOrder::Schema),
        (
            r#"{"type": "array", "items": {"type": "integer", "minimum": 1, "multipleOf": 100003}, "minItems": 2}"#,
            KeyOrder::Schema,
        ),
    ];
    for (schema, key_order) in schemas {
        let budget = Budget::default();
        let mut context = Context::new(&budget);
        let start = json_schema::lower(schema, &JsonSchemaOptions::new().key_order(key_order), &mut context).unwrap();
        let tables = emit(context.module.finish(start));
        for seed in 0..cases(3) {
            stall(&tables, &vocabulary, [0, 6, 24][seed as usize % 3], &mut fastrand::Rng::with_seed(seed), schema);
        }
    }
}

fn with_bytes(tokens: &[&str]) -> Arc<Vocabulary> {
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]);
    vocabulary(&bytes.chain(tokens.iter().map(|token| token.as_bytes().to_vec())).collect::<Vec<_>>(), MEMO_BYTES)
}

#[test]
fn a_limit_below_the_shortest_text_is_refused_with_what_it_takes() {
    let vocabulary = with_bytes(&["international", "{\"", "name", "\":\"\"", "aaaa"]);
    for (pattern, needed) in [("x y|international", 1), (r#"\{"name":"[a-z]*"\}"#, 4), ("[a-z]{9}", 3), ("", 0)] {
        let tables = from_regex(pattern);
        assert!(limited(&tables, &vocabulary, needed).is_ok(), "{pattern}");
        if let Some(limit) = needed.checked_sub(1) {
            assert_eq!(limited(&tables, &vocabulary, limit).unwrap_err(), TooFewTokens { limit, needed: Some(needed) });
        }
    }
    let vast = from_text("start main rule main count 2000000000.. 0: accept 'a' tick -> 0");
    assert_eq!(limited(&vast, &vocabulary, 100).unwrap_err(), TooFewTokens { limit: 100, needed: None });
}

#[test]
fn a_vocabulary_without_single_bytes_finds_the_text_that_it_can_spell() {
    let vocabulary = Arc::new(Vocabulary::new(&["a", "b", "ω", "<x>", "<long one>"], &[5], &[3, 4], 6, MEMO_BYTES));
    assert_eq!(fewest_tokens(&from_regex("[α-ω]{2}"), &vocabulary), Some(2));
    assert_eq!(fewest_tokens(&from_regex("é|aba"), &vocabulary), Some(3));

    let marks = [format!("{:#x}", special::OPEN), format!("{:#x}", special::CLOSE)];
    let digits = ["'0'..'9'"; special::ID_DIGITS];
    let symbols = [&marks[0][..]].into_iter().chain(digits).chain(["'<'", "'x'", "'>'", &marks[1]]);
    let states: String = symbols.enumerate().map(|(at, symbol)| format!("{at}: {symbol} -> {} ", at + 1)).collect();
    assert_eq!(fewest_tokens(&from_text(&format!("start main rule main {states} 13: accept")), &vocabulary), Some(1));
}

#[test]
fn steering_is_reported_until_it_is_rolled_back() {
    let (vocabulary, token) = (with_bytes(&[]), u32::from);
    let mut matcher = limited(&from_regex(r"a*\."), &vocabulary, 3).unwrap();
    for _ in 0..2 {
        assert_eq!(allowed(&mut matcher), [b'.', b'a'].map(token));
        assert!(matcher.accept_token(token(b'a')) && !matcher.has_steered());
    }
    assert_eq!(allowed(&mut matcher), [token(b'.')]);
    assert!(!matcher.accept_token(token(b'a')) && matcher.accept_token(token(b'.')) && matcher.has_steered());
    assert!(matcher.accept_token(vocabulary.end_tokens()[0]) && matcher.is_finished());
    assert!(matcher.rollback(3) && !matcher.has_steered() && matcher.accept_token(token(b'a')));
    assert!(!matcher.accept_token(token(b'a')));
}

#[test]
fn the_cheapest_tokens_spell_a_whole_text() {
    let (tables, vocabulary) = (from_regex("(left|right) [0-9]{2}"), with_bytes(&["right", " 42"]));
    let matcher = Matcher::new(Arc::clone(&tables), vocabulary).unwrap();
    assert_eq!(matcher.cheapest_tokens(tables.start().address, tables.start_bounds()), Some(vec![256, 257]));
}
