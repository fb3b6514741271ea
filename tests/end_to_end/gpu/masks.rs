//! Masks on the device equal those of the CPU, bit for bit.

use std::collections::BTreeSet;
use std::path::Path;

use maskwright::gpu::{GpuBatch, GpuDevice, NO_TOKEN, RowOptions};
use maskwright::{Constraint, Grammar, Matcher, Vocabulary, VocabularyOptions};

use super::{advance, allowed_tokens, device};
use crate::cases::cases;
use crate::support::{END, allowed, byte_vocabulary, vocabulary_with};

struct Run {
    name: String,
    grammar: Grammar,
    text: String,
    max_tokens: Option<usize>,
}

/// Pieces of the texts, which cross the boundaries between rules and between characters.
fn vocabulary_for(runs: &[Run]) -> Vocabulary {
    let pieces = runs.iter().flat_map(|run| (2..=6).flat_map(|length| run.text.as_bytes().windows(length)));
    let pieces: BTreeSet<&[u8]> = pieces.collect();
    vocabulary_with(pieces.iter().step_by(pieces.len().div_ceil(300)), VocabularyOptions::new())
}

/// Gives each row its text and the end token, whether it takes them or not, and compares at every step.
fn compare(gpu: &GpuDevice, runs: &[Run]) {
    let vocabulary = vocabulary_for(runs);
    let mut batch = GpuBatch::new(gpu.device(), &vocabulary, runs.len()).unwrap();
    let mut rows = Vec::new();
    for (row, Run { grammar, text, max_tokens, .. }) in runs.iter().enumerate() {
        let options = max_tokens.iter().copied().fold(RowOptions::new(), RowOptions::max_tokens);
        batch.set_row_with(gpu.queue(), row, Some(grammar), options).unwrap();
        let matcher = match *max_tokens {
            Some(limit) => Matcher::with_max_tokens(grammar, &vocabulary, limit).unwrap(),
            None => Matcher::new(grammar, &vocabulary).unwrap(),
        };
        rows.push((matcher, [vocabulary.encode(text.as_bytes()).unwrap(), vec![END]].concat(), false));
    }
    for step in 0..=rows.iter().map(|row| row.1.len()).max().unwrap() {
        let tokens: Vec<u32> = rows.iter().map(|row| row.1.get(step).copied().unwrap_or(NO_TOKEN)).collect();
        let masks = allowed_tokens(gpu, &batch, vocabulary.bitmask_words());
        for (row, status) in advance(gpu, &batch, &tokens).into_iter().enumerate() {
            let ((matcher, _, was_rejected), Run { name, text, .. }) = (&mut rows[row], &runs[row]);
            assert_eq!(masks[row], allowed(matcher), "step {step} of {text:?} in {name}");
            *was_rejected |= tokens[row] != NO_TOKEN && !matcher.accept_token(tokens[row]);
            assert_eq!(
                [status.is_complete(), status.is_finished(), status.was_rejected(), status.was_steered()],
                [matcher.is_complete(), matcher.is_finished(), *was_rejected, matcher.was_steered()],
                "step {step} of {text:?} in {name}"
            );
            assert!(!status.was_narrowed(), "step {step} of {text:?} in {name}");
        }
    }
}

#[test]
fn along_the_texts_of_every_case() {
    let Some(gpu) = device() else { return };
    let mut runs = Vec::new();
    for case in cases() {
        let grammar = case.source.constraint().compile().unwrap();
        let run = |(text, _)| Run { name: case.name.clone(), grammar: grammar.clone(), text, max_tokens: None };
        runs.extend(case.texts.into_iter().map(run));
    }
    // Rows of like length finish together.
    runs.sort_by_key(|run| run.text.len());
    runs.chunks(128).for_each(|runs| compare(gpu, runs));
}

