//! A machine of fixed size: the state that the shaders step, and their twin on the CPU.
//!
//! It allows what [`Machine`](crate::Machine) does until its [`Capacity`] runs out. Then it narrows, in one of four
//! ways, each of which keeps a way to finish and sets [`status::NARROWED`]:
//!
//! - Where the stack leaves less than the [reserve](Program::reserve), a rule that can nest spells one fixed text.
//! - Where its claims leave less than the reserve, a list of distinct items takes no item that it can do without.
//! - A token that needs too many threads or records is tried again along the cheapest path alone.
//! - Where the threads together overfill the arena, the cheapest stays, with its cheapest chain of callers.
//!
//! `docs/gpu.md` names the two cases in which a limit on tokens or an unmet obligation can still close that way.

mod compact;
pub mod layout;
mod literal;
mod memory;
mod moves;
mod program;
mod reserve;
mod walk;

use std::sync::Arc;

use maskwright_ir::ByteSet;

use self::compact::Keep;
pub use self::layout::{Capacity, Head};
use self::layout::{ENDLESS, status, thread};
use self::memory::Memory;
pub use self::program::{Program, Unfit};
use self::walk::{List, Walk};
use crate::Vocabulary;
use crate::mask::bits;

/// The state of one text, in a number of words that never changes.
#[derive(Clone, Debug)]
pub struct FixedMachine {
    program: Arc<Program>,
    capacity: Capacity,
    head: Head,
    status: u32,
    /// The state, and behind it a scratch.
    memory: Memory,
}

/// Where a token would lead.
struct Outcome {
    threads: List,
    /// The position of the cheapest among them.
    cheapest: u32,
    cost: u32,
    narrowed: bool,
}

impl FixedMachine {
    /// A machine at the empty text, which closes the text within `max_tokens` steps if that is given.
    pub fn new(program: Arc<Program>, capacity: Capacity, max_tokens: Option<usize>) -> Result<Self, Unfit> {
        let needed = program.least_capacity();
        if capacity.max(needed) != capacity {
            return Err(Unfit::Capacity { needed });
        }
        let mut memory = Memory::new(capacity.state_words() + capacity.scratch_words());
        let start = program.start();
        memory.set_thread(0, start);
        let cost = Walk::new(&program, capacity, &mut memory).cost(start);
        let tokens_left = max_tokens.map_or(Ok(ENDLESS), |limit| program.check_limit(limit, cost))?;
        let head = Head { threads: 1, half: capacity.list_words(), top: capacity.list_words(), cost, tokens_left };
        Ok(Self { program, capacity, head, status: 0, memory })
    }

    /// What the state knows about its words.
    pub fn head(&self) -> Head {
        self.head
    }

    /// The words of its threads. At the empty text, no other word of the state is in use.
    pub fn thread_words(&self) -> &[u32] {
        &self.memory.words[..(self.head.threads * thread::WORDS) as usize]
    }

    /// Its [status](layout::status) bits.
    pub fn status(&self) -> u32 {
        self.status | if self.is_complete() { status::COMPLETE } else { 0 }
    }

    /// Whether the text may end here.
    pub fn is_complete(&self) -> bool {
        self.head.cost == 0
    }

    /// Whether the capacity has ruled out something that the grammar may allow.
    pub fn was_narrowed(&self) -> bool {
        self.status & status::NARROWED != 0
    }

    /// Takes `byte` as one step, or returns false and keeps its text.
    pub fn step_byte(&mut self, byte: u8) -> bool {
        self.step_bytes(&[byte])
    }

    /// Takes all of `bytes` as one step, or returns false and keeps its text.
    pub fn step_bytes(&mut self, bytes: &[u8]) -> bool {
        self.try_bytes(bytes).map(|outcome| self.commit(outcome)).is_some()
    }

    /// Takes `token`, or returns false and keeps its text.
    pub fn step_token(&mut self, vocabulary: &Vocabulary, token: u32) -> bool {
        let ends = self.is_complete() && vocabulary.end_tokens().contains(&token);
        let accepted = ends || self.step_bytes(vocabulary.spelling(token));
        self.status |= if ends { status::FINISHED } else { 0 } | if accepted { 0 } else { status::REJECTED };
        accepted
    }

    /// The bytes that may come next.
    pub fn allowed_bytes(&mut self) -> ByteSet {
        (0..=u8::MAX).filter(|&byte| self.try_bytes(&[byte]).is_some()).collect()
    }

    /// The tokens that may come next, found by trying each.
    pub fn allowed_tokens(&mut self, vocabulary: &Vocabulary) -> Vec<u32> {
        let mut mask = vec![0; vocabulary.mask_words()];
        for token in 0..vocabulary.size() as u32 {
            let ends = self.is_complete() && vocabulary.end_tokens().contains(&token);
            if ends || self.try_bytes(vocabulary.spelling(token)).is_some() {
                bits::insert(&mut mask, token);
            }
        }
        mask
    }

    /// The one test that masks and steps share.
    fn try_bytes(&mut self, bytes: &[u8]) -> Option<Outcome> {
        if bytes.is_empty() || self.status & status::FINISHED != 0 {
            return None;
        }
        let mut walk = Walk::new(&self.program, self.capacity, &mut self.memory);
        let is_taken = walk.run(self.head, bytes);
        let if_narrowed = if walk.narrowed { status::NARROWED } else { 0 };
        if !is_taken {
            self.status |= if_narrowed;
            return None;
        }
        let (cheapest, cost) = walk.cheapest();
        if self.head.tokens_left != ENDLESS && cost >= self.head.tokens_left {
            self.status |= if_narrowed | status::STEERED;
            return None;
        }
        Some(Outcome { threads: walk.queue, cheapest, cost, narrowed: walk.narrowed })
    }

    fn commit(&mut self, Outcome { threads, cheapest, cost, narrowed }: Outcome) {
        let Self { capacity, head, memory, .. } = self;
        memory.copy(threads.start, 0, threads.count * thread::WORDS);
        (head.threads, head.top, head.cost) = (threads.count, memory.top, cost);
        head.tokens_left -= u32::from(head.tokens_left != ENDLESS);
        self.status |= if narrowed { status::NARROWED } else { 0 };

        let is_overfull = |head: &Head| head.top - head.half > capacity.arena;
        if is_overfull(head) {
            memory.compact(head, *capacity, Keep::All);
        }
        if is_overfull(head) {
            memory.copy(cheapest * thread::WORDS, 0, thread::WORDS);
            head.threads = 1;
            memory.compact(head, *capacity, Keep::Cheapest);
            self.status |= status::NARROWED;
        }
    }
}
