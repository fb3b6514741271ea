//! A stand-in for a model, and the argmax that an engine without constraints would run on its logits.

use maskwright::Vocabulary;
use maskwright::gpu::{GpuDevice, wgpu};

use super::random_logits;
use crate::Result;

/// As in `baseline.wgsl`.
const ARGMAX_PARTS: u32 = 16;

/// Random logits, and the kernels of `baseline.wgsl`.
pub struct Model {
    rows: u32,
    pub logits: wgpu::Buffer,
    /// Masking ruins logits, so it has its own.
    pub masked_logits: wgpu::Buffer,
    parts: wgpu::Buffer,
    tokens: wgpu::Buffer,
    kernels: [wgpu::ComputePipeline; 3],
}

impl Model {
    pub fn new(gpu: &GpuDevice, vocabulary: &Vocabulary, rows: usize) -> Result<Self> {
        let module = gpu.device().create_shader_module(wgpu::include_wgsl!("baseline.wgsl"));
        let constants = &[("TOKENS", vocabulary.size() as f64)];
        let kernel = |name| {
            gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &module,
                entry_point: Some(name),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants,
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        };
        Ok(Self {
            rows: rows as u32,
            logits: gpu.upload(&random_logits(rows * vocabulary.size()))?,
            masked_logits: gpu.buffer(rows * vocabulary.size())?,
            parts: gpu.buffer(2 * rows * ARGMAX_PARTS as usize)?,
            tokens: gpu.buffer(rows)?,
            kernels: ["argmax_of_parts", "argmax_of_rows", "favour"].map(kernel),
        })
    }

    pub fn encode_argmax(&self, gpu: &GpuDevice, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        bind(gpu, &mut pass, &self.kernels[0], [(0, &self.logits), (1, &self.parts)]);
        pass.dispatch_workgroups(ARGMAX_PARTS, self.rows, 1);
        bind(gpu, &mut pass, &self.kernels[1], [(1, &self.parts), (2, &self.tokens)]);
        pass.dispatch_workgroups(1, self.rows, 1);
    }

    pub fn encode_favour(&self, gpu: &GpuDevice, encoder: &mut wgpu::CommandEncoder, tokens: &wgpu::Buffer) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        bind(gpu, &mut pass, &self.kernels[2], [(0, &self.logits), (2, tokens)]);
        pass.dispatch_workgroups(1, self.rows, 1);
    }
}

fn bind(
    gpu: &GpuDevice,
    pass: &mut wgpu::ComputePass<'_>,
    kernel: &wgpu::ComputePipeline,
    buffers: [(u32, &wgpu::Buffer); 2],
) {
    let entries =
        &buffers.map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
    let layout = &kernel.get_bind_group_layout(0);
    pass.set_pipeline(kernel);
    pass.set_bind_group(
        0,
        &gpu.device().create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
        &[],
    );
}
