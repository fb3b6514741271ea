//! Spells a text that finishes, with no search and next to no memory. The twin of `exit.wgsl`.
//!
//! A thread on that text may be in a [plan]. Its state is then the plan's address, and its minimum the tokens passed.

use maskwright_ir::Bounds;

use super::heading::Heading;
use super::layout::{ENDLESS, NO_TOKEN, frame, note, plan};
use super::walk::Walk;
use maskwright_backend_cpu::Thread;

#[derive(Clone, Copy)]
pub(super) enum Exit {
    /// The next token, and the thread after it.
    Token(u32, Thread),
    /// The text is complete.
    End,
    /// No way is known. Under a limit on tokens that never happens, since the cost has counted one.
    Lost,
}

impl Walk<'_> {
    /// How the first thread goes on.
    pub(super) fn exit(&mut self) -> Exit {
        self.exit_of(self.memory.thread(0)).unwrap_or(Exit::Lost)
    }

    /// The first thread after its exit. If that ends a plan, it is the thread that the plan returns to.
    pub(super) fn past_exit(&mut self) -> Thread {
        let Exit::Token(_, thread) = self.exit() else { unreachable!("it was found in the same way") };
        let ends_plan = thread.state >= self.program.notes() && self.next_in_plan(&mut { thread }).is_none();
        let point = self.memory.cheapest_frame(thread.stack).filter(|_| ends_plan);
        point.map_or(thread, |point| self.memory.thread(point + frame::THREAD))
    }

    fn exit_of(&mut self, mut thread: Thread) -> Option<Exit> {
        let program = self.program;
        let starting = |plan, stack| {
            (program.word(plan + plan::COST) != ENDLESS).then_some(Thread {
                state: plan,
                bounds: Bounds::ANY,
                stack,
                registers: 0,
            })
        };
        loop {
            let is_in_plan = thread.state >= program.notes();
            if is_in_plan && let Some(token) = self.next_in_plan(&mut thread) {
                return Some(Exit::Token(token, thread));
            } else if is_in_plan || self.may_finish(thread) {
                let Some(point) = self.memory.cheapest_frame(thread.stack) else { return Some(Exit::End) };
                thread = self.memory.thread(point + frame::THREAD);
            } else if program.note(thread.state, note::WAYS) == 0 {
                thread = starting(program.plan_of(thread)?, thread.stack)?;
            } else {
                let Heading { way, plan, byte } = self.heading(thread)?;
                let next = self.take(thread, way.edge, byte, false)?;
                if way.call.is_none() {
                    return Some(program.token_of(byte))
                        .filter(|&token| token != NO_TOKEN)
                        .map(|token| Exit::Token(token, next));
                }
                thread = starting(plan, self.memory.push_frame(next, 0)?)?;
            }
        }
    }

    /// Moves `thread` past the next token of its plan.
    fn next_in_plan(&self, thread: &mut Thread) -> Option<u32> {
        let mut positions = thread.bounds.min..self.program.word(thread.state + plan::COST);
        let token = positions.find_map(|position| self.planned_token(thread.state, position));
        thread.bounds.min = positions.start;
        token
    }

    /// The token at `position` in the plan at `address`. A plan with fewer tokens than its cost has gaps.
    fn planned_token(&self, mut address: u32, mut position: u32) -> Option<u32> {
        while address != 0 {
            let first = self.program.word(address + plan::FIRST);
            let is_token = first & plan::TOKEN != 0;
            let length = if is_token { 1 } else { self.program.word(first + plan::COST) };
            if position >= length {
                (address, position) = (self.program.word(address + plan::REST), position - length);
            } else if is_token {
                return Some(first & !plan::TOKEN);
            } else {
                address = first;
            }
        }
        None
    }
}
