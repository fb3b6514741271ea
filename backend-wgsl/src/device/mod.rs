//! A batch on a wgpu device.

mod batch;
mod bindings;
mod buffers;
mod encode;
mod loss;
mod open;
mod pipelines;
mod snapshot;

pub use self::batch::Batch;
pub use self::bindings::Strided;
pub use self::loss::unless_lost;
pub use self::open::{buffer, open, read};
pub use self::pipelines::Compiled;
pub use self::snapshot::Snapshot;
