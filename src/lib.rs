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
//! | `tokenizer-json` | off | `Vocabulary::from_tokenizer_file`, in little code. |
//! | `tokenizers` | off | The same, and text is split into tokens exactly as that tokenizer does it. |
//! | `tools` | off | `Tools`: tool calls learned from a `ChatTemplate`. |
//! | `gpu` | off | Masking, sampling and advancing on a wgpu device. |
//! | `gpu-buffers` | off | Only `gpu::Export` and the shader's text, without wgpu. |

// Each module imports only from those above it.
mod files;
mod limits;
#[cfg(feature = "tools")]
mod template;

mod constraint;

mod grammar;

#[cfg(feature = "compile")]
mod compile;
mod matching;

mod inspect;
mod save;

#[cfg(feature = "generate")]
mod generate;
#[cfg(feature = "tools")]
mod tools;

#[cfg(feature = "compile")]
pub use compile::{CacheStats, Compiler, GrammarCache};
pub use constraint::diagnostic::{CompileError, ErrorKind, Warning, WarningKind};
pub use constraint::place::Place;
pub use constraint::{Constraint, ConstraintKind};
pub use files::{EncodingError, FileError, decode_text, read_text};
#[cfg(feature = "generate")]
pub use generate::{
    Evaluation, GenerateError, Generated, Generation, Generator, GoldenError, GoldenSet, Model, ModelError, Partial,
    Report, Request, Score, Step, Trace, schema_for,
};
pub use grammar::Grammar;
pub use inspect::check::Mismatch;
#[cfg(feature = "compile")]
pub use inspect::{
    describe::Detail,
    fuzz::{Coverage, FuzzReport, Fuzzer},
    lint::{Finding, Lint},
    listing::Listing,
    sample::Samples,
    walk::WalkError,
};
pub use limits::{Cancellation, Limits};
pub use maskwright_options::{
    Declaration, OptionError, Options, UnknownValue, ValueKind, json_schema::*, lark::*, words::*,
};
#[cfg(feature = "gpu-buffers")]
pub use matching::gpu;
pub use matching::logits::{apply_bitmask, apply_bitmask_bf16, apply_bitmask_f16};
pub use matching::matcher::{Matcher, MatcherError, MatcherOptions, Steering};
pub use matching::vocabulary::{Vocabulary, VocabularyError, VocabularyOptions};
#[cfg(feature = "parallel")]
pub use matching::workers::Workers;
pub use save::LoadError;
#[cfg(feature = "compile")]
pub use save::build_script::Build;
#[cfg(feature = "tools")]
pub use template::{ChatTemplate, TemplateError};
#[cfg(feature = "tools")]
pub use tools::{Call, Reply, ReplyError, ToolChoice, ToolOptions, Tools};
