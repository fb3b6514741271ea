//! The shader and a batch's buffers, for an engine without wgpu. `docs/gpu.md` says how to bind and dispatch them.

use maskwright_backend_wgsl::{Blueprint, Target, shader};
pub use maskwright_backend_wgsl::{BufferImage, BufferKind, BufferWrite};

use super::tables::{tables_for, tokens_of};
use super::{BatchOptions, GpuError, RowOptions};
use crate::{Grammar, Vocabulary};

/// The largest binding of a device with WebGPU's default limits.
const DEFAULT_BINDING_BYTES: u64 = 128 << 20;

/// The WGSL of every kernel. It is the same for all grammars, which it reads as data.
pub fn shader_source() -> String {
    shader::source()
}

/// The same kernels as one SPIR-V module.
#[cfg(feature = "gpu")]
pub fn shader_spirv() -> Result<Vec<u32>, GpuError> {
    shader::validated().and_then(|shader| shader.to_spirv()).map_err(GpuError::new)
}

/// The same kernels in the Metal Shading Language.
#[cfg(feature = "gpu")]
pub fn shader_msl() -> Result<String, GpuError> {
    shader::validated().and_then(|shader| shader.to_msl()).map_err(GpuError::new)
}

/// The same kernels in HLSL.
#[cfg(feature = "gpu")]
pub fn shader_hlsl() -> Result<String, GpuError> {
    shader::validated().and_then(|shader| shader.to_hlsl()).map_err(GpuError::new)
}

/// What a `GpuBatch` would put on a device. It suits the shader of the same release.
#[derive(Debug)]
pub struct Export(Blueprint, Vocabulary);

impl Export {
    /// A batch within WebGPU's default limits, with one row for each of `rows`, all at the start of `grammar`.
    pub fn new(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        rows: &[RowOptions],
        options: BatchOptions,
    ) -> Result<Self, GpuError> {
        let mut export = Self::without_grammars(vocabulary, rows.len(), options, DEFAULT_BINDING_BYTES)?;
        for (row, &options) in rows.iter().enumerate() {
            export.set_row(row, Some(grammar), options)?.iter().for_each(|write| export.0.apply(write));
        }
        Ok(export)
    }

    /// A batch whose rows allow every token, for a device that binds buffers of up to `binding_bytes`.
    pub fn without_grammars(
        vocabulary: &Vocabulary,
        rows: usize,
        options: BatchOptions,
        binding_bytes: u64,
    ) -> Result<Self, GpuError> {
        let target = Target { most_bytes: binding_bytes, is_emulated: false };
        let blueprint = Blueprint::new(tokens_of(vocabulary), rows, options.0, target).map_err(GpuError::new)?;
        Ok(Self(blueprint, vocabulary.clone()))
    }

    /// What starts a new output in `row`. Make every write, in order, before the next kernel runs: later calls count on it.
    pub fn set_row(
        &mut self,
        row: usize,
        grammar: Option<&Grammar>,
        options: RowOptions,
    ) -> Result<Vec<BufferWrite>, GpuError> {
        let tables = grammar.map(|grammar| tables_for(grammar, &self.1)).transpose()?;
        self.0.set_row(row, tables, options.0).map_err(GpuError::new)
    }

    /// The buffers of bind group 0 as they begin, in the order of their bindings.
    pub fn buffers(&self) -> &[BufferImage] {
        &self.0.buffers
    }

    /// The bindings of the buffers that hold the rows, each with the bytes of one row. Copying those takes a snapshot.
    pub fn row_parts(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.row_parts().into_iter()
    }

    /// The name of each kernel, and the workgroups to dispatch along x and y.
    pub fn dispatches(&self) -> impl Iterator<Item = (&'static str, [u32; 2])> {
        self.0.dispatches()
    }
}
