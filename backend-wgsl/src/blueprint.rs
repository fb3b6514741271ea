//! What a batch's own buffers hold, worked out without a device: at the start, and each time that a row is set.

use std::sync::Arc;

use bytemuck::Zeroable;
use maskwright_backend_cpu::Tables;

use crate::error::{Error, check_limit};
use crate::kernels::Kernel;
use crate::layout::{
    LANES, LEADERS_WORDS, MOST_CANDIDATES, NO_PROGRAM, NO_TOKEN, Row, SLICES, Shape, WIDE_LANES, word_bytes,
};
use crate::programs::{Programs, Resident};
use crate::room::{Room, Upload};
use crate::splits::Splits;
use crate::twin::layout::{ENDLESS, status};
use crate::twin::{Capacity, FixedMachine, Head, Program};
use crate::vocabulary::{Sorted, Tokens};

/// Every WebGPU device dispatches this many workgroups along one axis.
pub(crate) const MOST_WORKGROUPS_ACROSS: u64 = 65_535;
/// More workgroups with a scratch would cost memory and gain little.
const MOST_WORKGROUPS: u64 = 512;
/// A driver for the CPU pays for each lane that it starts, and runs few at once. So each gets this many words of a mask.
const WORDS_PER_EMULATED_LANE: u64 = 8;
/// The room for splits, in whole masks and at the least in words.
const SPLIT_MASKS: u64 = 1024;
const LEAST_SPLIT_WORDS: u64 = 1 << 18;

/// The positions of the buffers that change when a row is set.
pub(crate) mod binding {
    pub const PROGRAMS: usize = 1;
    pub const VOCABULARY: usize = 2;
    pub const ROWS: usize = 3;
    pub const MEMORY: usize = 4;
    pub const STATUSES: usize = 5;
}

/// How much device memory a batch takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The size of each row's state.
    pub capacity: Capacity,
    /// The room for all programs together.
    pub program_bytes: u64,
}

/// What a batch must know of its device.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The size of its largest storage buffer.
    pub most_bytes: u64,
    /// Whether it runs on the CPU.
    pub is_emulated: bool,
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

/// How a buffer is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    /// As a uniform buffer.
    Uniform,
    /// As storage that the kernels only read.
    ReadOnlyStorage,
    /// As storage that they also write.
    Storage,
}

/// One buffer of bind group 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferImage {
    /// The name of its variable in the shader.
    pub name: &'static str,
    /// How it is bound.
    pub kind: BufferKind,
    /// Its size in bytes.
    pub size: u64,
    /// Its first words. The rest are zero.
    pub words: Vec<u32>,
}

/// Words to copy into a buffer of bind group 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferWrite {
    /// The buffer's binding.
    pub binding: usize,
    /// The byte at which they begin.
    pub offset: u64,
    /// The words.
    pub words: Vec<u32>,
}

/// The host's side of a batch.
#[derive(Debug)]
pub struct Blueprint {
    pub(crate) shape: Shape,
    /// The buffers of bind group 0 at the start, in the order of their bindings.
    pub buffers: [BufferImage; 7],
    programs: Programs,
    splits: Splits,
    /// Keeps the program of each row in device memory.
    residents: Vec<Option<Arc<Resident>>>,
}

