//! The outline of a schema, which the frontend reads from the source that every grammar carries, a loaded one too.

use maskwright_frontend::Library;
use maskwright_frontend::json_schema::Outline;
use maskwright_ir::{Budget, Limits};

use crate::{Constraint, JsonSchemaOptions};

/// `None` if the source no longer reads, as in a tampered file.
pub(super) fn outline(constraint: &Constraint, options: &JsonSchemaOptions) -> Option<Outline> {
    // The source has passed its limits once, and they may have been raised for it.
    let unlimited = Limits { source_bytes: usize::MAX, nesting: usize::MAX, work: u64::MAX, ..Limits::default() };
    let mut library = Library::default();
    library.given = constraint.documents().clone();
    Outline::read(constraint.text()?, options, &library, &Budget::new(unlimited, None)).ok()
}
