//! Checks the operations of an effect.

use maskwright_ir::Op;

use super::Record;
use crate::layout::{op, register};

/// What the effect at the start of `words` does and how many words it takes, in a body with this many `registers`.
pub(super) fn check(words: &[u32], registers: u32) -> Result<(Record, usize), &'static str> {
    if registers < register::FLAGS {
        return Err("a body has effects but no registers");
    }
    // The words before the flags are the machine's own: one of them is a handle into its arena.
    let are_flags = |first: u32, count: u32| first >= register::FLAGS && first.saturating_add(count) <= registers;
    let is_modulus = |modulus| (1..=Op::MAX_MODULUS).contains(&modulus);
    let (mut tests, mut writes, mut length) = (false, false, 0);
    loop {
        let (operands, does_test, does_write) = match *words.get(length..).unwrap_or_default() {
            [op::DONE, ..] => return Ok((Record::effect(tests, writes), length + 1)),
            [op::ANY_CLEAR | op::ALL_SET, first, count, ..] if are_flags(first, count) => (2 + count, true, false),
            [op::SET, word, ..] if are_flags(word, 1) => (2, false, true),
            [op::DIGIT, modulus, ..] if is_modulus(modulus) => (1, false, true),
            [op::REACHES, modulus, ..] if is_modulus(modulus) => (3, true, false),
            [op::BEGIN_ITEM | op::RECORD_BYTE | op::RECORD_END, ..] => (0, false, true),
            [op::CLAIM, ..] => (1, true, true),
            [] => return Err("an effect has no end"),
            _ => return Err("an operation is unknown, or its operand is out of range"),
        };
        (tests, writes, length) = (tests || does_test, writes || does_write, length + 1 + operands as usize);
    }
}
