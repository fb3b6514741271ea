//! One walk of a document, which finds its base URIs, its anchors and the documents that it names.

use std::borrow::Cow;

use maskwright_ir::Budget;
use url::Url;

use super::dialect::{self, SchemaDialect};
use super::shelf::{Shelf, join};
use super::{Documents, Resource};
use crate::Diagnostic;
use crate::json::Value;
use crate::json_schema::Draft;
use crate::json_schema::table::Keyword;

/// What the scan expects of a value.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// A schema, or a list of them.
    Schema,
    /// An object whose members are schemas.
    Schemas,
    /// Below an unknown keyword. A pointer may lead here, but an `$id` means nothing.
    Unknown,
}

impl Documents {
    /// Records the resources and anchors of one document, and adds the documents that it names to `wanted`.
    pub(super) fn scan(
        &mut self,
        document: Resource,
        wanted: &mut Vec<(Url, SchemaDialect)>,
        shelf: &Shelf<'_>,
        budget: &Budget,
    ) -> Result<(), Diagnostic> {
        let Self { json, resources, by_uri, anchors, .. } = self;
        let root = document.root;
        let mut pending = vec![(json.value(root), Position::Schema, resources.len())];
        resources.push(document);
        while let Some((value, position, mut resource)) = pending.pop() {
            let first_child = pending.len();
            let identifier =
                (position == Position::Schema).then(|| identifier(value, resources[resource].dialect.draft));
            if let Some(identifier) = identifier.flatten() {
                budget.spend(200 + resources[resource].base.as_str().len())?;
                let (path, anchor) = identifier.split_once('#').unwrap_or((identifier, ""));
                if let Some(base) = join(&resources[resource].base, path).filter(|_| !path.is_empty()) {
                    if value.id() != root {
                        let inner = resources[resource].inner(resource, value, shelf, budget)?;
                        resource = resources.len();
                        resources.push(inner);
                    }
                    by_uri.entry(base.clone()).or_insert(Ok(resource));
                    resources[resource].base = Cow::Owned(base);
                }
                if !anchor.is_empty() {
                    anchors.entry((resource, anchor.to_owned())).or_insert(value.id());
                }
            }

            pending.extend(value.items().filter(|item| item.count() > 0).map(|item| (item, position, resource)));
            for (key, member) in value.members() {
                if member.count() > 0 {
                    pending.extend(position.below(key).map(|position| (member, position, resource)));
                    continue;
                }
                let current = &mut resources[resource];
                match (key, member.as_str(), position) {
                    ("$ref" | "$dynamicRef", Some(reference), _) if !reference.starts_with('#') => {
                        budget.spend(200 + current.base.as_str().len())?;
                        wanted.extend(join(&current.base, reference).map(|uri| (uri, current.dialect)));
                    }
                    ("$anchor" | "$dynamicAnchor", Some(name), Position::Schema) => {
                        anchors.entry((resource, name.to_owned())).or_insert(value.id());
                        if key == "$dynamicAnchor" {
                            current.dynamic_anchors.push((name.to_owned(), value.id()));
                        }
                    }
                    ("$recursiveAnchor", ..) if member.as_bool() == Some(true) && value.id() == current.root => {
                        current.dynamic_anchors.push((String::new(), value.id()));
                    }
                    // The standard gives it no meaning here, but some validators do.
                    ("$schema", Some(uri), Position::Schema)
                        if value.id() != current.root && dialect::is_obsolete(uri) =>
                    {
                        let inner = current.inner(resource, value, shelf, budget)?;
                        resources.push(inner);
                    }
                    _ => {}
                }
            }
            // Document order keeps the resources sorted.
            pending[first_child..].reverse();
        }
        Ok(())
    }
}

impl Position {
    /// The position of the member `key`, unless it holds only data.
    fn below(self, key: &str) -> Option<Self> {
        match (self, Keyword::named(key).map(Keyword::holds)) {
            (Self::Schemas, _) => Some(Self::Schema),
            (Self::Unknown, _) | (_, None) => Some(Self::Unknown),
            (_, Some(holds)) if holds.has_named_schemas() => Some(Self::Schemas),
            (_, Some(holds)) if holds.has_schemas() => Some(Self::Schema),
            // Schemas in the wild keep definitions under names such as `title`, but not under those of listed values.
            _ if matches!(key, "enum" | "const" | "default" | "examples" | "type" | "required") => None,
            _ => Some(Self::Unknown),
        }
    }
}

/// The `$id` of a schema, in the spelling of its draft.
fn identifier(schema: Value<'_>, draft: Option<Draft>) -> Option<&str> {
    let is_root = schema.parent().is_none();
    let identifier = schema.members().find_map(|(key, value)| match (key, draft) {
        ("id", Some(Draft::Draft4)) => value.as_str(),
        // Where no draft is named, a nested `id` is far more often a label than a change of base.
        ("id", None) => value.as_str().filter(|identifier| is_root || identifier.starts_with('#')),
        ("$id", _) if draft != Some(Draft::Draft4) => value.as_str(),
        _ => None,
    })?;
    let is_hidden_by_reference = draft.is_some_and(|draft| draft <= Draft::Draft7) && schema.get("$ref").is_some();
    (is_root || !is_hidden_by_reference).then_some(identifier)
}
