//! Where the rows of a batch lie in the caller's buffers.

use maskwright_backend_wgsl::Rows;
use maskwright_backend_wgsl::device::Strided;
use maskwright_backend_wgsl::layout::format;

use super::wgpu::Buffer;

/// A storage buffer with [`Vocabulary::size`](crate::Vocabulary::size) logits for each row.
///
/// A plain `&Buffer` stands for rows of `f32`, one right behind the other. No format needs a feature of the device.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Logits<'a>(pub(super) Strided<'a>);

impl<'a> Logits<'a> {
    /// Single-precision logits.
    pub fn f32(buffer: &'a Buffer) -> Self {
        Self(Strided::dense(buffer))
    }

    /// IEEE half-precision logits.
    pub fn f16(buffer: &'a Buffer) -> Self {
        Self(Strided { buffer, rows: Rows { format: format::F16, ..Rows::default() } })
    }

    /// bfloat16 logits.
    pub fn bf16(buffer: &'a Buffer) -> Self {
        Self(Strided { buffer, rows: Rows { format: format::BF16, ..Rows::default() } })
    }

    /// How many logits lie before the first row.
    pub fn offset(mut self, logits: u64) -> Self {
        self.0.rows.offset = logits;
        self
    }

    /// How many logits lie between the starts of two rows.
    pub fn stride(mut self, logits: u64) -> Self {
        self.0.rows.stride = Some(logits);
        self
    }
}

impl<'a> From<&'a Buffer> for Logits<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::f32(buffer)
    }
}

/// A storage buffer with `u32`s for each row: its token, or its bitmask.
///
/// A plain `&Buffer` stands for rows that lie one right behind the other.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Words<'a>(pub(super) Strided<'a>);

impl<'a> Words<'a> {
    /// Rows from the start of `buffer`, one right behind the other.
    pub fn new(buffer: &'a Buffer) -> Self {
        Self(Strided::dense(buffer))
    }

    /// How many words lie before the first row.
    pub fn offset(mut self, words: u64) -> Self {
        self.0.rows.offset = words;
        self
    }

    /// How many words lie between the starts of two rows.
    pub fn stride(mut self, words: u64) -> Self {
        self.0.rows.stride = Some(words);
        self
    }
}

impl<'a> From<&'a Buffer> for Words<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::new(buffer)
    }
}
