//! A value as Python's `str`, `repr` and `json.dumps` write it.

use std::fmt::Write;

use minijinja::Value;
use minijinja::value::ValueKind;

/// How lists, maps and what they hold are written.
pub(super) struct Spelling<'a> {
    pub(super) scalar: fn(&Value, &mut String),
    pub(super) key: fn(&Value, &mut String),
    pub(super) comma: &'a str,
    pub(super) colon: &'a str,
    pub(super) indent: Option<&'a str>,
    pub(super) sort_keys: bool,
}

impl Spelling<'_> {
    /// The meter has bounded the depth of `value`.
    pub(super) fn write(&self, value: &Value, depth: usize, text: &mut String) {
        let is_map = value.kind() == ValueKind::Map;
        let Some(pairs) = value.as_object().and_then(|object| object.try_iter_pairs()) else {
            return (self.scalar)(value, text);
        };
        let mut pairs = Vec::from_iter(pairs);
        if is_map && self.sort_keys {
            pairs.sort_by(|left, right| left.0.cmp(&right.0));
        }
        let break_line = |depth: usize, text: &mut String| {
            if let Some(indent) = self.indent {
                text.extend(["\n", &indent.repeat(depth)]);
            }
        };
        text.push(if is_map { '{' } else { '[' });
        for (index, (key, item)) in pairs.iter().enumerate() {
            text.push_str(if index > 0 { self.comma } else { "" });
            break_line(depth + 1, text);
            if is_map {
                (self.key)(key, text);
                text.push_str(self.colon);
            }
            self.write(item, depth + 1, text);
        }
        if !pairs.is_empty() {
            break_line(depth, text);
        }
        text.push(if is_map { '}' } else { ']' });
    }
}

pub(super) fn str(value: &Value) -> String {
    if matches!(value.kind(), ValueKind::String | ValueKind::Undefined) {
        return value.to_string();
    }
    let mut text = String::new();
    Spelling { scalar: repr, key: repr, comma: ", ", colon: ": ", indent: None, sort_keys: false }
        .write(value, 0, &mut text);
    text
}

fn repr(value: &Value, text: &mut String) {
    let Some(string) = value.as_str() else { return number_or_word(value, text) };
    let quote = if string.contains('\'') && !string.contains('"') { '"' } else { '\'' };
    text.push(quote);
    for character in string.chars() {
        match character {
            '\\' | '\n' | '\r' | '\t' => text.extend(character.escape_default()),
            _ if character == quote => text.extend(['\\', quote]),
            _ if character.is_control() => drop(write!(text, "\\x{:02x}", u32::from(character))),
            _ => text.push(character),
        }
    }
    text.push(quote);
}

pub(super) fn json(value: &Value, text: &mut String) {
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => text.push_str("null"),
        ValueKind::Bool => text.push_str(if value.is_true() { "true" } else { "false" }),
        ValueKind::Number => number_or_word(value, text),
        _ => text.push_str(&serde_json::Value::from(value.to_string()).to_string()),
    }
}

pub(super) fn json_key(key: &Value, text: &mut String) {
    let quote = if key.kind() == ValueKind::String { "" } else { "\"" };
    text.push_str(quote);
    json(key, text);
    text.push_str(quote);
}

/// Rust and Python turn to an exponent at the same sizes, but Python gives it a sign and two digits.
fn number_or_word(value: &Value, text: &mut String) {
    let float = f64::try_from(value.clone()).ok().filter(|_| value.is_number() && !value.is_integer());
    let written = float.map_or_else(|| value.to_string(), |float| format!("{float:?}"));
    match float.and(written.split_once('e')).and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) => drop(write!(text, "{digits}e{power:+03}")),
        None => text.push_str(&written),
    }
}
