//! What the effects of a rule ask of a text that is to finish it.

use std::collections::BTreeMap;

use maskwright_ir::ByteSet;

use crate::Tables;
use crate::effect::{self, Operation};
use crate::tables::{Body, Call, Edge, State};

/// A byte edge or a call.
#[derive(Clone, Copy)]
pub struct Way<'a> {
    /// What it does to its own rule.
    pub edge: Edge<'a>,
    /// The call, unless it reads a byte.
    pub call: Option<Call<'a>>,
}

impl<'a> Way<'a> {
    /// The ways out of `state`.
    pub fn all(state: State<'a>) -> impl Iterator<Item = Self> {
        let calls = state.calls().map(|call| Self { edge: call.edge(), call: Some(call) });
        state.edges().map(|edge| Self { edge, call: None }).chain(calls)
    }

    /// The bytes that it may begin with.
    pub fn first_bytes(self) -> ByteSet {
        self.call.map_or_else(|| self.edge.bytes(), Call::first)
    }

    /// The flags that it sets.
    pub fn sets(self, tables: &Tables) -> impl Iterator<Item = Flag> {
        effect::operations(tables.words(), self.edge.effect()).flat_map(|operation| match operation {
            Operation::Set { word, bits } => flags_of(word, bits),
            _ => flags_of(0, 0),
        })
    }
}

/// A register word, and one bit of it.
pub(crate) type Flag = (u32, u32);

pub(super) struct Needs<'a> {
    /// Each flag that some test wants set, with the ways that set it.
    pub setters_of_flag: BTreeMap<Flag, Vec<Way<'a>>>,
    /// What the digits are divided by, if the rule keeps a remainder.
    pub modulus: Option<u32>,
}

impl<'a> Needs<'a> {
    pub fn of(body: Body<'a>, tables: &Tables) -> Self {
        let ways = || body.states().flat_map(Way::all);
        let guards = body.states().filter_map(State::guard);
        let mut effects: Vec<u32> = ways().filter_map(|way| way.edge.effect()).chain(guards).collect();
        effects.sort_unstable();
        effects.dedup();

        let mut needs = Self { setters_of_flag: BTreeMap::new(), modulus: None };
        for operation in effects.into_iter().flat_map(|effect| effect::operations(tables.words(), Some(effect))) {
            match operation {
                Operation::AllSet(flags) => {
                    let flags = (flags.first_word..).zip(flags.words).flat_map(|(word, &bits)| flags_of(word, bits));
                    needs.setters_of_flag.extend(flags.map(|flag| (flag, Vec::new())));
                }
                Operation::Digit { modulus } => needs.modulus = Some(modulus),
                _ => {}
            }
        }
        for way in ways() {
            for flag in way.sets(tables) {
                needs.setters_of_flag.entry(flag).and_modify(|setters| setters.push(way));
            }
        }
        needs
    }
}

fn flags_of(word: u32, bits: u32) -> impl Iterator<Item = Flag> {
    (0..u32::BITS - bits.leading_zeros()).map(move |bit| (word, 1 << bit)).filter(move |flag| bits & flag.1 != 0)
}
