//! Vocabularies.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use maskwright::VocabularyOptions;

use crate::arguments::{hand_back, items, required, source, string};
use crate::options::Options;
use crate::status::{Status, create, guard};

/// A model's tokens. It remembers masks across grammars, so make one for each model and keep it.
pub struct Vocabulary(pub(crate) maskwright::Vocabulary);

fn vocabulary_options(eos: &[u32], size: usize, options: Option<&Options>) -> VocabularyOptions {
    let options = VocabularyOptions::new().eos(eos.iter().copied()).limits(Options::limits_of(options));
    if size == 0 { options } else { options.size(size) }
}

/// Makes a vocabulary in which token `i` is the `lengths[i]` bytes at `tokens[i]`. The bytes are copied.
///
/// The tokens in `eos` end an output, and those in `special` are never text. `size` is the width of the logits, or 0
/// for `count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_new(
    tokens: *const *const c_char,
    lengths: *const usize,
    count: usize,
    eos: *const u32,
    eos_count: usize,
    special: *const u32,
    special_count: usize,
    size: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Vocabulary>>,
) -> Status {
    create(out, || {
        // SAFETY: the caller promises each array, and each token's bytes.
        let (tokens, eos, special) = unsafe {
            let tokens = items(tokens, count, "tokens")?.iter().zip(items(lengths, count, "lengths")?);
            let tokens = tokens.map(|(token, &length)| items(token.cast::<u8>(), length, "a token"));
            let tokens: Vec<_> = tokens.collect::<Result<_, _>>()?;
            (tokens, items(eos, eos_count, "eos")?, items(special, special_count, "special")?)
        };
        let options = vocabulary_options(eos, size, options).special(special.iter().copied());
        Ok(Vocabulary(maskwright::Vocabulary::new(tokens, options)?))
    })
}

/// Makes a vocabulary from the text of Hugging Face's tokenizer.json. `eos` and `size` are as in mw_vocabulary_new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_tokenizer_json(
    text: *const c_char,
    length: usize,
    eos: *const u32,
    eos_count: usize,
    size: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Vocabulary>>,
) -> Status {
    create(out, || {
        // SAFETY: the caller promises the bytes and the ids.
        let (json, eos) = unsafe { (source(text, length, "text")?, items(eos, eos_count, "eos")?) };
        Ok(Vocabulary(maskwright::Vocabulary::from_tokenizer_json(&json, vocabulary_options(eos, size, options))?))
    })
}

/// Reads the tokens of the GGUF file at `path`, and none of its weights. `eos` adds to the tokens at which llama.cpp
/// stops, and is usually empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_gguf_file(
    path: *const c_char,
    eos: *const u32,
    eos_count: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Vocabulary>>,
) -> Status {
    create(out, || {
        // SAFETY: the caller promises the string and the ids.
        let (path, eos) = unsafe { (string(path, "path")?, items(eos, eos_count, "eos")?) };
        Ok(Vocabulary(maskwright::Vocabulary::from_gguf_file(path, vocabulary_options(eos, 0, options))?))
    })
}

/// Makes a vocabulary of the same tokens and masks, for outputs that are decoded behind other text or piece by piece.
/// A first token then keeps the leading space that a SentencePiece decoder would drop.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_continuing(
    vocabulary: Option<&Vocabulary>,
    out: Option<&mut MaybeUninit<*mut Vocabulary>>,
) -> Status {
    create(out, || Ok(Vocabulary(required(vocabulary, "vocabulary")?.0.continuing())))
}

/// Makes a vocabulary of the same tokens, in which those in `eos` also end an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_with_eos(
    vocabulary: Option<&Vocabulary>,
    eos: *const u32,
    eos_count: usize,
    out: Option<&mut MaybeUninit<*mut Vocabulary>>,
) -> Status {
    create(out, || {
        // SAFETY: the caller promises the ids.
        let eos = unsafe { items(eos, eos_count, "eos") }?;
        Ok(Vocabulary(required(vocabulary, "vocabulary")?.0.with_eos(eos.iter().copied())?))
    })
}

/// Writes as much of an output's text as fits in `buffer`, with no terminator, and its whole length in `length`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_decode(
    vocabulary: Option<&Vocabulary>,
    tokens: *const u32,
    count: usize,
    buffer: *mut u8,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the caller promises the ids and the room.
    guard(|| unsafe {
        let text = required(vocabulary, "vocabulary")?.0.decode(items(tokens, count, "tokens")?);
        hand_back(&text, buffer, capacity, length)
    })
}

/// Loads a vocabulary that Rust or Python saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_bytes(
    bytes: *const u8,
    length: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Vocabulary>>,
) -> Status {
    create(out, || {
        // SAFETY: the caller promises the bytes.
        let bytes = unsafe { items(bytes, length, "bytes") }?;
        Ok(Vocabulary(maskwright::Vocabulary::from_bytes_with(bytes, Options::limits_of(options))?))
    })
}

/// The length of a bitmask: token `t` is bit `t % 32` of word `t / 32`, and 1 allows it.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_bitmask_words(vocabulary: Option<&Vocabulary>) -> usize {
    vocabulary.map_or(0, |vocabulary| vocabulary.0.bitmask_words())
}

/// Frees a vocabulary, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_free(vocabulary: Option<Box<Vocabulary>>) {
    drop(vocabulary);
}
