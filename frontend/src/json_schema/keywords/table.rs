//! The keywords that assert something, and the draft in which each first appears.

use crate::json::{NodeId, Value};
use crate::json_schema::Draft;
use crate::json_schema::resolve::{Documents, Scope};

macro_rules! keywords {
    ($($draft:ident: $($variant:ident $name:literal),+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($($variant),+),+ }

        impl Keyword {
            const COUNT: usize = [$($($name),+),+].len();

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($($name => Some(Self::$variant),)+)+
                    _ => None,
                }
            }

            pub fn first_draft(self) -> Draft {
                match self { $($(Self::$variant)|+ => Draft::$draft,)+ }
            }
        }
    };
}

keywords! {
    Draft4: Ref "$ref", AllOf "allOf", AnyOf "anyOf", OneOf "oneOf", Not "not", Type "type", Enum "enum",
        Minimum "minimum", Maximum "maximum", ExclusiveMinimum "exclusiveMinimum", ExclusiveMaximum "exclusiveMaximum",
        MultipleOf "multipleOf", MinLength "minLength", MaxLength "maxLength", Pattern "pattern", Format "format",
        Items "items", AdditionalItems "additionalItems", MinItems "minItems", MaxItems "maxItems",
        UniqueItems "uniqueItems", Properties "properties", PatternProperties "patternProperties",
        AdditionalProperties "additionalProperties", Required "required", MinProperties "minProperties",
        MaxProperties "maxProperties", Dependencies "dependencies", Nullable "nullable";
    Draft6: Const "const", Contains "contains", PropertyNames "propertyNames";
    Draft7: If "if", Then "then", Else "else";
    Draft2019: RecursiveRef "$recursiveRef", DependentRequired "dependentRequired",
        DependentSchemas "dependentSchemas", MinContains "minContains", MaxContains "maxContains",
        UnevaluatedItems "unevaluatedItems", UnevaluatedProperties "unevaluatedProperties";
    Draft2020: DynamicRef "$dynamicRef", PrefixItems "prefixItems";
}

/// The keywords of one schema that count in its draft.
pub struct Keywords<'a> {
    documents: &'a Documents,
    pub schema: Value<'a>,
    pub scope: Scope,
    pub draft: Option<Draft>,
    values: [Option<NodeId>; Keyword::COUNT],
    /// The keywords that its draft ignores, each with the reason.
    pub ignored: Vec<(Value<'a>, &'static str)>,
}

impl<'a> Keywords<'a> {
    pub fn of(schema: Value<'a>, scope: Scope, documents: &'a Documents) -> Self {
        let draft = documents.draft_of(schema.id());
        let mut keywords = Self { documents, schema, scope, draft, values: [None; _], ignored: Vec::new() };
        let reference_hides_siblings =
            draft.is_some_and(|draft| draft <= Draft::Draft7) && schema.get("$ref").is_some();
        for (name, value) in schema.members() {
            let Some(keyword) = Keyword::named(name) else { continue };
            if draft.is_some_and(|draft| draft < keyword.first_draft()) {
                keywords.ignored.push((value, "this schema's draft does not have it"));
            } else if reference_hides_siblings && keyword != Keyword::Ref {
                keywords.ignored.push((value, "up to draft 7, keywords beside `$ref` do not count"));
            } else {
                keywords.values[keyword as usize] = Some(value.id());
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

    /// The keywords, in document order.
    pub fn iter(&self) -> impl Iterator<Item = (Keyword, Value<'a>)> {
        let members = self.schema.members().filter_map(|(name, value)| Some((Keyword::named(name)?, value)));
        members.filter(|&(keyword, _)| self.has_any(&[keyword]))
    }
}
