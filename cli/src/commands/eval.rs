//! `maskwright eval`: accuracy with the masks and without.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;
use maskwright::{Evaluation, GoldenSet, Grammar, Score, read_text};
use serde_json::Value;

use crate::constraint::ConstraintFlags;
use crate::model::{ModelFlags, parse_temperature};
use crate::options::Purpose;
use crate::{Result, Verdict, terminal};

const EXAMPLES: &str = r#"Example:
  maskwright eval --schema emotion.schema.json --model HuggingFaceTB/SmolLM2-135M-Instruct \
      --golden emotion.golden.jsonl --field /emotion

Each line of the golden set is like: {"prompt": "We won!", "expected": "joy"}"#;

/// The table lists the commonest labels. `--json` has them all.
const MOST_LABELS: usize = 20;

/// Compare accuracy with the schema only described, and enforced
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Eval {
    /// JSON Lines of "prompt" and "expected"
    #[arg(long, value_name = "FILE")]
    golden: PathBuf,
    /// The JSON pointer of the field to score
    #[arg(long, value_name = "POINTER")]
    field: String,
    /// Zero takes the likeliest allowed token
    #[arg(long, default_value_t = 0.0, value_parser = parse_temperature, allow_negative_numbers = true)]
    temperature: f32,
    /// The seed of the first example, when the temperature is above zero
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Eval {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Generation)?;
        let golden = GoldenSet::parse(&read_text(&self.golden)?, &self.field)?;
        self.warn_of_an_absent_field(&grammar);
        let generator = self.model.load()?;

        let bar = terminal::progress_bar(golden.prompts().len() as u64, "{pos} of {len}").with_message("Evaluating");
        let mut done = 0;
        let evaluation = golden.evaluate(|prompt| {
            bar.set_position(done);
            let seed = self.seed.wrapping_add(done);
            done += 1;
            self.model.request(&generator, &grammar, prompt).temperature(self.temperature).seed(seed)
        })?;
        bar.finish_and_clear();
        terminal::print_line(if self.json { serde_json::to_string_pretty(&evaluation)? } else { table(&evaluation) })?;
        Ok(Verdict::Passed)
    }

    /// A mistyped pointer would otherwise show only after the whole run.
    fn warn_of_an_absent_field(&self, grammar: &Grammar) {
        let has_field = |text: String| text.parse::<Value>().is_ok_and(|json| json.pointer(&self.field).is_some());
        if grammar.sample(0).is_ok_and(|samples| !samples.take(200).any(has_field)) {
            terminal::note(format_args!("warning: no sampled output has the field {:?}", self.field));
        }
    }
}

fn table(evaluation: &Evaluation) -> String {
    let Evaluation { field, examples, expected, majority_baseline, described, enforced, .. } = evaluation;
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let row = |name: &str, cell: &dyn Fn(&Score) -> String| {
        format!("{name:<24}{:>12}{:>12}", cell(described), cell(enforced))
    };
    let mut lines = vec![
        format!("{examples} examples, field {field}, majority baseline {}\n", percent(*majority_baseline)),
        format!("{:<24}{:>12}{:>12}", "", "described", "enforced"),
        row("accuracy", &|score| percent(score.accuracy)),
        row("95% interval", &|score| format!("{:.0}-{}", 100.0 * score.interval.0, percent(score.interval.1))),
        row("parse failures", &|score| score.parse_failures.to_string()),
        row("field missing", &|score| score.missing_field.to_string()),
        row("at the token limit", &|score| score.at_token_limit.to_string()),
        row("tokens", &|score| score.tokens.to_string()),
        format!("\n{:<24}{:>12}{:>12}{:>12}", "label", "described", "enforced", "expected"),
    ];
    let count = |counts: &BTreeMap<String, usize>, label: &str| counts.get(label).copied().unwrap_or(0);
    let spreads = [expected, &enforced.labels, &described.labels];
    let mut labels = Vec::from_iter(spreads.iter().flat_map(|counts| counts.keys()).collect::<BTreeSet<_>>());
    labels.sort_by_key(|label| std::cmp::Reverse(spreads.map(|counts| count(counts, label))));
    for label in labels.into_iter().take(MOST_LABELS) {
        let is_escape = enforced.escapes.contains_key(label) || described.escapes.contains_key(label);
        let name = format!("{label:.14}{}", if is_escape { " (escape)" } else { "" });
        lines.push(format!(
            "{}{:>12}",
            row(&name, &|score| count(&score.labels, label).to_string()),
            count(expected, label)
        ));
    }
    lines.join("\n")
}
