//! The interpreter against the reference matcher, and masks against the interpreter.

mod budget;
mod fixed;
mod interpreter;
mod masks;
mod matcher;
mod memo;
mod spelling;

use std::sync::Arc;

use maskwright_backend_cpu::{Matcher, Tables, Vocabulary, bits};
use maskwright_frontend::{Context, regex};
use maskwright_ir::{Budget, Module, text};

fn emit(module: Module) -> Arc<Tables> {
    Arc::new(Tables::emit(&maskwright_passes::optimize(module, &Budget::default()).unwrap()))
}

fn from_text(source: &str) -> Arc<Tables> {
    emit(text::parse(source).unwrap())
}

fn from_regex(pattern: &str) -> Arc<Tables> {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = regex::lower(pattern, &mut context).unwrap();
    emit(context.module.finish(start))
}

/// `tokens`, and then an end token.
fn vocabulary(tokens: &[impl AsRef<[u8]>], memo_bytes: usize) -> Arc<Vocabulary> {
    let end = tokens.len();
    Arc::new(Vocabulary::new(tokens, &[end as u32], &[], end + 1, memo_bytes))
}

/// Every single byte, and `count` tokens of up to `longest` pieces.
fn random_tokens(random: &mut fastrand::Rng, pieces: &[&[u8]], count: usize, longest: usize) -> Vec<Vec<u8>> {
    let mut token = || {
        let length = if random.u32(..8) == 0 { random.usize(1..=longest) } else { random.usize(1..=4) };
        let few: Vec<&[u8]> = (0..random.usize(1..=3)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        (0..length).flat_map(|_| few[random.usize(..few.len())]).copied().collect::<Vec<u8>>()
    };
    (0..=u8::MAX).map(|byte| vec![byte]).chain((0..count).map(|_| token())).collect()
}

fn allowed(matcher: &mut Matcher) -> Vec<u32> {
    let mut mask = vec![0xDEAD_BEEF; matcher.vocabulary().mask_words() + 1];
    matcher.fill_mask(&mut mask);
    bits::tokens(&mask).collect()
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

/// How many cases a seeded test runs: `usual`, times `MASKWRIGHT_TEST_SCALE`.
fn cases(usual: u64) -> u64 {
    usual * std::env::var("MASKWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
