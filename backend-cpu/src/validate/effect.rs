//! Checks the operations of an effect.

use maskwright_ir::Op;

use super::Record;
use crate::effect::{Operation, hash_of};
use crate::layout::{op, register};

/// What the effect at the start of `words` does and how many words it takes, in a body with this many `registers`.
pub(super) fn check(words: &[u32], registers: u32) -> Result<(Record, usize), &'static str> {
    if registers < register::FLAGS {
        return Err("a body has effects but no registers");
    }
    // The words before the flags are the machine's own: one of them is a handle into its arena.
    let are_flags = |first: u32, count: u32| first >= register::FLAGS && first.saturating_add(count) <= registers;
    let is_modulus = |modulus| (1..=Op::MAX_MODULUS).contains(&modulus);
    let (mut tests, mut writes, mut rest) = (false, false, words);
    while let Some((operation, after)) = Operation::decode(rest) {
        let (is_in_range, does_test, does_write) = match operation {
            Operation::AnyClear(flags) | Operation::AllSet(flags) => {
                (are_flags(flags.first_word, flags.words.len() as u32), true, false)
            }
            Operation::Set { word, .. } => (are_flags(word, 1), false, true),
            Operation::Digit { modulus } => (is_modulus(modulus), false, true),
            Operation::Reaches { modulus, .. } => (is_modulus(modulus), true, false),
            Operation::BeginItem | Operation::RecordByte | Operation::RecordEnd => (true, false, true),
            Operation::Claim { .. } => (true, true, true),
            Operation::Within { tokens } => (tokens > 0, false, false),
            Operation::ClaimQuoted => (true, false, true),
            Operation::Differs(texts) => {
                let mut hashes: Vec<_> = texts.spellings().map(hash_of).collect();
                hashes.sort_unstable();
                (hashes == texts.hashes, true, false)
            }
        };
        if !is_in_range {
            return Err("an operand is out of range");
        }
        (tests, writes, rest) = (tests || does_test, writes || does_write, after);
    }
    match rest {
        [op::DONE, after @ ..] => Ok((Record::effect(tests, writes), words.len() - after.len())),
        [] => Err("an effect has no end"),
        _ => Err("an operation is unknown or cut short"),
    }
}
