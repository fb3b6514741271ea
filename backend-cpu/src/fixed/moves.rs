//! What one thread can do with one byte, and what finishing would cost it. The twin of `moves.wgsl`.

use maskwright_ir::Bounds;

use super::layout::{ENDLESS, frame, note, record};
use super::walk::Walk;
use crate::tables::{Call, Edge};
use crate::{Thread, effect};

#[derive(Clone, Copy)]
pub(super) enum Move<'a> {
    Read(Edge<'a>),
    Call(Call<'a>),
    /// Resumes the thread of this frame.
    Return(u32),
}

impl<'a> Walk<'a> {
    /// The moves that `byte` selects. A count or an effect may still forbid them.
    pub(super) fn moves(&mut self, thread: Thread, byte: u8) -> Vec<Move<'a>> {
        let state = self.program.state(thread.state);
        let mut moves: Vec<_> = state.edges_for(byte).map(Move::Read).collect();
        moves.extend(state.calls().filter(|call| call.begins_with(byte)).map(Move::Call));
        if state.body().may_precede(byte) && self.may_finish(thread) {
            moves.extend(self.memory.list(thread.stack, frame::NEXT).map(Move::Return));
        }
        moves
    }

    /// `thread` after a move.
    pub(super) fn make(&mut self, thread: Thread, choice: Move<'_>, byte: u8) -> Option<Thread> {
        match choice {
            Move::Read(edge) => self.take(thread, edge, byte),
            Move::Call(call) => self.take(thread, call.edge(), byte).and_then(|resumed| self.enter(call, resumed)),
            Move::Return(point) => Some(self.memory.thread(point + frame::THREAD)),
        }
    }

    fn take(&mut self, thread: Thread, edge: Edge<'_>, byte: u8) -> Option<Thread> {
        let bounds = edge.count(thread.bounds)?;
        if self.must_close(thread) && self.program.leads_to_item(edge) {
            self.narrowed = true;
            return None;
        }
        let mut next = Thread { state: edge.target_address(), bounds, ..thread };
        let Some(effect) = edge.effect() else { return Some(next) };
        let count = self.program.state(thread.state).body().register_words();
        let mut registers = self.memory.registers(thread.registers, count);
        if edge.writes() && (thread.registers == 0 || thread.registers != self.owned_registers) {
            next.registers = self.memory.allocate(record::REGISTERS, 1 + count as u32)?;
            self.owned_registers = if self.has_choice { 0 } else { next.registers };
        }
        if !effect::run(self.program.words(), effect, byte, &mut registers, self.memory) {
            return None;
        }
        if edge.writes() {
            self.memory.words[next.registers as usize + 1..][..count].copy_from_slice(&registers);
        }
        Some(next)
    }

    /// The callee's first thread. Where the arena could not hold every text of the callee, it spells just one.
    fn enter(&mut self, call: Call<'_>, resumed: Thread) -> Option<Thread> {
        let mut callee =
            Thread { state: call.callee().address, bounds: call.bounds(), stack: resumed.stack, registers: 0 };
        if !call.is_tail() {
            let cost = self.cost(resumed);
            callee.stack = self.memory.push_frame(resumed, cost)?;
        }
        let literal = self.program.note(callee.state, note::LITERAL);
        if literal != 0 && self.lacks_reserve(callee) {
            self.narrowed = true;
            (callee.state, callee.bounds) = (literal, Bounds::ANY);
        }
        Some(callee)
    }

    fn lacks_reserve(&self, thread: Thread) -> bool {
        self.memory.depth(thread) + self.program.reserve() > self.capacity.arena
    }

    /// Whether a list of distinct items has filled the arena, and can do without another item.
    pub(super) fn must_close(&self, thread: Thread) -> bool {
        self.memory.claim_words(thread) != 0
            && self.lacks_reserve(thread)
            && thread.bounds.min == 0
            && self.program.note(thread.state, note::OWES_ITEM) == 0
    }

    fn may_finish(&mut self, thread: Thread) -> bool {
        let state = self.program.state(thread.state);
        let passes = |guard| {
            let mut registers = self.memory.registers(thread.registers, state.body().register_words());
            effect::run(self.program.words(), guard, 0, &mut registers, self.memory)
        };
        state.accepts() && thread.bounds.min == 0 && state.guard().is_none_or(passes)
    }

    /// The tokens that are enough to finish the text. It is 0 only if the text can end here.
    pub(super) fn cost(&mut self, thread: Thread) -> u32 {
        let note = |field| self.program.note(thread.state, field);
        let (costs, owed) = (note(note::COSTS), thread.bounds.min);
        let known = if owed < note(note::COST_COUNT) { self.program.words()[(costs + owed) as usize] } else { ENDLESS };
        let own = if self.may_finish(thread) { 0 } else { known.max(1) };
        own.saturating_add(self.memory.field(thread.stack, frame::LEAST_COST))
    }
}
