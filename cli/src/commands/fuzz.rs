//! `maskwright fuzz`: random walks that check the masks.

use std::path::PathBuf;

use clap::Args;
use maskwright::{FuzzReport, Fuzzer};

use crate::constraint::ConstraintFlags;
use crate::options::Purpose;
use crate::{Result, Verdict, terminal, vocabulary};

const EXAMPLES: &str = "\
Examples:
  maskwright fuzz --lark commands.lark -n 1000
  maskwright fuzz --schema item.schema.json --tokenizer tokenizer.json
  maskwright fuzz --schema item.schema.json --near-misses 50 > invalid.jsonl";

/// Walk a grammar at random, check the masks' promises, and report how much was covered
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fuzz {
    /// How many texts to walk
    #[arg(short = 'n', long, default_value_t = 100)]
    count: usize,
    /// The same seed gives the same walks
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A tokenizer.json, or a tiktoken file [default: every byte, and pieces of sampled texts]
    #[arg(long, value_name = "FILE")]
    tokenizer: Option<PathBuf>,
    /// Print up to this many rejected texts that are one edit from a valid one, each as one JSON string a line.
    /// The report then goes to standard error
    #[arg(long, value_name = "COUNT", default_value_t = 0, default_missing_value = "10", num_args = 0..=1)]
    near_misses: usize,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Fuzz {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Standard)?;
        let mut fuzzer = Fuzzer::new().compiler(self.constraint.compiler()?).walks(self.count).seed(self.seed);
        if let Some(path) = &self.tokenizer {
            fuzzer = fuzzer.vocabulary(vocabulary::read(path, &[], None)?);
        }
        let bar = terminal::progress_bar(self.count as u64, "{pos} of {len}").with_message("Walking");
        let report = fuzzer.near_misses(self.near_misses).run_with_progress(&grammar, || bar.inc(1))?;
        bar.finish_and_clear();

        for text in &report.near_misses {
            terminal::print_line(serde_json::to_string(text)?)?;
        }
        if self.near_misses > 0 {
            terminal::note(summary(&report));
        } else {
            terminal::print_line(summary(&report))?;
        }
        Ok(if report.faults.is_empty() { Verdict::Passed } else { Verdict::Failed })
    }
}

fn summary(FuzzReport { walks, steps, states, edges, faults, .. }: &FuzzReport) -> String {
    let mut lines =
        vec![format!("{walks} walks, {steps} steps"), format!("states: {states}"), format!("edges:  {edges}")];
    lines.extend(faults.iter().map(|fault| format!("fault: {fault}")));
    lines.push(
        if faults.is_empty() { "no fault" } else { "each fault is a bug in maskwright; please report it" }.into(),
    );
    lines.join("\n")
}
