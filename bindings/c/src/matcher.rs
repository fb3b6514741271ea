//! Matchers.

use std::mem::MaybeUninit;

use crate::arguments::{hand_back, items, items_mut, required};
use crate::grammar::Grammar;
use crate::options::Options;
use crate::status::{Failure, Status, create, guard};
use crate::vocabulary::Vocabulary;

/// The state of one output under one grammar.
pub struct Matcher(pub(crate) maskwright::Matcher);

/// Makes a matcher at the empty text. Unless `max_tokens` is 0, its masks close the text within that many tokens.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_new(
    grammar: Option<&Grammar>,
    vocabulary: Option<&Vocabulary>,
    max_tokens: usize,
    out: Option<&mut MaybeUninit<*mut Matcher>>,
) -> Status {
    mw_matcher_new_with(grammar, vocabulary, max_tokens, None, out)
}

/// Like mw_matcher_new. Setting up limits on tokens obeys the limit "work" of `options`, and mw_options_cancel.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_new_with(
    grammar: Option<&Grammar>,
    vocabulary: Option<&Vocabulary>,
    max_tokens: usize,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Matcher>>,
) -> Status {
    create(out, || {
        let (grammar, vocabulary) = (&required(grammar, "grammar")?.inner, &required(vocabulary, "vocabulary")?.0);
        let options = options.map(Options::for_matcher).unwrap_or_default();
        let options = if max_tokens == 0 { options } else { options.max_tokens(max_tokens) };
        Ok(Matcher(maskwright::Matcher::with_options(grammar, vocabulary, &options)?))
    })
}

/// Makes an independent matcher in the same state.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_fork(matcher: Option<&Matcher>, out: Option<&mut MaybeUninit<*mut Matcher>>) -> Status {
    create(out, || Ok(Matcher(required(matcher, "matcher")?.0.fork())))
}

/// Writes the mask of the next token. `words` must be mw_vocabulary_bitmask_words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_fill_bitmask(
    matcher: Option<&mut Matcher>,
    bitmask: *mut u32,
    words: usize,
) -> Status {
    // SAFETY: the caller promises the words.
    guard(|| Ok(required(matcher, "matcher")?.0.fill_bitmask(unsafe { items_mut(bitmask, words, "bitmask") }?)?))
}

/// Appends a token, or returns MW_STATUS_REJECTED and stays as it was.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_accept_token(matcher: Option<&mut Matcher>, token: u32) -> Status {
    guard(|| {
        let is_accepted = required(matcher, "matcher")?.0.accept_token(token);
        is_accepted.then_some(()).ok_or_else(|| Failure(Status::Rejected, format!("token {token} is not allowed")))
    })
}

/// Whether the mask allows a token, without computing the mask. False for a null matcher.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_allows_token(matcher: Option<&mut Matcher>, token: u32) -> bool {
    ask(matcher, |matcher| matcher.0.allows_token(token))
}

/// Whether the text so far satisfies the grammar. Exactly then the mask allows the end tokens.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_is_complete(matcher: Option<&Matcher>) -> bool {
    ask(matcher, |matcher| matcher.0.is_complete())
}

/// Whether an end token was accepted. From then on the mask allows only end tokens.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_is_finished(matcher: Option<&Matcher>) -> bool {
    ask(matcher, |matcher| matcher.0.is_finished())
}

/// Whether the limit `max_tokens` has taken a token out of a mask so far. The text is then valid, but may end abruptly.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_was_steered(matcher: Option<&Matcher>) -> bool {
    ask(matcher, |matcher| matcher.0.was_steered())
}

/// Whether a limit on tokens has decided a choice, such as a member of an enum, and not only shortened open text.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_was_decided(matcher: Option<&Matcher>) -> bool {
    ask(matcher, |matcher| matcher.0.steering() == maskwright::Steering::Decided)
}

/// Whether a step passed the vocabulary's `step_work`, and kept only the cheapest readings. The text is still valid.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_was_narrowed(matcher: Option<&Matcher>) -> bool {
    ask(matcher, |matcher| matcher.0.was_narrowed())
}

fn ask<M>(matcher: Option<M>, question: impl FnOnce(M) -> bool) -> bool {
    let mut answer = false;
    guard(|| required(matcher, "matcher").map(|matcher| answer = question(matcher)));
    answer
}

/// Takes back the last `count` tokens, end tokens too.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_rollback(matcher: Option<&mut Matcher>, count: usize) -> Status {
    guard(|| Ok(required(matcher, "matcher")?.0.rollback(count)?))
}

/// Takes back every token.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_reset(matcher: Option<&mut Matcher>) -> Status {
    guard(|| required(matcher, "matcher").map(|matcher| matcher.0.reset()))
}

/// Sets `accepted` to how many tokens from the start of `draft` would be accepted. The matcher stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_validate_tokens(
    matcher: Option<&mut Matcher>,
    draft: *const u32,
    count: usize,
    accepted: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises the tokens.
        let draft = unsafe { items(draft, count, "draft") }?;
        required(accepted, "accepted")?.write(required(matcher, "matcher")?.0.validate_tokens(draft));
        Ok(())
    })
}

/// Like mw_matcher_validate_tokens, and fills `count + 1` rows of `words` words: the mask before each token of the
/// draft, and after the last. Rows after a token that is not allowed allow nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_fill_draft_bitmasks(
    matcher: Option<&mut Matcher>,
    draft: *const u32,
    count: usize,
    bitmask: *mut u32,
    words: usize,
    accepted: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises the tokens and the rows.
        let (draft, bitmask) =
            unsafe { (items(draft, count, "draft")?, items_mut(bitmask, words.saturating_mul(count + 1), "bitmask")?) };
        let (matcher, accepted) = (required(matcher, "matcher")?, required(accepted, "accepted")?);
        accepted.write(matcher.0.fill_draft_bitmasks(draft, bitmask.chunks_mut(words.max(1)))?);
        Ok(())
    })
}

/// Writes the tokens that must come next, split as the tokenizer would split them: as many as fit in `buffer`, and
/// their whole number in `length`. The matcher stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_forced_tokens(
    matcher: Option<&mut Matcher>,
    buffer: *mut u32,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the caller promises the room.
    guard(|| unsafe { hand_back(&required(matcher, "matcher")?.0.forced_tokens(), buffer, capacity, length) })
}

/// Frees a matcher, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_free(matcher: Option<Box<Matcher>>) {
    drop(matcher);
}
