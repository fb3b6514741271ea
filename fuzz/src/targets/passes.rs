//! The passes and the tables keep a module's language.

use std::sync::Arc;

use fastrand::Rng;
use maskwright_backend_cpu::{Machine, Tables};
use maskwright_ir::{ByteSet, Module, reference, text};

use crate::choices::Choices;
use crate::{Outcome, generate, walk};

/// What the frontend's module says of one text.
struct Observation {
    text: Vec<u8>,
    is_complete: bool,
    allowed: ByteSet,
}

/// Each pass keeps the language, and the interpreter on the final tables agrees with the reference matcher.
pub fn passes(input: &[u8]) -> Outcome {
    let mut choices = Choices::new(input);
    let mut rng = choices.rng();
    let Some((module, source)) = generate::module(&mut choices) else { return Outcome::Refused };
    // The reference matcher is slow, so it never sees what the passes give up on.
    let mut stages = Vec::new();
    let observe = &mut |pass, module: &Module| stages.push((pass, text::print(module), module.clone()));
    let Ok(analyzed) = maskwright_passes::optimize_observed(module.clone(), &generate::budget(), observe) else {
        return Outcome::Refused;
    };
    stages.dedup_by(|next, kept| next.1 == kept.1);
    let expected = observe_walks(&module, &mut rng);

    for (pass, _, module) in &stages {
        let mut matcher = reference::Matcher::new(module);
        for Observation { text, is_complete, allowed } in &expected {
            let place = || format!("after `{}`, once {pass} has run on\n{source}", text.escape_ascii());
            matcher.rewind_to(text.len().saturating_sub(1));
            assert!(text.last().is_none_or(|&byte| matcher.step(byte)), "{}", place());
            assert_eq!(matcher.is_complete(), *is_complete, "{}", place());
            assert_eq!(matcher.allowed_bytes(), *allowed, "{}", place());
        }
    }
    let tables = Tables::from_words(Tables::emit(&analyzed).words().to_vec()).expect("emitted tables are valid");
    let mut machine = Machine::new(Arc::new(tables));
    for Observation { text, is_complete, allowed } in &expected {
        let place = || format!("after `{}`, in the tables of\n{source}", text.escape_ascii());
        machine.rewind_to(text.len().saturating_sub(1));
        assert!(text.last().is_none_or(|&byte| machine.step_byte(byte)), "{}", place());
        assert_eq!((machine.is_complete(), machine.allowed_bytes()), (*is_complete, *allowed), "{}", place());
    }
    if expected[0].allowed.is_empty() { Outcome::Refused } else { Outcome::Checked }
}

/// Each text is empty, or one byte longer than the one before it.
fn observe_walks(module: &Module, rng: &mut Rng) -> Vec<Observation> {
    let (mut matcher, mut text, mut seen) = (reference::Matcher::new(module), Vec::new(), Vec::new());
    for _ in 0..24 {
        let allowed = matcher.allowed_bytes();
        seen.push(Observation { text: text.clone(), is_complete: matcher.is_complete(), allowed });
        match walk::some_byte(allowed, rng).filter(|_| text.len() < 12) {
            Some(byte) => text.extend(matcher.step(byte).then_some(byte)),
            None => {
                text.clear();
                matcher.rewind_to(0);
            }
        }
    }
    seen
}
