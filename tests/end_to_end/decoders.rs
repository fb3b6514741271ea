//! Masks follow a tokenizer's decoder, with the tokenizers crate's own decoding as the judge.

use maskwright::{Grammar, Matcher, Vocabulary, VocabularyError, VocabularyOptions};
use serde_json::{Value, json};

use crate::support::{allowed, passes};

const PIECES: [&str; 16] =
    ["</s>", "▁", "▁▁", "▁yes", "yes", "▁no", "n", "o", "▁n▁o", "<0x20>", "<0x6F>", "_n_", "▁[", "1", "2", ",]"];
const THINK: u32 = PIECES.len() as u32;

fn replace(pattern: Value, content: &str) -> Value {
    json!({"type": "Replace", "pattern": pattern, "content": content})
}

fn strip(content: &str, start: u32, stop: u32) -> Value {
    json!({"type": "Strip", "content": content, "start": start, "stop": stop})
}

fn metaspace(scheme: &str) -> Value {
    json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme})
}

fn sequence(steps: &[Value]) -> Value {
    json!({"type": "Sequence", "decoders": steps})
}

fn llama() -> Value {
    let spaces = replace(json!({"String": "▁"}), " ");
    sequence(&[spaces, json!({"type": "ByteFallback"}), json!({"type": "Fuse"}), strip(" ", 1, 0)])
}

fn tokenizer(decoder: Value) -> String {
    let added = |id: u32, content: &str, special: bool, normalized: bool| {
        json!({"id": id, "content": content, "special": special, "normalized": normalized,
            "single_word": false, "lstrip": false, "rstrip": false})
    };
    let normalizers = [json!({"type": "Prepend", "prepend": "▁"}), json!({"type": "Lowercase"})];
    let added =
        [added(0, "</s>", true, false), added(THINK, "<think>", false, false), added(THINK + 1, "NO", false, true)];
    json!({
        "added_tokens": added, "decoder": decoder, "pre_tokenizer": metaspace("always"),
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": PIECES.map(|piece| json!([piece, -1.0]))},
    })
    .to_string()
}

fn read(decoder: Value) -> Result<Vocabulary, VocabularyError> {
    Vocabulary::from_tokenizer_json(&tokenizer(decoder), VocabularyOptions::new().eos([0]))
}

/// Its decoder drops one space from the start of an output.
pub fn sentencepiece() -> Vocabulary {
    read(llama()).unwrap()
}

/// Its decoder drops every `▁` from an output's first token.
pub fn metaspaced() -> Vocabulary {
    read(metaspace("always")).unwrap()
}

#[test]
fn tokens_pass_exactly_when_their_decoded_text_does() {
    let patterns = ["yes|no", " no|yes", " +(no)?", "(no)?", "", "( ?no){2}", "[no ]{0,3}"];
    for decoder in [
        Value::Null,
        llama(),
        metaspace("always"),
        metaspace("never"),
        sequence(&[json!({"type": "ByteFallback"}), metaspace("first")]),
        sequence(&[replace(json!({"Regex": "[▁_]+"}), " "), json!({"type": "Fuse"})]),
        sequence(&[strip("_", 1, 1), replace(json!({"String": "yes"}), "no"), metaspace("always")]),
    ] {
        let theirs: tokenizers::Tokenizer = tokenizer(decoder.clone()).parse().unwrap();
        let vocabulary = Vocabulary::from_bytes(&read(decoder.clone()).unwrap().to_bytes()).unwrap();
        let ordinary = || 1..vocabulary.size() as u32;
        let pairs = ordinary().flat_map(|first| ordinary().map(move |second| vec![first, second]));
        let grammars = patterns.map(|pattern| Grammar::regex(pattern).unwrap());
        for tokens in pairs.chain(ordinary().map(|token| vec![token])).chain([vec![]]) {
            let text = theirs.decode(&tokens, false).unwrap();
            assert_eq!(vocabulary.decode(&tokens), text.as_bytes(), "{tokens:?} under {decoder}");
            for grammar in grammars.iter().filter(|grammar| Matcher::new(grammar, &vocabulary).is_ok()) {
                let is_valid = crate::support::matches(grammar, &text);
                assert_eq!(passes(grammar, &vocabulary, &tokens), is_valid, "{tokens:?} in {:?}", grammar.constraint());
            }
        }
    }
}

