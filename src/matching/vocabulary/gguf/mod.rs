//! The vocabulary of a GGUF file, with the bytes and the end tokens that llama.cpp gives it.

mod metadata;

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::Path;

use self::metadata::Metadata;
use super::list::{TokenList, VocabularyError, malformed};
use super::pieces;
use crate::FileError;

// The types of tokens. Any other is never written.
const NORMAL: u64 = 1;
const UNKNOWN: u64 = 2;
const CONTROL: u64 = 3;
const USER_DEFINED: u64 = 4;
const BYTE: u64 = 6;

/// The keys that name an end token.
const END_KEYS: [&str; 6] = ["eos", "eot", "eom", "fim_pad", "fim_rep", "fim_sep"];

/// llama.cpp also stops at these, since many files name only one of their end tokens.
const END_TEXTS: &str = "</s> <eos> <EOT> _<EOT> [EOT] [EOS] [e~[ <end_of_turn> <end_of_utterance> <turn|> <|tool_response> \
    <|end|> <|endoftext|> <|end_of_text|> <|eot|> <|eot_id|> <|eom_id|> <|im_end|> <|ifm|im_end|> <|return|> <|call|> \
    <|calls|> <|flush|> <｜end▁of▁sentence｜> <|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD] <|fim_repo|> <|repo_name|> \
    <fim-repo> <REPO> <reponame> <|file_sep|>";

/// The first of each pair ends nothing in a vocabulary that has the second.
const NOT_ENDS: [(&str, &str); 3] = [("<|end|>", "<|return|>"), ("<|end|>", "<|flush|>"), ("</s>", "<|tool_response>")];

/// The `gpt2` models that write a space as `▁`, and no byte as a letter.
const METASPACE_SPLITTERS: [&str; 5] = ["gemma4", "granite-embed-multi-311m", "mmbert", "sarvam-moe", "domyn-small"];

pub(super) fn read(path: &Path) -> Result<TokenList, VocabularyError> {
    let is_wanted = |key: &[u8]| key.starts_with(b"tokenizer.ggml.") && !key.ends_with(b".merges");
    let metadata = File::open(path).and_then(|file| Metadata::read(BufReader::new(file), is_wanted));
    let metadata = metadata.map_err(|cause| match cause.kind() {
        ErrorKind::InvalidData => malformed(format!("{}: {cause}", path.display())),
        ErrorKind::UnexpectedEof => malformed(format!("{} is cut short", path.display())),
        _ => FileError::Read { path: path.into(), cause }.into(),
    })?;
    let number = |key: &str| metadata.numbers(&format!("tokenizer.ggml.{key}")).first().copied();
    let text = |key: &str| {
        let texts = metadata.texts(&format!("tokenizer.ggml.{key}"));
        texts.first().map_or("", |text| str::from_utf8(text).unwrap_or_default())
    };
    let (names, types) = (metadata.texts("tokenizer.ggml.tokens"), metadata.numbers("tokenizer.ggml.token_type"));
    if names.is_empty() {
        return Err(malformed(format!(
            "{} has no tokens; of a model in several files, give the first",
            path.display()
        )));
    }
    if !types.is_empty() && types.len() < names.len() {
        return Err(malformed(format!("{} has {} tokens, but {} types", path.display(), names.len(), types.len())));
    }
    let is_byte_level = match text("model") {
        "gpt2" => !METASPACE_SPLITTERS.contains(&text("pre")),
        "llama" | "t5" | "gemma4" => false,
        other => return Err(VocabularyError::Unsupported(format!("of the GGUF tokenizer `{other:.40}`"))),
    };

    let adds_space = number("add_space_prefix").map_or(text("model") == "llama", |flag| flag != 0);
    let drops_leading_space = adds_space || text("metaspace.prepend_scheme") == "first";
    let mut list = TokenList { drops_leading_space, ..TokenList::default() };
    for (token, name) in (0..).zip(names) {
        let kind = types.get(token as usize).copied().unwrap_or(NORMAL);
        // A token that makes no sense has no bytes, and is never allowed.
        let bytes = match (kind, str::from_utf8(name)) {
            (NORMAL, Ok(name)) if is_byte_level => pieces::byte_level(name),
            (NORMAL, Ok(name)) => Some(name.replace('▁', " ").into()),
            (BYTE, _) => pieces::fallback_byte(name).map(|byte| vec![byte]),
            (UNKNOWN | CONTROL | USER_DEFINED, _) => Some(name.clone()),
            _ => None,
        };
        list.tokens.push(bytes.unwrap_or_default());
        list.special.extend(matches!(kind, UNKNOWN | CONTROL).then_some(token));
        list.names.extend((kind == USER_DEFINED).then(|| (token, name.clone())));
    }

    let find = |text: &str| names.iter().position(|name| name == text.as_bytes());
    let is_end = |text: &&str| !NOT_ENDS.iter().any(|(end, other)| end == text && find(other).is_some());
    let by_key =
        END_KEYS.iter().filter_map(|key| number(&format!("{key}_token_id"))).filter(|&id| id < names.len() as u64);
    let by_text = END_TEXTS.split(' ').filter(is_end).filter_map(find);
    list.eos = by_key.map(|id| id as u32).chain(by_text.map(|id| id as u32)).collect();
    Ok(list)
}
