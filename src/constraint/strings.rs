//! A JSON Schema with grammars for some of its strings: a composite whose first part is the schema.

use crate::Constraint;
use crate::constraint::Source;
use crate::constraint::compose::{Composite, Form};

impl Constraint {
    /// Makes each constraint the content of the strings of one schema within this JSON Schema, which a JSON pointer
    /// names. The masks do the escaping, and the schema's own keywords still hold.
    ///
    /// ```
    /// # #[cfg(feature = "compile")] {
    /// use maskwright::{Constraint, Unit};
    ///
    /// let quote = Constraint::substring(r#"She said "no" twice."#, Unit::Word);
    /// let schema = Constraint::json_schema(r#"{"properties": {"quote": {"type": "string"}}}"#);
    /// let grammar = schema.strings([("/properties/quote", quote)]).compile()?;
    /// assert!(grammar.check(r#"{"quote": "said \"no\""}"#).is_ok());
    /// assert!(grammar.check(r#"{"quote": "said \"yes\""}"#).is_err());
    /// # }
    /// # Ok::<(), maskwright::CompileError>(())
    /// ```
    pub fn strings(self, contents: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let (mut pointers, mut parts, documents) = match self.source() {
            Source::Composite(Composite { form: Form::Strings(pointers), parts, .. }) => {
                (pointers.clone(), parts.clone(), self.documents().clone())
            }
            _ => (Vec::new(), vec![self.clone()], Default::default()),
        };
        for (pointer, content) in contents {
            pointers.push(pointer.into());
            parts.push(content);
        }
        if pointers.is_empty() {
            return self;
        }
        Self::new(Source::Composite(Composite::new(Form::Strings(pointers), parts))).with_documents(documents)
    }

    /// The schema, if this is one with [`strings`](Self::strings).
    pub(super) fn schema_with_strings(&self) -> Option<&Self> {
        match self.source() {
            Source::Composite(Composite { form: Form::Strings(_), parts, .. }) => parts.first(),
            _ => None,
        }
    }
}
