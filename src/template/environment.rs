//! The filters, tests and functions that `transformers` gives a template, where minijinja's differ or are missing.

use std::fmt::Write;

use jiff::ZonedDateTime;
use minijinja::value::{Kwargs, ValueKind, from_args};
use minijinja::{Environment, Error, ErrorKind, State, Value, filters};

use super::meter;
use super::python::{self, Spelling};

const MAX_INDENT: usize = 16;

pub(super) fn new<'a>(now: ZonedDateTime) -> Environment<'a> {
    let mut environment = Environment::new();
    environment.set_fuel(Some(meter::FUEL));
    environment.set_recursion_limit(200);
    environment.add_filter(meter::ADMIT, meter::admit);
    environment.set_unknown_method_callback(method);

    environment.add_function("raise_exception", |message: String| Err::<Value, _>(invalid(message)));
    environment.add_function("strftime_now", move |format: &str| {
        jiff::fmt::strtime::format(format, &now).map_err(|error| invalid(error.to_string()))
    });
    environment.add_global("tools", ());
    environment.add_global("documents", ());
    environment.remove_global("debug");

    environment.add_filter("tojson", tojson);
    environment.add_filter("string", |value: &Value| python::str(value));
    environment.add_filter("safe", |value: &Value| python::str(value));
    environment.add_filter("join", join);
    for name in ["length", "count"] {
        environment.add_filter(name, |value: &Value| if value.is_undefined() { Ok(0) } else { filters::length(value) });
    }
    environment.add_filter("items", |value: &Value| match value.is_undefined() {
        true => Ok(Value::from(Vec::<Value>::new())),
        false => filters::items(value),
    });

    let is_collection = |value: &Value| !matches!(value.kind(), ValueKind::None | ValueKind::Bool | ValueKind::Number);
    environment.add_test("iterable", is_collection);
    environment.add_test("sequence", is_collection);
    environment.add_test("number", |value: &Value| matches!(value.kind(), ValueKind::Bool | ValueKind::Number));
    environment
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

fn join(items: &Value, separator: Option<&str>, keywords: Kwargs) -> Result<String, Error> {
    let attribute: Option<&str> = keywords.get("attribute")?;
    let text = |item: Value| Ok(python::str(&attribute.map_or(Ok(item.clone()), |name| item.get_attr(name))?));
    Ok(items.try_iter()?.map(text).collect::<Result<Vec<_>, Error>>()?.join(separator.unwrap_or_default()))
}

fn tojson(value: &Value, ensure_ascii: Option<Value>, keywords: Kwargs) -> Result<String, Error> {
    let given = |name: &str| keywords.get::<Option<Value>>(name);
    let indent = given("indent")?.map(|indent| match indent.as_usize() {
        Some(width) => " ".repeat(width.min(MAX_INDENT)),
        None => indent.to_string().chars().take(MAX_INDENT).collect(),
    });
    let separators: Option<Vec<String>> = keywords.get("separators")?;
    let (comma, colon) = match separators.as_deref() {
        Some([comma, colon]) if comma.len() + colon.len() <= MAX_INDENT => (comma.as_str(), colon.as_str()),
        Some(_) => return Err(invalid("`separators` must be two short strings".to_owned())),
        None => (if indent.is_some() { "," } else { ", " }, ": "),
    };
    let sort_keys = given("sort_keys")?.is_some_and(|flag| flag.is_true());
    let mut text = String::new();
    Spelling { scalar: python::json, key: python::json_key, comma, colon, indent: indent.as_deref(), sort_keys }
        .write(value, 0, &mut text);
    if !given("ensure_ascii")?.or(ensure_ascii).is_some_and(|flag| flag.is_true()) {
        return Ok(text);
    }
    let mut ascii = String::with_capacity(text.len());
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7F) => ascii.push(byte.into()),
            _ => drop(write!(ascii, "\\u{unit:04x}")),
        }
    }
    Ok(ascii)
}

/// Python's methods of strings, lists and dictionaries.
fn method(state: &State<'_, '_>, value: &Value, name: &str, arguments: &[Value]) -> Result<Value, Error> {
    let inherited =
        |arguments: &[Value]| minijinja_contrib::pycompat::unknown_method_callback(state, value, name, arguments);
    let Some(text) = value.as_str() else {
        return if name == "copy" { Ok(value.clone()) } else { inherited(arguments) };
    };
    let argument = || from_args::<(&str,)>(arguments).map(|(argument,)| argument);
    Ok(match name {
        "removeprefix" => text.strip_prefix(argument()?).unwrap_or(text).into(),
        "removesuffix" => text.strip_suffix(argument()?).unwrap_or(text).into(),
        "partition" | "rpartition" => {
            let separator = argument()?;
            let (halves, otherwise) = match name {
                "partition" => (text.split_once(separator), [text, "", ""]),
                _ => (text.rsplit_once(separator), ["", "", text]),
            };
            Value::from_iter(halves.map_or(otherwise, |(before, after)| [before, separator, after]))
        }
        "rsplit" => {
            let (separator, most): (&str, Option<u32>) = from_args(arguments)?;
            let pieces = Vec::from_iter(text.rsplitn(most.map_or(usize::MAX, |most| most as usize + 1), separator));
            Value::from_iter(pieces.into_iter().rev())
        }
        "format" => {
            let as_python = |argument: &Value| match argument.as_object() {
                Some(_) if !argument.is_kwargs() => python::str(argument).into(),
                _ => argument.clone(),
            };
            inherited(&Vec::from_iter(arguments.iter().map(as_python)))?
        }
        _ => inherited(arguments)?,
    })
}
