//! A style from its JSON: a list of positions, each a list of forms.

use super::{Body, Escapes, Form, Keys, List, Style, Type};
use crate::Diagnostic;
use crate::json::Value;
use crate::json::fields::{Fields, invalid};
use crate::marked::GAP;

impl Style {
    /// Reads a style.
    pub fn read(value: Value<'_>) -> Result<Self, Diagnostic> {
        if !value.is_array() || value.count() == 0 || !value.items().all(Value::is_array) {
            return Err(invalid(value, "a style is a list of lists of forms"));
        }
        let mut positions = Vec::new();
        for forms in value.items() {
            positions.push(forms.items().map(|it| form(it, value.count())).collect::<Result<Vec<_>, _>>()?);
        }
        let inner = positions.iter().flatten().filter_map(|form| match &form.body {
            Body::Items(list) | Body::Members(list, _) => Some(list.values),
            _ => None,
        });
        let mut inner: Vec<usize> = inner.collect();
        inner.sort_unstable();
        inner.dedup();
        if !inner.iter().flat_map(|&position| &positions[position]).all(is_visible) {
            return Err(invalid(value, "each form of an item or a member's value must begin with some text"));
        }
        Ok(Self { positions })
    }
}

fn has_text(text: &str) -> bool {
    text.chars().any(|character| character != GAP)
}

/// Values are counted as they begin, so none may be empty, and none may begin with another.
fn is_visible(form: &Form) -> bool {
    match &form.body {
        Body::Text { .. } | Body::Json(_) => true,
        Body::Word(_) => has_text(&form.before),
        Body::Items(list) | Body::Members(list, _) => {
            has_text(&form.before) && list.empty.as_deref().is_none_or(has_text)
        }
    }
}

fn form(value: Value<'_>, positions: usize) -> Result<Form, Diagnostic> {
    let fields = Fields::of(value, "a form")?;
    let text = |name: &str| Ok::<_, Diagnostic>(fields.optional_text(name)?.unwrap_or_default().to_owned());
    let list = || {
        let values = fields.count("values")?.map(|at| at as usize).filter(|&at| at < positions);
        let values = values.ok_or_else(|| invalid(value, "`values` must be the number of a position"))?;
        let empty = fields.optional_text("empty")?.map(str::to_owned);
        Ok::<_, Diagnostic>(List { separator: text("separator")?, empty, values })
    };
    let body = match fields.text("is")? {
        "text" if text("after")?.is_empty() || text("after")?.contains(GAP) => {
            return Err(invalid(value, "a text needs a fixed `after` that ends it"));
        }
        "text" => {
            let end =
                |end: Value<'_>| end.as_str().map(str::to_owned).ok_or_else(|| invalid(end, "an end is a string"));
            Body::Text { escapes: escapes(fields)?, ends: fields.list("ends", end)?, is_padded: false }
        }
        "json" => Body::Json(fields.list("types", json_type)?),
        "true" => Body::Word(Some(true)),
        "false" => Body::Word(Some(false)),
        "null" => Body::Word(None),
        "items" => Body::Items(list()?),
        "members" if !has_text(&text("separator")?) => return Err(invalid(value, "members need a `separator`")),
        "members" => {
            let (is_quoted, repeats) = (fields.flag("quoted", false)?, fields.flag("repeats_key", false)?);
            Body::Members(list()?, Keys { escapes: escapes(fields)?, is_quoted, repeats, closing: text("closing")? })
        }
        _ => return Err(invalid(value, "`is` must be text, json, true, false, null, items or members")),
    };
    Ok(Form { before: text("before")?, body, after: text("after")? })
}

fn json_type(value: Value<'_>) -> Result<Type, Diagnostic> {
    Ok(match value.as_str() {
        Some("null") => Type::Null,
        Some("boolean") => Type::Boolean,
        Some("number") => Type::Number,
        Some("string") => Type::String,
        Some("array") => Type::Array,
        Some("object") => Type::Object,
        _ => return Err(invalid(value, "this is not a type of JSON")),
    })
}

fn escapes(fields: Fields<'_>) -> Result<Escapes, Diagnostic> {
    let escape = |(character, spelling): (&str, Value<'_>)| match (character.as_bytes(), spelling.as_str()) {
        (&[byte], Some(text)) if !text.is_empty() => Ok((char::from(byte), text.to_owned())),
        _ => Err(invalid(spelling, "an escape maps one ASCII character to a text")),
    };
    fields.get("escapes").into_iter().flat_map(Value::members).map(escape).collect()
}
