//! A schema and the documents that it refers to, as written.

use std::collections::HashMap;
use std::sync::Arc;

use maskwright_frontend::json::{Json, NodeId, Value};
use maskwright_ir::{Budget, Limits};

use crate::{Constraint, Place};

/// Keywords whose value is a schema or a list of schemas.
const APPLICATORS: [&str; 15] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
];

/// Keywords whose value maps names to schemas.
const MAPS: [&str; 6] = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

struct Document {
    name: Option<Arc<str>>,
    text: Arc<str>,
    root: NodeId,
}

pub(crate) struct Schemas {
    json: Json,
    /// The constraint's own source comes first.
    documents: Vec<Document>,
    /// From each schema that has a reference to its target.
    targets: HashMap<NodeId, NodeId>,
}

impl Schemas {
    /// `None` if the source is not JSON, which only a tampered file can cause.
    pub fn read(constraint: &Constraint) -> Option<Self> {
        // The source has passed its limits once, and they may have been raised for it.
        let unlimited = Limits { source_bytes: usize::MAX, nesting: usize::MAX, work: u64::MAX, ..Limits::default() };
        let budget = Budget::new(unlimited, None);
        let mut json = Json::default();
        let mut read = |name, text: &Arc<str>| {
            json.read(text, &budget).ok().map(|root| Document { name, text: text.clone(), root })
        };
        let mut documents = vec![read(constraint.name().cloned(), constraint.shared_text()?)?];
        documents.extend(constraint.documents().iter().filter_map(|(name, text)| read(Some(name[..].into()), text)));
        let mut schemas = Self { json, documents, targets: HashMap::new() };
        schemas.targets = schemas.resolve_references();
        Some(schemas)
    }

    pub fn root(&self) -> Value<'_> {
        self.json.value(self.documents[0].root)
    }

    /// The other documents, with their names.
    pub fn others(&self) -> impl Iterator<Item = (&str, &str)> {
        self.documents[1..].iter().map(|document| (document.name.as_deref().unwrap_or_default(), &*document.text))
    }

    /// Every schema object of every document, in the order written.
    pub fn all(&self) -> Vec<Value<'_>> {
        let mut all: Vec<_> = self.documents.iter().map(|document| self.json.value(document.root)).collect();
        let mut next = 0;
        while let Some(&schema) = all.get(next) {
            for (keyword, value) in schema.members() {
                if MAPS.contains(&keyword) {
                    all.extend(value.members().map(|member| member.1));
                } else if APPLICATORS.contains(&keyword) {
                    all.extend(value.items().chain([value]));
                }
            }
            next += 1;
        }
        all.retain(|schema| schema.is_object());
        all.sort_by_key(|schema| schema.id());
        all
    }

    /// What the reference in `schema` leads to.
    pub fn target(&self, schema: Value<'_>) -> Option<Value<'_>> {
        self.targets.get(&schema.id()).map(|&target| self.json.value(target))
    }

    /// The source text of `value`.
    pub fn text(&self, value: Value<'_>) -> &str {
        &self.document(value).text[value.span()]
    }

    /// The place of `value`, marked at its key if it has one.
    pub fn place(&self, value: Value<'_>) -> Place {
        let Document { name, text, .. } = self.document(value);
        Place::new(name.clone(), Some(text.clone()), Some(value.key().unwrap_or(value).span()), Some(value.pointer()))
    }

    fn document(&self, value: Value<'_>) -> &Document {
        &self.documents[self.documents.partition_point(|document| document.root <= value.id()) - 1]
    }

    /// Matches documents by their last path segment rather than by resolving URIs. That can mislead only a description
    /// or a lint, never a mask.
    fn resolve_references(&self) -> HashMap<NodeId, NodeId> {
        let file = |uri: &str| uri.trim_end_matches('#').rsplit('/').next().unwrap_or_default().to_owned();
        let all = self.all();
        let mut named = HashMap::new();
        for document in &self.documents {
            named.extend(document.name.as_deref().map(|name| (file(name), self.json.value(document.root))));
        }
        for &schema in &all {
            let text = |keyword| schema.get(keyword).and_then(Value::as_str);
            named.extend(text("$id").or(text("id")).map(|id| (file(id), schema)));
            named.extend(text("$anchor").or(text("$dynamicAnchor")).map(|anchor| (format!("#{anchor}"), schema)));
        }
        let mut resolved = HashMap::new();
        let target = |schema: Value<'_>| {
            let reference = reference(schema)?;
            let root = self.document(schema).root;
            let target = *resolved.entry((root, reference.to_owned())).or_insert_with(|| {
                let (uri, fragment) = reference.split_once('#').unwrap_or((reference, ""));
                let base = if uri.is_empty() { self.json.value(root) } else { *named.get(&file(uri))? };
                base.at(&fragment.replace("%20", " "))
                    .or_else(|| named.get(&format!("#{fragment}")).copied())
                    .map(Value::id)
            });
            Some((schema.id(), target?))
        };
        all.into_iter().filter_map(target).collect()
    }
}

pub(crate) fn reference(schema: Value<'_>) -> Option<&str> {
    ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().find_map(|keyword| schema.get(keyword)?.as_str())
}

/// The strings of a keyword that holds one or a list, such as `type` and `required`.
pub(crate) fn strings<'a>(schema: Value<'a>, keyword: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    schema.get(keyword).into_iter().flat_map(|value| value.items().chain([value])).filter_map(Value::as_str)
}

/// The items of a keyword that holds a list.
pub(crate) fn list<'a>(schema: Value<'a>, keyword: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
    schema.get(keyword).into_iter().flat_map(Value::items)
}

/// The members of `properties`, in the order in which they are generated.
pub(crate) fn properties<'a>(schema: Value<'a>, required_first: bool) -> Vec<Property<'a>> {
    let required: HashMap<&str, usize> = strings(schema, "required").zip(0..).collect();
    let members = schema.get("properties").into_iter().flat_map(Value::members);
    let mut properties: Vec<_> =
        members.map(|(name, schema)| Property { name, schema, is_required: required.contains_key(name) }).collect();
    if required_first {
        properties.sort_by_key(|property| required.get(property.name).copied().unwrap_or(usize::MAX));
    }
    properties
}

#[derive(Clone, Copy)]
pub(crate) struct Property<'a> {
    pub name: &'a str,
    pub schema: Value<'a>,
    pub is_required: bool,
}

pub(crate) fn puts_required_first(options: &crate::JsonSchemaOptions) -> bool {
    options.strict || options.key_order == crate::KeyOrder::Required
}
