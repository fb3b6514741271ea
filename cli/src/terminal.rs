//! Results go to standard output, and all else to standard error. A reader that has left is no error.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use indicatif::{ProgressBar, ProgressStyle};

use crate::Result;

/// Whether anyone still reads standard output.
#[derive(PartialEq, Eq)]
pub enum Reader {
    Present,
    Gone,
}

pub fn print(text: impl Display) -> Result<Reader> {
    print_bytes(text.to_string().as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result<Reader> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Ok(()) => Ok(Reader::Present),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(format!("cannot write to standard output: {error}").into()),
    }
}

pub fn print_line(text: impl Display) -> Result<Reader> {
    print(format_args!("{text}\n"))
}

pub fn note(text: impl Display) {
    // There is nowhere left to report this failure.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn error(error: &dyn Error) {
    note(format_args!("error: {error:#}"));
    for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
        note(format_args!("  cause: {cause}"));
    }
}

/// A bar on standard error, drawn only if that is a terminal.
pub fn progress_bar(length: u64, counts: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {counts}, {{eta}} left"));
    ProgressBar::new(length).with_style(style.expect("the template is fixed"))
}
