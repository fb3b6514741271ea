//! The grammars that the caller gives for some strings, by the schemas that their pointers name.

use std::collections::BTreeMap;

use maskwright_ir::Module;

use super::resolve::Documents;
use crate::json::{NodeId, Value};
use crate::{Diagnostic, Kind};

/// A grammar for the strings of one schema.
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    /// The JSON pointer of the schema.
    pub pointer: &'a str,
    /// The grammar, in final form.
    pub module: &'a Module,
}

/// A content is known by the node of its schema.
#[derive(Default)]
pub(super) struct Contents<'a>(BTreeMap<NodeId, &'a Module>);

impl<'a> Contents<'a> {
    pub fn find(contents: &[Content<'a>], documents: &Documents) -> Result<Self, Diagnostic> {
        let mut found = BTreeMap::new();
        for &Content { pointer, module } in contents {
            let path = pointer.strip_prefix('#').unwrap_or(pointer);
            let schema = documents.root().at(path).ok_or_else(|| missing(path, documents))?;
            if found.insert(schema.id(), module).is_some() {
                return Err(documents.invalid(schema, "`strings` gives this schema two grammars"));
            }
        }
        Ok(Self(found))
    }

    pub fn has(&self, schema: NodeId) -> bool {
        self.0.contains_key(&schema)
    }

    /// Whether `schema` or a schema inside it has a content, so that another of the same text means something else.
    pub fn lie_in(&self, schema: Value<'_>) -> bool {
        self.0.range(schema.id()..).next().is_some_and(|(&first, _)| schema.encloses(first))
    }

    pub fn module(&self, content: NodeId) -> &'a Module {
        self.0[&content]
    }

    pub fn schemas(&self) -> impl Iterator<Item = NodeId> {
        self.0.keys().copied()
    }
}

/// The error is placed at the last schema that the pointer reaches.
fn missing(pointer: &str, documents: &Documents) -> Diagnostic {
    let root = documents.root();
    let reached = |(end, _)| Some((root.at(&pointer[..end])?, &pointer[end..]));
    let (last, rest) = pointer.match_indices('/').map_while(reached).last().unwrap_or((root, pointer));
    let help = match last.get("$ref").and_then(Value::as_str).and_then(|target| target.strip_prefix('#')) {
        Some(target) => format!("a pointer does not follow `$ref`: write {:?}", format!("{target}{rest}")),
        None => "a pointer leads through the schema and not through the output, as in \"/properties/quote\"".into(),
    };
    let error = Diagnostic::new(Kind::Invalid, format!("`strings` has the pointer {pointer:?}, which names nothing"));
    documents.place(error.with_help(help), last.id())
}
