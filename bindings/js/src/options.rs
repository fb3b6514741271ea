//! A JavaScript object of options, read by the camelCase of each name.

use maskwright::{Limits, Options, ValueKind};
use serde_json::{Map, Value};

use crate::reports::Refusal;

/// Each option is removed as it is read, so that what remains is a mistake.
pub(crate) struct Given(Map<String, Value>);

impl Given {
    pub(crate) fn new(json: &str) -> Result<Self, Refusal> {
        serde_json::from_str(json).map(Self).map_err(|_| Refusal::of_type("the options must be an object"))
    }

    /// The options of one set that were given. Each must have the JavaScript type of its kind.
    pub(crate) fn options<T: Options>(&mut self) -> Result<T, Refusal> {
        let mut options = T::default();
        for declared in T::DECLARED {
            let name = camel_case(declared.name);
            let Some(value) = self.take(&name) else { continue };
            let text = match (declared.kind, value) {
                (ValueKind::Text | ValueKind::Names(_), Value::String(text)) => text,
                // A number can be a name, as in `draft: 7`.
                (ValueKind::Number | ValueKind::Names(_), Value::Number(number)) => number.to_string(),
                (ValueKind::Flag, Value::Bool(flag)) => flag.to_string(),
                (kind, _) => {
                    let expected = match kind {
                        ValueKind::Flag => "boolean",
                        ValueKind::Number => "number",
                        _ => "string",
                    };
                    return Err(Refusal::of_type(format!("the option `{name}` must be a {expected}")));
                }
            };
            let refusal = |error: maskwright::OptionError| error.to_string().replace(declared.name, &name);
            options.set(declared.name, &text).map_err(refusal).map_err(Refusal::of_range)?;
        }
        Ok(options)
    }

    pub(crate) fn limits(&mut self) -> Result<Limits, Refusal> {
        let mut given = match self.take("limits") {
            None => return Ok(Limits::new()),
            Some(Value::Object(limits)) => Self(limits),
            Some(_) => return Err(Refusal::of_type("the option `limits` must be an object")),
        };
        let limits = given.options()?;
        given.finish().map(|()| limits)
    }

    /// The names and texts of the option `name`, such as `documents`.
    pub(crate) fn texts(&mut self, name: &str) -> Result<Vec<(String, String)>, Refusal> {
        let Some(given) = self.take(name) else { return Ok(Vec::new()) };
        let pair = |(key, text): (&String, &Value)| Some((key.clone(), text.as_str()?.to_owned()));
        let texts = given.as_object().and_then(|texts| texts.iter().map(pair).collect());
        texts.ok_or_else(|| Refusal::of_type(format!("the option `{name}` must be an object of strings")))
    }

    pub(crate) fn finish(self) -> Result<(), Refusal> {
        match self.0.keys().next() {
            Some(name) => Err(Refusal::of_type(format!("there is no option `{name}` here"))),
            None => Ok(()),
        }
    }

    fn take(&mut self, name: &str) -> Option<Value> {
        self.0.swap_remove(name).filter(|value| !value.is_null())
    }
}

/// The limits in an object that may hold no other option.
pub(crate) fn only_limits(json: &str) -> Result<Limits, Refusal> {
    let mut given = Given::new(json)?;
    let limits = given.limits()?;
    given.finish().map(|()| limits)
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |camel, word| camel + &word[..1].to_ascii_uppercase() + &word[1..])
}
