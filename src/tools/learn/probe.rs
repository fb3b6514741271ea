//! Renders made-up replies, in which every part is a word that no template holds: a *mark*.

use maskwright_frontend::marked::markers;
use serde_json::{Map, Value, json};

use super::texts::shared_prefix;
use crate::template::Program;

/// Every mark begins with this. Marks are lower-case letters, which filters leave alone.
const MARK: &str = "zq";
const QUESTION: &str = "zqquestion";
const FOLLOW_UP: &str = "zqfollowup";
pub(super) const THOUGHT: &str = "zqthought";
pub(super) const CONTENT: &str = "zqcontent";
pub(super) const NAMES: [&str; 3] = ["zqtoola", "zqtoolb", "zqtoolc"];
/// Some templates take only ids of nine letters and digits.
pub(super) const IDS: [&str; 3] = ["zqcallida", "zqcallidb", "zqcallidc"];
pub(super) const KEYS: [&str; 2] = ["zqkeya", "zqkeyb"];
pub(super) const VALUES: [&str; 2] = ["zqvala", "zqvalb"];

/// The fields of a message in which templates look for a thought.
const THOUGHT_FIELDS: [&str; 5] = ["reasoning_content", "thinking", "reasoning", "thought", "tool_plan"];
/// A made-up reply is a few hundred bytes, and comparing them takes more than linear time.
const LONGEST_REPLY: usize = 8 << 10;

/// An assistant's message.
#[derive(Clone, Default)]
pub(super) struct Message<'a> {
    pub(super) thought: Option<&'a str>,
    pub(super) content: &'a str,
    /// The arguments of each call. The calls have the [`NAMES`] and the [`IDS`] in turn.
    pub(super) calls: Vec<Value>,
    pub(super) id_suffix: &'a str,
}

impl Message<'_> {
    pub(super) fn calling(arguments: Value, count: usize) -> Self {
        Self { calls: vec![arguments; count], ..Self::default() }
    }
}

pub(super) struct Prober<'a> {
    program: Program<'a>,
    variables: Map<String, Value>,
    end_tokens: &'a [String],
    prompt: String,
    /// The `content` of a message that has only calls.
    no_content: Value,
    takes_arguments_as_text: bool,
    /// Some templates take a last message of the assistant's for one to be continued, and write only its content.
    needs_follow_up: bool,
}

impl<'a> Prober<'a> {
    /// Finds a shape of message whose calls the template writes.
    pub(super) fn new(
        program: Program<'a>,
        arguments: &Map<String, Value>,
        end_tokens: &'a [String],
    ) -> Result<Self, String> {
        let parameter = json!({"type": "string", "description": "A value."});
        let parameters = json!({"type": "object", "properties": {"value": parameter}, "required": ["value"]});
        let tool = |name| json!({"type": "function", "function": {"name": name, "description": "A tool.", "parameters": parameters}});
        let mut variables = Map::new();
        variables.insert("bos_token".into(), "".into());
        variables.insert("eos_token".into(), end_tokens.first().map_or("", String::as_str).into());
        variables.extend(arguments.clone());
        variables.insert("tools".into(), NAMES.map(tool).into_iter().collect());
        let mut prober = Self {
            program,
            variables,
            end_tokens,
            prompt: String::new(),
            no_content: Value::Null,
            takes_arguments_as_text: false,
            needs_follow_up: false,
        };
        prober.prompt = prober.render(None)?;

        let mut reasons = Vec::new();
        // Only an end token tells where a turn ends that another follows.
        for shape in 0..if end_tokens.is_empty() { 4 } else { 8 } {
            prober.no_content = if shape & 1 == 0 { json!("") } else { Value::Null };
            (prober.takes_arguments_as_text, prober.needs_follow_up) = (shape & 2 != 0, shape & 4 != 0);
            reasons.push(match prober.reply(&Message::calling(json!({KEYS[0]: VALUES[0]}), 1)) {
                Ok(reply) if reply.contains(VALUES[0]) && reply.contains(NAMES[0]) => return Ok(prober),
                Ok(reply) if reply.contains(VALUES[0]) => "it does not write the name of the tool in a call".to_owned(),
                Ok(_) => "it does not write a message's `tool_calls`".to_owned(),
                Err(reason) => reason,
            });
        }
        Err(reasons.swap_remove(0))
    }

