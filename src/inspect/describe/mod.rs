//! Tells a model what its constraint is. A mask only removes tokens: without this the model does not know the form.

mod facts;
mod sketch;
mod words;

use maskwright_frontend::json::compact_json;
use maskwright_frontend::{gbnf, lark};
use maskwright_ir::Budget;

use crate::constraint::Source;
use crate::constraint::compose::{Composite, Form};
use crate::inspect::outline::outline;
use crate::{Constraint, Grammar, JsonSchemaOptions};
use maskwright_options::named_values;

/// A concise description lists this many choices, and counts the rest.
const MOST_CHOICES: usize = 50;

named_values! {
    /// How much [`Grammar::describe`] says.
    #[derive(Default)]
    Detail as "detail" {
        /// Nothing.
        None = "none",
        /// One line: the kind of answer, and an object's keys.
        Light = "light",
        /// A compact outline that keeps descriptions, ranges and choices.
        #[default]
        Concise = "concise",
        /// The whole source.
        Full = "full",
    }
}

impl Grammar {
    /// Instructions for a system message that describe this grammar's constraint.
    ///
    /// ```
    /// use maskwright::{Detail, Grammar};
    ///
    /// let grammar = Grammar::json_schema(r#"{"type": "array", "items": {"enum": ["red", "blue"]}, "maxItems": 3}"#)?;
    /// assert_eq!(grammar.describe(Detail::Concise), "Answer in JSON of this form:\n[\"red\" | \"blue\", ...] (at most 3 items)");
    /// # Ok::<(), maskwright::CompileError>(())
    /// ```
    pub fn describe(&self, detail: Detail) -> String {
        describe(self.constraint(), detail)
    }
}

fn describe(constraint: &Constraint, detail: Detail) -> String {
    match (constraint.source(), detail) {
        (_, Detail::None) => String::new(),
        // A model learns of its tools from its chat template, in the words that it was trained on.
        (Source::StructuralTag { .. }, _) => String::new(),
        (Source::JsonSchema { text, options }, _) => schema(constraint, text, options, detail),
        (Source::Substring { document, .. }, _) => words::quote(document, detail),
        (Source::Text(options), _) => words::text(options, detail),
        (Source::Composite(Composite { form: Form::Strings(pointers), parts, .. }), _) => {
            with_strings(constraint, pointers, parts, detail)
        }
        (Source::Choice(_), Detail::Light) => "Answer with one choice from a fixed list, and nothing else.".into(),
        (_, Detail::Light) => "Answer in a fixed format, and with nothing else.".into(),
        (Source::Choice(choices), _) => {
            let most = if detail == Detail::Full { usize::MAX } else { MOST_CHOICES };
            let choices = shortened(choices.iter().map(|choice| quoted(choice)), most);
            format!("Answer with exactly one of these, without the quotes: {}", choices.join(", "))
        }
        (Source::Regex(pattern), _) => format!("Answer only with text that matches this regular expression: {pattern}"),
        (Source::Lark { text, options }, _) => grammar(constraint, text, lark::compact, &options.start, detail),
        (Source::Gbnf(text), _) => grammar(constraint, text, gbnf::compact, "root", detail),
        (Source::Composite(composite), _) => composed(constraint, composite, detail),
    }
}

fn schema(constraint: &Constraint, text: &str, options: &JsonSchemaOptions, detail: Detail) -> String {
    let Some(outline) = outline(constraint, options) else { return "Answer in JSON.".into() };
    match detail {
        Detail::Full => {
            let others = constraint.documents().iter();
            let others = others.map(|(name, text)| format!("\n{}: {}", quoted(name), compact_json(text)));
            format!(
                "Answer in JSON that satisfies this JSON Schema:\n{}{}",
                compact_json(text),
                String::from_iter(others)
            )
        }
        Detail::Light => {
            let keys = outline.root().targets().next().unwrap_or(outline.root()).properties();
            match shortened(keys.iter().map(|property| quoted(property.name)), MOST_CHOICES).join(", ") {
                keys if keys.is_empty() => "Answer in JSON.".into(),
                keys => format!("Answer with a JSON object with the keys {keys}."),
            }
        }
        _ => format!("Answer in JSON of this form:\n{}", sketch::write(&outline)),
    }
}

type Compact = fn(&str, &Budget) -> Option<String>;

fn grammar(constraint: &Constraint, text: &str, compact: Compact, start: &str, detail: Detail) -> String {
    let mut description = format!("Answer only with text that the rule `{start}` of this grammar matches:");
    for text in [text].into_iter().chain(constraint.documents().values().map(|text| &**text)) {
        description.push('\n');
        let compacted = (detail != Detail::Full).then(|| compact(text, &Budget::default())).flatten();
        description.push_str(compacted.as_deref().unwrap_or(text.trim()));
    }
    description
}

/// The schema, and then a line for each of its contents.
fn with_strings(whole: &Constraint, pointers: &[String], parts: &[Constraint], detail: Detail) -> String {
    let mut parts = parts.iter().map(|part| describe(&part.clone().with_documents(whole.documents().clone()), detail));
    let mut description = parts.next().unwrap_or_default();
    for (pointer, content) in pointers.iter().zip(parts).filter(|_| detail != Detail::Light) {
        description += &format!("\nInside the string at {}: {}", quoted(pointer), content.replace('\n', "\n  "));
    }
    description
}

/// A heading, and the parts as a list under it.
fn composed(whole: &Constraint, Composite { form, parts, .. }: &Composite, detail: Detail) -> String {
    let mut description = match form {
        Form::Sequence => "Answer with these parts, one directly after the other:".into(),
        Form::Alternatives | Form::Strings(_) | Form::Oversized => "Answer in one of these ways:".into(),
        Form::Repeat { min, max: Some(max) } => format!("Repeat this {min} to {max} times:"),
        Form::Repeat { min, max: None } => format!("Repeat this {min} or more times:"),
        Form::Limited(max_tokens) => format!("Keep this within {max_tokens} tokens:"),
        Form::Marker(marker) => format!("Write {}.", quoted(marker)),
        Form::Until(marker) => format!("Write freely, then write {}.", quoted(marker)),
        Form::FreeText(_) => "Write freely, except that each of these markers has a fixed form after it:".into(),
    };
    for (index, part) in parts.iter().enumerate() {
        description += "\n- ";
        if let Form::FreeText(markers) = form {
            description.extend(markers.get(index).map(|marker| format!("After {}: ", quoted(marker))));
        }
        description += &describe(&part.clone().with_documents(whole.documents().clone()), detail).replace('\n', "\n  ");
    }
    description
}

/// The first `most` of `texts`, then a count of the rest.
fn shortened(mut texts: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut shown: Vec<String> = texts.by_ref().take(most).collect();
    shown.extend(Some(texts.count()).filter(|&rest| rest > 0).map(|rest| format!("... ({rest} more)")));
    shown
}

/// `text` as a JSON string, so that it cannot pass for a part of the instructions.
pub(crate) fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if character.is_control() => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
