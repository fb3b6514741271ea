//! The tables of one grammar, and typed views of their records.

use std::fmt;
use std::sync::{Arc, OnceLock};

use maskwright_ir::{Bounds, ByteSet, LengthSet};

use crate::effect::{self, Operation};
use crate::layout::{BYTE_SET_WORDS, body, call, edge, header, lengths, state};
use crate::memo::CacheSlots;

/// From this many words on, a leaf is [vast](Body::is_vast_leaf).
pub(crate) const VAST_WORDS: u32 = 24_000;

/// A compiled grammar as flat words: see [`layout`](crate::layout).
pub struct Tables {
    words: Vec<u32>,
    /// Masks live and die with their grammar.
    pub(crate) caches: CacheSlots,
    /// What [`behind_leading_space`](Self::behind_leading_space) gives.
    pub(crate) spaced: OnceLock<Arc<Tables>>,
    limited_parts: OnceLock<Box<[LimitedPart]>>,
}

/// A body that only calls a part of the text, which has [a limit of its own](maskwright_ir::Op::Within).
#[derive(Clone, Copy, Debug)]
pub struct LimitedPart {
    body: usize,
    /// The address of the body's start.
    pub start: u32,
    /// The most tokens that may hold bytes of the part.
    pub max_tokens: u32,
}

impl Tables {
    /// Takes words that were emitted or validated.
    pub(crate) fn from_trusted(words: Vec<u32>) -> Self {
        Self { words, caches: CacheSlots::default(), spaced: OnceLock::new(), limited_parts: OnceLock::new() }
    }

    /// The words.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The state at `address`.
    #[inline]
    pub fn state(&self, address: u32) -> State<'_> {
        State::at(&self.words, address)
    }

    /// The state where every text begins.
    pub fn start(&self) -> State<'_> {
        self.state(self.words[header::START as usize])
    }

    /// The bounds of the start rule.
    pub fn start_bounds(&self) -> Bounds {
        Bounds { min: self.words[header::MIN as usize], max: self.words[header::MAX as usize] }
    }

    /// How many bodies there are.
    pub fn body_count(&self) -> usize {
        self.words[header::BODIES as usize] as usize
    }

    /// How many states there are.
    pub fn state_count(&self) -> usize {
        self.words[header::STATES as usize] as usize
    }

    /// Every body, in order.
    pub fn bodies(&self) -> impl Iterator<Item = Body<'_>> {
        let first = Body { words: &self.words, address: header::WORDS };
        (0..self.body_count()).scan(first, |next, _| {
            let body = *next;
            next.address = body.end();
            Some(body)
        })
    }

    /// The parts with limits of their own, in the order of their bodies.
    #[inline]
    pub fn limited_parts(&self) -> &[LimitedPart] {
        let part = |body: Body<'_>| match body.start().calls().next()?.edge().operations().next()? {
            Operation::Within { tokens } => {
                Some(LimitedPart { body: body.number(), start: body.start().address, max_tokens: tokens })
            }
            _ => None,
        };
        self.limited_parts.get_or_init(|| self.bodies().filter_map(part).collect())
    }

    /// The limited part of the body with this number, if it is one.
    #[inline]
    pub fn limited_part(&self, body: usize) -> Option<&LimitedPart> {
        let parts = self.limited_parts();
        parts.binary_search_by_key(&body, |part| part.body).ok().map(|position| &parts[position])
    }

    /// Whether no text at all satisfies the grammar.
    pub fn is_unsatisfiable(&self) -> bool {
        let start = self.start();
        !start.accepts() && start.edge_count() == 0 && start.call_count() == 0
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tables").field("words", &self.words.len()).finish_non_exhaustive()
    }
}

#[inline]
fn byte_set(words: &[u32], address: u32) -> ByteSet {
    let set = &words[address as usize..][..BYTE_SET_WORDS as usize];
    ByteSet(std::array::from_fn(|at| u64::from(set[2 * at]) | u64::from(set[2 * at + 1]) << 32))
}

