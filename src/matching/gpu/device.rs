//! A device for callers who may block.

use maskwright_backend_wgsl::device;

use super::GpuError;
use super::wgpu::{Buffer, Device, Queue};

/// A wgpu device and its queue, for a program that may block. It is cheap to clone.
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

    /// Waits for all that was submitted, and returns the words of `buffer`, which needs the usage `COPY_SRC`.
    pub fn read(&self, buffer: &Buffer) -> Result<Vec<u32>, GpuError> {
        device::read(&self.device, &self.queue, buffer).map_err(GpuError::new)
    }
}
