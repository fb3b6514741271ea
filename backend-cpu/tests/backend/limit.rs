//! Under a limit on tokens, every text closes in time.

use std::sync::Arc;

use maskwright_backend_cpu::limit::{Refusal, Steering, TooFewTokens};
use maskwright_backend_cpu::{Matcher, Tables, Vocabulary};
use maskwright_frontend::Context;
use maskwright_frontend::json_schema::{self, JsonSchemaOptions, KeyOrder};
use maskwright_ir::{Budget, random, special, text};

use crate::{allowed, cases, emit, from_regex, from_text, random_tokens, vocabulary};

const MEMO_BYTES: usize = 1 << 24;
/// A second item with the same `e` needs a whole further member.
const DISTINCT_OBJECTS: &str = r#"{"type": "array", "uniqueItems": true, "items": {"type": "object", "required": ["e"],
    "properties": {"e": {"enum": [0, 1]}, "name": {"type": "string", "minLength": 9}}, "additionalProperties": false}}"#;

pub fn from_schema(schema: &str, key_order: KeyOrder) -> Arc<Tables> {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = json_schema::lower(schema, &JsonSchemaOptions::new().key_order(key_order), &mut context).unwrap();
    emit(context.module.finish(start))
}

fn limited(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>, max_tokens: usize) -> Result<Matcher, TooFewTokens> {
    let mut matcher = Matcher::new(Arc::clone(tables), Arc::clone(vocabulary)).unwrap();
    match matcher.limit_tokens(Some(max_tokens), &Budget::default()) {
        Ok(()) => Ok(matcher),
        Err(Refusal::Whole(refusal)) => Err(refusal),
        Err(other) => panic!("{other}"),
    }
}

fn fewest_tokens(tables: &Arc<Tables>, vocabulary: &Arc<Vocabulary>) -> Option<usize> {
    limited(tables, vocabulary, 0)
        .map_or_else(|refusal| refusal.needed, |_| Some(0).filter(|_| !tables.is_unsatisfiable()))
}

