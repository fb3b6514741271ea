//! For callers who have no device of their own, or who may block.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use wgpu::{Buffer, BufferUsages, Device, Queue};

use super::buffers;
use super::loss::unless_lost;
use crate::error::{Error, check_limit};
use crate::layout::word_bytes;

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

/// A storage buffer of `words` words, which can be written and read back. It begins with `bytes`, and the rest is zero.
pub fn buffer(device: &Device, words: usize, bytes: &[u8]) -> Result<Buffer, Error> {
    let size = word_bytes(words as u64);
    check_limit("the bytes of a buffer", size, device.limits().max_buffer_size)?;
    unless_lost(device, || buffers::filled(device, "words", size, bytes, buffers::STORAGE))
}

/// Waits for all that was submitted, and returns the words of `source`.
pub fn read(device: &Device, queue: &Queue, source: &Buffer) -> Result<Vec<u32>, Error> {
    if !source.usage().contains(BufferUsages::COPY_SRC) || !source.size().is_multiple_of(4) {
        return Err(Error::Argument("a buffer to read needs whole words and the usage COPY_SRC".to_owned()));
    } else if source.size() == 0 {
        return Ok(Vec::new());
    }
    let (sender, mapped) = mpsc::channel();
    let staging = unless_lost(device, || {
        let staging =
            buffers::empty(device, "readback", source.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        encoder.copy_buffer_to_buffer(source, 0, &staging, 0, source.size());
        queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        Ok(staging)
    })?;
    // `Device::poll` panics if the device is lost while it waits. An empty submission runs the callbacks too.
    let mut pause = Duration::from_micros(20);
    loop {
        unless_lost(device, || Ok(queue.submit([])))?;
        match mapped.recv_timeout(pause) {
            Ok(Ok(())) => break,
            Err(RecvTimeoutError::Timeout) => pause = (pause * 3 / 2).min(Duration::from_millis(2)),
            _ => return Err(Error::DeviceLost),
        }
    }
    let bytes = staging.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect())
}
