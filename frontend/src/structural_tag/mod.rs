//! XGrammar's structural tags: free text, fixed text and other constraints, put together in JSON.

mod embedded;
mod format;
mod read;
mod write;

use maskwright_ir::RuleId;
use maskwright_options::JsonSchemaOptions;

use crate::json::Json;
use crate::{Context, Diagnostic};

/// Lowers the structural tag in `source`. `options` serve each schema in it.
pub fn lower(source: &str, options: &JsonSchemaOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    context.budget.check_source(source.len())?;
    let mut json = Json::default();
    let root = json.read(source, context.budget)?;
    let format = read::read(json.value(root), &mut context.warnings)?;
    write::rule(&format, options, context)
}
