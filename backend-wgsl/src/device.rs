//! For callers who have no device of their own, or who may block.

use std::sync::mpsc;

use wgpu::{Buffer, BufferUsages, Device, Queue};

use crate::{Error, buffers};

/// A device with WebGPU's default limits, on the fastest adapter.
pub fn open() -> Result<(Device, Queue), Error> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let missing = |error: &dyn std::error::Error| Error::NoAdapter(error.to_string());
    let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|error| missing(&error))?;
    pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor::default())).map_err(|error| missing(&error))
}

/// Submits `encoder`, waits for it, and returns the words that each of `sources` then holds.
pub fn submit_and_read<const COUNT: usize>(
    device: &Device,
    queue: &Queue,
    mut encoder: wgpu::CommandEncoder,
    sources: [&Buffer; COUNT],
) -> Result<[Vec<u32>; COUNT], Error> {
    if sources.iter().any(|source| !source.usage().contains(BufferUsages::COPY_SRC) || source.size() % 4 != 0) {
        return Err(Error::Argument("a buffer to read needs whole words and the usage COPY_SRC".to_owned()));
    }
    let size = sources.iter().map(|source| source.size()).sum();
    let staging = buffers::empty(device, "readback", size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let mut offset = 0;
    for source in sources {
        encoder.copy_buffer_to_buffer(source, 0, &staging, offset, source.size());
        offset += source.size();
    }
    queue.submit([encoder.finish()]);

    let (sender, mapped) = mpsc::channel();
    staging.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(|_| Error::DeviceLost)?;
    mapped.recv().ok().and_then(Result::ok).ok_or(Error::DeviceLost)?;
    let bytes = staging.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
    let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
    Ok(sources.map(|source| words.by_ref().take(source.size() as usize / 4).collect()))
}
