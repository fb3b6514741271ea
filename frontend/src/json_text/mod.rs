//! The spelling of JSON values.

mod distinct;
mod format;
mod key_rest;
mod string;
#[cfg(test)]
mod tests;
mod unrolling;
mod whitespace;

pub mod content;
pub mod number;

pub use distinct::Distinct;
pub use format::{format, format_is_narrowed, format_superset};
pub use key_rest::KeyRest;
pub use string::{add_string, shortest_string, spell};
pub use whitespace::whitespace;