/// `bytes` or all the others, whichever holds `byte`.
#[inline]
pub(crate) fn side_of(bytes: ByteSet, byte: u8) -> ByteSet {
    if bytes.contains(byte) { bytes } else { !bytes }
}

/// Widens `low` to take in `high`, whose minimum is no less, if no count lies between them. A reading that may finish
/// after 2 to 5 ticks and a like one that may after 4 to 9 are one reading, of 2 to 9.
#[inline]
pub(crate) fn absorb(low: &mut Bounds, high: Bounds) -> bool {
    let touches = high.min <= low.max.saturating_add(1);
    if touches {
        low.max = low.max.max(high.max);
    }
    touches
}

#[inline]
fn set_contains(words: &[u32], address: u32, byte: u8) -> bool {
    words[address as usize + usize::from(byte / 32)] >> (byte % 32) & 1 != 0
}

/// A view of a [body](crate::layout::body).
#[derive(Clone, Copy)]
pub struct Body<'a> {
    words: &'a [u32],
    /// Where it lies.
    pub address: u32,
}

impl<'a> Body<'a> {
    #[inline(always)]
    fn field(self, field: u32) -> u32 {
        self.words[(self.address + field) as usize]
    }

    pub(crate) fn end(self) -> u32 {
        self.address + self.field(body::LENGTH)
    }

    /// Whether it is a leaf so large that a step can afford no pass over its words.
    #[inline]
    pub(crate) fn is_vast_leaf(self) -> bool {
        self.field(body::LENGTH) >= VAST_WORDS && self.fingerprint().is_some()
    }

    /// Whether it is such a leaf, or as large and one item from its first byte on, as text with a second count is.
    #[inline]
    pub(crate) fn is_vast_text(self) -> bool {
        let begins_item = |edge: Edge<'_>| edge.operations().any(|operation| operation == Operation::BeginItem);
        self.is_vast_leaf() || self.field(body::LENGTH) >= VAST_WORDS && self.start().edges().any(begins_item)
    }

    /// Its position among the bodies.
    pub fn number(self) -> usize {
        self.field(body::NUMBER) as usize
    }

    /// Its start.
    pub fn start(self) -> State<'a> {
        State::at(self.words, self.address + self.field(body::START))
    }

    /// Its states, in order.
    pub fn states(self) -> impl Iterator<Item = State<'a>> {
        let next = move |state: &State<'a>| (state.end() < self.end()).then(|| State::at(self.words, state.end()));
        std::iter::successors(Some(self.start()), next)
    }

    /// What can come after one of its texts.
    #[inline]
    pub fn follow(self) -> ByteSet {
        byte_set(self.words, self.address + body::FOLLOW)
    }

    /// Whether `byte` can come after one of its texts.
    #[inline]
    pub fn may_precede(self, byte: u8) -> bool {
        set_contains(self.words, self.address + body::FOLLOW, byte)
    }

    /// What the byte edges of its accepting states read.
    pub fn continues(self) -> ByteSet {
        byte_set(self.words, self.address + body::CONTINUES)
    }

    /// Whether it reads special tokens.
    pub fn reads_special(self) -> bool {
        self.field(body::READS_SPECIAL) != 0
    }

    /// How many register words its effects use.
    #[inline]
    pub fn register_words(self) -> usize {
        self.field(body::REGISTERS) as usize
    }

    /// The hash of its [content](Self::content), if its masks are shared between grammars. It then has no calls.
    #[inline]
    pub fn fingerprint(self) -> Option<u32> {
        Some(self.field(body::FINGERPRINT)).filter(|&hash| hash != 0)
    }

    /// The words that do not depend on the grammar around it.
    pub fn content(self) -> &'a [u32] {
        &self.words[(self.address + body::CONTENT) as usize..self.end() as usize]
    }

    /// From which count on its length sets repeat, and with which period.
    pub fn repeats(self) -> (u32, u32) {
        (self.field(body::SETTLED), self.field(body::PERIOD))
    }

    /// The simplest bounds that allow just what `bounds` do, for the next `ticks` ticks.
    pub fn clamp(self, mut bounds: Bounds, ticks: u32) -> Bounds {
        let (settled, period) = self.repeats();
        if bounds.max >= bounds.min.max(settled).saturating_add(period).saturating_add(ticks) {
            bounds.max = Bounds::UNLIMITED;
        }
        let whole_periods =
            bounds.min.saturating_sub(settled.saturating_add(ticks).saturating_add(1)) / period * period;
        bounds.min -= whole_periods;
        if bounds.max != Bounds::UNLIMITED {
            bounds.max = bounds.max.saturating_sub(whole_periods);
        }
        bounds
    }
}

