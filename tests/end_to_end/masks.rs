//! The fast mask equals the reference matcher tried on every token, along random walks through random grammars.
//!
//! One vocabulary serves all the grammars of a kind, so what its memo learns from one is tested on the next.

use fastrand::Rng;
use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions};
use maskwright_ir::reference;

use crate::sources::{self, Source};
use crate::support::{END, allowed, rounds, vocabulary_with};

const STEPS: usize = 14;

/// A tenth of its tokens begin or end inside a character, and a few have twins.
pub fn random_vocabulary(random: &mut Rng, tokens: usize) -> Vocabulary {
    let mut token = |_| {
        let bytes = sources::text(random, 1..5).into_bytes();
        let (start, end) = (random.usize(..bytes.len()), random.usize(1..=bytes.len()));
        match random.u32(..20) {
            0 => bytes[start..].to_vec(),
            1 => bytes[..end].to_vec(),
            _ => bytes,
        }
    };
    let size = END as usize + tokens + 70;
    vocabulary_with((0..tokens).map(&mut token), VocabularyOptions::new().special([END + 1]).size(size))
}

fn expected(reference: &mut reference::Matcher<'_>, vocabulary: &Vocabulary) -> Vec<u32> {
    let mut is_allowed = |token: u32| match vocabulary.token(token).unwrap() {
        _ if token == END => reference.matches(b""),
        bytes => !bytes.is_empty() && !vocabulary.is_special(token) && reference.is_live(bytes),
    };
    (0..vocabulary.size() as u32).filter(|&token| is_allowed(token)).collect()
}

fn walk(source: &Source, grammar: &Grammar, vocabulary: &Vocabulary, random: &mut Rng) {
    let module = source.module();
    let (mut reference, mut matcher) = (reference::Matcher::new(&module), Matcher::new(grammar, vocabulary).unwrap());
    for _ in 0..STEPS {
        let (fast, slow) = (allowed(&mut matcher), expected(&mut reference, vocabulary));
        let show = |tokens: &[u32]| vocabulary.decode(tokens).escape_ascii().to_string();
        let differing = fast.iter().chain(&slow).find(|token| fast.contains(token) != slow.contains(token));
        if let Some(&token) = (fast != slow).then_some(differing).flatten() {
            let (text, verdict) = (show(matcher.tokens()), fast.contains(&token));
            panic!("after {text:?}, the mask says {verdict} of token {token}, {:?}, under {source:?}", show(&[token]));
        }
        assert!(
            !fast.is_empty() || grammar.is_unsatisfiable(),
            "{:?} is a dead end: {source:?}",
            show(matcher.tokens())
        );

        // Most tokens stay inside a string or in whitespace, so favour those that do not.
        let is_structural =
            |token: &u32| vocabulary.token(*token).unwrap().iter().any(|byte| b"\"{}[],:".contains(byte));
        let ordinary = || fast.iter().copied().filter(|&token| token != END);
        let structural = random.choice(ordinary().filter(is_structural).collect::<Vec<_>>()).filter(|_| random.bool());
        let Some(token) = structural.or_else(|| random.choice(ordinary().collect::<Vec<_>>())) else { return };
        assert!(matcher.accept_token(token));
        assert!(vocabulary.token(token).unwrap().iter().all(|&byte| reference.step(byte)));
    }
}

fn check(random_source: fn(&mut Rng) -> Source, usual_rounds: u64) {
    let vocabulary = random_vocabulary(&mut Rng::with_seed(0), 700);
    let mut refused = 0;
    for seed in 0..rounds(usual_rounds) {
        let mut random = Rng::with_seed(seed);
        let source = random_source(&mut random);
        match source.constraint().compile() {
            Ok(grammar) => walk(&source, &Grammar::from_bytes(&grammar.to_bytes()).unwrap(), &vocabulary, &mut random),
            Err(_) => refused += 1,
        }
    }
    assert!(refused * 5 <= rounds(usual_rounds), "{refused} sources were refused, so too few were tested");
}

#[test]
fn schemas() {
    check(Source::random_schema, 150);
}

#[test]
fn choices() {
    check(Source::random_choice, 50);
}

#[test]
fn regexes() {
    check(Source::random_regex, 150);
}

#[test]
fn lark_grammars() {
    check(Source::random_lark, 100);
}
