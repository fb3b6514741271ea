//! Reads JSON text into the arena, and says what is wrong with text that is nearly JSON.

use foldhash::HashSet;
use maskwright_ir::{Budget, Exceeded};

use super::{Json, Node, NodeId, Tag};
use crate::{Diagnostic, Kind};

/// Spans are 32 bits wide, and strings with escapes are stored twice.
const MAX_TEXT: usize = (u32::MAX / 2) as usize;
/// Up to this many keys, comparing all pairs is faster than hashing.
const FEW_KEYS: usize = 12;

impl Json {
    /// Adds the document in `source` and returns its root. A byte order mark is skipped.
    pub fn read(&mut self, source: &str, budget: &Budget) -> Result<NodeId, Diagnostic> {
        let base = self.text.len();
        budget.check_source(base + source.len())?;
        if base + source.len() > MAX_TEXT {
            return Err(Exceeded::SourceBytes(MAX_TEXT).into());
        }
        budget.spend(source.len() / 2)?;
        let root = self.nodes.len();
        self.text.push_str(source);
        self.nodes.reserve(source.len() / 12);
        let at = source.len() - source.trim_start_matches('\u{feff}').len();
        Reader { json: self, source, base, at }.document(budget).inspect_err(|_| self.nodes.truncate(root))?;
        self.documents.push((NodeId(root as u32), base));
        Ok(NodeId(root as u32))
    }
}

struct Reader<'a> {
    json: &'a mut Json,
    source: &'a str,
    /// Where the copy of `source` begins in the arena's text.
    base: usize,
    at: usize,
}

impl Reader<'_> {
    fn document(&mut self, budget: &Budget) -> Result<(), Diagnostic> {
        // The innermost open container. Before the root is read, it is the id that the root will get.
        let (mut open, mut depth) = (self.json.nodes.len(), 0);
        loop {
            // A value takes 32 bytes here, and more in what reads it.
            budget.spend(48)?;
            let mut just_opened = false;
            if let Some(bracket @ (b'[' | b'{')) = self.peek() {
                depth += 1;
                budget.check_nesting(depth).map_err(|error| Diagnostic::from(error).at(self.at..self.at + 1))?;
                open = self.push(if bracket == b'[' { Tag::Array } else { Tag::Object }, open, self.at, [0, 0]);
                self.at += 1;
                just_opened = true;
            } else {
                self.scalar(open)?;
            }
            loop {
                if depth == 0 {
                    return self.peek().map_or(Ok(()), |_| Err(self.expected("the end of the document")));
                }
                if self.next_child(open, std::mem::take(&mut just_opened))? {
                    break;
                }
                self.close(open)?;
                (open, depth) = (self.json.nodes[open].parent as usize, depth - 1);
            }
        }
    }

    /// Moves to the next value of `container`, past its key. `false` leaves the reader at the closing bracket.
    fn next_child(&mut self, container: usize, is_first: bool) -> Result<bool, Diagnostic> {
        let is_object = self.json.nodes[container].tag == Tag::Object;
        let closer = Some(if is_object { b'}' } else { b']' });
        if self.peek() == closer {
            return Ok(false);
        }
        if !is_first {
            if self.peek() != Some(b',') {
                return Err(self.expected(if is_object { "`,` or `}`" } else { "`,` or `]`" }));
            }
            let comma = self.at;
            self.at += 1;
            if self.peek() == closer {
                return Err(error(comma, 1, "JSON allows no trailing comma").with_help("remove the comma"));
            }
        }
        if is_object {
            if self.peek() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            self.string(container)?;
            if self.peek() != Some(b':') {
                return Err(self.expected("`:`"));
            }
            self.at += 1;
        }
        self.json.nodes[container].content[1] += 1;
        Ok(true)
    }

    fn close(&mut self, container: usize) -> Result<(), Diagnostic> {
        self.at += 1;
        self.json.nodes[container].end = self.json.nodes.len() as u32;
        self.json.nodes[container].span[1] = self.at as u32;

        let object = self.json.value(NodeId(container as u32));
        let mut members = object.members().enumerate();
        let repeated = if object.count() <= FEW_KEYS {
            let mut seen = [""; FEW_KEYS];
            members.find(|&(index, (key, _))| {
                seen[index] = key;
                seen[..index].contains(&key)
            })
        } else {
            let mut seen = HashSet::default();
            members.find(|(_, (key, _))| !seen.insert(*key))
        };
        let Some((_, (name, value))) = repeated else { return Ok(()) };
        let span = value.key().unwrap_or(value).span();
        Err(error(span.start, span.len(), &format!("duplicate key {name:?}")).with_help("remove one of the two"))
    }

    fn scalar(&mut self, parent: usize) -> Result<(), Diagnostic> {
        let (word, tag) = match self.peek() {
            Some(b'"') => return self.string(parent),
            Some(b'-' | b'0'..=b'9') => return self.number(parent),
            Some(b't') => ("true", Tag::True),
            Some(b'f') => ("false", Tag::False),
            _ => ("null", Tag::Null),
        };
        if !self.source[self.at..].starts_with(word) {
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        self.push(tag, parent, self.at - word.len(), [0, 0]);
        Ok(())
    }

    fn number(&mut self, parent: usize) -> Result<(), Diagnostic> {
        let begin = self.at;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        self.push(Tag::Number, parent, begin, [self.base + begin, self.base + self.at]);
        Ok(())
    }

    fn digits(&mut self) -> Result<(), Diagnostic> {
        let count = self.source.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }

    fn string(&mut self, parent: usize) -> Result<(), Diagnostic> {
        let (begin, copy_begin) = (self.at, self.json.text.len());
        self.at += 1;
        let content = loop {
            let run = self.at..self.at + plain_run(&self.source.as_bytes()[self.at..]);
            self.at = run.end;
            match self.source.as_bytes().get(self.at) {
                Some(b'"') if run.start == begin + 1 => break [self.base + run.start, self.base + run.end],
                Some(b'"') => {
                    self.json.text.push_str(&self.source[run]);
                    break [copy_begin, self.json.text.len()];
                }
                Some(b'\\') => {
                    let character = self.escape()?;
                    self.json.text.push_str(&self.source[run]);
                    self.json.text.push(character);
                }
                None | Some(b'\n' | b'\r') => {
                    return Err(error(begin, 1, "this string is not closed on its line"));
                }
                Some(_) => return Err(error(self.at, 1, "a control character in a string must be escaped")),
            }
        };
        self.at += 1;
        self.push(Tag::String, parent, begin, content);
        Ok(())
    }

    fn escape(&mut self) -> Result<char, Diagnostic> {
        let begin = self.at;
        let Some(unit) = self.code_unit() else {
            let letter = self.source.as_bytes().get(begin + 1);
            let Some(index) = b"\"\\/bfnrt".iter().position(|known| Some(known) == letter) else {
                return Err(error(begin, 1, "JSON has no such escape").with_help("write a backslash as `\\\\`"));
            };
            self.at += 2;
            return Ok(char::from(b"\"\\/\x08\x0c\n\r\t"[index]));
        };
        let units = std::iter::once(unit).chain(std::iter::from_fn(|| self.code_unit()));
        let character = char::decode_utf16(units).next().and_then(Result::ok);
        character.ok_or_else(|| error(begin, 6, "this escape is half of a surrogate pair"))
    }

    /// Reads `\uXXXX`.
    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.source[self.at..].strip_prefix("\\u")?.get(..4).filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok().inspect(|_| self.at += 6)
    }

    #[inline]
    fn push(&mut self, tag: Tag, parent: usize, begin: usize, content: [usize; 2]) -> usize {
        let (id, span) = (self.json.nodes.len(), [begin as u32, self.at as u32]);
        let content = content.map(|offset| offset as u32);
        let ordinal = self.json.nodes.get(parent).map_or(0, |parent| parent.content[1]);
        self.json.nodes.push(Node { tag, parent: parent as u32, end: id as u32 + 1, ordinal, span, content });
        id
    }

    /// The next byte that is not whitespace.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.source.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.source.as_bytes().get(self.at).is_some_and(|byte| any_of.contains(byte));
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn expected(&self, what: &str) -> Diagnostic {
        let rest = &self.source[self.at..];
        if rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#') {
            let help = "remove it, or move it into a \"$comment\" member";
            return error(self.at, 1, "JSON allows no comment").with_help(help);
        }
        if let Some(word) = ["NaN", "Infinity"].into_iter().find(|word| rest.starts_with(word)) {
            return error(self.at, word.len(), &format!("JSON has no number `{word}`"))
                .with_help("leave the keyword out");
        }
        match rest.chars().next() {
            Some(found) => error(self.at, found.len_utf8(), &format!("expected {what} but found {found:?}")),
            None => error(self.at, 0, &format!("expected {what} but the text ends")),
        }
    }
}