#[test]
fn along_texts_that_repeat_keys() {
    let Some(gpu) = device() else { return };
    let texts = [r#"{"b\"":1,"a":2,"ab":1,"b\"":2}"#, r#"{"a":1,"ba" :2,"bb":1,"ba":2}"#, r#"{"b":1,"aa":2,"b":1}"#];
    let mut runs = Vec::new();
    for schema in crate::json_schema::distinct_keys::schemas().iter().filter(|schema| schema["type"] == "object") {
        let grammar = Grammar::json_schema(schema.to_string()).unwrap();
        let run = |text: &str| Run {
            name: schema.to_string(),
            grammar: grammar.clone(),
            text: text.into(),
            max_tokens: None,
        };
        runs.extend(texts.map(run));
    }
    compare(gpu, &runs);
}

/// The start of a random text, which leaves strings and whitespace soon.
fn ramble(grammar: &Grammar, random: &mut fastrand::Rng) -> String {
    let mut matcher = Matcher::new(grammar, &byte_vocabulary()).unwrap();
    let next = |_| {
        let bytes: Vec<u8> = allowed(&mut matcher).into_iter().filter_map(|token| token.try_into().ok()).collect();
        let marks: Vec<u8> = bytes.iter().copied().filter(|byte| b"\"':,{}[]".contains(byte)).collect();
        let byte = random.choice(marks).filter(|_| random.bool()).or_else(|| random.choice(bytes))?;
        matcher.accept_token(byte.into()).then_some(byte)
    };
    String::from_utf8_lossy(&(0..120).map_while(next).collect::<Vec<u8>>()).into_owned()
}

fn examples() -> Vec<(String, Constraint)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let files = [root.join("grammars"), root].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let names: BTreeSet<String> = files.map(|file| file.unwrap().path().display().to_string()).collect();
    let is_constraint =
        |name: &String| [".schema.json", ".lark", ".regex", ".choice"].iter().any(|end| name.ends_with(end));
    names.into_iter().filter(is_constraint).map(|name| (name.clone(), Constraint::from_file(name).unwrap())).collect()
}

#[test]
fn along_random_texts_of_every_example_with_and_without_a_limit() {
    let Some(gpu) = device() else { return };
    let (mut runs, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for (name, constraint) in examples() {
        let grammar = constraint.compile().unwrap();
        for max_tokens in [None, Some(110)] {
            let text = ramble(&grammar, &mut random);
            runs.push(Run { name: name.clone(), grammar: grammar.clone(), text, max_tokens });
        }
    }
    assert!(runs.len() >= 16);
    compare(gpu, &runs);
}

#[test]
fn a_leading_space_is_dropped_as_on_the_cpu() {
    let Some(gpu) = device() else { return };
    let vocabulary = vocabulary_with([" yes", "  no", " [", " 1"], VocabularyOptions::new().drops_leading_space());
    let distinct =
        Grammar::json_schema(r#"{"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": true}"#).unwrap();
    let mut batch = GpuBatch::new(gpu.device(), &vocabulary, 1).unwrap();
    for (grammar, limit, text) in [
        (Grammar::regex("yes| no").unwrap(), 1, "  no"),
        (Grammar::regex("(yes)?").unwrap(), 9, " yes"),
        (distinct, 99, " [ 1]"),
    ] {
        batch.set_row_with(gpu.queue(), 0, Some(&grammar), RowOptions::new().max_tokens(limit)).unwrap();
        let mut matcher = Matcher::with_max_tokens(&grammar, &vocabulary, limit).unwrap();
        let tokens = if limit == 1 { vec![END + 2] } else { vocabulary.encode(text.as_bytes()).unwrap() };
        for token in tokens.into_iter().chain([END]) {
            assert_eq!(allowed_tokens(gpu, &batch, vocabulary.bitmask_words())[0], allowed(&mut matcher), "{text}");
            assert!(matcher.accept_token(token) && !advance(gpu, &batch, &[token])[0].was_rejected());
        }
    }
}
