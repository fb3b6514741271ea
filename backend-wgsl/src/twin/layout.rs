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
use maskwright_backend_cpu::limit::Price;
pub use maskwright_backend_cpu::limit::{ENDLESS, Shares};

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
    /// The most with which 256 rows can all pick at once, within the default limits of WebGPU.
    fn default() -> Self {
        Self { threads: 96, arena: 9840, step: 2340 }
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
    /// The floor: the tokens that are enough to finish, or 1 after an exit in a narrowed step.
    /// It is 0 exactly when the text is complete.
    pub cost: u32,
    /// The reserve. It is above the floor while something is left to choose.
    pub reserve: u32,
    /// The rank of the text, which a token must lower where the reserve does not fit.
    pub rank: u32,
    /// The least rank of its readings, which the token may lower instead.
    pub least_rank: u32,
    /// While the floor does not fit in the limit, the address of the [plan] for the rest of the script. Else 0.
    pub script: u32,
    /// 1 if the grammar has limited parts, and else 0.
    pub has_parts: u32,
    /// How much of the reserve the limit affords.
    pub shares: Shares,
    /// How many more tokens the text may take, or [`ENDLESS`] without any limit.
    pub tokens_left: u32,
    /// The first token of a text that finishes, within the limit if there is one, or [`NO_TOKEN`].
    /// It may be an alias.
    pub exit: u32,
    /// What a rule needs of the text so far to claim a key that its caller read.
    pub quoted: Quoted,
}

impl Head {
    pub(super) fn price(&self) -> Price {
        Price { floor: self.cost, reserve: self.reserve, rank: self.rank, least_rank: self.least_rank }
    }

    pub(super) fn set_price(&mut self, price: Price) {
        Price { floor: self.cost, reserve: self.reserve, rank: self.rank, least_rank: self.least_rank } = price;
    }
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
    /// The [thread](super::thread) that resumes. At the end of a limited part, its maximum is the number of tokens that
    /// must be left once the part has been read.
    pub const THREAD: u32 = 1;
    /// The rest of the list, or 0.
    pub const NEXT: u32 = 6;
    /// The tokens that are enough to finish the text from this return point.
    pub const COST: u32 = 7;
    /// In the first frame of a list: the least of their costs.
    pub const LEAST_COST: u32 = 8;
    /// In the first frame of a list: the most words that one chain of frames from it takes, registers and claims too.
    pub const DEPTH: u32 = 9;
    /// In the first frame of a list: the highest of their reserves.
    pub const RESERVE: u32 = 10;
    /// In the first frame of a list: the highest of their ranks.
    pub const RANK: u32 = 11;
    /// In the first frame of a list: the lowest of their least ranks.
    pub const LEAST_RANK: u32 = 12;
    /// The size of a frame.
    pub const WORDS: u32 = 13;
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
    /// The address of its [nodes](super::node): one for each number of ticks that its rule may still owe, from 0 up.
    pub const NODES: u32 = 0;
    /// How many nodes it has.
    pub const NODE_COUNT: u32 = 1;
    /// At the start of a rule that can nest without end, the address of a state that spells one text of it. Else 0.
    pub const LITERAL: u32 = 2;
    /// In a rule with registers, the address of its [ways](super::ways). Else 0.
    pub const WAYS: u32 = 3;
    /// On a device, the address of its first [part](crate::layout::part) in the vocabulary's buffer, or 0.
    pub const SPLITS: u32 = 4;
}

/// What comes before the [ways](way) of a state.
pub mod ways {
    /// How many there are.
    pub const COUNT: u32 = 0;
    /// What the rule divides digits by, or 0.
    pub const MODULUS: u32 = 1;
    /// Where the first way lies.
    pub const WORDS: u32 = 2;
}

/// What a state is in the middle of, where the model decides how long that gets.
pub mod openness {
    /// Nothing of the kind.
    pub const CLOSED: u32 = 0;
    /// Digits.
    pub const NUMBER: u32 = 1;
    /// Text.
    pub const TEXT: u32 = 2;
}

/// What finishing a rule needs, from a state with a debt or from a call: a copy of the matcher's
/// [`Finish`](maskwright_backend_cpu::limit::Finish).
pub mod node {
    /// The address of its [plan](super::plan), or 0 where that depends on the registers.
    pub const PLAN: u32 = 0;
    /// The tokens of that plan. Without one, the same as [`DISTANCE`].
    pub const FLOOR: u32 = 1;
    /// How many more the dearest way through its closed choices takes.
    pub const CHOICES: u32 = 2;
    /// How many open texts are still to begin.
    pub const TEXTS: u32 = 3;
    /// The bytes of the dearest way.
    pub const RANK: u32 = 4;
    /// The fewest bytes that would finish if every test passed.
    pub const DISTANCE: u32 = 5;
    /// At the end of a limited part, its limit. Else 0.
    pub const PART: u32 = 6;
    /// The [openness](super::openness) of its state.
    pub const OPENNESS: u32 = 7;
    /// The size of a node.
    pub const WORDS: u32 = 8;
}

/// A text that finishes a rule, as a list whose parts are tokens and other plans.
pub mod plan {
    /// How many tokens the text has.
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

/// An edge or a call by which a rule with registers may head for its end: a copy of a
/// [`Signpost`](maskwright_backend_cpu::limit::Signpost).
pub mod way {
    /// Its position among the edges and then the calls of its state.
    pub const POSITION: u32 = 0;
    /// The register word that holds [`FLAGS`].
    pub const REGISTER: u32 = 1;
    /// Flags that the rule needs and that this way leads to. It is taken while one is clear. With none, it competes.
    pub const FLAGS: u32 = 2;
    /// The fewest bytes that it reads.
    pub const BYTES: u32 = 3;
    /// For a call, the address of a [node](super::node) for the callee. Else 0.
    pub const CALLEE: u32 = 4;
    /// The bits of the item's hash that say at which byte of its range it is first tried.
    pub const SCATTER: u32 = 5;
    /// The size of a way.
    pub const WORDS: u32 = 6;
}

/// The bits that say how a text stands. All but the first stay set.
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
    /// That was a closed choice, or the next digit of a number. Only the shaders tell.
    pub const DECIDED: u32 = 32;
}
