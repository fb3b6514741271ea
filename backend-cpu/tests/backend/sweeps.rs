//! Grammars with many readings: their masks are exact, their threads few, and past the bound on work they narrow.

use std::sync::Arc;

use maskwright_backend_cpu::{Machine, Matcher, Vocabulary};
use maskwright_ir::{Budget, random, text};

use crate::{allowed, cases, emit, from_regex, from_text, random_tokens, vocabulary, walk};

/// Any letter may end a word, and a word may end a group, three rules up. The counts keep the passes from inlining.
const WORDS: &str = "start list
    rule list count 1..900  0: call item tick -> 1  1: accept  call item tick -> 1  0x20 -> 0
    rule item count 1..800  0: call word tick -> 1  '(' -> 2  1: accept  call word tick -> 1  2: call list tick -> 3  3: ')' -> 1
    leaf word  0: 'a'..'z' -> 1  1: accept 'a'..'z' -> 1";

/// Each `a` opens a rule or closes one, so the readings of a text grow with it.
const MIRRORS: &str = "start s
    rule s  0: 'a' -> 1  'b' -> 3  1: accept call s -> 2  2: 'a' -> 3  call s -> 2  3: accept";

fn tokens(pieces: &[&[u8]], count: usize) -> Vec<Vec<u8>> {
    random_tokens(&mut fastrand::Rng::with_seed(1), pieces, count, 12)
}

fn unbounded(tokens: &[Vec<u8>]) -> Vocabulary {
    Vocabulary::new(tokens, &[tokens.len() as u32], &[], tokens.len() + 1, 1 << 26)
}

#[test]
fn sweeps_of_random_modules_equal_trying_every_token() {
    let vocabulary = Arc::new(unbounded(&tokens(&[b"0", b"1", b"2", b"3", b"4", b"5"], 300)).without_splits());
    for seed in 0..cases(400) {
        let mut random = fastrand::Rng::with_seed(seed);
        let module = random::module(&mut |bound| random.u32(..bound));
        let mut matcher = Matcher::new(emit(module.clone()), vocabulary.clone()).unwrap();
        walk(&mut matcher, &mut random, 8, &|| format!("seed {seed}:\n{}", text::print(&module)));
    }
}

#[test]
fn masks_of_tangled_grammars_equal_trying_every_token() {
    let tokens = tokens(&[b"a", b"b", b"k", b"z", b"ab", b" ", b" ", b"(", b")", b"\n", b"\xC3\xA9", b"\xC3"], 3000);
    // Here a word may be followed by a foreign character, but only from three rules up.
    let closed_by_foreign = from_text(&WORDS.replace("')' -> 1", "0xC3 -> 4  4: 0xA9 -> 1").replace("'('", "'k'"));
    let grammars =
        [from_text(WORDS), closed_by_foreign, from_regex(r"(.{1,20}\n?){1,30}"), from_regex(r"([a-z]{2,9} ?){3,40}\)")];
    for vocabulary in [unbounded(&tokens), unbounded(&tokens).without_splits()].map(Arc::new) {
        for (seed, tables) in (0..cases(8)).zip(grammars.iter().cycle()) {
            let mut matcher = Matcher::new(tables.clone(), vocabulary.clone()).unwrap();
            walk(&mut matcher, &mut fastrand::Rng::with_seed(seed), 8, &|| format!("seed {seed}"));
        }
    }
}

#[test]
fn tokens_may_close_more_rules_than_a_cut_keeps() {
    let vocabulary = Arc::new(unbounded(&tokens(&[b")", b"))", b"a", b"("], 1500)).without_splits());
    for depth in [2, 5, 11] {
        let mut matcher = Matcher::new(from_text(WORDS), vocabulary.clone()).unwrap();
        assert!((0..depth).map(|_| b'(').chain(*b"a").all(|byte| matcher.accept_token(byte.into())));
        walk(&mut matcher, &mut fastrand::Rng::with_seed(0), 1, &|| format!("depth {depth}"));
    }
}

#[test]
fn a_byte_takes_no_more_work_as_the_text_grows() {
    for tables in [
        from_text(WORDS),
        from_regex(r"(.{1,300}\n?){1,200}"),
        from_regex(r"(.{1,80}\n?){1,20}"),
        from_regex(r"([a-z]{1,280} ?){5,500}"),
    ] {
        let mut machine = Machine::new(tables);
        assert!(machine.step_bytes(&[b'a'; 300]));
        let before = machine.work();
        assert!(machine.step_byte(b'a'));
        assert!(machine.threads().len() <= 4 && machine.work() - before < 100, "{:?}", machine.threads());
    }
}

#[test]
fn a_mask_that_comes_again_is_remembered() {
    let vocabulary = vocabulary(&tokens(&[b"a", b"b", b"k", b"z", b" ", b"(", b")"], 6000), 1 << 26);
    let mut matcher = Matcher::new(from_text(WORDS), vocabulary).unwrap();
    let mut step = || {
        allowed(&mut matcher);
        assert!(matcher.accept_token(b'a'.into()));
        matcher.step_work()
    };
    let work: Vec<u64> = (0..12).map(|_| step()).collect();
    assert!(work[0] > 1000 && work[11] < 200, "{work:?}");
}

#[test]
fn past_its_bound_a_matcher_narrows_and_stays_sound_and_live() {
    let (tables, tokens) = (from_text(MIRRORS), tokens(&[b"a", b"a", b"b"], 200));
    for (bound, max_tokens) in [(0, None), (2_000, None), (2_000, Some(60)), (20_000, None)] {
        let vocabulary = Arc::new(unbounded(&tokens).with_step_work(bound));
        let (mut matcher, mut exact) =
            (Matcher::new(tables.clone(), vocabulary.clone()).unwrap(), Machine::new(tables.clone()));
        max_tokens.inspect(|&most| matcher.limit_tokens(Some(most), &Budget::default()).unwrap());
        let mut random = fastrand::Rng::with_seed(bound);
        for _ in 0..40 {
            let mask = allowed(&mut matcher);
            assert!(!mask.is_empty() && (exact.is_complete() || !matcher.is_complete()));
            assert!(mask.iter().all(|&token| matcher.allows_token(token)));
            let all_a = |token: &u32| vocabulary.spelling(*token).iter().all(|&byte| byte == b'a');
            let going_on: Vec<u32> =
                mask.into_iter().filter(|&token| (1..4).contains(&vocabulary.spelling(token).len())).collect();
            let token = random.choice(going_on.iter().copied().filter(all_a).collect::<Vec<_>>());
            let Some(token) = token.or(going_on.first().copied()) else { break };
            assert!(matcher.accept_token(token) && exact.step_bytes(vocabulary.spelling(token)));
        }
        assert!(matcher.has_narrowed(), "under {bound}");
        matcher.reset();
        assert!(!matcher.has_narrowed());
    }
}
