//! Checks a body: its states, their edges, and what those point to.

use std::ops::Range;

use maskwright_ir::special;

use super::{Invalid, Record, Validator, effect, ensure};
use crate::layout::{BYTE_SET_WORDS, END, body, call, edge, lengths, register, state};

/// The body that is being checked.
struct Scope {
    address: usize,
    /// Where its length sets and effects lie.
    tables: Range<usize>,
    /// How many words of those no record has claimed. Records that overlap would make checking quadratic.
    unclaimed: usize,
    states: Range<usize>,
    reads_special: bool,
}

type EdgeRecord = [u32; edge::WORDS as usize];

impl Validator<'_> {
    /// Returns where the body ends.
    pub(super) fn check_body(&mut self, address: usize, number: u32) -> Result<usize, Invalid> {
        let room = self.words.len() - address;
        ensure(room >= body::WORDS as usize, address, "a body is cut short")?;
        let (length, start) = (self.field(address, body::LENGTH), self.field(address, body::START));
        ensure(length as usize <= room && (body::WORDS..length).contains(&start), address, "a body does not fit")?;
        ensure(self.field(address, body::NUMBER) == number, address, "a body has the wrong number")?;
        ensure(self.field(address, body::PERIOD) > 0, address, "a body has no period")?;
        let registers = self.field(address, body::REGISTERS);
        let are_possible = registers == 0 || (register::FLAGS..=register::FLAGS + length).contains(&registers);
        ensure(are_possible, address, "a body has an impossible number of registers")?;

        let (tables, states) = (address + body::WORDS as usize, address + start as usize..address + length as usize);
        let tables = tables..states.start;
        let mut scope = Scope { address, unclaimed: tables.len(), tables, states, reads_special: false };
        let (earlier_states, earlier_calls) = (self.states.len(), self.calls.len());
        self.find_states(&scope.states)?;
        for number in earlier_states..self.states.len() {
            self.check_state(self.states[number] as usize, &mut scope)?;
        }
        let is_shared = self.field(address, body::FINGERPRINT) != 0;
        ensure(!is_shared || self.calls.len() == earlier_calls, address, "a shared body makes a call")?;
        let says_special = self.field(address, body::READS_SPECIAL) != 0;
        ensure(says_special || !scope.reads_special, address, "a body hides that it reads special tokens")?;
        Ok(scope.states.end)
    }

    fn find_states(&mut self, states: &Range<usize>) -> Result<(), Invalid> {
        let mut address = states.start;
        while address < states.end {
            let room = &self.words[address..states.end];
            let length = room.first_chunk().map_or(u64::MAX, state_length);
            ensure(length <= room.len() as u64, address, "a state does not fit in its body")?;
            self.records[address] = Record::State;
            self.states.push(address as u32);
            address += length as usize;
        }
        self.records[states.start] = Record::Start;
        Ok(())
    }

    #[inline(always)]
    fn check_state(&mut self, address: usize, scope: &mut Scope) -> Result<(), Invalid> {
        let (header, rest) = self.words[address..].split_at(state::WORDS as usize);
        let field = |field: u32| header[field as usize];
        let flags = field(state::FLAGS);
        let (edges, rest) = rest.split_at(((flags >> state::EDGES_SHIFT) * edge::WORDS) as usize);
        let (calls, rest) = rest.split_at((field(state::CALLS) * call::WORDS) as usize);
        let edges: &[EdgeRecord] = edges.as_chunks().0;

        ensure(offset(address, field(state::BODY)) == scope.address, address, "a state names another body")?;
        if field(state::LENGTHS) | field(state::GUARD) != 0 {
            self.check_lengths(address, field(state::LENGTHS), scope)?;
            self.check_effect(address, field(state::GUARD), scope)?;
        }
        if flags & state::ACCEPTS != 0 {
            self.finishing.add_way(address as u32, END, END);
        }

        let (mut previous, mut forks) = (None, false);
        for edge in edges {
            let (low, high) = range(edge);
            let repeats = previous == Some((low, high));
            let is_in_order = low <= high && (repeats || previous.is_none_or(|(_, before)| before < low));
            ensure(is_in_order, address, "the edges of a state are out of order")?;
            (previous, forks) = (Some((low, high)), forks || repeats);
            scope.reads_special |= high == special::OPEN;
            self.check_edge(address, edge, END, scope)?;
        }
        ensure((flags & state::FORKS != 0) == forks, address, "a state is wrong about whether it forks")?;

        let mut call_address = address as u32 + state::WORDS + edges.len() as u32 * edge::WORDS;
        for call in calls.as_chunks::<{ call::WORDS as usize }>().0 {
            self.check_edge(address, &call.as_chunks().0[0], call[call::CALLEE as usize], scope)?;
            self.calls.push(call_address);
            call_address += call::WORDS;
        }
        let is_indexed_well = flags & state::INDEXED == 0 || is_index_of(edges, &rest[..state::INDEX_WORDS as usize]);
        ensure(is_indexed_well, address, "an index does not match its edges")
    }

    /// The `callee` is checked later, before anything follows it.
    #[inline(always)]
    fn check_edge(&mut self, from: usize, edge: &EdgeRecord, callee: u32, scope: &mut Scope) -> Result<(), Invalid> {
        let target = offset(from, edge[edge::TARGET as usize]);
        let is_state = scope.states.contains(&target) && self.records[target] != Record::Nothing;
        ensure(is_state, from, "an edge leads to no state of its body")?;
        self.finishing.add_way(from as u32, callee, target as u32);

        let (flags, effect) = (edge[edge::FLAGS as usize], edge[edge::EFFECT as usize]);
        if flags & (edge::TESTS | edge::WRITES) | effect == 0 {
            return Ok(());
        }
        let described = Record::effect(flags & edge::TESTS != 0, flags & edge::WRITES != 0);
        ensure(self.check_effect(from, effect, scope)? == described, from, "an edge is wrong about its effect")
    }

    #[inline(never)]
    fn check_effect(&mut self, from: usize, delta: u32, scope: &mut Scope) -> Result<Record, Invalid> {
        if delta == 0 {
            return Ok(Record::IdleEffect);
        }
        let registers = self.field(scope.address, body::REGISTERS);
        let record = self.check_once(offset(from, delta), scope, |words| effect::check(words, registers))?;
        ensure(record != Record::Lengths, from, "a length set is used as an effect").map(|()| record)
    }

    #[inline(never)]
    fn check_lengths(&mut self, from: usize, delta: u32, scope: &mut Scope) -> Result<(), Invalid> {
        if delta == 0 {
            return Ok(());
        }
        let record = self.check_once(offset(from, delta), scope, |words| {
            let (fields, rest) = words.split_at_checked(lengths::WORDS as usize).ok_or("a length set is cut short")?;
            let runs = rest.as_chunks().0.get(..fields[lengths::RUNS as usize] as usize);
            let runs: &[[u32; 2]] = runs.ok_or("a length set is cut short")?;
            let is_rising = runs.as_flattened().is_sorted();
            is_rising.then_some((Record::Lengths, fields.len() + 2 * runs.len())).ok_or("a length set is out of order")
        })?;
        ensure(record == Record::Lengths, from, "an effect is used as a length set")
    }

    /// The record at `address`. The first time, `check` is given the words from there on, and says how many it takes.
    fn check_once(
        &mut self,
        address: usize,
        scope: &mut Scope,
        check: impl FnOnce(&[u32]) -> Result<(Record, usize), &'static str>,
    ) -> Result<Record, Invalid> {
        ensure(scope.tables.contains(&address), scope.address, "an effect or a length set lies outside its body")?;
        if self.records[address] == Record::Nothing {
            let (record, length) =
                check(&self.words[address..scope.tables.end]).map_err(|cause| Invalid { address, cause })?;
            ensure(length <= scope.unclaimed, address, "records overlap")?;
            scope.unclaimed -= length;
            self.records[address] = record;
        }
        Ok(self.records[address])
    }

    /// Checks what a call names outside its body, once all bodies are known. The byte sets lie from `byte_sets` on.
    #[inline]
    pub(super) fn check_callee(&self, call: usize, byte_sets: usize) -> Result<(), Invalid> {
        let callee = self.field(call, call::CALLEE);
        ensure(self.is_start(callee), call, "a call leads to the start of no body")?;
        let accepts = self.field(callee as usize, state::FLAGS) & state::ACCEPTS != 0;
        ensure(!accepts || self.field(call, call::MIN) > 0, call, "a callee matches the empty text")?;
        let first = self.field(call, call::FIRST) as usize;
        let is_byte_set = (byte_sets..self.words.len()).contains(&first)
            && (first - byte_sets).is_multiple_of(BYTE_SET_WORDS as usize);
        ensure(is_byte_set, call, "a call names no byte set")
    }
}

