//! The native half of the Python package. `python/maskwright/_native.pyi` has its types.

mod buffer;
mod bytes;
mod cache;
mod compose;
mod constraint;
mod errors;
mod gil;
mod grammar;
mod grammar_methods;
mod inspect;
mod interrupt;
mod keywords;
mod limits;
mod logits;
mod matcher;
mod ndarray;
mod tools;
mod vocabulary;
mod workers;

use pyo3::prelude::*;

/// A first visit to a state makes a few small allocations, just after a compile has freed thousands.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python fixes the name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::{
        cache::GrammarCache,
        grammar::Grammar,
        limits::{Cancellation, Limits},
        logits::apply_rows,
        matcher::Matcher,
        tools::NativeTools,
        vocabulary::Vocabulary,
        workers::{Workers, fill_bitmasks},
    };
}
