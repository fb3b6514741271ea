//! Grammars.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use maskwright::{Constraint, TextOptions, Unit};

use crate::arguments::{hand_back, items, required, source, string, strings, utf8};
use crate::options::Options;
use crate::status::{Failure, Status, bad_argument, c_string, create, guard};

/// A compiled constraint. It knows no vocabulary.
pub struct Grammar {
    pub(crate) inner: maskwright::Grammar,
    warnings: Vec<CString>,
}

impl Grammar {
    pub(crate) fn new(inner: maskwright::Grammar) -> Self {
        Self { warnings: inner.warnings().iter().map(|warning| c_string(&warning.to_string())).collect(), inner }
    }
}

pub(crate) fn compile(
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
    constraint: impl FnOnce(&Options) -> Result<Constraint, Failure>,
) -> Status {
    create(out, || {
        let defaults = Options::default();
        let options = options.unwrap_or(&defaults);
        options.compile(constraint(options)?).map(Grammar::new)
    })
}

/// Compiles a JSON Schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_json_schema(
    text: *const c_char,
    length: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |options| {
        // SAFETY: the caller promises the bytes.
        let schema =
            Constraint::json_schema_with(unsafe { source(text, length, "text") }?, options.json_schema.clone());
        Ok(schema.strings(options.strings.clone()))
    })
}

/// Makes `content` the content of the strings at a JSON pointer, in each JSON Schema that is compiled under these options.
/// The grammar may be freed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_options_add_string(
    options: Option<&mut Options>,
    pointer: *const c_char,
    content: Option<&Grammar>,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises the string.
        let pointer = unsafe { string(pointer, "pointer") }?.to_owned();
        let content = required(content, "content")?.inner.constraint().clone();
        required(options, "options")?.strings.push((pointer, content));
        Ok(())
    })
}

/// Compiles `part` with a limit of its own: at most `max_tokens` tokens hold a byte of it.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_limited(
    part: Option<&Grammar>,
    max_tokens: u32,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |_| Ok(required(part, "part")?.inner.constraint().clone().limited(max_tokens)))
}

/// Compiles a list of texts, each a terminated string in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_choice(
    choices: *const *const c_char,
    count: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the pointers and their strings.
    compile(options, out, |_| unsafe { strings(choices, count, "choices", "a choice") }.map(Constraint::choice))
}

/// Compiles a regular expression in UTF-8, which the whole output must match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_regex(
    text: *const c_char,
    length: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the bytes.
    compile(options, out, |_| utf8(unsafe { items(text.cast(), length, "text") }?, "text").map(Constraint::regex))
}

/// Compiles a Lark grammar.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_lark(
    text: *const c_char,
    length: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |options| {
        // SAFETY: the caller promises the bytes.
        let text = unsafe { source(text, length, "text") }?;
        Ok(Constraint::lark_with(text, options.lark.clone().json(options.json_schema.clone())))
    })
}

/// Compiles a grammar in llama.cpp's GBNF.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_gbnf(
    text: *const c_char,
    length: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the bytes.
    compile(options, out, |_| unsafe { source(text, length, "text") }.map(Constraint::gbnf))
}

/// Compiles the quotes of a document in UTF-8. `unit` is "word" or "character", or null for "word".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_substring(
    document: *const c_char,
    length: usize,
    unit: *const c_char,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |_| {
        // SAFETY: the caller promises the string.
        let name = (!unit.is_null()).then(|| unsafe { string(unit, "unit") }).transpose()?;
        let unit = name.map_or(Ok(Unit::default()), str::parse).map_err(bad_argument)?;
        // SAFETY: the caller promises the bytes.
        Ok(Constraint::substring(utf8(unsafe { items(document.cast(), length, "document") }?, "document")?, unit))
    })
}

/// Compiles free text without the words and phrases of `bans`, each a terminated string in UTF-8, and of at most
/// `max_words` words. UINT32_MAX allows any number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_text(
    bans: *const *const c_char,
    count: usize,
    max_words: u32,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |_| {
        // SAFETY: the caller promises the pointers and their strings.
        let text = TextOptions::new().ban(unsafe { strings(bans, count, "bans", "a ban") }?);
        Ok(Constraint::text_with(if max_words == u32::MAX { text } else { text.max_words(max_words) }))
    })
}

/// Compiles a structural tag in XGrammar's notation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_structural_tag(
    text: *const c_char,
    length: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |options| {
        // SAFETY: the caller promises the bytes.
        Ok(Constraint::structural_tag_with(unsafe { source(text, length, "text") }?, options.json_schema.clone()))
    })
}

/// Loads what mw_grammar_to_bytes or `maskwright compile` wrote. The bytes need no alignment, and are not kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_from_bytes(
    bytes: *const u8,
    length: usize,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the bytes.
    create(out, || Ok(Grammar::new(maskwright::Grammar::from_bytes(unsafe { items(bytes, length, "bytes") }?)?)))
}

/// Writes as much of the saved grammar as fits in `buffer`, and its whole length in `length`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_to_bytes(
    grammar: Option<&Grammar>,
    buffer: *mut u8,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the caller promises the room.
    guard(|| unsafe { hand_back(&required(grammar, "grammar")?.inner.to_bytes(), buffer, capacity, length) })
}

/// The text of a warning, which lasts as long as the grammar, or null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_warning(grammar: Option<&Grammar>, index: usize) -> *const c_char {
    grammar.and_then(|grammar| grammar.warnings.get(index)).map_or(std::ptr::null(), |warning| warning.as_ptr())
}

/// Whether no text at all satisfies the grammar. Then its first mask is empty.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_is_unsatisfiable(grammar: Option<&Grammar>) -> bool {
    grammar.is_none_or(|grammar| grammar.inner.is_unsatisfiable())
}

/// Frees a grammar, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_free(grammar: Option<Box<Grammar>>) {
    drop(grammar);
}
