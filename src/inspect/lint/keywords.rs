//! Keywords that do not say what their author meant.

use std::collections::HashSet;

use maskwright_frontend::json::Value;
use maskwright_frontend::json_schema::{Keyword, SCHEMA_KEYS, Schema};

use super::{Lint, SchemaLinter};

/// Each name is compared with every optional key, so only this many in one schema are.
const MOST_SUSPECTS: usize = 16;

/// Other notations' names, which no count of edits finds.
const SYNONYMS: [(&str, &str); 6] = [
    ("min", "minimum"),
    ("divisibleBy", "multipleOf"),
    ("max", "maximum"),
    ("regex", "pattern"),
    ("choices", "enum"),
    ("unique", "uniqueItems"),
];

const RANGES: [(Keyword, Keyword); 4] = [
    (Keyword::Minimum, Keyword::Maximum),
    (Keyword::MinLength, Keyword::MaxLength),
    (Keyword::MinItems, Keyword::MaxItems),
    (Keyword::MinProperties, Keyword::MaxProperties),
];

impl<'a> SchemaLinter<'a> {
    pub(super) fn spelling(&mut self, schema: Schema<'a>) {
        for (word, value) in schema.value().members().filter(|(word, _)| !is_keyword(word)) {
            if SCHEMA_KEYS.contains(&word)
                && schema.get(Keyword::Type).is_none()
                && value.members().any(|(inner, _)| is_keyword(inner))
            {
                let reason = format!("{word:?} is no keyword, so the schema inside it constrains nothing");
                self.report_at(
                    Lint::Misspelled,
                    schema,
                    value,
                    reason,
                    "use that schema itself, without the object around it".into(),
                );
                continue;
            }
            let synonym = SYNONYMS.iter().find(|synonym| synonym.0 == word).map(|synonym| synonym.1);
            if let Some(meant) = synonym.or_else(|| nearest(word, Keyword::ALL.iter().map(|keyword| keyword.name()))) {
                let reason = format!("{word:?} is no keyword, so it constrains nothing");
                self.report_at(Lint::Misspelled, schema, value, reason, format!("write {meant:?}"));
            }
        }
        let declared = schema.properties();
        let optional = || declared.iter().filter(|property| !property.is_required).map(|property| property.name);
        for (name, value) in undeclared_required(schema).take(MOST_SUSPECTS) {
            if let Some(meant) = nearest(name, optional()) {
                let reason = format!("{name:?} is required, but is not among the properties");
                self.report_at(Lint::Misspelled, schema, value, reason, format!("write {meant:?}"));
            }
        }
    }

    /// The compiler reports a whole schema that nothing satisfies. These contradictions can hide in an optional part.
    pub(super) fn contradictions(&mut self, schema: Schema<'a>) {
        let number = |keyword| schema.get(keyword)?.as_number()?.parse::<f64>().ok();
        for (low, high) in RANGES {
            if number(low).zip(number(high)).is_some_and(|(low, high)| low > high) {
                let reason = format!("{:?} is above {:?}, so no such value can be generated", low.name(), high.name());
                self.report(Lint::Unsatisfiable, schema, reason, "swap or widen the bounds");
            }
        }
        if schema.get(Keyword::Enum).is_some_and(|values| values.count() == 0) {
            self.report(Lint::Unsatisfiable, schema, "the enum is empty", "list its values");
        }
        let is_closed = schema.flag(Keyword::AdditionalProperties) == Some(false)
            && schema.get(Keyword::PatternProperties).is_none();
        if let Some((name, _)) = undeclared_required(schema).next().filter(|_| is_closed) {
            let reason = format!("{name:?} is required, but \"additionalProperties\" forbids it");
            self.report(Lint::Unsatisfiable, schema, reason, "add it to \"properties\"");
        }
    }
}

fn is_keyword(word: &str) -> bool {
    Keyword::named(word).is_some()
}

fn undeclared_required(schema: Schema<'_>) -> impl Iterator<Item = (&str, Value<'_>)> {
    let declared: HashSet<&str> = schema.properties().iter().map(|property| property.name).collect();
    let required = schema
        .get(Keyword::Required)
        .into_iter()
        .flat_map(Value::items)
        .filter_map(|value| Some((value.as_str()?, value)));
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
