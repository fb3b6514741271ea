//! The documents of one schema: their base URIs, anchors and drafts. Nothing is fetched.

mod keywords;
mod metaschema;
mod reference;

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
pub(super) use keywords::{Keywords, tuple};
use maskwright_ir::Budget;
pub(super) use reference::{Resolver, Scope};
use url::Url;

use super::table::Keyword;
use super::{Draft, JsonSchemaOptions};
use crate::json::{Json, NodeId, Value};
use crate::{Diagnostic, Kind, Library, Location};

/// The base of a schema without an absolute `$id`. It lies deep, so that `../` survives being joined to it.
static NOWHERE: LazyLock<Url> = LazyLock::new(|| {
    let folders: String = (0..32).map(|depth| format!("{depth}/")).collect();
    Url::parse(&format!("maskwright:/{folders}")).expect("the URI is well formed")
});

/// A schema with a base URI of its own.
struct Resource {
    root: NodeId,
    /// The resource around it.
    parent: Option<usize>,
    base: Cow<'static, Url>,
    /// `None` is 2020-12 with the older spellings understood.
    draft: Option<Draft>,
    /// `$recursiveAnchor` has the empty name.
    dynamic_anchors: Vec<(String, NodeId)>,
}

/// The schema and every document that it refers to, directly or not.
#[derive(Default)]
pub(super) struct Documents {
    json: Json,
    /// The name of each document but the first.
    names: Vec<String>,
    /// In the order of their roots.
    resources: Vec<Resource>,
    /// A document that cannot be had is an error only once a reference to it is followed.
    by_uri: HashMap<Url, Result<usize, Diagnostic>>,
    anchors: HashMap<(usize, String), NodeId>,
    has_dynamic_anchors: bool,
}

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
    pub fn read(
        source: &str,
        options: &JsonSchemaOptions,
        library: &Library,
        budget: &Budget,
    ) -> Result<Self, Diagnostic> {
        let mut documents = Self::default();
        let root = documents.json.read(source, budget)?;
        let draft = options.draft.or_else(|| declared_draft(documents.json.value(root)));
        let mut wanted = Vec::new();
        documents.scan(root, Cow::Borrowed(&NOWHERE), draft, &mut wanted, budget)?;

        let mut given: HashMap<Url, &str> = HashMap::default();
        if !wanted.is_empty() {
            given.extend(library.given.iter().filter_map(|(uri, text)| Some((join(&NOWHERE, uri)?, &**text))));
        }
        while let Some((uri, draft)) = wanted.pop() {
            if documents.by_uri.contains_key(&uri) {
                continue;
            }
            let name = display(&uri);
            let text = given.get(&uri).map(|&text| Cow::Borrowed(text));
            let text = text.or_else(|| metaschema::text(&name).map(Cow::Owned)).map(Ok);
            let text = text.or_else(|| Some(library.resolve(&name)?.map(|text| Cow::Owned(text.to_string()))));
            match documents.add(&name, text, budget) {
                Ok(root) => {
                    documents.by_uri.insert(uri.clone(), Ok(documents.resources.len()));
                    let draft = declared_draft(documents.json.value(root)).or(draft);
                    documents.scan(root, Cow::Owned(uri), draft, &mut wanted, budget)?;
                }
                Err(error) if matches!(error.kind, Kind::Limit(_)) => return Err(error),
                Err(error) => _ = documents.by_uri.insert(uri, Err(error)),
            }
        }
        Ok(documents)
    }

    fn add(
        &mut self,
        name: &str,
        text: Option<Result<Cow<'_, str>, String>>,
        budget: &Budget,
    ) -> Result<NodeId, Diagnostic> {
        budget.spend(1_000)?;
        let text = text.unwrap_or_else(|| Err("it was not given".to_owned())).map_err(|cause| {
            Diagnostic::new(Kind::Invalid, format!("`$ref` names the document {name:?}, but {cause}"))
                .with_help("nothing is fetched: pass the document in `documents`")
        })?;
        let root = self.json.read(&text, budget).map_err(|mut error| {
            error.place.document = Some(name.to_owned());
            error
        })?;
        self.names.push(name.to_owned());
        Ok(root)
    }

    /// Records the resources and anchors of one document, and adds the documents that it names to `wanted`.
    fn scan(
        &mut self,
        root: NodeId,
        base: Cow<'static, Url>,
        draft: Option<Draft>,
        wanted: &mut Vec<(Url, Option<Draft>)>,
        budget: &Budget,
    ) -> Result<(), Diagnostic> {
        let Self { json, resources, by_uri, anchors, .. } = self;
        let mut pending = vec![(json.value(root), Position::Schema, resources.len())];
        resources.push(Resource { root, parent: None, base, draft, dynamic_anchors: Vec::new() });
        while let Some((value, position, mut resource)) = pending.pop() {
            let first_child = pending.len();
            let identifier = (position == Position::Schema).then(|| identifier(value, resources[resource].draft));
            if let Some(identifier) = identifier.flatten() {
                budget.spend(200 + resources[resource].base.as_str().len())?;
                let (path, anchor) = identifier.split_once('#').unwrap_or((identifier, ""));
                if let Some(base) = join(&resources[resource].base, path).filter(|_| !path.is_empty()) {
                    if value.id() != root {
                        let (parent, draft) = (Some(resource), declared_draft(value).or(resources[resource].draft));
                        let (root, base) = (value.id(), Cow::Borrowed(&*NOWHERE));
                        resource = resources.len();
                        resources.push(Resource { root, parent, base, draft, dynamic_anchors: Vec::new() });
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
                        wanted.extend(join(&current.base, reference).map(|uri| (uri, current.draft)));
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
                    _ => continue,
                }
                self.has_dynamic_anchors |= !current.dynamic_anchors.is_empty();
            }
            // Document order keeps the resources sorted.
            pending[first_child..].reverse();
        }
        Ok(())
    }

    /// The schema that was given.
    pub fn root(&self) -> Value<'_> {
        self.value(self.resources[0].root)
    }

    pub fn value(&self, node: NodeId) -> Value<'_> {
        self.json.value(node)
    }

    /// The innermost resource around `node`.
    pub fn resource_of(&self, node: NodeId) -> usize {
        let mut index = self.resources.partition_point(|resource| resource.root <= node) - 1;
        while let Some(parent) = self.resources[index].parent
            && !self.value(self.resources[index].root).encloses(node)
        {
            index = parent;
        }
        index
    }

    /// The draft that `node` is written in, if one was named.
    pub fn draft_of(&self, node: NodeId) -> Option<Draft> {
        self.resources[self.resource_of(node)].draft
    }

    /// The name of the document that holds `value`, unless that is the first.
    pub fn name_of(&self, value: Value<'_>) -> Option<&str> {
        value.document().checked_sub(1).map(|index| &*self.names[index])
    }

    /// `diagnostic`, pointing at `node`.
    pub fn place(&self, diagnostic: Diagnostic, node: NodeId) -> Diagnostic {
        let value = self.value(node);
        let document = self.name_of(value).map(str::to_owned);
        let place = Location { document, span: Some(value.span()), pointer: Some(value.pointer()) };
        Diagnostic { place: Box::new(place), ..diagnostic }
    }

    /// The refusal of a malformed `value`.
    pub fn invalid(&self, value: Value<'_>, message: impl Into<String>) -> Diagnostic {
        self.place(Diagnostic::new(Kind::Invalid, message), value.id())
    }

    /// Refuses the keyword with this `value` unless it `is_well_formed`.
    pub fn expect(&self, value: Value<'_>, is_well_formed: bool, what: &str) -> Result<(), Diagnostic> {
        let name = || value.key().and_then(Value::as_str).unwrap_or("this");
        if is_well_formed { Ok(()) } else { Err(self.invalid(value, format!("`{}` must be {what}", name()))) }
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

fn declared_draft(schema: Value<'_>) -> Option<Draft> {
    metaschema::draft(schema.get("$schema")?.as_str()?)
}

/// The document that `reference` names from `base`.
fn join(base: &Url, reference: &str) -> Option<Url> {
    let mut uri = base.join(reference).ok()?;
    uri.set_fragment(None);
    Some(uri)
}

/// `uri` as the user would write it.
fn display(uri: &Url) -> String {
    let relative = (uri.scheme() == NOWHERE.scheme()).then(|| NOWHERE.make_relative(uri)).flatten();
    relative.map_or_else(|| uri.to_string(), |path| reference::percent_decode(&path).into_owned())
}
