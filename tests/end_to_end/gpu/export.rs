//! An engine that has only the exported shader and buffers, and the manual.

use maskwright::gpu::{BatchOptions, Export, RowOptions, shader_source, wgpu};
use maskwright::{Grammar, Matcher};

use super::device;
use crate::support::byte_vocabulary;

#[test]
fn each_of_256_rows_picks_in_a_workgroup_of_its_own() {
    let export = Export::without_grammars(&byte_vocabulary(), 256, BatchOptions::new(), 128 << 20).unwrap();
    assert!(export.dispatches().any(|dispatch| dispatch == ("pick", [256, 1])));
}

#[test]
fn exported_buffers_give_the_masks_of_the_cpu() {
    let Some(gpu) = device() else { return };
    let (device, vocabulary) = (gpu.device(), byte_vocabulary());
    let grammar = Grammar::regex("[a-c]x|[d-f]{3}").unwrap();
    let rows = [RowOptions::new(), RowOptions::new().max_tokens(2)];
    let export = Export::new(&grammar, &vocabulary, &rows, BatchOptions::new()).unwrap();

    let upload = |size, words: &[u32]| {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let buffer =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        gpu.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(words));
        buffer
    };
    let width = vocabulary.bitmask_words();
    let bitmask = gpu.buffer(rows.len() * width).unwrap();
    let groups = [
        export.buffers().iter().map(|image| upload(image.size, &image.words)).collect(),
        vec![upload(12, &[0; 3]), gpu.buffer(1).unwrap()],
        vec![upload(12, &[0, width as u32, 0]), bitmask.clone()],
    ];
    let layouts = [0, 1, 2].map(|group| {
        let entry = |binding| {
            let storage = wgpu::BufferBindingType::Storage { read_only: group == 0 && binding < 3 };
            let ty = if binding == 0 { wgpu::BufferBindingType::Uniform } else { storage };
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        };
        let entries: Vec<_> = (0..groups[group].len() as u32).map(entry).collect();
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    });
    let bind_group_layouts = &layouts.each_ref().map(Some);
    let layout =
        device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
    let source = wgpu::ShaderSource::Wgsl(shader_source().into());
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });

    let mut encoder = gpu.encoder();
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for (index, (buffers, layout)) in (0..).zip(groups.iter().zip(&layouts)) {
        let resources = (0..).zip(buffers.iter().map(wgpu::Buffer::as_entire_binding));
        let entries: Vec<_> = resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        pass.set_bind_group(index, &group, &[]);
    }
    for (kernel, [across, down]) in export.dispatches().filter(|(kernel, _)| ["sift", "settle"].contains(kernel)) {
        pass.set_pipeline(&device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(kernel),
            compilation_options: Default::default(),
            cache: None,
        }));
        pass.dispatch_workgroups(across, down, 1);
    }
    drop(pass);

    let mut expected = vec![0; rows.len() * width];
    let (free, limited) = expected.split_at_mut(width);
    Matcher::new(&grammar, &vocabulary).unwrap().fill_bitmask(free).unwrap();
    Matcher::with_max_tokens(&grammar, &vocabulary, 2).unwrap().fill_bitmask(limited).unwrap();
    assert_ne!(free, limited);
    assert_eq!(gpu.submit_and_read(encoder, [&bitmask]).unwrap(), [expected]);
}
