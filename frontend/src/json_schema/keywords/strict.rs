//! The part of JSON Schema that OpenAI's strict mode takes.

use foldhash::HashSet;

use super::{Keyword, Keywords, Reader, name_of};
use crate::json::Value;
use crate::json_schema::algebra::Types;
use crate::{Diagnostic, Kind};

impl<'a> Reader<'_, 'a> {
    pub(super) fn check_strict_root(&mut self) -> Result<(), Diagnostic> {
        let root = self.documents.root();
        let target = root.get("$ref").map_or(Ok(root), |reference| self.memory.resolver.resolve(reference))?;
        if target.get("type").and_then(Value::as_str) == Some("object") && target.get("anyOf").is_none() {
            return Ok(());
        }
        let help = "wrap the schema in an object with one required property";
        Err(self.outside(root, "strict mode needs `\"type\": \"object\"` at the root, and no `anyOf` there", help))
    }

    pub(super) fn check_strict(&self, keywords: &Keywords<'a>, types: Types) -> Result<(), Diagnostic> {
        let merges = |keyword, value: Value<'_>| keyword == Keyword::AllOf && value.count() > 1;
        if let Some((_, value)) =
            keywords.iter().find(|&(keyword, value)| !keyword.is_strict() || merges(keyword, value))
        {
            let message = format!("strict mode does not take `{}`", name_of(value));
            return Err(self.outside(value, &message, "remove the keyword, or turn `strict` off"));
        }
        let typing = [Keyword::Type, Keyword::Ref, Keyword::AnyOf, Keyword::AllOf, Keyword::Enum, Keyword::Const];
        if !keywords.has_any(&typing) {
            return Err(self.outside(keywords.schema, "strict mode needs a `type` in every schema", "add one"));
        }
        if !keywords.has_any(&[Keyword::Properties]) && (types == Types::ALL || !types.meets(Types::OBJECT)) {
            return Ok(());
        }
        if keywords.get(Keyword::AdditionalProperties).and_then(Value::as_bool) != Some(false) {
            let help = "add `\"additionalProperties\": false`";
            return Err(self.outside(keywords.schema, "strict mode needs `additionalProperties` to be `false`", help));
        }
        let required = keywords.get(Keyword::Required).into_iter().flat_map(Value::items);
        let required: HashSet<&str> = required.filter_map(Value::as_str).collect();
        let mut properties = keywords.get(Keyword::Properties).into_iter().flat_map(Value::members);
        properties.find(|(name, _)| !required.contains(name)).map_or(Ok(()), |(name, schema)| {
            let message = format!("strict mode needs every key to be required, and {name:?} is not");
            Err(self.outside(schema, &message, "add it to `required`, and allow `null` where it has no value"))
        })
    }

    fn outside(&self, place: Value<'a>, message: &str, help: &str) -> Diagnostic {
        self.documents.place(Diagnostic::new(Kind::Unsupported, message).with_help(help), place.id())
    }
}
