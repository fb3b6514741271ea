//! The shader in the languages of Vulkan, Metal and Direct3D, for engines without wgpu.

use naga::back::{hlsl, msl, spv};

use super::interface::Shader;
use crate::error::Error;

fn failure(cause: impl ToString) -> Error {
    Error::Shader(cause.to_string())
}

impl Shader {
    /// One SPIR-V module with every kernel. A bind group is a descriptor set.
    pub fn to_spirv(&self) -> Result<Vec<u32>, Error> {
        spv::write_vec(&self.module, &self.info, &spv::Options::default(), None).map_err(failure)
    }

    /// Metal has no groups, so the buffers take the slots from 0 up in their order, and their sizes the slot after them.
    pub fn to_msl(&self) -> Result<String, Error> {
        let mut slots = msl::EntryPointResources::default();
        for (slot, (binding, _)) in (0..).zip(self.buffers()) {
            slots
                .resources
                .insert(binding, msl::BindTarget { buffer: Some(slot), mutable: true, ..Default::default() });
            slots.sizes_buffer = Some(slot + 1);
        }
        let options = msl::Options {
            lang_version: (2, 0),
            per_entry_point_map: self
                .module
                .entry_points
                .iter()
                .map(|kernel| (kernel.name.clone(), slots.clone()))
                .collect(),
            fake_missing_bindings: false,
            ..Default::default()
        };
        let (text, kernels) =
            msl::write_string(&self.module, &self.info, &options, &Default::default()).map_err(failure)?;
        kernels.entry_point_names.into_iter().try_for_each(|name| name.map(drop)).map_err(failure)?;
        Ok(text)
    }

    /// A bind group is a register space.
    pub fn to_hlsl(&self) -> Result<String, Error> {
        let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), hlsl::PipelineOptions::default());
        hlsl::Writer::new(&mut text, &options, &pipeline).write(&self.module, &self.info, None).map_err(failure)?;
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use crate::kernels::Kernel;
    use crate::shader::validated;

    #[test]
    fn each_translation_has_every_kernel_and_the_documented_bindings() {
        let shader = validated().unwrap();
        let spirv = String::from_utf8_lossy(bytemuck::cast_slice(&shader.to_spirv().unwrap())).into_owned();
        let (metal, direct) = (shader.to_msl().unwrap(), shader.to_hlsl().unwrap());
        assert_eq!(shader.module.entry_points.len(), Kernel::ALL.len());
        for name in Kernel::ALL.map(Kernel::name) {
            assert!(spirv.contains(&format!("{name}\0")), "SPIR-V lacks {name}");
            assert!(metal.contains(&format!("kernel void {name}(")), "MSL lacks {name}");
            assert!(direct.contains(&format!("void {name}(")), "HLSL lacks {name}");
        }
        assert!(metal.contains(" shape [[buffer(0)]]") && metal.contains(" words [[buffer(10)]]"));
        assert!(metal.contains("_buffer_sizes [[buffer(11)]]"));
        assert!(direct.contains(" words : register(u1, space2)"));
    }
}