/// A view of a [state](crate::layout::state).
#[derive(Clone, Copy)]
pub struct State<'a> {
    words: &'a [u32],
    /// Where it lies.
    pub address: u32,
    flags: u32,
}

impl<'a> State<'a> {
    /// The state at `address` of `words`, which begin with tables.
    #[inline]
    pub fn at(words: &'a [u32], address: u32) -> Self {
        Self { words, address, flags: words[(address + state::FLAGS) as usize] }
    }

    /// The state at `address` in the same tables.
    #[inline]
    pub(crate) fn other(self, address: u32) -> Self {
        Self::at(self.words, address)
    }

    #[inline(always)]
    fn field(self, field: u32) -> u32 {
        self.words[(self.address + field) as usize]
    }

    #[inline]
    fn optional_address(self, delta: u32) -> Option<u32> {
        (delta != 0).then(|| self.address.wrapping_add(delta))
    }

    #[inline]
    fn calls_address(self) -> u32 {
        self.address + state::WORDS + self.edge_count() * edge::WORDS
    }

    #[inline]
    fn index_address(self) -> u32 {
        self.calls_address() + self.call_count() * call::WORDS
    }

    fn end(self) -> u32 {
        self.index_address() + if self.is_indexed() { state::INDEX_WORDS } else { 0 }
    }

    /// Whether the rule may finish here, if its guard and its minimum allow.
    #[inline]
    pub fn accepts(self) -> bool {
        self.flags & state::ACCEPTS != 0
    }

    /// Whether two byte edges read the same range.
    #[inline]
    pub fn forks(self) -> bool {
        self.flags & state::FORKS != 0
    }

    /// Whether [`edge_for`](Self::edge_for) takes one lookup.
    #[inline]
    pub fn is_indexed(self) -> bool {
        self.flags & state::INDEXED != 0
    }

