//! A schema's bounds on a value, in words.

use maskwright_frontend::json::Value;

/// A bound this large comes from a number's type, and tells a model nothing.
const UNINFORMATIVE: f64 = i32::MAX as f64;

/// Such as ` (1 to 40 characters, email)`, or nothing.
pub(super) fn facts(schema: Value<'_>, kind: &str) -> String {
    let text = |keyword| schema.get(keyword).and_then(Value::as_str);
    let is_set = |keyword| schema.get(keyword).and_then(Value::as_bool) == Some(true);
    let range = |low, high, unit: &str| {
        Some(match (number(schema, low), number(schema, high)) {
            (Some(low), Some(high)) if low == high => format!("exactly {low}{unit}"),
            (Some(low), Some(high)) => format!("{low} to {high}{unit}"),
            (Some(low), None) => format!("at least {low}{unit}"),
            (None, high) => format!("at most {}{unit}", high?),
        })
    };
    // Draft 4 marks a bound as exclusive with a boolean beside it.
    let exclusive = |keyword, bound| number(schema, if is_set(keyword) { bound } else { keyword });
    let facts = match kind {
        "string" => vec![
            range("minLength", "maxLength", " characters"),
            text("format").map(one_line),
            text("pattern").map(|pattern| format!("matching {}", pattern.replace('\n', "\\n"))),
        ],
        "integer" | "number" => vec![
            range("minimum", "maximum", ""),
            exclusive("exclusiveMinimum", "minimum").map(|bound| format!("above {bound}")),
            exclusive("exclusiveMaximum", "maximum").map(|bound| format!("below {bound}")),
            number(schema, "multipleOf").map(|step| format!("a multiple of {step}")),
        ],
        "array" => vec![range("minItems", "maxItems", " items"), is_set("uniqueItems").then(|| "all different".into())],
        _ => vec![range("minProperties", "maxProperties", " keys")],
    };
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) }
}

fn number<'a>(schema: Value<'a>, keyword: &str) -> Option<&'a str> {
    let is_informative = |number: &&str| number.parse::<f64>().is_ok_and(|number| number.abs() < UNINFORMATIVE);
    schema.get(keyword)?.as_number().filter(is_informative)
}

/// A line break would let the rest of a user's text pass for a part of the outline.
pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
