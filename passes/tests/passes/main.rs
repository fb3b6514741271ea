//! Tests of the passes, and of the parts of the IR that need random modules.

mod canonical;
mod files;
mod language;
mod loops;
mod scale;

use maskwright_ir::{Analyzed, Budget, Module};

/// How many random cases a property tries: `usual`, unless `MASKWRIGHT_CASES` says otherwise.
fn cases(usual: u64) -> u64 {
    std::env::var("MASKWRIGHT_CASES").map_or(usual, |count| count.parse().expect("MASKWRIGHT_CASES is a number"))
}

fn optimized(module: Module) -> Analyzed {
    maskwright_passes::optimize(module, &Budget::default()).expect("the module is within the limits")
}
