//! Tests a whole text, and explains a failure.

use std::fmt;

use maskwright_backend_cpu::Machine;

use crate::constraint::diagnostic::Report;
use crate::{Grammar, Place};

/// Up to this many next characters are each shown with the text that must follow them.
const MOST_CONTINUATIONS: usize = 12;
const LONGEST_CONTINUATION: usize = 32;

/// Where a text leaves a grammar, and what could have stood there.
///
/// `{}` gives it on one line, and `{:#}` also shows the text with the place marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    offset: usize,
    expected: Vec<String>,
    report: Box<Report>,
}

impl Mismatch {
    /// The number of bytes, in whole characters, that a valid text can begin with.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// That offset as a line and a column.
    pub fn place(&self) -> &Place {
        &self.report.place
    }

    /// What could come next, for people to read: quoted texts, ranges, and phrases such as `the end`.
    pub fn expected(&self) -> &[String] {
        &self.expected
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(formatter)
    }
}

impl std::error::Error for Mismatch {}

impl Grammar {
    /// Tests whether the masks would let a model write exactly `text`.
    ///
    /// This tests the spelling as well as the value: JSON with its keys in another order fails unless the grammar was
    /// compiled with [`KeyOrder::Any`](crate::KeyOrder::Any).
    ///
    /// ```
    /// # #[cfg(feature = "compile")] {
    /// let grammar = maskwright::Grammar::choice(["attack", "flee"]).unwrap();
    /// assert!(grammar.check("flee").is_ok());
    /// assert_eq!(grammar.check("fly").unwrap_err().expected(), ["`ee`"]);
    /// # }
    /// ```
    pub fn check(&self, text: impl AsRef<[u8]>) -> Result<(), Mismatch> {
        let text = text.as_ref();
        let mut machine = Machine::new(self.tables().clone());
        let read = text.iter().take_while(|&&byte| machine.step_byte(byte)).count();
        if read == text.len() && machine.is_complete() {
            return Ok(());
        }
        let offset = str::from_utf8(&text[..read]).map_or_else(|error| error.valid_up_to(), str::len);
        machine.rewind_to(offset);

        let expected = expectations(&mut machine);
        let found = match text[offset..].utf8_chunks().next() {
            None => "the end".into(),
            Some(chunk) => chunk.valid().chars().next().map_or("a byte that is not UTF-8".into(), shown),
        };
        let message = match &expected[..] {
            [] => "no text satisfies this constraint".into(),
            [only] => format!("expected {only}, found {found}"),
            [others @ .., last] => format!("expected {} or {last}, found {found}", others.join(", ")),
        };
        let place = Place::new(None, Some(String::from_utf8_lossy(text).into()), Some(offset..offset + 1), None);
        Err(Mismatch { offset, expected, report: Box::new(Report { message, help: None, place }) })
    }
}

fn expectations(machine: &mut Machine) -> Vec<String> {
    let allowed = machine.allowed_bytes();
    let takes_whitespace = b" \t\n".iter().all(|&byte| allowed.contains(byte));
    let mut characters: Vec<char> = allowed.iter().filter(u8::is_ascii).map(char::from).collect();
    characters.retain(|character| !(takes_whitespace && character.is_ascii_whitespace()));
    let mut wide = Vec::new();
    collect_wide_characters(machine, &mut Vec::new(), &mut wide);
    let takes_many_wide = wide.len() > MOST_CONTINUATIONS;
    characters.extend(wide.into_iter().filter(|_| !takes_many_wide));

    let mut expected: Vec<String> = if characters.len() <= MOST_CONTINUATIONS && !has_all_digits(&characters) {
        characters.iter().map(|&first| shown(continuation(machine, first))).collect()
    } else {
        let runs = characters.chunk_by(|&left, &right| u32::from(left) + 1 == u32::from(right));
        runs.flat_map(|run| match run {
            [first, _, .., last] => vec![format!("{} to {}", shown(first), shown(last))],
            _ => run.iter().map(shown).collect(),
        })
        .collect()
    };
    let phrases = [
        (takes_many_wide, "a non-ASCII character"),
        (takes_whitespace, "whitespace"),
        (machine.is_complete(), "the end"),
    ];
    expected.extend(phrases.into_iter().filter(|phrase| phrase.0).map(|phrase| phrase.1.into()));
    expected
}

/// Digits read better as a range, however few the other characters are.
fn has_all_digits(characters: &[char]) -> bool {
    ('1'..='9').all(|digit| characters.contains(&digit))
}

/// Finds the characters beyond ASCII that start with `prefix` and may come next, and stops once there are many.
fn collect_wide_characters(machine: &mut Machine, prefix: &mut Vec<u8>, found: &mut Vec<char>) {
    for byte in machine.allowed_bytes().iter().filter(|byte| !byte.is_ascii()) {
        if found.len() > MOST_CONTINUATIONS {
            return;
        }
        let depth = machine.depth();
        machine.step_byte(byte);
        prefix.push(byte);
        match str::from_utf8(prefix) {
            Ok(character) => found.extend(character.chars()),
            Err(error) if error.error_len().is_none() => collect_wide_characters(machine, prefix, found),
            Err(_) => {}
        }
        prefix.pop();
        machine.rewind_to(depth);
    }
}

/// `first` and the text that must follow it, up to the end of a quoted word.
fn continuation(machine: &mut Machine, first: char) -> String {
    let depth = machine.depth();
    let mut bytes = first.to_string().into_bytes();
    machine.step_bytes(&bytes);
    while bytes.len() < LONGEST_CONTINUATION && !machine.is_complete() && !bytes[1..].ends_with(b"\"") {
        let allowed = machine.allowed_bytes();
        let Some(only) = allowed.iter().next().filter(|_| allowed.len() == 1) else { break };
        machine.step_byte(only);
        bytes.push(only);
    }
    machine.rewind_to(depth);
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned()
}

fn shown(text: impl ToString) -> String {
    let visible = |character: char| match character.is_control() {
        true => character.escape_debug().to_string(),
        false => character.to_string(),
    };
    format!("`{}`", text.to_string().chars().map(visible).collect::<String>())
}
