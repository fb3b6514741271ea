//! Where in a source an error or a warning points.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A place in a constraint's source, or in a document that it refers to. Each part is there when it is known.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Place {
    document: Option<Arc<str>>,
    text: Option<Arc<str>>,
    span: Option<Range<usize>>,
    pointer: Option<String>,
}

impl Place {
    pub(crate) fn new(
        document: Option<Arc<str>>,
        text: Option<Arc<str>>,
        span: Option<Range<usize>>,
        pointer: Option<String>,
    ) -> Self {
        let span = text.as_ref().zip(span).map(|(text, span)| {
            let start = text.floor_char_boundary(span.start);
            start..text.ceil_char_boundary(span.end).max(start)
        });
        Self { document, text, span, pointer }
    }

    /// The name of the source, or of the other document.
    pub fn document(&self) -> Option<&str> {
        self.document.as_deref()
    }

    /// The whole text of that source or document.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// A range of bytes in [`text`](Self::text).
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(&self) -> Option<usize> {
        Some(1 + self.before()?.bytes().filter(|&byte| byte == b'\n').count())
    }

    /// The character of that line at which the span starts, counted from 1.
    pub fn column(&self) -> Option<usize> {
        Some(1 + self.before()?.chars().rev().take_while(|&character| character != '\n').count())
    }

    /// The JSON pointer, in a schema. That of the root is empty.
    pub fn pointer(&self) -> Option<&str> {
        self.pointer.as_deref()
    }

    pub(crate) fn shared_text(&self) -> Option<&Arc<str>> {
        self.text.as_ref()
    }

    fn before(&self) -> Option<&str> {
        Some(&self.text()?[..self.span()?.start])
    }

    pub(crate) fn is_known(&self) -> bool {
        self.document.is_some() || self.span.is_some() || self.pointer.is_some()
    }

    /// Writes the line of the source with the span marked below it, each line after a newline.
    pub(crate) fn write_marked(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The renderer would add 25 KB to a download.
        if cfg!(target_family = "wasm") {
            return Ok(());
        }
        let (Some(text), Some(span), Some(line)) = (self.text(), self.span(), self.line()) else { return Ok(()) };
        let from = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
        let to = text[span.start..].find('\n').map_or(text.len(), |newline| span.start + newline);
        let mark = AnnotationKind::Primary.span(span.start - from..span.end.min(to) - from);
        let snippet = Snippet::source(&text[from..to]).line_start(line).annotation(mark);
        let marked = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        // The first line is an empty margin. The renderer leaves C1 controls, which would act on the terminal.
        marked.lines().skip(1).try_for_each(|line| write!(formatter, "\n {}", line.replace(char::is_control, " ")))
    }
}

/// For example `item.json, line 3, column 14, #/properties/name`.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.line().zip(self.column()).map(|(line, column)| format!("line {line}, column {column}"));
        let parts = [self.document().map(str::to_owned), position, self.pointer().map(|pointer| format!("#{pointer}"))];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Place({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str, span: Range<usize>) -> String {
        let place = Place::new(None, Some(text.into()), Some(span), None);
        format!("{place}{}", fmt::from_fn(|formatter| place.write_marked(formatter)))
    }

    #[test]
    fn columns_and_marks_count_characters() {
        assert_eq!(marked("a\n é: ünknown b\nc", 7..15), "line 2, column 5\n 2 |  é: ünknown b\n   |     ^^^^^^^");
    }

    #[test]
    fn a_span_past_the_end_marks_the_end() {
        assert_eq!(marked("ab", 7..9), "line 1, column 3\n 1 | ab\n   |   ^");
        assert!(marked("ab\n", 3..3).ends_with('^'));
    }

    #[test]
    fn a_long_line_is_cut_around_the_mark() {
        let shown = marked(&format!("{}b{}", "é".repeat(5_000), "語".repeat(5_000)), 10_000..10_001);
        let [_, line, mark] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
        assert!(line.chars().count() < 200, "{shown}");
        assert_eq!(line.chars().nth(mark.len() - 1), Some('b'), "{shown}");
    }

    #[test]
    fn control_characters_do_not_reach_the_terminal() {
        assert!(!marked("\u{1b}[2J\u{9b}2J\r\u{7}a", 0..1).contains(|c: char| c.is_control() && c != '\n'));
    }
}
