//! The bind groups of the caller's buffers. The latest few are kept, so that a step makes none.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use wgpu::{BindGroup, BindGroupLayout, BindingResource, Buffer, BufferBinding, BufferSize, BufferUsages, Device};

use super::buffers;
use super::loss::unless_lost;
use crate::{Error, Rows, Window};

/// A bind group keeps its buffer alive, so few are kept.
const MOST_KEPT: usize = 8;

/// A caller's buffer that holds something for each row of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    /// The buffer.
    pub buffer: &'a Buffer,
    /// Where its rows lie.
    pub rows: Rows,
}

impl<'a> Strided<'a> {
    /// Rows of 32-bit elements, one right behind the other.
    pub fn dense(buffer: &'a Buffer) -> Self {
        Self { buffer, rows: Rows::default() }
    }
}

/// A bind group, and how far to move its two bindings.
pub(super) type Bound = (BindGroup, [u32; 2]);

#[derive(Debug)]
struct Kept {
    buffer: Buffer,
    window: Window,
    views: Buffer,
    group: BindGroup,
}

/// The one that was used last comes first.
#[derive(Debug, Default)]
pub(super) struct Bindings(Mutex<VecDeque<Kept>>);

impl Bindings {
    /// Binds the part of a buffer that holds some rows of some width. `name` says in errors what they are.
    pub fn bind(
        &self,
        (device, layout): (&Device, &BindGroupLayout),
        Strided { buffer, rows }: Strided<'_>,
        name: &str,
        size: [u32; 2],
    ) -> Result<Bound, Error> {
        if !buffer.usage().contains(BufferUsages::STORAGE) {
            return Err(Error::Argument(format!("the buffer of {name} lacks the usage STORAGE")));
        }
        let (window, offsets) = rows.window(name, size, buffer.size(), buffers::most_bytes(device))?;
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = kept.iter().position(|known| known.buffer == *buffer && known.window == window);
        let latest = match position.and_then(|position| kept.remove(position)) {
            Some(known) => known,
            None => unless_lost(device, || {
                let views = match kept.iter().find(|known| known.window.layout == window.layout) {
                    Some(alike) => alike.views.clone(),
                    None => table_of_views(device, &window)?,
                };
                let parts = [(&views, 0, Window::VIEW_BYTES), (buffer, window.start, window.size)];
                let parts =
                    parts.map(|(buffer, offset, size)| BufferBinding { buffer, offset, size: BufferSize::new(size) });
                let group = buffers::bind(device, layout, parts.map(BindingResource::Buffer));
                Ok(Kept { buffer: buffer.clone(), window, views, group })
            })?,
        };
        let group = latest.group.clone();
        kept.truncate(MOST_KEPT - 1);
        kept.push_front(latest);
        Ok((group, offsets))
    }
}

fn table_of_views(device: &Device, window: &Window) -> Result<Buffer, Error> {
    let words = window.views();
    buffers::filled(device, "views", size_of_val(&*words) as u64, bytemuck::cast_slice(&words), BufferUsages::UNIFORM)
}
