//! Picking on the device: the argmax, samples at a temperature, and whole outputs in one submission.

use maskwright::gpu::{BatchOptions, Logits, RowOptions, RowStatus, Words};
use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions};
use serde_json::{Value, json};

use super::{advance, device, new_batch, pick};
use crate::support::{END, allowed, byte_vocabulary, vocabulary_with};

/// Gives the logit of a token, knowing whether it is allowed.
type Draw<'a> = &'a dyn Fn(&mut fastrand::Rng, bool) -> f32;

/// Enough tokens that each slice of the logits has several, and more pairs of first bytes than picking can list.
fn large_vocabulary() -> Vocabulary {
    let mut random = fastrand::Rng::with_seed(1);
    let mut token = |_| (0..random.usize(2..5)).map(|_| random.alphanumeric()).collect::<String>();
    vocabulary_with((0..5000).map(&mut token), VocabularyOptions::new().size(5300))
}

#[test]
fn the_highest_allowed_logit_wins_and_of_equals_the_first() {
    let Some(gpu) = device() else { return };
    let vocabulary = large_vocabulary();
    let patterns = [".*", "[a-z]*", "[a-k0-9]+", "[0-9]{2}", "abc|x", "([a-zA-Z0-9]{2}-)*", ""];
    let grammars = patterns.map(|pattern| Grammar::regex(pattern).unwrap());
    let mut batch = new_batch(gpu, &vocabulary, grammars.len());
    let mut random = fastrand::Rng::with_seed(2);
    let specials = [f32::NAN, -f32::NAN, f32::NEG_INFINITY, 0.0, -0.0];
    let draws: [Draw<'_>; 6] = [
        &|random, _| random.f32() - 0.5,
        &|random, _| random.u8(..40).into(),
        &|random, is_allowed| random.f32() - f32::from(is_allowed),
        &|random, _| specials[random.usize(..5)],
        &|random, _| specials[random.usize(..3)],
        &|random, _| if random.u32(..50) == 0 { f32::INFINITY } else { f32::NAN },
    ];
    for (kind, draw) in draws.iter().enumerate() {
        grammars.iter().enumerate().for_each(|(row, grammar)| batch.set_row(gpu.queue(), row, grammar).unwrap());
        let mut matchers = grammars.each_ref().map(|grammar| Matcher::new(grammar, &vocabulary).unwrap());
        for step in 0..4 {
            let (mut logits, mut expected) = (Vec::new(), Vec::new());
            for matcher in &mut matchers {
                let mask = allowed(matcher);
                let tokens = 0..vocabulary.size() as u32;
                let row: Vec<f32> = tokens.map(|token| draw(&mut random, mask.binary_search(&token).is_ok())).collect();
                let rank = |token: u32| Some(row[token as usize]).filter(|logit| !logit.is_nan());
                let best = mask.into_iter().reduce(|best, token| if rank(token) > rank(best) { token } else { best });
                assert!(matcher.accept_token(best.unwrap()));
                expected.extend(best);
                logits.extend(row);
            }
            assert_eq!(pick(gpu, &batch, &logits), expected, "step {step} with logits of kind {kind}");
            advance(gpu, &batch, &expected);
        }
    }
}

/// The chance that a chi-squared variable exceeds this is 1 in 10,000, by the approximation of Wilson and Hilferty.
fn chi_squared_bound(degrees: usize) -> f64 {
    let spread = 2.0 / (9.0 * degrees as f64);
    degrees as f64 * (1.0 - spread + 3.72 * spread.sqrt()).powi(3)
}

#[test]
fn samples_follow_the_masked_softmax() {
    const ROWS: usize = 64;
    const STEPS: usize = 80;
    const TEMPERATURE: f32 = 0.7;
    let Some(gpu) = device() else { return };
    let (vocabulary, grammar) = (byte_vocabulary(), Grammar::regex(r"[a-p]*\.").unwrap());
    let mut random = fastrand::Rng::with_seed(3);
    let mut row: Vec<f32> = (0..vocabulary.size()).map(|_| 2.0 * random.f32()).collect();
    row[usize::from(b'.')] = f32::NEG_INFINITY;

    let mut batch = new_batch(gpu, &vocabulary, ROWS + 1);
    for row in 0..=ROWS {
        let options = RowOptions::new().temperature(TEMPERATURE).seed(((row % ROWS / 8) << 32 | (row % 8)) as u64);
        batch.set_row_with(gpu.queue(), row, Some(&grammar), options).unwrap();
    }
    let (logits, tokens, mut encoder) =
        (gpu.upload(&row.repeat(ROWS + 1)).unwrap(), gpu.buffer((ROWS + 1) * STEPS).unwrap(), gpu.encoder());
    for step in 0..STEPS as u64 {
        let column = Words::new(&tokens).offset(step).stride(STEPS as u64);
        batch.encode_pick(&mut encoder, &logits, column).unwrap();
        batch.encode_advance(&mut encoder, column).unwrap();
    }
    let [tokens] = gpu.submit_and_read(encoder, [&tokens]).unwrap();
    let (samples, repeated_seed) = tokens.split_at(ROWS * STEPS);
    assert_eq!(repeated_seed, &samples[..STEPS]);

    let letters = || u32::from(b'a')..=u32::from(b'p');
    assert!(samples.iter().all(|token| letters().contains(token)));
    let statistic = |temperature: f32| -> f64 {
        let weight = |token: u32| f64::from(row[token as usize] / temperature).exp();
        let expected = |token| samples.len() as f64 * weight(token) / letters().map(weight).sum::<f64>();
        let found = |token| samples.iter().filter(|&&sample| sample == token).count() as f64;
        letters().map(|token| (found(token) - expected(token)).powi(2) / expected(token)).sum()
    };
    assert!(statistic(TEMPERATURE) < chi_squared_bound(15), "{}", statistic(TEMPERATURE));
    assert!(statistic(1.0) > chi_squared_bound(15), "the test cannot tell temperatures apart");
}

