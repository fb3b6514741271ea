//! Encodes effects.

use maskwright_ir::{FlagSet, Op};

use crate::effect::hash_of;
use crate::layout::{edge, op, register};

/// The edge flags that describe `effect`.
pub(super) fn flags(effect: &[Op]) -> u32 {
    let flags_of = |operation: &Op| match operation {
        Op::AnyClear(_) | Op::AllSet(_) | Op::Reaches { .. } | Op::Differs(_) => edge::TESTS,
        Op::Set(_) | Op::Digit { .. } | Op::BeginItem | Op::RecordByte | Op::RecordEnd | Op::ClaimQuoted => {
            edge::WRITES
        }
        Op::Claim(_) => edge::TESTS | edge::WRITES,
        Op::Within(_) => 0,
    };
    effect.iter().map(flags_of).fold(0, |all, flags| all | flags)
}

/// Appends `effect`, and returns how many register words it uses.
pub(super) fn write(effect: &[Op], words: &mut Vec<u32>) -> u32 {
    let mut used = register::FLAGS;
    for operation in effect {
        match operation {
            Op::AnyClear(flags) => used = used.max(write_test(op::ANY_CLEAR, flags, words)),
            Op::AllSet(flags) => used = used.max(write_test(op::ALL_SET, flags, words)),
            Op::Set(flag) => {
                let word = register::FLAGS + flag / 32;
                words.extend([op::SET, word, 1 << (flag % 32)]);
                used = used.max(word + 1);
            }
            &Op::Digit { modulus } => words.extend([op::DIGIT, modulus]),
            &Op::Reaches { modulus, fewest, most } => words.extend([op::REACHES, modulus, fewest, most]),
            Op::BeginItem => words.push(op::BEGIN_ITEM),
            Op::RecordByte => words.push(op::RECORD_BYTE),
            Op::RecordEnd => words.push(op::RECORD_END),
            &Op::Claim(items) => words.extend([op::CLAIM, items]),
            &Op::Within(tokens) => words.extend([op::WITHIN, tokens]),
            Op::ClaimQuoted => words.push(op::CLAIM_QUOTED),
            Op::Differs(texts) => write_texts(texts, words),
        }
    }
    words.push(op::DONE);
    used
}

fn write_texts(texts: &[Vec<u8>], words: &mut Vec<u32>) {
    let mut hashes: Vec<_> = texts.iter().map(|text| hash_of(text.iter().copied())).collect();
    hashes.sort_unstable();
    let spelling_words: usize = texts.iter().map(|text| 1 + text.len().div_ceil(4)).sum();
    words.extend([op::DIFFERS, texts.len() as u32, spelling_words as u32]);
    words.extend_from_slice(hashes.as_flattened());
    for text in texts {
        words.push(text.len() as u32);
        words.extend(text.chunks(4).map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))));
    }
}

fn write_test(code: u32, flags: &FlagSet, words: &mut Vec<u32>) -> u32 {
    let (first, count) = (register::FLAGS + flags.first_word(), flags.words().len() as u32);
    words.extend([code, first, count]);
    words.extend_from_slice(flags.words());
    first + count
}
