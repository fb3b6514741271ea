//! Masks on several threads.

use std::collections::HashSet;
use std::mem::MaybeUninit;

use crate::arguments::{items, items_mut, required};
use crate::grammar::Grammar;
use crate::matcher::Matcher;
use crate::options::Options;
use crate::status::{Failure, Status, bad_argument, create, guard};
use crate::vocabulary::Vocabulary;

/// Threads that wait for work.
pub struct Workers(maskwright::Workers);

/// Starts as many threads as the option "threads" says, the caller's included. The default is one for each core.
#[unsafe(no_mangle)]
pub extern "C" fn mw_workers_new(options: Option<&Options>, out: Option<&mut MaybeUninit<*mut Workers>>) -> Status {
    create(out, || {
        let started = maskwright::Workers::new(Options::limits_of(options));
        started.map(Workers).map_err(|error| Failure(Status::Internal, format!("cannot start a thread: {error}")))
    })
}

/// Fills `count` rows of `words` words, each from its matcher. The row of a null matcher is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_workers_fill_bitmasks(
    workers: Option<&Workers>,
    matchers: *const *mut Matcher,
    count: usize,
    bitmask: *mut u32,
    words: usize,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises the pointers and the rows.
        let (matchers, bitmask) = unsafe {
            (items(matchers, count, "matchers")?, items_mut(bitmask, words.saturating_mul(count), "bitmask")?)
        };
        let mut seen = HashSet::with_capacity(count);
        if words == 0 || !matchers.iter().all(|matcher| matcher.is_null() || seen.insert(matcher)) {
            return Err(bad_argument("a matcher is listed twice, or `words` is 0"));
        }
        let rows = matchers.iter().zip(bitmask.chunks_mut(words));
        // SAFETY: the caller promises the matchers, and each is listed once.
        let rows = rows.filter_map(|(matcher, row)| Some((&mut unsafe { matcher.as_mut() }?.0, row)));
        Ok(required(workers, "workers")?.0.fill_bitmasks(rows)?)
    })
}

/// Computes ahead of time the masks that a grammar is likely to need.
#[unsafe(no_mangle)]
pub extern "C" fn mw_workers_warm_up(
    workers: Option<&Workers>,
    grammar: Option<&Grammar>,
    vocabulary: Option<&Vocabulary>,
) -> Status {
    guard(|| {
        let (grammar, vocabulary) = (required(grammar, "grammar")?, required(vocabulary, "vocabulary")?);
        Ok(required(workers, "workers")?.0.warm_up(&grammar.inner, &vocabulary.0)?)
    })
}

/// Frees workers, or does nothing with null. Their threads end soon after.
#[unsafe(no_mangle)]
pub extern "C" fn mw_workers_free(workers: Option<Box<Workers>>) {
    drop(workers);
}
