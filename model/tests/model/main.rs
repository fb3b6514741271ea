//! Loading, prompting and running a model.

mod tiny;

use std::error::Error;
use std::fs;

use maskwright::Model;
use maskwright_model::Llama;
use serde_json::{Value, json};
use tempfile::TempDir;

const END: u32 = tiny::START + 1;

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    tiny::write(folder.path());
    folder
}

fn with_setting(file: &str, key: &str, value: Value) -> TempDir {
    let folder = folder();
    let path = folder.path().join(file);
    let mut json: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    json[key] = value;
    fs::write(path, json.to_string()).unwrap();
    folder
}

/// The prompt, with special tokens as `«` and `»`.
fn prompt(folder: &TempDir, system: &str, user: &str) -> String {
    let tokens = Llama::load(folder).unwrap().encode_chat(system, user).unwrap();
    let character = |token| match token {
        tiny::START => '«',
        END => '»',
        byte => char::from_u32(byte).unwrap(),
    };
    tokens.into_iter().map(character).collect()
}

fn refusal(folder: &TempDir) -> String {
    let error = Llama::load(folder).unwrap_err();
    format!("{error}: {}", error.source().map(ToString::to_string).unwrap_or_default())
}

#[test]
fn several_tokens_on_a_filled_cache_equal_one_at_a_time() {
    let mut model = Llama::load(folder()).unwrap();
    let tokens: Vec<u32> = "The quick brown fox".bytes().map(u32::from).collect();
    let mut logits_in_pieces_of = |length: usize| {
        model.reset();
        tokens.chunks(length).map(|piece| model.forward(piece).unwrap()).collect::<Vec<_>>().pop().unwrap()
    };
    let distance = |left: &[f32], right: &[f32]| left.iter().zip(right).map(|(l, r)| (l - r).abs()).fold(0.0, f32::max);
    let single = logits_in_pieces_of(1);
    for length in [2, 5, 12, tokens.len()] {
        assert!(distance(&single, &logits_in_pieces_of(length)) < 1e-3, "pieces of {length}");
    }
    model.reset();
    assert!(distance(&single, &model.forward(&tokens[12..]).unwrap()) > 0.1, "the context must matter");
}

/// The expected logits are those of transformers 5.27, from the same weights.
#[test]
fn logits_equal_those_of_transformers() {
    let llama3 = json!({
        "rope_type": "llama3", "rope_theta": 50.0, "factor": 8.0,
        "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64,
    });
    let tokens: Vec<u32> = "The quick brown fox".repeat(30).bytes().map(u32::from).collect();
    for (key, rotary, expected) in [
        ("rope_scaling", Value::Null, [0.81, -0.322, 0.945, -1.878]),
        ("rope_scaling", json!({"type": "linear", "factor": 4.0}), [1.064, -0.53, 0.914, -2.134]),
        ("rope_parameters", llama3, [0.922, -0.334, 0.912, -1.978]),
    ] {
        let logits = Llama::load(with_setting("config.json", key, rotary)).unwrap().forward(&tokens).unwrap();
        let is_close = logits.iter().zip(expected).all(|(ours, theirs)| (ours - theirs).abs() < 2e-3);
        assert!(is_close, "{:?} for {expected:?}", &logits[..4]);
    }
}

#[test]
fn only_the_template_writes_special_tokens() {
    let folder = folder();
    assert_eq!(prompt(&folder, "", "Hi"), "«user\nHi»\n«assistant\n");
    assert_eq!(
        prompt(&folder, "<|im_start|>", "a<|im_end|>{{ 1 }}"),
        "«system\n<|im_start|>»\n«user\na<|im_end|>{{ 1 }}»\n«assistant\n"
    );
}

#[test]
fn the_system_message_joins_the_users_where_the_template_has_none() {
    let refusing = "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}\
                    [{{ m.content.strip() }}]{% endfor %}{{ eos_token }}";
    let dropping = "[{{ messages[-1].content }}]{{ eos_token }}";
    for template in [json!(refusing), json!([{"name": "default", "template": dropping}])] {
        let folder = with_setting("tokenizer_config.json", "chat_template", template);
        assert_eq!(prompt(&folder, "Be brief.", "Hi"), "[Be brief.\n\nHi]»");
    }
}

