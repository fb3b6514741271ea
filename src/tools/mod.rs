//! Tool calls for any model: the grammar and the parser of its replies, both learned from its chat template.

mod arguments;
mod definitions;
mod dialect;
mod learn;
mod options;
mod parse;
mod reply;

use std::sync::{Arc, LazyLock, OnceLock};

use maskwright_frontend::{Diagnostic, Kind};
use maskwright_ir::Budget;
use serde_json::{Value, json};

use self::definitions::Definition;
use self::dialect::{Dialect, Tag, Wanted};
pub use self::options::{ToolChoice, ToolOptions};
pub use self::reply::{Call, Reply, ReplyError};
use crate::compile::refusal_in;
use crate::{
    ChatTemplate, CompileError, Compiler, Constraint, ExtraKeys, Grammar, JsonSchemaOptions, KeyOrder, Matcher, Place,
    TemplateError, Vocabulary, VocabularyOptions,
};

/// An estimate of the memory of a dialect.
const DIALECT_BYTES: usize = 16 << 10;

/// Some tools, as one model calls them: the grammar of its replies, and their parser.
///
/// ```
/// use maskwright::{ChatTemplate, ToolOptions, Tools};
///
/// let template = ChatTemplate::new(
///     "{% for m in messages %}<{{ m.role }}>{{ m.content }}{% for c in m.tool_calls %}\
///      <call>{{ c.function.name }}{{ c.function.arguments | tojson }}</call>{% endfor %}<end>{% endfor %}\
///      {{ '<assistant>' if add_generation_prompt }}",
/// )?;
/// let roll = r#"[{"name": "roll", "parameters": {"properties": {"sides": {"type": "integer"}}}}]"#;
/// let tools = Tools::new(roll, &template, &ToolOptions::new().end_tokens(["<end>"]))?;
///
/// let text = r#"Let me see. <call>roll{"sides": 6}</call>"#;
/// tools.grammar().check(text)?;
/// let reply = tools.parse(text)?;
/// assert_eq!((&*reply.content, &*reply.calls[0].arguments), ("Let me see.", r#"{"sides": 6}"#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tools(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    grammar: Grammar,
    dialect: Arc<Dialect>,
    definitions: Vec<Definition>,
    /// Those that may be called.
    callable: std::ops::Range<usize>,
    /// For each of those, the grammar of its arguments as JSON, made when it is first called.
    validators: Vec<OnceLock<Result<Grammar, CompileError>>>,
    options: ToolOptions,
    compiler: Compiler,
}

impl Tools {
    /// `definitions` is the JSON text of a list of tools, in OpenAI's, MCP's or Anthropic's spelling.
    pub fn new(definitions: &str, template: &ChatTemplate, options: &ToolOptions) -> Result<Self, CompileError> {
        Compiler::new().tools(definitions, template, options)
    }

    /// What may follow the template's generation prompt, up to the end token.
    pub fn grammar(&self) -> &Grammar {
        &self.0.grammar
    }

    /// The definitions in OpenAI's spelling, which templates expect as their `tools`.
    pub fn definitions(&self) -> Value {
        let tool = |Definition { name, description, schema, .. }: &Definition| {
            let mut parameters: Value = serde_json::from_str(schema).unwrap_or_default();
            if let Some(parameters) = parameters.as_object_mut() {
                parameters.entry("properties").or_insert(json!({}));
            }
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
        };
        self.0.definitions.iter().map(tool).collect()
    }

    /// Takes a reply apart. Its special tokens must be there as text; an end token after it does no harm.
    pub fn parse(&self, text: &str) -> Result<Reply, ReplyError> {
        let Parts { dialect, definitions, callable, options, .. } = &*self.0;
        let parse = |text| parse::parse(text, dialect, &definitions[callable.clone()], &|tool| self.validator(tool));
        let without_end = options.end_tokens.iter().find_map(|end| text.trim_end().strip_suffix(end));
        without_end.map_or_else(|| parse(text), |shorter| parse(shorter).or_else(|_| parse(text)))
    }

    fn validator(&self, tool: usize) -> Result<Matcher, String> {
        static BYTES: LazyLock<Vocabulary> = LazyLock::new(|| {
            let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain([b"<end>".to_vec()]);
            Vocabulary::new(tokens, VocabularyOptions::new().eos([256])).expect("the bytes make a vocabulary")
        });
        let Parts { definitions, callable, validators, options, compiler, .. } = &*self.0;
        let grammar = validators[tool].get_or_init(|| {
            let given = &options.schema_options;
            let lenient = JsonSchemaOptions::new()
                .key_order(KeyOrder::Any)
                .extra_keys(ExtraKeys::Forbid)
                .max_whitespace(given.max_whitespace.max(1024));
            let lenient = given.draft.into_iter().fold(lenient.formats(given.formats), JsonSchemaOptions::draft);
            compiler.compile(&Constraint::json_schema_with(&definitions[callable.start + tool].schema, lenient))
        });
        let grammar = grammar.as_ref().map_err(ToString::to_string)?;
        Matcher::new(grammar, &BYTES).map_err(|error| error.to_string())
    }
}

