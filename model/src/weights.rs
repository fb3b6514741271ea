//! Reads safetensors files into candle's Llama.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Config, Llama};
use serde::Deserialize;

use crate::LoadError;
use crate::files::{Files, read_json};

/// On a CPU, candle runs F32 about four times as fast as BF16.
pub(crate) const PRECISION: DType = DType::F32;

pub(crate) fn load(files: &Files, config: &Config) -> Result<Llama, LoadError> {
    let mut tensors = HashMap::new();
    for path in shards(files)? {
        tensors.extend(
            candle_core::safetensors::load(&path, &Device::Cpu).map_err(|error| LoadError::file(&path, error))?,
        );
    }
    check_layers(&tensors, config).map_err(|cause| LoadError::Weights(cause.into()))?;
    Llama::load(VarBuilder::from_tensors(tensors, PRECISION, &Device::Cpu), config)
        .map_err(|error| LoadError::Weights(error.into()))
}

fn shards(files: &Files) -> Result<Vec<PathBuf>, LoadError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }

    if let Some(path) = files.optional("model.safetensors")? {
        return Ok(vec![path]);
    }
    let Some(index) = files.optional("model.safetensors.index.json")? else {
        return files.required("model.safetensors").map(|path| vec![path]);
    };
    let names: BTreeSet<String> = read_json::<Index>(&index)?.weight_map.into_values().collect();
    names.iter().map(|name| files.required(name)).collect()
}

/// candle panics on a layer whose tensor is missing or misshapen, and ignores biases.
fn check_layers(tensors: &HashMap<String, Tensor>, config: &Config) -> Result<(), String> {
    let (hidden, wide) = (config.hidden_size, config.intermediate_size);
    let head = hidden / config.num_attention_heads;
    let (queries, keys) = (head * config.num_attention_heads, head.saturating_mul(config.num_key_value_heads));
    let shapes: [(&str, &[usize]); 9] = [
        ("input_layernorm", &[hidden]),
        ("self_attn.q_proj", &[queries, hidden]),
        ("self_attn.k_proj", &[keys, hidden]),
        ("self_attn.v_proj", &[keys, hidden]),
        ("self_attn.o_proj", &[hidden, queries]),
        ("post_attention_layernorm", &[hidden]),
        ("mlp.gate_proj", &[wide, hidden]),
        ("mlp.up_proj", &[wide, hidden]),
        ("mlp.down_proj", &[hidden, wide]),
    ];
    for layer in 0..config.num_hidden_layers {
        for (part, shape) in shapes {
            let name = format!("model.layers.{layer}.{part}");
            let found = tensors.get(&format!("{name}.weight")).ok_or(format!("`{name}.weight` is missing"))?.dims();
            if found != shape {
                return Err(format!("`{name}.weight` has the shape {found:?}, where {shape:?} is expected"));
            }
            if tensors.contains_key(&format!("{name}.bias")) {
                return Err(format!("`{name}` has a bias, which the Llama architecture lacks"));
            }
        }
    }
    Ok(())
}
