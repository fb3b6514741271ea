//! A constraint as its author wrote it.

pub(crate) mod compose;
pub(crate) mod diagnostic;
pub(crate) mod place;
mod strings;
mod words;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::constraint::compose::{Composite, Form};
use crate::files::{self, FileError};
use crate::{JsonSchemaOptions, LarkOptions, TextOptions, Unit};

/// The source and the options of a constraint of any kind: all that decides what a [`Grammar`](crate::Grammar) accepts.
///
/// Making one checks nothing; compiling does. It is cheap to clone.
///
/// ```
/// use maskwright::{Constraint, ConstraintKind};
///
/// let item = Constraint::json_schema(r#"{"$ref": "name.json"}"#).document("name.json", r#"{"type": "string"}"#);
/// assert_eq!(item.kind(), ConstraintKind::JsonSchema);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Constraint(Arc<Parts>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Parts {
    source: Source,
    name: Option<Arc<str>>,
    documents: Documents,
}

/// Texts that a source refers to, by name.
pub(crate) type Documents = BTreeMap<String, Arc<str>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    JsonSchema { text: Arc<str>, options: JsonSchemaOptions },
    Choice(Vec<String>),
    Regex(Arc<str>),
    Lark { text: Arc<str>, options: LarkOptions },
    Gbnf(Arc<str>),
    Substring { document: Arc<str>, unit: Unit },
    Text(TextOptions),
    StructuralTag { text: Arc<str>, options: JsonSchemaOptions },
    Composite(Composite),
}

/// The notation of a [`Constraint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstraintKind {
    /// A JSON Schema.
    JsonSchema,
    /// A list of texts.
    Choice,
    /// A regular expression.
    Regex,
    /// A Lark grammar.
    Lark,
    /// A grammar in llama.cpp's GBNF.
    Gbnf,
    /// A composition of other constraints, markers and free text.
    Composite,
    /// The quotes of a document.
    Substring,
    /// Free text, with bans and a bound on its words.
    Text,
    /// A structural tag, in XGrammar's notation.
    StructuralTag,
}

impl Constraint {
    pub(crate) fn new(source: Source) -> Self {
        Self(Arc::new(Parts { source, name: None, documents: Documents::new() }))
    }

    /// The output is JSON that `schema`, itself JSON text, accepts.
    pub fn json_schema(schema: impl Into<String>) -> Self {
        Self::json_schema_with(schema, JsonSchemaOptions::default())
    }

    /// Like [`json_schema`](Self::json_schema), with options.
    pub fn json_schema_with(schema: impl Into<String>, options: JsonSchemaOptions) -> Self {
        Self::new(Source::JsonSchema { text: clean(schema), options })
    }

    /// The output is one of `choices`, byte for byte.
    pub fn choice(choices: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(Source::Choice(choices.into_iter().map(Into::into).collect()))
    }

    /// The whole output matches `pattern`.
    pub fn regex(pattern: impl Into<String>) -> Self {
        Self::new(Source::Regex(pattern.into().into()))
    }

    /// The output is a text that Python's `lark.Lark(grammar)` parses.
    pub fn lark(grammar: impl Into<String>) -> Self {
        Self::lark_with(grammar, LarkOptions::default())
    }

    /// Like [`lark`](Self::lark), with options.
    pub fn lark_with(grammar: impl Into<String>, options: LarkOptions) -> Self {
        Self::new(Source::Lark { text: clean(grammar), options })
    }

    /// The output is a text of the `root` rule of `grammar`, which is in llama.cpp's GBNF.
    pub fn gbnf(grammar: impl Into<String>) -> Self {
        Self::new(Source::Gbnf(clean(grammar)))
    }

    /// The output is what `tag`, the JSON text of one of XGrammar's structural tags, describes.
    pub fn structural_tag(tag: impl Into<String>) -> Self {
        Self::structural_tag_with(tag, JsonSchemaOptions::default())
    }

    /// Like [`structural_tag`](Self::structural_tag), with options for the schemas in it.
    pub fn structural_tag_with(tag: impl Into<String>, options: JsonSchemaOptions) -> Self {
        Self::new(Source::StructuralTag { text: clean(tag), options })
    }

