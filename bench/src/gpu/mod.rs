//! The GPU back end on a real device: what a step costs, and whether its masks equal the CPU's.

pub mod masks;
mod model;
pub mod steps;
mod stopwatch;

use maskwright::gpu::{GpuDevice, wgpu};
use maskwright::{Grammar, Matcher, Vocabulary};

use crate::Result;
use crate::corpus::Corpus;

/// A grammar, and the tokens of its first text as far as it takes them.
struct Script {
    name: String,
    grammar: Grammar,
    tokens: Vec<u32>,
}

/// A script for each case that compiles.
fn scripts(corpus: &Corpus, vocabulary: &Vocabulary) -> Result<Vec<Script>> {
    let mut scripts = Vec::new();
    for case in corpus.cases()? {
        let case = case?;
        let Ok(grammar) = case.constraint.compile() else { continue };
        let mut tokens = case.texts.first().and_then(|text| vocabulary.encode(text.as_bytes())).unwrap_or_default();
        tokens.push(vocabulary.eos()[0]);
        tokens.truncate(Matcher::new(&grammar, vocabulary)?.validate_tokens(&tokens));
        scripts.push(Script { name: case.name, grammar, tokens });
    }
    Ok(scripts)
}

/// A device with timestamps, and otherwise WebGPU's defaults.
fn open_device() -> Result<GpuDevice> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let adapter = pollster::block_on(wgpu::Instance::new(descriptor.with_env()).request_adapter(&options))?;
    let wanted = wgpu::DeviceDescriptor { required_features: wgpu::Features::TIMESTAMP_QUERY, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&wanted))?;
    let info = adapter.get_info();
    println!("{}, {}, driver {}", info.name, info.backend, info.driver_info);
    Ok(GpuDevice::new(device, queue))
}

/// Logits that know nothing of any grammar, spread about as widely as a model's.
fn random_logits(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| 4.0 * (random.f32() + random.f32() + random.f32())).collect()
}
