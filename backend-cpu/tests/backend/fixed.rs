//! The machine of fixed size against the one that grows: equal while there is room, and then a subset that can finish.

use std::sync::Arc;

use maskwright_backend_cpu::fixed::layout::ENDLESS;
use maskwright_backend_cpu::fixed::{Capacity, FixedMachine, Program, Unfit};
use maskwright_backend_cpu::{Machine, Matcher, Tables, Vocabulary, bits};
use maskwright_ir::{random, text};

use crate::{allowed, cases, emit, from_text, random_tokens, vocabulary};

const NESTED_LISTS: &str = "start list rule list 0: '[' -> 1
    1: ']' -> 3 call list -> 2
    2: ']' -> 3 ',' -> 4
    3: accept
    4: call list -> 2";

fn digit_vocabulary() -> Arc<Vocabulary> {
    let pieces: [&[u8]; 6] = [b"0", b"1", b"2", b"3", b"01", b"7"];
    let tokens = random_tokens(&mut fastrand::Rng::with_seed(1), &pieces, 40, 9);
    vocabulary(&tokens.into_iter().filter(|token| token[0].is_ascii_digit()).collect::<Vec<_>>(), 1 << 20)
}

fn byte_vocabulary() -> Arc<Vocabulary> {
    vocabulary(&(0..=u8::MAX).map(|byte| [byte]).collect::<Vec<_>>(), 1 << 20)
}

/// A machine with `spare` words more than the grammar needs.
fn cramped(tables: &Arc<Tables>, spare: u32, max_tokens: Option<usize>) -> FixedMachine {
    let program = Arc::new(Program::new(tables, &byte_vocabulary()).unwrap());
    let least = program.least_capacity();
    FixedMachine::new(program, Capacity { threads: 4, arena: least.arena + spare, ..least }, max_tokens).unwrap()
}

/// Takes random tokens, and returns whether the machine narrowed.
fn follow(fixed: &mut FixedMachine, matcher: &mut Matcher, random: &mut fastrand::Rng, context: &str) -> bool {
    let vocabulary = Arc::clone(matcher.vocabulary());
    for _ in 0..20 {
        let mask: Vec<u32> = bits::tokens(&fixed.allowed_tokens(&vocabulary)).collect();
        let place = format!("after {:?} in {context}", matcher.tokens());
        assert!(fixed.was_narrowed() || mask == allowed(matcher), "narrowed in silence {place}");
        // The cheapest path, byte by byte, need not be that of the token which a limit counts on.
        let may_miss_limit = fixed.was_narrowed() && fixed.head().tokens_left != ENDLESS;
        assert!(!mask.is_empty() || may_miss_limit || matcher.tables().is_unsatisfiable(), "a dead end {place}");
        assert!(!fixed.is_complete() || matcher.is_complete(), "unsound {place}");
        let going_on = mask.into_iter().filter(|token| !vocabulary.end_tokens().contains(token));
        let Some(token) = random.choice(going_on.collect::<Vec<_>>()) else { break };
        assert!(fixed.step_token(&vocabulary, token) && matcher.accept_token(token), "{place}");
    }
    fixed.was_narrowed()
}

/// How many of `count` random modules narrowed.
fn follow_random_modules(count: u64, capacity: fn(Capacity, &mut fastrand::Rng) -> Capacity) -> u64 {
    let (vocabulary, mut narrowed) = (digit_vocabulary(), 0);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let module = random::module(&mut |bound| random.u32(..bound));
        let context = format!("seed {seed}:\n{}", text::print(&module));
        let tables = emit(module);
        let mut matcher = Matcher::new(Arc::clone(&tables), Arc::clone(&vocabulary)).unwrap();
        let program = match Program::new(&tables, &vocabulary) {
            Ok(program) => Arc::new(program),
            // Only a counted rule whose fewest ticks lead back into itself has no cheapest text.
            Err(Unfit::LongRecursion) if context.contains(" count ") => continue,
            Err(unfit) => panic!("{unfit} in {context}"),
        };
        let capacity = capacity(program.least_capacity(), &mut random);
        let limit = matcher.tokens_to_finish().filter(|_| random.bool()).map(|fewest| fewest + random.usize(..12));
        let mut fixed = match FixedMachine::new(Arc::clone(&program), capacity, limit) {
            Err(Unfit::LimitWithRegisters) => FixedMachine::new(program, capacity, None).unwrap(),
            made => {
                limit.inspect(|&limit| matcher.limit_tokens(limit).unwrap());
                made.unwrap()
            }
        };
        narrowed += u64::from(follow(&mut fixed, &mut matcher, &mut random, &context));
    }
    narrowed
}

