//! Internal to maskwright: the tables on a wgpu device. Depend on `maskwright` instead; this crate changes freely.
//!
//! A batch keeps one [fixed-size state](crate::twin) a row in device memory. One [shader](shader::source) serves every
//! grammar. A [`Blueprint`] works out what the buffers hold, and needs no device. The module `device` uploads that with
//! wgpu, and records the kernels that mask, pick and advance on a caller's encoder.

mod blueprint;
#[cfg(feature = "device")]
pub mod device;
mod error;
mod kernels;
pub mod layout;
mod programs;
mod room;
pub mod shader;
mod splits;
pub mod twin;
mod vocabulary;
mod window;

pub use blueprint::{Blueprint, BufferImage, BufferKind, BufferWrite, RowSettings, Sizes, Target};
pub use error::Error;
pub use vocabulary::Tokens;
#[cfg(feature = "device")]
pub use wgpu;
pub use window::{Rows, Window};
