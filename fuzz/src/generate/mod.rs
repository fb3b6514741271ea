//! Well-formed constraints and vocabularies, made from a fuzzer's decisions.

mod grammar;
pub mod schema;
pub mod tokens;

use std::sync::Arc;

use maskwright::{Compiler, Constraint, Grammar, JsonSchemaOptions, KeyOrder, Limits, Whitespace};
use maskwright_backend_cpu::Tables;
use maskwright_frontend::{Context, choice, json_schema, lark, regex};
use maskwright_ir::{Budget, Module, random};
use serde_json::json;

use crate::choices::Choices;

/// A hundredth of the default, so that a constraint that explodes costs the fuzzer little.
const WORK: u64 = 2_000_000;

pub fn budget() -> Budget {
    Budget::new(maskwright_ir::Limits { work: WORK, ..Default::default() }, None)
}

pub fn compiler() -> Compiler {
    Compiler::new().limits(Limits::new().work(WORK))
}

/// A constraint of any kind.
#[derive(Clone, Debug)]
pub enum Source {
    Regex(String),
    Choice(Vec<String>),
    Lark(String),
    Schema { text: String, any_order: bool, compact: bool },
}

impl Source {
    pub fn new(choices: &mut Choices<'_>) -> Self {
        match choices.below(10) {
            0 | 1 => Self::Regex(grammar::regex(choices, 3)),
            2 => Self::Choice(choices.several(6, grammar::word)),
            3 | 4 => Self::Lark(grammar::lark(choices)),
            5 | 6 => Self::strings(choices),
            _ => Self::schema(choices),
        }
    }

    pub fn schema(choices: &mut Choices<'_>) -> Self {
        let (any_order, compact) = (choices.one_in(2), !choices.one_in(3));
        Self::Schema { text: schema::document(choices).to_string(), any_order, compact }
    }

    /// A list of strings under patterns and counts, which is what fills a vocabulary's memo.
    fn strings(choices: &mut Choices<'_>) -> Self {
        let string = |choices: &mut Choices<'_>| {
            let pattern = match choices.below(3) {
                0 => String::new(),
                1 => format!("^{}$", grammar::regex(choices, 2)),
                _ => grammar::regex(choices, 1),
            };
            let (fewest, more) = (choices.pick(&[0, 1, 2, 5, 30]), choices.pick(&[1 << 20, 0, 1, 4, 40]));
            json!({"type": "string", "pattern": pattern, "minLength": fewest, "maxLength": fewest + more})
        };
        let list = json!({"type": "array", "prefixItems": choices.several(3, string), "items": false, "minItems": 1});
        Self::Schema { text: list.to_string(), any_order: false, compact: true }
    }

    /// What a user gets, unless it is refused.
    pub fn grammar(&self) -> Option<Grammar> {
        let constraint = match self.clone() {
            Self::Regex(pattern) => Constraint::regex(pattern),
            Self::Choice(texts) => Constraint::choice(texts),
            Self::Lark(text) => Constraint::lark(text),
            Self::Schema { text, any_order, compact } => {
                let options = JsonSchemaOptions::new()
                    .key_order(if any_order { KeyOrder::Any } else { KeyOrder::Schema })
                    .whitespace(if compact { Whitespace::Compact } else { Whitespace::Flexible });
                Constraint::json_schema_with(text, options)
            }
        };
        compiler().compile(&constraint).ok()
    }

    /// What the frontend hands to the passes, unless it refuses.
    pub fn module(&self) -> Option<Module> {
        let budget = budget();
        let mut context = Context::new(&budget);
        let start = match self {
            Self::Regex(pattern) => regex::lower(pattern, &mut context),
            Self::Choice(texts) => choice::lower(texts, &mut context),
            Self::Lark(text) => lark::lower(text, &lark::LarkOptions::new(), &mut context),
            Self::Schema { text, any_order, compact } => {
                let key_order = if *any_order { KeyOrder::Any } else { KeyOrder::Schema };
                let whitespace = if *compact { Whitespace::Compact } else { Whitespace::Flexible };
                json_schema::lower(
                    text,
                    &JsonSchemaOptions::new().key_order(key_order).whitespace(whitespace),
                    &mut context,
                )
            }
        };
        Some(context.module.finish(start.ok()?))
    }
}

/// A module before the passes, either a frontend's or one in shapes that no frontend builds, and words to name it by.
pub fn module(choices: &mut Choices<'_>) -> Option<(Module, String)> {
    if choices.one_in(2) {
        let source = Source::new(choices);
        return Some((source.module()?, format!("{source:?}")));
    }
    let module = random::module(&mut |bound| choices.below(bound));
    let printed = maskwright_ir::text::print(&module);
    Some((module, printed))
}

/// The tables of a [`module`] that has some text, and words to name it by.
pub fn tables(choices: &mut Choices<'_>) -> Option<(Arc<Tables>, String)> {
    let (module, source) = module(choices)?;
    let tables = Tables::emit(&maskwright_passes::optimize(module, &budget()).ok()?);
    (!tables.is_unsatisfiable()).then(|| (Arc::new(tables), source))
}
