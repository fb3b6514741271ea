//! The shader's entry points.

use crate::layout::{SLICES, SLICES_PER_WORKGROUP, Shape, WIDE_LANES};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Sift,
    Settle,
    ApplySingle,
    ApplyHalf,
    Scan,
    Pick,
    Advance,
}

impl Kernel {
    pub const ALL: [Self; 7] =
        [Self::Sift, Self::Settle, Self::ApplySingle, Self::ApplyHalf, Self::Scan, Self::Pick, Self::Advance];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sift => "sift",
            Self::Settle => "settle",
            Self::ApplySingle => "apply_single",
            Self::ApplyHalf => "apply_half",
            Self::Scan => "scan",
            Self::Pick => "pick",
            Self::Advance => "advance",
        }
    }

    /// How many workgroups a batch of `shape` takes, along x and y.
    pub fn workgroups(self, shape: &Shape) -> [u32; 2] {
        let (tokens, rows) = (shape.tokens, shape.rows);
        match self {
            Self::ApplySingle => [tokens.div_ceil(WIDE_LANES), rows],
            // A row may begin inside a word.
            Self::ApplyHalf => [(tokens / 2 + 1).div_ceil(WIDE_LANES), rows],
            Self::Scan => [SLICES / SLICES_PER_WORKGROUP, rows],
            Self::Settle => [shape.workgroups, 1],
            Self::Pick => [shape.workgroups.min(rows), 1],
            Self::Sift | Self::Advance => [rows, 1],
        }
    }
}
