//! The one table of keywords. Resolving references, the metaschemas, the masks, `describe` and `lint` all go by it.
//!
//! A row gives a keyword no meaning: see "Adding a keyword" in `docs/json-schema.md`.

use std::ops::RangeBounds;

use super::Draft::{self, Draft4, Draft6, Draft7, Draft2019, Draft2020};

/// The part of the standard that defines a keyword. A metaschema's `$vocabulary` chooses among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Core,
    Applicator,
    Unevaluated,
    Validation,
    Format,
    Content,
    MetaData,
    /// No draft has it.
    Extension,
}

/// What the value of a keyword is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    Schema,
    SchemaList,
    SchemaOrList,
    /// An object whose members are schemas.
    SchemaMap,
    /// The same, with patterns for keys.
    PatternMap,
    /// An object whose members are schemas or lists of names.
    DependencyMap,
    NamesMap,
    FlagMap,
    Names,
    TypeNames,
    /// A list of values to choose from.
    Choices,
    List,
    Text,
    /// A string in this format.
    Formatted(&'static str),
    Identifier,
    AnchorName,
    Flag,
    Count,
    Number,
    Divisor,
    /// A number, or in draft 4 a flag.
    ExclusiveBound,
    Anything,
}

/// Which values a keyword can rule out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each name is the documentation")]
pub enum Binds {
    /// It names or annotates a schema.
    Nothing,
    /// Values of any type, or those that the keyword which it qualifies does.
    Values,
    Numbers,
    Strings,
    Arrays,
    Objects,
}

/// Whether OpenAI's strict mode takes a keyword.
const STRICT: bool = true;
const NOT_STRICT: bool = false;

macro_rules! keywords {
    ($($variant:ident $name:literal: $drafts:expr, $part:ident, $holds:expr, $binds:ident, $strict:ident;)+) => {
        /// A key with a meaning in a schema.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each name is the documentation")]
        pub enum Keyword { $($variant),+ }

        impl Keyword {
            /// Every keyword.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The keyword that is spelled `name`.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// Its spelling.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// Which values it can rule out.
            pub fn binds(self) -> Binds {
                match self { $(Self::$variant => Binds::$binds),+ }
            }

            pub(super) fn is_in(self, draft: Draft) -> bool {
                match self { $(Self::$variant => RangeBounds::contains(&$drafts, &draft)),+ }
            }

            pub(super) fn part(self) -> Part {
                match self { $(Self::$variant => Part::$part),+ }
            }

            pub(super) fn holds(self) -> Holds {
                use Holds::*;
                match self { $(Self::$variant => $holds),+ }
            }

            pub(super) fn is_strict(self) -> bool {
                match self { $(Self::$variant => $strict),+ }
            }
        }
    };
}

