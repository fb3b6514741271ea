//! A compiled constraint.

use std::fmt;
use std::sync::Arc;

use maskwright_backend_cpu::Tables;

use crate::{Constraint, Warning};

/// A compiled [`Constraint`]. It knows no vocabulary, so one grammar serves every model.
///
/// It is cheap to clone, and its clones share the masks that any of them has computed, on any thread.
///
/// ```
/// # #[cfg(feature = "compile")] {
/// use maskwright::Grammar;
///
/// let grammar = Grammar::choice(["attack", "flee"])?;
/// let loaded = Grammar::from_bytes(&grammar.to_bytes())?;
/// assert_eq!(loaded.constraint(), grammar.constraint());
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Grammar(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    tables: Arc<Tables>,
    constraint: Constraint,
    warnings: Vec<Warning>,
    /// The ids that it keeps out with `!<[...]>`, as pairs of a first id and one past the last.
    negated_ids: Vec<(u32, u32)>,
}

impl Grammar {
    pub(crate) fn new(tables: impl Into<Arc<Tables>>, constraint: Constraint, warnings: Vec<Warning>) -> Self {
        Self(Arc::new(Parts { tables: tables.into(), constraint, warnings, negated_ids: Vec::new() }))
    }

    pub(crate) fn with_negated_ids(self, negated_ids: &[(u32, u32)]) -> Self {
        if negated_ids == self.negated_ids() {
            return self;
        }
        Self(Arc::new(Parts { negated_ids: negated_ids.to_vec(), ..Arc::unwrap_or_clone(self.0) }))
    }

    pub(crate) fn negated_ids(&self) -> &[(u32, u32)] {
        &self.0.negated_ids
    }

    /// What it was compiled from.
    pub fn constraint(&self) -> &Constraint {
        &self.0.constraint
    }

    /// What was narrowed, what constrains nothing, and what nothing satisfies.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Whether no text at all satisfies it. Then its first mask is empty.
    pub fn is_unsatisfiable(&self) -> bool {
        self.0.tables.is_unsatisfiable()
    }

    /// About how much memory its tables, source and warnings take. Masks count toward the vocabulary's memo instead.
    pub fn size_in_bytes(&self) -> usize {
        let warnings = self.warnings().iter().map(|warning| size_of_val(&*warning.report) + warning.message().len());
        size_of_val(self.0.tables.words()) + self.constraint().size_in_bytes() + warnings.sum::<usize>()
    }

    pub(crate) fn tables(&self) -> &Arc<Tables> {
        &self.0.tables
    }
}

impl fmt::Debug for Grammar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Grammar");
        fields.field("kind", &self.constraint().kind()).field("warnings", &self.warnings()).finish_non_exhaustive()
    }
}