#[test]
fn with_room_it_allows_what_the_matcher_does() {
    let narrowed = follow_random_modules(cases(200), |_, _| Capacity::default());
    assert!(narrowed <= cases(200) / 2, "{narrowed} modules narrowed");
}

#[test]
fn without_room_it_allows_less_but_never_nothing() {
    let tight = |least: Capacity, random: &mut fastrand::Rng| Capacity {
        threads: random.u32(1..6),
        arena: least.arena + random.u32(..40),
        step: least.step,
    };
    let narrowed = follow_random_modules(cases(400), tight);
    assert!(narrowed >= cases(400) / 10, "only {narrowed} modules narrowed");
}

#[test]
fn nesting_stops_at_a_full_arena_and_the_text_can_still_close() {
    let tables = from_text(NESTED_LISTS);
    let (mut fixed, mut machine) = (cramped(&tables, 100, None), Machine::new(tables));
    let depth = (0..1000).take_while(|_| fixed.step_byte(b'[') && machine.step_byte(b'[')).count();
    assert!((10..20).contains(&depth) && fixed.was_narrowed(), "{depth}");
    // A comma commits to one more list, which the arena must still hold.
    for &byte in [&b"],[],[]"[..], &b"]".repeat(depth - 1)].concat().iter() {
        assert!(!fixed.is_complete() && fixed.step_byte(byte) && machine.step_byte(byte));
    }
    assert!(fixed.is_complete() && machine.is_complete() && fixed.allowed_bytes().is_empty());
}

#[test]
fn a_limit_holds_at_a_full_arena() {
    let tables = from_text(NESTED_LISTS);
    for limit in 2..60 {
        let mut fixed = cramped(&tables, 50, Some(limit));
        let mut stall = || b"[,]".iter().any(|&byte| fixed.step_byte(byte));
        let taken = (0..100).take_while(|_| stall()).count();
        assert!(fixed.is_complete() && taken <= limit, "{taken} of {limit}");
    }
}

#[test]
fn a_long_text_reuses_the_arena() {
    let mut fixed = cramped(&from_text(NESTED_LISTS), 40, None);
    assert!(fixed.step_byte(b'['));
    assert!((0..1000).all(|_| fixed.step_bytes(b"[[]],")) && fixed.step_bytes(b"[]]"));
    assert!(fixed.is_complete() && !fixed.was_narrowed());
}

#[test]
fn distinct_items_stop_at_a_full_arena_and_the_list_can_still_close() {
    let tables = from_text(
        "start list rule list 0: 'a'..'z' { begin_item() record_byte() claim(1) } -> 1
         1: ',' -> 0 '.' -> 2
         2: accept",
    );
    let mut fixed = cramped(&tables, 50, None);
    let items = (b'a'..=b'z').position(|item| !(fixed.step_byte(item) && fixed.step_byte(b','))).unwrap();
    assert!((8..12).contains(&items) && fixed.was_narrowed(), "{items}");
    assert!(fixed.step_byte(b'.') && fixed.is_complete());
}

#[test]
fn a_capacity_below_the_reserve_is_refused_with_what_it_takes() {
    let program = Arc::new(Program::new(&from_text(NESTED_LISTS), &byte_vocabulary()).unwrap());
    let needed = program.least_capacity();
    let refusal = FixedMachine::new(program, Capacity { arena: needed.arena - 1, ..needed }, None).unwrap_err();
    assert_eq!(refusal, Unfit::Capacity { needed });
}
