//! The options of a JSON Schema.

use crate::named_values;
use crate::options;

options! {
    /// How a JSON Schema is read, and how its values are spelled. The defaults follow the standard.
    JsonSchemaOptions {
        /// The whitespace between JSON tokens.
        whitespace(mode: Whitespace): Whitespace = Whitespace::default();
        /// The most bytes in one gap of flexible whitespace, so that a model cannot stall in it.
        max_whitespace(bytes: u32): u32 = 64;
        /// Whether every string has only its shortest spelling: `"é"`, and not `"\u00e9"`.
        shortest_strings(shortest: bool): bool = false;
        /// The order of an object's keys.
        key_order(order: KeyOrder): KeyOrder = KeyOrder::default();
        /// Whether an object may hold keys that its schema does not list.
        extra_keys(mode: ExtraKeys): ExtraKeys = ExtraKeys::default();
        /// What the `format` keyword does.
        formats(mode: Formats): Formats = Formats::default();
        /// The draft. By default it comes from `$schema`, or else is 2020-12 with the older spellings understood.
        draft(draft: Draft): Option<Draft> = None;
        /// OpenAI's strict mode: closed objects, every key required, and no whitespace. Any other schema is refused.
        strict(strict: bool): bool = false;
        /// Refuses a schema that would otherwise be narrowed with a warning.
        exact(exact: bool): bool = false;
        /// The most characters in a string whose length the schema leaves open.
        max_string_length(characters: u32): Option<u32> = None;
        /// The most items in an array whose length the schema leaves open.
        max_array_items(items: u32): Option<u32> = None;
        /// The most levels of arrays and objects where the schema leaves the depth open.
        max_depth(levels: u32): Option<u32> = None;
    }
}

impl JsonSchemaOptions {
    /// The defaults for generating: `", "` and `": "` as models write them, and no keys but those listed.
    pub fn for_generation() -> Self {
        Self::new().whitespace(Whitespace::Spaced).extra_keys(ExtraKeys::Forbid)
    }
}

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
    #[derive(PartialOrd, Ord)]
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
