//! The flags that give a model tools.

use std::path::PathBuf;

use clap::Args;
use maskwright::{Compiler, JsonSchemaOptions, ToolChoice, ToolOptions, Tools, read_text};
use maskwright_model::Llama;
use serde_json::Value;

use crate::Result;

#[derive(Args)]
#[command(next_help_heading = "Tools")]
pub struct ToolFlags {
    /// In place of a constraint: a JSON list of tools, which the model calls as its chat template says
    #[arg(long, value_name = "FILE", group = "constraint", conflicts_with = "no_enforce")]
    tools: Option<PathBuf>,
    /// auto, required, none, or the name of a tool [default: auto]
    #[arg(long, value_name = "CHOICE", requires = "tools")]
    tool_choice: Option<String>,
    /// Allow one call at most
    #[arg(long, requires = "tools")]
    one_call: bool,
    /// The most tokens in a thought
    #[arg(long, value_name = "TOKENS", requires = "tools")]
    max_reasoning_tokens: Option<u32>,
    /// A variable of the template, as JSON or as text, such as enable_thinking=false; repeat the flag for each
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_argument, requires = "tools")]
    template_argument: Vec<(String, Value)>,
}

impl ToolFlags {
    /// The text of the definitions, if there are any.
    pub fn definitions(&self) -> Result<Option<String>> {
        Ok(self.tools.as_ref().map(read_text).transpose()?)
    }

    /// Learns how `model` calls the tools, and puts them in its prompt.
    pub fn learn(
        &self,
        definitions: &str,
        mut model: Llama,
        compiler: &Compiler,
        schemas: JsonSchemaOptions,
    ) -> Result<(Tools, Llama)> {
        let choice = match self.tool_choice.as_deref() {
            None | Some("auto") => ToolChoice::Auto,
            Some("required") => ToolChoice::Required,
            Some("none") => ToolChoice::None,
            Some(name) => ToolChoice::Named(name.to_owned()),
        };
        let options = ToolOptions::new().end_tokens(model.end_tokens()).choice(choice).parallel(!self.one_call);
        let mut options = self.max_reasoning_tokens.into_iter().fold(options, ToolOptions::max_reasoning_tokens);
        for (name, value) in &self.template_argument {
            options = options.template_argument(name, value.clone());
            model = model.with_template_variable(name, value.clone())?;
        }
        let tools = compiler.tools(definitions, model.chat_template(), &options.schema_options(schemas))?;
        let model = model.with_template_variable("tools", tools.definitions())?;
        Ok((tools, model))
    }
}

fn parse_argument(flag: &str) -> Result<(String, Value)> {
    let (name, value) = flag.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}
