//! Assembles the shader: constants generated from the Rust layouts, and then the WGSL files.

use std::fmt::Write;

use crate::twin::layout::{
    ENDLESS, MOST_PLANNED_MOVES, claim, frame, node, note, openness, plan, record, status, thread, way, ways,
};
use maskwright_backend_cpu::effect::{END_MARK, HASH_MULTIPLIERS};
use maskwright_backend_cpu::layout::{body, call, edge, lengths, op, register, state};
use maskwright_backend_cpu::limit::{Heading, Shares};

use crate::layout::{
    FIRST_NODES, LANES, LEADERS_WORDS, MOST_CANDIDATES, NO_PROGRAM, NO_TOKEN, NODE_FIELDS, NODE_LEVELS, SLICES,
    SLICES_PER_WORKGROUP, TOKEN_BITS, WIDE_LANES, counts, format, part, split,
};

/// Pairs each constant with its path, so that `state::FLAGS` can become `STATE_FLAGS`.
macro_rules! named {
    ($($name:ident),*; $($module:ident::{$($field:ident),*},)*) => {
        &[$((stringify!($name), $name),)* $($((concat!(stringify!($module), "_", stringify!($field)), $module::$field),)*)*]
    };
}

const LOW_HASH_MULTIPLIER: u32 = HASH_MULTIPLIERS[0];
const HIGH_HASH_MULTIPLIER: u32 = HASH_MULTIPLIERS[1];
const SPECIAL_OPEN: u32 = maskwright_ir::special::OPEN as u32;
const HEADING_SLACK: u32 = Heading::SLACK;
const WHOLE_SHARE: u32 = Shares::WHOLE;
const LARGEST_COUNT: u32 = Shares::LARGEST_COUNT;

const CONSTANTS: &[(&str, u32)] = named! {
    LANES, WIDE_LANES, MOST_CANDIDATES, SLICES, SLICES_PER_WORKGROUP, LEADERS_WORDS, FIRST_NODES, NODE_LEVELS, NODE_FIELDS,
    TOKEN_BITS, NO_PROGRAM, NO_TOKEN, ENDLESS, SPECIAL_OPEN,
    MOST_PLANNED_MOVES, END_MARK, LOW_HASH_MULTIPLIER, HIGH_HASH_MULTIPLIER, HEADING_SLACK, WHOLE_SHARE, LARGEST_COUNT;
    body::{FOLLOW, REGISTERS},
    state::{FLAGS, CALLS, BODY, LENGTHS, GUARD, WORDS, ACCEPTS, FORKS, INDEXED, EDGES_SHIFT},
    edge::{FLAGS, TARGET, EFFECT, WORDS, TICKS, WRITES, TAIL},
    call::{CALLEE, FIRST, MIN, MAX, WORDS},
    lengths::{REPEATS_FROM, PERIOD, RUNS, WORDS},
    op::{DONE, ANY_CLEAR, ALL_SET, SET, DIGIT, REACHES, BEGIN_ITEM, RECORD_BYTE, RECORD_END, CLAIM, CLAIM_QUOTED, DIFFERS, WITHIN},
    register::{REMAINDER, ITEM, CLAIMS},
    thread::{STATE, MIN, MAX, STACK, REGISTERS, WORDS},
    record::{FRAME, REGISTERS, CLAIM, MOVED, KIND, SHIFT},
    frame::{THREAD, NEXT, COST, LEAST_COST, DEPTH, RESERVE, RANK, LEAST_RANK, WORDS},
    claim::{HASH, NEXT, DEPTH, WORDS},
    node::{PLAN, FLOOR, CHOICES, TEXTS, RANK, DISTANCE, PART, OPENNESS, WORDS},
    openness::{CLOSED, NUMBER, TEXT},
    note::{NODES, NODE_COUNT, LITERAL, WAYS, SPLITS},
    ways::{COUNT, MODULUS, WORDS},
    plan::{COST, FIRST, REST, WORDS, TOKEN},
    way::{POSITION, REGISTER, FLAGS, BYTES, CALLEE, SCATTER, WORDS},
    status::{COMPLETE, FINISHED, REJECTED, NARROWED, STEERED, DECIDED},
    split::{FIRST, LISTED, BITMAPS, WORDS, IN_DOUBT},
    part::{SPLIT, CALL, COUNTS, NEED, IS_LAST, WORDS},
    counts::{NONE, ANY},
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
