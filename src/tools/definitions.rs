//! Tool definitions, as OpenAI, MCP and Anthropic spell them.

use std::collections::HashSet;

use maskwright_frontend::Diagnostic;
use maskwright_frontend::json::fields::{Fields, invalid};
use maskwright_frontend::json::{Json, Value};
use maskwright_ir::Budget;

const NO_PARAMETERS: &str = r#"{"type":"object","additionalProperties":false}"#;

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub(super) name: String,
    pub(super) description: String,
    /// The JSON Schema of its arguments, as it was written.
    pub(super) schema: String,
    /// The offset and the JSON pointer of the schema among the definitions.
    pub(super) place: (usize, String),
}

/// Reads a list of definitions, or an object that has one as its `tools`.
pub(super) fn read(text: &str, budget: &Budget) -> Result<Vec<Definition>, Diagnostic> {
    budget.check_source(text.len())?;
    let mut json = Json::default();
    let root = json.read(text, budget)?;
    let list = json.value(root).get("tools").unwrap_or(json.value(root));
    if !list.is_array() {
        return Err(invalid(list, "the definitions of tools must be a list"));
    }
    let (mut names, mut definitions) = (HashSet::new(), Vec::new());
    for entry in list.items() {
        let definition = definition(entry)?;
        if !names.insert(definition.name.clone()) {
            return Err(invalid(entry, format!("two tools have the name `{}`", definition.name)));
        }
        definitions.push(definition);
    }
    Ok(definitions)
}

fn definition(entry: Value<'_>) -> Result<Definition, Diagnostic> {
    let fields = Fields::of(entry.get("function").unwrap_or(entry), "a tool")?;
    let name = fields.text("name")?;
    // Templates write a name as it is, in strings and in tags alike.
    if name.is_empty() || name.contains(|it: char| it.is_control() || "\"\\<>".contains(it)) {
        let message = format!("the tool {name:?} needs a name without quotes, backslashes, `<`, `>` and line breaks");
        return Err(invalid(fields.required("name")?, message));
    }
    let schema = ["parameters", "inputSchema", "input_schema"].into_iter().find_map(|field| fields.get(field));
    if let Some(schema) = schema.filter(|schema| !schema.is_object() && schema.as_bool().is_none()) {
        return Err(invalid(schema, format!("tool `{name}`: its parameters must be a JSON Schema")));
    }
    let schema = schema.filter(|schema| !schema.is_object() || schema.count() > 0);
    Ok(Definition {
        name: name.to_owned(),
        description: fields.get("description").and_then(Value::as_str).unwrap_or_default().to_owned(),
        schema: schema.map_or(NO_PARAMETERS, Value::source).to_owned(),
        place: schema.map(|schema| (schema.span().start, schema.pointer())).unwrap_or_default(),
    })
}