// The columns: variant, spelling, drafts, `Part`, `Holds`, `Binds`, and whether strict mode takes it.
keywords! {
    Schema "$schema": Draft4.., Core, Formatted("uri"), Nothing, STRICT;
    Vocabulary "$vocabulary": Draft2019.., Core, FlagMap, Nothing, STRICT;
    OldId "id": ..=Draft4, Core, Text, Nothing, STRICT;
    Id "$id": Draft6.., Core, Identifier, Nothing, STRICT;
    Anchor "$anchor": Draft2019.., Core, AnchorName, Nothing, STRICT;
    RecursiveAnchor "$recursiveAnchor": Draft2019..=Draft2019, Core, Flag, Nothing, STRICT;
    DynamicAnchor "$dynamicAnchor": Draft2020.., Core, AnchorName, Nothing, STRICT;
    Definitions "definitions": ..=Draft7, Core, SchemaMap, Nothing, STRICT;
    Defs "$defs": Draft2019.., Core, SchemaMap, Nothing, STRICT;
    Comment "$comment": Draft7.., Core, Text, Nothing, STRICT;
    Ref "$ref": Draft4.., Core, Formatted("uri-reference"), Values, STRICT;
    RecursiveRef "$recursiveRef": Draft2019..=Draft2019, Core, Formatted("uri-reference"), Values, STRICT;
    DynamicRef "$dynamicRef": Draft2020.., Core, Formatted("uri-reference"), Values, STRICT;

    AllOf "allOf": Draft4.., Applicator, SchemaList, Values, STRICT;
    AnyOf "anyOf": Draft4.., Applicator, SchemaList, Values, STRICT;
    OneOf "oneOf": Draft4.., Applicator, SchemaList, Values, NOT_STRICT;
    Not "not": Draft4.., Applicator, Schema, Values, NOT_STRICT;
    If "if": Draft7.., Applicator, Schema, Values, NOT_STRICT;
    Then "then": Draft7.., Applicator, Schema, Values, STRICT;
    Else "else": Draft7.., Applicator, Schema, Values, STRICT;
    Dependencies "dependencies": ..=Draft7, Applicator, DependencyMap, Values, NOT_STRICT;
    DependentSchemas "dependentSchemas": Draft2019.., Applicator, SchemaMap, Values, NOT_STRICT;
    DependentRequired "dependentRequired": Draft2019.., Validation, NamesMap, Values, NOT_STRICT;
    UnevaluatedItems "unevaluatedItems": Draft2019.., Unevaluated, Schema, Values, NOT_STRICT;
    UnevaluatedProperties "unevaluatedProperties": Draft2019.., Unevaluated, Schema, Values, NOT_STRICT;

    Type "type": Draft4.., Validation, TypeNames, Values, STRICT;
    Enum "enum": Draft4.., Validation, Choices, Values, STRICT;
    Const "const": Draft6.., Validation, Anything, Values, STRICT;
    Format "format": Draft4.., Format, Text, Values, STRICT;

    Minimum "minimum": Draft4.., Validation, Number, Numbers, STRICT;
    Maximum "maximum": Draft4.., Validation, Number, Numbers, STRICT;
    ExclusiveMinimum "exclusiveMinimum": Draft4.., Validation, ExclusiveBound, Numbers, STRICT;
    ExclusiveMaximum "exclusiveMaximum": Draft4.., Validation, ExclusiveBound, Numbers, STRICT;
    MultipleOf "multipleOf": Draft4.., Validation, Divisor, Numbers, STRICT;

    MinLength "minLength": Draft4.., Validation, Count, Strings, STRICT;
    MaxLength "maxLength": Draft4.., Validation, Count, Strings, STRICT;
    Pattern "pattern": Draft4.., Validation, Formatted("regex"), Strings, STRICT;

    PrefixItems "prefixItems": Draft2020.., Applicator, SchemaList, Arrays, STRICT;
    Items "items": Draft4.., Applicator, SchemaOrList, Arrays, STRICT;
    AdditionalItems "additionalItems": ..=Draft2019, Applicator, Schema, Values, STRICT;
    MinItems "minItems": Draft4.., Validation, Count, Arrays, STRICT;
    MaxItems "maxItems": Draft4.., Validation, Count, Arrays, STRICT;
    UniqueItems "uniqueItems": Draft4.., Validation, Flag, Arrays, NOT_STRICT;
    Contains "contains": Draft6.., Applicator, Schema, Arrays, NOT_STRICT;
    MinContains "minContains": Draft2019.., Validation, Count, Values, STRICT;
    MaxContains "maxContains": Draft2019.., Validation, Count, Values, STRICT;

    Properties "properties": Draft4.., Applicator, SchemaMap, Objects, STRICT;
    PatternProperties "patternProperties": Draft4.., Applicator, PatternMap, Objects, NOT_STRICT;
    AdditionalProperties "additionalProperties": Draft4.., Applicator, Schema, Objects, STRICT;
    PropertyNames "propertyNames": Draft6.., Applicator, Schema, Objects, NOT_STRICT;
    Required "required": Draft4.., Validation, Names, Objects, STRICT;
    MinProperties "minProperties": Draft4.., Validation, Count, Objects, NOT_STRICT;
    MaxProperties "maxProperties": Draft4.., Validation, Count, Objects, NOT_STRICT;

    Title "title": Draft4.., MetaData, Text, Nothing, STRICT;
    Description "description": Draft4.., MetaData, Text, Nothing, STRICT;
    Default "default": Draft4.., MetaData, Anything, Nothing, STRICT;
    Examples "examples": Draft6.., MetaData, List, Nothing, STRICT;
    ReadOnly "readOnly": Draft7.., MetaData, Flag, Nothing, STRICT;
    WriteOnly "writeOnly": Draft7.., MetaData, Flag, Nothing, STRICT;
    Deprecated "deprecated": Draft2019.., MetaData, Flag, Nothing, STRICT;
    ContentMediaType "contentMediaType": Draft7.., Content, Text, Nothing, STRICT;
    ContentEncoding "contentEncoding": Draft7.., Content, Text, Nothing, STRICT;
    ContentSchema "contentSchema": Draft2019.., Content, Schema, Nothing, STRICT;

    Nullable "nullable": Draft4.., Extension, Flag, Values, STRICT;
    Discriminator "discriminator": Draft4.., Extension, Anything, Values, STRICT;
    Warnings "x-warnings": Draft4.., Extension, Anything, Nothing, STRICT;
    Guidance "x-guidance": Draft4.., Extension, Anything, Nothing, STRICT;
    Example "example": Draft4.., Extension, Anything, Nothing, STRICT;
}

impl Keyword {
    /// Whether it can rule out a value.
    pub fn asserts(self) -> bool {
        self.binds() != Binds::Nothing
    }

    /// Whether its value names another schema.
    pub(super) fn is_reference(self) -> bool {
        matches!(self, Self::Ref | Self::DynamicRef | Self::RecursiveRef)
    }

    /// Whether a draft before `draft` has it, and `draft` does not.
    pub(super) fn is_retired_in(self, draft: Draft) -> bool {
        !self.is_in(draft) && [Draft4, Draft6, Draft7, Draft2019].into_iter().any(|old| old < draft && self.is_in(old))
    }
}

impl Holds {
    /// Whether the value is a schema or a list of them.
    pub fn has_schemas(self) -> bool {
        matches!(self, Self::Schema | Self::SchemaList | Self::SchemaOrList)
    }

    /// Whether the members of the value are schemas.
    pub fn has_named_schemas(self) -> bool {
        matches!(self, Self::SchemaMap | Self::PatternMap | Self::DependencyMap)
    }
}