    /// The call whose callee this state [covers](state::COVERS).
    #[inline]
    pub fn covered_call(self) -> Option<Call<'a>> {
        if self.flags & state::COVERS != 0 { self.calls().next_back() } else { None }
    }

    /// Its body.
    #[inline]
    pub fn body(self) -> Body<'a> {
        Body { words: self.words, address: self.address.wrapping_add(self.field(state::BODY)) }
    }

    /// The address of the effect that must pass for the rule to finish here.
    #[inline]
    pub fn guard(self) -> Option<u32> {
        self.optional_address(self.field(state::GUARD))
    }

    /// The fewest ticks within `bounds` with which the rule can finish from here. In a body never counted, that is 0.
    #[inline]
    pub fn fewest_ticks(self, bounds: Bounds) -> Option<u32> {
        let Some(address) = self.optional_address(self.field(state::LENGTHS)) else { return Some(0) };
        let set = &self.words[address as usize..];
        let (runs, _) = set[lengths::WORDS as usize..][..2 * set[lengths::RUNS as usize] as usize].as_chunks();
        LengthSet::least_in_parts(runs, set[lengths::REPEATS_FROM as usize], set[lengths::PERIOD as usize], bounds)
    }

    /// How many byte edges it has.
    #[inline]
    pub fn edge_count(self) -> u32 {
        self.flags >> state::EDGES_SHIFT
    }

    /// How many calls it has.
    #[inline]
    pub fn call_count(self) -> u32 {
        self.field(state::CALLS)
    }

    #[inline(always)]
    fn edge_records(self) -> &'a [[u32; edge::WORDS as usize]] {
        self.words[(self.address + state::WORDS) as usize..self.calls_address() as usize].as_chunks().0
    }

    /// Its byte edges, in rising order.
    #[inline(always)]
    pub fn edges(self) -> impl Iterator<Item = Edge<'a>> + Clone {
        self.edge_records().iter().map(move |record| Edge { from: self, record })
    }

    /// Its edge, if reading one certain byte is all that it can do, whatever the registers hold.
    #[inline]
    pub(crate) fn literal_edge(self) -> Option<Edge<'a>> {
        let has_one_move = self.edge_count() == 1 && self.call_count() == 0 && !self.accepts();
        has_one_move.then(|| self.edges().next())?.filter(|edge| edge.low() == edge.high() && !edge.tests())
    }

    /// The byte edges that read `byte`.
    #[inline]
    pub fn edges_for(self, byte: u8) -> impl Iterator<Item = Edge<'a>> {
        let first = if self.is_indexed() {
            self.indexed_position(byte)
        } else {
            self.edges().take_while(|edge| edge.high() < byte).count()
        };
        self.edges().skip(first).take_while(move |edge| edge.low() <= byte)
    }

    /// The first byte edge that reads `byte`: the only one, unless the state [forks](Self::forks).
    #[inline(always)]
    pub fn edge_for(self, byte: u8) -> Option<Edge<'a>> {
        if self.is_indexed() {
            return self.indexed_edge(byte);
        }
        self.edges().find(|edge| edge.high() >= byte).filter(|edge| edge.low() <= byte)
    }

    /// [`edge_for`](Self::edge_for) in a state that [is indexed](Self::is_indexed).
    #[inline(always)]
    pub(crate) fn indexed_edge(self, byte: u8) -> Option<Edge<'a>> {
        self.edge_records().get(self.indexed_position(byte)).map(|record| Edge { from: self, record })
    }

    /// Past the last edge, if none reads `byte`.
    #[inline(always)]
    fn indexed_position(self, byte: u8) -> usize {
        let word = self.words[self.index_address() as usize + usize::from(byte / 4)];
        usize::from(((word >> (byte % 4 * 8)) as u8).wrapping_sub(1))
    }

    /// Its calls.
    #[inline]
    pub fn calls(self) -> impl DoubleEndedIterator<Item = Call<'a>> {
        let (records, _) = self.words[self.calls_address() as usize..self.index_address() as usize].as_chunks();
        records.iter().map(move |record| Call { from: self, record })
    }

    /// The bytes that its edges and calls treat just as they do `byte`, registers aside.
    pub(crate) fn bytes_like(self, byte: u8) -> ByteSet {
        let does = |edge: Edge<'_>| (edge.record[edge::FLAGS as usize] >> 16, edge.target_address(), edge.effect());
        let union = |all, edge: Edge<'_>| all | edge.bytes();
        let read_alike = match self.edge_for(byte) {
            None => !self.edges().fold(ByteSet::EMPTY, union),
            Some(edge) if self.forks() => edge.bytes(),
            Some(edge) => self.edges().filter(|&other| does(other) == does(edge)).fold(ByteSet::EMPTY, union),
        };
        self.calls().fold(read_alike, |alike, call| alike & side_of(call.first(), byte))
    }

    /// The bytes that its edges and calls begin with, whatever the registers hold.
    pub fn first_bytes(self) -> ByteSet {
        let read = self.edges().map(Edge::bytes).chain(self.calls().map(Call::first));
        read.fold(ByteSet::EMPTY, |all, bytes| all | bytes)
    }
}

/// A view of a [byte edge](crate::layout::edge), or of what a call shares with one.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    from: State<'a>,
    record: &'a [u32; edge::WORDS as usize],
}

