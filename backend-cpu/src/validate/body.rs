//! Checks a body: its states, their edges, and what those point to.

use std::ops::Range;

use maskwright_ir::special;

use super::{Invalid, Record, Validator, effect, ensure};
use crate::layout::{BYTE_SET_WORDS, body, call, edge, lengths, register, state};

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

/// Where the parts of a state lie.
struct Parts {
    edges: Range<usize>,
    calls: Range<usize>,
    index: Range<usize>,
}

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
            let room = states.end - address;
            let fits = room >= state::WORDS as usize
                && self.field(address, state::CALLS) as usize <= room / call::WORDS as usize
                && self.parts(address).index.end <= states.end;
            ensure(fits, address, "a state does not fit in its body")?;
            self.records[address] = if address == states.start { Record::Start } else { Record::State };
            self.states.push(address as u32);
            address = self.parts(address).index.end;
        }
        Ok(())
    }

    fn parts(&self, address: usize) -> Parts {
        let flags = self.field(address, state::FLAGS);
        let edges = address + state::WORDS as usize;
        let calls = edges + ((flags >> state::EDGES_SHIFT) * edge::WORDS) as usize;
        let index = calls + (self.field(address, state::CALLS) * call::WORDS) as usize;
        let end = index + if flags & state::INDEXED == 0 { 0 } else { state::INDEX_WORDS as usize };
        Parts { edges: edges..calls, calls: calls..index, index: index..end }
    }

    fn check_state(&mut self, address: usize, scope: &mut Scope) -> Result<(), Invalid> {
        let body = offset(address, self.field(address, state::BODY));
        ensure(body == scope.address, address, "a state names another body")?;
        self.check_lengths(address, self.field(address, state::LENGTHS), scope)?;
        self.check_effect(address, self.field(address, state::GUARD), scope)?;

        let Parts { edges, calls, index } = self.parts(address);
        let (mut previous, mut forks) = (None, false);
        for edge in edges.clone().step_by(edge::WORDS as usize) {
            let (low, high) = self.range(edge);
            let repeats = previous == Some((low, high));
            let is_in_order = low <= high && (repeats || previous.is_none_or(|(_, before)| before < low));
            ensure(is_in_order, edge, "the edges of a state are out of order")?;
            (previous, forks) = (Some((low, high)), forks || repeats);
            scope.reads_special |= high == special::OPEN;
            self.check_edge(address, edge, scope)?;
        }
        let says_forks = self.field(address, state::FLAGS) & state::FORKS != 0;
        ensure(says_forks == forks, address, "a state is wrong about whether it forks")?;
        for call in calls.step_by(call::WORDS as usize) {
            self.check_edge(address, call, scope)?;
            self.calls.push(call as u32);
        }
        if index.is_empty() { Ok(()) } else { self.check_index(edges, index) }
    }

    fn range(&self, edge: usize) -> (u8, u8) {
        let [low, high, ..] = self.field(edge, edge::FLAGS).to_le_bytes();
        (low, high)
    }

    fn check_index(&self, edges: Range<usize>, index: Range<usize>) -> Result<(), Invalid> {
        let mut expected = [0; 256];
        for (number, edge) in edges.step_by(edge::WORDS as usize).enumerate().rev() {
            let (low, high) = self.range(edge);
            ensure(number < usize::from(u8::MAX), edge, "an indexed state has too many edges")?;
            expected[usize::from(low)..=usize::from(high)].fill(number as u8 + 1);
        }
        let expected: [u32; 64] = std::array::from_fn(|word| u32::from_le_bytes(expected.as_chunks().0[word]));
        ensure(self.words[index.clone()] == expected, index.start, "an index does not match its edges")
    }

    #[inline]
    fn check_edge(&mut self, from: usize, edge: usize, scope: &mut Scope) -> Result<(), Invalid> {
        let target = offset(from, self.field(edge, edge::TARGET));
        let is_state = scope.states.contains(&target) && self.records[target] != Record::Nothing;
        ensure(is_state, edge, "an edge leads to no state of its body")?;
        let flags = self.field(edge, edge::FLAGS);
        let described = Record::Effect { tests: flags & edge::TESTS != 0, writes: flags & edge::WRITES != 0 };
        let found = self.check_effect(from, self.field(edge, edge::EFFECT), scope)?;
        ensure(found == described, edge, "an edge is wrong about its effect")
    }

    #[inline]
    fn check_effect(&mut self, from: usize, delta: u32, scope: &mut Scope) -> Result<Record, Invalid> {
        if delta == 0 {
            return Ok(Record::Effect { tests: false, writes: false });
        }
        let registers = self.field(scope.address, body::REGISTERS);
        let record = self.check_once(offset(from, delta), scope, |words| effect::check(words, registers))?;
        ensure(record != Record::Lengths, from, "a length set is used as an effect").map(|()| record)
    }

    #[inline]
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
