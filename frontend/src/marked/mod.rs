//! Fixed and free text around markers, which a tokenizer may hold as special tokens.
//!
//! A grammar knows no vocabulary, so it goes by shape: wherever a fixed text holds something like `<|call|>` or
//! `[ARGS]`, the special token with that text is read as well as the characters.

mod fixed;
mod free;

use std::ops::Range;

pub(crate) use self::fixed::{Trie, fixed};
pub(crate) use self::free::{FreeText, avoiding};

/// In the texts of a style, stands for any whitespace.
pub(crate) const GAP: char = '\u{FDD0}';
const LONGEST_MARKER: usize = 64;

/// The parts of `text` that look like special tokens, by their beginnings. One may lie inside another.
///
/// In `<｜x｜call id="1">[ARGS]` they are `｜x｜` and `[ARGS]`.
pub fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.char_indices().filter_map(|(start, first)| {
        let last = match first {
            '<' => '>',
            '[' => ']',
            '◁' => '▷',
            '｜' => '｜',
            _ => return None,
        };
        let inside = start + first.len_utf8();
        let belongs = |character: char| match first {
            '[' => character.is_ascii_uppercase() || matches!(character, '_' | '/' | '|'),
            '｜' => character.is_ascii_alphabetic(),
            _ if character == '"' => text[inside..].starts_with("|\""),
            _ => !character.is_whitespace() && ![first, last, '=', GAP].contains(&character),
        };
        let (length, _) = text[inside..].char_indices().take(LONGEST_MARKER).find(|&(_, it)| !belongs(it))?;
        let end = inside + length + last.len_utf8();
        if length == 0 || !text[inside + length..].starts_with(last) {
            return None;
        }
        let is_mirrored =
            text[..start].ends_with(']') && text[inside..].starts_with(']') && text[end..].starts_with('[');
        Some(if is_mirrored { start - 1..end + 1 } else { start..end })
    })
}

/// `text` up to the end of the first marker that reaches past `at_least` bytes, or all of it.
pub fn head(text: &str, at_least: usize) -> &str {
    let end = markers(text).map(|marker| marker.end).find(|&end| end >= at_least);
    &text[..end.unwrap_or(text.len())]
}

/// `text` with each character of `escapes` replaced.
pub fn escape(text: &str, escapes: &[(char, String)]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match escapes.iter().find(|escape| escape.0 == character) {
            Some((_, spelling)) => escaped.push_str(spelling),
            None => escaped.push(character),
        }
    }
    escaped
}
