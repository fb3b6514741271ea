//! The schemas, patterns and grammars inside a tag. Each is a document of its own, and what is said about it is moved to
//! its place in the tag.

use maskwright_ir::RuleId;
use maskwright_options::{ExtraKeys, JsonSchemaOptions, KeyOrder, LarkOptions};

use super::format::{Notation, Schema};
use crate::json::Value;
use crate::json_schema::{self, Writing};
use crate::{Context, Diagnostic, gbnf, lark, regex};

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
    let lower = |context: &mut Context<'_>| json_schema::lower_written(text, &options, &[], &writing, context);
    let key = (text.to_owned(), options.clone(), writing.clone());
    within(schema.source, schema.tool, context, |context| context.apart(key, text.len(), lower))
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
        Notation::Ebnf => gbnf::lower(text, context),
        Notation::Lark => lark::lower(text, &LarkOptions::new().json(options.clone()), context),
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
