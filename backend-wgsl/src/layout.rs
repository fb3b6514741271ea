//! What the host and the shaders agree on, beyond the layouts of tables and states. See `bindings.wgsl`.

pub use crate::twin::layout::NO_TOKEN;
use crate::twin::{Capacity, Head};
use bytemuck::{Pod, Zeroable};

/// The size of a workgroup whose lanes each have a scratch. At the default limits, 256 rows can each have one to pick with.
pub const LANES: u32 = 32;
/// The size of a workgroup that needs none.
pub const WIDE_LANES: u32 = 256;
/// How many tokens `sift` tests for one row.
pub const MOST_CANDIDATES: u32 = 2048;
/// Into how many slices `scan` cuts a row of logits.
pub const SLICES: u32 = 512;
/// How many of them one workgroup reads.
pub const SLICES_PER_WORKGROUP: u32 = 32;
/// The words that it leaves for each.
pub const LEADERS_WORDS: u32 = 3;
/// The nodes at the top of the vocabulary: one for each byte, and one for the end tokens.
pub const FIRST_NODES: u32 = 257;
/// How deep the nodes go.
pub const NODE_LEVELS: u32 = 4;
/// The words of a node.
pub const NODE_FIELDS: u32 = 6;
/// In a list of tokens, the low bits of each word that hold the token.
pub const TOKEN_BITS: u32 = 24;
/// In place of a program: the row has no grammar.
pub const NO_PROGRAM: u32 = u32::MAX;

/// The elements of a caller's buffer.
pub mod format {
    /// Single-precision floats, or any other words.
    pub const F32: u32 = 0;
    /// IEEE half-precision floats.
    pub const F16: u32 = 1;
    /// bfloat16.
    pub const BF16: u32 = 2;
}

/// What a state does with the tokens that begin with some bytes. Those that it does not name are refused.
///
/// ```text
/// split = header, listed token.., bitmap of accepted tokens?, bitmap of one bit of their ticks..
/// ```
///
/// A token's *ticks* are those that it takes, and the fewest with which the rule can then finish.
pub mod split {
    /// A byte set: the first bytes that it is about.
    pub const FIRST: u32 = 0;
    /// How many tokens it lists. Above each stand its ticks, or [`IN_DOUBT`].
    pub const LISTED: u32 = 8;
    /// How many bitmaps follow them.
    pub const BITMAPS: u32 = 9;
    /// The size of the header.
    pub const WORDS: u32 = 10;

    /// The token has to be tested.
    pub const IN_DOUBT: u32 = 255;
}

/// The use of a [split] by a state of one program. The parts of a state lie side by side.
pub mod part {
    /// The address of the split.
    pub const SPLIT: u32 = 0;
    /// The address, in the program, of the call whose callee was split. It is 0 if the state itself was.
    pub const CALL: u32 = 1;
    /// The [bounds](super::counts) under which it holds.
    pub const COUNTS: u32 = 2;
    /// Four words: a need that no accepted token leaves the rule above.
    pub const NEED: u32 = 3;
    /// 1 in a state's last part, and else 0.
    pub const IS_LAST: u32 = 7;
    /// The size of a part.
    pub const WORDS: u32 = 8;
}

/// The bounds of a rule under which a split holds.
pub mod counts {
    /// Neither a minimum nor a maximum.
    pub const NONE: u32 = 0;
    /// Any maximum.
    pub const MAXIMUM: u32 = 1;
    /// Any bounds.
    pub const ANY: u32 = 2;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Shape {
    pub capacity: Capacity,
    /// In a uniform buffer, a nested struct takes a multiple of 16 bytes.
    pub padding: u32,
    pub two: u32,
    pub rows: u32,
    pub workgroups: u32,
    pub tokens: u32,
    pub spellings: u32,
    pub end_tokens: u32,
    pub nodes: u32,
    pub sorted: u32,
    pub sorted_count: u32,
    pub places: u32,
    pub owners: u32,
    pub aliases: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Row {
    pub program: u32,
    pub notes: u32,
    pub headroom: u32,
    pub head: Head,
    pub is_finished: u32,
    pub steps: u32,
    pub temperature: f32,
    pub seed: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct View {
    pub offset: u32,
    pub stride: u32,
    pub format: u32,
}

/// The bytes that `count` words take.
pub(crate) fn word_bytes(count: impl Into<u64>) -> u64 {
    count.into().saturating_mul(4)
}
