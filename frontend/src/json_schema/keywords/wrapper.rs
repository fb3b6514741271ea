//! A part of an API's request, passed in place of the schema inside it. As a schema it would take any JSON.

use crate::json::Value;
use crate::json_schema::resolve::Documents;
use crate::json_schema::table::Keyword;
use crate::{Diagnostic, Kind};

/// The keys under which requests keep a schema.
pub const SCHEMA_KEYS: [&str; 11] = [
    "schema",
    "json_schema",
    "parameters",
    "input_schema",
    "inputSchema",
    "output_schema",
    "outputSchema",
    "parametersJsonSchema",
    "responseSchema",
    "response_schema",
    "guided_json",
];
/// The keys that lead on to one of those.
const OUTER_KEYS: [&str; 8] =
    ["function", "functions", "tools", "response_format", "output_format", "output_config", "format", "text"];
/// The types of such parts. None is a type of JSON.
const REQUEST_TYPES: [&str; 5] = ["json_schema", "json_object", "function", "custom", "tool"];
/// No request nests deeper.
const DEEPEST: usize = 6;

/// Refuses a root that asserts nothing itself, and has a schema under one of these keys.
pub fn refuse_wrapper(documents: &Documents) -> Result<(), Diagnostic> {
    let Some(schema) = wrapped(documents.root(), 0) else { return Ok(()) };
    let key = schema.key().and_then(Value::as_str).unwrap_or_default();
    let message = format!("this is a part of a request, and not a schema: the schema is under its key {key:?}");
    let help = format!("pass the value at `{}` alone", schema.pointer());
    Err(documents.place(Diagnostic::new(Kind::Invalid, message).with_help(help), schema.id()))
}

/// The innermost schema in `value`, if that is a wrapper.
fn wrapped(value: Value<'_>, depth: usize) -> Option<Value<'_>> {
    let asserts = |(key, member): (&str, Value<'_>)| match Keyword::named(key) {
        Some(Keyword::Type) => !member.as_str().is_some_and(|name| REQUEST_TYPES.contains(&name)),
        Some(Keyword::Format) => !member.is_object(),
        keyword => keyword.is_some_and(Keyword::asserts),
    };
    if depth > DEEPEST || value.members().any(asserts) {
        return None;
    }
    let in_list = value.items().find_map(|item| wrapped(item, depth + 1));
    in_list.or_else(|| {
        value.members().find_map(|(key, member)| {
            let is_schema = SCHEMA_KEYS.contains(&key) && !member.is_array();
            let inner = (is_schema || OUTER_KEYS.contains(&key)).then(|| wrapped(member, depth + 1))?;
            inner.or(is_schema.then_some(member))
        })
    })
}
