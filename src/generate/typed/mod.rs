//! From a Rust type to its schema, and from the output back to the type.
//!
//! schemars' schema allows more than serde takes. [`bounds`] adds what its formats imply, and [`probe`] asks the type's
//! own `Deserialize` about the strings and keys on which the schema is silent.

mod bounds;
mod probe;
mod spelling;
mod witness;

use maskwright_frontend::json::string_length;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;

use super::GenerateError;

/// The JSON Schema that [`generate_structured`](super::Generator::generate_structured) uses for `T`.
///
/// Fields come in their declared order and doc comments become descriptions. Numbers, map keys, addresses, URLs and
/// times are narrowed to what deserializes: 128-bit integers to 64 bits, and `f32` to ±3.4 × 10³⁸. To learn what
/// schemars leaves out, such as the type of a map's keys, this deserializes a few made-up values of `T`.
pub fn schema_for<T: JsonSchema + DeserializeOwned>() -> String {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(bounds::tighten));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    probe::narrow(&mut schema, |text| serde_json::from_str::<T>(text).map(drop));
    schema.to_string()
}

pub(super) fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, GenerateError> {
    let mut json = text.as_bytes().to_vec();
    let mut at = 0;
    while at < json.len() {
        match json[at..] {
            [b'"', ..] => at += string_length(&json[at..]) - 1,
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
