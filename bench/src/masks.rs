//! First masks and steps, engine beside engine.
//!
//! The *first mask* is a compile and one mask. A *step* is one mask and one accept: *cold* on a grammar's first pass
//! over its texts, *warm* on the second.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

use maskwright::Vocabulary;
use serde::{Deserialize, Serialize};

use crate::corpus::{Case, Corpus};
use crate::engine::{Engine, Maskwright};
use crate::timings::Timings;
use crate::{Result, plot};

type Measure = fn(&Corpus, &Vocabulary, bool) -> Result<Run>;

const ENGINES: &[(&str, Measure)] = &[
    ("maskwright", measure::<Maskwright>),
    #[cfg(feature = "llguidance")]
    ("llguidance", measure::<crate::peer::Llguidance>),
];

const PHASES: [&str; 3] = ["first mask", "cold step", "warm step"];

#[derive(Serialize, Deserialize)]
struct Run {
    /// The timings of each phase, or `None` where the engine refused the case or one of its texts.
    cases: Vec<Option<[Timings; 3]>>,
    /// How far the peak of resident memory rose above what the benchmark itself needs. Linux only.
    peak_kilobytes: Option<u64>,
}

/// Runs this program again for each engine, so that none inherits another's heap.
pub fn compare(plot_path: Option<&Path>) -> Result<()> {
    let run = |(name, _): &(&str, Measure)| -> Result<Run> {
        let mut child = Command::new(env::current_exe()?);
        let output = child.args(env::args_os().skip(1)).args(["--engine", name]).stderr(Stdio::inherit()).output()?;
        if output.status.success() {
            Ok(serde_json::from_slice(&output.stdout)?)
        } else {
            Err(format!("{name} failed").into())
        }
    };
    let runs: Vec<Run> = ENGINES.iter().map(run).collect::<Result<_>>()?;
    let engines = || ENGINES.iter().map(|engine| engine.0).zip(&runs);

    println!("| engine | cases | taken | peak memory, MB |\n|---|--:|--:|--:|");
    for (name, Run { cases, peak_kilobytes }) in engines() {
        let peak = peak_kilobytes.map_or("unknown".into(), |kilobytes| (kilobytes / 1_024).to_string());
        println!("| {name} | {} | {} | {peak} |", cases.len(), cases.iter().flatten().count());
    }

    let common: Vec<usize> =
        (0..runs[0].cases.len()).filter(|&case| runs.iter().all(|run| run.cases[case].is_some())).collect();
    println!("\nThe times cover the {} cases that every engine takes.", common.len());
    let panel = |(phase, title): (usize, &'static str)| {
        let join = |run: &Run| Timings::join(common.iter().flat_map(|&case| &run.cases[case]).map(|case| &case[phase]));
        (title, engines().map(|(name, run)| (name, join(run))).collect())
    };
    let panels: Vec<plot::Panel> = PHASES.into_iter().enumerate().map(panel).collect();
    for (title, curves) in &panels {
        Timings::print_header(&format!("{title}, µs"));
        curves.iter().for_each(|(name, timings)| timings.print_row(name));
    }
    Ok(plot_path.map_or(Ok(()), |path| fs::write(path, plot::percentiles(&panels)))?)
}

pub fn measure_here(engine: &str, corpus: &Corpus, vocabulary: &Vocabulary, is_fresh: bool) -> Result<()> {
    let (_, measure) = ENGINES.iter().find(|known| known.0 == engine).ok_or("there is no such engine")?;
    Ok(serde_json::to_writer(io::BufWriter::new(io::stdout().lock()), &measure(corpus, vocabulary, is_fresh)?)?)
}

fn measure<E: Engine>(corpus: &Corpus, vocabulary: &Vocabulary, is_fresh: bool) -> Result<Run> {
    let before = memory_kilobytes("VmRSS");
    let (mut engine, mut cases) = (E::new(vocabulary)?, Vec::new());
    for case in corpus.cases()? {
        cases.push(measure_case(&engine, &case?, vocabulary));
        if is_fresh {
            drop(engine);
            engine = E::new(vocabulary)?;
        }
    }
    Ok(Run { cases, peak_kilobytes: memory_kilobytes("VmHWM").zip(before).map(|(peak, before)| peak - before) })
}

fn measure_case<E: Engine>(engine: &E, case: &Case, vocabulary: &Vocabulary) -> Option<[Timings; 3]> {
    let texts: Vec<Vec<u32>> =
        case.texts.iter().map(|text| vocabulary.encode(text.as_bytes())).collect::<Option<_>>()?;
    let mut bitmask = vec![0; vocabulary.bitmask_words()];
    let [mut first, mut cold, mut warm] = <[Timings; 3]>::default();
    let mut sequence = first.time(|| engine.start(&case.constraint, &mut bitmask))?;
    for steps in [&mut cold, &mut warm] {
        for tokens in &texts {
            E::restart(&mut sequence);
            tokens.iter().all(|&token| steps.time(|| E::step(&mut sequence, token, &mut bitmask))).then_some(())?;
        }
    }
    Some([first, cold, warm])
}

fn memory_kilobytes(field: &str) -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find(|line| line.starts_with(field))?.split_whitespace().nth(1)?.parse().ok()
}
