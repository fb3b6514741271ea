//! `config.json`: the shape of the network.

use std::f32::consts::TAU;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::LoadError;
use crate::files::read_json;

#[derive(Deserialize)]
pub(crate) struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    #[serde(flatten)]
    pub end_tokens: EndTokens,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rotary>,
    /// Where transformers 5 keeps the two above.
    rope_parameters: Option<Rotary>,
}

#[derive(Deserialize)]
pub(crate) struct EndTokens {
    eos_token_id: Option<Ids>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`eos_token_id` is neither a token's id nor a list of them")]
enum Ids {
    One(u32),
    Several(Vec<u32>),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Rotary {
    rope_theta: Option<f32>,
    rope_type: Option<String>,
    /// The older name of `rope_type`.
    r#type: Option<String>,
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        let json: Map<String, Value> = read_json(path)?;
        for (key, ours) in [("model_type", "llama"), ("hidden_act", "silu")] {
            if let Some(theirs) = json.get(key).and_then(Value::as_str).filter(|&theirs| theirs != ours) {
                return Err(unsupported(key, theirs));
            }
        }
        let config = Self::deserialize(Value::Object(json)).map_err(|error| LoadError::file(path, error))?;
        if config.num_attention_heads == 0 || config.key_heads() == 0 {
            return Err(LoadError::file(path, "the model has no attention heads"));
        }
        if !config.num_attention_heads.is_multiple_of(config.key_heads()) {
            return Err(LoadError::file(path, "`num_attention_heads` is no multiple of `num_key_value_heads`"));
        }
        if [config.hidden_size, config.intermediate_size, config.num_hidden_layers, config.head_size()].contains(&0) {
            return Err(LoadError::file(path, "a size of the network is zero"));
        }
        if !config.head_size().is_multiple_of(2) {
            return Err(LoadError::file(path, "an attention head has an odd size, so it cannot be rotated in pairs"));
        }
        match config.rotary().kind() {
            "linear" | "llama3" if config.rotary().factor <= 0.0 => {
                Err(LoadError::file(path, "the scaling of rotary positions has no positive `factor`"))
            }
            "default" | "linear" | "llama3" => Ok(config),
            other => Err(unsupported("rope_type", other)),
        }
    }

    pub fn key_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    /// The angle by which each pair of a head turns from one position to the next.
    pub fn frequencies(&self) -> Vec<f32> {
        let (rotary, pairs) = (self.rotary(), self.head_size() / 2);
        let base = rotary.rope_theta.or(self.rope_theta).unwrap_or(10_000.0);
        (0..pairs).map(|pair| rotary.scale(base.powf(pair as f32 / pairs as f32).recip())).collect()
    }

    fn rotary(&self) -> Rotary {
        self.rope_scaling.as_ref().or(self.rope_parameters.as_ref()).cloned().unwrap_or_default()
    }
}

impl EndTokens {
    pub fn ids(&self) -> Vec<u32> {
        match &self.eos_token_id {
            Some(Ids::One(id)) => vec![*id],
            Some(Ids::Several(ids)) => ids.clone(),
            None => Vec::new(),
        }
    }
}

impl Rotary {
    fn kind(&self) -> &str {
        self.rope_type.as_deref().or(self.r#type.as_deref()).unwrap_or("default")
    }

    /// Slows a frequency for a context longer than the one trained on.
    fn scale(&self, frequency: f32) -> f32 {
        let share_kept = match self.kind() {
            "linear" => 0.0,
            // Pairs that turn often within the trained context keep their pace, and those between are blended.
            "llama3" => {
                let turns = self.original_max_position_embeddings * frequency / TAU;
                ((turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor)).clamp(0.0, 1.0)
            }
            _ => return frequency,
        };
        frequency * (share_kept + (1.0 - share_kept) / self.factor)
    }
}

fn unsupported(key: &str, value: &str) -> LoadError {
    LoadError::Unsupported(format!(
        "the model's `{key}` is `{value}`, which does not run here; use the Python package with transformers"
    ))
}
