//! Random schemas against the `jsonschema` crate, both ways: what is generated validates, and what validates is accepted.

use fastrand::Rng;
use maskwright::{Draft, ErrorKind, Grammar, KeyOrder, Matcher, Whitespace};
use serde_json::Value;

use super::random::{Schemas, neighbour, value};
use super::{BYTES, accepts, any_order, is_narrowed};
use crate::support::{END, allowed, rounds};

const DRAFTS: [(Draft, jsonschema::Draft); 4] = [
    (Draft::Draft4, jsonschema::Draft::Draft4),
    (Draft::Draft7, jsonschema::Draft::Draft7),
    (Draft::Draft2019, jsonschema::Draft::Draft201909),
    (Draft::Draft2020, jsonschema::Draft::Draft202012),
];

/// A random text of the grammar, unless the walk gets lost.
fn generate(grammar: &Grammar, random: &mut Rng) -> Result<Option<String>, String> {
    let (mut matcher, mut text) = (Matcher::new(grammar, &BYTES).unwrap(), Vec::new());
    let wander = random.usize(..40);
    for step in 0..300 {
        let tokens = allowed(&mut matcher);
        if tokens.is_empty() {
            return Err(format!("a dead end after {}", String::from_utf8_lossy(&text)));
        }
        if tokens == [END] || tokens.contains(&END) && random.bool() {
            return Ok(Some(String::from_utf8(text).unwrap()));
        }
        // The bytes that the schemas speak of, so that keys repeat and items collide. Exponents would outrun a double.
        let favourites: &[u8] = if step > wander { b"\"]},:" } else { b"\"\"\"ab,,:[{]}012.tn" };
        let after_digit = text.last().is_some_and(u8::is_ascii_digit);
        let bytes = tokens.into_iter().filter_map(|token| u8::try_from(token).ok());
        let bytes: Vec<u8> = bytes.filter(|byte| !(after_digit && byte.eq_ignore_ascii_case(&b'e'))).collect();
        let liked: Vec<u8> = favourites.iter().copied().filter(|byte| bytes.contains(byte)).collect();
        let pool = if liked.is_empty() || random.u32(..10) == 0 { bytes } else { liked };
        let Some(byte) = random.choice(pool) else { break };
        assert!(matcher.accept_token(byte.into()));
        text.push(byte);
    }
    Ok(None)
}

/// The validator cannot judge a number with many digits, nor `-0`, since it is given both as doubles.
fn has_awkward_number(text: &str) -> bool {
    let mut runs = text.split(|character: char| !character.is_ascii_digit() && !".-".contains(character));
    runs.any(|run| run.len() > 12 || run == "-0")
}

/// Spells `2.0` as `2`, which is the spelling that every grammar takes.
fn plain(value: Value) -> Value {
    match value {
        Value::Number(number) => {
            number.as_f64().filter(|it| it.fract() == 0.0).map_or(number.into(), |it| (it as i64).into())
        }
        Value::Array(items) => items.into_iter().map(plain).collect(),
        Value::Object(members) => members.into_iter().map(|(key, inner)| (key, plain(inner))).collect(),
        other => other,
    }
}

/// How much was checked, so that the test cannot pass by checking nothing.
#[derive(Debug, Default)]
struct Tally {
    generated: u64,
    valid: u64,
    too_large: u64,
}

fn check(
    schema: &Value,
    drafts: (Draft, jsonschema::Draft),
    random: &mut Rng,
    tally: &mut Tally,
) -> Result<(), String> {
    let validator = jsonschema::options().with_draft(drafts.1).should_validate_formats(true).build(schema).unwrap();
    let mut values: Vec<Value> = (0..30).map(|_| value(random, 2)).collect();
    for order in [KeyOrder::Schema, KeyOrder::Any] {
        let whitespace = [Whitespace::Compact, Whitespace::Flexible][random.usize(..2)];
        let options = any_order().key_order(order).draft(drafts.0).whitespace(whitespace).max_whitespace(2);
        let grammar = match Grammar::json_schema_with(schema.to_string(), options) {
            Err(error) if error.kind() == ErrorKind::Unsupported && error.message().ends_with("no value is left") => {
                continue;
            }
            Err(error) if error.kind() == ErrorKind::Limit => {
                tally.too_large += 1;
                continue;
            }
            compiled => compiled.map_err(|error| error.to_string())?,
        };
        for _ in 0..if grammar.is_unsatisfiable() { 0 } else { 10 } {
            let Some(text) = generate(&grammar, random)?.filter(|text| !has_awkward_number(text)) else { continue };
            let value = serde_json::from_str(&text).ok().filter(|value| validator.is_valid(value));
            let value = plain(value.ok_or_else(|| format!("{text} is generated in {order:?} order, but is invalid"))?);
            values.extend([neighbour(random, &value), neighbour(random, &value), value]);
            tally.generated += 1;
        }

        let is_complete = order == KeyOrder::Any && !is_narrowed(&grammar);
        // Small numbers print with an exponent, which a bounded number does not take.
        for value in values.iter().filter(|value| !value.to_string().contains("e-")) {
            match (accepts(&grammar, &value.to_string()), validator.is_valid(value)) {
                (true, false) => return Err(format!("{value} is accepted in {order:?} order, but is invalid")),
                (false, true) if is_complete => {
                    return Err(format!("{value} is valid, but rejected without a warning"));
                }
                (_, is_valid) => tally.valid += u64::from(is_valid && is_complete),
            }
        }
    }
    Ok(())
}

#[test]
fn random_schemas_mean_what_the_validator_says() {
    let (schemas, mut tally, mut failures) = (rounds(400), Tally::default(), Vec::new());
    for seed in 0..schemas {
        let random = &mut Rng::with_seed(seed);
        let drafts = DRAFTS[random.usize(..DRAFTS.len())];
        let schema = Schemas { random, draft: drafts.0 }.document();
        if let Err(failure) = check(&schema, drafts, random, &mut tally) {
            failures.push(format!("seed {seed}, {:?}: {failure}\n{schema}", drafts.0));
        }
    }
    failures.sort_by_key(String::len);
    let shortest = failures[..failures.len().min(12)].join("\n");
    assert!(failures.is_empty(), "{} of {schemas} schemas fail. The shortest:\n{shortest}", failures.len());
    assert!(tally.generated > 10 * schemas && tally.valid > 20 * schemas, "{tally:?}");
    assert!(tally.too_large <= schemas / 400, "{tally:?}");
}
