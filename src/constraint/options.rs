//! The options of each kind of constraint.

/// A text that names none of an option's values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{option}` is one of {}, not {given:?}", names.join(", "))]
pub struct UnknownValue {
    option: &'static str,
    names: &'static [&'static str],
    given: String,
}

impl UnknownValue {
    pub(crate) fn new(option: &'static str, names: &'static [&'static str], given: &str) -> Self {
        Self { option, names, given: given.to_owned() }
    }
}

/// Defines an enum whose values have names. Files, flags and bindings all use those names.
macro_rules! named_values {
    ($(#[$meta:meta])* $type:ident as $option:literal { $($(#[$doc:meta])* $value:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$doc])* $value,)+
        }

        impl $type {
            /// The names that [`FromStr`](std::str::FromStr) takes and [`Display`](std::fmt::Display) gives.
            pub const NAMES: &[&str] = &[$($name),+];
        }

        impl std::str::FromStr for $type {
            type Err = $crate::UnknownValue;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                match name {
                    $($name => Ok(Self::$value),)+
                    _ => Err($crate::UnknownValue::new($option, Self::NAMES, name)),
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self { $(Self::$value => $name,)+ })
            }
        }
    };
}
#[cfg(feature = "compile")]
pub(crate) use named_values;

named_values! {
    /// The whitespace between JSON tokens.
    #[derive(Default)]
    Whitespace as "whitespace" {
        /// Any, up to [`JsonSchemaOptions::max_whitespace`] bytes a gap.
        #[default]
        Flexible = "flexible",
        /// None.
        Compact = "compact",
        /// One space after each comma and colon.
        Spaced = "spaced",
    }
}

named_values! {
    /// The order of an object's keys.
    #[derive(Default)]
    KeyOrder as "key_order" {
        /// That of `properties`.
        #[default]
        Schema = "schema",
        /// That of the `required` array, then that of `properties`.
        Required = "required",
        /// Any.
        Any = "any",
    }
}

named_values! {
    /// Whether an object may hold keys that its schema does not list.
    #[derive(Default)]
    ExtraKeys as "extra_keys" {
        /// As the standard says: it may, unless the schema forbids them.
        #[default]
        Schema = "schema",
        /// An object that lists `properties` is closed, unless the schema opens it.
        Forbid = "forbid",
    }
}

named_values! {
    /// What the `format` keyword does.
    #[derive(Default)]
    Formats as "formats" {
        /// It is enforced, whatever the draft.
        #[default]
        Assert = "assert",
        /// It constrains nothing.
        Annotate = "annotate",
    }
}

named_values! {
    /// A version of the JSON Schema standard.
    Draft as "draft" {
        /// Draft 4.
        Draft4 = "4",
        /// Draft 6.
        Draft6 = "6",
        /// Draft 7.
        Draft7 = "7",
        /// Draft 2019-09.
        Draft2019 = "2019-09",
        /// Draft 2020-12.
        Draft2020 = "2020-12",
    }
}

named_values! {
    /// Where a Lark terminal may end. The names and meanings are Lark's.
    #[derive(Default)]
    Lexer as "lexer" {
        /// Only where what follows cannot extend its match.
        #[default]
        Dynamic = "dynamic",
        /// After any text that it matches.
        DynamicComplete = "dynamic_complete",
    }
}

/// How a JSON Schema is read, and how its values are spelled. The defaults follow the standard.
///
/// ```
/// use maskwright::{ExtraKeys, JsonSchemaOptions, Whitespace};
///
/// let options = JsonSchemaOptions::new().whitespace(Whitespace::Spaced).extra_keys(ExtraKeys::Forbid);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct JsonSchemaOptions {
    pub(crate) whitespace: Whitespace,
    pub(crate) max_whitespace: u32,
    pub(crate) key_order: KeyOrder,
    pub(crate) extra_keys: ExtraKeys,
    pub(crate) formats: Formats,
    pub(crate) draft: Option<Draft>,
    pub(crate) strict: bool,
    pub(crate) exact: bool,
    pub(crate) max_string_length: Option<u32>,
    pub(crate) max_array_items: Option<u32>,
    pub(crate) max_depth: Option<u32>,
}

impl Default for JsonSchemaOptions {
    fn default() -> Self {
        Self {
            whitespace: Whitespace::default(),
            max_whitespace: 64,
            key_order: KeyOrder::default(),
            extra_keys: ExtraKeys::default(),
            formats: Formats::default(),
            draft: None,
            strict: false,
            exact: false,
            max_string_length: None,
            max_array_items: None,
            max_depth: None,
        }
    }
}

impl JsonSchemaOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The whitespace between JSON tokens.
    pub fn whitespace(self, whitespace: Whitespace) -> Self {
        Self { whitespace, ..self }
    }

    /// The most bytes in one gap of [`Whitespace::Flexible`], so that a model cannot stall in it. The default is 64.
    pub fn max_whitespace(self, max_whitespace: u32) -> Self {
        Self { max_whitespace, ..self }
    }

    /// The order of an object's keys.
    pub fn key_order(self, key_order: KeyOrder) -> Self {
        Self { key_order, ..self }
    }

    /// Whether an object may hold keys that its schema does not list.
    pub fn extra_keys(self, extra_keys: ExtraKeys) -> Self {
        Self { extra_keys, ..self }
    }

    /// What the `format` keyword does.
    pub fn formats(self, formats: Formats) -> Self {
        Self { formats, ..self }
    }

    /// The draft. By default it comes from `$schema`, or else is 2020-12 with the older spellings understood.
    pub fn draft(self, draft: Draft) -> Self {
        Self { draft: Some(draft), ..self }
    }

    /// OpenAI's strict mode: closed objects, every key required, in the `required` array's order, and no whitespace.
    /// A schema outside it is refused.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Refuses a schema that would otherwise be narrowed with a warning.
    pub fn exact(self, exact: bool) -> Self {
        Self { exact, ..self }
    }

    /// The most characters in a string whose length the schema leaves open.
    pub fn max_string_length(self, characters: u32) -> Self {
        Self { max_string_length: Some(characters), ..self }
    }

    /// The most items in an array whose length the schema leaves open.
    pub fn max_array_items(self, items: u32) -> Self {
        Self { max_array_items: Some(items), ..self }
    }

    /// The most levels of arrays and objects where the schema leaves the depth open.
    pub fn max_depth(self, levels: u32) -> Self {
        Self { max_depth: Some(levels), ..self }
    }
}

/// How a Lark grammar is read. The defaults are those of `lark.Lark(grammar)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct LarkOptions {
    pub(crate) lexer: Lexer,
    pub(crate) start: String,
    pub(crate) max_ignored: Option<u32>,
    pub(crate) json: JsonSchemaOptions,
}

impl Default for LarkOptions {
    fn default() -> Self {
        Self { lexer: Lexer::default(), start: "start".into(), max_ignored: None, json: JsonSchemaOptions::default() }
    }
}

impl LarkOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where a terminal may end.
    pub fn lexer(self, lexer: Lexer) -> Self {
        Self { lexer, ..self }
    }

    /// The rule that the whole text must match. The default is `start`.
    pub fn start(self, rule: impl Into<String>) -> Self {
        Self { start: rule.into(), ..self }
    }

    /// Bounds each run of ignored text, so that a model cannot stall in it. By default, as in Lark, there is no bound.
    pub fn max_ignored(self, length: u32) -> Self {
        Self { max_ignored: Some(length), ..self }
    }

    /// The options of the grammar's `%json` schemas.
    pub fn json(self, json: JsonSchemaOptions) -> Self {
        Self { json, ..self }
    }
}
