//! Reads the fields of an object whose shape is known, with errors that point at the culprit.

use super::{Value, View};
use crate::{Diagnostic, Kind};

/// `diagnostic`, pointing at `value`.
pub(crate) fn at(value: Value<'_>, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.place.pointer = Some(value.pointer());
    diagnostic.at(value.span())
}

/// The error that `value` is malformed.
pub fn invalid(value: Value<'_>, message: impl Into<String>) -> Diagnostic {
    at(value, Diagnostic::new(Kind::Invalid, message))
}

/// An object. A field that is `null` counts as missing.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub(crate) Value<'a>);

impl<'a> Fields<'a> {
    /// `value`, which the error calls `what` if it is no object.
    pub fn of(value: Value<'a>, what: &str) -> Result<Self, Diagnostic> {
        if value.is_object() { Ok(Self(value)) } else { Err(invalid(value, format!("{what} must be an object"))) }
    }

    /// A field.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        self.0.get(name).filter(|value| value.view() != View::Null)
    }

    /// A field that must be there.
    pub fn required(self, name: &str) -> Result<Value<'a>, Diagnostic> {
        self.get(name).ok_or_else(|| invalid(self.0, format!("`{name}` is missing here")))
    }

    fn typed<T>(self, name: &str, what: &str, read: impl Fn(Value<'a>) -> Option<T>) -> Result<Option<T>, Diagnostic> {
        let read = |value| read(value).ok_or_else(|| invalid(value, format!("`{name}` must be {what}")));
        self.get(name).map(read).transpose()
    }

    /// A string, if it is there.
    pub fn optional_text(self, name: &str) -> Result<Option<&'a str>, Diagnostic> {
        self.typed(name, "a string", Value::as_str)
    }

    /// A string that must be there.
    pub fn text(self, name: &str) -> Result<&'a str, Diagnostic> {
        self.required(name)?;
        Ok(self.optional_text(name)?.unwrap_or_default())
    }

    /// A boolean.
    pub fn flag(self, name: &str, default: bool) -> Result<bool, Diagnostic> {
        Ok(self.typed(name, "true or false", Value::as_bool)?.unwrap_or(default))
    }

    /// A number, if it is there.
    pub fn count(self, name: &str) -> Result<Option<u32>, Diagnostic> {
        self.typed(name, "a whole number from 0 to 4294967295", |value| value.as_number()?.parse().ok())
    }

    /// The items of a list, of which a missing one has none.
    pub fn list<T>(
        self,
        name: &str,
        read: impl FnMut(Value<'a>) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let list = self.typed(name, "a list", |value| value.is_array().then_some(value))?;
        list.into_iter().flat_map(Value::items).map(read).collect()
    }

    /// The items of a list that must have some.
    pub(crate) fn some<T>(
        self,
        name: &str,
        read: impl FnMut(Value<'a>) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let (list, items) = (self.required(name)?, self.list(name, read)?);
        if items.is_empty() { Err(invalid(list, format!("`{name}` cannot be empty"))) } else { Ok(items) }
    }
}
