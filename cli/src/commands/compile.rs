//! `maskwright compile`: a saved grammar, or a listing.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use maskwright::{Grammar, Listing, gpu};

use crate::constraint::ConstraintFlags;
use crate::gpu_buffers::BatchFlags;
use crate::options::Purpose;
use crate::{Result, Verdict, terminal};

const EXAMPLES: &str = "\
Examples:
  maskwright compile --schema item.schema.json -o item.mwg
  maskwright compile --regex '(a|b)*abb' --emit dot | dot -Tsvg > automaton.svg";

/// Compile a constraint to a file, or print a stage of the compiler
#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("result").required(true).multiple(true))]
pub struct Compile {
    /// Where to write the compiled grammar, or `-` for standard output
    #[arg(short, long, value_name = "FILE", group = "result")]
    output: Option<PathBuf>,
    /// What to print
    #[arg(long, value_name = "LISTING", group = "result")]
    emit: Option<Emit>,
    #[command(flatten)]
    constraint: ConstraintFlags,
    #[command(flatten)]
    batch: BatchFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// The optimized automata, as text
    Ir,
    /// The same as a Graphviz graph
    Dot,
    /// Their sizes
    Stats,
    /// The GPU's shader, which is the same for every grammar
    Wgsl,
    /// That shader for Vulkan
    Spirv,
    /// That shader for Metal
    Msl,
    /// That shader for Direct3D 12
    Hlsl,
    /// The buffers that the shader needs for this grammar, as a safetensors file
    GpuBuffers,
}

impl Compile {
    pub fn run(self) -> Result<Verdict> {
        if self.emit != Some(Emit::GpuBuffers) && self.batch != BatchFlags::default() {
            return Err("a tokenizer and rows apply only to `--emit gpu-buffers`".into());
        }
        let grammar = self.constraint.grammar(Purpose::Standard)?;
        if let Some(path) = &self.output {
            self.save(&grammar, path)?;
        }
        let compiler = self.constraint.compiler()?;
        let list = |listing| compiler.list(grammar.constraint(), listing);
        if let Some(emit) = self.emit {
            let bytes = match emit {
                Emit::Ir => list(Listing::Ir)?.into_bytes(),
                Emit::Dot => list(Listing::Dot)?.into_bytes(),
                Emit::Stats => list(Listing::Stats)?.into_bytes(),
                Emit::Wgsl => gpu::shader_source().into_bytes(),
                Emit::Spirv => bytemuck::cast_slice(&gpu::shader_spirv()?).to_vec(),
                Emit::Msl => gpu::shader_msl()?.into_bytes(),
                Emit::Hlsl => gpu::shader_hlsl()?.into_bytes(),
                Emit::GpuBuffers => self.batch.export(&grammar)?,
            };
            terminal::print_bytes(&bytes)?;
        }
        Ok(Verdict::Passed)
    }

    fn save(&self, grammar: &Grammar, path: &Path) -> Result<()> {
        if path == "-" {
            return terminal::print_bytes(&grammar.to_bytes()).map(drop);
        }
        let source = self.constraint.source_file().and_then(|source| source.canonicalize().ok());
        if source.is_some() && source == path.canonicalize().ok() {
            return Err(format!("{} is the source; write the compiled grammar to another file", path.display()).into());
        }
        Ok(grammar.save(path)?)
    }
}
