//! The ways out of a state, and what the effects of a rule ask of a text that is to finish it.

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
    /// The ways out of `state`: its edges, and then its calls.
    #[inline]
    pub fn all(state: State<'a>) -> impl Iterator<Item = Self> {
        let calls = state.calls().map(|call| Self { edge: call.edge(), call: Some(call) });
        state.edges().map(|edge| Self { edge, call: None }).chain(calls)
    }

    pub(super) fn first_bytes(self) -> ByteSet {
        self.call.map_or_else(|| self.edge.bytes(), Call::first)
    }

    /// How many bytes its range has, which is none for a call.
    pub(super) fn width(self) -> u32 {
        if self.call.is_some() { 0 } else { u32::from(self.edge.high() - self.edge.low()) + 1 }
    }

    /// The flags that it sets.
    pub(super) fn sets(self, tables: &Tables) -> impl Iterator<Item = Flag> {
        self.operations(tables).flat_map(|operation| match operation {
            Operation::Set { word, bits } => flags_of(word, bits),
            _ => flags_of(0, 0),
        })
    }

    pub(super) fn operations(self, tables: &Tables) -> impl Iterator<Item = Operation<'_>> {
        effect::operations(tables.words(), self.edge.effect())
    }
}

/// Whether the effect of `edge` does nothing but add a byte to an item, of which so many begin alike that none is claimed yet.
pub(super) fn only_records(edge: Edge<'_>) -> bool {
    edge.writes()
        && edge.operations().all(|operation| matches!(operation, Operation::BeginItem | Operation::RecordByte))
}

pub(super) fn begins_item(edge: Edge<'_>) -> bool {
    edge.operations().any(|operation| operation == Operation::BeginItem)
}

/// A register word, and one bit of it.
pub(super) type Flag = (u32, u32);

/// What the tests of a rule ask for.
#[derive(Debug, Default)]
pub(super) struct Demands {
    /// The flags that some test wants set, in rising order.
    pub flags: Vec<Flag>,
    /// What the digits are divided by, or 0.
    pub modulus: u32,
    /// The widest edge that [`only_records`], if there is any.
    pub widest_item_edge: Option<u32>,
    /// The fewest bytes that an item can go on with, where such an edge has led it to a test.
    pub narrowest_detour: Option<u32>,
}

impl Demands {
    pub fn of(body: Body<'_>, tables: &Tables) -> Self {
        let mut demands = Self::default();
        let mut effects: Vec<u32> = body.states().filter_map(State::guard).collect();
        let mut latest = None;
        for way in body.states().flat_map(Way::all) {
            effects.extend(way.edge.effect().filter(|effect| effects.last() != Some(effect)));
            if only_records(way.edge) {
                demands.widest_item_edge = demands.widest_item_edge.max(Some(way.width()));
                let target = way.edge.target();
                if latest.replace(target.address) != Some(target.address) && target.edges().any(|edge| edge.tests()) {
                    let width = target.first_bytes().len() as u32;
                    demands.narrowest_detour = Some(demands.narrowest_detour.map_or(width, |it| it.min(width)));
                }
            }
        }
        effects.sort_unstable();
        effects.dedup();
        for operation in effects.into_iter().flat_map(|effect| effect::operations(tables.words(), Some(effect))) {
            match operation {
                Operation::AllSet(flags) => {
                    let words = (flags.first_word..).zip(flags.words);
                    demands.flags.extend(words.flat_map(|(word, &bits)| flags_of(word, bits)));
                }
                Operation::Digit { modulus } => demands.modulus = modulus,
                _ => {}
            }
        }
        demands.flags.sort_unstable();
        demands.flags.dedup();
        demands
    }

    /// The positions in [`flags`](Self::flags) of those that `way` sets.
    pub fn met_by<'a>(&'a self, way: Way<'a>, tables: &'a Tables) -> impl Iterator<Item = usize> {
        way.sets(tables).filter_map(|flag| self.flags.binary_search(&flag).ok())
    }
}

fn flags_of(word: u32, bits: u32) -> impl Iterator<Item = Flag> {
    let bit_numbers = bits.trailing_zeros()..u32::BITS - bits.leading_zeros();
    bit_numbers.map(move |bit| (word, 1 << bit)).filter(move |flag| bits & flag.1 != 0)
}
