//! The masks of a schema agree with a validator.

use fastrand::Rng;
use maskwright::{Matcher, WarningKind};
use serde_json::Value;

use crate::Outcome;
use crate::choices::Choices;
use crate::generate::tokens::END;
use crate::generate::{Source, schema};
use crate::walk::{self, VOCABULARY};

/// Against the `jsonschema` crate: what the masks let finish is valid, and what is valid is accepted unless a warning
/// says that the schema was narrowed. No walk meets a dead end.
pub fn schemas(input: &[u8]) -> Outcome {
    let mut choices = Choices::new(input);
    let (mut rng, source) = (choices.rng(), Source::schema(&mut choices));
    let (Source::Schema { text, .. }, Some(grammar)) = (&source, source.grammar()) else { return Outcome::Refused };
    let options = jsonschema::draft202012::options().should_validate_formats(true);
    let validator = options.build(&serde_json::from_str(text).unwrap()).expect("the schema is well formed");
    let mut matcher = Matcher::new(&grammar, &VOCABULARY).expect("every byte is a token");

    let is_narrowed = grammar.warnings().iter().any(|warning| warning.kind() == WarningKind::Narrowed);
    for value in choices.several(12, |choices| schema::value(choices, 2)) {
        matcher.reset();
        let is_accepted =
            value.to_string().bytes().map(u32::from).chain([END]).all(|token| matcher.accept_token(token));
        assert!(is_accepted == validator.is_valid(&value) || is_narrowed && !is_accepted, "{value} under {source:?}");
    }

    if grammar.is_unsatisfiable() {
        return Outcome::Refused;
    }
    let mut texts = Vec::from_iter(walk::closed_in_time(&grammar, &mut rng));
    texts.extend((0..5).filter_map(|_| generate(&mut matcher, &mut rng, &source)));
    let mut outcome = Outcome::Refused;
    for text in
        texts.iter().map(|text| str::from_utf8(text).expect("JSON is UTF-8")).filter(|text| is_exact_as_floats(text))
    {
        let value: Value =
            serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text} under {source:?}"));
        assert!(validator.is_valid(&value), "{text} under {source:?}");
        outcome = Outcome::Checked;
    }
    outcome
}

/// A whole text, unless the walk grows too long. The further it gets, the more it tries to close what is open.
fn generate(matcher: &mut Matcher, rng: &mut Rng, source: &Source) -> Option<Vec<u8>> {
    matcher.reset();
    for step in 0..120 {
        let mask = walk::allowed(matcher);
        assert!(!mask.is_empty(), "a dead end after `{}` under {source:?}", walk::text_of(matcher));
        let closers = [END, b'}'.into(), b']'.into(), b'"'.into(), b','.into()];
        let closer =
            closers.into_iter().find(|token| mask.contains(token)).filter(|_| rng.u32(..40) < 8 + step.min(28));
        let token = closer.or_else(|| walk::some_token(&mask, rng)).unwrap_or(END);
        assert!(matcher.accept_token(token));
        if token == END {
            return Some(VOCABULARY.decode(matcher.tokens()));
        }
    }
    None
}

/// Whether the text has no number with an exponent, or so long that the validator would round it.
fn is_exact_as_floats(text: &str) -> bool {
    let has_exponent = text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && b"eE".contains(&pair[1]));
    !has_exponent
        && text.split(|character: char| !character.is_ascii_digit() && character != '.').all(|run| run.len() <= 12)
}
