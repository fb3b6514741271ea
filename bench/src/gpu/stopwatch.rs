//! Times stretches of an encoder on the device's own clock.

use maskwright::gpu::{GpuDevice, wgpu};

use crate::Result;

pub struct Stopwatch {
    pub encoder: wgpu::CommandEncoder,
    queries: wgpu::QuerySet,
    /// For each mark, the name of the stretch that it ends.
    names: Vec<&'static str>,
}

impl Stopwatch {
    pub fn new(gpu: &GpuDevice) -> Self {
        let (ty, count) = (wgpu::QueryType::Timestamp, wgpu::QUERY_SET_MAX_QUERIES);
        let queries = gpu.device().create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        Self { encoder: gpu.encoder(), queries, names: Vec::new() }
    }

    /// Names what was recorded since the last mark.
    pub fn mark(&mut self, name: &'static str) {
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(self.names.len() as u32),
        });
        self.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        self.names.push(name);
    }

    /// Runs it all, and returns each stretch after the first mark, in microseconds.
    pub fn run(mut self, gpu: &GpuDevice) -> Result<Vec<(&'static str, f64)>> {
        let (size, usage) =
            (8 * self.names.len() as u64, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC);
        let ticks =
            gpu.device().create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        self.encoder.resolve_query_set(&self.queries, 0..self.names.len() as u32, &ticks, 0);
        let [words] = gpu.submit_and_read(self.encoder, [&ticks])?;
        let ticks: Vec<u64> =
            words.as_chunks().0.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low)).collect();
        let period = f64::from(gpu.queue().get_timestamp_period()) / 1000.0;
        let lengths = ticks.windows(2).map(|pair| pair[1].saturating_sub(pair[0]) as f64 * period);
        Ok(self.names[1..].iter().copied().zip(lengths).collect())
    }
}
