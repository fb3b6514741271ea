//! A reply, taken apart.

/// What a model wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// Its thought, without the markers and the whitespace around it. It is empty if there was none.
    pub reasoning: String,
    /// Its text for the user, likewise.
    pub content: String,
    /// Its calls, in order.
    pub calls: Vec<Call>,
}

/// One call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub name: String,
    /// A JSON object that the tool's schema accepts, however the model had to write it.
    pub arguments: String,
    /// The id, where the template has the model write one.
    pub id: Option<String>,
}

impl Reply {
    /// As a JSON object with `reasoning`, `content` and `calls`, each of which has `name`, `arguments` and `id`.
    pub fn to_json(&self) -> String {
        let call = |Call { name, arguments, id }: &Call| {
            let (name, id) = (serde_json::json!(name), serde_json::json!(id));
            // A line break in JSON text is only ever whitespace.
            format!(r#"{{"name":{name},"arguments":{},"id":{id}}}"#, arguments.replace(['\n', '\r'], ""))
        };
        let (reasoning, content) = (serde_json::json!(self.reasoning), serde_json::json!(self.content));
        let calls = Vec::from_iter(self.calls.iter().map(call)).join(",");
        format!(r#"{{"reasoning":{reasoning},"content":{content},"calls":[{calls}]}}"#)
    }
}

/// A text is no whole reply: it was cut off, it calls an unknown tool, or its arguments are not valid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at byte {offset})")]
pub struct ReplyError {
    pub(super) message: String,
    pub(super) offset: usize,
}

impl ReplyError {
    /// The byte up to which the text could be read.
    pub fn offset(&self) -> usize {
        self.offset
    }
}
