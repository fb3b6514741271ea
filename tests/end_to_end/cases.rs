//! Each case of `tests/data/cases.jsonl` through every configuration.
//!
//! A case is a source with texts to accept and to reject, one for each kind of fault that engines are known for. The
//! cases are model-labelled, and were checked with Python's `jsonschema`, `re` and `lark`.

use std::collections::BTreeSet;

use maskwright::{Grammar, LarkOptions, Limits, Options, Vocabulary, VocabularyOptions, Workers};
use maskwright_ir::reference;
use serde_json::Value;

use crate::sources::Source;
use crate::support::{byte_vocabulary, data_path, passes, vocabulary_with};

pub struct Case {
    pub name: String,
    pub source: Source,
    /// Each with whether it is valid.
    pub texts: Vec<(String, bool)>,
}

pub fn cases() -> Vec<Case> {
    let string = |value: &Value| value.as_str().unwrap().to_owned();
    let strings = |value: &Value| value.as_array().unwrap().iter().map(string).collect::<Vec<_>>();
    let read = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let source = match (case["kind"].as_str().unwrap(), &case["source"]) {
            ("schema", schema) => Source::Schema { text: schema.to_string(), any_order: false },
            ("choice", choices) => Source::Choice(strings(choices)),
            ("regex", pattern) => Source::Regex(string(pattern)),
            ("lark", text) => {
                let mut options = LarkOptions::new();
                for (name, value) in case["options"].as_object().into_iter().flatten() {
                    options.set(name, value.as_str().unwrap()).unwrap();
                }
                Source::Lark { text: string(text), options }
            }
            ("gbnf", text) => Source::Gbnf(string(text)),
            (kind, _) => panic!("no case is of the kind {kind}"),
        };
        let labelled = |key, is_valid| strings(&case[key]).into_iter().map(move |text| (text, is_valid));
        let texts = labelled("accept", true).chain(labelled("reject", false)).collect();
        Case { name: string(&case["id"]), source, texts }
    };
    maskwright::read_text(data_path("cases.jsonl")).unwrap().lines().map(read).collect()
}

/// Runs every text through what `configure` makes of its case, and reports all wrong verdicts at once.
fn check<Accepts: FnMut(&[u8]) -> bool>(mut configure: impl FnMut(&Source, Grammar) -> Accepts) {
    let (cases, mut wrong) = (cases(), Vec::new());
    assert!(cases.len() >= 57);
    for Case { name, source, texts } in cases {
        match source.constraint().compile() {
            Err(error) => wrong.push(format!("{name}: {error}")),
            Ok(grammar) => {
                let mut accepts = configure(&source, grammar);
                let misjudged = texts.iter().filter(|(text, is_valid)| accepts(text.as_bytes()) != *is_valid);
                wrong.extend(misjudged.map(|(text, is_valid)| format!("{name}: {text:?} should be {is_valid}")));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Its tokens are cut from the cases' texts at every offset, so they cross every boundary, inside characters too.
fn wide_vocabulary(limits: Limits) -> Vocabulary {
    let texts: Vec<String> = cases().into_iter().flat_map(|case| case.texts).map(|(text, _)| text).collect();
    let pieces = texts.iter().flat_map(|text| (2..=5).flat_map(|length| text.as_bytes().windows(length)));
    vocabulary_with(pieces.collect::<BTreeSet<_>>(), VocabularyOptions::new().limits(limits))
}

fn by_tokens(grammar: Grammar, vocabulary: &Vocabulary) -> impl FnMut(&[u8]) -> bool + use<> {
    let vocabulary = vocabulary.clone();
    move |text| passes(&grammar, &vocabulary, &vocabulary.encode(text).unwrap())
}

#[test]
fn the_reference_matcher() {
    check(|source, _| {
        let module = source.module();
        move |text: &[u8]| reference::Matcher::new(&module).matches(text)
    });
}

#[test]
fn one_byte_a_token() {
    let vocabulary = byte_vocabulary();
    check(|_, grammar| by_tokens(grammar, &vocabulary));
}

#[test]
fn tokens_cut_at_random() {
    let vocabulary = &wide_vocabulary(Limits::new());
    let ids: &std::collections::HashMap<_, _> =
        &(0..vocabulary.size() as u32).map(|token| (vocabulary.token(token).unwrap(), token)).collect();
    check(|_, grammar| {
        let mut random = fastrand::Rng::with_seed(7);
        move |mut text: &[u8]| {
            let mut next = || text.split_off(..random.usize(1..=5).min(text.len())).filter(|piece| !piece.is_empty());
            passes(&grammar, vocabulary, &std::iter::from_fn(&mut next).map(|piece| ids[piece]).collect::<Vec<_>>())
        }
    });
}

#[test]
fn saved_and_loaded() {
    let vocabulary = Vocabulary::from_bytes(&wide_vocabulary(Limits::new()).to_bytes()).unwrap();
    check(|source, grammar| {
        let bytes = grammar.to_bytes();
        assert!(bytes == source.constraint().compile().unwrap().to_bytes(), "two compiles differ: {source:?}");
        let loaded = Grammar::from_bytes(&bytes).unwrap();
        assert!(bytes == loaded.to_bytes(), "saving again differs: {source:?}");
        by_tokens(loaded, &vocabulary)
    });
}

#[test]
fn warmed_up() {
    let (vocabulary, workers) = (wide_vocabulary(Limits::new()), Workers::new(Limits::new().threads(2)).unwrap());
    check(|_, grammar| {
        workers.warm_up(&grammar, &vocabulary).unwrap();
        by_tokens(grammar, &vocabulary)
    });
}

#[test]
fn a_memo_that_holds_almost_nothing() {
    let vocabulary = wide_vocabulary(Limits::new().memo_bytes(30_000));
    check(|_, grammar| by_tokens(grammar, &vocabulary));
}