impl Blueprint {
    /// A batch of `rows` rows without grammars.
    pub fn new(tokens: Tokens, rows: usize, sizes: Sizes, target: Target) -> Result<Self, Error> {
        // The shaders count a buffer's elements in 32 bits.
        let most_bytes = target.most_bytes.min(u32::MAX.into()) / 4 * 4;
        let mut shape = shape(&tokens, rows, sizes.capacity, Target { most_bytes, ..target })?;
        let sorted = Sorted::new(tokens);
        let vocabulary = sorted.words(&mut shape);
        let per_row = |words: u32| word_bytes(u64::from(shape.rows) * u64::from(words));
        let scratch = word_bytes(u64::from(shape.workgroups * LANES) * u64::from(shape.capacity.scratch_words()));

        let image = |name, kind, what, size: u64, words: Vec<u32>| {
            let size = size.max(word_bytes(words.len() as u64));
            check_limit(what, size, most_bytes).map(|()| BufferImage { name, kind, size, words })
        };
        let read = |name, what, size, words| image(name, BufferKind::ReadOnlyStorage, what, size, words);
        let written = |name, what, size, words| image(name, BufferKind::Storage, what, size, words);
        let first_split = vocabulary.len() as u64;
        let split_words = (SPLIT_MASKS * u64::from(shape.tokens.div_ceil(32))).max(LEAST_SPLIT_WORDS);
        let vocabulary_bytes = word_bytes(first_split + split_words).min(most_bytes);
        let free_rows = words_of(&free_row(RowSettings::default())?).repeat(rows);
        let handover = per_row((1 + MOST_CANDIDATES).max(SLICES * LEADERS_WORDS));
        let buffers = [
            image("shape", BufferKind::Uniform, "the bytes of the shape", 0, words_of(&shape))?,
            read("programs", "the bytes for grammars", sizes.program_bytes.max(4) / 4 * 4, Vec::new())?,
            read("vocabulary", "the bytes of the vocabulary", vocabulary_bytes, vocabulary)?,
            written("rows", "the bytes of the rows", 0, free_rows)?,
            written("memory", "the bytes of the states", per_row(shape.capacity.state_words()) + scratch, Vec::new())?,
            written("statuses", "the bytes of the statuses", 0, [vec![status::COMPLETE; rows], vec![0]].concat())?,
            written("handover", "the bytes between kernels", handover, Vec::new())?,
        ];
        let words_in = |binding: usize| (buffers[binding].size / 4) as u32;
        let programs = Programs::new(words_in(binding::PROGRAMS));
        let splits = Splits::new(sorted, Room::new(first_split as u32, words_in(binding::VOCABULARY)));
        Ok(Self { shape, buffers, programs, splits, residents: vec![None; rows] })
    }

    /// What starts a new text in row `index`. All of it must be written before the next kernel runs.
    pub fn set_row(
        &mut self,
        index: usize,
        tables: Option<&Arc<Tables>>,
        settings: RowSettings,
    ) -> Result<Vec<BufferWrite>, Error> {
        if index >= self.residents.len() {
            return Err(Error::Argument(format!("there is no row {index} in a batch of {}", self.residents.len())));
        }
        let (mut row, mut state, mut status) = (free_row(settings)?, Vec::new(), status::COMPLETE);
        let (mut writes, mut resident) = (Vec::new(), None);
        if let Some(tables) = tables {
            let known = self.programs.find(tables);
            let program = match &known {
                Some(known) => Arc::clone(&known.program),
                None => Arc::new(Program::new(tables, &self.splits.sorted.tokens.index)?),
            };
            let machine = FixedMachine::new(Arc::clone(&program), self.shape.capacity, settings.max_tokens)?;
            (row.notes, row.headroom, row.head) = (program.notes(), program.headroom(), machine.head());
            (state, status) = (machine.thread_words().to_vec(), machine.status());
            // Nothing may fail after this, since a program counts as uploaded once it has a place.
            let placed = known.map_or_else(|| self.load(tables, program, &mut writes), Ok)?;
            (row.program, resident) = (*placed.start, Some(placed));
        }
        self.residents[index] = resident;
        for ((binding, stride), words) in self.row_parts().into_iter().zip([words_of(&row), state, vec![status]]) {
            writes.extend((!words.is_empty()).then(|| BufferWrite { binding, offset: index as u64 * stride, words }));
        }
        Ok(writes)
    }

