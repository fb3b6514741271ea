//! JSON Schema, in three layers.
//!
//! 1. [`resolve`] reads the documents and finds what each reference names.
//! 2. [`algebra`] turns a schema into a union of typed shapes, on demand. [`keywords`] says what each keyword means there.
//! 3. [`lower`](mod@lower) spells the shapes as rules.
//!
//! All negation happens in the algebra, on values. Lowering may then leave out spellings freely and stay sound.

mod algebra;
mod keywords;
mod lower;
mod resolve;

use maskwright_ir::RuleId;
pub use maskwright_options::{Draft, ExtraKeys, Formats, JsonSchemaOptions, KeyOrder, Whitespace};

use self::algebra::Algebra;
use self::resolve::Documents;
use crate::{Context, Diagnostic, Kind};

/// Lowers the schema in `source`.
pub fn lower(source: &str, options: &JsonSchemaOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let documents = Documents::read(source, options, &context.library, context.budget)?;
    let mut algebra = Algebra::new(&documents, options, context.budget);
    let rule = lower::lower(&mut algebra, context)?;
    for warning in algebra.warnings().iter().cloned() {
        if options.exact && warning.kind == Kind::Narrowed {
            return Err(Diagnostic { kind: Kind::Unsupported, ..warning });
        }
        context.warnings.push(warning);
    }
    Ok(rule)
}
