//! `maskwright lint`: the findings about a constraint.

use clap::Args;
use maskwright::Finding;
use serde_json::{Value, json};

use crate::constraint::ConstraintFlags;
use crate::options::Purpose;
use crate::{Result, Verdict, named, terminal};

const EXAMPLES: &str = r#"Examples:
  maskwright lint --schema item.schema.json
  maskwright lint --lark commands.lark --allow unbounded --json

To silence one place, write "$comment": "lint: allow no-escape" in its schema,
or end its line of a grammar with a comment that says: lint: allow unbounded"#;

/// Name the designs that make answers worse
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Lint {
    /// Silence a lint everywhere; repeat the flag for each
    #[arg(long, value_name = "LINT", value_delimiter = ',', value_parser = named::<maskwright::Lint>(maskwright::Lint::NAMES))]
    allow: Vec<maskwright::Lint>,
    /// Print the findings as a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Lint {
    pub fn run(self) -> Result<Verdict> {
        let mut findings = self.constraint.grammar_in_silence(Purpose::Standard)?.lint();
        findings.retain(|finding| !self.allow.contains(&finding.lint()));
        if self.json {
            terminal::print_line(format_args!("{:#}", findings.iter().map(to_json).collect::<Value>()))?;
        } else {
            terminal::print(findings.iter().map(|finding| format!("{finding:#}\n\n")).collect::<String>())?;
            terminal::note(match findings.len() {
                0 => "no findings".into(),
                1 => "1 finding".into(),
                count => format!("{count} findings"),
            });
        }
        Ok(if findings.is_empty() { Verdict::Passed } else { Verdict::Failed })
    }
}

fn to_json(finding: &Finding) -> Value {
    let place = finding.place();
    json!({
        "lint": finding.lint().to_string(),
        "document": place.document(),
        "line": place.line(),
        "column": place.column(),
        "pointer": place.pointer(),
        "reason": finding.reason(),
        "fix": finding.fix(),
    })
}
