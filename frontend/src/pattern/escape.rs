//! What follows a backslash, but for anchors.

use super::char_set::CharSet;
use super::parser::{Escape, Parsed, Parser};
use super::{Dialect, unicode};

impl Parser<'_> {
    /// Reads the rest of the escape that begins at `start`, and whose second character was `letter`.
    pub fn escape(&mut self, letter: Option<char>, start: usize, in_class: bool) -> Parsed<Escape> {
        let letter = letter.ok_or_else(|| self.invalid(start, "the pattern ends in a backslash"))?;
        let set = match letter {
            'd' | 'D' => unicode::digit(self.names, self.flags),
            'w' | 'W' => unicode::word(self.names, self.flags),
            's' | 'S' => unicode::space(self.names, self.flags),
            'p' | 'P' => self.property(start)?,
            _ => return self.code_point(letter, start, in_class).map(Escape::Point),
        };
        self.budget.spend(8 * set.ranges().len())?;
        Ok(Escape::Set(if letter.is_ascii_uppercase() { set.complement() } else { set }))
    }

    fn code_point(&mut self, letter: char, start: usize, in_class: bool) -> Parsed<u32> {
        Ok(match letter {
            'a' => 0x07,
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0A,
            'v' => 0x0B,
            'f' => 0x0C,
            'r' => 0x0D,
            'c' => match self.next() {
                Some(letter) if letter.is_ascii_alphabetic() => u32::from(letter) % 32,
                _ => return Err(self.invalid(start, r"`\c` needs a letter after it")),
            },
            'x' => self.hexadecimal(2, start)?,
            'u' => self.utf16(start)?,
            'U' => self.hexadecimal(8, start)?,
            '0'..='9' => self.octal(start, in_class)?,
            'k' | 'g' if !in_class && self.eat("<") => {
                self.take(usize::MAX, |character| character != '>');
                self.eat(">");
                return Err(self.back_reference(start));
            }
            'N' => {
                return Err(self.unsupported(start, "named character", r"write the character, or `\u` and its number"));
            }
            _ if letter.is_ascii_alphabetic() => {
                let error = self.invalid(start, format!(r"the escape `\{letter}` is unknown"));
                return Err(error.with_help("write two backslashes to match one"));
            }
            _ => letter.into(),
        })
    }

    /// Exactly `width` digits, or any number in braces.
    fn hexadecimal(&mut self, width: usize, start: usize) -> Parsed<u32> {
        let braced = self.eat("{");
        let digits = self.take(if braced { usize::MAX } else { width }, |character| character.is_ascii_hexdigit());
        let complete = if braced { self.eat("}") } else { digits.len() == width };
        match u32::from_str_radix(digits, 16) {
            Ok(point) if complete && point <= char::MAX.into() => Ok(point),
            _ => Err(self.invalid(start, format!("this escape needs a code point, as {width} hexadecimal digits"))),
        }
    }

    /// JavaScript writes a character beyond the first plane as a pair of surrogates.
    fn utf16(&mut self, start: usize) -> Parsed<u32> {
        let high = self.hexadecimal(4, start)?;
        let after_high = self.position;
        if self.dialect != Dialect::Python
            && (0xD800..0xDC00).contains(&high)
            && self.eat(r"\u")
            && let low @ 0xDC00..0xE000 = self.hexadecimal(4, after_high)?
        {
            return Ok(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00));
        }
        self.position = after_high;
        Ok(high)
    }

    /// Outside a class, digits are octal only after a zero or when there are three. Otherwise they name a group.
    fn octal(&mut self, start: usize, in_class: bool) -> Parsed<u32> {
        self.position = start + 1;
        let digits = self.take(3, |character| character.is_digit(8));
        if !in_class && !digits.starts_with('0') && digits.len() < 3 {
            self.take(usize::MAX, |character| character.is_ascii_digit());
            return Err(self.back_reference(start));
        }
        let byte = u8::from_str_radix(digits, 8);
        byte.map(u32::from).map_err(|_| self.invalid(start, r"an octal escape runs from `\0` to `\377`"))
    }

    fn property(&mut self, start: usize) -> Parsed<CharSet> {
        let braced = self.eat("{");
        let name = self.take(if braced { usize::MAX } else { 1 }, |character| character != '}');
        let closed = !braced || self.eat("}");
        self.budget.spend(20_000)?;
        let set = unicode::property(name).filter(|_| closed);
        let help = r"name a category, a script or a binary property, as in `\p{Lu}` or `\p{Script=Greek}`";
        self.with_case(set.ok_or_else(|| self.invalid(start, "this Unicode property is unknown").with_help(help))?)
    }
}