/// Never ends the text while it may go on, and mostly takes the token that opens the most rules. Each mask must hold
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
        assert_eq!(matcher.steering() != Steering::Untouched, lost_tokens, "{place}");

        mask.retain(|token| !vocabulary.end_tokens().contains(token));
        let left_to_do = |&token: &u32| {
            assert!(probe.accept_token(token));
            let newest_stack = probe.machine().threads().iter().map(|thread| thread.stack).max();
            (!probe.is_complete(), newest_stack, probe.rollback(1))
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
            stall(&tables, &vocabulary, random.usize(..if seed % 4 == 0 { 80 } else { 8 }), &mut random, &context);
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
    // Some tokens end inside a character.
    let pieces: Vec<&[u8]> = pieces.map(str::as_bytes).into_iter().chain([&b"\xE2\x82"[..]]).collect();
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
        (r#"{"type": "array", "items": {"enum": ["a", "name"]}, "minItems": 70}"#, KeyOrder::Schema),
        (r#"{"type": "string", "minLength": 90}"#, KeyOrder::Schema),
        (DISTINCT_OBJECTS, KeyOrder::Schema),
        (r#"{"type": "array", "contains": {"const": "name"}, "maxItems": 4}"#, KeyOrder::Schema),
        (r#"{"type": "object", "minProperties": 3, "additionalProperties": {"type": "null"}}"#, KeyOrder::Schema),
        (
            r#"{"type": "array", "items": {"type": "integer", "minimum": 1, "multipleOf": 100003}, "minItems": 2}"#,
            KeyOrder::Schema,
        ),
    ];
    for (schema, key_order) in schemas {
        let tables = from_schema(schema, key_order);
        for seed in 0..cases(4) {
            stall(
                &tables,
                &vocabulary,
                [0, 6, 60, 130][seed as usize % 4],
                &mut fastrand::Rng::with_seed(seed),
                schema,
            );
        }
    }
}

#[test]
fn an_item_is_like_an_earlier_one_only_while_it_has_room_to_differ() {
    let tables = from_schema(DISTINCT_OBJECTS, KeyOrder::Schema);
    let vocabulary = vocabulary(&Vec::from_iter((0..=255).map(|byte| vec![byte])), MEMO_BYTES);
    let (text, rest) = (r#"[{"e":1},{"e":1"#, r#","name":"123456789"}]"#);
    let takes_text = |max_tokens| {
        let mut matcher = limited(&tables, &vocabulary, max_tokens).unwrap();
        text.bytes().all(|byte| allowed(&mut matcher).contains(&byte.into()) && matcher.accept_token(byte.into()))
    };
    assert!(!(text.len()..text.len() + rest.len()).any(takes_text));
    assert!(takes_text(text.len() + 2 * rest.len()));
}

#[test]
fn a_sampler_that_avoids_closing_pays_the_debt_of_a_large_body_in_time() {
    let vocabulary =
        vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(4), &[b"a", b"b", b" "], 300, 40), MEMO_BYTES);
    // The plans of the second have a token for each byte.
    for words in [60, 4000] {
        let schema = format!(r#"{{"type": "string", "minLength": 150, "pattern": "^[a-z]+( [a-z]+){{0,{words}}}$"}}"#);
        stall(&from_schema(&schema, KeyOrder::Schema), &vocabulary, 1, &mut fastrand::Rng::with_seed(0), &schema);
    }
}

/// Enough tokens that whole subtrees are scanned.
fn many_words() -> Vec<Vec<u8>> {
    let letters = b"abcdefghijklmnop \n)".chunks(1);
    let pieces: Vec<&[u8]> = letters.chain([&b"\xC3\xA9"[..], b"\xC3"]).collect();
    random_tokens(&mut fastrand::Rng::with_seed(3), &pieces, 20_000, 12)
}

#[test]
fn a_sampler_that_avoids_closing_finishes_counted_and_ambiguous_text_in_time() {
    let vocabulary = vocabulary(&many_words(), MEMO_BYTES);
    for pattern in [r"(.{1,9}\n?){1,4}\)", r"([a-z]{2,300} ?){3,300}\)", r"[^)]{14,300}\)", r"[^)]{0,11}\)[a-c]{3}"] {
        stall(&from_regex(pattern), &vocabulary, 3, &mut fastrand::Rng::with_seed(0), pattern);
    }
}

#[test]
fn near_a_limit_ambiguous_text_takes_less_work_than_there_are_tokens() {
    let (tables, vocabulary) = (from_regex(r"([a-z]{1,300} ?){1,300}\)"), vocabulary(&many_words(), MEMO_BYTES));
    let mut matcher = limited(&tables, &vocabulary, 3).unwrap();
    assert!(matcher.accept_token(b'a'.into()));
    // The second time the grammar's own mask is remembered, and only the limit's work is left.
    assert_eq!(allowed(&mut matcher), allowed(&mut matcher));
    assert!(matcher.steering() == Steering::Shortened && !matcher.has_narrowed());
    assert!(matcher.step_work() < vocabulary.size() as u64, "{}", matcher.step_work());
}

#[test]
fn past_the_bound_on_work_a_limit_removes_more_and_says_so() {
    let tokens = many_words();
    let vocabulary = Vocabulary::new(&tokens, &[tokens.len() as u32], &[], tokens.len() + 1, MEMO_BYTES);
    let (tables, vocabulary) = (from_regex(r"[^)]{14,300}\)"), Arc::new(vocabulary.with_step_work(0)));
    let mut matcher = limited(&tables, &vocabulary, 6).unwrap();
    while !matcher.is_complete() {
        let first = allowed(&mut matcher)[0];
        assert!(matcher.accept_token(first));
    }
    assert!(matcher.has_narrowed() && matcher.tokens().len() <= 6);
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
    let needed = limited(&vast, &vocabulary, 100).unwrap_err().needed.unwrap();
    assert!((500_000_000..500_000_005).contains(&needed) && limited(&vast, &vocabulary, needed).is_ok(), "{needed}");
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
        assert!(matcher.accept_token(token(b'a')) && matcher.steering() == Steering::Untouched);
    }
    assert_eq!(allowed(&mut matcher), [token(b'.')]);
    assert!(
        !matcher.accept_token(token(b'a'))
            && matcher.accept_token(token(b'.'))
            && matcher.steering() == Steering::Shortened
    );
    assert!(matcher.accept_token(vocabulary.end_tokens()[0]) && matcher.is_finished());
    assert!(matcher.rollback(3) && matcher.steering() == Steering::Untouched && matcher.accept_token(token(b'a')));
    assert!(!matcher.accept_token(token(b'a')));
}

/// Walks at random under a grammar whose parts `[a-c]+` have a limit of 3, and returns the tokens.
fn walk_parts(source: &str, max_tokens: Option<usize>, seed: u64) -> Vec<String> {
    let part = "rule part 0: call word { within(3) } -> 1  1: accept
        leaf word 0: 'a'..'c' -> 1  1: accept 'a'..'c' -> 1";
    let vocabulary = vocabulary(&["a", "b", "ab", ".", "a.", ".a", "b.b", "!", "a!"], MEMO_BYTES);
    let mut matcher = Matcher::new(from_text(&format!("start main {source} {part}")), Arc::clone(&vocabulary)).unwrap();
    matcher.limit_tokens(max_tokens, &Budget::default()).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..40 {
        let mask = allowed(&mut matcher);
        assert!(!mask.is_empty() && mask.iter().copied().eq((0..10).filter(|&token| matcher.allows_token(token))));
        let Some(token) = random.choice(mask.into_iter().filter(|&token| token < 9).collect::<Vec<_>>()) else { break };
        assert!(matcher.accept_token(token));
    }
    assert!(max_tokens.is_none_or(|limit| matcher.is_complete() && matcher.tokens().len() <= limit));
    matcher.tokens().iter().map(|&token| vocabulary.spelling(token).escape_ascii().to_string()).collect()
}

#[test]
fn each_run_of_a_limited_part_gets_its_tokens_and_no_more() {
    // Words between dots; and one word that `b*!` follows, so that a `b` may or may not belong to it.
    let words = "rule main 0: call part -> 1  1: accept '.' -> 0";
    let ambiguous = "rule main 0: call part -> 1  1: 'b' -> 1 '!' -> 2  2: accept";
    let mut longest = [0; 2];
    for seed in 0..cases(200) {
        let max_tokens = (seed % 2 == 0).then_some(2 + seed as usize % 11);
        let mut run = 0;
        for token in walk_parts(words, max_tokens, seed) {
            for (index, word) in token.split('.').enumerate() {
                run = if index == 0 { run } else { 0 } + usize::from(!word.is_empty());
                longest[0] = longest[0].max(run);
            }
        }
        let tokens = walk_parts(ambiguous, max_tokens, seed);
        longest[1] = longest[1].max(tokens.iter().rposition(|token| token.contains('a')).map_or(0, |last| last + 1));
    }
    assert_eq!(longest, [3, 3]);
}
