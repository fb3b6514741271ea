//! Releases the GIL in the middle of a call, once that has proved long.
//!
//! `Python::detach` must be chosen before the work. But most steps take a microsecond, and a thread that gives up the
//! GIL may wait milliseconds to get it back.
#![allow(unsafe_code, reason = "a foreign boundary")]

use pyo3::marker::Ungil;
use pyo3::{Python, ffi};

/// The right to release the GIL, which is taken back when this is dropped.
pub(crate) struct LateRelease(Option<*mut ffi::PyThreadState>);

impl LateRelease {
    /// Runs `work`, which holds nothing of Python's, and returns with the GIL.
    #[inline]
    pub(crate) fn during<R: Ungil>(_: Python<'_>, work: impl FnOnce(&mut Self) -> R + Ungil) -> R {
        work(&mut Self(None))
    }

    pub(crate) fn release(&mut self) {
        // SAFETY: this thread has the GIL until here, and the work that lent `self` calls nothing of Python's.
        self.0.get_or_insert_with(|| unsafe { ffi::PyEval_SaveThread() });
    }
}

impl Drop for LateRelease {
    #[inline]
    fn drop(&mut self) {
        if let Some(state) = self.0 {
            // SAFETY: `release` saved this state on this thread.
            unsafe { ffi::PyEval_RestoreThread(state) }
        }
    }
}