    /// The conversation from the question on: up to the reply, or with it.
    fn render(&self, reply: Option<Value>) -> Result<String, String> {
        let mut variables = self.variables.clone();
        variables.insert("add_generation_prompt".into(), reply.is_none().into());
        let question = json!({"role": "user", "content": QUESTION});
        let follow_up =
            (self.needs_follow_up && reply.is_some()).then(|| json!({"role": "user", "content": FOLLOW_UP}));
        variables.insert("messages".into(), [question].into_iter().chain(reply).chain(follow_up).collect());
        let text = self.program.render(&variables).map_err(|error| error.to_string())?;
        let (_, rest) = text.rsplit_once(QUESTION).ok_or("it does not write the user's message")?;
        if rest.len() > LONGEST_REPLY {
            return Err(format!("it writes more than {LONGEST_REPLY} bytes for a short reply"));
        }
        Ok(rest.split(FOLLOW_UP).next().unwrap_or(rest).to_owned())
    }

    fn message(&self, message: &Message<'_>) -> Value {
        let has_content = !message.content.is_empty() || message.calls.is_empty();
        let content = if has_content { message.content.into() } else { self.no_content.clone() };
        let mut written = json!({"role": "assistant", "content": content});
        if let Some(thought) = message.thought {
            THOUGHT_FIELDS.into_iter().for_each(|field| written[field] = thought.into());
        }
        let calls = message.calls.iter().zip(NAMES.into_iter().zip(IDS)).map(|(arguments, (name, id))| {
            let arguments = if self.takes_arguments_as_text { arguments.to_string().into() } else { arguments.clone() };
            let id = format!("{id}{}", message.id_suffix);
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
        });
        if !message.calls.is_empty() {
            written["tool_calls"] = calls.collect();
        }
        written
    }

    /// What a model writes for `message`: from the end of the generation prompt to before the end token.
    ///
    /// Many templates write a past turn otherwise than they prompt for it, most often by dropping its thought. If the
    /// prompt ends in `<think>`, the reply then gets a thought of its own and `</think>`.
    pub(super) fn reply(&self, message: &Message<'_>) -> Result<String, String> {
        let whole = self.render(Some(self.message(message)))?;
        let shared = if whole.starts_with(&self.prompt) { &self.prompt } else { shared_prefix(&self.prompt, &whole) };
        let (only_in_prompt, mut reply) = (&self.prompt[shared.len()..], &whole[shared.len()..]);
        let last_mark = reply.rfind(MARK).unwrap_or(0);
        let ends = self.end_tokens.iter().filter(|end| !end.is_empty()).filter_map(|end| reply[last_mark..].find(end));
        reply = &reply[..ends.min().map_or(reply.len(), |end| last_mark + end)];

        let closer = self.open_thought();
        if !only_in_prompt.is_empty() {
            if reply.contains(THOUGHT) && closer.is_none() {
                return Err("the prompt leaves no room for a thought".to_owned());
            }
            let last_marker = markers(only_in_prompt).last().map(|marker| &only_in_prompt[marker]);
            let before_marks = reply.find(MARK).filter(|_| !reply.contains(THOUGHT)).unwrap_or(reply.len());
            let skipped =
                closer.as_deref().or(last_marker).and_then(|it| Some(reply[..before_marks].find(it)? + it.len()));
            reply = &reply[skipped.unwrap_or(0)..];
        }
        Ok(match closer {
            Some(closer) if !reply.contains(&closer) && !reply.contains(THOUGHT) => format!("{THOUGHT}{closer}{reply}"),
            _ => reply.to_owned(),
        })
    }

    /// The marker with which the template ends a turn, if that is none of the end tokens.
    pub(super) fn unlisted_end(&self) -> Option<String> {
        let whole = self.render(Some(self.message(&Message { content: CONTENT, ..Message::default() }))).ok()?;
        let tail = whole.rsplit_once(CONTENT)?.1.trim_end();
        let last = markers(tail).find(|marker| marker.end == tail.len())?;
        (!self.end_tokens.iter().any(|end| tail.contains(end))).then(|| tail[last].to_owned())
    }

    /// The tag that closes the thought in which the prompt ends, if it does.
    fn open_thought(&self) -> Option<String> {
        let (_, name) = self.prompt.trim_end().strip_suffix('>')?.rsplit_once('<')?;
        (name.ends_with("think") && !name.contains(['/', '|'])).then(|| format!("</{name}>"))
    }

    /// Whether the template knows `<think>` only to drop it from the content of past turns.
    pub(super) fn drops_inline_thoughts(&self) -> bool {
        let content = format!("<think>{THOUGHT}</think>{CONTENT}");
        let reply = self.reply(&Message { content: &content, ..Message::default() });
        !self.prompt.contains("think>") && reply.is_ok_and(|reply| reply.contains(CONTENT) && !reply.contains("think>"))
    }
}
