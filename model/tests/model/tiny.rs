//! Writes a Llama of two narrow layers with arbitrary weights, so that tests run the real code without a download.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

/// The ids below it are the bytes; `<|im_end|>` follows it.
pub const START: u32 = 256;

const TEMPLATE: &str = "{% for message in messages %}<|im_start|>{{ message['role'] }}\n{{ message['content'] }}\
    <|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

pub fn write(folder: &Path) {
    let config = json!({
        "model_type": "llama", "hidden_size": 16, "intermediate_size": 24, "vocab_size": 264, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "rms_norm_eps": 1e-5, "max_position_embeddings": 2048,
        "tie_word_embeddings": true,
    });
    let chat = json!({"chat_template": TEMPLATE, "eos_token": {"content": "<|im_end|>"}});
    for (name, json) in [("config.json", config), ("tokenizer.json", tokenizer()), ("tokenizer_config.json", chat)] {
        fs::write(folder.join(name), json.to_string()).unwrap();
    }
    fs::write(folder.join("model.safetensors"), weights()).unwrap();
}

fn tokenizer() -> Value {
    let mut stand_ins = '\u{100}'..;
    let vocabulary: Map<String, Value> = (0..=u8::MAX)
        .map(|byte| match byte {
            b'!'..=b'~' | 0xA1..=0xAC | 0xAE.. => (char::from(byte).to_string(), byte.into()),
            _ => (stand_ins.next().unwrap().to_string(), byte.into()),
        })
        .collect();
    let special = |id: u32, content: &str| {
        json!({
            "id": id, "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    };
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false});
    json!({
        "version": "1.0",
        "added_tokens": [special(START, "<|im_start|>"), special(START + 1, "<|im_end|>")],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    })
}

fn weights() -> Vec<u8> {
    let mut shapes = vec![("model.embed_tokens".to_owned(), vec![264, 16]), ("model.norm".to_owned(), vec![16])];
    for layer in 0..2 {
        let parts = [
            ("input_layernorm", vec![16]),
            ("self_attn.q_proj", vec![16, 16]),
            ("self_attn.k_proj", vec![8, 16]),
            ("self_attn.v_proj", vec![8, 16]),
            ("self_attn.o_proj", vec![16, 16]),
            ("post_attention_layernorm", vec![16]),
            ("mlp.gate_proj", vec![24, 16]),
            ("mlp.up_proj", vec![24, 16]),
            ("mlp.down_proj", vec![16, 24]),
        ];
        shapes.extend(parts.map(|(part, shape)| (format!("model.layers.{layer}.{part}"), shape)));
    }
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape) in shapes {
        let start = data.len();
        for _ in 0..shape.iter().product() {
            data.extend(((data.len() as f64).powi(2).sin() as f32 * 0.7).to_le_bytes());
        }
        let entry = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
        header.insert(format!("{name}.weight"), entry);
    }
    let header = Value::Object(header).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}
