//! The word layout of the tables: the one source of truth for the emitter, both interpreters and the shaders.
//!
//! ```text
//! tables = header, body.., byte set..
//! body   = body header, length set.., effect.., state..
//! state  = state header, byte edge.., call.., index?
//! ```
//!
//! Each constant of a record is the position of a field in it. An *address* counts words from the start of the tables.
//! A *delta* is added, wrapping, to the address of the state that holds it, so a body without calls means the same
//! wherever it lies: it is emitted once, copied into each grammar, and recognised by the vocabulary's memo.

/// Saved grammars name this number. Raise it with any change to what the words mean.
pub const VERSION: u32 = 2;

/// A byte set takes this many words. Byte `b` is bit `b % 32` of word `b / 32`.
pub const BYTE_SET_WORDS: u32 = 8;

/// No state lies at this address. Returning to it ends the text.
pub const END: u32 = 0;

/// The first words of the tables.
pub mod header {
    /// The address of the state where every text begins.
    pub const START: u32 = 0;
    /// The fewest ticks of the start rule.
    pub const MIN: u32 = 1;
    /// The most ticks of the start rule, or `u32::MAX` for any number.
    pub const MAX: u32 = 2;
    /// How many bodies follow the header.
    pub const BODIES: u32 = 3;
    /// How many states the bodies have together.
    pub const STATES: u32 = 4;
    /// The size of the header.
    pub const WORDS: u32 = 5;
}

/// The automaton of one rule, or of several that differ only in their bounds.
pub mod body {
    /// The size of the whole body. Its states run to the end.
    pub const LENGTH: u32 = 0;
    /// The body's position among the bodies.
    pub const NUMBER: u32 = 1;
    /// A byte set: what can come after a text of this body.
    pub const FOLLOW: u32 = 2;
    /// A hash of the words from [`CONTENT`] on, if masks are shared between grammars, and else 0.
    pub const FINGERPRINT: u32 = 10;
    /// From here on, a body without calls does not depend on its grammar.
    pub const CONTENT: u32 = 11;
    /// The distance from the body to its first state, which is its start.
    pub const START: u32 = 11;
    /// How many [register](super::register) words its effects use.
    pub const REGISTERS: u32 = 12;
    /// From this count on, each of its length sets repeats with [`PERIOD`].
    pub const SETTLED: u32 = 13;
    /// At least 1.
    pub const PERIOD: u32 = 14;
    /// 1 if an edge reads the mark that opens a special token, and else 0.
    pub const READS_SPECIAL: u32 = 15;
    /// A byte set: what the byte edges of its accepting states read.
    pub const CONTINUES: u32 = 16;
    /// The size of the body header.
    pub const WORDS: u32 = 24;
}

/// A state. Its byte edges are sorted, and their ranges are identical or disjoint.
pub mod state {
    /// The flags below, and from [`EDGES_SHIFT`] up the number of byte edges.
    pub const FLAGS: u32 = 0;
    /// How many calls follow the byte edges.
    pub const CALLS: u32 = 1;
    /// A delta to the state's body.
    pub const BODY: u32 = 2;
    /// A delta to the [counts](super::lengths) with which the state can finish, or 0 in a body that is never counted.
    pub const LENGTHS: u32 = 3;
    /// A delta to an effect that must pass for the rule to finish here, or 0.
    pub const GUARD: u32 = 4;
    /// The size of the state header.
    pub const WORDS: u32 = 5;

    /// The rule may finish here, if its guard and its minimum allow.
    pub const ACCEPTS: u32 = 1;
    /// Two byte edges read the same range.
    pub const FORKS: u32 = 2;
    /// An index follows the calls: for each byte, four to a word, 1 + the number of its first edge, or 0.
    pub const INDEXED: u32 = 4;
    /// This state reads just what the one callee of its calls would, unfiltered, until that finishes.
    /// So it is in the keys of an open object. It is a hint for masks, and holds only while no count binds.
    pub const COVERS: u32 = 8;
    /// Where the number of byte edges begins in the first word.
    pub const EDGES_SHIFT: u32 = 8;
    /// The size of an index.
    pub const INDEX_WORDS: u32 = 64;
}

