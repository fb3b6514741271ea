//! Tool calls, learned from the templates in `tests/data/templates`.

use maskwright::{ChatTemplate, CompileError, Grammar, ToolChoice, ToolOptions, Tools, VocabularyOptions};
use serde_json::{Value, json};

use crate::support::{END, data_path, matches, passes, rounds, vocabulary_with};

const TEMPLATES: [&str; 6] = ["json_blocks", "tagged", "keywords", "bare_keys", "elements", "one_call"];

fn template(name: &str) -> ChatTemplate {
    ChatTemplate::new(maskwright::read_text(data_path(&format!("templates/{name}.jinja"))).unwrap()).unwrap()
}

fn learn(name: &str, definitions: &Value, options: ToolOptions) -> Result<Tools, CompileError> {
    Tools::new(&definitions.to_string(), &template(name), &options.end_tokens(["<|end|>"]))
}

/// One tool in each spelling, and one without parameters.
fn definitions() -> Value {
    json!([
        {"type": "function", "function": {"name": "note", "parameters": {
            "type": "object",
            "properties": {"text": {"type": "string"}, "code": {"type": ["string", "integer"], "minimum": 10},
                "marks": {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": true}},
            "required": ["text"],
        }}},
        {"name": "note_all", "inputSchema": {
            "properties": {"items": {"type": "array", "items": {"$ref": "#/$defs/item"}, "maxItems": 3}},
            "additionalProperties": {"type": "boolean"},
            "$defs": {"item": {"type": "object", "required": ["id"], "properties": {
                "id": {"type": "string", "pattern": "^[0-9]{2}$"},
                "weight": {"type": ["number", "null"]},
            }}},
        }},
        {"name": "pick", "input_schema": {
            "oneOf": [
                {"properties": {"kind": {"const": "word"}, "it": {"$ref": "#/$defs/item"}}, "required": ["kind", "it"]},
                {"properties": {"it": {"type": "integer"}, "kind": {"const": "number"}, "any": {}}, "required": ["kind"]},
            ],
            "$defs": {"item": {"enum": ["1", "true", "it's \"so\""]}},
        }},
        {"type": "function", "function": {"name": "rest", "parameters": null}},
    ])
}

fn calls(tools: &Tools, text: &str) -> Value {
    let reply = tools.parse(text).unwrap_or_else(|error| panic!("{error} in {text:?}"));
    reply.calls.iter().map(|call| json!([call.name, serde_json::from_str::<Value>(&call.arguments).unwrap()])).collect()
}

#[test]
fn every_walk_parses_and_has_valid_arguments() {
    for name in TEMPLATES {
        for choice in [ToolChoice::Auto, ToolChoice::Required] {
            let tools = learn(name, &definitions(), ToolOptions::new().choice(choice.clone())).unwrap();
            let schemas = tools.definitions();
            let validator = |tool: &Value| {
                (tool["function"]["name"].clone(), jsonschema::validator_for(&tool["function"]["parameters"]).unwrap())
            };
            let validators = Vec::from_iter(schemas.as_array().unwrap().iter().map(validator));
            for text in tools.grammar().sample(1).unwrap().take(rounds(40) as usize) {
                let calls = calls(&tools, &text);
                assert!(choice == ToolChoice::Auto || calls != json!([]), "{name}: {text:?}");
                for call in calls.as_array().unwrap() {
                    let (_, validator) = validators.iter().find(|(name, _)| *name == call[0]).unwrap();
                    assert!(call[1].is_object() && validator.is_valid(&call[1]), "{name}: {call} from {text:?}");
                }
            }
        }
    }
}

#[test]
fn what_the_template_writes_comes_back_with_its_types() {
    let made = json!([
        ["note", {"code": "7", "text": "</call></function><call|><|done|>)] it's \"x\"\\\né"}],
        ["note", {"code": 12, "marks": ["b", "a"], "text": "12"}],
        ["note_all", {"items": [{"weight": null, "id": "07"}, {"id": "11", "weight": -0.5}]}],
        ["pick", {"it": "1", "kind": "word"}],
        ["pick", {"it": 1, "kind": "number"}],
        ["rest", {}],
    ]);
    for name in &TEMPLATES[..5] {
        let tools = learn(name, &definitions(), ToolOptions::new()).unwrap();
        let call = |call: &Value| json!({"id": "call_1", "function": {"name": call[0], "arguments": call[1]}});
        let written = Vec::from_iter(made.as_array().unwrap().iter().map(call));
        let messages = json!({"messages": [{"role": "assistant", "content": "On it.", "tool_calls": written}]});
        let whole = template(name).render(&messages).unwrap();
        let text = whole.trim_start_matches("<|start|>assistant\n").trim_start_matches("<|assistant|>");
        let text = format!("{}{text}", if *name == "tagged" { "Hm.</think>" } else { "" });
        tools.grammar().check(text.trim_end_matches("<|end|>")).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        assert_eq!(
            (calls(&tools, &text), tools.parse(&text).unwrap().content),
            (made.clone(), "On it.".into()),
            "{name}"
        );
    }
}

#[test]
fn the_options_decide_which_replies_there_are() {
    const THOUGHT: &str = "<think>\nA <call> may help.\n</think>\n\n";
    let (rest, note) =
        (r#"<call>{"name":"rest","arguments":{}}</call>"#, r#"<call>{"name":"note","arguments":{"text":""}}</call>"#);
    let [rest, note] = [rest, note].map(|call| call.replace(':', ": ").replace(',', ", "));
    let replies = ["No.".to_owned(), rest.clone(), note.clone(), format!("{rest}\n{note}"), format!("So.\n{rest}")];
    let named = ToolChoice::Named("rest".into());
    for (options, thought, expected) in [
        (ToolOptions::new(), THOUGHT, [true; 5]),
        (ToolOptions::new(), "", [false; 5]),
        (ToolOptions::new().template_argument("enable_thinking", false), "", [true; 5]),
        (ToolOptions::new().template_argument("enable_thinking", false), THOUGHT, [false; 5]),
        (ToolOptions::new().parallel(false), THOUGHT, [true, true, true, false, true]),
        (ToolOptions::new().choice(ToolChoice::Required), THOUGHT, [false, true, true, true, false]),
        (ToolOptions::new().choice(ToolChoice::None), THOUGHT, [true, false, false, false, false]),
        (ToolOptions::new().choice(named), THOUGHT, [false, true, false, false, false]),
    ] {
        let tools = learn("json_blocks", &definitions(), options.clone()).unwrap();
        assert_eq!(
            replies.each_ref().map(|it| tools.grammar().check(format!("{thought}{it}")).is_ok()),
            expected,
            "{options:?}"
        );
    }
    let reply = learn("json_blocks", &definitions(), ToolOptions::new())
        .unwrap()
        .parse(&format!("{THOUGHT}So.\n{rest}"))
        .unwrap();
    assert_eq!((&*reply.reasoning, &*reply.content), ("A <call> may help.", "So."));
}

#[test]
fn a_thought_ends_within_its_tokens() {
    let tools = learn("tagged", &definitions(), ToolOptions::new().max_reasoning_tokens(3)).unwrap();
    assert!(matches(tools.grammar(), "abc</think>A longer answer."));
    assert!(!matches(tools.grammar(), "abcd</think>A longer answer."));
}

#[test]
fn markers_may_be_special_tokens_in_a_saved_grammar() {
    let vocabulary =
        vocabulary_with(["<|call>", "<call|>", "<|\"|>"], VocabularyOptions::new().special(END + 1..END + 4));
    let tools = learn("bare_keys", &definitions(), ToolOptions::new()).unwrap();
    let grammar = Grammar::from_bytes(&tools.grammar().to_bytes()).unwrap();
    let tokens = |text: &str| Vec::from_iter(text.bytes().map(|byte| u32::from(byte) + if byte < 4 { END } else { 0 }));
    assert!(passes(&grammar, &vocabulary, &tokens("\x01call:note{text:\x03a\x03}\x02")));
    assert!(!passes(&grammar, &vocabulary, &tokens("\x01call:note{text:\x03\x02\x03}\x02")));
}

#[test]
fn errors_name_the_tool_and_the_reason() {
    let broken = json!([{"name": "fine"}, {"name": "roll", "parameters": {"properties": {"sides": {"type": "int"}}}}]);
    let error = learn("tagged", &broken, ToolOptions::new()).unwrap_err();
    assert!(error.message().starts_with("tool `roll`: "), "{error}");
    assert_eq!(error.place().pointer(), Some("/1/parameters/properties/sides/type"));
    assert_eq!(&broken.to_string()[error.place().span().unwrap()], "\"int\"");

    let twice = learn("tagged", &json!([{"name": "a"}, {"name": "a"}]), ToolOptions::new()).unwrap_err();
    assert_eq!(twice.message(), "two tools have the name `a`");
    let plain = ChatTemplate::new("{% for m in messages %}{{ m.content }}{% endfor %}").unwrap();
    let refusal = Tools::new("[]", &plain, &ToolOptions::new()).unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("does not write a message's `tool_calls`; write the model's format as a `structural_tag`")
    );

    let tools = learn("keywords", &definitions(), ToolOptions::new()).unwrap();
    for (text, reason) in
        [("[CALLS][nap()]", "no such tool"), ("[CALLS][note(code=12)]", "`note`"), ("[CALLS][note(text='", "`note`")]
    {
        assert!(tools.parse(text).unwrap_err().to_string().contains(reason), "{text}");
    }
}
