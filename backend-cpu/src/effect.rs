//! Decodes [effects](crate::layout::op), and runs them on a rule's [registers](crate::layout::register).

use crate::layout::{op, register};

/// What [`op::RECORD_END`] appends to an item. A byte is appended as its value plus 1.
pub const END_MARK: u32 = 257;
/// The multipliers of the two halves of an item's hash.
pub const HASH_MULTIPLIERS: [u32; 2] = [0x9E37_79B1, 0x85EB_CA6B];

/// One [operation](maskwright_ir::Op) as the tables hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the IR documents each operation")]
pub enum Operation<'a> {
    AnyClear(Flags<'a>),
    AllSet(Flags<'a>),
    Set { word: u32, bits: u32 },
    Digit { modulus: u32 },
    Reaches { modulus: u32, fewest: u32, most: u32 },
    BeginItem,
    RecordByte,
    RecordEnd,
    Claim { room: u32 },
    ClaimQuoted,
    Within { tokens: u32 },
    Differs(Texts<'a>),
}

/// The texts that an item must differ from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texts<'a> {
    /// Their hashes, in rising order.
    pub hashes: &'a [[u32; 2]],
    spellings: &'a [u32],
}

impl Texts<'_> {
    /// The bytes of each text. It ends early where the words are malformed.
    pub fn spellings(self) -> impl Iterator<Item = impl Iterator<Item = u8>> {
        let mut rest = self.spellings;
        std::iter::from_fn(move || {
            let length = *rest.split_off_first()? as usize;
            Some(rest.split_off(..length.div_ceil(4))?.iter().flat_map(|word| word.to_le_bytes()).take(length))
        })
    }
}

/// Some flags, laid over the register words from `first_word` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags<'a> {
    /// The register word of the first of `words`.
    pub first_word: u32,
    /// A bit for each flag.
    pub words: &'a [u32],
}

impl Flags<'_> {
    fn are_all_set(self, registers: &[u32]) -> bool {
        self.words.iter().zip(&registers[self.first_word as usize..]).all(|(flags, word)| flags & !word == 0)
    }
}

impl<'a> Operation<'a> {
    /// The operation that `words` begin with, and the words after it. There is none at the end of an effect, and none
    /// where the words are malformed.
    #[inline(always)]
    pub fn decode(words: &'a [u32]) -> Option<(Self, &'a [u32])> {
        Some(match *words {
            [code @ (op::ANY_CLEAR | op::ALL_SET), first_word, count, ref rest @ ..] => {
                let (words, rest) = rest.split_at_checked(count as usize)?;
                let flags = Flags { first_word, words };
                (if code == op::ALL_SET { Self::AllSet(flags) } else { Self::AnyClear(flags) }, rest)
            }
            [op::SET, word, bits, ref rest @ ..] => (Self::Set { word, bits }, rest),
            [op::DIGIT, modulus, ref rest @ ..] => (Self::Digit { modulus }, rest),
            [op::REACHES, modulus, fewest, most, ref rest @ ..] => (Self::Reaches { modulus, fewest, most }, rest),
            [op::BEGIN_ITEM, ref rest @ ..] => (Self::BeginItem, rest),
            [op::RECORD_BYTE, ref rest @ ..] => (Self::RecordByte, rest),
            [op::RECORD_END, ref rest @ ..] => (Self::RecordEnd, rest),
            [op::CLAIM, room, ref rest @ ..] => (Self::Claim { room }, rest),
            [op::WITHIN, tokens, ref rest @ ..] => (Self::Within { tokens }, rest),
            [op::CLAIM_QUOTED, ref rest @ ..] => (Self::ClaimQuoted, rest),
            [op::DIFFERS, count, words, ref rest @ ..] => {
                let (hashes, rest) = rest.split_at_checked((count as usize).checked_mul(2)?)?;
                let (spellings, rest) = rest.split_at_checked(words as usize)?;
                (Self::Differs(Texts { hashes: hashes.as_chunks().0, spellings }), rest)
            }
            _ => return None,
        })
    }
}

/// The operations of the effect at `address` in the words of valid tables. Without an address there are none.
#[inline(always)]
pub fn operations(words: &[u32], address: Option<u32>) -> impl Iterator<Item = Operation<'_>> + Clone {
    let mut rest = address.map_or(&[][..], |address| &words[address as usize..]);
    std::iter::from_fn(move || {
        let operation;
        (operation, rest) = Operation::decode(rest)?;
        Some(operation)
    })
}