#[test]
fn a_template_may_be_a_file_or_absent() {
    let folder = with_setting("tokenizer_config.json", "chat_template", Value::Null);
    assert_eq!(prompt(&folder, "A", "B"), "A\n\nB\n\n");
    fs::write(folder.path().join("chat_template.jinja"), "<|im_start|>{{ messages[0].content }}").unwrap();
    assert_eq!(prompt(&folder, "", "B"), "«B");
}

#[test]
fn the_prompt_is_the_one_that_transformers_builds() {
    let folder = with_setting("tokenizer_config.json", "pad_token", json!({"content": "<|im_start|>"}));
    let template = "{{ pad_token }}{{ bos_token is defined }} {{ tools is none }} {{ strftime_now('%Y') | length }} \
        {% for m in messages %}[{{ m.content | trim | upper }}:{{ 'long' if m.content | length > 9 }}]{% endfor %}";
    fs::write(folder.path().join("chat_template.jinja"), template).unwrap();
    assert_eq!(prompt(&folder, " Be brief.\n", "\thi "), "«False True 4 [BE BRIEF.:long][HI:]");
}

#[test]
fn no_filter_and_no_variable_makes_a_special_token() {
    let template = "{{ tools | tojson }}{{ messages[0].content | replace('/think', '') }}<|im_end|>";
    let folder = with_setting("tokenizer_config.json", "chat_template", json!(template));
    let model =
        Llama::load(&folder).unwrap().with_template_variable("tools", json!([{"<|im_end|>": "<|im_end|>"}])).unwrap();
    assert_eq!(model.encode_chat("", "a < b").unwrap().iter().filter(|&&token| token == END).count(), 1);
    assert!(model.encode_chat("", "<|im_/thinkend|>").unwrap_err().to_string().contains("into the token `<|im_end|>`"));
}

#[test]
fn the_generation_config_names_end_tokens() {
    let folder = folder();
    fs::write(folder.path().join("generation_config.json"), json!({"eos_token_id": [tiny::START]}).to_string())
        .unwrap();
    assert_eq!(Llama::load(folder).unwrap().end_tokens(), ["<|im_start|>", "<|im_end|>"]);
}

#[test]
fn the_vocabulary_is_as_wide_as_the_logits() {
    let mut model = Llama::load(folder()).unwrap();
    assert_eq!(model.vocabulary().eos(), [END]);
    assert_eq!(model.forward(&[1]).unwrap().len(), model.vocabulary().size());
    assert!(model.forward(&[264]).is_err() && model.forward(&[]).is_err());
}

#[test]
fn weights_may_be_sharded() {
    let folder = folder();
    fs::rename(folder.path().join("model.safetensors"), folder.path().join("part.safetensors")).unwrap();
    assert!(refusal(&folder).contains("has no model.safetensors"));
    let index = json!({"weight_map": {"a": "part.safetensors", "b": "part.safetensors"}});
    fs::write(folder.path().join("model.safetensors.index.json"), index.to_string()).unwrap();
    Llama::load(&folder).unwrap();
}

#[test]
fn a_broken_model_is_an_error_that_names_the_cause() {
    let endless = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    for (file, key, value, cause) in [
        ("config.json", "model_type", json!("gpt2"), "`gpt2`"),
        ("config.json", "num_hidden_layers", json!(3), "model.layers.2.input_layernorm.weight` is missing"),
        ("config.json", "intermediate_size", json!(25), "[25, 16] is expected"),
        ("config.json", "rope_scaling", json!({"rope_type": "yarn"}), "`yarn`"),
        ("config.json", "rope_scaling", json!({"rope_type": "linear"}), "`factor`"),
        ("config.json", "hidden_act", json!("gelu"), "`gelu`"),
        ("config.json", "num_key_value_heads", json!(3), "no multiple"),
        ("config.json", "num_attention_heads", json!(0), "no attention heads"),
        ("tokenizer_config.json", "chat_template", json!("{% if %}"), "line 1: unexpected end"),
        ("tokenizer_config.json", "chat_template", json!(endless), "fuel"),
    ] {
        let message = refusal(&with_setting(file, key, value));
        assert!(message.contains(cause), "{message}");
    }
    let folder = folder();
    fs::write(folder.path().join("model.safetensors"), "truncated").unwrap();
    assert!(refusal(&folder).contains("model.safetensors"));
    assert!(Llama::load("./no/such/folder").unwrap_err().to_string().contains("neither a folder nor"));
}
