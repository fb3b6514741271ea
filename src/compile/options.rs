//! The public options, in the frontends' terms.

use maskwright_frontend::{json_schema, lark};

use crate::{Draft, ExtraKeys, Formats, JsonSchemaOptions, KeyOrder, LarkOptions, Lexer, Whitespace};

pub(super) fn of_json_schema(options: &JsonSchemaOptions) -> json_schema::Options {
    json_schema::Options {
        whitespace: match options.whitespace {
            Whitespace::Flexible => json_schema::Whitespace::Flexible,
            Whitespace::Compact => json_schema::Whitespace::Compact,
            Whitespace::Spaced => json_schema::Whitespace::Spaced,
        },
        max_whitespace: options.max_whitespace,
        key_order: match options.key_order {
            KeyOrder::Schema => json_schema::KeyOrder::Schema,
            KeyOrder::Required => json_schema::KeyOrder::Required,
            KeyOrder::Any => json_schema::KeyOrder::Any,
        },
        extra_keys: match options.extra_keys {
            ExtraKeys::Schema => json_schema::ExtraKeys::Schema,
            ExtraKeys::Forbid => json_schema::ExtraKeys::Forbid,
        },
        formats: match options.formats {
            Formats::Assert => json_schema::Formats::Assert,
            Formats::Annotate => json_schema::Formats::Annotate,
        },
        draft: options.draft.map(|draft| match draft {
            Draft::Draft4 => json_schema::Draft::Draft4,
            Draft::Draft6 => json_schema::Draft::Draft6,
            Draft::Draft7 => json_schema::Draft::Draft7,
            Draft::Draft2019 => json_schema::Draft::Draft2019_09,
            Draft::Draft2020 => json_schema::Draft::Draft2020_12,
        }),
        strict: options.strict,
        refuse_narrowing: options.exact,
        max_string_length: options.max_string_length,
        max_array_items: options.max_array_items,
        max_depth: options.max_depth,
        ..json_schema::Options::default()
    }
}

/// `json` stands for `options.json`, with the documents that the grammar may name.
pub(super) fn of_lark(options: &LarkOptions, json: json_schema::Options) -> lark::Options {
    let lexer = match options.lexer {
        Lexer::Dynamic => lark::Lexer::Dynamic,
        Lexer::DynamicComplete => lark::Lexer::DynamicComplete,
    };
    lark::Options { lexer, start: options.start.clone(), max_ignored: options.max_ignored, json }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The public options build without the frontends, so each default stands twice.
    #[test]
    fn the_defaults_are_those_of_the_frontends() {
        let same = |ours: &dyn std::fmt::Debug, theirs: &dyn std::fmt::Debug| {
            assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
        };
        same(&of_json_schema(&JsonSchemaOptions::new()), &json_schema::Options::default());
        let lark = LarkOptions::new();
        same(&of_lark(&lark, of_json_schema(&lark.json)), &lark::Options::default());
    }
}
