//! Reads safetensors files into a network, and checks each tensor against the configuration.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use ndarray::{Array, Array1, Array2, Dimension};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::LoadError;
use crate::config::Config;
use crate::error::Cause;
use crate::files::{Files, read_json};
use crate::network::{Layer, Network};

/// The shape and the values of each tensor, by name.
#[derive(Default)]
struct Tensors(HashMap<String, (Vec<usize>, Vec<f32>)>);

pub(crate) fn load(files: &mut Files, config: &Config) -> Result<Network, LoadError> {
    let mut tensors = Tensors::default();
    for path in shards(files)? {
        tensors.read(&path).map_err(|error| LoadError::file(&path, error))?;
    }
    tensors.network(config).map_err(LoadError::Weights)
}

fn shards(files: &mut Files) -> Result<Vec<PathBuf>, LoadError> {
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

impl Tensors {
    fn read(&mut self, path: &Path) -> Result<(), Cause> {
        let file = std::fs::read(path)?;
        for (name, tensor) in SafeTensors::deserialize(&file)?.iter() {
            let values = match tensor.dtype() {
                Dtype::F32 => convert(tensor.data(), f32::from_le_bytes),
                Dtype::F64 => convert(tensor.data(), |bytes| f64::from_le_bytes(bytes) as f32),
                Dtype::F16 => convert(tensor.data(), |bytes| f16::from_le_bytes(bytes).to_f32()),
                Dtype::BF16 => convert(tensor.data(), |bytes| bf16::from_le_bytes(bytes).to_f32()),
                _ if !name.ends_with(".weight") => continue,
                other => {
                    return Err(format!("`{name}` is of type {other}, and quantized weights do not run here").into());
                }
            };
            self.0.insert(name.to_owned(), (tensor.shape().to_vec(), values));
        }
        Ok(())
    }

    fn network(mut self, config: &Config) -> Result<Network, Cause> {
        let (tokens, hidden) = (config.vocab_size, config.hidden_size);
        Ok(Network {
            embeddings: self.matrix("model.embed_tokens", tokens, hidden)?,
            layers: (0..config.num_hidden_layers).map(|layer| self.layer(layer, config)).collect::<Result<_, _>>()?,
            final_norm: self.vector("model.norm", hidden)?,
            unembeddings: (!config.tie_word_embeddings).then(|| self.matrix("lm_head", tokens, hidden)).transpose()?,
            epsilon: config.rms_norm_eps,
            frequencies: config.frequencies(),
            length: 0,
        })
    }

    fn layer(&mut self, layer: usize, config: &Config) -> Result<Layer, Cause> {
        let (hidden, wide) = (config.hidden_size, config.intermediate_size);
        let queries = config.head_size().saturating_mul(config.num_attention_heads);
        let keys = config.head_size().saturating_mul(config.key_heads());
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        Ok(Layer {
            attention_norm: self.vector(&name("input_layernorm"), hidden)?,
            query: self.matrix(&name("self_attn.q_proj"), queries, hidden)?,
            key: self.matrix(&name("self_attn.k_proj"), keys, hidden)?,
            value: self.matrix(&name("self_attn.v_proj"), keys, hidden)?,
            output: self.matrix(&name("self_attn.o_proj"), hidden, queries)?,
            feed_forward_norm: self.vector(&name("post_attention_layernorm"), hidden)?,
            gate: self.matrix(&name("mlp.gate_proj"), wide, hidden)?,
            up: self.matrix(&name("mlp.up_proj"), wide, hidden)?,
            down: self.matrix(&name("mlp.down_proj"), hidden, wide)?,
            past_keys: Vec::new(),
            past_values: Vec::new(),
        })
    }

    fn vector(&mut self, name: &str, length: usize) -> Result<Array1<f32>, Cause> {
        self.take(name, ndarray::Ix1(length))
    }

    fn matrix(&mut self, name: &str, rows: usize, columns: usize) -> Result<Array2<f32>, Cause> {
        self.take(name, ndarray::Ix2(rows, columns))
    }

    fn take<D: Dimension>(&mut self, name: &str, shape: D) -> Result<Array<f32, D>, Cause> {
        if self.0.contains_key(&format!("{name}.bias")) {
            return Err(format!("`{name}` has a bias, which the Llama architecture lacks").into());
        }
        let name = format!("{name}.weight");
        let (found, values) = self.0.remove(&name).ok_or_else(|| format!("`{name}` is missing"))?;
        let expected = shape.as_array_view().to_vec();
        if found != expected {
            return Err(format!("`{name}` has the shape {found:?}, where {expected:?} is expected").into());
        }
        Ok(Array::from_shape_vec(shape, values)?)
    }
}

fn convert<const SIZE: usize>(data: &[u8], value_of: impl Fn([u8; SIZE]) -> f32) -> Vec<f32> {
    data.as_chunks().0.iter().map(|&bytes| value_of(bytes)).collect()
}
