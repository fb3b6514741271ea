//! C's pointers as references. The caller of each unsafe function here passes on the promise at the top of the header.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failure, bad_argument};

pub(crate) fn required<T>(argument: Option<T>, name: &str) -> Result<T, Failure> {
    argument.ok_or_else(|| bad_argument(format!("`{name}` is null")))
}

fn check<T>(first: *const T, count: usize, name: &str) -> Result<(), Failure> {
    required((!first.is_null()).then_some(()), name)?;
    let is_possible = first.is_aligned() && count <= isize::MAX as usize / size_of::<T>();
    if is_possible { Ok(()) } else { Err(bad_argument(format!("`{name}` is misaligned, or its count is impossible"))) }
}

pub(crate) unsafe fn items<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: the pointer is not null and is aligned, and the caller promises the items.
    check(first, count, name).map(|()| unsafe { std::slice::from_raw_parts(first, count) })
}

pub(crate) unsafe fn items_mut<'a, T>(first: *mut T, count: usize, name: &str) -> Result<&'a mut [T], Failure> {
    if count == 0 {
        return Ok(&mut []);
    }
    // SAFETY: as in `items`.
    check(first, count, name).map(|()| unsafe { std::slice::from_raw_parts_mut(first, count) })
}

/// A file's content, in any encoding that `decode_text` reads.
pub(crate) unsafe fn source(first: *const c_char, length: usize, name: &str) -> Result<String, Failure> {
    // SAFETY: the caller promises the bytes.
    let bytes = unsafe { items(first.cast::<u8>(), length, name) }?;
    maskwright::decode_text(bytes).map_err(|error| bad_argument(format!("`{name}`: {error}")))
}

pub(crate) unsafe fn string<'a>(first: *const c_char, name: &str) -> Result<&'a str, Failure> {
    check(first, 1, name)?;
    // SAFETY: the pointer is not null, and the caller promises a terminated string.
    utf8(unsafe { CStr::from_ptr(first) }.to_bytes(), name)
}

/// An array of terminated strings. A message calls it `name`, and one of them `item`.
pub(crate) unsafe fn strings<'a>(
    first: *const *const c_char,
    count: usize,
    name: &str,
    item: &str,
) -> Result<Vec<&'a str>, Failure> {
    // SAFETY: the caller promises the pointers and their strings.
    unsafe { items(first, count, name)?.iter().map(|&text| string(text, item)).collect() }
}

pub(crate) fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str, Failure> {
    str::from_utf8(bytes).map_err(|_| bad_argument(format!("`{name}` is not UTF-8")))
}

/// Copies as much of `result` as fits, and reports its whole length.
pub(crate) unsafe fn hand_back<T: Copy>(
    result: &[T],
    buffer: *mut T,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> Result<(), Failure> {
    required(length, "length")?.write(result.len());
    // SAFETY: the caller promises the room.
    let buffer = unsafe { items_mut(buffer.cast::<MaybeUninit<T>>(), capacity, "buffer") }?;
    buffer.iter_mut().zip(result).for_each(|(slot, &item)| _ = slot.write(item));
    Ok(())
}
