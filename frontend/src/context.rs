//! What every frontend writes into.

use maskwright_ir::{Budget, ModuleBuilder};

use crate::{Diagnostic, Library, Lists, Parts};

/// One compile: the module so far, its budget and its warnings. Constraints compose by sharing a context.
#[derive(Debug)]
pub struct Context<'a> {
    /// The rules so far.
    pub module: ModuleBuilder,
    /// The meter of this compile.
    pub budget: &'a Budget,
    /// The other documents that the source may name.
    pub library: Library,
    /// What was compiled apart. Without it, nothing is.
    pub parts: Option<Parts>,
    /// The lists of the schema that is compiled, where they are kept apart.
    pub lists: Option<Lists>,
    /// What was narrowed, or is only an annotation.
    pub warnings: Vec<Diagnostic>,
    /// The tokens that a grammar keeps out by their ids, as pairs of a first id and one past the last. The rules do that
    /// only for special tokens.
    pub negated_ids: Vec<(u32, u32)>,
    /// Whether the rules will be escaped as the content of a JSON string, so that no effect may read the output back.
    pub is_in_string: bool,
}

impl<'a> Context<'a> {
    /// An empty context.
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            module: ModuleBuilder::default(),
            budget,
            library: Library::default(),
            parts: None,
            is_in_string: false,
            lists: None,
            warnings: Vec::new(),
            negated_ids: Vec::new(),
        }
    }
}
