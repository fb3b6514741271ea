//! A device for callers who may block.

use maskwright_backend_wgsl::device;

use super::GpuError;
use super::wgpu::{self, Buffer, BufferUsages, CommandEncoder, Device, Queue};

/// A wgpu device and its queue. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct GpuDevice {
    device: Device,
    queue: Queue,
}

impl GpuDevice {
    /// Opens the fastest adapter with WebGPU's default limits. `WGPU_BACKEND` can name the graphics API.
    pub fn open() -> Result<Self, GpuError> {
        device::open().map(|(device, queue)| Self::new(device, queue)).map_err(GpuError::new)
    }

    /// A device that the caller has opened.
    pub fn new(device: Device, queue: Queue) -> Self {
        Self { device, queue }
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

    /// A storage buffer of `words` zeros, which can be written and read back.
    pub fn buffer(&self, words: usize) -> Buffer {
        let (size, usage) = (4 * words as u64, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// A new encoder.
    pub fn encoder(&self) -> CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }

    /// Submits `encoder`, waits for it, and returns the words that each of `buffers` then holds.
    pub fn submit_and_read<const COUNT: usize>(
        &self,
        encoder: CommandEncoder,
        buffers: [&Buffer; COUNT],
    ) -> Result<[Vec<u32>; COUNT], GpuError> {
        device::submit_and_read(&self.device, &self.queue, encoder, buffers).map_err(GpuError::new)
    }
}
