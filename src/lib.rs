//! A grammar compiler for constrained decoding.

mod constraint;
mod diagnostic;
mod files;
mod limits;
mod logits;
mod options;
mod place;

pub use constraint::{Constraint, ConstraintKind};
pub use diagnostic::{CompileError, ErrorKind, Warning, WarningKind};
pub use files::{EncodingError, FileError, decode_text, read_text};
pub use limits::{Cancellation, Limits};
pub use logits::{apply_bitmask, apply_bitmask_bf16, apply_bitmask_f16};
pub use options::{
    Draft, ExtraKeys, Formats, JsonSchemaOptions, KeyOrder, LarkOptions, Lexer, UnknownValue, Whitespace,
};
pub use place::Place;
