//! The rows of a batch and the device memory behind them.

use std::sync::Arc;

use crate::twin::layout::{ENDLESS, status};
use crate::twin::{Capacity, FixedMachine, Head};
use bytemuck::Zeroable;
use maskwright_backend_cpu::{Tables, Vocabulary};
use wgpu::{BindGroup, Buffer, BufferUsages, Device, Queue};

use crate::buffers::{self, Strided};
use crate::error::{Error, check_limit};
use crate::kernels::Kernels;
use crate::layout::{LANES, LEADERS_WORDS, NO_PROGRAM, NO_TOKEN, Row, SLICES, Shape, WIDE_LANES, word_bytes};
use crate::programs::{Programs, Resident};
use crate::vocabulary::VocabularyWords;

/// More workgroups with a scratch would cost memory and gain little.
const MOST_WORKGROUPS: u64 = 256;

/// How much device memory a batch takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The size of each row's state.
    pub capacity: Capacity,
    /// The room for all programs together.
    pub program_bytes: u64,
}

/// How one row decodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowSettings {
    /// The tokens within which the masks close the text.
    pub max_tokens: Option<usize>,
    /// 0 picks the highest logit.
    pub temperature: f32,
    /// What the noise of a temperature depends on, beside the step and the token.
    pub seed: u64,
}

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
        let words = VocabularyWords::new(&vocabulary);
        let shape = shape(device, &vocabulary, &words, rows, sizes.capacity)?;
        let kernels = Kernels::new(device)?;

        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let check = |what, bytes| check_limit(what, bytes, buffers::most_bytes(device));
        let empty = |what, bytes| check(what, bytes).map(|()| buffers::empty(device, what, bytes, usage));
        let filled = |what, bytes: &[u8]| {
            check(what, bytes.len() as u64).and_then(|()| buffers::filled(device, what, bytes, usage))
        };
        let per_row = |words: u32| word_bytes(u64::from(shape.rows) * u64::from(words));
        let mask_words = shape.tokens.div_ceil(32);
        let scratch = word_bytes(u64::from(shape.workgroups * LANES) * u64::from(shape.capacity.scratch_words()));
        let statuses = [vec![status::COMPLETE; rows], vec![0]].concat();

        let uniform = buffers::filled(device, "shape", bytemuck::bytes_of(&shape), BufferUsages::UNIFORM)?;
        let programs = empty("the bytes for grammars", sizes.program_bytes.max(4) / 4 * 4)?;
        let tokens = filled("the bytes of the vocabulary", bytemuck::cast_slice(&words.words))?;
        let memory = empty("the bytes of the states", per_row(shape.capacity.state_words()) + scratch)?;
        let handover = empty("the bytes between kernels", per_row(mask_words.max(SLICES * LEADERS_WORDS)))?;
        let bitmask = empty("the bytes of the bitmask", per_row(mask_words))?;
        let statuses = filled("the bytes of the statuses", bytemuck::cast_slice(&statuses))?;
        let records =
            filled("the bytes of the rows", bytemuck::cast_slice(&vec![free_row(RowSettings::default()); rows]))?;

        let own =
            [&uniform, &programs, &tokens, &records, &memory, &statuses, &handover].map(Buffer::as_entire_binding);
        let view = |buffer, size| Strided::dense(buffer).bind(device, &kernels.view_layout, "the batch", size);
        let placeholder = empty("nothing", word_bytes(1u32))?;
        Ok(Self {
            own_buffers: buffers::bind(device, &kernels.batch_layout, own),
            own_bitmask: view(&bitmask, [shape.rows, mask_words])?,
            no_logits: view(&placeholder, [1, 1])?,
            device: device.clone(),
            programs: Programs::new(programs),
            occupants: std::iter::repeat_with(Occupant::default).take(rows).collect(),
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

    /// A word of [status] bits for each row, and then a word that is not 0 if the driver has cut a loop short.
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
        } else if !(0.0..=f32::MAX).contains(&settings.temperature) {
            return Err(Error::Argument(format!("the temperature {} is negative or not finite", settings.temperature)));
        }
        let write = |buffer, stride: u64, bytes: &[u8]| queue.write_buffer(buffer, index as u64 * stride, bytes);
        let (mut row, mut status) = (free_row(settings), status::COMPLETE);
        let resident = tables.map(|tables| self.programs.load(queue, tables, &self.vocabulary)).transpose()?;
        if let Some(Resident { program, start, .. }) = resident.as_deref() {
            let machine = FixedMachine::new(Arc::clone(program), self.shape.capacity, settings.max_tokens)?;
            row = Row {
                program: *start,
                notes: program.notes(),
                reserve: program.reserve(),
                head: machine.head(),
                ..row
            };
            status = machine.status();
            write(
                &self.memory,
                word_bytes(self.shape.capacity.state_words()),
                bytemuck::cast_slice(machine.thread_words()),
            );
        }
        write(&self.rows, size_of::<Row>() as u64, bytemuck::bytes_of(&row));
        write(&self.statuses, word_bytes(1u32), bytemuck::bytes_of(&status));
        self.occupants[index] = Occupant { _resident: resident, number: self.occupants[index].number + 1 };
        Ok(())
    }
}

/// A row without a grammar.
fn free_row(RowSettings { temperature, seed, .. }: RowSettings) -> Row {
    let head = Head { tokens_left: ENDLESS, exit: NO_TOKEN, ..Head::zeroed() };
    Row { program: NO_PROGRAM, head, temperature, seed: [seed as u32, (seed >> 32) as u32], ..Row::zeroed() }
}

/// Checks the batch against the device, and gives it as many scratches as it can use and the device can hold.
fn shape(
    device: &Device,
    vocabulary: &Vocabulary,
    words: &VocabularyWords,
    rows: usize,
    capacity: Capacity,
) -> Result<Shape, Error> {
    if rows == 0 {
        return Err(Error::Argument("a batch needs at least one row".to_owned()));
    }
    let (rows, lanes, most_bytes) = (rows as u64, u64::from(LANES), buffers::most_bytes(device));
    let most_workgroups = u64::from(device.limits().max_compute_workgroups_per_dimension);
    check_limit("the rows of a batch", rows, most_workgroups)?;
    check_limit("the tokens of the vocabulary", vocabulary.size() as u64, most_workgroups * u64::from(WIDE_LANES))?;
    let wide_sum = 16 * u64::from(capacity.threads) + 3 * u64::from(capacity.arena) + 3 * u64::from(capacity.step);
    check_limit("the words of one state", wide_sum, u32::MAX)?;

    let spare_bytes = most_bytes.saturating_sub(word_bytes(rows * u64::from(capacity.state_words())));
    let affordable = spare_bytes / word_bytes(lanes * u64::from(capacity.scratch_words())).max(1);
    let useful = rows * (vocabulary.mask_words() as u64).div_ceil(lanes);
    Ok(Shape {
        capacity,
        padding: 0,
        two: 2,
        rows: rows as u32,
        // Advancing takes one scratch a row.
        workgroups: useful.min(MOST_WORKGROUPS).min(affordable).max(rows.div_ceil(lanes)) as u32,
        tokens: vocabulary.size() as u32,
        spellings: words.spellings,
        end_tokens: words.end_tokens,
        nodes: words.nodes,
        sorted: words.sorted,
        sorted_count: words.words.len() as u32 - words.sorted,
    })
}
