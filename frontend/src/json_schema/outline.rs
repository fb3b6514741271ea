//! The outline of a schema: what was written, with references resolved and without the keywords that do not count.
//!
//! It is made of the same [`Documents`] and [`Keywords`] as the masks, so what reads it cannot disagree with them. A
//! compile does not build it.

use foldhash::HashMap;
use maskwright_ir::Budget;
use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;

use super::resolve::{self, Documents, Keywords, Resolver, Scope};
use super::table::{Binds, Keyword};
use super::{JsonSchemaOptions, KeyOrder};
use crate::json::{NodeId, Value};
use crate::{Diagnostic, Library};

/// Every schema in a source, and those in other documents that it leads to.
pub struct Outline {
    documents: Documents,
    /// In the order written, so a schema comes after the one that holds it.
    entries: Vec<Entry>,
    key_order: KeyOrder,
}

struct Entry {
    node: NodeId,
    keywords: Vec<(Keyword, NodeId)>,
    holder: Option<(NodeId, Keyword)>,
    /// What its references name. One that names nothing is left out: no mask depends on it, or the compile had failed.
    targets: Vec<NodeId>,
    /// The key that a `discriminator` requires of it, as a branch of a union.
    tag: Option<NodeId>,
}

/// One schema of an [`Outline`].
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    outline: &'a Outline,
    index: usize,
}

/// A key that a schema lists.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each name is the documentation")]
pub struct Property<'a> {
    pub name: &'a str,
    pub schema: Schema<'a>,
    pub is_required: bool,
}

impl Outline {
    /// Reads the schema in `source`, in time that is linear in its length.
    pub fn read(
        source: &str,
        options: &JsonSchemaOptions,
        library: &Library,
        budget: &Budget,
    ) -> Result<Self, Diagnostic> {
        let documents = Documents::read(source, options, library, budget)?;
        let mut resolver = Resolver::new(&documents, budget);
        let mut entries: HashMap<NodeId, Entry> = HashMap::default();
        let mut pending = vec![(documents.root(), Scope::EMPTY, None)];
        while let Some((schema, scope, holder)) = pending.pop() {
            if let Some(known) = entries.get_mut(&schema.id()) {
                known.holder = known.holder.or(holder);
                continue;
            }
            let scope = resolver.enter(scope, documents.resource_of(schema.id()))?;
            let mut entry = Entry { node: schema.id(), keywords: Vec::new(), holder, targets: Vec::new(), tag: None };
            // A definition waits for the references to it, since they bring the scope of its dynamic references.
            let mut applied = Vec::new();
            for (keyword, value) in Keywords::of(schema, scope, &documents).iter() {
                entry.keywords.push((keyword, value.id()));
                let held = held_by(keyword, value).map(|held| (held, scope, Some((schema.id(), keyword))));
                if keyword.asserts() { &mut applied } else { &mut pending }.extend(held);
                if keyword.is_reference()
                    && let Ok(target) = resolver.target(keyword, value, scope)
                {
                    entry.targets.push(target.id());
                    applied.push((target, scope, None));
                }
            }
            pending.append(&mut applied);
            entries.insert(schema.id(), entry);
        }
        let mut entries: Vec<Entry> = entries.into_values().collect();
        entries.sort_unstable_by_key(|entry| entry.node);
        let mut outline = Self { documents, entries, key_order: options.key_order };
        for (index, tag) in outline.tagged_schemas() {
            outline.entries[index].tag = Some(tag);
        }
        Ok(outline)
    }

    /// The schemas with a `discriminator` and their branches, each with the name of its tag.
    fn tagged_schemas(&self) -> Vec<(usize, NodeId)> {
        let mut tagged = Vec::new();
        for union in self.schemas() {
            let Some(tag) = resolve::tag(|keyword| union.get(keyword)) else { continue };
            let branches = union.children(Keyword::OneOf).chain(union.children(Keyword::AnyOf));
            let schemas = branches.flat_map(|branch| branch.targets().chain([branch])).chain([union]);
            tagged.extend(schemas.map(|schema| (schema.index, tag.id())));
        }
        tagged
    }

    /// The schema that was given.
    pub fn root(&self) -> Schema<'_> {
        Schema { outline: self, index: 0 }
    }

    /// Every schema, in the order of [`Schema::index`].
    pub fn schemas(&self) -> impl ExactSizeIterator<Item = Schema<'_>> {
        (0..self.entries.len()).map(|index| Schema { outline: self, index })
    }

    /// For each schema, what `own` says of it, joined with the same for each of its `parts`, and so on down.
    ///
    /// Each schema is visited once, however many refer to it. A cycle is cut where the walk closes it.
    pub fn summarize<'a, T: Copy, Parts: Iterator<Item = Schema<'a>>>(
        &'a self,
        own: impl Fn(Schema<'a>) -> T,
        parts: impl Fn(Schema<'a>) -> Parts,
        join: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let edges = self.schemas().flat_map(|whole| parts(whole).map(move |part| (whole.index, part.index)));
        let graph = DiGraph::<(), (), usize>::from_edges(edges);
        let mut summaries: Vec<T> = self.schemas().map(own).collect();
        let mut walk = DfsPostOrder::empty(&graph);
        for start in graph.node_indices() {
            walk.move_to(start);
            while let Some(whole) = walk.next(&graph) {
                let of_parts = graph.neighbors(whole).map(|part| summaries[part.index()]);
                summaries[whole.index()] = of_parts.fold(summaries[whole.index()], &join);
            }
        }
        summaries
    }

    /// The name of the document that holds `value`, unless that is the source.
    pub fn document_of(&self, value: Value<'_>) -> Option<&str> {
        self.documents.name_of(value)
    }

    fn schema(&self, node: NodeId) -> Option<Schema<'_>> {
        let index = self.entries.binary_search_by_key(&node, |entry| entry.node).ok()?;
        Some(Schema { outline: self, index })
    }
}

