//! What the host and the shaders agree on, beyond the layouts of tables and states. See `bindings.wgsl`.

pub use crate::twin::layout::NO_TOKEN;
use crate::twin::{Capacity, Head};
use bytemuck::{Pod, Zeroable};

/// The size of a workgroup whose lanes each have a scratch.
pub const LANES: u32 = 64;
/// The size of a workgroup that needs none.
pub const WIDE_LANES: u32 = 256;
/// How many tokens one workgroup of `sift` decides.
pub const SIFTED_TOKENS: u32 = 2048;
/// Into how many slices `scan` cuts a row of logits.
pub const SLICES: u32 = 512;
/// How many of them one workgroup reads.
pub const SLICES_PER_WORKGROUP: u32 = 32;
/// The words that it leaves for each.
pub const LEADERS_WORDS: u32 = 3;
/// The nodes at the top of the vocabulary: one for each byte, and one for the end tokens.
pub const FIRST_NODES: u32 = 257;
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
