//! The flags of quotes and of free text.

use std::path::{Path, PathBuf};

use clap::Args;
use maskwright::{Constraint, TextOptions, Unit, read_text};

use crate::{Result, named};

#[derive(Args)]
#[command(next_help_heading = "Quotes and free text")]
pub struct WordFlags {
    /// Where a quote may begin and end [default: word]
    #[arg(long, value_parser = named::<Unit>(Unit::NAMES))]
    unit: Option<Unit>,
    /// A word or a phrase that the text may not hold, in any letter case; repeat the flag for each
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    ban: Vec<String>,
    /// A file with one ban a line
    #[arg(long, value_name = "FILE")]
    ban_file: Vec<PathBuf>,
    /// The most words in the text
    #[arg(long, value_name = "WORDS")]
    max_words: Option<u32>,
}

impl WordFlags {
    pub fn substring(&self, document: &Path) -> Result<Constraint> {
        Ok(Constraint::substring(read_text(document)?, self.unit.unwrap_or_default()))
    }

    pub fn text(&self) -> Result<Constraint> {
        let mut options = TextOptions::new().ban(&self.ban);
        for path in &self.ban_file {
            options = options.ban(read_text(path)?.lines().filter(|line| !line.trim().is_empty()));
        }
        Ok(Constraint::text_with(self.max_words.into_iter().fold(options, TextOptions::max_words)))
    }

    pub fn refuse_idle(&self, is_substring: bool, is_text: bool) -> Result<()> {
        if self.unit.is_some() && !is_substring {
            Err("--unit applies only to --substring".into())
        } else if !is_text && (!self.ban.is_empty() || !self.ban_file.is_empty() || self.max_words.is_some()) {
            Err("--ban, --ban-file and --max-words apply only to --text".into())
        } else {
            Ok(())
        }
    }
}
