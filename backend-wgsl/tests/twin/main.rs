//! The machine of fixed size against the one that grows: equal while there is room, and then a subset that can finish.

mod reserves;
#[path = "../../../backend-cpu/tests/backend/support.rs"]
mod support;

use std::sync::Arc;

use maskwright_backend_cpu::limit::{Costs, Refusal};
use maskwright_backend_cpu::{Machine, Matcher, Tables, Vocabulary, bits};
use maskwright_backend_wgsl::twin::layout::{ENDLESS, NO_TOKEN, status};
use maskwright_backend_wgsl::twin::{Capacity, FixedMachine, Program, Unfit};
use maskwright_frontend::Context;
use maskwright_frontend::json_schema::{self, JsonSchemaOptions, KeyOrder};
use maskwright_ir::{Budget, random, text};

use self::reserves::{ROOMY, lift_limit, may_keep_more_readings};
use self::support::{allowed, cases, emit, from_text, random_tokens, vocabulary};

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

/// A machine, and beside it a matcher that takes the same tokens.
struct Pair {
    fixed: FixedMachine,
    matcher: Matcher,
    limit: Option<usize>,
    /// A limit on a grammar with registers steers sooner than a matcher's, so the matcher then has none.
    steers_alone: bool,
    /// That came about because the machine kept a reserve for a reading that the matcher had dropped.
    kept_more: bool,
    context: String,
}

impl Pair {
    /// Under a limit of `spare` tokens more than the machine asks for, if that is given and a way to finish is known.
    fn new(
        program: &Arc<Program>,
        mut matcher: Matcher,
        capacity: Capacity,
        spare: Option<usize>,
        context: &str,
    ) -> Self {
        let start = |limit| FixedMachine::new(Arc::clone(program), capacity, limit);
        let fewest = match start(Some(0)) {
            Err(Unfit::Limit(Refusal::Whole(refusal))) => refusal.needed,
            started => started.map(|_| Some(0)).unwrap(),
        };
        let steers_alone = !Costs::with_whole_plans(matcher.tables(), matcher.vocabulary()).is_flat();
        assert_eq!(
            fewest.is_some(),
            Costs::with_whole_plans(matcher.tables(), matcher.vocabulary()).start().floor != ENDLESS
                || matcher.tables().is_unsatisfiable(),
            "{context}"
        );
        let limit = fewest.zip(spare).map(|(fewest, spare)| fewest + spare);
        matcher.limit_tokens(limit.filter(|_| !steers_alone), &Budget::default()).unwrap();
        Self {
            fixed: start(limit).unwrap(),
            matcher,
            limit,
            steers_alone,
            kept_more: false,
            context: format!("{capacity:?} and {context}"),
        }
    }

    fn place(&self) -> String {
        let spell = |&token| self.matcher.vocabulary().spelling(token).escape_ascii().to_string();
        let read: Vec<String> = self.matcher.tokens().iter().map(spell).collect();
        format!("after `{}` within {:?} in {}", read.join("|"), self.limit, self.context)
    }

    /// The allowed tokens that do not end the text.
    fn going_on(&mut self) -> Vec<u32> {
        let mut mask: Vec<u32> = bits::tokens(&self.fixed.allowed_tokens()).collect();
        if mask != allowed(&mut self.matcher) && may_keep_more_readings(&self.fixed, &self.matcher) {
            self.kept_more |= !self.steers_alone && !self.fixed.was_narrowed();
            lift_limit(&mut self.matcher);
            self.steers_alone = true;
        }
        let may_differ = self.fixed.status() & (status::NARROWED | if self.steers_alone { status::STEERED } else { 0 });
        assert!(may_differ != 0 || mask == allowed(&mut self.matcher), "narrowed in silence {}", self.place());
        assert!(!mask.is_empty() || self.matcher.tables().is_unsatisfiable(), "a dead end {}", self.place());
        assert!(!self.fixed.is_complete() || self.matcher.is_complete(), "unsound {}", self.place());
        mask.retain(|token| !self.matcher.vocabulary().end_tokens().contains(token));
        mask
    }

