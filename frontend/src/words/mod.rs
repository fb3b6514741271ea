//! Constraints on natural language: quotes from a document, and free text without some words.

mod bans;
mod characters;
mod quote;
mod suffix_automaton;
mod text;

pub use quote::substring;
pub use text::text;