#[test]
fn a_decoder_that_looks_across_tokens_is_refused() {
    let fuse = || json!({"type": "Fuse"});
    for (decoder, name) in [
        (json!({"type": "Invented"}), "Invented"),
        (sequence(&[fuse(), replace(json!({"Regex": "^ "}), "")]), "Replace"),
        (sequence(&[fuse(), replace(json!({"String": "no"}), "")]), "Replace"),
        (sequence(&[fuse(), strip(" ", 0, 1)]), "Strip"),
        (sequence(&[fuse(), metaspace("always")]), "Metaspace"),
        (sequence(&[metaspace("always"), fuse(), strip(" ", 1, 0)]), "Strip"),
    ] {
        assert!(matches!(read(decoder), Err(VocabularyError::Unsupported(found)) if found == name), "{name}");
    }
}

#[test]
fn the_natural_first_token_is_allowed_forced_and_counted() {
    let (vocabulary, answer) = (sentencepiece(), Grammar::choice(["yes", "no"]).unwrap());
    assert_eq!(allowed(&mut Matcher::with_max_tokens(&answer, &vocabulary, 1).unwrap()), [3, 4, 5, THINK + 1]);
    assert_eq!(Matcher::new(&Grammar::choice(["yes no"]).unwrap(), &vocabulary).unwrap().forced_tokens(), [3, 5]);

    // `[` comes only behind a space, and the grammar has registers.
    let list = Grammar::json_schema(r#"{"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": true}"#).unwrap();
    assert!(allowed(&mut Matcher::new(&list, &vocabulary).unwrap()).contains(&12));

    // The plain reading of `▁n▁o` would do, but as a first token it is `no`.
    assert!(Matcher::with_max_tokens(&Grammar::choice(["n o"]).unwrap(), &metaspaced(), 1).is_err());
}

#[test]
fn an_output_that_continues_a_text_keeps_its_first_space() {
    let vocabulary = Vocabulary::from_bytes(&sentencepiece().continuing().to_bytes()).unwrap();
    assert_eq!(allowed(&mut Matcher::new(&Grammar::choice(["yes"]).unwrap(), &vocabulary).unwrap()), [4]);
    assert_eq!(vocabulary.decode(&[3]), b" yes");
}

#[test]
fn an_added_token_has_a_name_and_is_text_too() {
    let vocabulary = Vocabulary::from_bytes(&sentencepiece().continuing().to_bytes()).unwrap();
    let by_id = Grammar::lark(format!("start: <[{THINK}]> \"yes\"")).unwrap();
    for grammar in
        [Grammar::lark("start: <think> \"yes\"").unwrap(), Grammar::gbnf("root ::= <think> \"yes\"").unwrap(), by_id]
    {
        let mut matcher = Matcher::with_max_tokens(&grammar, &vocabulary, 2).unwrap();
        assert_eq!((allowed(&mut matcher), matcher.forced_tokens()), (vec![THINK], vec![THINK]));
        assert!(!matcher.accept_token(vocabulary.size() as u32) && passes(&grammar, &vocabulary, &[THINK, 4]));
    }
    let both = Grammar::lark("start: <think> \"<think>\"").unwrap();
    assert!(passes(&both, &vocabulary, &[THINK, THINK]) && passes(&both, &sentencepiece(), &[THINK, THINK]));
}

#[test]
fn a_negated_id_keeps_out_an_added_token() {
    let vocabulary = sentencepiece().continuing();
    let grammar = Grammar::gbnf(format!("root ::= !<[{THINK}]>* <[{THINK}]> \"yes\"")).unwrap();
    assert!(passes(&grammar, &vocabulary, &[6, THINK, 4]) && !passes(&grammar, &vocabulary, &[THINK, 6, THINK, 4]));
    let never = Grammar::gbnf(format!("root ::= !<[{THINK}]>*")).unwrap();
    let mut matcher = Matcher::new(&never, &vocabulary).unwrap();
    assert!(!allowed(&mut matcher).contains(&THINK) && !matcher.accept_token(THINK) && matcher.accept_token(6));
}

#[test]
fn further_end_tokens_are_no_longer_text() {
    let vocabulary = sentencepiece().continuing().with_eos([7]).unwrap();
    let mut matcher = Matcher::new(&Grammar::regex("no?").unwrap(), &vocabulary).unwrap();
    assert!(matcher.accept_token(6) && matcher.accept_token(7) && matcher.is_finished());
    assert_eq!(vocabulary.decode(&[3, 7]), b" yes");
}
