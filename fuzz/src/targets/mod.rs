//! One file a property.

mod compiled_file;
mod frontends;
#[cfg(feature = "gpu")]
mod gpu;
mod ir_text;
mod masks;
mod passes;
mod schemas;
mod slow_steps;

pub use compiled_file::compiled_file;
pub use frontends::frontends;
#[cfg(feature = "gpu")]
pub use gpu::gpu;
pub use ir_text::ir_text;
pub use masks::masks;
pub use passes::passes;
pub use schemas::schemas;
pub use slow_steps::slow_steps;
