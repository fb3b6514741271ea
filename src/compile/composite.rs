//! A composed constraint, from the rules of its parts.

use maskwright_frontend::{Context, Diagnostic, Kind, compose};
use maskwright_ir::RuleId;

use crate::constraint::compose::{Form, MAX_DEPTH, MAX_PARTS};

pub(super) fn lower(form: &Form, parts: &[RuleId], context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    context.budget.spend(100 * (1 + parts.len()))?;
    match form {
        Form::Sequence => Ok(compose::sequence(parts, context)),
        Form::Alternatives => Ok(compose::alternatives(parts, context)),
        &Form::Repeat { min, max } => compose::repeat(compose::sequence(parts, context), min, max, context),
        &Form::Limited(max_tokens) => compose::limited(compose::sequence(parts, context), max_tokens, context),
        Form::Marker(text) => compose::marker(text, context),
        Form::Until(marker) => compose::until(marker, context),
        Form::FreeText(markers) => {
            let blocks: Vec<_> = markers.iter().map(String::as_str).zip(parts.iter().copied()).collect();
            compose::free_text(&blocks, context)
        }
        Form::Strings(_) => Err(Diagnostic::new(Kind::Invalid, "`strings` applies only to a JSON Schema")),
        Form::Oversized => {
            let message = format!("a composed constraint may nest {MAX_DEPTH} deep and have {MAX_PARTS} parts");
            Err(Diagnostic::new(Kind::Unsupported, message).with_help("pass all the parts of a sequence in one call"))
        }
    }
}
