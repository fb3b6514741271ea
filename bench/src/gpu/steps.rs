//! What one decoding step costs, with each row at some place in a valid text of its own grammar.

use std::num::NonZeroUsize;
use std::time::Instant;

use maskwright::gpu::{BatchOptions, GpuBatch, GpuDevice, NO_TOKEN, RowOptions, RowStatus, Words, wgpu};
use maskwright::{Matcher, Vocabulary};

use super::model::Model;
use super::stopwatch::Stopwatch;
use super::{Script, open_device, scripts};
use crate::Result;
use crate::corpus::Corpus;
use crate::timings::figure;

const STEPS: usize = 32;
/// Whole masks take the longest, so they are timed at fewer steps.
const STEPS_PER_MASK: usize = 8;
/// Neighbours in a corpus are alike, so rows take their scripts this far apart.
const SCRIPT_STRIDE: usize = 7919;

/// Times in microseconds, each with the name of what it measures.
type Times = Vec<(&'static str, f64)>;

/// The part of a script that is timed begins at `start`.
struct Row<'a> {
    script: &'a Script,
    start: usize,
}

pub fn run(corpus: &Corpus, vocabulary: &Vocabulary, sizes: &[NonZeroUsize]) -> Result<()> {
    let (gpu, mut scripts) = (open_device()?, scripts(corpus, vocabulary)?);
    scripts.retain(|script| script.tokens.len() > STEPS);
    if scripts.is_empty() || !vocabulary.size().is_multiple_of(4) {
        return Err(format!("this needs a text of {STEPS} tokens, and a vocabulary whose size 4 divides").into());
    }
    let (mut random, mut columns) = (fastrand::Rng::with_seed(1), Vec::new());
    for size in sizes.iter().map(|size| size.get()) {
        let options = BatchOptions::new().grammar_bytes(128 << 20);
        let mut batch = gpu.batch(vocabulary, size, options)?;
        let (model, mut times) = (Model::new(&gpu, vocabulary, size)?, Times::new());
        // Small batches take more rounds, so that their figures also cover many grammars.
        for round in 0..(64 / size).max(1) {
            let chosen = scripts.iter().cycle().step_by(SCRIPT_STRIDE).skip(round * size).take(size);
            let rows: Vec<Row<'_>> =
                chosen.map(|script| Row { script, start: random.usize(..script.tokens.len() - STEPS) }).collect();
            times.extend(on_device(&gpu, &mut batch, &model, &rows)?);
            times.extend(on_host(&gpu, vocabulary, &rows)?);
        }
        columns.push(times);
    }
    print(sizes, &columns);
    Ok(())
}

fn print(sizes: &[NonZeroUsize], columns: &[Times]) {
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in columns.iter().flatten() {
        names.extend((!name.is_empty() && !names.contains(name)).then_some(name));
    }
    let heads: String = sizes.iter().map(|size| format!(" batch {size} |")).collect();
    println!("\n| µs a step: mean (median) |{heads}\n|---|{}", "--:|".repeat(sizes.len()));
    for name in names {
        let cell = |times: &Times| {
            let mut times: Vec<f64> = times.iter().filter(|time| time.0 == name).map(|time| time.1).collect();
            times.sort_by(f64::total_cmp);
            let mean = times.iter().sum::<f64>() / times.len() as f64;
            format!(" {} ({}) |", figure(mean), figure(times[times.len() / 2]))
        };
        println!("| {name} |{}", columns.iter().map(cell).collect::<String>());
    }
}

