//! From a Rust type to its schema, and from the output back to the type.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::GenerateError;
use crate::constraint::layout::delimited;

/// The JSON Schema that [`generate_structured`](super::Generator::generate_structured) uses for `T`.
///
/// Fields come in their declared order and doc comments become descriptions. Numbers are bounded to what their type
/// holds, so that the output deserializes: 128-bit integers to 64 bits, and floats to ±10³⁸.
pub fn schema_for<T: JsonSchema>() -> String {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(bound_number));
    settings.into_generator().into_root_schema_for::<T>().to_value().to_string()
}

/// schemars names a number's width only in `format`, which constrains nothing.
fn bound_number(schema: &mut Schema) {
    let (minimum, maximum): (Value, Value) = match schema.get("format").and_then(Value::as_str) {
        Some("int8") => (i8::MIN.into(), i8::MAX.into()),
        Some("int16") => (i16::MIN.into(), i16::MAX.into()),
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("int64" | "int128") => (i64::MIN.into(), i64::MAX.into()),
        Some("int") => (isize::MIN.into(), isize::MAX.into()),
        Some("uint8") => (0.into(), u8::MAX.into()),
        Some("uint16") => (0.into(), u16::MAX.into()),
        Some("uint32") => (0.into(), u32::MAX.into()),
        Some("uint64" | "uint128") => (0.into(), u64::MAX.into()),
        Some("uint") => (0.into(), usize::MAX.into()),
        Some("float" | "double") => ((-1e38).into(), 1e38.into()),
        _ => return,
    };
    let keywords = schema.ensure_object();
    keywords.shift_remove("format");
    keywords.entry("minimum").or_insert(minimum);
    keywords.entry("maximum").or_insert(maximum);
}

pub(super) fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, GenerateError> {
    let mut json = text.as_bytes().to_vec();
    let mut at = 0;
    while at < json.len() {
        match json[at..] {
            [b'"', ..] => at += delimited(&json[at..], b'"') - 1,
            // An exponent's sign stays.
            [b'e' | b'E', b'-', ..] => at += 1,
            // `-0` is a valid integer, but serde_json reads it only as a float.
            [b'-', b'0', ref rest @ ..] if !matches!(rest, [b'.' | b'e' | b'E', ..]) => json[at] = b' ',
            _ => {}
        }
        at += 1;
    }
    serde_json::from_slice(&json)
        .map_err(|error| GenerateError::Deserialize { text: text.into(), source: error.into() })
}
