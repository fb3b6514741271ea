//! The keywords of one schema that count in its draft. The masks and the outline both read a schema through this.

use super::{Documents, Scope};
use crate::json::{NodeId, Value};
use crate::json_schema::Draft;
use crate::json_schema::table::{Binds, Keyword, Part};

pub struct Keywords<'a> {
    documents: &'a Documents,
    pub schema: Value<'a>,
    pub scope: Scope,
    pub draft: Option<Draft>,
    values: [Option<NodeId>; Keyword::ALL.len()],
    /// One bit for each [`Binds`] among them.
    families: u8,
    /// The keywords that its draft ignores, each with the reason.
    pub ignored: Vec<(Value<'a>, &'static str)>,
}

impl<'a> Keywords<'a> {
    pub fn of(schema: Value<'a>, scope: Scope, documents: &'a Documents) -> Self {
        let dialect = documents.dialect_of(schema.id());
        let draft = dialect.draft;
        let mut keywords =
            Self { documents, schema, scope, draft, values: [None; _], families: 0, ignored: Vec::new() };
        let reference_hides_siblings =
            draft.is_some_and(|draft| draft <= Draft::Draft7) && schema.get("$ref").is_some();
        for (name, value) in schema.members() {
            let Some(keyword) = Keyword::named(name) else { continue };
            let reason_to_ignore = match draft {
                _ if !keyword.asserts() => None,
                Some(draft) if !keyword.is_in(draft) && !keyword.is_retired_in(draft) => {
                    Some("this schema's draft does not have it")
                }
                _ if !dialect.has_vocabulary_of(keyword) => Some("its metaschema does not use that vocabulary"),
                _ if reference_hides_siblings && keyword != Keyword::Ref => {
                    Some("up to draft 7, keywords beside `$ref` do not count")
                }
                Some(_) if keyword == Keyword::Nullable && value.as_bool() == Some(true) => Some("no draft has it"),
                _ => None,
            };
            if let Some(reason) = reason_to_ignore {
                keywords.ignored.push((value, reason));
            } else {
                keywords.values[keyword as usize] = Some(value.id());
                keywords.families |= 1 << keyword.binds() as u8;
            }
        }
        keywords
    }

    pub fn get(&self, keyword: Keyword) -> Option<Value<'a>> {
        self.values[keyword as usize].map(|node| self.documents.value(node))
    }

    pub fn has_any(&self, keywords: &[Keyword]) -> bool {
        keywords.iter().any(|&keyword| self.values[keyword as usize].is_some())
    }

    /// Whether one of them is of `family`.
    pub fn bind(&self, family: Binds) -> bool {
        self.families >> family as u8 & 1 != 0
    }

    /// Whether `keyword` is there, and `true`.
    pub fn is_set(&self, keyword: Keyword) -> bool {
        self.get(keyword).and_then(Value::as_bool) == Some(true)
    }

    /// Whether the standard gives `keyword` its meaning here. One that it has retired, or never had, is still enforced,
    /// but a validator may ignore it.
    pub fn is_standard(&self, keyword: Keyword) -> bool {
        keyword.part() != Part::Extension && keyword.is_in(self.draft.unwrap_or(Draft::Draft2020))
    }

    /// The keywords, in document order.
    pub fn iter(&self) -> impl Iterator<Item = (Keyword, Value<'a>)> {
        let members = self.schema.members().filter_map(|(name, value)| Some((Keyword::named(name)?, value)));
        members.filter(|&(keyword, _)| self.has_any(&[keyword]))
    }
}

/// The list of the schemas of a tuple's first items, and the keyword for the other items, in the old spelling or the new.
pub fn tuple<'a>(get: impl Fn(Keyword) -> Option<Value<'a>>) -> (Option<Value<'a>>, Keyword) {
    match (get(Keyword::PrefixItems), get(Keyword::Items)) {
        (None, Some(items)) if items.is_array() => (Some(items), Keyword::AdditionalItems),
        (prefix, _) => (prefix, Keyword::Items),
    }
}

/// The string that names the key which `discriminator` requires.
///
/// OpenAPI 3 has it in an object. Swagger 2 has it bare, and many schemas keep that as a mere label, so it counts only
/// beside a union.
pub fn tag<'a>(get: impl Fn(Keyword) -> Option<Value<'a>>) -> Option<Value<'a>> {
    let discriminator = get(Keyword::Discriminator)?;
    let bare = get(Keyword::OneOf).or(get(Keyword::AnyOf)).map(|_| discriminator);
    discriminator.get("propertyName").or(bare).filter(|name| name.as_str().is_some())
}