/// Sets each row, and gives it the tokens before its timed part.
fn wind_forward(gpu: &GpuDevice, batch: &mut GpuBatch, rows: &[Row<'_>], options: RowOptions) -> Result<()> {
    for (index, row) in rows.iter().enumerate() {
        batch.set_row_with(gpu.queue(), index, Some(&row.script.grammar), options.seed(index as u64))?;
    }
    let mut encoder = gpu.encoder();
    for step in 0..rows.iter().map(|row| row.start).max().unwrap_or(0) {
        let tokens: Vec<u32> =
            rows.iter().map(|row| if step < row.start { row.script.tokens[step] } else { NO_TOKEN }).collect();
        batch.encode_advance(&mut encoder, &gpu.upload(&tokens)?)?;
    }
    gpu.queue().submit([encoder.finish()]);
    Ok(())
}

fn on_device(gpu: &GpuDevice, batch: &mut GpuBatch, model: &Model, rows: &[Row<'_>]) -> Result<Times> {
    let began = Instant::now();
    for (index, row) in rows.iter().enumerate() {
        batch.set_row(gpu.queue(), index, &row.script.grammar)?;
    }
    let mut times = vec![("setting the rows, once, wall time", began.elapsed().as_secs_f64() * 1e6)];
    // The first run warms the device up, and is not counted.
    for (run, temperature) in [0.0, 0.0, 1.0].into_iter().enumerate() {
        wind_forward(gpu, batch, rows, RowOptions::new().temperature(temperature))?;
        let (mut watch, mut expected, picked) = (Stopwatch::new(gpu), Vec::new(), gpu.buffer(STEPS * rows.len())?);
        for step in 0..STEPS {
            let next: Vec<u32> = rows.iter().map(|row| row.script.tokens[row.start + step]).collect();
            let (favourites, tokens) = (gpu.upload(&next)?, Words::new(&picked).offset((step * rows.len()) as u64));
            expected.extend(next);
            watch.mark("");
            if temperature == 0.0 {
                model.encode_argmax(gpu, &mut watch.encoder);
                watch.mark("argmax, unconstrained");
                if step == 0 || run > 0 && step % STEPS_PER_MASK == 0 {
                    batch.encode_bitmask(&mut watch.encoder, &model.masked_logits)?;
                    watch.mark("bitmask");
                    batch.encode_mask(&mut watch.encoder, &model.masked_logits)?;
                    watch.mark("mask logits");
                }
                batch.encode_pick(&mut watch.encoder, &model.logits, tokens)?;
                watch.mark("pick alone, random logits");
            }
            model.encode_favour(gpu, &mut watch.encoder, &favourites);
            if temperature == 0.0 {
                watch.mark("");
                batch.encode_pick(&mut watch.encoder, &model.logits, tokens)?;
                watch.mark("pick alone");
            }
            watch.mark("");
            batch.encode_pick(&mut watch.encoder, &model.logits, tokens)?;
            batch.encode_advance(&mut watch.encoder, tokens)?;
            watch.mark(if temperature == 0.0 { "pick + advance" } else { "pick + advance, temperature 1" });
            model.encode_favour(gpu, &mut watch.encoder, &favourites);
        }
        times.extend(watch.run(gpu)?.into_iter().filter(|_| run > 0));
        let [picked, statuses] = gpu.submit_and_read(gpu.encoder(), [&picked, batch.status_buffer()])?;
        let statuses = RowStatus::decode(&statuses)?;
        if (0..picked.len()).any(|at| picked[at] != expected[at] && !statuses[at % rows.len()].was_narrowed()) {
            return Err("a row left its text".into());
        }
    }
    Ok(times)
}

/// The other way to mask: on one core of the host, with the masks already memoized, and then an upload.
fn on_host(gpu: &GpuDevice, vocabulary: &Vocabulary, rows: &[Row<'_>]) -> Result<Times> {
    let mut bitmasks = vec![0; rows.len() * vocabulary.bitmask_words()];
    let (buffer, mut times) = (gpu.buffer(bitmasks.len())?, Times::new());
    for _ in 0..2 {
        let mut matchers = Vec::new();
        for Row { script, start } in rows {
            let mut matcher = Matcher::new(&script.grammar, vocabulary)?;
            assert!(script.tokens[..*start].iter().all(|&token| matcher.accept_token(token)));
            matchers.push(matcher);
        }
        times.clear();
        for step in 0..STEPS {
            let began = Instant::now();
            for ((matcher, row), bitmask) in
                matchers.iter_mut().zip(rows).zip(bitmasks.chunks_mut(vocabulary.bitmask_words()))
            {
                matcher.fill_bitmask(bitmask)?;
                assert!(matcher.accept_token(row.script.tokens[row.start + step]));
            }
            gpu.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(&bitmasks));
            gpu.queue().submit([]);
            gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
            times.push(("CPU bitmask + upload, wall time", began.elapsed().as_secs_f64() * 1e6));
        }
    }
    Ok(times)
}
