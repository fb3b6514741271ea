//! The public crate from the outside, as one binary.

mod cache;
mod cases;
mod compiler;
mod composition;
mod declarations;
#[cfg(feature = "tokenizers")]
mod decoders;
mod describe;
mod files;
#[cfg(feature = "generate")]
mod generate;
mod gguf;
#[cfg(feature = "gpu")]
mod gpu;
mod json_schema;
mod limits;
mod lint;
mod masks;
mod matcher;
#[cfg(feature = "generate")]
mod partial;
mod releases;
mod saved;
mod sources;
mod strings;
mod structural_tags;
mod support;
#[cfg(feature = "tools")]
mod templates;
mod token_limit;
#[cfg(feature = "tools")]
mod tools;
#[cfg(feature = "generate")]
mod types;
#[cfg(feature = "tokenizers")]
mod vocabularies;
mod walks;
mod words;
