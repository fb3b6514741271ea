//! What the caller adds to a schema: a grammar for its strings, and warnings to pass on.

use super::Reader;
use crate::json::Value;
use crate::json_schema::algebra::{Note, Strings, Term, TermId, Types, Union};
use crate::json_schema::table::Keyword;
use crate::text::Language;
use crate::{Diagnostic, Kind};

impl<'a> Reader<'_, 'a> {
    /// `term`, which is that of `schema`, with only the strings of its content if it has one.
    ///
    /// The algebra cannot look into a grammar. So a content is only a lower bound, and a negation excludes any string.
    pub(super) fn with_content(&mut self, schema: Value<'a>, term: TermId) -> TermId {
        let content = schema.id();
        if !self.algebra.contents.has(content) {
            return term;
        }
        let narrowing = *self.memory.contents.entry(content).or_insert_with(|| {
            let strings = Strings { contents: vec![(content, Language::any())], ..Strings::default() };
            let lower = self.algebra.known(Union { strings, ..Union::of(Types::ALL - Types::STRING) }, None);
            let note = Note { place: schema.id(), types: Types::STRING, message: "" };
            self.algebra.push(Term::Between { lower, upper: TermId::ANY, note }, Some(schema.id()))
        });
        self.algebra.both(term, narrowing)
    }

    /// Whoever derived the schema from a type says here what the type demands beyond it.
    pub(super) fn pass_on_warnings(&mut self, schema: Value<'a>) -> Result<(), Diagnostic> {
        for message in schema.get(Keyword::Warnings.name()).into_iter().flat_map(Value::items).filter_map(Value::as_str)
        {
            self.budget.spend(message.len())?;
            self.algebra.warn(Kind::Annotation, schema.id(), message);
        }
        Ok(())
    }
}
