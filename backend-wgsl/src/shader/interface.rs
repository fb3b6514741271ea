//! The shader as naga reads it: validated, and checked against the structs that the host writes into its buffers.

use std::mem::offset_of;
use std::sync::LazyLock;

use maskwright_backend_cpu::effect::Quoted;
use maskwright_backend_cpu::limit::Shares;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, GlobalVariable, Module, ResourceBinding, StorageAccess, TypeInner};

use super::source::source;
use crate::blueprint::BufferKind;
use crate::layout::{Row, Shape, View};
use crate::twin::{Capacity, Head};

/// The shader, with the proof that it is valid and that the host agrees with it.
#[derive(Debug)]
pub struct Shader {
    pub(super) module: Module,
    pub(super) info: ModuleInfo,
}

/// The shader, read once a process.
pub fn validated() -> Result<&'static Shader, crate::error::Error> {
    static SHADER: LazyLock<Result<Shader, String>> = LazyLock::new(|| Shader::read(&source()));
    SHADER.as_ref().map_err(|cause| crate::error::Error::Shader(cause.clone()))
}

impl Shader {
    fn read(source: &str) -> Result<Self, String> {
        let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
        // WebGPU has `unpack2x16float` everywhere, and naga counts it apart.
        let info = Validator::new(ValidationFlags::all(), Capabilities::SHADER_FLOAT16_IN_FLOAT32).validate(&module);
        let shader = Self { info: info.map_err(|error| error.emit_to_string(source))?, module };

        macro_rules! check {
            ($name:ident: $($field:ident),*) => {
                shader.check_struct(stringify!($name), size_of::<$name>(), &[$((stringify!($field), offset_of!($name, $field))),*])?
            };
        }
        check!(Capacity: threads, arena, step);
        check!(
            Head: threads, half, top, cost, reserve, rank, least_rank, script, has_parts, shares, tokens_left, exit, quoted
        );
        check!(Shares: choices, text, cap);
        check!(Quoted: hash, mark);
        check!(Shape: capacity, two, rows, workgroups, tokens, spellings, end_tokens, nodes, sorted, sorted_count,
            places, owners, aliases);
        check!(Row: program, notes, headroom, head, is_finished, steps, temperature, seed);
        check!(View: offset, stride, format);
        Ok(shader)
    }

    /// Checks that the shader's struct `name` has this size in bytes, and these fields at these offsets.
    fn check_struct(&self, name: &str, size: usize, fields: &[(&str, usize)]) -> Result<(), String> {
        let named = self.module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name));
        let Some(TypeInner::Struct { members, span }) = named.map(|(_, found)| &found.inner) else {
            return Err(format!("it has no struct `{name}`"));
        };
        let members = members.iter().map(|member| (member.name.as_deref().unwrap_or_default(), member.offset as usize));
        match (*span as usize, members.collect::<Vec<_>>()) {
            layout if layout == (size, fields.to_vec()) => Ok(()),
            layout => Err(format!("it lays `{name}` out as {layout:?}, and the host as {:?}", (size, fields))),
        }
    }

    /// Its buffers, in the order of their groups and bindings.
    pub(super) fn buffers(&self) -> impl Iterator<Item = (ResourceBinding, &GlobalVariable)> {
        let bound = self.module.global_variables.iter().filter_map(|(_, variable)| Some((variable.binding?, variable)));
        // Two variables may name one buffer, as the logits have a second name for atomic writes.
        bound.collect::<std::collections::BTreeMap<_, _>>().into_iter()
    }

    /// The name and the type of each buffer of one bind group.
    pub(crate) fn group(&self, group: u32) -> impl Iterator<Item = (&str, BufferKind)> {
        self.buffers().filter(move |(binding, _)| binding.group == group).map(|(_, variable)| {
            let kind = match variable.space {
                AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => BufferKind::Storage,
                AddressSpace::Storage { .. } => BufferKind::ReadOnlyStorage,
                _ => BufferKind::Uniform,
            };
            (variable.name.as_deref().unwrap_or_default(), kind)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shader_that_disagrees_with_the_host_is_refused() {
        validated().unwrap();
        let swapped = source().replace("    offset: u32,\n    stride: u32,", "    stride: u32,\n    offset: u32,");
        assert!(Shader::read(&swapped).unwrap_err().contains("`View`"));
        let mistyped = source().replace("    temperature: f32,", "    temperature: bool,");
        assert!(Shader::read(&mistyped).is_err());
    }
}
