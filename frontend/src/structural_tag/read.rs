//! A structural tag's JSON as a [`Format`].

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::format::{Counts, Dispatch, Format, Mark, Notation, Schema, Tag, Text};
use crate::json::Value;
use crate::json::fields::{Fields, at, invalid};
use crate::style::{self, Style};
use crate::{Diagnostic, Kind, suggest};

/// Reading and lowering recurse through the formats.
const MAX_DEPTH: usize = 100;

/// Each type of format, with the field that tells it where `type` is left out. The first to fit is taken.
const TYPES: [(&str, Option<&str>); 21] = [
    ("tag", Some("begin")),
    ("const_string", Some("value")),
    ("json_schema", Some("json_schema")),
    ("sequence", Some("elements")),
    ("triggered_tags", Some("triggers")),
    ("tags_with_separator", Some("separator")),
    ("optional", Some("content")),
    ("dispatch", Some("rules")),
    ("any_text", None),
    ("any_tokens", None),
    ("exclude_token", None),
    ("grammar", None),
    ("or", None),
    ("plus", None),
    ("qwen_xml_parameter", None),
    ("regex", None),
    ("repeat", None),
    ("star", None),
    ("token", None),
    ("token_dispatch", None),
    ("token_triggered_tags", None),
];

pub(super) fn read<'a>(root: Value<'a>, warnings: &mut Vec<Diagnostic>) -> Result<Format<'a>, Diagnostic> {
    let fields = Fields::of(root, "a structural tag")?;
    let mut reader = Reader { styles: HashMap::default(), ends: Vec::new(), depth: 0, warnings };
    for (name, style) in fields.get("styles").into_iter().flat_map(Value::members) {
        reader.styles.insert(name, Arc::new(Style::read(style)?));
    }
    match fields.optional_text("type")? {
        None | Some("structural_tag") if fields.get("structures").is_some() => reader.structures(fields),
        None | Some("structural_tag") => reader.format(fields.required("format")?),
        Some(_) => Err(invalid(root, "the `type` of a structural tag is `structural_tag`")
            .with_help(r#"write {"type": "structural_tag", "format": …} around a format"#)),
    }
}

struct Reader<'a, 'w> {
    styles: HashMap<&'a str, Arc<Style>>,
    /// The ends of the innermost tag, which free text inside it cannot hold.
    ends: Vec<&'a str>,
    depth: usize,
    warnings: &'w mut Vec<Diagnostic>,
}

impl<'a> Reader<'a, '_> {
    fn format(&mut self, value: Value<'a>) -> Result<Format<'a>, Diagnostic> {
        if self.depth == MAX_DEPTH {
            return Err(at(value, Diagnostic::new(Kind::Unsupported, format!("formats may nest {MAX_DEPTH} deep"))));
        }
        self.depth += 1;
        let format = self.format_by_type(Fields::of(value, "a format")?)?;
        self.depth -= 1;
        Ok(format)
    }

    fn format_by_type(&mut self, fields: Fields<'a>) -> Result<Format<'a>, Diagnostic> {
        let guess = || TYPES.iter().find(|(_, field)| field.is_some_and(|field| fields.get(field).is_some()));
        let name = match fields.optional_text("type")? {
            Some(name) => name,
            None => guess().map_or_else(|| fields.text("type"), |guess| Ok(guess.0))?,
        };
        let source =
            |field: &str, notation| fields.text(field).and(Ok(Format::Source(notation, fields.required(field)?)));
        Ok(match name {
            "const_string" => Format::Mark(Mark::Text(fields.text("value")?)),
            "token" => Format::Mark(token(fields.required("token")?)?),
            "any_text" | "any_tokens" | "exclude_token" => {
                let is_one_token = name == "exclude_token";
                Format::Text(Text {
                    excludes: [self.excludes(fields)?, self.ends.clone()].concat(),
                    may_be_empty: !is_one_token,
                    max_characters: fields.count("max_chars")?,
                    max_tokens: if is_one_token { Some(1) } else { fields.count("max_tokens")? },
                })
            }
            "json_schema" => self.schema(fields, "json_schema", "json")?,
            "qwen_xml_parameter" => self.schema(fields, "json_schema", "qwen_xml")?,
            "regex" => source("pattern", Notation::Regex)?,
            "grammar" => match fields.optional_text("syntax")? {
                None | Some("ebnf") => source("grammar", Notation::Ebnf)?,
                Some("lark") => source("grammar", Notation::Lark)?,
                Some(_) => return Err(invalid(fields.required("syntax")?, "`syntax` must be `ebnf` or `lark`")),
            },
            "sequence" => Format::Sequence(fields.some("elements", |element| self.format(element))?),
            "or" => Format::Or(fields.some("elements", |element| self.format(element))?),
            "optional" => self.repeat(fields, 0, Some(1))?,
            "star" => self.repeat(fields, 0, None)?,
            "plus" => self.repeat(fields, 1, None)?,
            "repeat" => {
                let is_endless = fields.required("max")?.as_number() == Some("-1");
                let min = fields.required("min").and(fields.count("min"))?.unwrap_or_default();
                self.repeat(fields, min, if is_endless { None } else { fields.count("max")? })?
            }
            "tag" => Format::Tag(Box::new(self.tag(fields.0)?)),
            "tags_with_separator" => Format::Separated {
                tags: fields.some("tags", |tag| self.tag(tag))?,
                separator: fields.text("separator")?,
                counts: counts(fields)?,
            },
            "triggered_tags" => self.triggered(fields, "triggers", "tags", Self::tag)?,
            "token_triggered_tags" => self.triggered(fields, "trigger_tokens", "tags", Self::tag)?,
            "dispatch" | "token_dispatch" => self.dispatch(fields, name == "token_dispatch")?,
            _ => return Err(unknown(fields.required("type")?, "type of format", TYPES.map(|entry| entry.0))),
        })
    }

    fn repeat(&mut self, fields: Fields<'a>, min: u32, max: Option<u32>) -> Result<Format<'a>, Diagnostic> {
        Ok(Format::Repeat { content: Box::new(self.format(fields.required("content")?)?), min, max, place: fields.0 })
    }

    fn schema(&mut self, fields: Fields<'a>, field: &str, default_style: &'a str) -> Result<Format<'a>, Diagnostic> {
        let name = fields.optional_text("style")?.unwrap_or(default_style);
        if name != "json" && !self.styles.contains_key(name) {
            let Some(style) = Style::named(name) else {
                return Err(unknown(fields.required("style")?, "style", style::NAMES));
            };
            self.styles.insert(name, Arc::new(style));
        }
        Ok(Format::Schema(Schema {
            source: fields.required(field)?,
            tool: fields.optional_text("tool")?,
            style: self.styles.get(name).cloned(),
            any_order: fields.flag("any_order", false)?,
            max_whitespace: fields.count("max_whitespace_cnt")?,
            excludes: self.excludes(fields)?,
        }))
    }

    fn tag(&mut self, value: Value<'a>) -> Result<Tag<'a>, Diagnostic> {
        let fields = Fields::of(value, "a tag")?;
        if fields.optional_text("type")?.is_some_and(|name| name != "tag") {
            return Err(invalid(value, "only a format of the type `tag` can stand here"));
        }
        let end = fields.required("end")?;
        let ends = if end.is_array() { fields.some("end", mark)? } else { vec![mark(end)?] };
        let outer = std::mem::replace(&mut self.ends, ends.iter().filter_map(|end| end.text()).collect());
        let content = self.format(fields.required("content")?)?;
        self.ends = outer;
        Ok(Tag { begin: mark(fields.required("begin")?)?, content, ends })
    }

    /// The older notation: a list of tags, each around a schema.
    fn structures(&mut self, fields: Fields<'a>) -> Result<Format<'a>, Diagnostic> {
        self.triggered(fields, "triggers", "structures", |reader, value| {
            let fields = Fields::of(value, "a structure")?;
            let (begin, end) = (Mark::Text(fields.text("begin")?), Mark::Text(fields.text("end")?));
            Ok(Tag { begin, content: reader.schema(fields, "schema", "json")?, ends: vec![end] })
        })
    }

    fn triggered(
        &mut self,
        fields: Fields<'a>,
        triggers: &str,
        tags: &str,
        read_tag: fn(&mut Self, Value<'a>) -> Result<Tag<'a>, Diagnostic>,
    ) -> Result<Format<'a>, Diagnostic> {
        let triggers = fields.some(triggers, token)?;
        let known: HashSet<Mark<'a>> = triggers.iter().copied().collect();
        let mut lengths: Vec<usize> = triggers.iter().map(|trigger| trigger.text().map_or(0, str::len)).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let tags = fields.some(tags, |value| {
            let tag = read_tag(self, value)?;
            let beginning = |length: usize| match tag.begin {
                Mark::Text(text) => text.get(..length).map(Mark::Text),
                id => (length == 0).then_some(id),
            };
            let mut fitting = lengths.iter().filter(|&&length| beginning(length).is_some_and(|it| known.contains(&it)));
            match (fitting.next(), fitting.next()) {
                (Some(&length), None) => Ok((length, tag)),
                (None, _) => Err(invalid(value, "this tag begins with none of the triggers")),
                _ => Err(invalid(value, "this tag begins with more than one of the triggers")),
            }
        })?;
        let triggers = triggers.iter().filter_map(|trigger| trigger.text());
        let excludes = self.excludes(fields)?.into_iter().chain(triggers).chain(self.ends.iter().copied()).collect();
        Ok(Format::Dispatch(Dispatch { tags, excludes, counts: counts(fields)? }))
    }

    fn dispatch(&mut self, fields: Fields<'a>, is_by_token: bool) -> Result<Format<'a>, Diagnostic> {
        let tags = fields.some("rules", |rule| match rule.items().collect::<Vec<_>>()[..] {
            [trigger, content] if is_by_token || trigger.as_str().is_some() => {
                let tag = Tag { begin: token(trigger)?, content: self.format(content)?, ends: vec![Mark::Text("")] };
                Ok((tag.begin.text().map_or(0, str::len), tag))
            }
            _ => Err(invalid(rule, "a rule is a list of a trigger and a format")),
        })?;
        let triggers = tags.iter().filter_map(|(_, tag)| tag.begin.text());
        let excludes = self.excludes(fields)?.into_iter().chain(triggers).collect();
        let counts = Counts { at_least_one: false, stop_after_first: !fields.flag("loop", true)? };
        Ok(Format::Dispatch(Dispatch { tags, excludes, counts }))
    }

    /// Free text holds no special token, so there is nothing to do for an id, if it is that of one.
    fn excludes(&mut self, fields: Fields<'a>) -> Result<Vec<&'a str>, Diagnostic> {
        let mut texts = Vec::new();
        for name in ["excludes", "exclude_tokens"] {
            let marks = fields.list(name, token)?;
            if marks.iter().any(|mark| mark.text().is_none()) {
                let warning = Diagnostic::new(Kind::Annotation, "an id excludes a special token, but no ordinary one");
                self.warnings.push(at(fields.required(name)?, warning.with_help("give the token's text")));
            }
            texts.extend(marks.into_iter().filter_map(Mark::text));
        }
        Ok(texts)
    }
}

fn counts(fields: Fields<'_>) -> Result<Counts, Diagnostic> {
    let (at_least_one, stop_after_first) =
        (fields.flag("at_least_one", false)?, fields.flag("stop_after_first", false)?);
    Ok(Counts { at_least_one, stop_after_first })
}

fn token(value: Value<'_>) -> Result<Mark<'_>, Diagnostic> {
    let id = value.as_number().and_then(|digits| digits.parse().ok()).map(Mark::Id);
    let text = value.as_str().filter(|text| !text.is_empty()).map(Mark::Text);
    id.or(text).ok_or_else(|| invalid(value, "this must be a string that is not empty, or a token's id"))
}

/// The beginning or the end of a tag.
fn mark(value: Value<'_>) -> Result<Mark<'_>, Diagnostic> {
    match (value.as_str(), value.get("token")) {
        (Some(text), _) => Ok(Mark::Text(text)),
        (_, Some(named)) => token(named),
        _ => Err(invalid(value, "a tag begins and ends with a string, or a format of the type `token`")),
    }
}

fn unknown<const N: usize>(value: Value<'_>, what: &str, known: [&str; N]) -> Diagnostic {
    let name = value.as_str().unwrap_or_default();
    let help = match suggest::closest(name, known.into_iter()) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None => format!("there are: {}", known.join(", ")),
    };
    invalid(value, format!("there is no {what} `{name:.60}`")).with_help(help)
}
