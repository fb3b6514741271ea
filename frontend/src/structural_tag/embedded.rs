//! The schemas, patterns and grammars inside a tag. Each is a document of its own, and what is said about it is moved to
//! its place in the tag.

use std::sync::Arc;

use maskwright_ir::{Budget, RuleId};
use maskwright_options::{Dialect, ExtraKeys, JsonSchemaOptions, KeyOrder, LarkOptions};

use super::format::{Notation, Schema};
use crate::json::Value;
use crate::json_schema::{self, Writing};
use crate::{Context, Diagnostic, Kind, gbnf, lark, regex};

pub(super) fn schema(
    schema: &Schema<'_>,
    options: &JsonSchemaOptions,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    // As in XGrammar, an object that lists its properties has no others unless it says so.
    let mut options = options.clone().extra_keys(ExtraKeys::Forbid);
    if schema.any_order {
        options = options.key_order(KeyOrder::Any);
    }
    if let Some(bytes) = schema.max_whitespace {
        options = options.max_whitespace(bytes);
    }
    let excludes = schema.excludes.iter().map(|&text| text.to_owned()).collect();
    let writing = Writing { style: schema.style.clone(), excludes };
    let text = schema.source.as_str().unwrap_or(schema.source.source());
    let lower = |context: &mut Context<'_>| json_schema::lower_with(text, &options, &[], &writing, context);
    let key = (text.to_owned(), options.clone(), writing.clone());
    within(schema.source, schema.tool, context, |context| apart(key, context, lower))
}

/// What `lower` gives for the schema of `key`, compiled apart unless it depends on more than that.
fn apart(
    key: (String, JsonSchemaOptions, Writing),
    context: &mut Context<'_>,
    lower: impl Fn(&mut Context<'_>) -> Result<RuleId, Diagnostic>,
) -> Result<RuleId, Diagnostic> {
    let stands_alone = context.library.given.is_empty() && !context.is_in_string;
    let Some(parts) = context.parts.as_mut().filter(|_| stands_alone) else { return lower(context) };
    let make = |budget: &Budget| {
        let mut alone = Context::new(budget);
        let start = lower(&mut alone)?;
        Ok::<_, Diagnostic>(Arc::new(parts.finish(alone.module.finish(start), alone.warnings, budget)?))
    };
    let key_bytes = key.0.len();
    match context.budget.cached(key, make, |part| key_bytes + part.bytes()) {
        Ok(part) => {
            context.warnings.extend_from_slice(&part.warnings);
            Ok(parts.stand_in(part, &mut context.module, context.budget))
        }
        Err(error) if matches!(error.kind, Kind::Limit(_)) => Err(error),
        // It may have lacked a document that the resolver has.
        Err(_) => lower(context),
    }
}

pub(super) fn source(
    notation: Notation,
    source: Value<'_>,
    options: &JsonSchemaOptions,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let text = source.as_str().unwrap_or_default();
    within(source, None, context, |context| match notation {
        Notation::Regex => regex::lower(text, context),
        Notation::Ebnf => gbnf::lower_xgrammar(text, context),
        Notation::Lark => {
            lark::lower(text, &LarkOptions::new().dialect(Dialect::Llguidance).json(options.clone()), context)
        }
    })
}

fn within(
    holder: Value<'_>,
    tool: Option<&str>,
    context: &mut Context<'_>,
    lower: impl FnOnce(&mut Context<'_>) -> Result<RuleId, Diagnostic>,
) -> Result<RuleId, Diagnostic> {
    let relocate = |diagnostic: &mut Diagnostic| {
        if let Some(tool) = tool {
            diagnostic.message = format!("tool `{tool}`: {}", diagnostic.message);
        }
        let (place, start) = (&mut *diagnostic.place, holder.span().start);
        if place.document.is_some() {
            return;
        }
        // Escapes shift what lies in a string.
        let is_in_place = holder.as_str().is_none_or(|text| text.len() + 2 == holder.span().len());
        let start = start + usize::from(holder.as_str().is_some());
        let inner = place.span.take().filter(|_| is_in_place);
        place.span = Some(inner.map_or(holder.span(), |inner| start + inner.start..start + inner.end));
        let inner = place.pointer.take().filter(|_| holder.as_str().is_none());
        place.pointer = Some(holder.pointer() + &inner.unwrap_or_default());
    };
    let earlier = context.warnings.len();
    let mut lowered = lower(context);
    context.warnings[earlier..].iter_mut().chain(lowered.as_mut().err()).for_each(relocate);
    lowered
}
