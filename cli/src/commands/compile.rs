use std::path::PathBuf;

use clap::{ArgGroup, Args};
use maskwright::Listing;

use crate::constraint::{ConstraintFlags, Purpose};
use crate::{Result, Verdict, named, terminal};

const EXAMPLES: &str = "\
Examples:
  maskwright compile --schema item.schema.json -o item.grammar
  maskwright compile --regex '(a|b)*abb' --emit dot | dot -Tsvg > automaton.svg";

/// Compile a constraint to a file, or print a stage of the compiler
#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("result").required(true).multiple(true))]
pub struct Compile {
    /// Where to write the compiled grammar
    #[arg(short, long, value_name = "FILE", group = "result")]
    output: Option<PathBuf>,
    /// What to print
    #[arg(long, value_name = "LISTING", group = "result", value_parser = named::<Listing>(Listing::NAMES))]
    emit: Option<Listing>,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Compile {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Standard)?;
        if let Some(path) = &self.output {
            grammar.save(path)?;
        }
        if let Some(listing) = self.emit {
            terminal::print(self.constraint.compiler().list(grammar.constraint(), listing)?)?;
        }
        Ok(Verdict::Passed)
    }
}
