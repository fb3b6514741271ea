//! A schema's bounds on a value, in words.

use maskwright_frontend::json::compact_json;
use maskwright_frontend::json_schema::{Keyword, Schema};

/// A bound this large comes from a number's type, and tells a model nothing.
const UNINFORMATIVE: f64 = i32::MAX as f64;
/// A longer pattern tells a model less than the name of its format, or an example, does.
const READABLE_PATTERN: usize = 60;

/// Such as ` (1 to 40 characters, email)`, or nothing.
pub(super) fn facts(schema: Schema<'_>, kind: &str) -> String {
    let is_set = |keyword| schema.flag(keyword) == Some(true);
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
            range(Keyword::MinLength, Keyword::MaxLength, " characters"),
            schema.text(Keyword::Format).map(one_line),
            pattern(schema),
        ],
        "integer" | "number" => vec![
            range(Keyword::Minimum, Keyword::Maximum, ""),
            exclusive(Keyword::ExclusiveMinimum, Keyword::Minimum).map(|bound| format!("above {bound}")),
            exclusive(Keyword::ExclusiveMaximum, Keyword::Maximum).map(|bound| format!("below {bound}")),
            number(schema, Keyword::MultipleOf).map(|step| format!("a multiple of {step}")),
        ],
        "array" => vec![
            range(Keyword::MinItems, Keyword::MaxItems, " items"),
            is_set(Keyword::UniqueItems).then(|| "all different".into()),
        ],
        _ => vec![range(Keyword::MinProperties, Keyword::MaxProperties, " keys")],
    };
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) }
}

fn pattern(schema: Schema<'_>) -> Option<String> {
    let pattern = schema.text(Keyword::Pattern)?;
    match schema.get(Keyword::Examples).and_then(|examples| examples.items().next()) {
        Some(example) if pattern.len() > READABLE_PATTERN => {
            Some(format!("such as {}", compact_json(example.source())))
        }
        None if pattern.len() > READABLE_PATTERN && schema.get(Keyword::Format).is_some() => None,
        _ => Some(format!("matching {}", pattern.replace('\n', "\\n"))),
    }
}

fn number<'a>(schema: Schema<'a>, keyword: Keyword) -> Option<&'a str> {
    let is_informative = |number: &&str| number.parse::<f64>().is_ok_and(|number| number.abs() < UNINFORMATIVE);
    schema.get(keyword)?.as_number().filter(is_informative)
}

/// A line break would let the rest of a user's text pass for a part of the description.
pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
