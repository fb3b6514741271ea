//! What a caller can choose about the replies.

use maskwright_frontend::Diagnostic;
use maskwright_frontend::json::fields::{Fields, invalid};
use maskwright_frontend::json::{self, Json};
use maskwright_ir::Budget;
use serde_json::{Map, Value};

use crate::compile::refusal_in;
use crate::{CompileError, JsonSchemaOptions};

const NAMES: [&str; 6] =
    ["end_tokens", "choice", "parallel", "any_order", "max_reasoning_tokens", "template_arguments"];

/// Whether the model calls a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// It answers, calls tools, or both.
    #[default]
    Auto,
    /// It calls at least one tool, and writes no content.
    Required,
    /// It answers, and calls nothing.
    None,
    /// It calls this tool once, and writes no content.
    Named(String),
}

impl ToolChoice {
    fn read(value: json::Value<'_>) -> Result<Self, Diagnostic> {
        let name = value.get("function").unwrap_or(value).get("name").and_then(json::Value::as_str);
        match (name, value.get("type").unwrap_or(value).as_str()) {
            (Some(name), _) => Ok(Self::Named(name.to_owned())),
            (_, Some("auto")) => Ok(Self::Auto),
            (_, Some("required" | "any")) => Ok(Self::Required),
            (_, Some("none")) => Ok(Self::None),
            _ => Err(invalid(value, r#"`choice` must be "auto", "required", "none" or {"name": …}"#)),
        }
    }
}

/// The options of [`Tools`](super::Tools).
#[derive(Clone, Debug)]
#[must_use]
pub struct ToolOptions {
    pub(super) end_tokens: Vec<String>,
    pub(super) choice: ToolChoice,
    pub(super) parallel: bool,
    pub(super) any_order: bool,
    pub(super) max_reasoning_tokens: Option<u32>,
    pub(super) template_arguments: Map<String, Value>,
    pub(super) schema_options: JsonSchemaOptions,
}

impl Default for ToolOptions {
    fn default() -> Self {
        Self {
            end_tokens: Vec::new(),
            choice: ToolChoice::Auto,
            parallel: true,
            any_order: true,
            max_reasoning_tokens: None,
            template_arguments: Map::new(),
            schema_options: JsonSchemaOptions::new(),
        }
    }
}

impl ToolOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a JSON object whose keys are the names of these methods, but with `template_arguments` as one object.
    /// `choice` is `"auto"`, `"required"`, `"none"` or `{"name": …}`, or a `tool_choice` of OpenAI's or Anthropic's.
    pub fn from_json(text: &str) -> Result<Self, CompileError> {
        let mut json = Json::default();
        let options = json.read(text, &Budget::default()).and_then(|root| Self::read(json.value(root)));
        options.map_err(|error| refusal_in(error, Some(&text.into())))
    }

    fn read(object: json::Value<'_>) -> Result<Self, Diagnostic> {
        let fields = Fields::of(object, "the options")?;
        if let Some((name, value)) = object.members().find(|member| !NAMES.contains(&member.0)) {
            return Err(invalid(value, format!("there is no option `{name}`; there are: {}", NAMES.join(", "))));
        }
        let end_token =
            |it: json::Value<'_>| it.as_str().map(str::to_owned).ok_or_else(|| invalid(it, "an end token is a string"));
        let arguments = fields.get("template_arguments").map(|it| {
            serde_json::from_str(it.source()).map_err(|_| invalid(it, "`template_arguments` must be an object"))
        });
        Ok(Self {
            end_tokens: fields.list("end_tokens", end_token)?,
            choice: fields.get("choice").map(ToolChoice::read).transpose()?.unwrap_or_default(),
            parallel: fields.flag("parallel", true)?,
            any_order: fields.flag("any_order", true)?,
            max_reasoning_tokens: fields.count("max_reasoning_tokens")?,
            template_arguments: arguments.transpose()?.unwrap_or_default(),
            ..Self::new()
        })
    }

    /// The texts of the tokens that end the model's turn. The grammar stops before them. The first is also the
    /// template's `eos_token`.
    pub fn end_tokens(self, texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { end_tokens: texts.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether the model calls a tool. The default is [`ToolChoice::Auto`].
    pub fn choice(self, choice: ToolChoice) -> Self {
        Self { choice, ..self }
    }

    /// Whether a reply may have several calls, if the template can write them. The default is `true`.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// Whether arguments may come in any order, as a template writes them, or only in that of the schema options. The
    /// default is `true`.
    pub fn any_order(self, any_order: bool) -> Self {
        Self { any_order, ..self }
    }

    /// The most tokens in a thought.
    pub fn max_reasoning_tokens(self, tokens: u32) -> Self {
        Self { max_reasoning_tokens: Some(tokens), ..self }
    }

    /// Gives the template a variable, such as `enable_thinking`. The prompt must be rendered with the same.
    pub fn template_argument(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.template_arguments.insert(name.into(), value.into());
        self
    }

    /// How the tools' schemas are compiled.
    pub fn schema_options(self, schema_options: JsonSchemaOptions) -> Self {
        Self { schema_options, ..self }
    }
}
