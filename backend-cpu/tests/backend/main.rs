//! The interpreter against the reference matcher, and masks against the interpreter.

mod interpreter;
mod limit;
mod masks;
mod matcher;
mod memo;
mod spelling;
mod step_work;
mod support;
mod sweeps;

use std::sync::Arc;

use maskwright_backend_cpu::{Matcher, Tables};
use maskwright_frontend::{Context, regex};
use maskwright_ir::Budget;

use self::support::{allowed, cases, emit, from_text, random_tokens, vocabulary};

fn from_regex(pattern: &str) -> Arc<Tables> {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = regex::lower(pattern, &mut context).unwrap();
    emit(context.module.finish(start))
}

/// Takes random tokens, and holds each mask against trying every token.
fn walk(matcher: &mut Matcher, random: &mut fastrand::Rng, steps: usize, context: &dyn Fn() -> String) {
    let vocabulary = matcher.vocabulary().clone();
    for _ in 0..steps {
        let mask = allowed(matcher);
        let tried: Vec<u32> = (0..vocabulary.size() as u32).filter(|&token| matcher.allows_token(token)).collect();
        if mask != tried {
            let show = |token: &u32| vocabulary.spelling(*token).escape_ascii().to_string();
            let only = |a: &[u32], b: &[u32]| a.iter().filter(|t| !b.contains(t)).take(9).map(show).collect::<Vec<_>>();
            let read: String = matcher.tokens().iter().map(show).collect();
            panic!(
                "after `{read}`: extra {:?}, missing {:?} in {}",
                only(&mask, &tried),
                only(&tried, &mask),
                context()
            );
        }
        assert!(!mask.is_empty() || matcher.tables().is_unsatisfiable(), "a dead end in {}", context());
        let going_on: Vec<u32> = mask.into_iter().filter(|token| !vocabulary.end_tokens().contains(token)).collect();
        // The first tokens are single bytes, which stop at more states than long ones.
        let among = if random.bool() { going_on.partition_point(|&token| token < 256) } else { going_on.len() };
        let Some(&token) = random.choice(&going_on[..among]) else { return };
        assert!(matcher.accept_token(token));
    }
}
