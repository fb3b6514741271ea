//! How one template writes replies, and the structural tag that says so.

use std::ops::Range;

use maskwright_frontend::marked::{head, markers};
use maskwright_frontend::style::Style;
use serde_json::{Value, json};

use super::definitions::Definition;

/// An opening without a marker that is shorter than this is too common to be kept out of content.
const SHORTEST_TRIGGER: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Text(String),
    Thought,
    Content,
    Name,
    Id,
    /// The number of a call.
    Index,
    Arguments,
}

pub(super) type Pattern = Vec<Piece>;

/// A reply is an answer, or else an opening, calls with separators between them, and a closing.
///
/// For `Sure. <call>roll{…}</call><call>look{…}</call>` the opening is content and `<call>`, a call is a name and its
/// arguments, the separator is `</call><call>` and the closing `</call>`.
#[derive(Debug)]
pub(super) struct Dialect {
    pub(super) answers: Vec<Pattern>,
    pub(super) openings: Vec<Pattern>,
    pub(super) call: Pattern,
    /// `None` if the template writes one call only.
    pub(super) separator: Option<String>,
    pub(super) closings: Vec<Pattern>,
    /// What the first call begins with, and an answer does not.
    pub(super) trigger: String,
    /// The fewest and the most characters of a call's id.
    pub(super) id_lengths: (usize, usize),
    pub(super) style: Style,
    /// `style`, as a structural tag holds it.
    pub(super) style_json: Value,
}

/// The replies that a grammar allows.
pub(super) struct Wanted<'a> {
    pub(super) tools: &'a [Definition],
    pub(super) must_call: bool,
    pub(super) is_parallel: bool,
    pub(super) any_order: bool,
    pub(super) max_reasoning_tokens: Option<u32>,
}

/// A structural tag.
pub(super) struct Tag {
    pub(super) text: String,
    /// Where the schema of each tool lies in it.
    pub(super) schemas: Vec<Range<usize>>,
}

impl Dialect {
    fn replies(&self) -> impl Iterator<Item = &Pattern> {
        self.answers.iter().chain(&self.openings).chain(&self.closings)
    }

    /// What a thought or content cannot hold: whatever may end it, and for content every marker of a reply.
    pub(super) fn excludes(&self, slot: &Piece) -> Vec<&str> {
        let mut excludes = Vec::new();
        for pattern in self.replies() {
            for (index, piece) in pattern.iter().enumerate() {
                let Piece::Text(text) = piece else { continue };
                if index > 0 && pattern[index - 1] == *slot {
                    excludes.extend(
                        Some(head(text, 0)).filter(|head| *slot == Piece::Thought || head.len() >= SHORTEST_TRIGGER),
                    );
                }
                if *slot == Piece::Content {
                    excludes.extend(markers(text).map(|marker| &text[marker]));
                }
            }
        }
        if *slot == Piece::Content && self.trigger.len() >= SHORTEST_TRIGGER {
            excludes.push(&self.trigger);
        }
        excludes.sort_unstable();
        excludes.dedup();
        let all = excludes.clone();
        excludes.retain(|text| !all.iter().any(|other| other != text && text.contains(other)));
        excludes
    }

    pub(super) fn tag(&self, wanted: &Wanted<'_>) -> Tag {
        let format = |piece: &Piece| self.format(piece, wanted);
        let sequence = |pieces: &[Piece]| {
            let elements = Vec::from_iter([constant("")].into_iter().chain(pieces.iter().map(format)));
            json!({"type": "sequence", "elements": elements})
        };
        let either = |patterns: &[Pattern]| {
            let is_wanted = |pattern: &&Pattern| !wanted.must_call || !pattern.contains(&Piece::Content);
            let elements = Vec::from_iter(patterns.iter().filter(is_wanted).map(|pattern| sequence(pattern)));
            json!({"type": "or", "elements": elements})
        };

        // The schemas go in as they were written, so that their numbers stay exact.
        let mut tag = Tag { text: String::new(), schemas: Vec::new() };
        let styles = json!({"learned": self.style_json});
        tag.text += &format!(r#"{{"type":"structural_tag","styles":{styles},"format":{{"type":"or","elements":["#);
        if !wanted.must_call {
            tag.text += &either(&self.answers).to_string();
            tag.text += if wanted.tools.is_empty() { "" } else { "," };
        }
        if !wanted.tools.is_empty() {
            let shared = self.call.iter().take_while(|piece| !matches!(piece, Piece::Name | Piece::Arguments)).count();
            let separator = self.separator.as_ref().filter(|_| wanted.is_parallel);
            tag.text += &format!(
                r#"{{"type":"sequence","elements":[{},{{"type":"tags_with_separator","at_least_one":true,"stop_after_first":{},"separator":{},"tags":[{{"begin":"","end":"","content":{{"type":"sequence","elements":[{},{{"type":"or","elements":["#,
                either(&self.openings),
                separator.is_none(),
                json!(separator.map_or("", String::as_str)),
                sequence(&self.call[..shared]),
            );
            let pieces = Vec::from_iter(self.call[shared..].iter().map(|piece| (piece, format(piece).to_string())));
            for (index, tool) in wanted.tools.iter().enumerate() {
                tag.text += if index > 0 { ",\n" } else { "\n" };
                write_call(tool, &pieces, wanted.any_order, &mut tag);
            }
            tag.text += &format!("]}}]}}}}]}},{}]}}", either(&self.closings));
        }
        tag.text += "]}}";
        tag
    }

    fn format(&self, piece: &Piece, wanted: &Wanted<'_>) -> Value {
        let (fewest, most) = self.id_lengths;
        match piece {
            Piece::Text(text) => constant(text),
            Piece::Thought => {
                json!({"type": "any_text", "excludes": self.excludes(piece), "max_tokens": wanted.max_reasoning_tokens})
            }
            Piece::Content => json!({"type": "any_text", "excludes": self.excludes(piece)}),
            Piece::Id if fewest == most => json!({"type": "regex", "pattern": format!("[A-Za-z0-9]{{{most}}}")}),
            Piece::Id => json!({"type": "regex", "pattern": format!("[A-Za-z0-9_-]{{{fewest},{most}}}")}),
            Piece::Index => json!({"type": "regex", "pattern": "[0-9]{1,4}"}),
            Piece::Name | Piece::Arguments => Value::Null,
        }
    }
}

fn constant(text: &str) -> Value {
    json!({"type": "const_string", "value": text})
}

/// `pieces` each have their format, but for those that depend on the tool.
fn write_call(tool: &Definition, pieces: &[(&Piece, String)], any_order: bool, tag: &mut Tag) {
    let name = json!(tool.name).to_string();
    tag.text += r#"{"elements":["#;
    for (index, (piece, format)) in pieces.iter().enumerate() {
        tag.text += if index > 0 { "," } else { "" };
        match piece {
            Piece::Name => tag.text.extend([r#"{"value":"#, &name, "}"]),
            Piece::Arguments => {
                tag.text.extend([
                    r#"{"tool":"#,
                    &name,
                    r#","any_order":"#,
                    &any_order.to_string(),
                    r#","style":"learned","json_schema":"#,
                ]);
                tag.schemas.push(tag.text.len()..tag.text.len() + tool.schema.len());
                tag.text.extend([&*tool.schema, "}"]);
            }
            _ => tag.text += format,
        }
    }
    tag.text += "]}";
}
