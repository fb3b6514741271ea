//! A grammar compiler for constrained decoding: it keeps a language model's output within a JSON Schema, a list of
//! choices, a regular expression or a grammar.
//!
//! A [`Constraint`] compiles to a [`Grammar`]. A [`Matcher`] follows one output under it, and before each token gives
//! the mask of those in a [`Vocabulary`] that may come next.
//!
//! ```
//! # #[cfg(feature = "compile")] {
//! use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions, apply_bitmask};
//!
//! let vocabulary = Vocabulary::new(["1", "2", "d", "d6", "!", "<end>"], VocabularyOptions::new().eos([5]))?;
//! let mut matcher = Matcher::new(&Grammar::regex("[12]d[12]{2}")?, &vocabulary)?;
//! let mut bitmask = vec![0; vocabulary.bitmask_words()];
//!
//! while !matcher.is_finished() {
//!     let mut logits = [0.1, 0.2, 0.3, 0.4, 0.9, 0.5]; // from the model
//!     matcher.fill_bitmask(&mut bitmask)?;
//!     apply_bitmask(&mut logits, &bitmask);
//!     let best = (0..6).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap();
//!     assert!(matcher.accept_token(best as u32));
//! }
//! assert_eq!(vocabulary.decode(matcher.tokens()), b"2d22");
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `compile` | on | Compiling. Without it, grammars come from [`include_grammar!`] or [`Grammar::from_bytes`]. |
//! | `parallel` | on | `Workers`: masks for a batch on several threads. |
//! | `generate` | off | `Generator`: from a prompt to a typed value, with any `Model`. |
//! | `tokenizers` | off | `Vocabulary::from_tokenizer_file`. |
//! | `gpu` | off | Masking, sampling and advancing on a wgpu device. |

#[cfg(feature = "compile")]
mod build_script;
#[cfg(feature = "compile")]
mod cache;
mod check;
#[cfg(feature = "compile")]
mod compile;
mod compose;
mod constraint;
#[cfg(feature = "compile")]
mod describe;
mod diagnostic;
#[cfg(feature = "generate")]
mod eval;
mod files;
#[cfg(feature = "compile")]
mod fuzz;
#[cfg(feature = "generate")]
mod generate;
#[cfg(feature = "gpu")]
pub mod gpu;
mod grammar;
mod include;
#[cfg(feature = "compile")]
mod inspect;
mod limits;
#[cfg(feature = "compile")]
mod lint;
#[cfg(feature = "compile")]
mod listing;
mod logits;
mod matcher;
mod options;
mod place;
#[cfg(feature = "compile")]
mod sample;
mod saved;
mod vocabulary;
#[cfg(feature = "compile")]
mod walk;
#[cfg(feature = "parallel")]
mod workers;

#[cfg(feature = "compile")]
pub use build_script::Build;
#[cfg(feature = "compile")]
pub use cache::{CacheStats, GrammarCache};
pub use check::Mismatch;
#[cfg(feature = "compile")]
pub use compile::Compiler;
pub use constraint::{Constraint, ConstraintKind};
#[cfg(feature = "compile")]
pub use describe::Detail;
pub use diagnostic::{CompileError, ErrorKind, Warning, WarningKind};
#[cfg(feature = "generate")]
pub use eval::{Evaluation, GoldenError, GoldenSet, Score};
pub use files::{EncodingError, FileError, decode_text, read_text};
#[cfg(feature = "compile")]
pub use fuzz::{Coverage, FuzzReport, Fuzzer};
#[cfg(feature = "generate")]
pub use generate::{
    GenerateError, Generated, Generation, Generator, Model, ModelError, Report, Request, Step, Trace, schema_for,
};
pub use grammar::Grammar;
pub use limits::{Cancellation, Limits};
#[cfg(feature = "compile")]
pub use lint::{Finding, Lint};
#[cfg(feature = "compile")]
pub use listing::Listing;
pub use logits::{apply_bitmask, apply_bitmask_bf16, apply_bitmask_f16};
pub use matcher::{Matcher, MatcherError};
pub use options::{
    Draft, ExtraKeys, Formats, JsonSchemaOptions, KeyOrder, LarkOptions, Lexer, UnknownValue, Whitespace,
};
pub use place::Place;
#[cfg(feature = "compile")]
pub use sample::Samples;
pub use saved::LoadError;
pub use vocabulary::{Vocabulary, VocabularyError, VocabularyOptions};
#[cfg(feature = "compile")]
pub use walk::WalkError;
#[cfg(feature = "parallel")]
pub use workers::Workers;
