//! How a row stands.

use std::fmt;

use maskwright_backend_wgsl::twin::layout::status;

use super::GpuError;
use crate::Steering;

/// How a row stands. A row that is neither complete nor finished is running.
///
/// What has happened to a row is remembered until it is set again or restored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RowStatus(u32);

impl RowStatus {
    /// The status of each row, from a copy of [`GpuBatch::status_buffer`](super::GpuBatch::status_buffer).
    ///
    /// This is where a driver that cuts loops short is reported.
    pub fn decode(words: &[u32]) -> Result<Vec<Self>, GpuError> {
        match words.split_last() {
            Some((0, rows)) => Ok(rows.iter().copied().map(Self).collect()),
            Some(_) => Err(GpuError::CutLoops),
            None => Err(GpuError::Argument("a status buffer is never empty".to_owned())),
        }
    }

    /// Whether the output may end here. Exactly then the mask allows the end tokens.
    pub fn is_complete(self) -> bool {
        self.0 & status::COMPLETE != 0
    }

    /// Whether an end token was taken. From then on the mask allows only end tokens.
    pub fn is_finished(self) -> bool {
        self.0 & status::FINISHED != 0
    }

    /// Whether it was given a token that its mask did not allow. It did not take that token.
    pub fn was_rejected(self) -> bool {
        self.0 & status::REJECTED != 0
    }

    /// Whether its state ran out of room, so that masks may lack tokens which the grammar allows. The output is still
    /// valid.
    pub fn was_narrowed(self) -> bool {
        self.0 & status::NARROWED != 0
    }

    /// Whether the limit on tokens removed a token from a mask, or one that picking would have chosen.
    pub fn was_steered(self) -> bool {
        self.0 & status::STEERED != 0
    }

    /// Whether that only shortened the output, or decided a choice.
    pub fn steering(self) -> Steering {
        match (self.was_steered(), self.0 & status::DECIDED != 0) {
            (_, true) => Steering::Decided,
            (true, false) => Steering::Shortened,
            (false, false) => Steering::None,
        }
    }
}

impl fmt::Debug for RowStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RowStatus")
            .field("is_complete", &self.is_complete())
            .field("is_finished", &self.is_finished())
            .field("was_rejected", &self.was_rejected())
            .field("was_narrowed", &self.was_narrowed())
            .field("steering", &self.steering())
            .finish()
    }
}
