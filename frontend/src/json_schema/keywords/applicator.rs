//! The keywords that apply other schemas to the same value: references, logic, conditions and dependencies.
//! Extensions are read here too, whichever type they bind.

use super::{Keyword, Keywords, Reader};
use crate::json::Value;
use crate::json_schema::algebra::{Object, Property, TermId, Types, Union};
use crate::json_schema::resolve::{Scope, tag};
use crate::{Diagnostic, Kind};

impl<'a> Reader<'_, 'a> {
    /// Adds what `keyword` says to `operands`, unless [`formula`](Self::formula) reads it in another way.
    pub(super) fn apply(
        &mut self,
        keyword: Keyword,
        value: Value<'a>,
        keywords: &Keywords<'a>,
        operands: &mut Vec<TermId>,
    ) -> Result<(), Diagnostic> {
        let scope = keywords.scope;
        match keyword {
            Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => {
                let target = self.memory.resolver.target(keyword, value, scope)?;
                operands.push(self.schema(target, scope)?);
            }
            Keyword::AllOf => operands.extend(self.subschemas(value, scope)?),
            Keyword::OneOf if self.memory.coerces_one_of => self.apply(Keyword::AnyOf, value, keywords, operands)?,
            Keyword::AnyOf => operands.push(self.subschemas(value, scope).map(|branches| self.algebra.any(branches))?),
            Keyword::OneOf => {
                operands.push(self.subschemas(value, scope).map(|branches| self.algebra.exactly_one(branches))?)
            }
            Keyword::Not => operands.push(self.schema(value, scope).map(|operand| self.algebra.not(operand))?),
            Keyword::If if keywords.has_any(&[Keyword::Then, Keyword::Else]) => {
                let condition = self.schema(value, scope)?;
                let (then, otherwise) =
                    (self.subschema(keywords, Keyword::Then)?, self.subschema(keywords, Keyword::Else)?);
                let failure = self.algebra.not(condition);
                let mut branches =
                    vec![self.algebra.all(vec![condition, then]), self.algebra.all(vec![otherwise, failure])];
                // A value on which validators dispute the condition is in neither branch, but is safe if both take it.
                if !keywords.is_standard(Keyword::Dependencies) && value.source().contains(r#""dependencies""#) {
                    branches.push(self.algebra.all(vec![then, otherwise]));
                }
                operands.push(self.algebra.any(branches));
            }
            Keyword::Dependencies | Keyword::DependentRequired | Keyword::DependentSchemas => {
                self.documents.expect(value, value.is_object(), "an object")?;
                for (name, dependent) in value.members() {
                    operands.push(self.dependency(name, dependent, scope)?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// [`apply`](Self::apply), for an extension or a keyword that the schema's draft has retired. A validator may ignore
    /// those, so no value counts as failing them.
    pub(super) fn nonstandard(
        &mut self,
        keyword: Keyword,
        value: Value<'a>,
        keywords: &Keywords<'a>,
    ) -> Result<Option<TermId>, Diagnostic> {
        let mut operands = Vec::new();
        self.apply(keyword, value, keywords, &mut operands)?;
        if operands.is_empty() {
            return Ok(None);
        }
        if keywords.draft.is_some() {
            let message = format!("this schema's draft has no `{}`, so no value counts as failing it", keyword.name());
            self.algebra.warn(
                Kind::Annotation,
                value.id(),
                &(message + " under `not`, `if`, `oneOf` or `maxContains`"),
            );
        }
        let meant = self.algebra.all(operands);
        Ok(Some(self.algebra.unless_negated(meant, Types::ALL, value.id())))
    }

    /// OpenAPI's `discriminator`: a reader picks the branch by this key, so it must be there even if it has a default.
    pub(super) fn discriminator(&mut self, keywords: &Keywords<'a>) -> Option<TermId> {
        let name = tag(|keyword| keywords.get(keyword))?;
        let tagged = Object::with(Property { is_required: true, ..Property::new(name.as_str()?, TermId::ANY) });
        let tagged = self.of_objects(tagged, keywords.schema);
        Some(self.algebra.unless_negated(tagged, Types::OBJECT, keywords.schema.id()))
    }

    /// The objects that have the key `name`.
    pub(super) fn having(&mut self, name: &'a str, place: Value<'a>) -> TermId {
        let object = Object::with(Property { is_required: true, ..Property::new(name, TermId::ANY) });
        self.algebra.known(Union { objects: vec![object.into()], ..Union::of(Types::NONE) }, Some(place.id()))
    }

    fn dependency(&mut self, name: &'a str, dependent: Value<'a>, scope: Scope) -> Result<TermId, Diagnostic> {
        let consequence = if dependent.is_array() {
            let mut object = Object::default();
            self.require(dependent, &mut object)?;
            self.of_objects(object, dependent)
        } else {
            self.schema(dependent, scope)?
        };
        if consequence == TermId::ANY {
            return Ok(TermId::ANY);
        }
        let present = self.having(name, dependent);
        let branches = vec![self.algebra.not(present), self.algebra.all(vec![present, consequence])];
        Ok(self.algebra.any(branches))
    }

    /// The objects of a shape, and all values of other types.
    pub(super) fn of_objects(&mut self, object: Object<'a>, place: Value<'a>) -> TermId {
        self.algebra
            .known(Union { objects: vec![object.into()], ..Union::of(Types::ALL - Types::OBJECT) }, Some(place.id()))
    }
}