    fn load(
        &mut self,
        tables: &Arc<Tables>,
        program: Arc<Program>,
        writes: &mut Vec<BufferWrite>,
    ) -> Result<Arc<Resident>, Error> {
        let start = self.programs.make_room(&program)?;
        let linked = self.splits.link(tables, &program, &mut || self.programs.drop_unused());
        let write = |binding, (address, words): Upload| BufferWrite { binding, offset: word_bytes(address), words };
        writes.push(write(binding::PROGRAMS, (*start, linked.program)));
        writes.extend(linked.uploads.into_iter().map(|upload| write(binding::VOCABULARY, upload)));
        Ok(self.programs.keep(Resident { tables: Arc::downgrade(tables), program, start, _splits: linked.leases }))
    }

    /// Makes `write` part of what the buffers hold at the start.
    pub fn apply(&mut self, BufferWrite { binding, offset, words }: &BufferWrite) {
        let (image, start) = (&mut self.buffers[*binding].words, (offset / 4) as usize);
        image.resize(image.len().max(start + words.len()), 0);
        image[start..][..words.len()].copy_from_slice(words);
    }

    /// The bindings of the buffers that hold the rows, each with the bytes of one row.
    pub fn row_parts(&self) -> [(usize, u64); 3] {
        let state = word_bytes(self.shape.capacity.state_words());
        [(binding::ROWS, size_of::<Row>() as u64), (binding::MEMORY, state), (binding::STATUSES, word_bytes(1u32))]
    }

    /// The name of each kernel, and the workgroups to dispatch along x and y.
    pub fn dispatches(&self) -> impl Iterator<Item = (&'static str, [u32; 2])> {
        Kernel::ALL.into_iter().map(|kernel| (kernel.name(), kernel.workgroups(&self.shape)))
    }
}

fn words_of(record: &impl bytemuck::Pod) -> Vec<u32> {
    bytemuck::cast_slice(std::slice::from_ref(record)).to_vec()
}

/// A row without a grammar.
fn free_row(RowSettings { temperature, seed, .. }: RowSettings) -> Result<Row, Error> {
    if !(0.0..=f32::MAX).contains(&temperature) {
        return Err(Error::Argument(format!("the temperature {temperature} is negative or not finite")));
    }
    let head = Head { tokens_left: ENDLESS, exit: NO_TOKEN, ..Head::zeroed() };
    Ok(Row { program: NO_PROGRAM, head, temperature, seed: [seed as u32, (seed >> 32) as u32], ..Row::zeroed() })
}

/// Checks the batch against the device, and gives it as many scratches as it can use and the device can hold.
fn shape(tokens: &Tokens, rows: usize, capacity: Capacity, target: Target) -> Result<Shape, Error> {
    if rows == 0 {
        return Err(Error::Argument("a batch needs at least one row".to_owned()));
    }
    let (rows, lanes) = (rows as u64, u64::from(LANES));
    check_limit("the rows of a batch", rows, MOST_WORKGROUPS_ACROSS)?;
    let most_tokens = MOST_WORKGROUPS_ACROSS * u64::from(WIDE_LANES);
    check_limit("the tokens of the vocabulary", tokens.index.size() as u64, most_tokens)?;
    let wide_sum = 16 * u64::from(capacity.threads) + 3 * u64::from(capacity.arena) + 3 * u64::from(capacity.step);
    check_limit("the words of one state", wide_sum, u32::MAX)?;

    let spare_bytes = target.most_bytes.saturating_sub(word_bytes(rows * u64::from(capacity.state_words())));
    let affordable = spare_bytes / word_bytes(lanes * u64::from(capacity.scratch_words())).max(1);
    let words_per_lane = if target.is_emulated { WORDS_PER_EMULATED_LANE } else { 1 };
    let useful = rows * (tokens.size() as u64).div_ceil(32 * words_per_lane * lanes);
    Ok(Shape {
        capacity,
        two: 2,
        rows: rows as u32,
        // Advancing takes one scratch a row.
        workgroups: useful.min(MOST_WORKGROUPS).min(affordable).max(rows.div_ceil(lanes)) as u32,
        tokens: tokens.size() as u32,
        ..Shape::zeroed()
    })
}
