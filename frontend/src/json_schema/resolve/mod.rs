//! The documents of one schema: their base URIs, anchors and dialects. Nothing is fetched.

mod dialect;
mod keywords;
mod metaschema;
mod reference;
mod scan;
mod shelf;

use std::borrow::Cow;

use foldhash::HashMap;
pub(super) use keywords::{Keywords, tag, tuple};
use maskwright_ir::Budget;
pub(super) use reference::{Resolver, Scope};
use url::Url;

use self::dialect::SchemaDialect;
use self::shelf::{NOWHERE, Shelf, display};
use super::JsonSchemaOptions;
use super::table::Keyword;
use crate::json::{Json, NodeId, Value};
use crate::{Diagnostic, Kind, Library, Location};

/// A schema with a base URI of its own.
struct Resource {
    root: NodeId,
    /// The resource around it.
    parent: Option<usize>,
    base: Cow<'static, Url>,
    dialect: SchemaDialect,
    /// Why its dialect cannot be read. That is an error only once one of its schemas is.
    refusal: Option<Diagnostic>,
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
    /// Whether some resource has a dialect that is not plainly a draft.
    pub has_custom_dialects: bool,
}

impl Documents {
    pub fn read(
        source: &str,
        options: &JsonSchemaOptions,
        library: &Library,
        budget: &Budget,
    ) -> Result<Self, Diagnostic> {
        let (mut documents, shelf) = (Self::default(), Shelf::new(library));
        let root = documents.json.read(source, budget)?;
        let mut first = Resource::new(documents.json.value(root), SchemaDialect::default(), &shelf, budget)?;
        if options.draft.is_some() {
            (first.dialect.draft, first.refusal) = (options.draft, None);
        }
        let mut wanted = Vec::new();
        documents.scan(first, &mut wanted, &shelf, budget)?;
        while let Some((uri, inherited)) = wanted.pop() {
            if documents.by_uri.contains_key(&uri) {
                continue;
            }
            match documents.add(&uri, &shelf, budget) {
                Ok(root) => {
                    documents.by_uri.insert(uri.clone(), Ok(documents.resources.len()));
                    let resource = Resource::new(documents.json.value(root), inherited, &shelf, budget)?;
                    documents.scan(Resource { base: Cow::Owned(uri), ..resource }, &mut wanted, &shelf, budget)?;
                }
                Err(error) if matches!(error.kind, Kind::Limit(_)) => return Err(error),
                Err(error) => _ = documents.by_uri.insert(uri, Err(error)),
            }
        }
        let is_custom = |it: &Resource| it.refusal.is_some() || !it.dialect.has_vocabulary_of(Keyword::Type);
        documents.has_custom_dialects = documents.resources.iter().any(is_custom);
        Ok(documents)
    }

    fn add(&mut self, uri: &Url, shelf: &Shelf<'_>, budget: &Budget) -> Result<NodeId, Diagnostic> {
        budget.spend(1_000)?;
        let name = display(uri);
        let text = shelf.text(uri).map_err(|cause| {
            Diagnostic::new(Kind::Invalid, format!("`$ref` names the document {name:?}, but {cause}"))
                .with_help("nothing is fetched: pass the document in `documents`")
        })?;
        let root = self.json.read(&text, budget).map_err(|mut error| {
            error.place.document = Some(name.clone());
            error
        })?;
        self.names.push(name);
        Ok(root)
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

    /// The dialect that `node` is written in.
    pub fn dialect_of(&self, node: NodeId) -> SchemaDialect {
        self.resources[self.resource_of(node)].dialect
    }

    /// Refuses `schema` if it is written in a dialect that cannot be read.
    pub fn check_dialect(&self, schema: Value<'_>) -> Result<(), Diagnostic> {
        let Resource { root, refusal, .. } = &self.resources[self.resource_of(schema.id())];
        let place = || self.value(*root).get("$schema").map_or(*root, Value::id);
        refusal.clone().map_or(Ok(()), |refusal| Err(self.place(refusal, place())))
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
        if is_well_formed { Ok(()) } else { Err(self.malformed(value, what)) }
    }

    /// The value of a keyword that holds a string, which a refusal calls `what`.
    pub fn expect_text<'a>(&self, value: Value<'a>, what: &str) -> Result<&'a str, Diagnostic> {
        value.as_str().ok_or_else(|| self.malformed(value, what))
    }

    /// The value of a keyword that holds a boolean.
    pub fn expect_flag(&self, value: Value<'_>) -> Result<bool, Diagnostic> {
        value.as_bool().ok_or_else(|| self.malformed(value, "`true` or `false`"))
    }

    fn malformed(&self, value: Value<'_>, what: &str) -> Diagnostic {
        let name = value.key().and_then(Value::as_str).unwrap_or("this");
        self.invalid(value, format!("`{name}` must be {what}"))
    }
}

impl Resource {
    /// The resource at `root`, in the dialect that it names, or else in the `inherited` one.
    fn new(root: Value<'_>, inherited: SchemaDialect, shelf: &Shelf<'_>, budget: &Budget) -> Result<Self, Diagnostic> {
        let uri = root.get("$schema").and_then(Value::as_str);
        let (dialect, refusal) = match uri.map_or(Ok(inherited), |uri| SchemaDialect::named(uri, shelf, budget)) {
            Ok(dialect) => (dialect, None),
            Err(error) if matches!(error.kind, Kind::Limit(_)) => return Err(error),
            Err(refusal) => (inherited, Some(refusal)),
        };
        let base = Cow::Borrowed(&*NOWHERE);
        Ok(Self { root: root.id(), parent: None, base, dialect, refusal, dynamic_anchors: Vec::new() })
    }

    /// The resource at `root`, inside this one, which has the number `index`.
    fn inner(&self, index: usize, root: Value<'_>, shelf: &Shelf<'_>, budget: &Budget) -> Result<Self, Diagnostic> {
        let inner = Self::new(root, self.dialect, shelf, budget)?;
        let refusal = if root.get("$schema").is_some() { inner.refusal } else { self.refusal.clone() };
        Ok(Self { parent: Some(index), refusal, ..inner })
    }
}
