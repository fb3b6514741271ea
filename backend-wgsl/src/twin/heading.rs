//! How a rule with registers heads for its end, one byte or call at a time. The twin of `heading.wgsl`.
//!
//! It makes for the first needed flag that is clear, and then for the end, by the shortest way that the registers
//! allow. The choice depends on nothing but the thread, so from any point of its text it writes the rest of that text.

use super::layout::{ENDLESS, MOST_PLANNED_MOVES, NO_TOKEN, note, plan, way};
use super::memory::Memory;
use super::moves::Move;
use super::walk::Walk;
use maskwright_backend_cpu::Thread;
use maskwright_backend_cpu::budget::{Way, digits_to_multiple};
use maskwright_backend_cpu::effect::{self, Claims};
use maskwright_backend_cpu::layout::register;

/// A byte that no token spells alone counts as this many digits, which is more than any remainder needs.
const NO_TOKEN_DIGITS: u32 = 16;

/// The next move toward the end.
#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub way: Way<'a>,
    /// For a call, the address of the callee's plan. Else 0.
    pub plan: u32,
    /// For an edge, the byte to read.
    pub byte: u8,
}

impl Heading<'_> {
    /// Whether `choice` goes by the same edge or call.
    pub fn is(self, choice: Move<'_>) -> bool {
        match choice {
            Move::Read(edge) => edge.is(self.way.edge),
            Move::Call(call) => call.edge().is(self.way.edge),
            Move::Return(_) => false,
        }
    }
}

/// Claims that are tested and not made.
struct Untouched<'a>(&'a Memory);

impl Claims for Untouched<'_> {
    fn count(&self, list: u32, hash: [u32; 2]) -> u32 {
        self.0.count(list, hash)
    }

    fn push(&mut self, list: u32, _: [u32; 2]) -> Option<u32> {
        Some(list)
    }
}

impl<'a> Walk<'a> {
    /// The next move of `thread`, whose rule cannot finish yet.
    pub(super) fn heading(&self, thread: Thread) -> Option<Heading<'a>> {
        let (program, state) = (self.program, self.program.state(thread.state));
        let (ways, modulus) = (program.note(thread.state, note::WAYS), program.note(thread.state, note::MODULUS));
        let registers = self.memory.registers(thread.registers, state.body().register_words());
        // If each item began at the same place in a range, it would be its predecessor and one more byte.
        let scatter = self.memory.claim_words(thread).wrapping_add(registers[register::ITEM as usize]) >> 2;
        let (mut best, mut best_rank) = (None, (ENDLESS, ENDLESS));
        for listed in (0..program.word(ways)).map(|index| ways + 1 + index * way::WORDS) {
            let field = |field| program.word(listed + field);
            let way = Way::all(state).nth(field(way::POSITION) as usize)?;
            let Some(bounds) = way.edge.count(thread.bounds) else { continue };
            let bytes_left = match field(way::FLAGS) {
                0 => field(way::BYTES).saturating_add(program.listed_cost(Thread {
                    state: way.edge.target_address(),
                    bounds,
                    ..thread
                })),
                flags if flags & !registers[field(way::REGISTER) as usize] != 0 => 0,
                _ => continue,
            };
            let (low, high) = if way.call.is_some() { (0, 0) } else { (way.edge.low(), way.edge.high()) };
            let width = u32::from(high - low) + 1;
            for byte in (0..width).map(|turn| low + ((scatter + turn) % width) as u8) {
                if (0, bytes_left) >= best_rank {
                    break;
                }
                let mut after = registers.clone();
                let run = |effect| effect::run(program.words(), effect, byte, &mut after, &mut Untouched(self.memory));
                if !way.edge.effect().is_none_or(run) {
                    continue;
                }
                let digits =
                    if modulus == 0 { 0 } else { digits_to_multiple(after[register::REMAINDER as usize], modulus) };
                let lacks_token = way.call.is_none() && program.token_of(byte) == NO_TOKEN;
                let rank = (digits + u32::from(lacks_token) * NO_TOKEN_DIGITS, bytes_left);
                if rank < best_rank {
                    (best, best_rank) = (Some(Heading { way, plan: field(way::PLAN), byte }), rank);
                }
            }
        }
        best
    }

    /// The tokens that it takes to head from `start` to the end of its rule, with one for each byte of the rule's own.
    pub(super) fn cost_of_heading(&mut self, start: Thread) -> u32 {
        let (top, overflowed) = (self.memory.top, std::mem::take(&mut self.memory.overflowed));
        let cost = self.follow_headings(start).unwrap_or(ENDLESS);
        self.narrowed |= self.memory.overflowed;
        (self.memory.top, self.memory.overflowed) = (top, overflowed);
        cost
    }

    fn follow_headings(&mut self, start: Thread) -> Option<u32> {
        let (mut thread, mut cost) = (start, 0u32);
        for _ in 0..MOST_PLANNED_MOVES {
            if self.may_finish(thread) {
                return Some(cost);
            }
            let Heading { way, plan, byte } = self.heading(thread)?;
            cost = cost.saturating_add(match way.call {
                Some(_) => self.program.word(plan + plan::COST),
                None if self.program.token_of(byte) == NO_TOKEN => ENDLESS,
                None => 1,
            });
            thread = self.take(thread, way.edge, byte, thread.registers != start.registers)?;
        }
        None
    }
}
