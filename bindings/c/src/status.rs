//! Error codes, their messages, and the guard that keeps panics inside.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use maskwright::{CompileError, ErrorKind, LoadError, MatcherError, VocabularyError};

/// How a call ended. Later releases may add codes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It did what was asked.
    Ok = 0,
    /// The token is not allowed. The matcher is as it was.
    Rejected = 1,
    /// An argument is null, of the wrong length, or not one of its values.
    BadArgument = 2,
    /// The constraint is malformed.
    Invalid = 3,
    /// The constraint uses a construct that cannot be enforced.
    Unsupported = 4,
    /// The compile passed a limit.
    Limit = 5,
    /// The compile was cancelled.
    Cancelled = 6,
    /// The tokens make no vocabulary, or cannot spell the grammar.
    BadVocabulary = 7,
    /// The saved bytes are truncated, damaged, newer, or something else.
    BadFile = 8,
    /// The system refused a resource, or the library has a bug. Free the objects that the call was changing.
    Internal = 9,
}

pub(crate) struct Failure(pub(crate) Status, pub(crate) String);

pub(crate) fn bad_argument(message: impl ToString) -> Failure {
    Failure(Status::BadArgument, message.to_string())
}

impl From<CompileError> for Failure {
    fn from(error: CompileError) -> Self {
        let status = match error.kind() {
            ErrorKind::Unsupported => Status::Unsupported,
            ErrorKind::Limit => Status::Limit,
            ErrorKind::Cancelled => Status::Cancelled,
            _ => Status::Invalid,
        };
        Self(status, format!("{error:#}"))
    }
}

impl From<VocabularyError> for Failure {
    fn from(error: VocabularyError) -> Self {
        Self(Status::BadVocabulary, error.to_string())
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self(Status::BadFile, error.to_string())
    }
}

impl From<MatcherError> for Failure {
    fn from(error: MatcherError) -> Self {
        match error {
            MatcherError::Unspellable(message) => Self(Status::BadVocabulary, message),
            MatcherError::Limit { .. } => Self(Status::Limit, error.to_string()),
            MatcherError::Cancelled => Self(Status::Cancelled, error.to_string()),
            other => bad_argument(other),
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's latest failure, in UTF-8. It lasts until this thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn mw_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn mw_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Runs the body of a function of the interface.
pub(crate) fn guard(work: impl FnOnce() -> Result<(), Failure>) -> Status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Failure(Status::Internal, format!("a bug in maskwright: {}", cause.unwrap_or("a panic")))
        }
    };
    // A thread that is shutting down has no place left for the message.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

/// Like [`guard`], for a function that makes an object.
pub(crate) fn create<T>(out: Option<&mut MaybeUninit<*mut T>>, make: impl FnOnce() -> Result<T, Failure>) -> Status {
    guard(|| {
        let out = out.ok_or_else(|| bad_argument("`out` is null"))?.write(std::ptr::null_mut());
        *out = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("nul\0 {}", 1)), Status::Internal);
        LAST_ERROR.with_borrow(|message| assert_eq!(**message, *c"a bug in maskwright: nul\\0 1"));
    }
}
