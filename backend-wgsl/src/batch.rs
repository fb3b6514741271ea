//! The rows of a batch and the device memory behind them.

use std::sync::Arc;

use maskwright_backend_cpu::{Tables, Vocabulary};
use wgpu::{BindGroup, Buffer, BufferUsages, Device, Queue};

use crate::blueprint::{Blueprint, BufferImage, RowSettings, RowStart, Sizes};
use crate::buffers::{self, Strided};
use crate::error::Error;
use crate::kernels::Kernels;
use crate::layout::{Row, Shape, word_bytes};
use crate::loss::unless_lost;
use crate::programs::{Programs, Resident};
use crate::shader;

/// What a row was last set to.
#[derive(Debug, Default)]
pub(crate) struct Occupant {
    /// Keeps its program in device memory.
    _resident: Option<Arc<Resident>>,
    /// How often the row has been set.
    pub number: u64,
}

/// Rows that decode side by side on one device.
#[derive(Debug)]
pub struct Batch {
    pub(crate) device: Device,
    vocabulary: Arc<Vocabulary>,
    pub(crate) shape: Shape,
    pub(crate) kernels: Kernels,
    programs: Programs,
    pub(crate) occupants: Vec<Occupant>,
    pub(crate) rows: Buffer,
    pub(crate) memory: Buffer,
    pub(crate) statuses: Buffer,
    pub(crate) own_buffers: BindGroup,
    /// Masking logits goes through this bitmask.
    pub(crate) own_bitmask: BindGroup,
    /// Stands in for the logits in kernels that read none.
    pub(crate) no_logits: BindGroup,
}

impl Batch {
    /// A batch of `rows` rows without grammars.
    pub fn new(device: &Device, vocabulary: Arc<Vocabulary>, rows: usize, sizes: Sizes) -> Result<Self, Error> {
        let blueprint = Blueprint::new(&device.limits(), &vocabulary, rows, sizes)?;
        unless_lost(device, || Self::upload(device, vocabulary, &blueprint))
    }

    fn upload(device: &Device, vocabulary: Arc<Vocabulary>, blueprint: &Blueprint) -> Result<Self, Error> {
        let (shader, shape) = (shader::validated()?, blueprint.shape);
        if !shader.group(0).map(|(name, _)| name).eq(blueprint.buffers.iter().map(|image| image.name)) {
            return Err(Error::Shader("it binds other buffers than the host makes".to_owned()));
        }
        let kernels = Kernels::new(device, shader)?;

        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let create = |BufferImage { name, size, words }: &BufferImage, usage| match words.is_empty() {
            true => Ok(buffers::empty(device, name, *size, usage)),
            false => buffers::filled(device, name, bytemuck::cast_slice(words), usage),
        };
        let [uniform, storage @ ..] = &blueprint.buffers;
        let storage = storage.iter().map(|image| create(image, usage));
        let own: Vec<Buffer> =
            [create(uniform, BufferUsages::UNIFORM)].into_iter().chain(storage).collect::<Result<_, _>>()?;
        let [programs, records, memory, statuses] = [1, 3, 4, 5].map(|binding| own[binding].clone());

        let mask_words = shape.tokens.div_ceil(32);
        let bitmask =
            buffers::empty(device, "bitmask", word_bytes(u64::from(shape.rows) * u64::from(mask_words)), usage);
        let placeholder = buffers::empty(device, "nothing", word_bytes(1u32), usage);
        let view = |buffer, size| Strided::dense(buffer).bind(device, &kernels.view_layout, "the batch", size);
        Ok(Self {
            own_buffers: buffers::bind(device, &kernels.batch_layout, own.iter().map(Buffer::as_entire_binding)),
            own_bitmask: view(&bitmask, [shape.rows, mask_words])?,
            no_logits: view(&placeholder, [1, 1])?,
            device: device.clone(),
            programs: Programs::new(programs),
            occupants: std::iter::repeat_with(Occupant::default).take(shape.rows as usize).collect(),
            rows: records,
            vocabulary,
            shape,
            kernels,
            memory,
            statuses,
        })
    }

    /// How many rows it has.
    pub fn row_count(&self) -> usize {
        self.occupants.len()
    }

    /// A word of [status](crate::twin::layout::status) bits for each row, and then a word that is not 0 if the driver has cut a loop short.
    pub fn statuses(&self) -> &Buffer {
        &self.statuses
    }

    /// Starts a new text in row `index`, when the queue next submits. On an error the row stays as it was.
    pub fn set_row(
        &mut self,
        queue: &Queue,
        index: usize,
        tables: Option<&Arc<Tables>>,
        settings: RowSettings,
    ) -> Result<(), Error> {
        if index >= self.row_count() {
            return Err(Error::Argument(format!("there is no row {index} in a batch of {}", self.row_count())));
        }
        let capacity = self.shape.capacity;
        let resident = unless_lost(&self.device, || {
            let resident = tables.map(|tables| self.programs.load(queue, tables, &self.vocabulary)).transpose()?;
            let start = match resident.as_deref() {
                Some(Resident { program, start, .. }) => RowStart::under(program, *start, capacity, settings)?,
                None => RowStart::free(settings)?,
            };
            let write = |buffer, stride: u64, bytes: &[u8]| queue.write_buffer(buffer, index as u64 * stride, bytes);
            write(&self.memory, word_bytes(capacity.state_words()), bytemuck::cast_slice(&start.state));
            write(&self.rows, size_of::<Row>() as u64, bytemuck::bytes_of(&start.row));
            write(&self.statuses, word_bytes(1u32), bytemuck::bytes_of(&start.status));
            Ok(resident)
        })?;
        self.occupants[index] = Occupant { _resident: resident, number: self.occupants[index].number + 1 };
        Ok(())
    }
}
