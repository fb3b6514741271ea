//! The rows of a batch and the device memory behind them.

use std::sync::Arc;

use maskwright_backend_cpu::Tables;
use wgpu::{BindGroup, Buffer, BufferUsages, Device, Queue};

use super::bindings::{Bindings, Bound, Strided};
use super::buffers;
use super::loss::unless_lost;
use super::pipelines::{Compiled, Pipelines};
use crate::blueprint::{Blueprint, BufferImage, BufferKind, BufferWrite, RowSettings, Sizes, Target, binding};
use crate::layout::word_bytes;
use crate::{Error, Tokens};

/// Rows that decode side by side on one device.
#[derive(Debug)]
pub struct Batch {
    pub(super) device: Device,
    pub(super) blueprint: Blueprint,
    pub(super) pipelines: Arc<Pipelines>,
    /// How often each row has been set.
    pub(super) occupants: Vec<u64>,
    /// Those of the blueprint.
    pub(super) buffers: Vec<Buffer>,
    pub(super) own_buffers: BindGroup,
    /// Masking logits goes through this bitmask.
    pub(super) own_bitmask: Bound,
    /// Stands in for the logits in kernels that read none.
    pub(super) no_logits: Bound,
    pub(super) bindings: Bindings,
}

impl Batch {
    /// A batch of `rows` rows without grammars. `compiled` must serve no other device.
    pub fn new(device: &Device, compiled: &Compiled, tokens: Tokens, rows: usize, sizes: Sizes) -> Result<Self, Error> {
        let is_emulated = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let blueprint =
            Blueprint::new(tokens, rows, sizes, Target { most_bytes: buffers::most_bytes(device), is_emulated })?;
        let pipelines = compiled.pipelines(device, &blueprint.buffers)?;
        unless_lost(device, || Self::upload(device, pipelines, blueprint))
    }

    fn upload(device: &Device, pipelines: Arc<Pipelines>, mut blueprint: Blueprint) -> Result<Self, Error> {
        let shape = blueprint.shape;
        let create = |BufferImage { name, kind, size, words }: &mut BufferImage| {
            let usage = if *kind == BufferKind::Uniform { BufferUsages::UNIFORM } else { buffers::STORAGE };
            buffers::filled(device, name, *size, bytemuck::cast_slice(&std::mem::take(words)), usage)
        };
        let own: Vec<Buffer> = blueprint.buffers.iter_mut().map(create).collect::<Result<_, _>>()?;
        let spare = |name, [rows, width]: [u32; 2]| {
            let buffer = buffers::empty(device, name, word_bytes(u64::from(rows) * u64::from(width)), buffers::STORAGE);
            Bindings::default().bind((device, &pipelines.view_layout), Strided::dense(&buffer), name, [rows, width])
        };
        Ok(Self {
            own_buffers: buffers::bind(device, &pipelines.batch_layout, own.iter().map(Buffer::as_entire_binding)),
            own_bitmask: spare("bitmasks", [shape.rows, shape.tokens.div_ceil(32)])?,
            no_logits: spare("nothing", [1, 1])?,
            bindings: Bindings::default(),
            device: device.clone(),
            occupants: vec![0; shape.rows as usize],
            buffers: own,
            blueprint,
            pipelines,
        })
    }

    /// How many rows it has.
    pub fn row_count(&self) -> usize {
        self.occupants.len()
    }

    /// A word of [status](crate::twin::layout::status) bits for each row, and then a word that is not 0 if the driver has cut a loop short.
    pub fn statuses(&self) -> &Buffer {
        &self.buffers[binding::STATUSES]
    }

    /// Starts a new text in row `index`, when the queue next submits. On an error the row stays as it was.
    pub fn set_row(
        &mut self,
        queue: &Queue,
        index: usize,
        tables: Option<&Arc<Tables>>,
        settings: RowSettings,
    ) -> Result<(), Error> {
        unless_lost(&self.device, || {
            for BufferWrite { binding, offset, words } in self.blueprint.set_row(index, tables, settings)? {
                queue.write_buffer(&self.buffers[binding], offset, bytemuck::cast_slice(&words));
            }
            self.occupants[index] += 1;
            Ok(())
        })
    }
}
