//! `maskwright sample`: random valid texts.

use clap::Args;

use crate::constraint::ConstraintFlags;
use crate::options::Purpose;
use crate::terminal::{self, Reader};
use crate::{Result, Verdict};

const EXAMPLES: &str = "\
Examples:
  maskwright sample --schema item.schema.json --whitespace spaced -n 3
  maskwright sample --lark commands.lark -n 1000 --seed 7 --jsonl";

/// Print random valid outputs, without a model
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sample {
    /// How many
    #[arg(short = 'n', long, default_value_t = 1)]
    count: usize,
    /// The same seed gives the same outputs [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Print each as one JSON string a line, since an output may hold newlines
    #[arg(long)]
    jsonl: bool,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Sample {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Standard)?;
        let mut samples = grammar.sample(self.seed.unwrap_or_else(|| fastrand::u64(..)))?;
        for _ in 0..self.count {
            let text = samples.next().ok_or("the masks reached a dead end; `maskwright fuzz` shows where")?;
            let line = if self.jsonl { serde_json::to_string(&text)? } else { text };
            if terminal::print_line(line)? == Reader::Gone {
                break;
            }
        }
        Ok(Verdict::Passed)
    }
}