    fn take(&mut self, token: u32) {
        if self.fixed.was_narrowed() && !self.steers_alone {
            // A row with fewer readings keeps less in reserve, so from here on the matcher has no limit.
            lift_limit(&mut self.matcher);
            self.steers_alone = true;
        }
        assert!(self.fixed.step_token(token) && self.matcher.accept_token(token), "{token} {}", self.place());
        assert!(self.limit.is_none_or(|limit| self.matcher.tokens().len() <= limit), "late {}", self.place());
    }

    /// What the machine would cost after `token`.
    fn cost_after(&self, token: u32) -> u32 {
        let mut probe = self.fixed.clone();
        assert!(probe.step_token(token));
        probe.head().cost
    }

    /// Takes up to `steps` tokens, or all that a limit allows, and each time the dearest of a few.
    fn stall(&mut self, steps: usize, random: &mut fastrand::Rng) {
        for _ in 0..self.limit.map_or(steps, |limit| limit + 1) {
            let mask = self.going_on();
            let tried = (0..random.usize(1..6)).filter_map(|_| random.choice(&mask).copied());
            let Some(token) = tried.max_by_key(|&token| self.cost_after(token)) else { break };
            self.take(token);
        }
    }

    /// Takes exits until the text is whole. A mask that is never empty could still go round for ever.
    fn finish(&mut self) {
        for _ in 0..400 {
            let exit = self.fixed.head().exit;
            if exit == NO_TOKEN {
                let may_stop = self.fixed.is_complete() || self.fixed.head().cost == ENDLESS;
                return assert!(may_stop, "no exit {}", self.place());
            }
            assert!(self.going_on().contains(&exit), "{}", self.place());
            self.take(exit);
        }
        panic!("no end {}", self.place());
    }
}

/// How many of `count` random modules narrowed.
fn follow_random_modules(count: u64, capacity: fn(Capacity, &mut fastrand::Rng) -> Capacity) -> u64 {
    let (vocabulary, mut narrowed, mut kept_more) = (digit_vocabulary(), 0, 0);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let module = random::module(&mut |bound| random.u32(..bound));
        let context = format!("seed {seed}:\n{}", text::print(&module));
        let tables = emit(module);
        let program = match Program::new(&tables, &vocabulary) {
            Ok(program) => Arc::new(program),
            // Only a counted rule whose fewest ticks lead back into itself has no cheapest text.
            Err(Unfit::LongRecursion) if context.contains(" count ") => continue,
            Err(unfit) => panic!("{unfit} in {context}"),
        };
        let matcher = Matcher::new(tables, Arc::clone(&vocabulary)).unwrap();
        let capacity = capacity(program.capacity_for_limits(), &mut random);
        let spare = random.bool().then(|| random.usize(..16).saturating_sub(3));
        let mut pair = Pair::new(&program, matcher, capacity, spare, &context);
        pair.stall(16, &mut random);
        narrowed += u64::from(pair.fixed.was_narrowed());
        pair.finish();
        kept_more += u64::from(pair.kept_more);
    }
    assert!(kept_more <= count / 50, "{kept_more} modules kept another reserve than the matcher");
    narrowed
}

