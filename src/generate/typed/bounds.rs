//! What a schema's `format` or shape says about the Rust type behind it, as keywords that constrain.

use schemars::Schema;
use serde_json::{Map, Value, json};

use super::spelling::{self, Spelling};

/// Just below `f32::MAX`.
const LARGEST_FLOAT: f64 = 3.4e38;
const MOST_NANOSECONDS: u32 = 999_999_999;
/// The end of the year 9999, which the `SystemTime` of every platform holds.
const LATEST_SECOND: u64 = 253_402_300_799;
/// chrono's `TimeDelta` holds `i64::MAX` milliseconds.
const LONGEST_DELTA: i64 = i64::MAX / 1000 - 1;

pub(super) fn tighten(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    bound_durations(keywords);
    // Keys come in the order of the keywords, and a variant's tag should lead the fields that it refers to.
    if keywords.contains_key("properties")
        && let Some(reference) = keywords.shift_remove("$ref")
    {
        keywords.insert("$ref".into(), reference);
    }
    let Some(format) = keywords.get("format").and_then(Value::as_str) else { return };
    if let Some((minimum, maximum)) = range_of(format) {
        keywords.shift_remove("format");
        clamp(keywords, minimum, maximum);
    } else if format == "double" {
        keywords.shift_remove("format");
    } else if format == "uri" {
        spelling::url().apply(keywords);
    } else if let Some(spelling) = spelling_of(format) {
        // No draft defines these formats.
        keywords.shift_remove("format");
        spelling.apply(keywords);
    }
}

fn range_of(format: &str) -> Option<(Value, Value)> {
    Some(match format {
        "int8" => (i8::MIN.into(), i8::MAX.into()),
        "int16" => (i16::MIN.into(), i16::MAX.into()),
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "int64" | "int128" => (i64::MIN.into(), i64::MAX.into()),
        "int" => (isize::MIN.into(), isize::MAX.into()),
        "uint8" => (0.into(), u8::MAX.into()),
        "uint16" => (0.into(), u16::MAX.into()),
        "uint32" => (0.into(), u32::MAX.into()),
        "uint64" | "uint128" => (0.into(), u64::MAX.into()),
        "uint" => (0.into(), usize::MAX.into()),
        "float" => ((-LARGEST_FLOAT).into(), LARGEST_FLOAT.into()),
        _ => return None,
    })
}

fn spelling_of(format: &str) -> Option<Spelling> {
    Some(match format {
        "ip" => Spelling::any_of(vec![spelling::ipv4(), spelling::ipv6()]),
        "partial-time" => spelling::naive_time(),
        "partial-date-time" => spelling::naive_date_time(),
        _ => return None,
    })
}

/// Keeps the user's own bound only where it is tighter than the type's.
fn clamp(keywords: &mut Map<String, Value>, minimum: Value, maximum: Value) {
    if !keywords.get("minimum").is_some_and(|own| own.as_f64() > minimum.as_f64()) {
        keywords.insert("minimum".into(), minimum);
    }
    if !keywords.get("maximum").is_some_and(|own| own.as_f64() < maximum.as_f64()) {
        keywords.insert("maximum".into(), maximum);
    }
}

/// A pair of seconds and nanoseconds can overflow although each fits its integer.
fn bound_durations(keywords: &mut Map<String, Value>) {
    let delta = json!([
        {"type": "integer", "format": "int64"},
        {"type": "integer", "minimum": 0, "exclusiveMaximum": MOST_NANOSECONDS + 1},
    ]);
    let bounds: Vec<(&str, &str, Value, Value)> = match keywords.get("required") {
        Some(names) if *names == json!(["secs", "nanos"]) => {
            vec![("properties", "/nanos", 0.into(), MOST_NANOSECONDS.into())]
        }
        Some(names) if *names == json!(["secs_since_epoch", "nanos_since_epoch"]) => vec![
            ("properties", "/secs_since_epoch", 0.into(), LATEST_SECOND.into()),
            ("properties", "/nanos_since_epoch", 0.into(), MOST_NANOSECONDS.into()),
        ],
        _ if keywords.get("prefixItems") == Some(&delta) => {
            vec![("prefixItems", "/0", (-LONGEST_DELTA).into(), LONGEST_DELTA.into())]
        }
        _ => return,
    };
    for (keyword, pointer, minimum, maximum) in bounds {
        if let Some(Value::Object(number)) = keywords.get_mut(keyword).and_then(|parts| parts.pointer_mut(pointer)) {
            clamp(number, minimum, maximum);
        }
    }
}
