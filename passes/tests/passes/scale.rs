//! Large and hostile modules take a small stack, and work in proportion to their size.

use std::fmt::Write;

use maskwright_ir::reference::Matcher;
use maskwright_ir::{Analyzed, Budget, Exceeded, Limits, Statistics, text};

/// Optimizes `rules`, which start at `r0`, on a small stack. Also returns the work spent.
fn optimize(rules: &str) -> (Analyzed, u64) {
    let module = text::parse(&format!("start r0\n{rules}")).unwrap();
    let run = || {
        let budget = Budget::default();
        (maskwright_passes::optimize(module, &budget).unwrap(), budget.spent())
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap()
}

fn repeated(count: usize, part: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| part(index, index + 1) + "\n").collect()
}

/// Optimizes the module at two sizes, and returns the larger.
fn assert_nearly_linear(rules: impl Fn(usize) -> String) -> Analyzed {
    let ((_, small), (analyzed, large)) = (optimize(&rules(1_000)), optimize(&rules(4_000)));
    assert!(large < 6 * small, "four times the size took {large} units of work in place of {small}");
    analyzed
}

#[test]
fn a_chain_of_aliases_becomes_one_rule() {
    let analyzed = assert_nearly_linear(|count| {
        repeated(count, |at, next| format!("rule r{at} 0: call r{next} -> 1 1: accept"))
            + &format!("rule r{count} 0: 'a' -> 1 1: accept")
    });
    assert_eq!(analyzed.module().rules.len(), 1);
}

#[test]
fn a_chain_of_nullable_and_counted_rules_is_linear() {
    let analyzed = assert_nearly_linear(|count| {
        repeated(count, |at, next| format!("rule r{at} count 0..2 0: 'a' tick -> 0 call r{next} -> 1 1: accept"))
            + &format!("rule r{count} 0: accept")
    });
    assert_eq!(analyzed.module().rules.len(), 4_000);
}

#[test]
fn a_long_cycle_of_left_calls_is_linear() {
    let analyzed = assert_nearly_linear(|count| {
        repeated(count, |at, next| format!("rule r{at} 0: call r{next} -> 1 1: 'b' -> 2 2: accept"))
            + &format!("rule r{count} 0: call r0 -> 1 'a' -> 1 1: accept")
    });
    assert_eq!(Statistics::of(&analyzed).states, 4_002);
}

#[test]
fn a_long_loop_minimizes_in_nearly_linear_time() {
    let analyzed = assert_nearly_linear(|count| {
        let accept = |at| if at % (count / 2) == 0 { "accept" } else { "" };
        "rule r0\n".to_owned() + &repeated(count, |at, next| format!("{at}: {} 'a' -> {}", accept(at), next % count))
    });
    assert_eq!(Statistics::of(&analyzed).states, 2_000);
}

#[test]
fn a_union_of_two_hundred_tools_has_no_fork() {
    let mut rules = "rule r0 0:\n".to_owned() + &repeated(200, |_, tool| format!("call r{tool} -> 1")) + "1: accept\n";
    rules += "leaf space count 0..64 0: accept 0x20 tick -> 0\n";
    for tool in 1..=200 {
        let spelling = format!("{{_\"name\"_:_\"tool{tool}\"_,_\"argument{tool}\":1_}}");
        writeln!(rules, "rule r{tool}").unwrap();
        for (at, character) in spelling.chars().enumerate() {
            let symbol = if character == '_' { "call space".to_owned() } else { format!("'{character}'") };
            writeln!(rules, "{at}: {symbol} -> {}", at + 1).unwrap();
        }
        writeln!(rules, "{}: accept", spelling.len()).unwrap();
    }
    let (analyzed, _) = optimize(&rules);
    assert_eq!(Statistics::of(&analyzed).forks, 0);
    let mut matcher = Matcher::new(analyzed.module());
    assert!(matcher.matches(br#"{ "name": "tool137","argument137":1}"#));
    assert!(!matcher.is_live(br#"{ "name": "tool137","argument138"#));
}

#[test]
fn recursive_ambiguity_stays_small() {
    let (analyzed, _) = optimize(
        "rule r0 0: call r1 -> 1 call r2 -> 1 'x' -> 1 1: accept
         rule r1 0: '(' -> 1 1: call r1 -> 2 call r2 -> 2 call r0 -> 2 2: ')' -> 3 3: accept
         rule r2 0: '(' -> 1 1: call r1 -> 2 call r2 -> 2 call r0 -> 2 2: ']' -> 3 3: accept",
    );
    assert!(Statistics::of(&analyzed).states < 500, "{}", Statistics::of(&analyzed));
    assert!(Matcher::new(analyzed.module()).matches(b"((((((x])]])]"));
}

#[test]
fn an_exponential_subset_construction_keeps_its_fork() {
    let tail = repeated(40, |_, at| format!("{at}: 'a'..'b' -> {}", at + 1));
    let (analyzed, _) = optimize(&format!("rule r0 0: 'a'..'b' -> 0 'a' -> 1 {tail} 41: accept"));
    let Statistics { states, forks, .. } = Statistics::of(&analyzed);
    assert_eq!((states, forks), (42, 1));
}

#[test]
fn many_exponential_rules_keep_their_forks_within_one_budget() {
    let hard = |rule| {
        let tail = repeated(30 + rule, |_, at| format!("{at}: 'a'..'b' -> {}", at + 1));
        format!("rule r{rule} 0: 'a'..'b' -> 0 'a' -> 1 {tail} {}: accept", 31 + rule)
    };
    let sequence = repeated(100, |at, next| format!("{at}: call r{next} -> {next}"));
    let (analyzed, work) = optimize(&format!("rule r0 {sequence} 100: accept {}", repeated(100, |_, rule| hard(rule))));
    assert_eq!(Statistics::of(&analyzed).forks, 100);
    assert!(work < Budget::default().limits().work * 3 / 4, "{work}");
}

#[test]
fn a_quadratic_closure_stops_at_the_limit_on_work() {
    let optional = repeated(6_000, |at, next| format!("{at}: 'a' {{ set({at}) }} -> {next} empty -> {next}"));
    let module = text::parse(&format!("start r0 rule r0 {optional} 6000: accept")).unwrap();
    let budget = Budget::new(Limits { work: 10_000_000, ..Limits::default() }, None);
    assert_eq!(maskwright_passes::optimize(module, &budget).unwrap_err(), Exceeded::Work(10_000_000));
}
