//! Runs [effects](crate::layout::op) on a rule's [registers](crate::layout::register).

use crate::layout::{op, register};

/// What [`op::RECORD_END`] appends to an item. A byte is appended as its value plus 1.
pub const END_MARK: u32 = 257;
/// The multipliers of the two halves of an item's hash.
pub const HASH_MULTIPLIERS: [u32; 2] = [0x9E37_79B1, 0x85EB_CA6B];

/// Where a machine keeps the claimed texts: lists that share their tails, each named by a handle, the empty one by 0.
pub trait Claims {
    /// How often `hash` occurs in `list`.
    fn count(&self, list: u32, hash: [u32; 2]) -> u32;
    /// The list of `hash` and then `list`, if there is room for it.
    fn push(&mut self, list: u32, hash: [u32; 2]) -> Option<u32>;
}

/// Runs the effect at `address` for `byte`. When it fails, `registers` are left half updated.
pub fn run(words: &[u32], address: u32, byte: u8, registers: &mut [u32], claims: &mut impl Claims) -> bool {
    const REMAINDER: usize = register::REMAINDER as usize;
    const ITEM: usize = register::ITEM as usize;
    const CLAIMS: usize = register::CLAIMS as usize;

    let mut code = &words[address as usize..];
    loop {
        let item = [registers[ITEM], registers[ITEM + 1]];
        let operands = match code[0] {
            op::ANY_CLEAR | op::ALL_SET => {
                let flags = &code[3..][..code[2] as usize];
                let all_set = flags.iter().zip(&registers[code[1] as usize..]).all(|(flags, word)| flags & !word == 0);
                if all_set != (code[0] == op::ALL_SET) {
                    return false;
                }
                2 + flags.len()
            }
            op::SET => {
                registers[code[1] as usize] |= code[2];
                2
            }
            op::DIGIT => {
                let appended = registers[REMAINDER].wrapping_mul(10).wrapping_add(u32::from(byte & 0xF));
                registers[REMAINDER] = appended % code[1];
                1
            }
            op::REACHES if reaches(registers[REMAINDER], code[1], code[2], code[3]) => 3,
            op::REACHES => return false,
            op::BEGIN_ITEM => {
                registers[ITEM..ITEM + 2].fill(0);
                0
            }
            op::RECORD_BYTE | op::RECORD_END => {
                let symbol = if code[0] == op::RECORD_END { END_MARK } else { u32::from(byte) + 1 };
                registers[ITEM..ITEM + 2].copy_from_slice(&append(item, symbol));
                0
            }
            op::CLAIM => {
                if claims.count(registers[CLAIMS], item) >= code[1] {
                    return false;
                }
                let Some(list) = claims.push(registers[CLAIMS], item) else { return false };
                registers[CLAIMS] = list;
                1
            }
            _ => return true,
        };
        code = &code[1 + operands..];
    }
}

/// The hash of an item's text with one more symbol.
pub fn append([low, high]: [u32; 2], symbol: u32) -> [u32; 2] {
    let low = (low ^ symbol).wrapping_mul(HASH_MULTIPLIERS[0]).rotate_left(15).wrapping_add(high);
    let high = (high ^ low).wrapping_mul(HASH_MULTIPLIERS[1]);
    [low, high ^ high >> 13]
}

/// Whether some `fewest` to `most` further digits turn a number with this remainder into a multiple of `modulus`.
pub(crate) fn reaches(remainder: u32, modulus: u32, fewest: u32, most: u32) -> bool {
    let (mut shifted, mut span) = (remainder % modulus, 1);
    for digits in 0..=most {
        if span >= modulus || digits >= fewest && (modulus - shifted) % modulus < span {
            return true;
        }
        (shifted, span) = (shifted * 10 % modulus, span * 10);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reaches_agrees_with_trying_every_suffix() {
        for (modulus, fewest, most) in [(7, 0, 0), (37, 0, 1), (37, 1, 1), (1009, 1, 2), (1009, 2, 3), (1, 0, 0)] {
            for remainder in 0..modulus {
                let mut spans = (fewest..=most).map(|digits| 10u32.pow(digits));
                let expected = spans.any(|span| (0..span).any(|suffix| (remainder * span + suffix) % modulus == 0));
                assert_eq!(reaches(remainder, modulus, fewest, most), expected, "{remainder} mod {modulus}");
            }
        }
    }
}
