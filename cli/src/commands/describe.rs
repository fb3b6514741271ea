//! `maskwright describe`: a constraint in words.

use clap::Args;
use maskwright::Detail;

use crate::constraint::ConstraintFlags;
use crate::options::Purpose;
use crate::{Result, Verdict, named, terminal};

/// Print the description of a constraint that `generate` gives the model
#[derive(Args)]
#[command(after_help = "Example:\n  maskwright describe --schema item.schema.json")]
pub struct Describe {
    /// How much to say
    #[arg(long, default_value_t, value_parser = named::<Detail>(Detail::NAMES))]
    detail: Detail,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Describe {
    pub fn run(self) -> Result<Verdict> {
        terminal::print_line(self.constraint.grammar(Purpose::Generation)?.describe(self.detail))?;
        Ok(Verdict::Passed)
    }
}
