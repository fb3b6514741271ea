//! Spells a text that finishes, with no search and next to no memory. The twin of `exit.wgsl`.
//!
//! A thread on that text may be in a [plan]. Its state is then the plan's address, and its minimum the tokens passed.

use maskwright_ir::Bounds;

use super::layout::{ENDLESS, NO_TOKEN, frame, node, plan};
use super::walk::Walk;
use maskwright_backend_cpu::Thread;
use maskwright_backend_cpu::limit::{Heading, Price};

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
        let on_script = Thread { state: self.head.script, bounds: Bounds::ANY, stack: 0, registers: 0 };
        self.exit_of(if self.head.script == 0 { self.memory.thread(0) } else { on_script }).unwrap_or(Exit::Lost)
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
            } else if program.is_listed(thread) {
                thread = starting(program.node(thread, node::PLAN)?, thread.stack)?;
            } else {
                let Heading { way, byte, .. } = self.heading(thread)?;
                let next = self.take(thread, way.edge, byte, false)?;
                let Some(call) = way.call else {
                    return Some(program.token_of(byte))
                        .filter(|&token| token != NO_TOKEN)
                        .map(|token| Exit::Token(token, next));
                };
                let (stack, callee) = (self.memory.push_frame(next, Price::default())?, program.costs.of_call(call));
                thread = starting(program.address_of(callee.plan), stack).filter(|_| callee.need.floor != ENDLESS)?;
            }
        }
    }

    /// Moves `thread` past the next token of its plan.
    fn next_in_plan(&self, thread: &mut Thread) -> Option<u32> {
        let token = self.planned_token(thread.state, thread.bounds.min)?;
        thread.bounds.min += 1;
        Some(token)
    }

    /// The token at `position` in the plan at `address`.
    fn planned_token(&self, mut address: u32, mut position: u32) -> Option<u32> {
        if position >= self.program.word(address + plan::COST) {
            return None;
        }
        loop {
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
    }
}
