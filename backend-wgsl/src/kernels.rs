//! The shader's entry points as pipelines, each compiled when it is first used.

use std::sync::OnceLock;

use wgpu::{BindGroupLayout, BufferBindingType, ComputePipeline, Device};

use crate::error::{Error, check_limit};
use crate::layout::{SIFTED_TOKENS, SLICES, SLICES_PER_WORKGROUP, Shape, WIDE_LANES};
use crate::shader::{self, Shader};

const STORAGE_BUFFERS: u64 = 8;
const WORKGROUP_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Sift,
    Settle,
    ApplySingle,
    ApplyHalf,
    Scan,
    Pick,
    Advance,
}

impl Kernel {
    pub const ALL: [Self; 7] =
        [Self::Sift, Self::Settle, Self::ApplySingle, Self::ApplyHalf, Self::Scan, Self::Pick, Self::Advance];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sift => "sift",
            Self::Settle => "settle",
            Self::ApplySingle => "apply_single",
            Self::ApplyHalf => "apply_half",
            Self::Scan => "scan",
            Self::Pick => "pick",
            Self::Advance => "advance",
        }
    }

    /// How many workgroups a batch of `shape` takes, along x and y.
    pub fn workgroups(self, shape: &Shape) -> [u32; 2] {
        let (tokens, rows) = (shape.tokens, shape.rows);
        match self {
            Self::Sift => [tokens.div_ceil(SIFTED_TOKENS), rows],
            Self::ApplySingle => [tokens.div_ceil(WIDE_LANES), rows],
            // A row may begin inside a word.
            Self::ApplyHalf => [(tokens / 2 + 1).div_ceil(WIDE_LANES), rows],
            Self::Scan => [SLICES / SLICES_PER_WORKGROUP, rows],
            Self::Settle => [shape.workgroups, 1],
            Self::Pick => [shape.workgroups.min(rows), 1],
            Self::Advance => [rows, 1],
        }
    }
}

#[derive(Debug)]
pub(crate) struct Kernels {
    /// Group 0: the batch's own buffers.
    pub batch_layout: BindGroupLayout,
    /// Groups 1 and 2: a view, and a buffer of the caller's.
    pub view_layout: BindGroupLayout,
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    pipelines: [OnceLock<ComputePipeline>; Kernel::ALL.len()],
}

impl Kernels {
    pub fn new(device: &Device, shader: &Shader) -> Result<Self, Error> {
        let limits = device.limits();
        let lanes = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        check_limit("the storage buffers of a shader", STORAGE_BUFFERS, limits.max_storage_buffers_per_shader_stage)?;
        check_limit("the invocations of a workgroup", WIDE_LANES.into(), lanes)?;
        check_limit("the bytes of a workgroup", WORKGROUP_BYTES, limits.max_compute_workgroup_storage_size)?;

        let [batch_layout, view_layout] =
            [0, 1].map(|group| group_layout(device, shader.group(group).map(|(_, kind)| kind)));
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&batch_layout), Some(&view_layout), Some(&view_layout)],
            immediate_size: 0,
        });
        let source = wgpu::ShaderSource::Wgsl(shader::source().into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("maskwright"), source });
        Ok(Self { batch_layout, view_layout, layout, module, pipelines: Default::default() })
    }

    pub fn pipeline(&self, device: &Device, kernel: Kernel) -> &ComputePipeline {
        self.pipelines[kernel as usize].get_or_init(|| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(kernel.name()),
                layout: Some(&self.layout),
                module: &self.module,
                entry_point: Some(kernel.name()),
                compilation_options: wgpu::PipelineCompilationOptions::default(),
                cache: None,
            })
        })
    }
}

fn group_layout(device: &Device, types: impl Iterator<Item = BufferBindingType>) -> BindGroupLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}
