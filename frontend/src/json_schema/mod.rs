//! JSON Schema, in three layers.
//!
//! 1. [`resolve`] reads the documents and finds what each reference names.
//! 2. [`algebra`] turns a schema into a union of typed shapes, on demand. [`keywords`] says what each keyword means there.
//! 3. [`lower`](mod@lower) spells the shapes as rules.
//!
//! [`table`] lists the keywords for all of them, and an [`Outline`] shows the first layer's reading to `describe` and `lint`.
//!
//! All negation happens in the algebra, on values. Lowering may then leave out spellings freely and stay sound.

mod algebra;
mod contents;
mod keywords;
mod lower;
mod outline;
mod resolve;
mod table;

use maskwright_ir::RuleId;
pub use maskwright_options::{Draft, ExtraKeys, Formats, JsonSchemaOptions, KeyOrder, Whitespace};

pub use self::contents::Content;
use self::contents::Contents;
pub use self::keywords::SCHEMA_KEYS;
pub use self::lower::{Writing, list};
pub use self::outline::{Outline, Property, Schema};
use self::resolve::Documents;
pub use self::table::{Binds, Keyword};
use crate::{Context, Diagnostic, Kind};

/// Lowers the schema in `source`.
pub fn lower(source: &str, options: &JsonSchemaOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    lower_with(source, options, &[], &Writing::default(), context)
}

/// Like [`lower`](fn@lower), with grammars for some of its strings, and a way to write its values.
pub fn lower_with(
    source: &str,
    options: &JsonSchemaOptions,
    contents: &[Content<'_>],
    writing: &Writing,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let documents = Documents::read(source, options, &context.library, context.budget)?;
    let (mut algebra, root) =
        keywords::read(&documents, Contents::find(contents, &documents)?, options, context.budget)?;
    algebra.lists = context.lists.take_if(|lists| lists.are_of(source)).unwrap_or_default();
    let rule = lower::lower(&mut algebra, root, writing, context)?;
    if !algebra.lists.is_empty() {
        context.lists = Some(std::mem::take(&mut algebra.lists));
    }
    for warning in algebra.warnings().iter().cloned() {
        if options.exact && warning.kind == Kind::Narrowed {
            return Err(Diagnostic { kind: Kind::Unsupported, ..warning });
        }
        context.warnings.push(warning);
    }
    Ok(rule)
}
