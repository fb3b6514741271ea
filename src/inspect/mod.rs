//! Light readings of a source that has already compiled, for descriptions, lints and cache keys.

pub(crate) mod layout;
pub(crate) mod schemas;
