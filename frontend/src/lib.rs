//! Internal to maskwright: constraints lowered to the IR. Depend on `maskwright` instead; this crate changes freely.
//!
//! Each frontend has a `lower` function that adds rules to a [`Context`] and returns the one that matches its source.

mod apart;
mod context;
mod diagnostic;
mod library;
mod lists;
mod pattern;
mod special_token;
mod suggest;

pub mod choice;
pub mod compose;
pub mod gbnf;
pub mod json;
pub mod json_schema;
pub mod json_text;
pub mod lark;
pub mod marked;
pub mod regex;
pub mod structural_tag;
pub mod style;
pub mod text;
pub mod words;

pub use apart::Parts;
pub use context::Context;
pub use diagnostic::{Diagnostic, Kind, Location};
pub use library::{Library, Resolver, Texts};
pub use lists::{Change, Lists};
