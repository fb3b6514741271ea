//! The keywords of strings.

use super::{Keyword, Keywords, Reader};
use crate::json::Value;
use crate::json_schema::algebra::{Note, Strings, Term, TermId, Types, Union};
use crate::json_schema::{Draft, Formats};
use crate::regex::Dialect;
use crate::text::Language;
use crate::{Diagnostic, Kind, json_text};

impl<'a> Reader<'_, 'a> {
    pub(super) fn strings(&mut self, keywords: &Keywords<'a>) -> Result<Strings<'a>, Diagnostic> {
        let Some(length) = self.counts(keywords, Keyword::MinLength, Keyword::MaxLength)? else {
            return Ok(Strings::default());
        };
        let mut language = Language::any();
        if let Some(pattern) = keywords.get(Keyword::Pattern) {
            language = self.pattern(self.documents.expect_text(pattern, "a string")?, pattern)?;
        }
        Ok(Strings::of(language.with_length(length), self.budget)?)
    }

    pub(super) fn pattern(&self, pattern: &str, place: Value<'a>) -> Result<Language, Diagnostic> {
        Language::pattern(pattern, Dialect::Search, self.budget).map_err(|error| {
            let message = format!("in this pattern, {}", error.message);
            self.documents.place(Diagnostic { message, ..error }, place.id())
        })
    }

    /// What `format` asserts about values of `types`, if anything.
    pub(super) fn format(&mut self, format: Value<'a>, types: Types) -> Result<Option<TermId>, Diagnostic> {
        let name = self.documents.expect_text(format, "a string")?;
        let dialect = self.documents.dialect_of(format.id());
        if self.algebra.options.formats == Formats::Annotate && !dialect.asserts_formats {
            return Ok(None);
        }
        let Some(language) = json_text::format(name) else {
            let fitting = if types.meets(Types::NUMBER) { self.integer_format(name)? } else { None };
            let names_a_float = matches!(name, "float" | "double") && !types.meets(Types::STRING);
            if fitting.is_none() && !names_a_float {
                self.algebra.warn(
                    Kind::Annotation,
                    format.id(),
                    &format!("no draft defines the format {name:?}, so it is not enforced"),
                );
            }
            return Ok(fitting.map(|fitting| self.algebra.unless_negated(fitting, Types::NUMBER, format.id())));
        };
        if !types.meets(Types::STRING) {
            return Ok(None);
        }
        // A validator passes any string in a format that its draft lacks.
        let is_known = dialect.draft.is_none_or(|draft| draft >= first_draft_of_format(name));
        let superset = if is_known { json_text::format_superset(name) } else { Some(Language::any()) };
        let superset = superset.filter(|superset| *superset != language);
        let lower = self.of_strings(language, types)?;
        let Some(superset) = superset else { return Ok(Some(lower)) };
        let upper = self.of_strings(superset, types)?;
        let message = if json_text::format_is_narrowed(name) { "only a part of this format is generated" } else { "" };
        let note = Note { place: format.id(), types: Types::STRING, message };
        Ok(Some(self.algebra.push(Term::Between { lower, upper, note }, Some(format.id()))))
    }

    /// The values of `types`, with only the strings of `language`.
    fn of_strings(&mut self, language: Language, types: Types) -> Result<TermId, Diagnostic> {
        let strings = Strings::of(language, self.budget)?;
        Ok(self.algebra.known(Union { strings, ..Union::of(types - Types::STRING) }, None))
    }
}

fn first_draft_of_format(name: &str) -> Draft {
    match name {
        "date-time" | "email" | "hostname" | "ipv4" | "ipv6" | "uri" => Draft::Draft4,
        "uri-reference" | "uri-template" | "json-pointer" => Draft::Draft6,
        "duration" | "uuid" => Draft::Draft2019,
        _ => Draft::Draft7,
    }
}
