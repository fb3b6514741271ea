//! Chat templates, rendered as `transformers` renders them, within bounds on time and size.

mod environment;
mod meter;
mod python;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::ZonedDateTime;
use minijinja::machinery::{self, CodeGenerator, Instructions, Vm};
use minijinja::{AutoEscape, Environment, Value};
use serde::Serialize;

/// A model's chat template: the Jinja program that turns messages into a prompt.
///
/// It sees what `transformers` gives it: `tojson`, `strftime_now`, `raise_exception`, `generation` blocks, and Python's
/// methods and spelling of values. It can read no file, and a rendering that takes too many steps or builds too much
/// text is an error.
///
/// ```
/// use maskwright::ChatTemplate;
/// use serde_json::json;
///
/// let template = ChatTemplate::new("{% for m in messages %}<{{ m.role }}>{{ m.content.strip() }}{% endfor %}")?;
/// assert_eq!(template.render(&json!({"messages": [{"role": "user", "content": " Hi "}]}))?, "<user>Hi");
/// # Ok::<(), maskwright::TemplateError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChatTemplate {
    source: Arc<str>,
}

/// A chat template is malformed, raised an exception, or passed a bound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the chat template fails{}: {message}", .line.map(|line| format!(" in line {line}")).unwrap_or_default())]
pub struct TemplateError {
    message: String,
    line: Option<usize>,
}

impl TemplateError {
    /// The line of the template, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    fn of(error: minijinja::Error) -> Self {
        let message = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
        Self { message, line: error.line() }
    }
}

impl ChatTemplate {
    /// Reads the text of a template, and checks its syntax.
    pub fn new(source: impl Into<String>) -> Result<Self, TemplateError> {
        let template = Self { source: source::prepare(&crate::files::clean(source.into()))?.into() };
        template.program()?;
        Ok(template)
    }

    /// Renders it. `variables` is a map or a struct, with `messages` and any of `tools`, `add_generation_prompt`,
    /// `bos_token`, `eos_token` and the template's own arguments.
    pub fn render(&self, variables: &impl Serialize) -> Result<String, TemplateError> {
        self.program()?.render(variables)
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.source.len()
    }

    pub(crate) fn program(&self) -> Result<Program<'_>, TemplateError> {
        const NAME: &str = "chat template";
        let tree = machinery::parse(&self.source, NAME, Default::default(), source::WHITESPACE);
        let mut generator = CodeGenerator::new(NAME, &self.source);
        generator.compile_stmt(&tree.map_err(TemplateError::of)?);
        let (mut instructions, _) = generator.finish();
        meter::instrument(&mut instructions);
        Ok(Program { instructions, environment: environment::new(ZonedDateTime::now()) })
    }
}

/// A compiled template. Its clock stands still, so that its renderings can be compared.
pub(crate) struct Program<'a> {
    instructions: Instructions<'a>,
    environment: Environment<'a>,
}

impl Program<'_> {
    pub(crate) fn render(&self, variables: &impl Serialize) -> Result<String, TemplateError> {
        let (mut text, no_blocks) = (String::new(), BTreeMap::new());
        let mut output = machinery::make_string_output(&mut text);
        Vm::new(&self.environment)
            .eval(&self.instructions, Value::from_serialize(variables), &no_blocks, &mut output, AutoEscape::None)
            .map_err(TemplateError::of)?;
        Ok(text)
    }
}
