//! Lets Ctrl-C stop a compile, which runs without the GIL.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

use maskwright::{Cancellation, Compiler};
use pyo3::prelude::*;

/// Only one question in this many takes the GIL to run Python's signal handlers, which is some twenty times a second.
const QUESTIONS_PER_CHECK: u32 = 256;

thread_local! {
    /// What a signal handler raised during this thread's compile.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// `compiler`, stopping at `cancellation` and when a signal handler raises.
pub(crate) fn interruptible(compiler: Compiler, cancellation: Option<Cancellation>) -> Compiler {
    let questions = AtomicU32::new(1);
    compiler.cancel_when(move || {
        let is_due = questions.fetch_add(1, Ordering::Relaxed).is_multiple_of(QUESTIONS_PER_CHECK);
        if is_due && let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
            RAISED.set(Some(error));
            return true;
        }
        cancellation.as_ref().is_some_and(Cancellation::is_cancelled)
    })
}

/// The exception that stopped this thread's compile, such as `KeyboardInterrupt`.
pub(crate) fn take_raised() -> Option<PyErr> {
    RAISED.take()
}
