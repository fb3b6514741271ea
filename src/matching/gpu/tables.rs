//! The tables that a row runs.

use std::sync::Arc;

use maskwright_backend_cpu::{Machine, Tables};

use super::error::GpuError;
use crate::{Grammar, Vocabulary};

/// A device reads each token as its bytes. So a grammar is refused if those could begin it, in a token that decodes to
/// something else there.
pub(super) fn tables_for<'a>(grammar: &'a Grammar, vocabulary: &Vocabulary) -> Result<&'a Arc<Tables>, GpuError> {
    let tables = vocabulary.tables_for(grammar);
    let mut machine = Machine::new(Arc::clone(tables));
    match vocabulary.irregular_starts().iter().find(|start| machine.allows(vocabulary.inner().spelling(start.0))) {
        None => Ok(tables),
        Some((token, _)) => Err(GpuError::Unsupported(format!(
            "token {token} could begin the output, where the decoder reads it otherwise, so this grammar runs only on \
             the CPU or with `Vocabulary::continuing`"
        ))),
    }
}
