//! Internal to maskwright: the tables on a wgpu device. Depend on `maskwright` instead; this crate changes freely.
//!
//! A [`Batch`] keeps one [fixed-size state](crate::twin) a row in device memory, and records the
//! kernels that mask, pick and advance on a caller's encoder. One [shader](shader::source) serves every grammar.

mod batch;
mod blueprint;
mod buffers;
pub mod device;
mod encode;
mod error;
mod kernels;
pub mod layout;
mod loss;
mod programs;
pub mod shader;
mod snapshot;
pub mod twin;
mod vocabulary;

pub use batch::Batch;
pub use blueprint::{Blueprint, BufferImage, RowSettings, Sizes};
pub use buffers::Strided;
pub use error::Error;
pub use loss::unless_lost;
pub use snapshot::Snapshot;
pub use wgpu;