/// The schemas in the value of `keyword`.
fn held_by(keyword: Keyword, value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let direct = keyword.holds().has_schemas().then(|| value.items().chain([value]));
    let named = keyword.holds().has_named_schemas().then(|| value.members().map(|member| member.1));
    let held = direct.into_iter().flatten().chain(named.into_iter().flatten());
    held.filter(|schema| schema.is_object() || schema.as_bool().is_some())
}

impl<'a> Schema<'a> {
    fn entry(self) -> &'a Entry {
        &self.outline.entries[self.index]
    }

    /// Its position in a side table. It is above that of its holder.
    pub fn index(self) -> usize {
        self.index
    }

    /// The object or the boolean that was written.
    pub fn value(self) -> Value<'a> {
        self.outline.documents.value(self.entry().node)
    }

    /// The value of `keyword`, if it is there and counts.
    pub fn get(self, keyword: Keyword) -> Option<Value<'a>> {
        let found = self.entry().keywords.iter().find(|known| known.0 == keyword);
        found.map(|&(_, node)| self.outline.documents.value(node))
    }

    /// The value of `keyword`, if it is a string.
    pub fn text(self, keyword: Keyword) -> Option<&'a str> {
        self.get(keyword)?.as_str()
    }

    /// The value of `keyword`, if it is a boolean.
    pub fn flag(self, keyword: Keyword) -> Option<bool> {
        self.get(keyword)?.as_bool()
    }

    /// The strings of a keyword that holds one or a list, such as `type` and `required`.
    pub fn names(self, keyword: Keyword) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(keyword).into_iter().flat_map(|value| value.items().chain([value])).filter_map(Value::as_str)
    }

    /// Whether it has a keyword of `family`.
    pub fn binds(self, family: Binds) -> bool {
        self.entry().keywords.iter().any(|known| known.0.binds() == family)
    }

    /// The schemas that `keyword` holds.
    pub fn children(self, keyword: Keyword) -> impl Iterator<Item = Self> + use<'a> {
        let held = self.get(keyword).into_iter().flat_map(move |value| held_by(keyword, value));
        held.filter_map(move |child| self.outline.schema(child.id()))
    }

    /// The key that it is written under.
    pub fn key(self) -> Option<&'a str> {
        self.value().key()?.as_str()
    }

    /// The schema that it is written in, and the keyword there.
    pub fn holder(self) -> Option<(Self, Keyword)> {
        let (node, keyword) = self.entry().holder?;
        Some((self.outline.schema(node)?, keyword))
    }

    /// What its references name.
    pub fn targets(self) -> impl Iterator<Item = Self> + use<'a> {
        self.entry().targets.iter().filter_map(move |&target| self.outline.schema(target))
    }

    /// The values of `const` or `enum` that `type` leaves.
    pub fn literals(self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let constant = self.get(Keyword::Const);
        let listed = self.get(Keyword::Enum).filter(|_| constant.is_none()).into_iter().flat_map(Value::items);
        constant.into_iter().chain(listed).filter(move |&literal| {
            let is_its_type = |name: &str| name.replace("integer", "number") == literal.type_name();
            self.get(Keyword::Type).is_none() || self.names(Keyword::Type).any(is_its_type)
        })
    }

    /// The schemas of a tuple's first items, and that of the other items.
    pub fn items(self) -> (Vec<Self>, Option<Self>) {
        let (prefix, rest) = resolve::tuple(|keyword| self.get(keyword));
        let prefix = prefix.into_iter().flat_map(Value::items).filter_map(|item| self.outline.schema(item.id()));
        (prefix.collect(), self.children(rest).next())
    }

    /// The members of `properties`, in the order in which they are generated.
    pub fn properties(self) -> Vec<Property<'a>> {
        let required: HashMap<&str, usize> = self.names(Keyword::Required).zip(0..).collect();
        let tag = self.entry().tag.and_then(|tag| self.outline.documents.value(tag).as_str());
        let property = |schema: Self| {
            let name = schema.key()?;
            Some(Property { name, schema, is_required: required.contains_key(name) || tag == Some(name) })
        };
        let mut properties: Vec<_> = self.children(Keyword::Properties).filter_map(property).collect();
        if self.outline.key_order == KeyOrder::Required {
            properties.sort_by_key(|property| required.get(property.name).copied().unwrap_or(usize::MAX));
        }
        properties
    }
}
