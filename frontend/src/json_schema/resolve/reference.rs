//! What a reference names: by pointer, by anchor, or in the dynamic scope.

use foldhash::HashMap;
use maskwright_ir::{Budget, Interner};

use super::Documents;
use super::shelf::{join, percent_decode};
use crate::Diagnostic;
use crate::json::{NodeId, Value, pointer};
use crate::json_schema::table::Keyword;

/// Objects with more members than this are indexed, so that following n references into `$defs` is not quadratic.
const FEW_MEMBERS: usize = 24;

/// The outermost dynamic anchor of each name on the way to a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(Option<u32>);

impl Scope {
    pub const EMPTY: Self = Self(None);
}

pub struct Resolver<'a> {
    documents: &'a Documents,
    budget: &'a Budget,
    members: HashMap<NodeId, HashMap<&'a str, Value<'a>>>,
    scopes: Interner<Vec<(&'a str, NodeId)>>,
}

impl<'a> Resolver<'a> {
    pub fn new(documents: &'a Documents, budget: &'a Budget) -> Self {
        Self { documents, budget, members: HashMap::default(), scopes: Interner::default() }
    }

    fn anchors(&self, scope: Scope) -> &[(&'a str, NodeId)] {
        scope.0.map_or(&[], |index| &self.scopes.values()[index as usize])
    }

    /// `scope`, after entering `resource`.
    pub fn enter(&mut self, scope: Scope, resource: usize) -> Result<Scope, Diagnostic> {
        let declared = &self.documents.resources[resource].dynamic_anchors;
        if declared.is_empty() {
            return Ok(scope);
        }
        let mut anchors = self.anchors(scope).to_vec();
        self.budget.spend(50 + 20 * (anchors.len() + declared.len()))?;
        anchors.extend(declared.iter().map(|(name, node)| (name.as_str(), *node)));
        anchors.sort_by_key(|anchor| anchor.0);
        anchors.dedup_by_key(|anchor| anchor.0);
        Ok(Scope(Some(self.scopes.intern(anchors))))
    }

    /// The schema that the value of a `$ref` names.
    pub fn resolve(&mut self, reference: Value<'a>) -> Result<Value<'a>, Diagnostic> {
        let documents = self.documents;
        let text = reference.as_str().ok_or_else(|| documents.invalid(reference, "a reference must be a string"))?;
        let nothing = || documents.invalid(reference, format!("the reference {text:?} names nothing"));
        let (path, fragment) = text.split_once('#').unwrap_or((text, ""));
        let mut resource = documents.resource_of(reference.id());
        if !path.is_empty() {
            let uri = join(&documents.resources[resource].base, path).ok_or_else(nothing)?;
            resource = documents.by_uri.get(&uri).ok_or_else(nothing)?.clone().map_err(|error| {
                if error.place.document.is_some() { error } else { documents.place(error, reference.id()) }
            })?;
        }

        let fragment = percent_decode(fragment);
        if !fragment.is_empty() && !fragment.starts_with('/') {
            let anchor = documents.anchors.get(&(resource, fragment.into_owned()));
            return anchor.map(|&node| documents.value(node)).ok_or_else(nothing);
        }
        let mut value = documents.value(documents.resources[resource].root);
        for step in fragment.split('/').skip(1) {
            self.budget.spend(if value.is_array() { value.count() } else { FEW_MEMBERS })?;
            value = self.child(value, step).ok_or_else(nothing)?;
        }
        Ok(value)
    }

    /// The schema that a reference of any kind names.
    pub fn target(&mut self, keyword: Keyword, reference: Value<'a>, scope: Scope) -> Result<Value<'a>, Diagnostic> {
        let target = self.resolve(reference)?;
        if keyword == Keyword::Ref {
            return Ok(target);
        }
        let name = reference.as_str().and_then(|text| text.split_once('#')).map_or("", |(_, fragment)| fragment);
        let is_dynamic = match name {
            "" => target.get("$recursiveAnchor").and_then(Value::as_bool) == Some(true),
            _ => target.get("$dynamicAnchor").and_then(Value::as_str) == Some(name),
        };
        let outermost = self.anchors(scope).iter().find(|anchor| is_dynamic && anchor.0 == name);
        Ok(outermost.map_or(target, |anchor| self.documents.value(anchor.1)))
    }

    fn child(&mut self, parent: Value<'a>, step: &str) -> Option<Value<'a>> {
        if parent.is_array() {
            return parent.items().nth(step.parse().ok()?);
        }
        let key = pointer::key_of(step);
        if parent.count() <= FEW_MEMBERS {
            return parent.get(&key);
        }
        self.members.entry(parent.id()).or_insert_with(|| parent.members().collect()).get(&*key).copied()
    }
}
