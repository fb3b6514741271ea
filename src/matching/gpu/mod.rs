//! Masking, sampling and advancing on a wgpu device, with nothing read back between steps.
//!
//! An engine that holds its logits in a wgpu buffer uses a [`GpuBatch`], which records on the engine's own encoder.
//!
//! ```no_run
//! # #[cfg(feature = "gpu")] mod example {
//! use maskwright::gpu::{GpuBatch, GpuError, wgpu};
//! use maskwright::{Grammar, Vocabulary};
//!
//! fn decode(
//!     (device, queue): (&wgpu::Device, &wgpu::Queue),
//!     (vocabulary, grammar): (&Vocabulary, &Grammar),
//!     (logits, tokens): (&wgpu::Buffer, &wgpu::Buffer),
//! ) -> Result<(), GpuError> {
//!     let mut batch = GpuBatch::new(device, vocabulary, 1)?;
//!     batch.set_row(queue, 0, grammar)?;
//!     let mut encoder = device.create_command_encoder(&Default::default());
//!     for _ in 0..100 {
//!         // Here the model turns `tokens` into `logits`.
//!         batch.encode_pick(&mut encoder, logits, tokens)?;
//!         batch.encode_advance(&mut encoder, tokens)?;
//!     }
//!     queue.submit([encoder.finish()]);
//!     Ok(())
//! }
//! # }
//! ```

#[cfg(feature = "gpu")]
mod batch;
#[cfg(feature = "gpu")]
mod buffers;
#[cfg(feature = "gpu")]
mod device;
mod error;
mod export;
mod options;
mod status;
mod tables;

use maskwright_backend_wgsl as backend;
/// The version of wgpu whose types this module takes.
#[cfg(feature = "gpu")]
pub use maskwright_backend_wgsl::wgpu;

pub use self::error::GpuError;
pub use self::export::{BufferImage, BufferKind, BufferWrite, Export, shader_source};
pub use self::options::{BatchOptions, RowOptions};
pub use self::status::RowStatus;
#[cfg(feature = "gpu")]
pub use self::{
    batch::{GpuBatch, Snapshot},
    buffers::{Logits, Words},
    device::GpuDevice,
    export::{shader_hlsl, shader_msl, shader_spirv},
};

/// In a buffer of tokens: advancing leaves this row alone. Picking writes it for a row that allows no token.
pub const NO_TOKEN: u32 = backend::layout::NO_TOKEN;
