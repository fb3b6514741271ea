//! Applying bitmasks.

use crate::arguments::{items, items_mut};
use crate::status::{Status, guard};

unsafe fn apply<T>(
    apply: fn(&mut [T], &[u32]),
    logits: *mut T,
    count: usize,
    bitmask: *const u32,
    words: usize,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises both arrays.
        unsafe { apply(items_mut(logits, count, "logits")?, items(bitmask, words, "bitmask")?) };
        Ok(())
    })
}

/// Sets the logit of every token that the mask does not allow, or that lies past it, to negative infinity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_apply_bitmask(logits: *mut f32, count: usize, bitmask: *const u32, words: usize) -> Status {
    // SAFETY: the caller's promise is passed on.
    unsafe { apply(maskwright::apply_bitmask, logits, count, bitmask, words) }
}

/// Like mw_apply_bitmask, for the bits of IEEE half-precision logits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_apply_bitmask_f16(
    logits: *mut u16,
    count: usize,
    bitmask: *const u32,
    words: usize,
) -> Status {
    // SAFETY: the caller's promise is passed on.
    unsafe { apply(maskwright::apply_bitmask_f16, logits, count, bitmask, words) }
}

/// Like mw_apply_bitmask, for the bits of bfloat16 logits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_apply_bitmask_bf16(
    logits: *mut u16,
    count: usize,
    bitmask: *const u32,
    words: usize,
) -> Status {
    // SAFETY: the caller's promise is passed on.
    unsafe { apply(maskwright::apply_bitmask_bf16, logits, count, bitmask, words) }
}
