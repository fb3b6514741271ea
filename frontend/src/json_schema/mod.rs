//! JSON Schema.

mod options;

use maskwright_ir::RuleId;
pub use options::{Draft, ExtraKeys, Formats, KeyOrder, Load, Loader, Options, Whitespace};

use crate::json::Json;
use crate::{Context, Diagnostic, Kind};

/// Lowers the schema in `source`.
pub fn lower(source: &str, _options: &Options, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    Json::default().read(source, context.budget)?;
    Err(Diagnostic::new(Kind::Unsupported, "JSON Schema cannot be lowered yet"))
}
