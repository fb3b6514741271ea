//! The words of a fixed-size state, and of the notes that a [`Program`](super::Program) keeps beside its tables.
//!
//! ```text
//! state   = thread.., half, half      one half holds the arena's records, and a compaction copies them to the other
//! scratch = thread.., thread.., room for the records of one token
//! ```
//!
//! A *handle* counts words from the start of the state, wrapping, so a state can be copied anywhere and still point
//! into any scratch. No record has the handle 0. Records never change, and point only to older ones.

use bytemuck::{Pod, Zeroable};
use maskwright_backend_cpu::effect::Quoted;

/// As a cost: no way to finish is known. As a number of tokens left: there is no limit.
pub const ENDLESS: u32 = u32::MAX;

/// In place of a token: there is none.
pub const NO_TOKEN: u32 = u32::MAX;
/// The most moves for which the cost of a rule with registers is followed. A longer finish counts as endless.
pub const MOST_PLANNED_MOVES: u32 = 4096;

/// The size of a state.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Capacity {
    /// How many threads one byte can pass through.
    pub threads: u32,
    /// How many words of records are kept between tokens.
    pub arena: u32,
    /// How many words of records one token can make.
    pub step: u32,
}

impl Capacity {
    /// The size of a list of threads.
    pub fn list_words(self) -> u32 {
        self.threads * thread::WORDS
    }

    /// The size of a half: a full arena, and one more token.
    pub fn half_words(self) -> u32 {
        self.arena + self.step
    }

    /// The size of a state.
    pub fn state_words(self) -> u32 {
        self.list_words() + 2 * self.half_words()
    }

    /// The size of the memory in which one token is tried.
    pub fn scratch_words(self) -> u32 {
        2 * self.list_words() + self.step
    }

    /// The least capacity that holds both.
    pub fn max(self, other: Self) -> Self {
        Self {
            threads: self.threads.max(other.threads),
            arena: self.arena.max(other.arena),
            step: self.step.max(other.step),
        }
    }
}

impl Default for Capacity {
    fn default() -> Self {
        Self { threads: 48, arena: 8192, step: 1200 }
    }
}

/// What a state knows about its words.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Head {
    /// How many threads there are, the cheapest first. It is 0 while the text follows a [plan], and the first
    /// thread's words then say how far it has come.
    pub threads: u32,
    /// The handle of the half in use.
    pub half: u32,
    /// The handle of its first free word.
    pub top: u32,
    /// The tokens that are enough to finish, or 1 after an exit in a narrowed step.
    /// It is 0 exactly when the text is complete.
    pub cost: u32,
    /// How many more tokens the text may take, or [`ENDLESS`].
    pub tokens_left: u32,
    /// The first token of a text that finishes, within the limit if there is one, or [`NO_TOKEN`].
    pub exit: u32,
    /// What a rule needs of the text so far to claim a key that its caller read.
    pub quoted: Quoted,
}

/// One way to read the text so far.
pub mod thread {
    /// The address of its state.
    pub const STATE: u32 = 0;
    /// How many more ticks its rule must take.
    pub const MIN: u32 = 1;
    /// How many more it may take.
    pub const MAX: u32 = 2;
    /// A handle on the [frames](super::frame) that its rule returns to, or 0 if that ends the text.
    pub const STACK: u32 = 3;
    /// A handle on its registers, which follow a [record](super::record)'s first word, or 0 while they are all zero.
    pub const REGISTERS: u32 = 4;
    /// The size of a thread.
    pub const WORDS: u32 = 5;
}

/// The first word of a record holds its kind, and from [`SHIFT`](record::SHIFT) up its size.
pub mod record {
    /// A [frame](super::frame).
    pub const FRAME: u32 = 0;
    /// The [registers](maskwright_backend_cpu::layout::register) of a thread.
    pub const REGISTERS: u32 = 1;
    /// A [claim](super::claim).
    pub const CLAIM: u32 = 2;
    /// A compaction has copied the record. In place of the size stands the handle of the copy.
    pub const MOVED: u32 = 3;
    /// The bits of the kind.
    pub const KIND: u32 = 3;
    /// Where the size begins.
    pub const SHIFT: u32 = 2;
}

/// A return point, in a list of those that one callee resumes.
pub mod frame {
    /// The [thread](super::thread) that resumes.
    pub const THREAD: u32 = 1;
    /// The rest of the list, or 0.
    pub const NEXT: u32 = 6;
    /// The tokens that are enough to finish the text from this return point.
    pub const COST: u32 = 7;
    /// In the first frame of a list: the least of their costs.
    pub const LEAST_COST: u32 = 8;
    /// In the first frame of a list: the most words that one chain of frames from it takes, registers and claims too.
    pub const DEPTH: u32 = 9;
    /// The size of a frame.
    pub const WORDS: u32 = 10;
}

/// A text that an item has claimed, in a list of them.
pub mod claim {
    /// Two words: the hash of the text.
    pub const HASH: u32 = 1;
    /// The rest of the list, or 0.
    pub const NEXT: u32 = 3;
    /// The words of the list from here on.
    pub const DEPTH: u32 = 4;
    /// The size of a claim.
    pub const WORDS: u32 = 5;
}

/// What is known about a state. The notes lie parallel to the tables, each at the address of its state.
pub mod note {
    /// The address of its [plans](super::plan): one for each number of ticks that its rule may still owe, from 0 up.
    pub const PLANS: u32 = 0;
    /// How many plans it has.
    pub const PLAN_COUNT: u32 = 1;
    /// At the start of a rule that can nest without end, the address of a state that spells one text of it. Else 0.
    pub const LITERAL: u32 = 2;
    /// In a rule with registers, the address of a count and of that many [ways](super::way). Else 0.
    pub const WAYS: u32 = 3;
    /// What its rule divides digits by, or 0.
    pub const MODULUS: u32 = 4;
}

/// A text that finishes a rule, as a list whose parts are tokens and other plans.
///
/// The states of a rule with registers have no text of their own. Their cost is the fewest bytes, if every test passed.
pub mod plan {
    /// The text has at most this many tokens.
    pub const COST: u32 = 0;
    /// Its first part: the address of a plan, or a token together with [`TOKEN`].
    pub const FIRST: u32 = 1;
    /// The address of the plan for the other parts, or 0.
    pub const REST: u32 = 2;
    /// The size of a plan.
    pub const WORDS: u32 = 3;

    /// The bit that marks a token.
    pub const TOKEN: u32 = 1 << 31;
}

/// An edge or a call by which a rule with registers may head for its end.
pub mod way {
    /// Its position among the edges and then the calls of its state.
    pub const POSITION: u32 = 0;
    /// The register word that holds [`FLAGS`].
    pub const REGISTER: u32 = 1;
    /// Flags that the rule needs and that this way leads to. It is taken while one is clear. With none, it competes.
    pub const FLAGS: u32 = 2;
    /// The fewest bytes that it reads.
    pub const BYTES: u32 = 3;
    /// For a call, the address of the callee's [plan](super::plan). Else 0.
    pub const PLAN: u32 = 4;
    /// The size of a way.
    pub const WORDS: u32 = 5;
}

/// The bits that say how a text stands. The last four stay set.
pub mod status {
    /// The text may end here.
    pub const COMPLETE: u32 = 1;
    /// An end token was taken.
    pub const FINISHED: u32 = 2;
    /// A token was given that the mask did not allow.
    pub const REJECTED: u32 = 4;
    /// The capacity, and not the grammar, has ruled something out.
    pub const NARROWED: u32 = 8;
    /// The limit on tokens has ruled something out.
    pub const STEERED: u32 = 16;
}
