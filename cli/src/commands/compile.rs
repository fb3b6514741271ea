use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use maskwright::{Grammar, Listing};

use crate::constraint::ConstraintFlags;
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
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// The optimized automata, as text
    Ir,
    /// The same as a Graphviz graph
    Dot,
    /// Their sizes
    Stats,
    /// The GPU's shader, which is the same for every grammar
    Wgsl,
}

impl Compile {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Standard)?;
        if let Some(path) = &self.output {
            self.save(&grammar, path)?;
        }
        let list = |listing| self.constraint.compiler().list(grammar.constraint(), listing);
        if let Some(emit) = self.emit {
            terminal::print(match emit {
                Emit::Ir => list(Listing::Ir)?,
                Emit::Dot => list(Listing::Dot)?,
                Emit::Stats => list(Listing::Stats)?,
                Emit::Wgsl => maskwright::gpu::shader_source(),
            })?;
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