#[cold]
fn error(at: usize, length: usize, cause: &str) -> Diagnostic {
    Diagnostic::new(Kind::Invalid, cause).at(at..at + length)
}

/// How many bytes come before the first quote, backslash or control character. Most of a schema is descriptions.
#[inline]
fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & ONES << 7;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = equal(b'"') | equal(b'\\') | below(word, b' ');
        if stops != 0 {
            return 8 * index + stops.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|&&byte| byte != b'"' && byte != b'\\' && byte >= b' ').count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::View;

    /// The message, and the offset that it points at.
    fn refusal(source: &str) -> (String, usize) {
        let error = Json::default().read(source, &Budget::default()).unwrap_err();
        (error.message, error.place.span.unwrap().start)
    }

    #[test]
    fn values_keep_their_text_span_and_pointer() {
        let source = "\u{feff}{\"a/b\": [1.50e+3, \"a long text\\n\\ud83d\\ude00é\", {}],\r\n \"c\": null}";
        let mut json = Json::default();
        json.read("[true]", &Budget::default()).unwrap();
        let root = json.read(source, &Budget::default()).unwrap();
        let root = json.value(root);

        let items: Vec<_> = root.get("a/b").unwrap().items().collect();
        let views: Vec<_> = items.iter().map(|item| item.view()).collect();
        assert_eq!(views, [View::Number("1.50e+3"), View::String("a long text\n😀é"), View::Object]);
        assert_eq!(&source[items[2].span()], "{}");
        assert_eq!(items[2].pointer(), "/a~1b/2");
        assert_eq!(root.at("/a~1b/2").unwrap().id(), items[2].id());
        assert_eq!((root.count(), root.get("c").unwrap().view()), (2, View::Null));
    }

    #[test]
    fn near_misses_name_their_cause_and_place() {
        let cases = [
            ("{\n  // why\n}", "JSON allows no comment", 4),
            ("[1,\n2,\n]", "JSON allows no trailing comma", 5),
            ("{\"a\": 1,\n\"\\u0061\": 2}", "duplicate key \"a\"", 9),
            ("\"\\ud800x\"", "this escape is half of a surrogate pair", 1),
            ("\"\\d\"", "JSON has no such escape", 1),
            ("[-Infinity]", "JSON has no number `Infinity`", 2),
            ("[01]", "expected `,` or `]` but found '1'", 2),
            ("", "expected a value but the text ends", 0),
        ];
        for (source, message, offset) in cases {
            assert_eq!(refusal(source), (message.to_owned(), offset));
        }
        assert!(refusal(&"[".repeat(100_000)).0.contains("nesting"));
    }
}
