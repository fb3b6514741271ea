//! The text form of the IR reads back as it was printed.

use std::sync::Arc;

use fastrand::Rng;
use maskwright_backend_cpu::{Machine, Tables};
use maskwright_ir::{text, verify};

use crate::{Outcome, generate, walk};

/// Reads the input as the IR's text form. What parses prints and parses to the same module, and what the verifier
/// passes goes through the passes and runs.
pub fn ir_text(input: &[u8]) -> Outcome {
    let Ok(module) = text::parse(&String::from_utf8_lossy(input)) else { return Outcome::Refused };
    let printed = text::print(&module);
    assert_eq!(text::print(&text::parse(&printed).expect("a printed module parses")), printed);
    if verify(&module).is_ok()
        && let Ok(analyzed) = maskwright_passes::optimize(module, &generate::budget())
    {
        let (mut machine, mut rng) = (Machine::new(Arc::new(Tables::emit(&analyzed))), Rng::with_seed(0));
        for _ in 0..12 {
            let Some(byte) = walk::some_byte(machine.allowed_bytes(), &mut rng) else { break };
            assert!(machine.step_byte(byte));
        }
    }
    Outcome::Checked
}
