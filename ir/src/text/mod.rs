//! The text form of a module, which prints and parses.
//!
//! ```text
//! start list
//!
//! rule list count 1..3          # `leaf` in place of `rule` for a shared one
//!   0: call item tick -> 1
//!   1: accept
//!      ',' -> 0
//!
//! leaf item
//!   0: 'a'..'z' -> 1
//!   1: accept
//! ```
//!
//! Words are separated by white space. An edge reads a byte (`'a'`, `0x20`), a range, `empty`, `call NAME` or
//! `call NAME first [ BYTES ]`. Then come `tick` and `{ OPERATIONS }`, if it has them.

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub(crate) use print::Printer;
pub use print::print;
