//! A damaged file is refused, or is safe to run.

use std::sync::LazyLock;

use maskwright::{Grammar, JsonSchemaOptions, KeyOrder, Matcher};

use crate::Outcome;
use crate::choices::Choices;
use crate::walk::{self, VOCABULARY};

/// The magic and the version come first, then the payload's checksum and its length.
const CHECKSUM_AT: usize = 12;
const PAYLOAD_AT: usize = 24;

/// Small files that have every kind of record between them.
static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let schema = |text| Grammar::json_schema_with(text, JsonSchemaOptions::new().key_order(KeyOrder::Any));
    let grammars = [
        Grammar::regex("a{2,900}(bb|é){1,300}"),
        Grammar::lark("start: start \"+\" start | \"(\" start \")\" | /[a-z]+/"),
        schema(r#"{"type": "integer", "multipleOf": 9973, "maximum": 99999, "minimum": 0, "format": "odd"}"#),
        schema(r#"{"type": "array", "items": {"enum": [1, 12, "a"]}, "uniqueItems": true}"#),
        schema(r#"{"type": "object", "properties": {"a": true, "b": false}, "required": ["a"]}"#),
    ];
    grammars.into_iter().map(|grammar| grammar.unwrap().to_bytes()).collect()
});

/// Damages a saved grammar, or takes the input as its whole payload, and mends the checksum. What loads is safe to run.
pub fn compiled_file(input: &[u8]) -> Outcome {
    let mut choices = Choices::new(input);
    let (mut file, mut rng) = (choices.pick(&FILES), choices.rng());
    if choices.one_in(8) {
        file.splice(PAYLOAD_AT.., input.iter().skip(4).copied());
    } else {
        choices.several(3, |choices| damage(&mut file, choices));
    }
    let (header, payload) = file.split_at_mut(PAYLOAD_AT);
    header[CHECKSUM_AT..][..4].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    header[CHECKSUM_AT + 4..].copy_from_slice(&(payload.len() as u64).to_le_bytes());

    let Ok(grammar) = Grammar::from_bytes(&file) else { return Outcome::Refused };
    grammar.warnings().iter().for_each(|warning| assert!(format!("{warning:#}").contains(warning.message())));
    let Ok(mut matcher) = Matcher::new(&grammar, &VOCABULARY) else { return Outcome::Refused };
    // The tables may now mean anything, and their hints may lie, so no answer is wrong.
    for _ in 0..12 {
        matcher.forced_tokens();
        walk::some_token(&walk::allowed(&mut matcher), &mut rng).map(|token| matcher.accept_token(token));
    }
    Outcome::Checked
}

/// Changes one word. The tables end the file, so words are counted from there.
fn damage(file: &mut [u8], choices: &mut Choices<'_>) {
    let (_, words) = file[PAYLOAD_AT..].as_rchunks_mut::<4>();
    let [at, other] = [(); 2].map(|()| choices.below(words.len() as u32) as usize);
    let old = u32::from_le_bytes(words[at]);
    let new = match choices.below(5) {
        0 => old ^ 1 << choices.below(32),
        1 => old.wrapping_add(choices.below(17)).wrapping_sub(8),
        2 => u32::from_le_bytes(words[other]),
        3 => choices.pick(&[0, 1, u32::MAX, u32::MAX - 1, 1 << 31]),
        _ => choices.below(u32::MAX),
    };
    words[at] = new.to_le_bytes();
}
