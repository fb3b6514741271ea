//! The whitespace between tokens and the escapes in strings: from the options, or from llguidance's `x-guidance` at the
//! root of the schema.

use maskwright_ir::RuleId;

use crate::json::Value;
use crate::json_schema::algebra::Algebra;
use crate::json_schema::{Keyword, Whitespace};
use crate::regex::Dialect;
use crate::text::Language;
use crate::{Context, Diagnostic, Kind, json_text};

/// JSON's whitespace, as a pattern.
const BLANK: &str = r"[ \t\n\r]";
/// The letters that may follow a backslash, each with the characters whose shortest spelling needs it, for a class.
const ESCAPES: [(char, &str); 8] = [
    ('"', "\""),
    ('\\', r"\\"),
    ('b', r"\x08"),
    ('t', r"\t"),
    ('n', r"\n"),
    ('f', r"\f"),
    ('r', r"\r"),
    ('u', r"\x00-\x07\x0b\x0e-\x1f"),
];

/// How a comma or a colon is written.
#[derive(Clone, Copy)]
pub enum Separator {
    Bare,
    BeforeSpace,
    /// The rule reads it, with whitespace around it.
    Rule(RuleId),
}

#[derive(Clone, Copy)]
pub struct Spacing {
    /// The rule of the whitespace that may come between any two tokens.
    pub gap: Option<RuleId>,
    pub comma: Separator,
    pub colon: Separator,
}

/// How the strings and keys that the schema does not list are escaped.
pub struct Escaping {
    /// Whether even a free string has only its shortest spelling.
    pub is_shortest: bool,
    /// The strings that need no escape which is ruled out.
    pub writable: Language,
}

impl Spacing {
    /// What the options say, unless `x-guidance` says otherwise.
    pub fn of(algebra: &Algebra<'_>, context: &mut Context<'_>) -> Result<(Self, Escaping), Diagnostic> {
        let (options, documents) = (algebra.options, algebra.documents);
        let mode = if options.strict { Whitespace::Compact } else { options.whitespace };
        let separator = if mode == Whitespace::Spaced { Separator::BeforeSpace } else { Separator::Bare };
        let (mut spacing, mut is_flexible) =
            (Self { gap: None, comma: separator, colon: separator }, mode == Whitespace::Flexible);

        let guidance = documents.root().get(Keyword::Guidance.name());
        guidance.map_or(Ok(()), |guidance| documents.expect(guidance, guidance.is_object(), "an object"))?;
        let (mut has_pattern, mut limits_escapes, mut takes_any_escape) = (false, false, None);
        let mut writable = Language::any();
        for (name, value) in guidance.into_iter().flat_map(Value::members).filter(|it| it.1.type_name() != "null") {
            let mut rule = |allowed: String| {
                spelling(documents.expect_text(value, "a pattern")?, &allowed, context)
                    .map_err(|error| documents.place(error, value.id()))
            };
            let mut separator = |mark: char| {
                let no_json =
                    || documents.invalid(value, format!("`{name}` must match `{mark}`, with whitespace or not"));
                rule(format!("{BLANK}*{mark}{BLANK}*"))?.map(Separator::Rule).ok_or_else(no_json)
            };
            match name {
                "item_separator" if value.as_str() == Some(",") => spacing.comma = Separator::Bare,
                "key_separator" if value.as_str() == Some(":") => spacing.colon = Separator::Bare,
                "item_separator" => spacing.comma = separator(',')?,
                "key_separator" => spacing.colon = separator(':')?,
                "whitespace_pattern" => (spacing.gap, has_pattern) = (rule(format!("{BLANK}+"))?, true),
                "whitespace_flexible" => is_flexible = documents.expect_flag(value)?,
                "json_allow_general_unicode_escapes" => takes_any_escape = Some(documents.expect_flag(value)?),
                "json_allowed_escapes" => {
                    let letters = documents.expect_text(value, "a string of letters")?;
                    let missing = ESCAPES.iter().filter(|escape| !letters.contains(escape.0));
                    let class: String = missing.map(|escape| escape.1).collect();
                    limits_escapes = true;
                    if !class.is_empty() {
                        writable = Language::pattern(&format!("^[^{class}]*$"), Dialect::Search, context.budget)?;
                    }
                }
                // The first is read with `oneOf`. The second lets keywords be dropped, which is never needed here.
                "coerce_one_of" | "lenient" => _ = documents.expect_flag(value)?,
                "style" if value.as_str() == Some("json") => {}
                _ => {
                    let refusal = Diagnostic::new(Kind::Unsupported, format!("`x-guidance` cannot set `{name}` so"));
                    return Err(documents.place(refusal.with_help("remove it"), value.id()));
                }
            }
        }
        if is_flexible && !has_pattern && options.max_whitespace > 0 {
            spacing.gap = Some(context.module.add(json_text::whitespace(options.max_whitespace)));
        }
        let is_shortest = takes_any_escape.map_or(options.shortest_strings || limits_escapes, |takes| !takes);
        Ok((spacing, Escaping { is_shortest, writable }))
    }
}

/// The rule for the texts of `pattern` that `allowed` matches too, if there are any. So `\s` never lets in a form feed.
fn spelling(pattern: &str, allowed: &str, context: &mut Context<'_>) -> Result<Option<RuleId>, Diagnostic> {
    let budget = context.budget;
    let whole = |pattern: &str| Language::pattern(&format!("^(?:{pattern})$"), Dialect::Search, budget);
    let texts = whole(pattern)?.intersect(&whole(allowed)?, budget)?;
    Ok(if texts.is_empty(budget)? { None } else { Some(context.module.add(texts.utf8(budget)?)) })
}
