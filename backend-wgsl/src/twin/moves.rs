//! What one thread can do with one byte, and what finishing would cost it. The twin of `moves.wgsl`.

use maskwright_ir::Bounds;

use super::layout::{ENDLESS, frame, note, record};
use super::walk::{Move, Walk};
use maskwright_backend_cpu::limit::Price;
use maskwright_backend_cpu::tables::{Call, Edge};
use maskwright_backend_cpu::{Thread, effect};

impl Move<'_> {
    fn goes_by(self, other: Edge<'_>) -> bool {
        match self {
            Self::Read(edge) => edge.is(other),
            Self::Call(call) => call.edge().is(other),
            Self::Return(_) => false,
        }
    }
}

impl<'a> Walk<'a> {
    /// The moves that `byte` selects. A count or an effect may still forbid them.
    pub(super) fn moves(&mut self, thread: Thread, byte: u8) -> Vec<Move<'a>> {
        let state = self.program.state(thread.state);
        let mut moves: Vec<_> = state.edges_for(byte).map(Move::Read).collect();
        moves.extend(state.calls().filter(|call| call.begins_with(byte)).map(Move::Call));
        if !moves.is_empty() && self.must_close(thread) {
            let (offered, only) = (moves.len(), (!self.may_finish(thread)).then(|| self.heading(thread)).flatten());
            moves.retain(|&choice| only.is_some_and(|only| choice.goes_by(only.way.edge)));
            self.narrowed |= moves.len() < offered;
        }
        if state.body().may_precede(byte) && self.may_finish(thread) {
            moves.extend(self.memory.list(thread.stack, frame::NEXT).map(Move::Return));
        }
        moves
    }

    /// `thread` after a move.
    pub(super) fn make(&mut self, thread: Thread, choice: Move<'_>, byte: u8) -> Option<Thread> {
        match choice {
            Move::Read(edge) => self.take_in_walk(thread, edge, byte),
            Move::Call(call) => {
                self.take_in_walk(thread, call.edge(), byte).and_then(|resumed| self.enter(call, resumed))
            }
            Move::Return(point) => Some(self.memory.thread(point + frame::THREAD)).filter(|&it| self.is_in_time(it)),
        }
    }

    /// Whether the rule that returns to `resumed` is no limited part, or has ended by its deadline.
    fn is_in_time(&self, resumed: Thread) -> bool {
        self.program.part_limit(resumed) == 0 || self.head.tokens_left >= resumed.bounds.max + u32::from(self.has_read)
    }

    fn take_in_walk(&mut self, thread: Thread, edge: Edge<'_>, byte: u8) -> Option<Thread> {
        let next = self.take(thread, edge, byte, thread.registers != 0 && thread.registers == self.owned_registers)?;
        if next.registers != thread.registers && !self.has_choice {
            self.owned_registers = next.registers;
        }
        Some(next)
    }

    /// `thread` after `edge`. Its registers are copied before they change, unless it `owns` them.
    pub(super) fn take(&mut self, thread: Thread, edge: Edge<'_>, byte: u8, owns: bool) -> Option<Thread> {
        let mut next = Thread { state: edge.target_address(), bounds: edge.count(thread.bounds)?, ..thread };
        let Some(effect) = edge.effect() else { return Some(next) };
        let count = self.program.state(thread.state).body().register_words();
        let mut registers = self.memory.registers(thread.registers, count);
        if edge.writes() && !owns {
            next.registers = self.memory.allocate(record::REGISTERS, 1 + count as u32)?;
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
    fn enter(&mut self, call: Call<'_>, mut resumed: Thread) -> Option<Thread> {
        let mut callee =
            Thread { state: call.callee().address, bounds: call.bounds(), stack: resumed.stack, registers: 0 };
        if !call.is_tail() {
            let (mut price, part) = (self.price(resumed), self.program.part_limit(resumed));
            if part != 0 {
                // To the part, the tokens past its deadline are as good as spent.
                let past = self.head.tokens_left.saturating_sub(part);
                (resumed.bounds.max, price.floor, price.reserve) =
                    (past, price.floor.max(past), price.reserve.max(past));
            }
            callee.stack = self.memory.push_frame(resumed, price)?;
        }
        let literal = self.program.note(callee.state, note::LITERAL);
        if literal != 0 && self.lacks_headroom(callee) {
            self.narrowed = true;
            (callee.state, callee.bounds) = (literal, Bounds::ANY);
        }
        Some(callee)
    }

    fn lacks_headroom(&self, thread: Thread) -> bool {
        self.memory.depth(thread) + self.program.headroom() > self.capacity.arena
    }

    /// Whether distinct items have filled the arena, and the count asks for no more of them.
    fn must_close(&self, thread: Thread) -> bool {
        self.memory.claim_words(thread) != 0 && self.lacks_headroom(thread) && thread.bounds.min == 0
    }

    pub(super) fn may_finish(&mut self, thread: Thread) -> bool {
        let state = self.program.state(thread.state);
        let passes = |guard| {
            let mut registers = self.memory.registers(thread.registers, state.body().register_words());
            effect::run(self.program.words(), guard, 0, &mut registers, self.memory)
        };
        state.accepts() && thread.bounds.min == 0 && state.guard().is_none_or(passes)
    }

    /// What finishing the text costs, registers aside. It is 0 only if the text can end here.
    pub(super) fn rough_cost(&mut self, thread: Thread) -> u32 {
        let own = if self.may_finish(thread) { 0 } else { self.program.need(thread).floor.max(1) };
        own.saturating_add(self.memory.field(thread.stack, frame::LEAST_COST))
    }

    /// Under a limit, the price of finishing the text. Else only that rough cost.
    pub(super) fn price(&mut self, thread: Thread) -> Price {
        if self.head.tokens_left == ENDLESS {
            return Price { floor: self.rough_cost(thread), ..Price::default() };
        }
        let need =
            if self.program.is_listed(thread) { self.program.need(thread) } else { self.need_of_heading(thread) };
        self.head.shares.price(need).then(self.memory.price(thread.stack))
    }
}
