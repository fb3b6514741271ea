//! Internal to maskwright: flat tables, their interpreter and token masks. Depend on `maskwright` instead; this crate
//! changes freely.
//!
//! [`Tables::emit`] lays a module out as words. A [`Machine`] reads bytes under them, and a [`Matcher`] reads the
//! tokens of a [`Vocabulary`] and gives masks.

pub mod bits;
pub mod effect;
mod emit;
pub mod layout;
mod leading_space;
pub mod limit;
mod machine;
mod mask;
mod matcher;
mod memo;
mod seen;
pub mod tables;
mod trie;
mod validate;
mod vocabulary;

pub use emit::Relinkable;
pub use machine::{Machine, Thread};
pub use mask::warm_up;
pub use matcher::Matcher;
pub use tables::Tables;
pub use validate::Invalid;
pub use vocabulary::{Unspellable, Vocabulary};
