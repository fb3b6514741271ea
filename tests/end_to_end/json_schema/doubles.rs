//! A number meets its conditions both as a decimal and as the double that a reader makes of it.

use serde_json::json;

use super::exactly;

#[test]
fn no_number_is_rounded_onto_an_excluded_bound() {
    let (nearly_one, just_past_one) = ("0.99999999999999999", "1.00000000000000001");
    exactly(json!({"exclusiveMaximum": 1}), &["0.9999999999999999", "-3"], &[nearly_one, "1"]);
    exactly(json!({"exclusiveMinimum": 1}), &["1.0000000000000002"], &[just_past_one]);
    exactly(json!({"not": {"minimum": 1}}), &["0.5"], &[nearly_one]);
    exactly(json!({"not": {"const": 1}}), &["0.5", "2"], &[nearly_one, just_past_one]);
    exactly(json!({"not": {"type": "integer"}}), &["1.5", "37.7749295"], &[nearly_one, just_past_one]);
    exactly(json!({"maximum": 1}), &[nearly_one, "1"], &[just_past_one]);
    let large = json!({"type": "integer", "exclusiveMinimum": 1u64 << 53});
    exactly(large, &["9007199254740994"], &["9007199254740993"]);
    exactly(json!({"type": "integer", "format": "int64"}), &["9223372036854775807"], &["9223372036854775808"]);
}

#[test]
fn no_number_is_rounded_to_zero_or_to_infinity() {
    let (tiny, huge) = (format!("0.{}1", "0".repeat(323)), "9".repeat(309));
    exactly(json!({"exclusiveMinimum": 0}), &["0.000001", &huge[1..]], &[&tiny, &huge]);
    exactly(json!({"exclusiveMinimum": 0, "maximum": f64::MAX}), &["0.000001"], &[&tiny, &huge]);
    exactly(json!({"minimum": 5e-324}), &["1"], &[&huge]);
    exactly(json!({"type": "integer"}), &[&huge[1..]], &[&huge]);
    let long_mantissa = format!("{}e279", &huge[..40]);
    exactly(json!({"type": "number"}), &["1.7976931348623157e308", "12.5e20"], &["1.8e308", &long_mantissa, &huge]);
}

#[test]
fn unique_numbers_are_different_doubles() {
    let set_of = |items| json!({"items": items, "uniqueItems": true});
    let colliding = ["[0.1,0.10000000000000001]", "[1,0.99999999999999999]", "[9007199254740992,9007199254740993]"];
    exactly(set_of(json!({"type": "number"})), &["[0.1,0.100000000000001,100000000000000000000]"], &colliding);
    exactly(set_of(json!({"type": "integer"})), &["[1700000000000001,1700000000000002]"], &colliding);
    let listed = json!({"enum": [0.1 + 0.2, 0.3, 9007199254740992u64, 9007199254740993u64]});
    exactly(set_of(listed), &["[0.30000000000000004,0.3,9007199254740992]"], &colliding);
}
