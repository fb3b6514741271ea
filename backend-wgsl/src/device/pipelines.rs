//! The shader's entry points as pipelines, each compiled when it is first used.

use std::sync::{Arc, Mutex, PoisonError};

use wgpu::{BindGroupLayout, BufferBindingType, ComputePipeline, Device};

use super::loss::unless_lost;
use crate::blueprint::{BufferImage, BufferKind, MOST_WORKGROUPS_ACROSS};
use crate::error::{Error, check_limit};
use crate::kernels::Kernel;
use crate::layout::WIDE_LANES;
use crate::shader;

const STORAGE_BUFFERS: u64 = 8;
const WORKGROUP_BYTES: u64 = 16 << 10;

/// What the batches of one device have compiled.
#[derive(Debug, Default)]
pub struct Compiled(Mutex<Option<Arc<Pipelines>>>);

impl Compiled {
    pub(super) fn pipelines(&self, device: &Device, buffers: &[BufferImage]) -> Result<Arc<Pipelines>, Error> {
        made_once(&self.0, device, || Pipelines::new(device, buffers).map(Arc::new))
    }
}

#[derive(Debug)]
pub(super) struct Pipelines {
    /// Group 0: the batch's own buffers.
    pub batch_layout: BindGroupLayout,
    /// Groups 1 and 2: a view, and a buffer of the caller's, each at an offset that a call gives.
    pub view_layout: BindGroupLayout,
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    pipelines: [Mutex<Option<ComputePipeline>>; Kernel::ALL.len()],
}

impl Pipelines {
    fn new(device: &Device, buffers: &[BufferImage]) -> Result<Self, Error> {
        if !shader::validated()?.group(0).eq(buffers.iter().map(|image| (image.name, image.kind))) {
            return Err(Error::Shader("it binds other buffers than the host makes".to_owned()));
        }
        let limits = device.limits();
        let lanes = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        check_limit("the storage buffers of a shader", STORAGE_BUFFERS, limits.max_storage_buffers_per_shader_stage)?;
        check_limit("the invocations of a workgroup", WIDE_LANES.into(), lanes)?;
        check_limit("the bytes of a workgroup", WORKGROUP_BYTES, limits.max_compute_workgroup_storage_size)?;
        let across = limits.max_compute_workgroups_per_dimension;
        check_limit("the workgroups of a dispatch", MOST_WORKGROUPS_ACROSS, across)?;

        let batch_layout = group_layout(device, buffers.iter().map(|image| image.kind), false);
        let view_layout = group_layout(device, [BufferKind::Uniform, BufferKind::Storage].into_iter(), true);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&batch_layout), Some(&view_layout), Some(&view_layout)],
            immediate_size: 0,
        });
        let source = wgpu::ShaderSource::Wgsl(shader::source().into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("maskwright"), source });
        Ok(Self { batch_layout, view_layout, layout, module, pipelines: Default::default() })
    }

    pub fn get(&self, device: &Device, kernel: Kernel) -> Result<ComputePipeline, Error> {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(kernel.name()),
            layout: Some(&self.layout),
            module: &self.module,
            entry_point: Some(kernel.name()),
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        };
        made_once(&self.pipelines[kernel as usize], device, || Ok(device.create_compute_pipeline(&descriptor)))
    }
}

/// What `slot` holds, or else what `make` gives. A failure is not kept.
fn made_once<T: Clone>(
    slot: &Mutex<Option<T>>,
    device: &Device,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    let made = slot.take().map_or_else(|| unless_lost(device, make), Ok)?;
    Ok(slot.insert(made).clone())
}

fn group_layout(device: &Device, kinds: impl Iterator<Item = BufferKind>, has_dynamic_offset: bool) -> BindGroupLayout {
    let entry = |(binding, kind)| {
        let ty = match kind {
            BufferKind::Uniform => BufferBindingType::Uniform,
            _ => BufferBindingType::Storage { read_only: kind == BufferKind::ReadOnlyStorage },
        };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
    };
    let entries: Vec<_> = (0..).zip(kinds).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}
