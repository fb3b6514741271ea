//! The registers of one run of a rule, and the meaning of each operation.

use std::collections::{BTreeMap, BTreeSet};

use crate::effect::{Effect, Op, last_quoted};

/// The bytes of an item, with `None` for an end mark.
type ItemText = Vec<Option<u8>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Registers {
    flags: BTreeSet<u32>,
    remainder: u64,
    item: ItemText,
    claims: BTreeMap<ItemText, u32>,
}

impl Registers {
    /// The registers after `effect` on the `byte` that follows `text`, unless one of its tests fails.
    pub fn after(mut self, effect: &Effect, text: &[u8], byte: u8) -> Option<Self> {
        effect.iter().all(|op| self.apply(op, text, byte)).then_some(self)
    }

    fn apply(&mut self, op: &Op, text: &[u8], byte: u8) -> bool {
        match *op {
            Op::AnyClear(ref flags) => return flags.iter().any(|flag| !self.flags.contains(&flag)),
            Op::AllSet(ref flags) => return flags.iter().all(|flag| self.flags.contains(&flag)),
            Op::Set(flag) => self.flags.extend([flag]),
            Op::Digit { modulus } => {
                self.remainder = (10 * self.remainder + u64::from(byte.wrapping_sub(b'0'))) % u64::from(modulus);
            }
            Op::Reaches { modulus, fewest, most } => {
                // Ten digits reach any modulus.
                return fewest <= most
                    && (fewest.min(10)..=most.min(10)).any(|digits| {
                        let lowest = u128::from(self.remainder) * 10u128.pow(digits);
                        lowest.next_multiple_of(modulus.into()) < lowest + 10u128.pow(digits)
                    });
            }
            Op::BeginItem => self.item.clear(),
            Op::RecordByte => self.item.push(Some(byte)),
            Op::Within(_) => {}
            Op::RecordEnd => self.item.push(None),
            Op::Claim(room) => {
                let claims = self.claims.entry(self.item.clone()).or_default();
                *claims += 1;
                return *claims <= room;
            }
            Op::ClaimQuoted => *self.claims.entry(item_text(last_quoted(text))).or_default() += 1,
            Op::Differs(ref texts) => return texts.iter().all(|text| item_text(text) != self.item),
        }
        true
    }
}

fn item_text(bytes: &[u8]) -> ItemText {
    bytes.iter().copied().map(Some).collect()
}
