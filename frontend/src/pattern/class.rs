//! Classes in square brackets.

use super::char_set::CharSet;
use super::parser::{Escape, Parsed, Parser};
use super::{Dialect, unicode};

const HYPHEN: (u32, u32) = ('-' as u32, '-' as u32);

impl Parser<'_> {
    /// Reads what follows the `[` at `start`.
    pub fn class(&mut self, start: usize) -> Parsed<CharSet> {
        let negated = self.eat("^");
        // Case applies to the members that are written out. Named sets have had theirs.
        let (mut written, mut named) = (Vec::new(), Vec::new());
        let mut bracket_is_member = self.rest().starts_with(']') && self.leading_bracket_is_member()?;
        while std::mem::take(&mut bracket_is_member) || !self.eat("]") {
            let member_start = self.position;
            let first = self.member(start)?;
            let last = if !self.rest().starts_with("-]") && self.eat("-") { Some(self.member(start)?) } else { None };
            if let (&Escape::Point(first), &Some(Escape::Point(last))) = (&first, &last) {
                if first > last {
                    return Err(self.invalid(member_start, "this range runs backwards"));
                }
                written.push((first, last));
                continue;
            }
            // Beside a set, as in `[\w-.]`, a hyphen is itself.
            written.extend(last.is_some().then_some(HYPHEN));
            for member in [first].into_iter().chain(last) {
                match member {
                    Escape::Point(point) => written.push((point, point)),
                    Escape::Set(set) => named.extend_from_slice(set.ranges()),
                }
            }
        }
        let mut set = self.with_case(CharSet::from_ranges(written))?;
        if !named.is_empty() {
            set = set.union(&CharSet::from_ranges(named));
        }
        Ok(if negated { set.complement() } else { set })
    }

    /// To Python `[]a]` has two members, and to JavaScript `[]` has none. What follows tells which was meant.
    fn leading_bracket_is_member(&self) -> Parsed<bool> {
        let after = &self.rest()[1..];
        let mut characters = after.chars();
        let is_member = loop {
            match characters.next() {
                _ if self.dialect == Dialect::Python => break true,
                Some('\\') => _ = characters.next(),
                Some('[') if self.dialect == Dialect::Search => break after.starts_with("[]"),
                Some(']') => break true,
                Some(_) => {}
                None => break false,
            }
        };
        self.budget.spend(after.len() - characters.as_str().len())?;
        Ok(is_member)
    }

    fn member(&mut self, class_start: usize) -> Parsed<Escape> {
        self.budget.spend(8)?;
        let start = self.position;
        if self.dialect != Dialect::Python && self.eat("[:") {
            let name = self.take(8, |character| character.is_ascii_lowercase());
            if let Some(set) = self.eat(":]").then(|| unicode::posix(name)).flatten() {
                self.budget.spend(500)?;
                return self.with_case(set).map(Escape::Set);
            }
            self.position = start;
        }
        match self.next() {
            Some('\\') => {
                let letter = self.next();
                self.escape(letter, start, true)
            }
            Some(character) => Ok(Escape::Point(character.into())),
            None => Err(self.invalid(class_start, "this class is never closed")),
        }
    }
}
