//! Masks that come from splits, over a vocabulary that is large enough for their bitmaps.

use maskwright::gpu::{BatchOptions, Export, RowOptions};
use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions};

use super::masks::{Run, compare_under};
use super::{advance, allowed_tokens, device, new_batch};
use crate::support::{allowed, vocabulary_with};

fn vocabulary() -> Vocabulary {
    let mut random = fastrand::Rng::with_seed(1);
    let letters = ["a", "b", "e", "m", "n", "x", "Q", "1", "7", " ", "é", "-"];
    let marks = ["\"", "\",", "\":", "\"}", "\\", "\\n", "\n", "}", "]", ", \"", "\": \""];
    let mut token = |_| {
        let length = if random.u8(..40) == 0 { random.usize(6..70) } else { random.usize(1..6) };
        let mut piece = |_| if random.u8(..12) == 0 { random.choice(marks) } else { random.choice(letters) };
        (0..length).filter_map(&mut piece).collect::<String>()
    };
    vocabulary_with((0..6000).map(&mut token), VocabularyOptions::new())
}

#[test]
fn masks_equal_the_cpus_under_counts_keys_readings_and_limits() {
    let Some(gpu) = device() else { return };
    let keys = r#"{"properties": {"name": {"type": "string"}, "nab": {"type": "integer"}}, "type": "object"}"#;
    let rivals = r#"{"anyOf": [{"type": "array", "items": {"type": "string", "maxLength": 9}},
        {"type": "array", "items": {"type": "string", "pattern": "^[a-n]+$"}, "minItems": 2}]}"#;
    let distinct = r#"{"type": "array", "items": {"type": "string"}, "uniqueItems": true}"#;
    let mut runs = Vec::new();
    for (schema, text) in [
        (r#"{"type": "string", "minLength": 6, "maxLength": 40}"#, r#""a man named Q\n, é ex-7 be an exam name""#),
        (r#"{"type": "string", "pattern": "^([a-z]{2})+$", "minLength": 7, "maxLength": 12}"#, r#""abemnxaabb""#),
        (r#"{"type": "string", "pattern": "^[a-z]+-[a-z0-9]*$"}"#, r#""name-7b""#),
        (keys, r#"{"name": "a b",  "nab": 17, "nam": "x", "name1": [1], "é": {}}"#),
        (r#"{"type": "array", "items": {"type": "string"}, "maxItems": 2}"#, r#"["ab", "ex"]"#),
        (keys, r#"{"a": 1, "ex": 2, "e": 3, "exa": 4}"#),
        (distinct, r#"["a", "ab", "abe"]"#),
        (rivals, r#"["abe", "manemanemane"]"#),
    ] {
        let grammar = Grammar::json_schema(schema).unwrap();
        // An undeclared key or a distinct item owes a test, for which a row sets more aside than a matcher.
        let owes_test = [keys, distinct].contains(&schema);
        let limits = [None, Some(4000), Some(45), Some(14)].into_iter().take(if owes_test { 2 } else { 4 });
        runs.extend(limits.map(|limit| Run::new(&grammar, text, limit)));
    }
    let matchers = compare_under(gpu, &vocabulary(), &runs);
    assert!(matchers.iter().zip(&runs).all(|(matcher, run)| run.max_tokens.is_some() || matcher.is_finished()));
}

#[test]
fn a_leaf_is_split_once_for_all_grammars() {
    let vocabulary = vocabulary();
    let mut export = Export::without_grammars(&vocabulary, 1, BatchOptions::new(), 128 << 20).unwrap();
    let binding = export.buffers().iter().position(|buffer| buffer.name == "vocabulary").unwrap();
    let uploaded = ["a", "b"].map(|key| {
        let schema =
            format!(r#"{{"type": "object", "properties": {{"{key}": {{"type": "string"}}}}, "required": ["{key}"]}}"#);
        let writes = export.set_row(0, Some(&Grammar::json_schema(schema).unwrap()), RowOptions::new()).unwrap();
        writes.iter().filter(|write| write.binding == binding).count()
    });
    // What is left is about its own key, and says which splits its states use.
    assert!(uploaded[1] * 10 < uploaded[0], "{uploaded:?}");
}

#[test]
fn splits_that_no_row_uses_give_up_their_room() {
    let Some(gpu) = device() else { return };
    let vocabulary = vocabulary();
    let (kept, mut batch) = (Grammar::regex("[a-z]{2,9}").unwrap(), new_batch(gpu, &vocabulary, 2));
    let mut export = Export::without_grammars(&vocabulary, 1, BatchOptions::new(), 128 << 20).unwrap();
    let (binding, mut addresses) = (2, Vec::new());
    batch.set_row(gpu.queue(), 0, &kept).unwrap();
    let grammars: Vec<Grammar> =
        ('\u{100}'..'\u{1C0}').map(|last| Grammar::regex(format!("[^{last}]{{0,900}}")).unwrap()).collect();
    for grammar in &grammars {
        batch.set_row(gpu.queue(), 1, grammar).unwrap();
        let writes = export.set_row(0, Some(grammar), RowOptions::new()).unwrap();
        addresses.push(writes.iter().find(|write| write.binding == binding).unwrap().offset);
    }
    assert!(!addresses.is_sorted(), "the room never filled");
    let mut matchers =
        [&kept, &grammars[grammars.len() - 1]].map(|grammar| Matcher::new(grammar, &vocabulary).unwrap());
    assert!(matchers.iter_mut().all(|matcher| matcher.accept_token(b'a'.into())));
    advance(gpu, &batch, &[b'a'.into(); 2]);
    assert_eq!(allowed_tokens(gpu, &batch, vocabulary.bitmask_words()), matchers.each_mut().map(allowed));
}
