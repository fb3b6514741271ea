//! Makes buffers and bind groups.

use wgpu::{BindGroup, BindGroupLayout, BindingResource, Buffer, BufferUsages, Device};

use crate::error::Error;

/// The usages of a storage buffer that can be written and read back.
pub(super) const STORAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// The size of the largest storage buffer.
pub(super) fn most_bytes(device: &Device) -> u64 {
    let limits = device.limits();
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

pub(super) fn empty(device: &Device, label: &str, size: u64, usage: BufferUsages) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}

/// A buffer that begins with `bytes`.
pub(super) fn filled(
    device: &Device,
    label: &str,
    size: u64,
    bytes: &[u8],
    usage: BufferUsages,
) -> Result<Buffer, Error> {
    if bytes.is_empty() {
        return Ok(empty(device, label, size, usage));
    }
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: true });
    buffer.get_mapped_range_mut(..).map_err(|_| Error::DeviceLost)?.slice(..bytes.len()).copy_from_slice(bytes);
    buffer.unmap();
    Ok(buffer)
}

/// Binds `resources` to the numbers from 0 up.
pub(super) fn bind<'a>(
    device: &Device,
    layout: &BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
