//! Follows a rule with registers to its end, by the matcher's [headings](Heading). The twin of `heading.wgsl`.

use maskwright_backend_cpu::Thread;
use maskwright_backend_cpu::limit::{Heading, Need};

use super::layout::{ENDLESS, MOST_PLANNED_MOVES, NO_TOKEN, claim};
use super::walk::Walk;

impl<'a> Walk<'a> {
    /// The next move of `thread`, whose rule cannot finish yet.
    pub(super) fn heading(&self, thread: Thread) -> Option<Heading<'a>> {
        let (program, memory) = (self.program, &*self.memory);
        let registers = memory.registers(thread.registers, program.state(thread.state).body().register_words());
        let claims = (memory, memory.claim_words(thread) / claim::WORDS);
        program.costs.heading(program.words(), (thread.state, thread.bounds), &registers, claims)
    }

    /// What it takes to head from `start` to the end of its rule. A matcher finds the fewest tokens that spell the bytes
    /// on the way, where this counts one for each.
    pub(super) fn need_of_heading(&mut self, start: Thread) -> Need {
        let (top, overflowed) = (self.memory.top, std::mem::take(&mut self.memory.overflowed));
        let need = self.follow_headings(start).unwrap_or(Need::ENDLESS);
        self.narrowed |= self.memory.overflowed;
        (self.memory.top, self.memory.overflowed) = (top, overflowed);
        need
    }

    fn follow_headings(&mut self, start: Thread) -> Option<Need> {
        let program = self.program;
        let (mut thread, mut passed, mut reserved) = (start, Need::default(), program.need(start));
        for _ in 0..MOST_PLANNED_MOVES {
            if self.may_finish(thread) {
                return Some(Need { floor: passed.floor, ..reserved });
            } else if program.is_listed(thread) {
                return Some(Need { floor: passed.floor.saturating_add(program.need(thread).floor), ..reserved });
            }
            let Heading { way, byte, is_for_flag } = self.heading(thread)?;
            let of_byte = if program.token_of(byte) == NO_TOKEN { ENDLESS } else { 1 };
            passed = passed.then(match way.call {
                Some(call) => {
                    program.costs.of_call(call).need.then(Need { choices: Heading::SLACK, ..Need::default() })
                }
                None => Need { floor: of_byte, rank: 1, ..Need::default() },
            });
            thread = self.take(thread, way.edge, byte, thread.registers != start.registers)?;
            if is_for_flag {
                reserved = passed.then(program.need(thread));
            }
        }
        None
    }
}
