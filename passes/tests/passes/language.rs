//! Every pass keeps the language of random modules, as the reference matcher sees it.

use std::collections::BTreeMap;

use maskwright_ir::reference::Matcher;
use maskwright_ir::{Budget, Limits, Module, random, text};
use maskwright_passes::optimize_observed;

use crate::{cases, optimized};

fn random_module(seed: u64) -> Module {
    let mut rng = fastrand::Rng::with_seed(seed);
    random::module(&mut |bound| rng.u32(..bound))
}

/// Along some random walks: each text, whether it is whole, and which bytes may follow.
fn behaviour(module: &Module, seed: u64) -> Vec<(String, bool, Vec<u8>)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut matcher = Matcher::new(module);
    let mut seen = Vec::new();
    for _ in 0..4 {
        let mut walked = String::new();
        matcher.rewind_to(0);
        while walked.len() < 7 {
            let allowed: Vec<u8> = random::ALPHABET.iter().copied().filter(|&byte| matcher.is_live(&[byte])).collect();
            seen.push((walked.clone(), matcher.is_complete(), allowed.clone()));
            let Some(byte) = rng.choice(allowed) else { break };
            assert!(matcher.step(byte));
            walked.push(char::from(byte));
        }
    }
    seen
}

#[test]
fn each_pass_keeps_the_language() {
    let mut changes = BTreeMap::new();
    for seed in 0..cases(600) {
        let module = random_module(seed);
        let expected = behaviour(&module, seed);
        let mut before = text::print(&module);
        let mut check = |pass, module: &Module| {
            let after = text::print(module);
            *changes.entry(pass).or_insert(0) += usize::from(after != before);
            if after != before {
                assert!(behaviour(module, seed) == expected, "seed {seed}: {pass} made\n{after}\nof\n{before}");
            }
            before = after;
        };
        optimize_observed(module, &Budget::default(), &mut check).unwrap();
    }
    // Random modules are too small to have a chain of calls, which `loops.rs` covers.
    changes.remove("counts");
    assert!(changes.values().all(|&count| count > 0), "a pass never had anything to do: {changes:?}");
}

#[test]
fn a_tight_budget_keeps_the_language_or_names_the_limit() {
    let (mut finished, mut stopped) = (0, 0);
    for seed in 0..cases(600) {
        let (module, work) = (random_module(seed), 1000 << (seed % 6));
        let expected = behaviour(&module, seed);
        match maskwright_passes::optimize(module, &Budget::new(Limits { work, ..Limits::default() }, None)) {
            Ok(analyzed) => {
                assert!(behaviour(analyzed.module(), seed) == expected, "seed {seed}");
                finished += 1;
            }
            Err(exceeded) => {
                assert_eq!(exceeded, maskwright_ir::Exceeded::Work(work));
                stopped += 1;
            }
        }
    }
    assert!(finished > 0 && stopped > 0);
}

#[test]
fn the_text_form_parses_to_the_module_that_printed_it() {
    for seed in 0..cases(300) {
        for module in [random_module(seed), optimized(random_module(seed)).module().clone()] {
            let printed = text::print(&module);
            let parsed = text::parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
            assert_eq!(text::print(&parsed), printed);
            assert!(behaviour(&parsed, seed) == behaviour(&module, seed), "seed {seed}");
        }
    }
}