impl<'a> Edge<'a> {
    #[inline]
    fn has(self, flag: u32) -> bool {
        self.record[edge::FLAGS as usize] & flag != 0
    }

    /// Whether both are views of one record.
    pub fn is(self, other: Edge<'_>) -> bool {
        std::ptr::eq(self.record, other.record)
    }

    /// The lowest byte that it reads.
    #[inline(always)]
    pub fn low(self) -> u8 {
        self.record[edge::FLAGS as usize] as u8
    }

    /// The highest byte that it reads.
    #[inline(always)]
    pub fn high(self) -> u8 {
        (self.record[edge::FLAGS as usize] >> 8) as u8
    }

    /// The bytes that it reads.
    #[inline]
    pub fn bytes(self) -> ByteSet {
        ByteSet::range(self.low(), self.high())
    }

    /// Whether it counts toward the rule's bounds.
    #[inline]
    pub fn ticks(self) -> bool {
        self.has(edge::TICKS)
    }

    /// Whether its effect can fail.
    #[inline]
    pub fn tests(self) -> bool {
        self.has(edge::TESTS)
    }

    /// Whether its effect changes registers.
    #[inline]
    pub fn writes(self) -> bool {
        self.has(edge::WRITES)
    }

    /// The address of its effect.
    #[inline]
    pub fn effect(self) -> Option<u32> {
        self.from.optional_address(self.record[edge::EFFECT as usize])
    }

    /// The operations of its effect.
    #[inline]
    pub fn operations(self) -> impl Iterator<Item = Operation<'a>> + Clone {
        effect::operations(self.from.words, self.effect())
    }

    /// The state that it leaves.
    #[inline]
    pub(crate) fn source(self) -> State<'a> {
        self.from
    }

    /// The address of the next state.
    #[inline]
    pub fn target_address(self) -> u32 {
        self.from.address.wrapping_add(self.record[edge::TARGET as usize])
    }

    /// The next state.
    #[inline]
    pub fn target(self) -> State<'a> {
        State::at(self.from.words, self.target_address())
    }

    /// What is left of `bounds` after this edge, if the rule can then still finish within them.
    #[inline]
    pub fn count(self, bounds: Bounds) -> Option<Bounds> {
        if bounds == Bounds::ANY {
            return Some(bounds);
        }
        let left = if self.ticks() { bounds.tick()? } else { bounds };
        self.target().fewest_ticks(left).map(|_| left)
    }
}

/// A view of a [call](crate::layout::call).
#[derive(Clone, Copy)]
pub struct Call<'a> {
    from: State<'a>,
    record: &'a [u32; call::WORDS as usize],
}

impl<'a> Call<'a> {
    /// What the call does to the caller.
    #[inline]
    pub fn edge(self) -> Edge<'a> {
        Edge { from: self.from, record: &self.record.as_chunks().0[0] }
    }

    /// Whether the callee may return straight to the caller's caller.
    #[inline]
    pub fn is_tail(self) -> bool {
        self.edge().has(edge::TAIL)
    }

    /// Whether it takes only some of the callee's first bytes.
    #[inline]
    pub fn is_filtered(self) -> bool {
        self.edge().has(edge::FILTERED)
    }

    /// The callee's start.
    #[inline]
    pub fn callee(self) -> State<'a> {
        State::at(self.from.words, self.record[call::CALLEE as usize])
    }

    /// The callee's bounds.
    #[inline]
    pub fn bounds(self) -> Bounds {
        Bounds { min: self.record[call::MIN as usize], max: self.record[call::MAX as usize] }
    }

    /// The address of [`first`](Self::first).
    #[inline]
    pub fn first_address(self) -> u32 {
        self.record[call::FIRST as usize]
    }

    /// The first bytes for which the call is made.
    #[inline]
    pub fn first(self) -> ByteSet {
        byte_set(self.from.words, self.first_address())
    }

    /// Whether the call is made for `byte`.
    #[inline]
    pub fn begins_with(self, byte: u8) -> bool {
        set_contains(self.from.words, self.first_address(), byte)
    }
}
