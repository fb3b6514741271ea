//! Grammars made of other grammars. Each part stays the caller's to free, and keeps its own options.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use maskwright::Constraint;

use crate::arguments::{items, required, string, strings};
use crate::grammar::{Grammar, compile};
use crate::options::Options;
use crate::status::{Failure, Status};

fn source_of(part: Option<&Grammar>) -> Result<Constraint, Failure> {
    Ok(required(part, "a part")?.inner.constraint().clone())
}

unsafe fn sources_of(parts: *const *const Grammar, count: usize) -> Result<Vec<Constraint>, Failure> {
    // SAFETY: the caller promises the pointers, each of which is null or a live grammar.
    unsafe { items(parts, count, "parts")?.iter().map(|part| source_of(part.as_ref())).collect() }
}

/// Compiles a grammar for a text of each of `parts` in turn. The parts stay yours to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_sequence(
    parts: *const *const Grammar,
    count: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the parts.
    compile(options, out, |_| unsafe { sources_of(parts, count) }.map(Constraint::sequence))
}

/// Compiles a grammar for a text of one of `parts`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_alternatives(
    parts: *const *const Grammar,
    count: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the parts.
    compile(options, out, |_| unsafe { sources_of(parts, count) }.map(Constraint::alternatives))
}

/// Compiles a grammar for `min` to `max` texts of `part`. A `max` of UINT32_MAX allows any number.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_repeat(
    part: Option<&Grammar>,
    min: u32,
    max: u32,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    let repeat = |part: Constraint| if max == u32::MAX { part.repeat(min..) } else { part.repeat(min..=max) };
    compile(options, out, |_| source_of(part).map(repeat))
}

/// Compiles a marker, given as a terminated string: the special token with that text, or the text itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_marker(
    marker: *const c_char,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the string.
    compile(options, out, |_| unsafe { string(marker, "marker") }.map(Constraint::marker))
}

/// Compiles a grammar for any text up to the first `marker`, and that marker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_until(
    marker: *const c_char,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    // SAFETY: the caller promises the string.
    compile(options, out, |_| unsafe { string(marker, "marker") }.map(Constraint::until))
}

/// Compiles a grammar for any text in which each of `markers` is followed by a text of its grammar in `parts`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_grammar_free_text(
    markers: *const *const c_char,
    parts: *const *const Grammar,
    count: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Grammar>>,
) -> Status {
    compile(options, out, |_| {
        // SAFETY: the caller promises both arrays, and the strings.
        let (markers, parts) = unsafe { (strings(markers, count, "markers", "a marker")?, sources_of(parts, count)?) };
        Ok(Constraint::free_text(markers.into_iter().zip(parts)))
    })
}