/// A byte edge, and the first words of a call.
pub mod edge {
    /// The lowest byte read in bits 0 to 7, the highest in bits 8 to 15, and the flags below.
    pub const FLAGS: u32 = 0;
    /// A delta to the next state. After a call, that is where the callee returns.
    pub const TARGET: u32 = 1;
    /// A delta to the edge's [effect](super::op), or 0.
    pub const EFFECT: u32 = 2;
    /// The size of a byte edge.
    pub const WORDS: u32 = 3;

    /// The edge counts toward the rule's bounds.
    pub const TICKS: u32 = 1 << 16;
    /// Its effect can fail.
    pub const TESTS: u32 = 1 << 17;
    /// Its effect changes registers.
    pub const WRITES: u32 = 1 << 18;
    /// A call whose target can only finish, so the callee may return straight to the caller's caller.
    pub const TAIL: u32 = 1 << 19;
    /// A call that takes only some of the callee's first bytes.
    pub const FILTERED: u32 = 1 << 20;
}

/// A call: an [edge] and then these. It is made only together with the callee's first byte.
pub mod call {
    /// The address of the callee's start. If that accepts, [`MIN`] is above 0, so no call matches the empty text.
    pub const CALLEE: u32 = 3;
    /// The address of a byte set: the first bytes for which the call is made.
    pub const FIRST: u32 = 4;
    /// The callee's fewest ticks.
    pub const MIN: u32 = 5;
    /// The callee's most ticks, or `u32::MAX` for any number.
    pub const MAX: u32 = 6;
    /// The size of a call.
    pub const WORDS: u32 = 7;
}

/// A [`LengthSet`](maskwright_ir::LengthSet).
pub mod lengths {
    /// Where the repeating part begins.
    pub const REPEATS_FROM: u32 = 0;
    /// The length of the repeating part, or 0.
    pub const PERIOD: u32 = 1;
    /// How many runs follow, each as its lowest and its highest count.
    pub const RUNS: u32 = 2;
    /// The size without the runs.
    pub const WORDS: u32 = 3;
}

/// An effect is a list of [operations](maskwright_ir::Op), each a code and then its operands.
pub mod op {
    /// Ends the effect.
    pub const DONE: u32 = 0;
    /// Operands: the first register word, a count, and that many words of flags.
    pub const ANY_CLEAR: u32 = 1;
    /// Operands: the first register word, a count, and that many words of flags.
    pub const ALL_SET: u32 = 2;
    /// Operands: a register word, and the bits to set in it.
    pub const SET: u32 = 3;
    /// Operand: the modulus.
    pub const DIGIT: u32 = 4;
    /// Operands: the modulus, the fewest digits and the most.
    pub const REACHES: u32 = 5;
    /// No operands.
    pub const BEGIN_ITEM: u32 = 6;
    /// No operands.
    pub const RECORD_BYTE: u32 = 7;
    /// No operands.
    pub const RECORD_END: u32 = 8;
    /// Operand: how many items may claim the text.
    pub const CLAIM: u32 = 9;
    /// No operands.
    pub const CLAIM_QUOTED: u32 = 10;
    /// Operands: how many texts there are, and how many words spell them. Then the hash of each text, two words each,
    /// in rising order. Then those words: for each text its length, and its bytes, four to a word.
    pub const DIFFERS: u32 = 11;
    /// Operand: the most tokens of the callee. It stands alone on the one call of its body, which is no tail call.
    pub const WITHIN: u32 = 16;
}

/// The registers of one run of a rule, all zero at the call.
pub mod register {
    /// The remainder of the digits so far.
    pub const REMAINDER: u32 = 0;
    /// Two words: the hash of the item's text so far.
    pub const ITEM: u32 = 1;
    /// The machine's handle on the latest claim, or 0.
    pub const CLAIMS: u32 = 3;
    /// The first word of flags.
    pub const FLAGS: u32 = 4;
}
