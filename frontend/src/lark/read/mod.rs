//! From the text of a grammar to its rules and terminals, whatever parser is to be followed.

mod body;
pub(super) mod definitions;
pub(super) mod dialect;
pub(super) mod irregular;
pub(super) mod literal;
pub(super) mod outline;
pub(super) mod parameter;
pub(super) mod pattern;
mod reader;
pub(super) mod symbols;
pub(super) mod syntax;
