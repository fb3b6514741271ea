//! Grammars that are regular become leaves, and chains of calls become counters.

use maskwright_ir::reference::Matcher;
use maskwright_ir::{Body, Bounds, Module, text};

use crate::{cases, optimized};

const CHARACTER: &str =
    "rule ch 0: 'a'..'z' -> 1 call escape -> 1 1: accept rule escape 0: '%' -> 1 1: 'n' -> 2 2: accept";

fn optimize(rules: &str) -> Module {
    let rules = format!("start r {rules} {CHARACTER}");
    optimized(text::parse(&rules).unwrap()).module().clone()
}

fn chain(min: usize, max: usize) -> String {
    let state = |at| {
        let (leave, call) = (format!("';' -> {}", max + 1), format!("call ch -> {}", at + 1));
        format!("{at}: {} {} ", if at >= min { &leave } else { "" }, if at < max { &call } else { "" })
    };
    format!("rule r {} {}: accept", (0..=max).map(state).collect::<String>(), max + 1)
}

#[test]
fn a_regular_group_of_rules_is_one_leaf() {
    for rules in [
        "rule r 0: call ch -> 1 1: accept call ch -> 1",
        "rule r 0: accept call ch -> 1 1: call r -> 2 2: accept",
        "rule r 0: call ch -> 2 call r -> 1 1: call ch -> 2 2: accept",
        "rule r 0: call ch -> 2 call r -> 1 1: call r -> 2 2: accept",
        "rule r 0: call ch -> 1 1: accept call odd -> 2 2: accept rule odd 0: 'A'..'Z' -> 1 1: call r -> 2 2: accept",
        "rule r 0: call ch -> 3 call not -> 3 call r -> 1 1: 'A'..'Z' -> 2 2: call r -> 3 3: accept \
            rule not 0: '-' -> 1 1: call r -> 2 2: accept",
        "rule r 0: call word -> 1 1: accept call word -> 1 leaf word 0: 'a'..'z' -> 1 1: accept 'a'..'z' -> 1",
        "rule r 0: 'A'..'Z' -> 1 1: accept call word -> 2 2: accept leaf word 0: 'a'..'z' -> 1 1: accept 'a'..'z' -> 1",
    ] {
        let module = optimize(rules);
        let leaves = module.rules.iter().filter(|rule| matches!(rule.body, Body::Shared(_)));
        // A start that may be empty calls the leaf from a rule of two states.
        let is_thin = module.rules.iter().filter_map(|rule| rule.own_automaton()).all(|own| own.all_edges().len() == 1);
        assert!(leaves.count() == 1 && is_thin, "{rules} became\n{}", text::print(&module));
    }
}

#[test]
fn a_chain_of_calls_is_a_counted_leaf() {
    for (min, max) in [(0, 1000), (7, 7), (3, 40)] {
        let module = optimize(&chain(min, max));
        let leaf = module.rules.iter().find(|rule| matches!(rule.body, Body::Shared(_))).unwrap();
        assert_eq!(leaf.bounds, Some(Bounds { min: min.max(1) as u32, max: max as u32 }));
        assert!(module.rules.iter().all(|rule| rule.automaton().state_count() <= 3), "{}", text::print(&module));
        let mut matcher = Matcher::new(&module);
        for count in [min.saturating_sub(1), min, max, max + 1].into_iter().filter(|&count| count < 100) {
            assert_eq!(matcher.matches(format!("{};", "%n".repeat(count)).as_bytes()), (min..=max).contains(&count));
        }
    }
}

#[test]
fn chains_with_side_doors_keep_their_language() {
    for seed in 0..cases(200) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let length = rng.usize(6..14);
        let mut rules = chain(rng.usize(..=length), length);
        for _ in 0..rng.usize(..3) {
            let (at, target) = (rng.usize(..=length), rng.usize(..=length + 1));
            let door = rng.choice(["call ch", "'a'", "';'"]).unwrap();
            rules = rules.replacen(&format!(" {at}: "), &format!(" {at}: {door} -> {target} "), 1);
        }
        let source = text::parse(&format!("start r {rules} {CHARACTER}")).unwrap();
        let module = optimize(&rules);
        let (mut before, mut after) = (Matcher::new(&source), Matcher::new(&module));
        for _ in 0..30 {
            let allowed = |matcher: &mut Matcher<'_>| b"aab;".map(|byte| matcher.is_live(&[byte]).then_some(byte));
            assert_eq!(
                (allowed(&mut before), before.is_complete()),
                (allowed(&mut after), after.is_complete()),
                "{rules}"
            );
            let choices: Vec<u8> = allowed(&mut before).into_iter().flatten().collect();
            let Some(byte) = rng.choice(choices) else { break };
            assert!(before.step(byte) && after.step(byte));
        }
    }
}
