//! Assembles the shader: constants generated from the Rust layouts, and then the WGSL files.

use std::fmt::Write;

use crate::twin::layout::{ENDLESS, MOST_PLANNED_MOVES, claim, frame, note, plan, record, status, thread, way};
use maskwright_backend_cpu::effect::{END_MARK, HASH_MULTIPLIERS};
use maskwright_backend_cpu::layout::{body, call, edge, lengths, op, register, state};

use crate::layout::{
    FIRST_NODES, LANES, LEADERS_WORDS, NO_PROGRAM, NO_TOKEN, SIFTED_TOKENS, SLICES, SLICES_PER_WORKGROUP, WIDE_LANES,
    format,
};

/// Pairs each constant with its path, so that `state::FLAGS` can become `STATE_FLAGS`.
macro_rules! named {
    ($($name:ident),*; $($module:ident::{$($field:ident),*},)*) => {
        &[$((stringify!($name), $name),)* $($((concat!(stringify!($module), "_", stringify!($field)), $module::$field),)*)*]
    };
}

const LOW_HASH_MULTIPLIER: u32 = HASH_MULTIPLIERS[0];
const HIGH_HASH_MULTIPLIER: u32 = HASH_MULTIPLIERS[1];

const CONSTANTS: &[(&str, u32)] = named! {
    LANES, WIDE_LANES, SIFTED_TOKENS, SLICES, SLICES_PER_WORKGROUP, LEADERS_WORDS, FIRST_NODES, NO_PROGRAM, NO_TOKEN, ENDLESS,
    MOST_PLANNED_MOVES, END_MARK, LOW_HASH_MULTIPLIER, HIGH_HASH_MULTIPLIER;
    body::{FOLLOW, REGISTERS},
    state::{FLAGS, CALLS, BODY, LENGTHS, GUARD, WORDS, ACCEPTS, FORKS, INDEXED, EDGES_SHIFT},
    edge::{FLAGS, TARGET, EFFECT, WORDS, TICKS, WRITES, TAIL},
    call::{CALLEE, FIRST, MIN, MAX, WORDS},
    lengths::{REPEATS_FROM, PERIOD, RUNS, WORDS},
    op::{DONE, ANY_CLEAR, ALL_SET, SET, DIGIT, REACHES, BEGIN_ITEM, RECORD_BYTE, RECORD_END, CLAIM},
    register::{REMAINDER, ITEM, CLAIMS},
    thread::{STATE, MIN, MAX, STACK, REGISTERS, WORDS},
    record::{FRAME, REGISTERS, CLAIM, MOVED, KIND, SHIFT},
    frame::{THREAD, NEXT, COST, LEAST_COST, DEPTH, WORDS},
    claim::{HASH, NEXT, DEPTH, WORDS},
    note::{PLANS, PLAN_COUNT, LITERAL, WAYS, MODULUS},
    plan::{COST, FIRST, REST, WORDS, TOKEN},
    way::{POSITION, REGISTER, FLAGS, BYTES, PLAN, WORDS},
    status::{COMPLETE, FINISHED, REJECTED, NARROWED, STEERED},
    format::{F32, F16, BF16},
};

/// The whole shader, which is the same for every grammar and every vocabulary.
pub fn source() -> String {
    let mut source = String::from("// Generated from the layouts in Rust.\n\n");
    for (name, value) in CONSTANTS {
        let _ = writeln!(source, "const {} = {value}u;", name.to_uppercase());
    }
    for (name, text) in maskwright_shaders::FILES {
        let _ = write!(source, "\n// ---- {name} ----\n\n{text}");
    }
    source
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use crate::twin::{Capacity, Head};
    use naga::back::{hlsl, msl, spv};
    use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
    use naga::{Module, TypeInner};

    use super::*;
    use crate::kernels::Kernel;
    use crate::layout::{Row, Shape, View};

    fn validated() -> (Module, ModuleInfo) {
        let source = source();
        let module = naga::front::wgsl::parse_str(&source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module);
        (module, info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source))))
    }

    #[test]
    fn each_struct_is_laid_out_as_its_twin() {
        let (module, _) = validated();
        let check = |name: &str, size: usize, fields: &[(&str, usize)]| {
            let (_, found) = module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
            let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
            let members = members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
            assert_eq!((members.collect::<Vec<_>>(), *span as usize), (fields.to_vec(), size), "{name}");
        };
        macro_rules! check {
            ($name:ident: $($field:ident),*) => {
                check(stringify!($name), size_of::<$name>(), &[$((stringify!($field), offset_of!($name, $field))),*])
            };
        }
        check!(Capacity: threads, arena, step);
        check!(Head: threads, half, top, cost, tokens_left, exit);
        check!(Shape: capacity, two, rows, workgroups, tokens, spellings, end_tokens, nodes, sorted, sorted_count);
        check!(Row: program, notes, reserve, head, is_finished, steps, temperature, seed);
        check!(View: offset, stride, format);
    }

    #[test]
    fn the_shader_translates_to_spirv_msl_and_hlsl() {
        let (module, info) = validated();
        let words = spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap();
        let spirv = String::from_utf8_lossy(bytemuck::cast_slice(&words)).into_owned();
        let options = msl::Options { lang_version: (2, 0), ..msl::Options::default() };
        let (metal, _) = msl::write_string(&module, &info, &options, &msl::PipelineOptions::default()).unwrap();
        let (mut direct, options, pipeline) =
            (String::new(), hlsl::Options::default(), hlsl::PipelineOptions::default());
        hlsl::Writer::new(&mut direct, &options, &pipeline).write(&module, &info, None).unwrap();

        assert_eq!(module.entry_points.len(), Kernel::ALL.len());
        for name in Kernel::ALL.map(Kernel::name) {
            assert!(spirv.contains(&format!("{name}\0")), "SPIR-V lacks {name}");
            assert!(metal.contains(&format!("kernel void {name}(")), "MSL lacks {name}");
            assert!(direct.contains(&format!("void {name}(")), "HLSL lacks {name}");
        }
    }
}