impl Compiler {
    /// Like [`Tools::new`], under this compiler's limits. What it learns of a template, it remembers.
    pub fn tools(
        &self,
        definitions: &str,
        template: &ChatTemplate,
        options: &ToolOptions,
    ) -> Result<Tools, CompileError> {
        let (budget, source): (_, Arc<str>) = (self.budget(), crate::files::clean(definitions.to_owned()).into());
        let definitions = definitions::read(&source, &budget).map_err(|error| refusal_in(error, Some(&source)))?;
        let key = (template.clone(), options.end_tokens.clone(), json!(options.template_arguments).to_string());
        let learn = |_: &Budget| self.learn(template, options);
        let dialect = budget.cached(key, learn, |_| DIALECT_BYTES + template.size_in_bytes());
        self.assemble(dialect.map_err(|error| refusal_in(error, None))?, definitions, &source, options)
    }

    /// Learns a dialect, and trusts it once its grammar and its parser both take further replies of the template's.
    fn learn(&self, template: &ChatTemplate, options: &ToolOptions) -> Result<Arc<Dialect>, Diagnostic> {
        let refuse = |reason: String| {
            Diagnostic::new(Kind::Unsupported, format!("tool calls cannot be learned from this template: {reason}"))
                .with_help("write the model's format as a `structural_tag`")
        };
        let lesson = learn::learn(template, &options.template_arguments, &options.end_tokens).map_err(refuse)?;
        let dialect = Arc::new(lesson.dialect);
        // The check is no part of the caller's compile, so the caller's limits do not bind it.
        let tools = Compiler::new().assemble(dialect.clone(), lesson.tools, &"".into(), &ToolOptions::new());
        let tools = tools.map_err(|error| refuse(error.message().to_owned()))?;
        let gist = |reply: &Reply| {
            let call = |call: &Call| (call.name.clone(), serde_json::from_str::<Value>(&call.arguments).ok());
            (reply.content.clone(), Vec::from_iter(reply.calls.iter().map(call)))
        };
        for (text, expected) in lesson.exercises {
            if tools.grammar().check(&text).is_err() || !tools.parse(&text).is_ok_and(|it| gist(&it) == gist(&expected))
            {
                return Err(refuse(format!("it writes {text:.600?}, which does not follow from its simpler replies")));
            }
        }
        Ok(dialect)
    }

    fn assemble(
        &self,
        dialect: Arc<Dialect>,
        definitions: Vec<Definition>,
        source: &Arc<str>,
        options: &ToolOptions,
    ) -> Result<Tools, CompileError> {
        let refuse = |message: String| refusal_in(Diagnostic::new(Kind::Invalid, message), None);
        let callable = match &options.choice {
            ToolChoice::Required if definitions.is_empty() => {
                return Err(refuse("a call is required, but there is no tool".to_owned()));
            }
            ToolChoice::Auto | ToolChoice::Required => 0..definitions.len(),
            ToolChoice::None => 0..0,
            ToolChoice::Named(name) => {
                let index = definitions.iter().position(|tool| tool.name == *name);
                index
                    .map(|index| index..index + 1)
                    .ok_or_else(|| refuse(format!("the chosen tool `{name}` is not defined")))?
            }
        };
        let tools = &definitions[callable.clone()];
        let tag = dialect.tag(&Wanted {
            tools,
            must_call: matches!(options.choice, ToolChoice::Required | ToolChoice::Named(_)),
            is_parallel: options.parallel && !matches!(options.choice, ToolChoice::Named(_)),
            any_order: options.any_order,
            max_reasoning_tokens: options.max_reasoning_tokens,
        });
        let grammar = self.compile(&Constraint::structural_tag_with(&tag.text, options.schema_options.clone()));
        let grammar = grammar.map_err(|error| among_definitions(error, &tag, tools, source))?;
        let validators = tools.iter().map(|_| OnceLock::new()).collect();
        let (options, compiler) = (options.clone(), self.clone().cancel_when(|| false));
        Ok(Tools(Arc::new(Parts { grammar, dialect, definitions, callable, validators, options, compiler })))
    }
}

impl From<TemplateError> for CompileError {
    fn from(error: TemplateError) -> Self {
        refusal_in(Diagnostic::new(Kind::Invalid, error.to_string()), None)
    }
}

/// Moves an error from the tag, which the caller has never seen, to the schema as the caller wrote it.
fn among_definitions(mut error: CompileError, tag: &Tag, tools: &[Definition], source: &Arc<str>) -> CompileError {
    let place = std::mem::take(&mut error.report.place);
    let holder = place.span().and_then(|span| {
        let (schema, tool) = tag.schemas.iter().zip(tools).find(|(schema, _)| schema.contains(&span.start))?;
        Some((span.start - schema.start..span.end - schema.start, &tool.place))
    });
    if let Some((span, (offset, pointer))) = holder {
        let inner = place.pointer().and_then(|it| it.split_once("/json_schema")).map_or("", |it| it.1);
        let span = offset + span.start..offset + span.end;
        error.report.place = Place::new(None, Some(source.clone()), Some(span), Some(format!("{pointer}{inner}")));
    }
    error
}
