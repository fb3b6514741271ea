//! Internal to maskwright: the options of its frontends. Depend on `maskwright` instead, which exports these types.
//!
//! Each option is declared once, in `json_schema.rs` or `lark.rs`. That entry makes its field, its builder method and
//! its [`Declaration`], through which Python, C, the command and saved files reach it by name. This is a crate apart
//! because a program without the compiler still reads the options of a saved grammar.

mod indenter;
pub mod json_schema;
pub mod lark;
mod table;
mod value;
pub mod words;

pub use json_schema::*;
pub use lark::*;
pub use table::{Declaration, OptionError, Options};
pub use value::{UnknownValue, Value, ValueKind};
pub use words::*;