#[test]
fn with_room_it_allows_what_the_matcher_does() {
    let narrowed = follow_random_modules(cases(200), |_, _| ROOMY);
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

/// Follows `schema` at the least capacity, and returns how many of its texts narrowed.
fn follow_schema(schema: &str, key_order: KeyOrder, spares: &[Option<usize>]) -> usize {
    let pieces = ["a", "name", " ", "\"", "\":", ",", "{", "}", "[", "]", "1", "0", "\":[", "\":{\"", "null"];
    let tokens = random_tokens(&mut fastrand::Rng::with_seed(2), &pieces.map(str::as_bytes), 200, 6);
    // With few letters, strings end soon.
    let is_kept = |token: &&Vec<u8>| {
        !matches!(token[..], [b'A'..=b'Z' | b'v'..=b'z' | b'#'..=b'+' | b';'..=b'@' | b'\\' | 0x7E..])
    };
    let vocabulary = vocabulary(&tokens.iter().filter(is_kept).collect::<Vec<_>>(), 1 << 22);
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = json_schema::lower(schema, &JsonSchemaOptions::new().key_order(key_order), &mut context).unwrap();
    let tables = emit(context.module.finish(start));
    let program = Arc::new(Program::new(&tables, &vocabulary).unwrap());
    let follow = |&(seed, &spare): &(u64, &Option<usize>)| {
        let (mut random, least) = (fastrand::Rng::with_seed(seed), program.capacity_for_limits());
        let capacity = Capacity { threads: random.u32(1..6), arena: least.arena + random.u32(..30), ..least };
        let matcher = Matcher::new(Arc::clone(&tables), Arc::clone(&vocabulary)).unwrap();
        let mut pair = Pair::new(&program, matcher, capacity, spare, schema);
        pair.stall(100, &mut random);
        pair.finish();
        pair.fixed.was_narrowed()
    };
    (0..cases(spares.len() as u64)).zip(spares.iter().cycle()).filter(follow).count()
}

#[test]
fn every_kind_of_register_finishes_within_a_limit() {
    let object = r##"{"type": "object", "required": ["name", "a"], "properties": {"e": {"type": "integer"},
        "name": {"type": "string", "minLength": 3}, "aa": {"$ref": "#"}, "a": {"type": "array", "items": {"$ref": "#"}}}}"##;
    let distinct =
        |items: &str| format!(r#"{{"type": "array", "items": {items}, "uniqueItems": true, "minItems": 3}}"#);
    let multiple = r#"{"type": "integer", "minimum": 1, "multipleOf": 100003}"#;
    let kinds = [r#"{"type": "string"}"#, r#"{"type": "integer"}"#, r#"{"enum": ["a", "name", 1, 10]}"#].map(distinct);
    let spares = [Some(0), Some(3), Some(30)];
    for schema in kinds.iter().map(String::as_str).chain([multiple]) {
        follow_schema(schema, KeyOrder::Schema, &spares);
        follow_schema(&format!(r#"{{"type": "array", "items": {schema}, "minItems": 2}}"#), KeyOrder::Schema, &spares);
    }
    follow_schema(object, KeyOrder::Schema, &spares);
    follow_schema(object, KeyOrder::Any, &spares);
}

#[test]
fn distinct_keys_that_fill_the_arena_leave_room_for_what_is_still_owed() {
    let keys = r#""type": "object", "minProperties": 4, "propertyNames": {"pattern": "^[a-u]{1,4}$"}"#;
    let values = r#""additionalProperties": {"enum": [0, 1]}"#;
    let required = format!(r#"{{{keys}, {values}, "required": ["name"], "properties": {{"a": {{"const": 0}}}}}}"#);
    let witness = format!(r#"{{{keys}, {values}, "not": {{"additionalProperties": {{"const": 0}}}}}}"#);
    for (schema, key_order) in [(&required, KeyOrder::Any), (&witness, KeyOrder::Schema), (&witness, KeyOrder::Any)] {
        assert!(follow_schema(schema, key_order, &[None, None, Some(80)]) > 0, "{schema}");
    }
}

#[test]
fn distinct_items_that_fill_the_arena_give_way_to_the_one_that_is_owed() {
    let item = "{ begin_item() record_byte() claim(1) }";
    let by_state = format!("start list rule list 0: 'a'..'z' {item} -> 1 '!' {item} -> 2  1: ',' -> 0  2: accept");
    let by_flag = format!(
        "start list rule list 0: 'a'..'z' {item} -> 1 '!' {{ any_clear(0) set(0) }} -> 1
         1: ',' -> 0 '.' {{ all_set(0) }} -> 2
         2: accept"
    );
    for (source, rest) in [(by_state, &b"!"[..]), (by_flag, b"!.")] {
        let mut fixed = cramped(&from_text(&source), 50, None);
        let items = (b'a'..=b'z').position(|item| !(fixed.step_byte(item) && fixed.step_byte(b','))).unwrap();
        assert!((8..12).contains(&items) && fixed.was_narrowed(), "{items}");
        assert!(rest.iter().all(|&byte| fixed.step_byte(byte)) && fixed.is_complete());
    }
}

#[test]
fn the_token_that_a_limit_counts_on_is_allowed_when_one_thread_would_miss_it() {
    // The first callee is cheaper by itself, but only the second reads the token that spells a whole text.
    let tables = from_text(
        "start text rule text 0: call short -> 1 call long -> 1  1: '.' -> 2  2: accept
         leaf short 0: 'a' -> 1  1: 'x' -> 2  2: 'y' -> 3  3: 'z' -> 4  4: accept
         leaf long 0: 'a' -> 1  1: 'b' -> 2  2: 'c' -> 3  3: 'd' -> 4  4: accept",
    );
    let vocabulary = vocabulary(&["a", "b", "c", "d", "x", "y", "z", ".", "axyz", "abcd."], 1 << 20);
    let program = Arc::new(Program::new(&tables, &vocabulary).unwrap());
    let mut fixed = FixedMachine::new(Arc::clone(&program), program.least_capacity(), Some(1)).unwrap();
    assert_eq!(Vec::from_iter(bits::tokens(&fixed.allowed_tokens())), [9]);
    assert!(fixed.step_token(9) && fixed.is_complete() && fixed.was_narrowed());
}

#[test]
fn nesting_stops_at_a_full_arena_and_the_text_can_still_close() {
    let tables = from_text(NESTED_LISTS);
    let (mut fixed, mut machine) = (cramped(&tables, 120, None), Machine::new(tables));
    let depth = (0..1000).take_while(|_| fixed.step_byte(b'[') && machine.step_byte(b'[')).count();
    assert!((10..20).contains(&depth) && fixed.was_narrowed(), "{depth}");
    // A comma commits to one more list, which the arena must still hold.
    for &byte in [&b"],[]"[..], &b"]".repeat(depth - 1)].concat().iter() {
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
fn a_capacity_below_the_headroom_is_refused_with_what_it_takes() {
    let program = Arc::new(Program::new(&from_text(NESTED_LISTS), &byte_vocabulary()).unwrap());
    let needed = program.least_capacity();
    let refusal = FixedMachine::new(program, Capacity { arena: needed.arena - 1, ..needed }, None).unwrap_err();
    assert_eq!(refusal, Unfit::Capacity { needed });
}

#[test]
fn limited_parts_and_the_reserve_are_those_of_the_matcher() {
    let vocabulary = vocabulary(&["a", "b", "ab", ".", "a.", ".a", "b.b", "!", "a!", "x", "y", "yy"], 1 << 20);
    let part = "rule part 0: call word { within(3) } -> 1  1: accept
        leaf word 0: 'a'..'k' -> 1  1: accept 'a'..'k' -> 1";
    for main in [
        "0: call part -> 1  1: accept '.' -> 0",
        "0: call part -> 1  1: 'b' -> 1 '!' -> 2  2: accept",
        "0: call word -> 1  1: '.' -> 2  2: 'x' -> 7 'y' -> 3  3: 'y' -> 4  4: 'x' -> 5  5: 'y' -> 6  6: '!' -> 7  7: accept",
    ] {
        let tables = from_text(&format!("start main rule main {main} {part}"));
        let program = Arc::new(Program::new(&tables, &vocabulary).unwrap());
        for seed in 0..40 {
            let matcher = Matcher::new(Arc::clone(&tables), Arc::clone(&vocabulary)).unwrap();
            let spare = (seed % 4 != 0).then_some(seed as usize % 14);
            let mut pair = Pair::new(&program, matcher, Capacity::default(), spare, main);
            pair.stall(20, &mut fastrand::Rng::with_seed(seed));
            assert!(!pair.fixed.was_narrowed() && !pair.steers_alone);
            pair.finish();
        }
    }
}

#[test]
fn what_one_thread_takes_alone_is_allowed_when_all_together_overflow() {
    // After `a`, the cheaper reading forks at `b` into more threads than there is room for, and none of them takes `c`.
    let tables = from_text(
        "start text rule text 0: call forking -> 1 call plain -> 1  1: accept
         rule forking 0: 'a' -> 1  1: call x -> 2 call y -> 2 call z -> 2  2: accept
         leaf x 0: 'b' -> 1  1: 'x' -> 2  2: accept
         leaf y 0: 'b' -> 1  1: 'y' -> 2  2: accept
         leaf z 0: 'b' -> 1  1: 'z' -> 2  2: accept
         leaf plain 0: 'a' -> 1  1: 'b' -> 2  2: 'c' -> 3  3: 'd' -> 4  4: 'e' -> 5  5: accept",
    );
    let mut fixed = cramped(&tables, 200, None);
    assert!(fixed.step_byte(b'a') && !fixed.was_narrowed());
    assert!(fixed.step_bytes(b"bcde") && fixed.is_complete() && fixed.was_narrowed());
}
