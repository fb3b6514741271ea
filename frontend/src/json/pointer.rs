//! JSON pointers, such as `/properties/a~1b`.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Value, View};

/// `key` as one step of a pointer.
pub fn step_for(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The key that one step of a pointer names.
pub(crate) fn key_of(step: &str) -> Cow<'_, str> {
    if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { step.into() }
}

impl<'a> Value<'a> {
    /// Its JSON pointer in its document.
    pub fn pointer(self) -> String {
        let path: Vec<Value<'_>> = std::iter::successors(Some(self), |value| value.parent()).collect();
        let mut pointer = String::new();
        for child in path.iter().rev().skip(1) {
            let _ = match child.key() {
                Some(key) => write!(pointer, "/{}", step_for(key.text())),
                None => write!(pointer, "/{}", child.node().ordinal - 1),
            };
        }
        pointer
    }

    /// The value that the JSON pointer `pointer` names below this one.
    pub fn at(self, pointer: &str) -> Option<Value<'a>> {
        let mut steps = pointer.split('/');
        steps.next().filter(|before_the_first_slash| before_the_first_slash.is_empty())?;
        steps.try_fold(self, |value, step| match value.view() {
            View::Array => value.items().nth(step.parse().ok()?),
            _ => value.get(&key_of(step)),
        })
    }
}
