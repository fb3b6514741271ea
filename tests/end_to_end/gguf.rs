//! Vocabularies in GGUF files. `scripts/test-llama` compares real ones with llama.cpp.

use maskwright::{Grammar, Vocabulary, VocabularyError, VocabularyOptions};

use crate::support::{Folder, passes};

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

fn entry(key: &str, kind: u32, value: &[u8]) -> Vec<u8> {
    [&text(key), &kind.to_le_bytes()[..], value].concat()
}

fn array(key: &str, kind: u32, items: Vec<Vec<u8>>) -> Vec<u8> {
    entry(key, 9, &[&kind.to_le_bytes()[..], &(items.len() as u64).to_le_bytes(), &items.concat()].concat())
}

/// It claims a tensor that is not there, so reading past the metadata would fail.
fn file(model: &str, tokens: &[(&str, u32)]) -> Vec<u8> {
    let entries = [
        array("general.tags", 8, vec![text("tiny")]),
        entry("general.temperature", 6, &0.5_f32.to_le_bytes()),
        entry("tokenizer.ggml.model", 8, &text(model)),
        array("tokenizer.ggml.tokens", 8, tokens.iter().map(|token| text(token.0)).collect()),
        array("tokenizer.ggml.token_type", 5, tokens.iter().map(|token| token.1.to_le_bytes().into()).collect()),
        entry("tokenizer.ggml.eos_token_id", 4, &0_u32.to_le_bytes()),
    ];
    [&b"GGUF\x03\0\0\0"[..], &1_u64.to_le_bytes(), &(entries.len() as u64).to_le_bytes(), &entries.concat()].concat()
}

fn read(name: &str, content: &[u8]) -> Result<Vocabulary, VocabularyError> {
    Vocabulary::from_gguf_file(Folder::new(name).write("model.gguf", content), VocabularyOptions::new())
}

#[test]
fn each_type_of_token_has_its_bytes() {
    let tokens =
        [("<stop>", 3), ("▁a", 1), ("<0x0A>", 6), ("<a▁b>", 4), ("[PAD4]", 5), ("<unk>", 2), ("<|im_end|>", 3)];
    let vocabulary = read("gguf-types", &file("llama", &tokens)).unwrap();
    assert_eq!((vocabulary.size(), vocabulary.eos()), (7, &[0, 6][..]));
    assert_eq!(vocabulary.decode(&[1, 1, 2, 3, 4]), "a a\n<a▁b>".as_bytes());
    assert!(vocabulary.is_special(5) && !vocabulary.is_special(3));
    assert!(passes(&Grammar::lark("start: \"a\" <[3]>").unwrap(), &vocabulary, &[1, 3]));

    let vocabulary = read("gguf-types", &file("gpt2", &[("<stop>", 3), ("Ġa", 1), ("ĊÃ", 1), ("Ġ", 4)])).unwrap();
    assert_eq!(vocabulary.decode(&[1, 2, 3]), b" a\n\xC3\xC4\xA0");
}

#[test]
fn a_damaged_file_is_an_error() {
    let whole = file("llama", &[("</s>", 3), ("a", 1)]);
    for length in 0..whole.len() {
        assert!(read("gguf-damage", &whole[..length]).unwrap_err().to_string().contains("cut short"));
        let mut damaged = whole.clone();
        damaged[length] = 0xFF;
        assert!(read("gguf-damage", &damaged).map_or(true, |vocabulary| vocabulary.size() == 2));
    }
    assert!(read("gguf-damage", b"{\"model\": {}}").unwrap_err().to_string().contains("does not begin with `GGUF`"));
    assert!(matches!(read("gguf-damage", &file("bert", &[("a", 1)])), Err(VocabularyError::Unsupported(_))));
}
