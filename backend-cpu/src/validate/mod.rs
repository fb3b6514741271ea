//! Checks words that come from outside, in time linear in their number.
//!
//! What passes is safe to run: every record lies within the tables, every address names a record of the right kind, every
//! operand is in range, no rule calls itself without reading a byte, and every state can finish. Whether the tables
//! mean what their source meant is the checksum's concern.

mod body;
mod effect;
mod finishing;
mod recursion;

use self::finishing::Finishing;
use crate::Tables;
use crate::layout::{BYTE_SET_WORDS, header, state};

/// Words that are not tables.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at word {address} of its tables, {cause}")]
pub struct Invalid {
    address: usize,
    cause: &'static str,
}

fn ensure(condition: bool, address: usize, cause: &'static str) -> Result<(), Invalid> {
    if condition { Ok(()) } else { Err(Invalid { address, cause }) }
}

/// What is known to begin at a word. It takes one byte, since there is one for every word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Record {
    Nothing,
    State,
    /// The first state of a body.
    Start,
    Lengths,
    IdleEffect,
    TestingEffect,
    WritingEffect,
    TestingAndWritingEffect,
}

impl Record {
    fn effect(tests: bool, writes: bool) -> Self {
        match (tests, writes) {
            (false, false) => Self::IdleEffect,
            (true, false) => Self::TestingEffect,
            (false, true) => Self::WritingEffect,
            (true, true) => Self::TestingAndWritingEffect,
        }
    }
}

struct Validator<'a> {
    words: &'a [u32],
    records: Vec<Record>,
    /// The address of every state, in order.
    states: Vec<u32>,
    /// The address of every call.
    calls: Vec<u32>,
    finishing: Finishing,
}

impl Tables {
    /// Takes what [`words`](Self::words) gave, after checking all of it.
    pub fn from_words(words: Vec<u32>) -> Result<Self, Invalid> {
        ensure((header::WORDS as usize..1 << 31).contains(&words.len()), 0, "their size is impossible")?;
        let most_states = (words[header::STATES as usize] as usize).min(words.len() / state::WORDS as usize);
        let mut validator = Validator {
            words: &words,
            records: vec![Record::Nothing; words.len()],
            states: Vec::with_capacity(most_states),
            calls: Vec::with_capacity(most_states),
            finishing: Finishing::new(words.len()),
        };
        validator.check_records()?;
        let Validator { states, finishing, .. } = validator;
        let tables = Self::from_trusted(words);
        recursion::check(&tables)?;
        if !tables.is_unsatisfiable() {
            finishing.check(&states)?;
        }
        Ok(tables)
    }
}

impl Validator<'_> {
    fn check_records(&mut self) -> Result<(), Invalid> {
        let mut end = header::WORDS as usize;
        for number in 0..self.field(0, header::BODIES) {
            end = self.check_body(end, number)?;
        }
        ensure(self.field(0, header::STATES) as usize == self.states.len(), 0, "the number of states is wrong")?;
        ensure(self.is_start(self.field(0, header::START)), 0, "the start is not that of a body")?;
        ensure((self.words.len() - end).is_multiple_of(BYTE_SET_WORDS as usize), end, "a byte set is cut short")?;
        self.calls.iter().try_for_each(|&call| self.check_callee(call as usize, end))
    }

    /// A field of a record that is known to fit.
    fn field(&self, record: usize, field: u32) -> u32 {
        self.words[record + field as usize]
    }

    fn is_start(&self, address: u32) -> bool {
        self.records.get(address as usize) == Some(&Record::Start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_without_a_body_are_refused() {
        assert_eq!(Tables::from_words(vec![]).unwrap_err().cause, "their size is impossible");
        let error = Tables::from_words(vec![0; header::WORDS as usize]).unwrap_err();
        assert_eq!(error.to_string(), "at word 0 of its tables, the start is not that of a body");
    }
}
