//! The keywords of objects.

use std::rc::Rc;

use super::{Keyword, Keywords, Reader};
use crate::Diagnostic;
use crate::json::Value;
use crate::json_schema::algebra::{KeyRule, Keys, Object, Property, TermId, Union};

impl<'a> Reader<'_, 'a> {
    pub(super) fn object(&mut self, keywords: &Keywords<'a>) -> Result<Option<Object<'a>>, Diagnostic> {
        let Some(count) = self.counts(keywords, Keyword::MinProperties, Keyword::MaxProperties)? else {
            return Ok(None);
        };
        let mut object =
            Object { count, names: self.subschema(keywords, Keyword::PropertyNames)?, ..Object::default() };
        if let Some(patterns) = keywords.get(Keyword::PatternProperties) {
            self.documents.expect(patterns, patterns.is_object(), "an object")?;
            for (pattern, schema) in patterns.members() {
                let keys = Keys::Matching(self.pattern(pattern, schema)?);
                object.rules.push(KeyRule { keys, value: self.schema(schema, keywords.scope)? });
            }
        }
        if let Some(properties) = keywords.get(Keyword::Properties) {
            self.documents.expect(properties, properties.is_object(), "an object")?;
            self.budget.spend(properties.span().len().min(properties.count() * 32) * object.rules.len())?;
            object.lists_properties = true;
            object.properties.reserve(properties.count());
            for (position, (name, schema)) in (0..).zip(properties.members()) {
                let (own, by_patterns) =
                    (self.schema(schema, keywords.scope)?, object.value_by_rules(name, self.algebra));
                let value = self.algebra.both(own, by_patterns);
                object.properties.push(Property { in_properties: Some(position), ..Property::new(name, value) });
            }
            object.properties.sort_unstable_by_key(|property| property.name);
        }
        object.mentions_extra_keys = keywords.has_any(&[Keyword::AdditionalProperties]);
        let value = self.subschema(keywords, Keyword::AdditionalProperties)?;
        if value != TermId::ANY {
            let patterns = object.rules.iter().flat_map(|rule| rule.keys.patterns()).cloned().collect();
            object.rules.push(KeyRule { keys: Keys::matching_none(patterns), value });
        }
        if let Some(required) = keywords.get(Keyword::Required) {
            self.require(required, &mut object)?;
        }
        let is_impossible = |property: &Property<'_>| property.is_required && property.value == TermId::NOTHING;
        Ok((!object.properties.iter().any(is_impossible)).then_some(object))
    }

    /// Makes `object` require each of `names`.
    pub(super) fn require(&mut self, names: Value<'a>, object: &mut Object<'a>) -> Result<(), Diagnostic> {
        self.documents
            .expect(names, names.is_array() && names.items().all(|name| name.as_str().is_some()), "an array of names")
            .map_err(|error| match names.as_bool() {
                Some(_) => error.with_help("list the key in the `required` array of the object around it"),
                None => error,
            })?;
        self.budget.spend(32 * names.count() * (1 + object.rules.len()))?;
        let listed = object.properties.len();
        for (position, name) in (0..).zip(names.items().filter_map(Value::as_str)) {
            let index = object.properties[..listed].binary_search_by_key(&name, |property| property.name);
            let index = index.unwrap_or_else(|_| {
                let value = object.value_by_rules(name, self.algebra);
                object.properties.push(Property::new(name, value));
                object.properties.len() - 1
            });
            object.properties[index].is_required = true;
            object.properties[index].in_required.get_or_insert(position);
        }
        if object.properties.len() > listed {
            object.properties.sort_by_key(|property| property.name);
            object.properties.dedup_by_key(|property| property.name);
        }
        Ok(())
    }

    /// `own` with no say in the order of keys. Applied first, it gives its context to a `oneOf` that comes before it.
    pub(super) fn without_key_order(&mut self, own: &Union<'a>) -> Option<TermId> {
        let mut unordered = own.clone();
        for property in &mut Rc::make_mut(unordered.objects.first_mut()?).properties {
            (property.in_properties, property.in_required) = (None, None);
        }
        Some(self.algebra.known(unordered, None))
    }
}
