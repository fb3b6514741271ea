//! Makes buffers, and binds those of the caller.

use wgpu::{BindGroup, BindGroupLayout, BindingResource, Buffer, BufferUsages, Device};

use crate::error::{Error, check_limit};
use crate::layout::{View, format};

/// A caller's buffer that holds something for each row of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    /// The buffer.
    pub buffer: &'a Buffer,
    /// The [format] of its elements.
    pub format: u32,
    /// The element where the first row begins.
    pub offset: u64,
    /// The elements from one row to the next, if the rows do not touch.
    pub stride: Option<u64>,
}

impl<'a> Strided<'a> {
    /// Rows of 32-bit elements, one right behind the other.
    pub fn dense(buffer: &'a Buffer) -> Self {
        Self { buffer, format: format::F32, offset: 0, stride: None }
    }

    /// Binds the part that holds `rows` rows of `width` elements. `name` says in errors what they are.
    pub(crate) fn bind(
        self,
        device: &Device,
        layout: &BindGroupLayout,
        name: &str,
        [rows, width]: [u32; 2],
    ) -> Result<BindGroup, Error> {
        let refuse = |problem: String| Err(Error::Argument(format!("the buffer of {name} {problem}")));
        let (element, stride) = (if self.format == format::F32 { 4 } else { 2 }, self.stride.unwrap_or(width.into()));
        let elements = stride.saturating_mul(u64::from(rows - 1)).saturating_add(width.into());
        let end = self.offset.saturating_add(elements).saturating_mul(element).saturating_add(3) / 4 * 4;
        if !self.buffer.usage().contains(BufferUsages::STORAGE) {
            return refuse("lacks the usage STORAGE".to_owned());
        } else if stride < width.into() {
            return refuse(format!("has a stride of {stride}, but a row has {width} elements"));
        } else if end > self.buffer.size() {
            return refuse(format!("has {} bytes, but its {rows} rows end at byte {end}", self.buffer.size()));
        }

        let alignment = u64::from(device.limits().min_storage_buffer_offset_alignment);
        let start = self.offset * element / alignment * alignment;
        check_limit("the bytes that the rows of a buffer span", end - start, most_bytes(&device.limits()))?;
        let view = View { offset: (self.offset - start / element) as u32, stride: stride as u32, format: self.format };
        let view = filled(device, "view", bytemuck::bytes_of(&view), BufferUsages::UNIFORM)?;
        let part = wgpu::BufferBinding { buffer: self.buffer, offset: start, size: wgpu::BufferSize::new(end - start) };
        Ok(bind(device, layout, [view.as_entire_binding(), BindingResource::Buffer(part)]))
    }
}

/// The size of the largest storage buffer. The shaders count its elements in 32 bits.
pub(crate) fn most_bytes(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into())
}

pub(crate) fn empty(device: &Device, label: &str, size: u64, usage: BufferUsages) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}

pub(crate) fn filled(device: &Device, label: &str, bytes: &[u8], usage: BufferUsages) -> Result<Buffer, Error> {
    let size = bytes.len() as u64;
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: true });
    buffer.get_mapped_range_mut(..).map_err(|_| Error::DeviceLost)?.copy_from_slice(bytes);
    buffer.unmap();
    Ok(buffer)
}

/// Binds `resources` to the numbers from 0 up.
pub(crate) fn bind<'a>(
    device: &Device,
    layout: &BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
