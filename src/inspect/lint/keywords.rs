//! Keywords that do not say what their author meant.

use std::collections::HashSet;

use maskwright_frontend::json::Value;

use super::{Lint, SchemaLinter};
use crate::inspect::schemas::{list, properties};

/// Those of every draft, and a few common extensions that lie close to them.
const KEYWORDS: &str = "$anchor $comment $defs $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef $ref \
    $schema $vocabulary additionalItems additionalProperties allOf anyOf const contains contentEncoding \
    contentMediaType contentSchema default definitions dependencies dependentRequired dependentSchemas deprecated \
    description else enum example examples exclusiveMaximum exclusiveMinimum format id if items maxContains maxItems \
    maxLength maxProperties maximum minContains minItems minLength minProperties minimum multipleOf not nullable oneOf \
    pattern patternProperties prefixItems properties propertyNames readOnly required then title type \
    unevaluatedItems unevaluatedProperties uniqueItems writeOnly";

/// Other notations' names, which no count of edits finds.
const SYNONYMS: [(&str, &str); 5] =
    [("min", "minimum"), ("max", "maximum"), ("regex", "pattern"), ("choices", "enum"), ("unique", "uniqueItems")];

/// Where the requests of hosted models, which people paste whole, keep their schema.
const WRAPPERS: [&str; 4] = ["schema", "parameters", "input_schema", "inputSchema"];

const RANGES: [(&str, &str); 4] =
    [("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems"), ("minProperties", "maxProperties")];

impl<'a> SchemaLinter<'a> {
    pub(super) fn spelling(&mut self, schema: Value<'a>) {
        for (word, value) in schema.members() {
            if is_keyword(word) {
                continue;
            }
            if WRAPPERS.contains(&word)
                && schema.get("type").is_none()
                && value.members().any(|(inner, _)| is_keyword(inner))
            {
                let reason = format!("{word:?} is no keyword, so the schema inside it constrains nothing");
                self.report(Lint::Misspelled, value, reason, "use that schema itself, without the object around it");
                continue;
            }
            let synonym = SYNONYMS.iter().find(|synonym| synonym.0 == word).map(|synonym| synonym.1);
            if let Some(meant) = synonym.or_else(|| nearest(word, KEYWORDS.split_whitespace())) {
                let reason = format!("{word:?} is no keyword, so it constrains nothing");
                self.report(Lint::Misspelled, value, reason, format!("write {meant:?}"));
            }
        }
        let declared = properties(schema, false);
        let optional = || declared.iter().filter(|property| !property.is_required).map(|property| property.name);
        for (name, value) in undeclared_required(schema) {
            if let Some(meant) = nearest(name, optional()) {
                let reason = format!("{name:?} is required, but is not among the properties");
                self.report(Lint::Misspelled, value, reason, format!("write {meant:?}"));
            }
        }
    }

    /// The compiler reports a whole schema that nothing satisfies. These contradictions can hide in an optional part.
    pub(super) fn contradictions(&mut self, schema: Value<'a>) {
        let number = |keyword| schema.get(keyword)?.as_number()?.parse::<f64>().ok();
        for (low, high) in RANGES {
            if number(low).zip(number(high)).is_some_and(|(low, high)| low > high) {
                let reason = format!("{low:?} is above {high:?}, so no such value can be generated");
                self.report(Lint::Unsatisfiable, schema, reason, "swap or widen the bounds");
            }
        }
        if schema.get("enum").is_some_and(|values| values.count() == 0) {
            self.report(Lint::Unsatisfiable, schema, "the enum is empty", "list its values");
        }
        let is_closed = schema.get("additionalProperties").and_then(Value::as_bool) == Some(false)
            && schema.get("patternProperties").is_none();
        if let Some((name, _)) = undeclared_required(schema).next().filter(|_| is_closed) {
            let reason = format!("{name:?} is required, but \"additionalProperties\" forbids it");
            self.report(Lint::Unsatisfiable, schema, reason, "add it to \"properties\"");
        }
    }
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split_whitespace().any(|keyword| keyword == word)
}

fn undeclared_required(schema: Value<'_>) -> impl Iterator<Item = (&str, Value<'_>)> {
    let declared: HashSet<&str> = properties(schema, false).iter().map(|property| property.name).collect();
    let required = list(schema, "required").filter_map(|value| Some((value.as_str()?, value)));
    required.filter(move |(name, _)| !declared.contains(name))
}

/// The candidate that `word` is a slip for, ignoring case and separators.
fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| word.replace(['_', '-', '$', ' '], "").to_lowercase();
    let word = plain(word);
    let most_edits = match word.len() {
        0..4 => 0,
        4..8 => 1,
        8..64 => 2,
        _ => return None,
    };
    let close = candidates.filter(|candidate| candidate.len().abs_diff(word.len()) <= 4);
    let distances = close.map(|candidate| (strsim::osa_distance(&word, &plain(candidate)), candidate));
    distances.filter(|&(edits, _)| edits <= most_edits).min().map(|(_, candidate)| candidate)
}
