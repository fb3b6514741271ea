//! What a caller can choose about a schema's meaning and its spelling.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// The whitespace between JSON tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Whitespace {
    /// Any, up to [`Options::max_whitespace`] bytes a gap.
    #[default]
    Flexible,
    /// None.
    Compact,
    /// One space after each comma and colon.
    Spaced,
}

/// The order of an object's keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum KeyOrder {
    /// That of `properties`, then other `required` names, then undeclared keys.
    #[default]
    Schema,
    /// That of `required`, then the other `properties`, then undeclared keys.
    Required,
    /// Any.
    Any,
}

/// Whether an object takes keys that its schema does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ExtraKeys {
    /// As the standard says.
    #[default]
    Schema,
    /// An object that lists `properties` is closed unless it says otherwise.
    Forbid,
}

/// What `format` means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Formats {
    /// Known formats are enforced, whatever the draft.
    #[default]
    Assert,
    /// No format is enforced.
    Annotate,
}

/// A version of the standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "each name is the documentation")]
pub enum Draft {
    Draft4,
    Draft6,
    Draft7,
    Draft2019_09,
    Draft2020_12,
}

/// Finds the text of a document that [`Options::documents`] lacks.
///
/// It is given the document's URI without a fragment. In a schema without an absolute `$id` that is a path relative to
/// the schema, such as `item.json` or `../common/item.json`. `Err` says why the document cannot be had.
#[derive(Clone)]
pub struct Loader(pub Arc<Load>);

/// The function inside a [`Loader`].
pub type Load = dyn Fn(&str) -> Result<String, String> + Send + Sync;

impl fmt::Debug for Loader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Loader")
    }
}

/// How a schema is read and spelled.
#[derive(Clone, Debug)]
pub struct Options {
    /// The whitespace between tokens.
    pub whitespace: Whitespace,
    /// The most bytes in one gap of flexible whitespace.
    pub max_whitespace: u32,
    /// The order of keys.
    pub key_order: KeyOrder,
    /// Whether unlisted keys are taken.
    pub extra_keys: ExtraKeys,
    /// Whether formats are enforced.
    pub formats: Formats,
    /// The draft. `None` takes it from `$schema`, or else reads 2020-12 with the older spellings understood.
    pub draft: Option<Draft>,
    /// OpenAI's strict mode: a schema outside it is refused, keys come in the order of `required`, and output is compact.
    pub strict: bool,
    /// Refuses a schema that would be narrowed.
    pub refuse_narrowing: bool,
    /// The most code points in a string that the schema gives no `maxLength`, `enum` or `const`.
    pub max_string_length: Option<u32>,
    /// The most items in an array that the schema gives no `maxItems`.
    pub max_array_items: Option<u32>,
    /// The most levels of arrays and objects, where the schema is recursive or takes any value.
    pub max_depth: Option<u32>,
    /// The JSON text of other documents that `$ref` names, by URI.
    pub documents: BTreeMap<String, String>,
    /// Asked once for each further document that `$ref` names.
    pub loader: Option<Loader>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            whitespace: Whitespace::default(),
            max_whitespace: 64,
            key_order: KeyOrder::default(),
            extra_keys: ExtraKeys::default(),
            formats: Formats::default(),
            draft: None,
            strict: false,
            refuse_narrowing: false,
            max_string_length: None,
            max_array_items: None,
            max_depth: None,
            documents: BTreeMap::new(),
            loader: None,
        }
    }
}
