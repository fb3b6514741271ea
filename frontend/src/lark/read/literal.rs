//! Strings, regexes and ranges, and the regex text that Lark makes of them.

use super::dialect::not_plain_lark;
use crate::{Diagnostic, Kind};

const RANGE_ENDS: &str = "each end of a range must be one character";

/// A string or a regex, as Lark holds it: the length of `value` decides between alternatives of equal width.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::lark) struct Pattern {
    pub value: String,
    pub is_regex: bool,
    /// Sorted, and each once.
    pub flags: Vec<char>,
}

impl Pattern {
    pub fn regex(value: String) -> Self {
        Self { value, is_regex: true, flags: Vec::new() }
    }

    /// Reads `"text"i` or `/pattern/flags`.
    pub fn of_literal(literal: &str) -> Result<Self, Diagnostic> {
        let is_regex = literal.starts_with('/');
        let (inner, flags) = inside(literal);
        if inner.contains('\n') && !flags.contains('x') {
            let help = "close it with `/`, write `\\n`, or give it the flag `x`";
            return Err(Diagnostic::new(Kind::Invalid, "this regex goes on past its line").with_help(help));
        }
        let value = unescape(inner, is_regex)?;
        if value.is_empty() {
            let help = "for the empty text, leave an alternative empty, or use `?`";
            return Err(not_plain_lark("a string cannot be empty", Some(help)));
        }
        let flags = "ilmsux".chars().filter(|&flag| flags.contains(flag)).collect();
        Ok(Self { value: if is_regex { value } else { value.replace(r"\\", r"\") }, is_regex, flags })
    }

    /// Reads the two strings of `"a".."z"`.
    pub fn of_range(first: &str, last: &str) -> Result<Self, Diagnostic> {
        let [first, last] = [first, last].map(|string| inside(string).0);
        for end in [first, last] {
            let is_surrogate = end.len() == 6 && end.starts_with(r"\u");
            if unescape(end, true)?.chars().count() != 1 && !is_surrogate {
                return Err(Diagnostic::new(Kind::Invalid, RANGE_ENDS));
            }
        }
        Ok(Self::regex(format!("[{first}-{last}]")))
    }

    /// Reads a literal of llguidance's dialect: a JSON string that may hold `\x41`, or a regex as it stands.
    pub fn of_llguidance_literal(literal: &str) -> Result<Self, Diagnostic> {
        let (inner, flags) = inside(literal);
        let flags = "ilmsux".chars().filter(|&flag| flags.contains(flag)).collect();
        if literal.starts_with('/') {
            return Ok(Self { value: inner.into(), is_regex: true, flags });
        }
        let pieces: Vec<String> = inner.split(r"\\").map(|piece| piece.replace(r"\x", r"\u00")).collect();
        let value = serde_json::from_str(&format!("\"{}\"", pieces.join(r"\\"))).map_err(|_| {
            let help = "llguidance's strings are JSON's, with `\\x41` too: a control character needs an escape";
            Diagnostic::new(Kind::Invalid, "this string is malformed").with_help(help)
        })?;
        Ok(Self { value, is_regex: false, flags })
    }

    /// Reads the two strings of `"a".."z"` in llguidance's dialect.
    pub fn of_llguidance_range(first: &str, last: &str) -> Result<Self, Diagnostic> {
        let point = |end| {
            let character = Self::of_llguidance_literal(end)?.value.parse::<char>();
            character.map(u32::from).map_err(|_| Diagnostic::new(Kind::Invalid, RANGE_ENDS))
        };
        Ok(Self::regex(format!(r"[\x{{{:x}}}-\x{{{:x}}}]", point(first)?, point(last)?)))
    }

    /// The text for Python's `re`.
    pub fn to_regex(&self) -> String {
        let mut text: String = self.flags.iter().flat_map(|&flag| ['(', '?', flag, ':']).collect();
        for character in self.value.chars() {
            if !self.is_regex && "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character) {
                text.push('\\');
            }
            text.push(character);
        }
        text.extend(self.flags.iter().map(|_| ')'));
        text
    }
}

/// The text between the delimiters, and the flags after them.
fn inside(literal: &str) -> (&str, &str) {
    let end = literal.rfind(['/', '"']).unwrap_or(1);
    (&literal[1..end], &literal[end + 1..])
}

/// Resolves the escapes that Lark does before a regex is parsed. Any other keeps its backslash.
fn unescape(mut text: &str, is_regex: bool) -> Result<String, Diagnostic> {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        plain.push_str(before);
        let mut characters = after.chars();
        let letter = characters.next().unwrap_or('\\');
        text = characters.as_str();
        match letter {
            'n' => plain.push('\n'),
            'r' => plain.push('\r'),
            't' => plain.push('\t'),
            'f' => plain.push('\x0c'),
            '"' => plain.push('"'),
            // Lark drops one backslash before any quote, so its `/[^\\"]/` excludes the quote alone.
            '\\' if text.starts_with('"') => plain.push('\\'),
            'x' | 'u' | 'U' => {
                let length = [('x', 2), ('u', 4)].iter().find(|known| known.0 == letter).map_or(8, |known| known.1);
                let digits = text.get(..length).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
                let Some((digits, point)) = digits.and_then(|d| Some((d, u32::from_str_radix(d, 16).ok()?))) else {
                    return Err(Diagnostic::new(
                        Kind::Invalid,
                        format!("`\\{letter}` needs {length} hexadecimal digits"),
                    ));
                };
                match char::from_u32(point) {
                    Some(character) => plain.push(character),
                    None if is_regex && point <= 0xDFFF => plain.push_str(&format!("\\u{point:04x}")),
                    None => {
                        return Err(Diagnostic::new(Kind::Invalid, format!("`\\{letter}{digits}` is no character")));
                    }
                }
                text = &text[length..];
            }
            other => plain.extend(['\\', other]),
        }
    }
    Ok(plain + text)
}