#[test]
fn mixed_rows_decode_in_one_submission_and_are_valid() {
    const ROWS: usize = 64;
    const STEPS: usize = 100;
    let Some(gpu) = device() else { return };
    let tree = json!({"type": "object", "properties": {"below": {"type": "array", "items": {"$ref": "#"}}},
        "required": ["below"], "additionalProperties": false});
    let schemas = [
        json!({"type": "object", "required": ["name", "level"], "additionalProperties": false,
            "properties": {"name": {"type": "string", "minLength": 2}, "level": {"type": "number", "exclusiveMaximum": 6.5}}}),
        json!({"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 20}, "uniqueItems": true, "minItems": 3}),
        json!({"type": "integer", "minimum": 1, "maximum": 4_000_000_000u32, "multipleOf": 1_000_003}),
        json!({"oneOf": [{"type": "string", "pattern": "^[a-f]{2,9}$"}, {"type": "string", "maxLength": 3}]}),
        json!({"type": "string", "format": "date"}),
        tree,
    ];
    let options = maskwright::JsonSchemaOptions::new()
        .whitespace(maskwright::Whitespace::Compact)
        .key_order(maskwright::KeyOrder::Any);
    let mut grammars = Vec::from(
        schemas.each_ref().map(|schema| Grammar::json_schema_with(schema.to_string(), options.clone()).unwrap()),
    );
    grammars.push(Grammar::regex(r"\d{1,2}d\d+").unwrap());
    grammars.push(Grammar::lark(r#"start: "[" (start ("," start)*)? "]""#).unwrap());
    let is_valid = |kind: usize, text: &str| match kind {
        6 => jsonschema::is_valid(&json!({"pattern": r"^[0-9]{1,2}d[0-9]+$"}), &json!(text)),
        7 => jsonschema::is_valid(&json!({"type": "array", "items": {"$ref": "#"}}), &text.parse::<Value>().unwrap()),
        _ => jsonschema::options()
            .should_validate_formats(true)
            .build(&schemas[kind])
            .unwrap()
            .is_valid(&text.parse().unwrap()),
    };

    let pieces = ["{\"", "\":", "\",\"", "\":\"", "name", "level", "below", "[[[", "[{", "10"];
    let vocabulary = vocabulary_with(pieces, VocabularyOptions::new());
    // The nested rows fill so small an arena.
    let mut batch = gpu.batch(&vocabulary, ROWS, BatchOptions::new().arena_words(220)).unwrap();
    for row in 0..ROWS {
        // Half of them have few tokens to spare.
        let max_tokens = if row < ROWS / 2 { STEPS - 1 } else { 24 };
        let options = RowOptions::new().temperature(1.0).seed(row as u64).max_tokens(max_tokens);
        batch.set_row_with(gpu.queue(), row, Some(&grammars[row % 8]), options).unwrap();
    }
    let likes_nesting =
        |token| if vocabulary.token(token).is_some_and(|text| text.starts_with(b"[")) { 3.0 } else { 0.0f32 };
    let logits =
        gpu.upload(&(0..vocabulary.size() as u32).map(likes_nesting).collect::<Vec<_>>().repeat(ROWS)).unwrap();
    let (tokens, mut encoder) = (gpu.buffer(ROWS * STEPS).unwrap(), gpu.encoder());
    for step in 0..STEPS as u64 {
        let column = Words::new(&tokens).offset(step).stride(STEPS as u64);
        batch.encode_pick(&mut encoder, Logits::f32(&logits), column).unwrap();
        batch.encode_advance(&mut encoder, column).unwrap();
    }
    let [tokens, statuses] = gpu.submit_and_read(encoder, [&tokens, batch.status_buffer()]).unwrap();
    let statuses = RowStatus::decode(&statuses).unwrap();
    for (row, (tokens, status)) in tokens.chunks(STEPS).zip(&statuses).enumerate() {
        let text = String::from_utf8(vocabulary.decode(tokens)).unwrap();
        assert!(status.is_finished() && !status.was_rejected() && tokens[STEPS - 1] == END, "{status:?}: {text}");
        assert!(is_valid(row % 8, &text), "row {row}: {text}");
    }
    assert!(statuses.iter().any(|status| status.was_narrowed()) && statuses.iter().any(|status| status.was_steered()));
}
