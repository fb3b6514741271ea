//! What a compiler keeps between compiles: it stays within its bound, and changes no outcome.

use maskwright::{Compiler, Constraint, ErrorKind, Limits};

/// The saved grammar, or `None` if the compile passed a limit.
fn outcome(compiler: &Compiler, constraint: &Constraint) -> Option<Vec<u8>> {
    let compiled = compiler.compile(constraint).inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Limit));
    compiled.ok().map(|grammar| grammar.to_bytes())
}

#[test]
fn an_outcome_never_depends_on_what_was_compiled_before() {
    let constraints = [
        Constraint::regex("^([ab]*a[ab]{7}|[ab]*)$"),
        Constraint::gbnf("root ::= [a-z]+ \"=\" ([0-9]+ | root)"),
        Constraint::json_schema(
            r#"{"anyOf": [{"type": "string", "pattern": "^a[a-f]{9}", "maxLength": 40}, {"format": "date", "type": "string"},
                {"type": "integer", "minimum": 17, "maximum": 90210, "multipleOf": 7}]}"#,
        ),
    ];
    for constraint in &constraints {
        let shared = Compiler::new().limits(Limits::new().cache_bytes(8 << 20));
        assert!(outcome(&shared, constraint).is_some());
        let mut refusals = 0;
        for work in (10..22).map(|power| 1 << power) {
            let forgetful = outcome(&Compiler::new().limits(Limits::new().work(work).cache_bytes(0)), constraint);
            let warm = shared.clone().limits(Limits::new().work(work).cache_bytes(8 << 20));
            for _ in 0..3 {
                assert_eq!(outcome(&warm, constraint), forgetful, "{constraint:?} within {work}");
            }
            refusals += usize::from(forgetful.is_none());
        }
        assert!((1..12).contains(&refusals), "{constraint:?} was refused {refusals} times");
    }
}

#[test]
fn the_cache_stays_within_its_bound() {
    const BOUND: usize = 200_000;
    let compiler = Compiler::new().limits(Limits::new().cache_bytes(BOUND));
    for maximum in 1000..1100 {
        compiler.compile(&Constraint::json_schema(format!(r#"{{"type": "integer", "maximum": {maximum}}}"#))).unwrap();
        assert!(compiler.cached_bytes() <= BOUND);
    }
    assert!(compiler.cached_bytes() > BOUND / 2);
}

#[test]
fn a_pattern_that_a_schema_repeats_is_paid_for_once() {
    let property =
        |index| format!(r#""p{index}": {{"type": "string", "pattern": "^[ab]*a[ab]{{7}}$", "minLength": {index}}}"#);
    let schema = format!(r#"{{"properties": {{{}}}}}"#, (0..100).map(property).collect::<Vec<_>>().join(","));
    let compiler = Compiler::new().limits(Limits::new().work(2_000_000).cache_bytes(0));
    assert!(outcome(&compiler, &Constraint::json_schema(schema)).is_some());
}

#[test]
fn a_counted_rule_takes_the_same_room_for_any_count() {
    let spellings: [fn(usize) -> Constraint; 2] = [
        |most| Constraint::gbnf(format!("root ::= ch{{0,{most}}} \";\" root?\nch ::= [^;%] | \"%\" [0-9]{{2}}")),
        |most| Constraint::lark(format!("start: ch~0..{most} \";\" start?\nch: /[^;%]/ | \"%\" /[0-9][0-9]/")),
    ];
    for spelling in spellings {
        let [small, large] = [100, 900].map(|most| spelling(most).compile().unwrap());
        assert_eq!(small.to_bytes().len(), large.to_bytes().len());
        let text = |characters: usize| format!(";%20{};", "é".repeat(characters - 1));
        assert!(large.check(text(900).as_bytes()).is_ok() && large.check(text(901).as_bytes()).is_err());
    }
}
