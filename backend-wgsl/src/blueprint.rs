//! What a batch's own buffers hold at the start, worked out without a device. A [`Batch`](crate::Batch) uploads it, and
//! an engine without wgpu can do the same.

use std::sync::Arc;

use bytemuck::Zeroable;
use maskwright_backend_cpu::{Tables, Vocabulary};
use wgpu::Limits;

use crate::buffers::most_bytes;
use crate::error::{Error, check_limit};
use crate::kernels::Kernel;
use crate::layout::{LANES, LEADERS_WORDS, NO_PROGRAM, NO_TOKEN, Row, SLICES, Shape, WIDE_LANES, word_bytes};
use crate::twin::layout::{ENDLESS, status};
use crate::twin::{Capacity, FixedMachine, Head, Program};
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

/// One buffer of bind group 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferImage {
    /// The name of its variable in the shader.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: u64,
    /// Its first words. The rest are zero.
    pub words: Vec<u32>,
}

/// The buffers of bind group 0, in the order of their bindings.
#[derive(Clone, Debug)]
pub struct Blueprint {
    pub(crate) shape: Shape,
    /// The buffers.
    pub buffers: [BufferImage; 7],
}

impl Blueprint {
    /// A batch of `rows` rows without grammars, within a device's `limits`.
    pub(crate) fn new(limits: &Limits, vocabulary: &Vocabulary, rows: usize, sizes: Sizes) -> Result<Self, Error> {
        let words = VocabularyWords::new(vocabulary);
        let shape = shape(limits, vocabulary, &words, rows, sizes.capacity)?;
        let per_row = |words: u32| word_bytes(u64::from(shape.rows) * u64::from(words));
        let scratch = word_bytes(u64::from(shape.workgroups * LANES) * u64::from(shape.capacity.scratch_words()));
        let handover = per_row(shape.tokens.div_ceil(32).max(SLICES * LEADERS_WORDS));

        let image = |name, what, size, words| {
            check_limit(what, size, most_bytes(limits)).map(|()| BufferImage { name, size, words })
        };
        let zeros = |name, what, size| image(name, what, size, Vec::new());
        let filled = |name, what, words: Vec<u32>| image(name, what, word_bytes(words.len() as u64), words);
        let buffers = [
            filled("shape", "the bytes of the shape", bytemuck::cast_slice(&[shape]).to_vec())?,
            zeros("programs", "the bytes for grammars", sizes.program_bytes.max(4) / 4 * 4)?,
            filled("vocabulary", "the bytes of the vocabulary", words.words)?,
            filled(
                "rows",
                "the bytes of the rows",
                bytemuck::cast_slice(&[RowStart::free(RowSettings::default())?.row]).repeat(rows),
            )?,
            zeros("memory", "the bytes of the states", per_row(shape.capacity.state_words()) + scratch)?,
            filled("statuses", "the bytes of the statuses", [vec![status::COMPLETE; rows], vec![0]].concat())?,
            zeros("handover", "the bytes between kernels", handover)?,
        ];
        Ok(Self { shape, buffers })
    }

    /// A batch within WebGPU's default limits, with one row for each of `rows`, at the start of `tables`.
    pub fn started(
        tables: &Arc<Tables>,
        vocabulary: &Arc<Vocabulary>,
        rows: &[RowSettings],
        capacity: Capacity,
    ) -> Result<Self, Error> {
        let program = Arc::new(Program::new(tables, vocabulary)?);
        let sizes = Sizes { capacity, program_bytes: size_of_val(program.words()) as u64 };
        let mut blueprint = Self::new(&Limits::default(), vocabulary, rows.len(), sizes)?;
        let [_, programs, _, records, memory, statuses, _] = &mut blueprint.buffers;
        programs.words = program.words().to_vec();
        records.words.clear();
        for (index, &settings) in rows.iter().enumerate() {
            let start = RowStart::under(&program, 0, capacity, settings)?;
            records.words.extend_from_slice(bytemuck::cast_slice(&[start.row]));
            memory.words.resize(index * capacity.state_words() as usize, 0);
            memory.words.extend(start.state);
            statuses.words[index] = start.status;
        }
        Ok(blueprint)
    }

    /// The name of each kernel, and the workgroups to dispatch along x and y.
    pub fn dispatches(&self) -> impl Iterator<Item = (&'static str, [u32; 2])> {
        Kernel::ALL.into_iter().map(|kernel| (kernel.name(), kernel.workgroups(&self.shape)))
    }
}

/// A row before its first token: its parts of the buffers `rows`, `memory` and `statuses`.
pub(crate) struct RowStart {
    pub row: Row,
    pub state: Vec<u32>,
    pub status: u32,
}

impl RowStart {
    /// A row without a grammar.
    pub fn free(RowSettings { temperature, seed, .. }: RowSettings) -> Result<Self, Error> {
        if !(0.0..=f32::MAX).contains(&temperature) {
            return Err(Error::Argument(format!("the temperature {temperature} is negative or not finite")));
        }
        let head = Head { tokens_left: ENDLESS, exit: NO_TOKEN, ..Head::zeroed() };
        let row =
            Row { program: NO_PROGRAM, head, temperature, seed: [seed as u32, (seed >> 32) as u32], ..Row::zeroed() };
        Ok(Self { row, state: Vec::new(), status: status::COMPLETE })
    }

    /// A row under `program`, which lies from the word `start` of the buffer `programs`.
    pub fn under(program: &Arc<Program>, start: u32, capacity: Capacity, settings: RowSettings) -> Result<Self, Error> {
        let free = Self::free(settings)?.row;
        let machine = FixedMachine::new(Arc::clone(program), capacity, settings.max_tokens)?;
        let row =
            Row { program: start, notes: program.notes(), headroom: program.headroom(), head: machine.head(), ..free };
        Ok(Self { row, state: machine.thread_words().to_vec(), status: machine.status() })
    }
}

/// Checks the batch against the device, and gives it as many scratches as it can use and the device can hold.
fn shape(
    limits: &Limits,
    vocabulary: &Vocabulary,
    words: &VocabularyWords,
    rows: usize,
    capacity: Capacity,
) -> Result<Shape, Error> {
    if rows == 0 {
        return Err(Error::Argument("a batch needs at least one row".to_owned()));
    }
    let (rows, lanes, most_bytes) = (rows as u64, u64::from(LANES), most_bytes(limits));
    let most_workgroups = u64::from(limits.max_compute_workgroups_per_dimension);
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
