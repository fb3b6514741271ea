//! `maskwright check`: whether the masks allow a text.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use maskwright::{ConstraintKind, Grammar, Mismatch, decode_text};

use crate::constraint::ConstraintFlags;
use crate::options::Purpose;
use crate::{Result, Verdict, terminal};

const EXAMPLES: &str = "\
Examples:
  maskwright check --schema item.schema.json --key-order any answer.json
  echo 2d6 | maskwright check --regex '\\d{1,2}d\\d{1,3}'";

/// Test whether the masks would allow a text, and show where they would not
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The text; a final newline is allowed [default: standard input]
    #[arg(value_name = "FILE")]
    text: Option<PathBuf>,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

impl Check {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Standard)?;
        let Err(mismatch) = check_as_saved(&grammar, &self.read()?) else {
            terminal::print_line("ok")?;
            return Ok(Verdict::Passed);
        };
        terminal::print_line(format_args!("mismatch: {mismatch:#}"))?;
        if grammar.constraint().kind() == ConstraintKind::JsonSchema && is_at_a_key(&mismatch) {
            terminal::print_line("  note: the order of keys counts, unless you pass `--key-order any`")?;
        }
        Ok(Verdict::Failed)
    }

    fn read(&self) -> Result<Vec<u8>> {
        if let Some(path) = self.text.as_ref().filter(|path| path.as_os_str() != "-") {
            return Ok(std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?);
        }
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).map_err(|error| format!("cannot read standard input: {error}"))?;
        Ok(bytes)
    }
}

/// An editor may have added a byte order mark, CRLF or a final newline. The grammar may also demand any of them.
fn check_as_saved(grammar: &Grammar, bytes: &[u8]) -> std::result::Result<(), Mismatch> {
    let check = |text: &[u8]| {
        let line = text.strip_suffix(b"\r\n").or(text.strip_suffix(b"\n"));
        grammar.check(text).or_else(|mismatch| line.map_or(Err(mismatch), |line| grammar.check(line)))
    };
    check(bytes).or_else(|mismatch| match decode_text(bytes) {
        Ok(text) if text.as_bytes() != bytes => check(text.as_bytes()),
        _ => Err(mismatch),
    })
}

fn is_at_a_key(mismatch: &Mismatch) -> bool {
    let rest = mismatch.place().text().and_then(|text| text.get(mismatch.offset()..)).unwrap_or_default();
    rest.split_once('"').is_some_and(|(_, after)| after.trim_start().starts_with(':'))
}
