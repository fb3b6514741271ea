//! The tables that a row runs, and the tokens that it reads.

use std::sync::Arc;

use maskwright_backend_cpu::{Machine, Tables};
use maskwright_backend_wgsl::Tokens;

use super::error::GpuError;
use crate::{Grammar, Vocabulary};

/// A device reads each token as its bytes. So a grammar is refused if those could begin it, in a token that decodes to
/// something else there.
pub(super) fn tables_for<'a>(grammar: &'a Grammar, vocabulary: &Vocabulary) -> Result<&'a Arc<Tables>, GpuError> {
    if vocabulary.negates_added_token(grammar)? {
        let message = "this grammar negates the id of an added token, so it runs only on the CPU or where that token is \
                       special";
        return Err(GpuError::Unsupported(message.to_owned()));
    }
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

/// Any row may come to run a grammar that names an added token, so a batch always has their aliases.
pub(super) fn tokens_of(vocabulary: &Vocabulary) -> Tokens {
    let index = Arc::clone(vocabulary.aliased(true));
    let owners = (vocabulary.size()..index.size()).map(|alias| vocabulary.token_of(alias as u32)).collect();
    Tokens { index, owners }
}