/// Where a machine keeps the claimed texts: lists that share their tails, each named by a handle, the empty one by 0.
pub trait Claims {
    /// How often `hash` occurs in `list`.
    fn count(&self, list: u32, hash: [u32; 2]) -> u32;
    /// The list of `hash` and then `list`, if there is room for it.
    fn push(&mut self, list: u32, hash: [u32; 2]) -> Option<u32>;
    /// The hash of the text that [`Operation::ClaimQuoted`] claims. A plan, which has no text, may give any.
    fn quoted(&mut self, _list: u32) -> [u32; 2] {
        [0; 2]
    }
    /// Hears that an item with `hash`, in a run that has claimed `list`, records a symbol for `byte`.
    fn hear(&mut self, _list: u32, _hash: [u32; 2], _byte: u8) {}
}

/// Runs the effect at `address` for `byte`. When it fails, `registers` are left half updated.
pub fn run(words: &[u32], address: u32, byte: u8, registers: &mut [u32], claims: &mut impl Claims) -> bool {
    const REMAINDER: usize = register::REMAINDER as usize;
    const ITEM: usize = register::ITEM as usize;
    const CLAIMS: usize = register::CLAIMS as usize;

    for operation in operations(words, Some(address)) {
        let item = [registers[ITEM], registers[ITEM + 1]];
        match operation {
            Operation::AnyClear(flags) if flags.are_all_set(registers) => return false,
            Operation::AllSet(flags) if !flags.are_all_set(registers) => return false,
            Operation::Reaches { modulus, fewest, most } if !reaches(registers[REMAINDER], modulus, fewest, most) => {
                return false;
            }
            Operation::AnyClear(_) | Operation::AllSet(_) | Operation::Reaches { .. } => {}
            Operation::Set { word, bits } => registers[word as usize] |= bits,
            Operation::Digit { modulus } => {
                let appended = registers[REMAINDER].wrapping_mul(10).wrapping_add(u32::from(byte & 0xF));
                registers[REMAINDER] = appended % modulus;
            }
            Operation::BeginItem => registers[ITEM..ITEM + 2].fill(0),
            Operation::RecordByte | Operation::RecordEnd => {
                claims.hear(registers[CLAIMS], item, byte);
                let symbol = if matches!(operation, Operation::RecordEnd) { END_MARK } else { u32::from(byte) + 1 };
                registers[ITEM..ITEM + 2].copy_from_slice(&append(item, symbol));
            }
            Operation::Differs(texts) if texts.hashes.binary_search(&item).is_ok() => return false,
            Operation::Differs(_) | Operation::Within { .. } => {}
            Operation::ClaimQuoted => {
                let quoted = claims.quoted(registers[CLAIMS]);
                let Some(list) = claims.push(registers[CLAIMS], quoted) else { return false };
                registers[CLAIMS] = list;
            }
            Operation::Claim { room } => {
                if claims.count(registers[CLAIMS], item) >= room {
                    return false;
                }
                let Some(list) = claims.push(registers[CLAIMS], item) else { return false };
                registers[CLAIMS] = list;
            }
        }
    }
    true
}

/// The hash of the [last quoted text](maskwright_ir::last_quoted), for a machine that does not keep its text.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Quoted {
    /// The hash.
    pub hash: [u32; 2],
    /// The last byte, if it is a quote or a backslash that is not escaped, and else 0.
    pub mark: u32,
}

impl Quoted {
    /// How things stand after one more byte.
    #[must_use]
    pub fn after(self, byte: u8) -> Self {
        let before = if self.mark == b'"'.into() { hash_of(*b"\"") } else { self.hash };
        let is_mark = matches!(byte, b'"' | b'\\') && self.mark != b'\\'.into();
        Self { hash: append(before, u32::from(byte) + 1), mark: if is_mark { byte.into() } else { 0 } }
    }
}

/// The hash of an item that has recorded `bytes`.
pub fn hash_of(bytes: impl IntoIterator<Item = u8>) -> [u32; 2] {
    bytes.into_iter().fold([0; 2], |hash, byte| append(hash, u32::from(byte) + 1))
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
    fn the_running_hash_is_that_of_the_last_quoted_text() {
        let (text, mut quoted) = (br#"a\"{"b":"","c\"d\\":"\\\""}"#, Quoted::default());
        for (read, &byte) in (1..).zip(text) {
            quoted = quoted.after(byte);
            assert_eq!(quoted.hash, hash_of(maskwright_ir::last_quoted(&text[..read]).iter().copied()), "{read}");
        }
    }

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
