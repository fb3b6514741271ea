//! What these tests share with those of the shader's twin.

use std::sync::Arc;

use maskwright_backend_cpu::{Matcher, Tables, Vocabulary, bits};
use maskwright_ir::{Budget, Module, text};

pub fn emit(module: Module) -> Arc<Tables> {
    Arc::new(Tables::emit(&maskwright_passes::optimize(module, &Budget::default()).unwrap()))
}

pub fn from_text(source: &str) -> Arc<Tables> {
    emit(text::parse(source).unwrap())
}

/// `tokens`, and then an end token.
pub fn vocabulary(tokens: &[impl AsRef<[u8]>], memo_bytes: usize) -> Arc<Vocabulary> {
    let end = tokens.len();
    Arc::new(Vocabulary::new(tokens, &[end as u32], &[], end + 1, memo_bytes))
}

/// Every single byte, and `count` tokens of up to `longest` pieces.
pub fn random_tokens(random: &mut fastrand::Rng, pieces: &[&[u8]], count: usize, longest: usize) -> Vec<Vec<u8>> {
    let mut token = || {
        let length = if random.u32(..8) == 0 { random.usize(1..=longest) } else { random.usize(1..=4) };
        let few: Vec<&[u8]> = (0..random.usize(1..=3)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        (0..length).flat_map(|_| few[random.usize(..few.len())]).copied().collect::<Vec<u8>>()
    };
    (0..=u8::MAX).map(|byte| vec![byte]).chain((0..count).map(|_| token())).collect()
}

pub fn allowed(matcher: &mut Matcher) -> Vec<u32> {
    let mut mask = vec![0xDEAD_BEEF; matcher.vocabulary().mask_words() + 1];
    matcher.fill_mask(&mut mask);
    bits::tokens(&mask).collect()
}

/// How many cases a seeded test runs: `usual`, times `MASKWRIGHT_TEST_SCALE`.
pub fn cases(usual: u64) -> u64 {
    usual * std::env::var("MASKWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
