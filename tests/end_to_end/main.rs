//! The public crate from the outside, as one binary.

mod cases;
mod files;
mod limits;
mod masks;
mod matcher;
mod saved;
mod sources;
mod support;
#[cfg(feature = "tokenizers")]
mod vocabularies;
