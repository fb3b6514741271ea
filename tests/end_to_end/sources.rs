//! Sources of every kind, from data files or at random, both compiled and lowered for the reference matcher.

use fastrand::Rng;
use maskwright::{Constraint, JsonSchemaOptions, KeyOrder, LarkOptions, Lexer};
use maskwright_frontend::{Context, choice, gbnf, json_schema, lark, regex};
use maskwright_ir::{Budget, Module};
use serde_json::{Value, json};

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a test holds few")]
pub enum Source {
    Schema { text: String, any_order: bool },
    Choice(Vec<String>),
    Regex(String),
    Lark { text: String, options: LarkOptions },
    Gbnf(String),
}

impl Source {
    pub fn constraint(&self) -> Constraint {
        match self {
            Self::Schema { text, any_order } => {
                let order = if *any_order { KeyOrder::Any } else { KeyOrder::Schema };
                Constraint::json_schema_with(text, JsonSchemaOptions::new().key_order(order))
            }
            Self::Choice(choices) => Constraint::choice(choices),
            Self::Regex(pattern) => Constraint::regex(pattern),
            Self::Lark { text, options } => Constraint::lark_with(text, options.clone()),
            Self::Gbnf(text) => Constraint::gbnf(text),
        }
    }

    /// The module as the frontend leaves it: no pass and no back end has touched it.
    pub fn module(&self) -> Module {
        let budget = Budget::default();
        let mut context = Context::new(&budget);
        let start = match self {
            Self::Schema { text, any_order } => {
                let key_order = if *any_order { KeyOrder::Any } else { KeyOrder::Schema };
                json_schema::lower(text, &JsonSchemaOptions::new().key_order(key_order), &mut context)
            }
            Self::Choice(choices) => choice::lower(choices, &mut context),
            Self::Regex(pattern) => regex::lower(pattern, &mut context),
            Self::Lark { text, options } => lark::lower(text, options, &mut context),
            Self::Gbnf(text) => gbnf::lower(text, &mut context),
        };
        context.module.finish(start.unwrap())
    }

    pub fn random_schema(random: &mut Rng) -> Self {
        let mut root = schema(random, 3);
        root["$defs"] =
            json!({"tree": {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/tree"}, {"const": 1}]}}});
        Self::Schema { text: root.to_string(), any_order: random.bool() }
    }

    pub fn random_choice(random: &mut Rng) -> Self {
        Self::Choice((0..random.usize(1..40)).map(|_| text(random, 0..5)).collect())
    }

    pub fn random_regex(random: &mut Rng) -> Self {
        Self::Regex(pattern(random, 3))
    }

    pub fn random_lark(random: &mut Rng) -> Self {
        let mut rule = |name| format!("{name}: {} | {}\n", expansion(random, 2), expansion(random, 0));
        let rules = ["start", "left", "right"].map(&mut rule).concat();
        let terminals = "WORD: /[a-z]+/\nNUMBER: /[0-9]{1,3}/\nQUOTED: /\"[^\"]*\"/\n";
        let ignored = pick(random, &["", "%ignore \" \"\n", "%ignore /[ \\n]+/\n"]);
        let lexer = if random.bool() { Lexer::DynamicComplete } else { Lexer::Dynamic };
        Self::Lark { text: [&rules, terminals, ignored].concat(), options: LarkOptions::new().lexer(lexer) }
    }
}

/// What random sources and random tokens are both made of, so that tokens cross the sources' boundaries.
const PIECES: &[&str] = &[
    "a", "b", "c", "ab", "z", "0", "1", "25", " ", "\"", "\":", ",", ":", "{", "}", "[", "]", "-", ".", "\\", "\n",
    "é", "日", "😀", "true",
];

pub fn text(random: &mut Rng, pieces: std::ops::Range<usize>) -> String {
    (0..random.usize(pieces)).map(|_| pick(random, PIECES)).collect()
}

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

fn pattern(random: &mut Rng, depth: u32) -> String {
    let inner = |random: &mut Rng| pattern(random, depth - 1);
    match if depth == 0 { 0 } else { random.u32(..6) } {
        0 => pick(random, &["a", "ab", "é", "😀", " ", "\"", ".", r"\d", r"\w", "[a-z]", "[^a\"]", "[b-é]"]).into(),
        1 | 2 => inner(random) + &inner(random),
        3 => format!("({}|{})", inner(random), inner(random)),
        _ => format!("({}){}", inner(random), pick(random, &["*", "+", "?", "{2}", "{1,3}", "{3,}", "{2,40}"])),
    }
}

fn expansion(random: &mut Rng, depth: u32) -> String {
    let inner = |random: &mut Rng| expansion(random, depth - 1);
    match if depth == 0 { 0 } else { random.u32(1..7) } {
        0 => pick(random, &["\"a\"", "\"ab\"", "\"[\"", "\"]\"", "\",\"", "\"é\"", "WORD", "NUMBER", "QUOTED"]).into(),
        1 => pick(random, &["start", "left", "right"]).into(),
        2..=4 => format!("{} {}", inner(random), inner(random)),
        5 => format!("({} | {})", inner(random), inner(random)),
        _ => format!("({}){}", inner(random), pick(random, &["*", "+", "?", "~2..3"])),
    }
}

fn schema(random: &mut Rng, depth: u32) -> Value {
    let inner = |random: &mut Rng| schema(random, depth - 1);
    let (least, span) = (random.u32(..3), random.u32(..6));
    match random.u32(if depth == 0 { 0..9 } else { 3..17 }) {
        0 => json!({"type": pick(random, &["string", "number", "integer", "boolean", "object"])}),
        1 => json!({"enum": [text(random, 0..3), text(random, 1..4), random.i32(-30..30), null]}),
        2 => json!({"type": "string", "format": pick(random, &["date", "email", "ipv4"])}),
        3 => json!({"type": "string", "minLength": least, "maxLength": least + span}),
        4 => json!({"type": "string", "pattern": format!("^{}$", pattern(random, 2)), "maxLength": 4 + span * span}),
        5 => json!({"type": "integer", "minimum": random.i32(-50..5), "multipleOf": pick(random, &[1, 3, 25, 1_009])}),
        6 => json!({"type": "number", "exclusiveMinimum": -f64::from(least) / 4.0, "maximum": span * 25}),
        7 => json!({"$ref": "#/$defs/tree"}),
        8 => json!({"type": "array", "items": {"type": pick(random, &["string", "integer"])}, "uniqueItems": true}),
        9 => json!({"type": "array", "items": inner(random), "minItems": least, "maxItems": least + span}),
        10 => json!({"type": "array", "prefixItems": [inner(random)], "contains": schema(random, 0)}),
        11 | 12 => json!({pick(random, &["anyOf", "anyOf", "oneOf"]): [inner(random), inner(random)]}),
        _ => json!({
            "type": "object",
            "properties": {"a": inner(random), "ab": inner(random), "é": schema(random, 0)},
            "required": &["ab", "a", "c"][..least as usize],
            "additionalProperties": match random.u32(..3) { 0 => schema(random, 0), open => json!(open == 1) },
        }),
    }
}
