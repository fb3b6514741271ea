//! The value of a JSON text that is still being written.

use jiter::{Jiter, JsonValue, PartialMode, Peek};
use maskwright_frontend::json::pointer::step_for;
use serde::Deserialize;
use serde_json::{Map, Value};

/// serde_json reads no deeper either.
const MOST_DEPTH: usize = 128;

/// What an unfinished output says so far. [`Generation::partial`](super::Generation::partial) gives one at any time.
///
/// The value only grows. An open string holds the characters so far, and an open array or object the members that have
/// begun. A number appears once it has ended, since `1` may yet become `15`.
///
/// ```
/// let partial = maskwright::Partial::of_json(r#"{"speaker": "Guard", "line": "Halt! Who go"#);
/// assert_eq!(partial.get::<&str>("/line"), Some("Halt! Who go"));
/// assert!(partial.is_final("/speaker") && !partial.is_final("/line"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partial {
    value: Option<Value>,
    /// The pointers of the values that have begun and not ended, outermost first.
    open: Vec<String>,
}

impl Partial {
    /// Reads the beginning of a JSON text, up to its end or its first mistake.
    pub fn of_json(text: &str) -> Self {
        let mut reader = Reader { text: text.as_bytes(), parser: Jiter::new(text.as_bytes()), open: Vec::new() };
        let value = reader.parser.peek().ok().and_then(|first| reader.value(first, String::new()));
        Self { value, open: reader.open }
    }

    /// Reads an output. One that is not JSON is a string.
    pub(super) fn of_output(text: &str, is_json: bool, is_whole: bool) -> Self {
        match (is_json, is_whole) {
            // Only what follows a number ends it.
            (true, true) => Self::of_json(&format!("{text} ")),
            (true, false) => Self::of_json(text),
            (false, _) => Self { value: Some(text.into()), open: Vec::from_iter((!is_whole).then(String::new)) },
        }
    }

    /// The whole value so far, once it has begun.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// The value so far at a JSON pointer, such as `/lines/0/text`, if it has begun and reads as a `T`.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, pointer: &str) -> Option<T> {
        T::deserialize(self.value()?.pointer(pointer)?).ok()
    }

    /// Whether the value at a JSON pointer has ended. The pointer `""` is the whole value.
    pub fn is_final(&self, pointer: &str) -> bool {
        self.value().is_some_and(|value| value.pointer(pointer).is_some())
            && self.open.iter().all(|open| open != pointer)
    }
}

struct Reader<'a> {
    text: &'a [u8],
    parser: Jiter<'a>,
    /// A value is pushed when it begins and popped when it ends, so what is left at the end of the text is open.
    open: Vec<String>,
}

impl Reader<'_> {
    fn value(&mut self, first: Peek, pointer: String) -> Option<Value> {
        self.open.push(pointer);
        let (value, has_ended) = match first {
            _ if self.open.len() > MOST_DEPTH => return None,
            Peek::Array => {
                let mut items = Vec::new();
                let has_ended = self.items(&mut items).is_some();
                (items.into(), has_ended)
            }
            Peek::Object => {
                let mut members = Map::new();
                let has_ended = self.members(&mut members).is_some();
                (members.into(), has_ended)
            }
            Peek::String => self.string()?,
            _ => (self.word_or_number(first)?, true),
        };
        if has_ended {
            self.open.pop();
        }
        Some(value)
    }

    /// `None` if the array has not ended.
    fn items(&mut self, items: &mut Vec<Value>) -> Option<()> {
        let mut next = self.parser.known_array().ok()?;
        while let Some(first) = next {
            let (item, has_ended) = self.child(first, &items.len().to_string())?;
            items.push(item);
            next = has_ended.then(|| self.parser.array_step())?.ok()?;
        }
        Some(())
    }

    /// `None` if the object has not ended.
    fn members(&mut self, members: &mut Map<String, Value>) -> Option<()> {
        let mut next = self.parser.known_object().ok()?.map(str::to_owned);
        while let Some(key) = next {
            let first = self.parser.peek().ok()?;
            let (value, has_ended) = self.child(first, &step_for(&key))?;
            members.insert(key, value);
            next = has_ended.then(|| self.parser.next_key())?.ok()?.map(str::to_owned);
        }
        Some(())
    }

    fn child(&mut self, first: Peek, step: &str) -> Option<(Value, bool)> {
        let depth = self.open.len();
        let value = self.value(first, format!("{}/{step}", self.open[depth - 1]))?;
        Some((value, self.open.len() == depth))
    }

    fn string(&mut self) -> Option<(Value, bool)> {
        let rest = &self.text[self.parser.current_index()..];
        if let Ok(whole) = self.parser.known_str() {
            return Some((whole.into(), true));
        }
        match JsonValue::parse_with_config(rest, false, PartialMode::TrailingStrings) {
            Ok(JsonValue::Str(beginning)) => Some((beginning.into(), false)),
            _ => None,
        }
    }

    fn word_or_number(&mut self, first: Peek) -> Option<Value> {
        let start = self.parser.current_index();
        self.parser.known_skip(first).ok()?;
        let (spelling, rest) = self.text[start..].split_at(self.parser.current_index() - start);
        let may_go_on = rest.is_empty() && spelling.last().is_some_and(u8::is_ascii_digit);
        super::typed::deserialize(str::from_utf8(spelling).ok()?).ok().filter(|_| !may_go_on)
    }
}
