//! Reading vocabularies. The Python package's tests read the real ones that must be downloaded.

use maskwright::{Grammar, Matcher, Vocabulary, VocabularyError, VocabularyOptions};
use serde_json::{Value, json};

use crate::cases::{Case, cases};
use crate::support::{Folder, allowed, passes};

fn ending(token: u32) -> VocabularyOptions {
    VocabularyOptions::new().eos([token])
}

fn tokens(vocabulary: &Vocabulary) -> Vec<String> {
    (0..).map_while(|token| vocabulary.token(token)).map(|bytes| bytes.escape_ascii().to_string()).collect()
}

#[test]
fn ids_outside_the_vocabulary_are_errors() {
    let error = |options| Vocabulary::new(["a", "b", "<end>"], options).unwrap_err();
    assert!(matches!(error(VocabularyOptions::new()), VocabularyError::NoEnd));
    assert!(matches!(error(ending(3)), VocabularyError::OutOfRange { token: 3, size: 3, .. }));
    assert!(matches!(error(ending(2).special([9])), VocabularyError::OutOfRange { token: 9, size: 3, .. }));
    assert!(matches!(error(ending(0).size(1)), VocabularyError::OutOfRange { token: 1, size: 1, .. }));
    assert!(matches!(error(ending(2).size(usize::MAX)), VocabularyError::TooLarge { .. }));
}

#[test]
fn special_tokens_and_padding_are_never_text() {
    let options = ending(2).special([1]).added_special("c", 4).size(40);
    let vocabulary = Vocabulary::new(["a", "b", "<end>"], options).unwrap();
    assert_eq!((vocabulary.size(), vocabulary.bitmask_words()), (40, 2));
    assert_eq!(allowed(&mut Matcher::new(&Grammar::regex("[a-c]*").unwrap(), &vocabulary).unwrap()), [0, 2]);
    assert_eq!((vocabulary.encode(b"ab"), vocabulary.decode(&[0, 4, 2, 99])), (None, b"ac".to_vec()));
    assert_eq!(Vocabulary::new(["<end>", "a", "<image>"], ending(0).special([2]).size(2)).unwrap().size(), 2);
}

#[test]
fn a_tiktoken_file_may_skip_ids_but_not_repeat_them() {
    let folder = Folder::new("tiktoken");
    let read = |content: &str| Vocabulary::from_tiktoken_file(folder.write("ranks", content), ending(4).size(5));
    assert_eq!(tokens(&read("\u{FEFF}YQ== 0\r\n\r\nIGI= 1\r\nw6nD 3").unwrap()), ["a", " b", "", r"\xc3\xa9\xc3", ""]);
    assert_eq!(read("YQ== 0\nYg== 0").unwrap_err().to_string(), "the vocabulary is malformed: line 2 repeats the id 0");
    assert!(read("YQ== 0\n{}").unwrap_err().to_string().contains("line 2 is not a token"));
    assert!(matches!(read("YQ== 99999999999"), Err(VocabularyError::TooLarge { .. })));
}

fn from_json(tokenizer: Value) -> Result<Vocabulary, VocabularyError> {
    Vocabulary::from_tokenizer_json(&tokenizer.to_string(), ending(0))
}

fn added(id: u32, content: &str, special: bool) -> Value {
    json!({"id": id, "content": content, "special": special,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
}

#[test]
fn byte_level_tokens_are_read_through_their_alphabet() {
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": true, "trim_offsets": true});
    let vocabulary = from_json(json!({
        "added_tokens": [added(0, "<end>", true), added(7, "<think>", false), added(8, "<a b>", true)],
        "pre_tokenizer": byte_level, "decoder": byte_level,
        "model": {"type": "BPE", "merges": ["Ġ a"], "vocab": {"<end>": 0, "a": 1, "Ġ": 2, "Ġa": 3, "Ċ": 4, "Ã": 5, "Ńġ": 6}},
    }));
    let vocabulary = Vocabulary::from_bytes(&vocabulary.unwrap().to_bytes()).unwrap();
    assert_eq!(tokens(&vocabulary), ["<end>", "a", " ", " a", r"\n", r"\xc3", r"\xad\x7f", "<think>", "<a b>"]);
    assert_eq!((0..9).filter(|&token| vocabulary.is_special(token)).collect::<Vec<_>>(), [0, 8]);
    assert_eq!(vocabulary.encode(b"a a<think>\n"), Some(vec![1, 3, 7, 4]));
    assert_eq!(vocabulary.encode(b"<end>"), None);
}

#[test]
fn byte_fallback_tokens_are_bytes_and_no_space_is_prepended() {
    let replace = |from, to| json!({"type": "Replace", "pattern": {"String": from}, "content": to});
    let vocabulary = from_json(json!({
        "added_tokens": [added(0, "</s>", true)],
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, replace(" ", "▁")]},
        "decoder": {"type": "Sequence", "decoders": [replace("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}]},
        "model": {"type": "BPE", "byte_fallback": true, "merges": ["▁ a"],
            "vocab": {"</s>": 0, "<0x0A>": 1, "<0x61>": 2, "▁a": 3, "a": 4, "▁": 5}},
    }))
    .unwrap();
    assert_eq!(tokens(&vocabulary), ["</s>", r"\n", "a", " a", "a", " "]);
    assert_eq!(vocabulary.encode(b"a a\n"), Some(vec![4, 3, 1]));
}

#[test]
fn a_unigram_model_splits_by_its_scores() {
    let metaspace = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"});
    let vocabulary = from_json(json!({
        "added_tokens": [added(0, "<unk>", true)],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace]},
        "decoder": metaspace,
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], ["a", -1], ["b", -1], ["ab", -9], ["▁", -1]]},
    }));
    assert_eq!(vocabulary.unwrap().encode(b"ab  a"), Some(vec![1, 2, 4, 4, 1]));
}

#[test]
fn what_is_no_usable_tokenizer_is_refused() {
    let word_pieces = json!({"model": {}, "decoder": {"type": "WordPiece"}});
    assert!(matches!(from_json(word_pieces), Err(VocabularyError::Unsupported(name)) if name == "WordPiece"));
    for malformed in [json!([]), json!({"eos_token": "</s>"}), json!({"model": {"type": "BPE"}})] {
        assert!(matches!(from_json(malformed), Err(VocabularyError::Malformed(_))));
    }
}

#[test]
fn the_cases_hold_under_o200k_in_its_own_tokens() {
    const END_OF_TEXT: u32 = 199_999;
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let tokens = (0..=END_OF_TEXT).map(|token| tokenizer.decode_bytes(&[token]).unwrap_or_default());
    // One case keeps out this id, which is a special token in Llama 3.
    let vocabulary = Vocabulary::new(tokens, ending(END_OF_TEXT).special([128_007]).size(200_064)).unwrap();
    for Case { name, source, texts } in cases() {
        let grammar = source.constraint().compile().unwrap();
        for (text, is_valid) in texts {
            assert_eq!(passes(&grammar, &vocabulary, &tokenizer.encode_ordinary(&text)), is_valid, "{name}: {text:?}");
        }
    }
    let forced = r#"{"title": "Épée of the 1200 kings", "tags": []}"#;
    let mut matcher = Matcher::new(&Grammar::choice([forced]).unwrap(), &vocabulary).unwrap();
    assert_eq!(matcher.forced_tokens(), tokenizer.encode_ordinary(forced));
}
