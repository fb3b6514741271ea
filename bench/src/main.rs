//! Benchmarks. Build with `--release`. The feature `llguidance` adds that peer, and `gpu` the GPU's commands.

mod batch;
mod corpus;
mod engine;
#[cfg(feature = "gpu")]
mod gpu;
mod masks;
#[cfg(feature = "llguidance")]
mod peer;
mod plot;
mod reuse;
mod timings;
mod tokenizer;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::corpus::Corpus;
use crate::tokenizer::Tokenizer;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Benchmarks of maskwright. Each prints Markdown tables.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    tokenizer: Tokenizer,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// First mask, cold and warm steps, and peak memory, for each engine in a process of its own
    Masks {
        #[command(flatten)]
        corpus: Corpus,
        /// Gives each grammar a vocabulary that has served no other
        #[arg(long)]
        fresh_vocabulary: bool,
        /// Draws the percentiles in this SVG file
        #[arg(long)]
        plot: Option<PathBuf>,
        /// Measures one engine in this process, and prints JSON
        #[arg(long, hide = true)]
        engine: Option<String>,
    },
    /// Filling a batch of masks, on one thread and on more
    Batch {
        #[command(flatten)]
        corpus: Corpus,
        /// The size of the batch
        #[arg(long, default_value_t = 256)]
        rows: usize,
        /// The most threads
        #[arg(long, default_value_t = 2)]
        threads: usize,
    },
    /// Loading a saved grammar, beside compiling it
    Load {
        #[command(flatten)]
        corpus: Corpus,
    },
    /// A hit in the grammar cache, beside hashing the schema
    Cache {
        #[command(flatten)]
        corpus: Corpus,
    },
    /// Making the vocabulary, and applying a mask to logits of its size
    Vocabulary,
    /// One decoding step on the GPU, beside an argmax and beside masks from the CPU
    #[cfg(feature = "gpu")]
    GpuSteps {
        #[command(flatten)]
        corpus: Corpus,
        /// The sizes of the batches
        #[arg(long, value_delimiter = ',', default_value = "1,32,256")]
        rows: Vec<std::num::NonZeroUsize>,
    },
    /// Checks that the GPU's masks equal the CPU's, and names the grammars that it narrows
    #[cfg(feature = "gpu")]
    GpuMasks {
        #[command(flatten)]
        corpus: Corpus,
    },
}

fn main() -> ExitCode {
    run(Arguments::parse()).inspect_err(|error| eprintln!("error: {error}")).map_or(2.into(), |()| ExitCode::SUCCESS)
}

fn run(Arguments { tokenizer, command }: Arguments) -> Result<()> {
    match command {
        Command::Masks { corpus, fresh_vocabulary, engine: Some(engine), .. } => {
            masks::measure_here(&engine, &corpus, &tokenizer.read()?, fresh_vocabulary)
        }
        Command::Masks { plot, .. } => masks::compare(plot.as_deref()),
        Command::Batch { corpus, rows, threads } => batch::run(&corpus, &tokenizer.read()?, rows, threads),
        Command::Load { corpus } => reuse::load(&corpus),
        Command::Cache { corpus } => reuse::cache(&corpus),
        Command::Vocabulary => tokenizer.measure(),
        #[cfg(feature = "gpu")]
        Command::GpuSteps { corpus, rows } => gpu::steps::run(&corpus, &tokenizer.read()?, &rows),
        #[cfg(feature = "gpu")]
        Command::GpuMasks { corpus } => gpu::masks::run(&corpus, &tokenizer.read()?),
    }
}
