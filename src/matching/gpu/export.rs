//! The shader and a batch's buffers, for an engine without wgpu. `docs/gpu.md` says how to bind and dispatch them.

pub use maskwright_backend_wgsl::BufferImage;
use maskwright_backend_wgsl::{Blueprint, shader};

use super::tables::tables_for;
use super::{BatchOptions, GpuError, RowOptions};
use crate::{Grammar, Vocabulary};

/// The WGSL of every kernel. It is the same for all grammars, which it reads as data.
pub fn shader_source() -> String {
    shader::source()
}

/// The same kernels as one SPIR-V module.
pub fn shader_spirv() -> Result<Vec<u32>, GpuError> {
    shader::validated().and_then(|shader| shader.to_spirv()).map_err(GpuError::new)
}

/// The same kernels in the Metal Shading Language.
pub fn shader_msl() -> Result<String, GpuError> {
    shader::validated().and_then(|shader| shader.to_msl()).map_err(GpuError::new)
}

/// The same kernels in HLSL.
pub fn shader_hlsl() -> Result<String, GpuError> {
    shader::validated().and_then(|shader| shader.to_hlsl()).map_err(GpuError::new)
}

/// What a [`GpuBatch`](super::GpuBatch) would put on a device. It suits the shader of the same release.
#[derive(Clone, Debug)]
pub struct Export(Blueprint);

impl Export {
    /// A batch with one row for each of `rows`, all at the start of `grammar`.
    pub fn new(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        rows: &[RowOptions],
        options: BatchOptions,
    ) -> Result<Self, GpuError> {
        let rows: Vec<_> = rows.iter().map(|row| row.0).collect();
        Blueprint::started(tables_for(grammar, vocabulary)?, vocabulary.inner(), &rows, options.0.capacity)
            .map(Self)
            .map_err(GpuError::new)
    }

    /// The buffers of bind group 0, in the order of their bindings. The first is a uniform buffer.
    pub fn buffers(&self) -> &[BufferImage] {
        &self.0.buffers
    }

    /// The name of each kernel, and the workgroups to dispatch along x and y.
    pub fn dispatches(&self) -> impl Iterator<Item = (&'static str, [u32; 2])> {
        self.0.dispatches()
    }
}
