//! Contents with two counts, and in sets, run by the reference matcher.

use fastrand::Rng;
use maskwright_ir::reference::Matcher;
use maskwright_ir::{Budget, Module, RuleId};
use maskwright_options::{JsonSchemaOptions, TextOptions, Unit};

use crate::json_schema::{Content, Writing, lower_with};
use crate::json_text::spell;
use crate::{Context, Diagnostic, Kind, words};

fn lowered(lower: impl FnOnce(&mut Context<'_>) -> Result<RuleId, Diagnostic>) -> (Module, Vec<Diagnostic>) {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = lower(&mut context).unwrap();
    (context.module.finish(start), context.warnings)
}

fn with_content(schema: &str, pointer: &str, module: &Module, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    lower_with(schema, &JsonSchemaOptions::new(), &[Content { pointer, module }], &Writing::default(), context)
}

/// `count` words of six letters.
fn random_words(count: usize) -> Vec<String> {
    let mut rng = Rng::with_seed(1);
    (0..count).map(|_| (0..6).map(|_| rng.lowercase()).collect()).collect()
}

fn text(bans: usize, max_words: u32) -> Module {
    let bans = random_words(bans).into_iter().chain(["ab".into(), "b a".into()]);
    lowered(|context| words::text(&TextOptions::new().ban(bans).max_words(max_words), context)).0
}

fn quoted(text: &str) -> String {
    let mut spelling = Vec::new();
    spell(text, &mut spelling);
    format!("\"{}\"", String::from_utf8(spelling).unwrap())
}

fn list(items: &[&str]) -> Vec<u8> {
    format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(",")).into()
}

#[test]
fn words_and_characters_are_counted_at_once() {
    let content = text(400, 4);
    let (both, warnings) =
        lowered(|context| with_content(r#"{"minLength": 3, "maxLength": 10}"#, "", &content, context));
    assert_eq!(warnings[0].kind, Kind::Narrowed);
    let (mut alone, mut matcher) = (Matcher::new(&content), Matcher::new(&both));
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for _ in 0..3_000 {
        let characters = ['a', 'b', 'é', '—', '"', ' ', ' ', ' ', '\n', '\u{2003}'];
        let text: String = (0..rng.usize(..13)).map(|_| rng.choice(characters).unwrap()).collect();
        let trails = text.split_whitespace().count() == 4 && text.ends_with(char::is_whitespace);
        let is_valid = alone.matches(text.as_bytes()) && (3..=10).contains(&text.chars().count()) && !trails;
        assert_eq!(matcher.matches(quoted(&text).as_bytes()), is_valid, "{text:?}");
        accepted += usize::from(is_valid);
    }
    assert!(accepted > 500);
}

#[test]
fn distinct_quotes_come_close_to_their_maximum_length() {
    let document = random_words(500).concat();
    let content = lowered(|context| words::substring(&document, Unit::Character, context)).0;
    let schema = r#"{"type": "array", "uniqueItems": true, "items": {"type": "string", "maxLength": 200}}"#;
    let (set, warnings) = lowered(|context| with_content(schema, "/items", &content, context));
    assert!(warnings[0].message.contains("about 6 characters short"), "{warnings:?}");
    let mut matcher = Matcher::new(&set);
    for start in (0..2_800).step_by(97) {
        let [long, longer, too_long] = [190, 191, 201].map(|length| &document[start..start + length]);
        assert!(matcher.matches(&list(&[longer, long])));
        assert!(!matcher.matches(&list(&[long, long])) && !matcher.matches(&list(&[too_long])));
    }
}

#[test]
fn distinct_texts_have_all_their_words_and_differ_in_the_first() {
    let content = text(200, 50);
    let schema = r#"{"type": "array", "uniqueItems": true, "items": {"type": "string"}}"#;
    let (set, warnings) = lowered(|context| with_content(schema, "/items", &content, context));
    assert_eq!(warnings[0].kind, Kind::Narrowed);
    let (mut matcher, rest) = (Matcher::new(&set), " é\n".repeat(47));
    let [one, two, too_long, banned] =
        [("a", "a"), ("b", "b"), ("a", "a a"), ("a", "ab")].map(|(second, last)| format!("x {second}{rest}{last}"));
    assert!(matcher.matches(&list(&[&one, &two, "x a"])));
    assert!([[&one, &one], [&two, &too_long], [&two, &banned]].iter().all(|[a, b]| !matcher.matches(&list(&[a, b]))));
}
