//! The other documents that a source may name, with `$ref` or `%import`. Nothing is fetched.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// Texts by name: a URI without a fragment, or a path relative to the source, such as `../common/item.json`.
pub type Texts = BTreeMap<String, Arc<str>>;

/// The text of a document by its name, or why it cannot be had.
pub type Resolver = dyn Fn(&str) -> Result<String, String> + Send + Sync;

/// The documents that came with a source, and a way to ask for more.
#[derive(Default)]
pub struct Library {
    /// Those that came with the source.
    pub given: Texts,
    resolver: Option<Arc<Resolver>>,
    found: RefCell<Texts>,
}

impl Library {
    /// A library that has no documents yet.
    pub fn new(resolver: Option<Arc<Resolver>>) -> Self {
        Self { resolver, ..Self::default() }
    }

    /// What the resolver says to `name`, if there is a resolver. It is asked for no document twice.
    pub fn resolve(&self, name: &str) -> Option<Result<Arc<str>, String>> {
        if let Some(text) = self.found.borrow().get(name) {
            return Some(Ok(text.clone()));
        }
        let text = self.resolver.as_ref()?(name).map(Arc::<str>::from);
        Some(text.inspect(|text| _ = self.found.borrow_mut().insert(name.into(), text.clone())))
    }

    /// The text of a document that was given, or has been found.
    pub fn get(&self, name: &str) -> Option<Arc<str>> {
        self.given.get(name).cloned().or_else(|| self.found.borrow().get(name).cloned())
    }

    /// What the resolver found. A grammar keeps it, so that it can be compiled again without the resolver.
    pub fn into_found(self) -> Texts {
        self.found.into_inner()
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Library").field("given", &self.given.keys()).finish_non_exhaustive()
    }
}
