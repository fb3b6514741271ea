//! Random walks that several properties share.

use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{Grammar, Matcher, MatcherError, Vocabulary, VocabularyOptions};
use maskwright_backend_cpu::bits;
use maskwright_ir::ByteSet;

use crate::generate::tokens::{self, END};

/// One vocabulary for the whole run, whose memo carries over from input to input as a server's does.
pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::new(tokens::cut_from(&[], 300, &mut Rng::with_seed(0)), VocabularyOptions::new().eos([END])).unwrap()
});

/// One of `allowed`. Each run of bytes is as likely as another, so a lone delimiter is not lost among letters.
pub fn some_byte(allowed: ByteSet, rng: &mut Rng) -> Option<u8> {
    let plain = allowed & ByteSet::range(b' ', b'~');
    let among = if plain.is_empty() || rng.u32(..8) == 0 { allowed } else { plain };
    let quote = (among.contains(b'"') && rng.u32(..4) == 0).then_some(b'"');
    quote.or_else(|| rng.choice(among.ranges().collect::<Vec<_>>()).map(|(low, high)| rng.u8(low..=high)))
}

/// One of `allowed` other than the end token: as often a single byte, which stops in more states, as a longer token.
pub fn some_token(allowed: &[u32], rng: &mut Rng) -> Option<u32> {
    let bytes: ByteSet = allowed.iter().filter_map(|&token| u8::try_from(token).ok()).collect();
    let longer = &allowed[allowed.partition_point(|&token| token <= END)..];
    rng.choice(longer)
        .copied()
        .filter(|_| bytes.is_empty() || rng.bool())
        .or_else(|| some_byte(bytes, rng).map(u32::from))
}

/// The tokens of the matcher's mask.
pub fn allowed(matcher: &mut Matcher) -> Vec<u32> {
    let mut mask = vec![u32::MAX; matcher.vocabulary().bitmask_words()];
    matcher.fill_bitmask(&mut mask).unwrap();
    bits::tokens(&mask).collect()
}

/// The text so far, for a message.
pub fn text_of(matcher: &Matcher) -> String {
    matcher.vocabulary().decode(matcher.tokens()).escape_ascii().to_string()
}

/// Takes up to `steps` random tokens. Each mask must equal trying every token, and must not be empty.
pub fn checked_walk(grammar: &Grammar, steps: usize, rng: &mut Rng) {
    let Ok(mut matcher) = Matcher::new(grammar, &VOCABULARY) else { return };
    for _ in 0..steps {
        let mask = allowed(&mut matcher);
        let tried: Vec<u32> = (0..VOCABULARY.size() as u32).filter(|&token| matcher.allows_token(token)).collect();
        assert_eq!(mask, tried, "the mask after `{}`", text_of(&matcher));
        assert_eq!(mask.is_empty(), grammar.is_unsatisfiable(), "the mask after `{}`", text_of(&matcher));
        let Some(token) = some_token(&mask, rng) else { return };
        assert!(matcher.accept_token(token));
    }
}

/// A random text under a limit a little above the fewest tokens, unless those are many. The masks must allow nothing
/// that is refused without a limit, and must close the text in time.
pub fn closed_in_time(grammar: &Grammar, rng: &mut Rng) -> Option<Vec<u8>> {
    let fewest = match Matcher::with_max_tokens(grammar, &VOCABULARY, 0) {
        Ok(_) => 0,
        Err(MatcherError::TooFewTokens { needed, .. }) => needed.filter(|&needed| needed < 50)?,
        Err(_) => return None,
    };
    let limit = fewest + rng.usize(..12);
    let mut matcher =
        Matcher::with_max_tokens(grammar, &VOCABULARY, limit).expect("the limit is no less than asked for");
    let mut unlimited = Matcher::new(grammar, &VOCABULARY).unwrap();
    while let Some(token) = some_token(&allowed(&mut matcher), rng) {
        assert!(
            matcher.accept_token(token) && unlimited.accept_token(token),
            "token {token} after `{}`",
            text_of(&unlimited)
        );
        assert!(matcher.tokens().len() <= limit, "`{}` passes {limit} tokens", text_of(&matcher));
    }
    assert!(unlimited.is_complete(), "`{}` is left open under {limit} tokens", text_of(&matcher));
    Some(VOCABULARY.decode(matcher.tokens()))
}
