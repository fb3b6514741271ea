//! All that a split depends on in a rule. Equal rules have equal splits, in whatever grammar they stand.

use maskwright_backend_cpu::effect::Operation;
use maskwright_backend_cpu::tables::{Body, Edge, State};
use maskwright_ir::{Bounds, ByteSet};

/// A set of counts that takes more tests than this is taken to have gaps.
const MOST_COUNTS_TESTED: u32 = 64;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Rule {
    /// In the order of the body's.
    pub states: Vec<PlainState>,
    /// Whether a call or the start gives it bounds. If not, it has no ticks here.
    pub is_counted: bool,
}

/// A state, with the bytes that leave it one move which cannot fail.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct PlainState {
    /// In rising order.
    pub edges: Vec<PlainEdge>,
    /// The bytes that may lead to a call, a return, a fork or a test.
    pub doubtful: ByteSet,
    /// It can only finish.
    pub is_final: bool,
    /// The fewest ticks with which it can finish.
    pub fewest: u32,
    /// It can finish with any number above those too.
    pub is_open_ended: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct PlainEdge {
    pub low: u8,
    pub high: u8,
    pub ticks: bool,
    /// The position of the next state.
    pub target: u32,
}

impl Rule {
    /// `states` are those of `body`.
    pub fn of(body: Body<'_>, states: &[State<'_>], is_counted: bool) -> Self {
        let plain_edge = |edge: Edge<'_>| PlainEdge {
            low: edge.low(),
            high: edge.high(),
            ticks: is_counted && edge.ticks(),
            target: position(states, edge.target_address()),
        };
        let plain_state = |&state: &State<'_>| {
            let is_plain = |edge: &Edge<'_>| !state.forks() && never_fails(*edge);
            let tested = state.edges().filter(|edge| !is_plain(edge)).map(Edge::bytes);
            let others = tested.chain(state.calls().map(|call| call.first())).chain([returning_bytes(state)]);
            let fewest = if is_counted { state.fewest_ticks(Bounds::ANY).unwrap_or(u32::MAX) } else { 0 };
            PlainState {
                edges: state.edges().filter(is_plain).map(plain_edge).collect(),
                doubtful: others.fold(ByteSet::EMPTY, |all, bytes| all | bytes),
                is_final: is_final(state),
                fewest,
                is_open_ended: is_counted && is_open_ended(body, state, fewest),
            }
        };
        Self { states: states.iter().map(plain_state).collect(), is_counted }
    }
}

impl PlainState {
    /// The bytes that leave it one move.
    pub fn plain_bytes(&self) -> ByteSet {
        self.edges.iter().fold(ByteSet::EMPTY, |all, edge| all | ByteSet::range(edge.low, edge.high)) - self.doubtful
    }
}

/// Where among the `states` of a body the one at `address` stands.
pub(super) fn position(states: &[State<'_>], address: u32) -> u32 {
    states.partition_point(|state| state.address < address) as u32
}

pub(super) fn is_final(state: State<'_>) -> bool {
    state.accepts() && state.edge_count() == 0 && state.call_count() == 0
}

/// The bytes with which the rule may return from `state`.
pub(super) fn returning_bytes(state: State<'_>) -> ByteSet {
    if state.accepts() { state.body().follow() } else { ByteSet::EMPTY }
}

/// Whether the effect of `edge` only writes registers.
pub(super) fn never_fails(edge: Edge<'_>) -> bool {
    use Operation::{BeginItem, Digit, RecordByte, RecordEnd, Set};
    edge.operations().all(|it| matches!(it, Set { .. } | Digit { .. } | BeginItem | RecordByte | RecordEnd))
}

fn is_open_ended(body: Body<'_>, state: State<'_>, fewest: u32) -> bool {
    let (settled, period) = body.repeats();
    let last = fewest.max(settled).saturating_add(period);
    last - fewest <= MOST_COUNTS_TESTED
        && (fewest..=last).all(|count| state.fewest_ticks(Bounds { min: count, max: count }).is_some())
}