    /// Reads a file as [`read_text`](crate::read_text) does. Its extension gives the kind:
    ///
    /// | Extension | Content |
    /// |---|---|
    /// | `.json` | A JSON Schema |
    /// | `.lark`, `.gbnf` | A grammar |
    /// | `.regex` | A pattern, without the file's final newlines |
    /// | `.choice` | One choice a line; blank lines are skipped |
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let make = Self::reader_for(path).ok_or_else(|| FileError::Extension { path: path.into() })?;
        // Only the last component, so that the compiled bytes do not depend on where the file lies.
        Ok(make(files::read_text(path)?).named(&path.file_name().unwrap_or_default().to_string_lossy()))
    }

    pub(crate) fn reader_for(path: &Path) -> Option<fn(String) -> Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Self::json_schema,
            "lark" => Self::lark,
            "gbnf" => Self::gbnf,
            "regex" => |text| Self::regex(text.trim_end_matches('\n')),
            "choice" => |text| Self::choice(text.lines().filter(|line| !line.trim().is_empty())),
            _ => return None,
        })
    }

    /// Gives the source a name, such as its file's, for errors and warnings to show.
    pub fn named(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.0).name = Some(name.into());
        self
    }

    /// Adds a text that the source refers to: a schema under the URI that `$ref` names, or a Lark grammar under the
    /// path that `%import` names, such as `lib/tokens.lark`. Nothing is ever fetched.
    pub fn document(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).documents.insert(name.into(), clean(text));
        self
    }

    /// Replaces the options of a JSON Schema or a structural tag, as after [`from_file`](Self::from_file). Other kinds
    /// stay as they are.
    pub fn schema_options(mut self, replacement: JsonSchemaOptions) -> Self {
        match &mut Arc::make_mut(&mut self.0).source {
            Source::JsonSchema { options, .. } | Source::StructuralTag { options, .. } => *options = replacement,
            Source::Composite(Composite { form: Form::Strings(_), parts, .. }) => {
                parts[0] = parts[0].clone().schema_options(replacement);
            }
            _ => {}
        }
        self
    }

    /// Replaces the options of a Lark grammar. Other kinds stay as they are.
    pub fn lark_options(mut self, replacement: LarkOptions) -> Self {
        if let Source::Lark { options, .. } = &mut Arc::make_mut(&mut self.0).source {
            *options = replacement;
        }
        self
    }

    /// The notation.
    pub fn kind(&self) -> ConstraintKind {
        match self.schema_with_strings().unwrap_or(self).source() {
            Source::JsonSchema { .. } => ConstraintKind::JsonSchema,
            Source::Choice(_) => ConstraintKind::Choice,
            Source::Regex(_) => ConstraintKind::Regex,
            Source::Lark { .. } => ConstraintKind::Lark,
            Source::Gbnf(_) => ConstraintKind::Gbnf,
            Source::Substring { .. } => ConstraintKind::Substring,
            Source::Text(_) => ConstraintKind::Text,
            Source::StructuralTag { .. } => ConstraintKind::StructuralTag,
            Source::Composite(_) => ConstraintKind::Composite,
        }
    }

    /// The source, for the kinds that have one text.
    pub fn text(&self) -> Option<&str> {
        self.shared_text().map(|text| &**text)
    }

    pub(crate) fn shared_text(&self) -> Option<&Arc<str>> {
        match self.schema_with_strings().unwrap_or(self).source() {
            Source::JsonSchema { text, .. }
            | Source::Regex(text)
            | Source::Lark { text, .. }
            | Source::Gbnf(text)
            | Source::StructuralTag { text, .. } => Some(text),
            Source::Substring { document, .. } => Some(document),
            _ => None,
        }
    }

    /// This schema, with another text.
    #[cfg(feature = "compile")]
    pub(crate) fn with_text(&self, replacement: Arc<str>) -> Self {
        let mut changed = self.clone();
        if let Source::JsonSchema { text, .. } = &mut Arc::make_mut(&mut changed.0).source {
            *text = replacement;
        }
        changed
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        let source = match self.source() {
            Source::Choice(texts) | Source::Text(TextOptions { bans: texts, .. }) => {
                texts.iter().map(|text| size_of::<String>() + text.len()).sum()
            }
            Source::Composite(composite) => composite.parts.iter().map(Self::size_in_bytes).sum(),
            _ => self.text().map_or(0, str::len),
        };
        size_of::<Parts>() + source + self.documents().iter().map(|(name, text)| name.len() + text.len()).sum::<usize>()
    }

    pub(crate) fn source(&self) -> &Source {
        &self.0.source
    }

    pub(crate) fn name(&self) -> Option<&Arc<str>> {
        self.0.name.as_ref()
    }

    pub(crate) fn documents(&self) -> &Documents {
        &self.0.documents
    }

    pub(crate) fn with_documents(mut self, documents: Documents) -> Self {
        if !documents.is_empty() {
            Arc::make_mut(&mut self.0).documents.extend(documents);
        }
        self
    }
}

fn clean(text: impl Into<String>) -> Arc<str> {
    files::clean(text.into()).into()
}
