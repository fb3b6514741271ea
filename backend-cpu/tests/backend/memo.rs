use std::num::NonZeroUsize;

use maskwright_backend_cpu::Matcher;

use crate::{allowed, from_regex, from_text, random_tokens, vocabulary, walk};

fn tokens() -> Vec<Vec<u8>> {
    random_tokens(&mut fastrand::Rng::with_seed(1), &[b"a", b"b", b"k", b"z", b"0", b" ", b"(", b")"], 2000, 12)
}

#[test]
fn threads_get_right_masks_from_a_memo_that_keeps_overflowing() {
    const LIMIT: usize = 40_000;
    let (vocabulary, shared) = (vocabulary(&tokens(), LIMIT), from_regex("[a-z0]{1,90}"));
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let (vocabulary, shared) = (&vocabulary, &shared);
            scope.spawn(move || {
                for bound in 1..30 {
                    for tables in [shared.clone(), from_regex(&format!("[a-z ]{{0,{bound}}}0"))] {
                        let mut matcher = Matcher::new(tables, vocabulary.clone()).unwrap();
                        walk(&mut matcher, &mut fastrand::Rng::with_seed(seed + bound), 4, &|| {
                            format!("bound {bound}")
                        });
                    }
                }
            });
        }
    });
    assert!(vocabulary.memo_bytes() <= LIMIT);
}

#[test]
fn a_dropped_grammar_gives_its_memory_back_and_leaves_its_leaves() {
    let vocabulary = vocabulary(&tokens(), 1 << 26);
    let use_once = || {
        allowed(&mut Matcher::new(from_regex("[a-z]+0"), vocabulary.clone()).unwrap());
        vocabulary.memo_bytes()
    };
    let after_first = use_once();
    assert!(after_first > 0);
    assert_eq!(use_once(), after_first);
}

#[test]
fn after_a_warm_up_masks_need_nothing_new() {
    let tables = from_text(
        "start call
         rule call 0: call word -> 1  1: '(' -> 2  2: call word -> 3  3: ')' -> 4  4: accept
         leaf word 0: 'a'..'z' -> 1  1: accept 'a'..'z' -> 1",
    );
    let vocabulary = vocabulary(&tokens(), 1 << 26);
    let mut matcher = Matcher::new(tables, vocabulary.clone()).unwrap();
    matcher.warm_up(NonZeroUsize::new(2).unwrap()).unwrap();
    let warm = vocabulary.memo_bytes();
    for byte in *b"ab(k)" {
        assert!(!allowed(&mut matcher).is_empty() && matcher.accept_token(byte.into()));
    }
    assert_eq!(vocabulary.memo_bytes(), warm);
}