fn offset(state: usize, delta: u32) -> usize {
    (state as u32).wrapping_add(delta) as usize
}

/// How many words the state with this header takes. Forged counts cannot overflow it.
fn state_length(header: &[u32; state::WORDS as usize]) -> u64 {
    let (flags, calls) = (header[state::FLAGS as usize], header[state::CALLS as usize]);
    let index = if flags & state::INDEXED == 0 { 0 } else { state::INDEX_WORDS };
    u64::from(state::WORDS + (flags >> state::EDGES_SHIFT) * edge::WORDS + index)
        + u64::from(calls) * u64::from(call::WORDS)
}

fn range(edge: &EdgeRecord) -> (u8, u8) {
    let [low, high, ..] = edge[edge::FLAGS as usize].to_le_bytes();
    (low, high)
}

/// The `edges` are known to be in order.
#[inline(never)]
fn is_index_of(edges: &[EdgeRecord], index: &[u32]) -> bool {
    if edges.len() > usize::from(u8::MAX) {
        return false;
    }
    let mut expected = [0; 256];
    for (number, edge) in edges.iter().enumerate().rev() {
        let (low, high) = range(edge);
        expected[usize::from(low)..=usize::from(high)].fill(number as u8 + 1);
    }
    let expected: [u32; 64] = std::array::from_fn(|word| u32::from_le_bytes(expected.as_chunks().0[word]));
    index == expected
}
