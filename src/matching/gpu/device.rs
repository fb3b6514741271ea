//! A device for callers who may block.

use std::sync::Arc;

use maskwright_backend_wgsl::device;

use super::wgpu::{Buffer, CommandEncoder, Device, Queue};
use super::{BatchOptions, GpuBatch, GpuError};
use crate::Vocabulary;

/// A wgpu device and its queue, for a program that may block. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct GpuDevice {
    device: Device,
    queue: Queue,
    compiled: Arc<device::Compiled>,
}

impl GpuDevice {
    /// Opens the fastest adapter with WebGPU's default limits. `WGPU_BACKEND` can name the graphics API.
    pub fn open() -> Result<Self, GpuError> {
        device::open().map(|(device, queue)| Self::new(device, queue)).map_err(GpuError::new)
    }

    /// A device that the caller has opened.
    pub fn new(device: Device, queue: Queue) -> Self {
        Self { device, queue, compiled: Arc::default() }
    }

    /// The name of its adapter.
    pub fn name(&self) -> String {
        self.device.adapter_info().name
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Like [`GpuBatch::with_options`], but the batches that are made this way compile each kernel once between them.
    pub fn batch(&self, vocabulary: &Vocabulary, rows: usize, options: BatchOptions) -> Result<GpuBatch, GpuError> {
        GpuBatch::sharing(&self.device, &self.compiled, vocabulary, rows, options)
    }

    /// A storage buffer of `words` zeros, which can be written and read back.
    pub fn buffer(&self, words: usize) -> Result<Buffer, GpuError> {
        device::buffer(&self.device, words, &[]).map_err(GpuError::new)
    }

    /// Such a buffer that holds `elements`.
    pub fn upload(&self, elements: &[impl bytemuck::Pod]) -> Result<Buffer, GpuError> {
        let words = size_of_val(elements).div_ceil(4);
        device::buffer(&self.device, words, bytemuck::cast_slice(elements)).map_err(GpuError::new)
    }

    /// A new encoder.
    pub fn encoder(&self) -> CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Submits what `encoder` has recorded, and then [reads](Self::read) each of `buffers`.
    pub fn submit_and_read<const COUNT: usize>(
        &self,
        encoder: CommandEncoder,
        buffers: [&Buffer; COUNT],
    ) -> Result<[Vec<u32>; COUNT], GpuError> {
        device::unless_lost(&self.device, || Ok(self.queue.submit([encoder.finish()]))).map_err(GpuError::new)?;
        let mut words = [const { Vec::new() }; COUNT];
        for (words, buffer) in words.iter_mut().zip(buffers) {
            *words = self.read(buffer)?;
        }
        Ok(words)
    }

    /// Waits for all that was submitted, and returns the words of `buffer`, which needs the usage `COPY_SRC`.
    pub fn read(&self, buffer: &Buffer) -> Result<Vec<u32>, GpuError> {
        device::read(&self.device, &self.queue, buffer).map_err(GpuError::new)
    }
}
