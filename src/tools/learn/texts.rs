//! What two texts have in common, without cutting a marker in two.

use maskwright_frontend::marked::markers;

fn is_cut(text: &str, at: usize) -> bool {
    !text.is_char_boundary(at) || markers(text).any(|marker| marker.start < at && at < marker.end)
}

pub(super) fn shared_prefix<'a>(left: &'a str, right: &str) -> &'a str {
    let most = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    &left[..(0..=most).rfind(|&length| !is_cut(left, length) && !is_cut(right, length)).unwrap_or(0)]
}

pub(super) fn shared_suffix<'a>(left: &'a str, right: &str) -> &'a str {
    let most = left.bytes().rev().zip(right.bytes().rev()).take_while(|(a, b)| a == b).count();
    let is_whole = |&length: &usize| !is_cut(left, left.len() - length) && !is_cut(right, right.len() - length);
    &left[left.len() - (0..=most).rfind(is_whole).unwrap_or(0)..]
}

/// The texts before, between and after the first of each of `marks` in turn.
pub(super) fn split<'a, const N: usize>(mut text: &'a str, marks: &[&str]) -> Option<[&'a str; N]> {
    let mut parts = Vec::with_capacity(N);
    for mark in marks {
        let (before, after) = text.split_once(mark)?;
        parts.push(before);
        text = after;
    }
    parts.push(text);
    parts.try_into().ok()
}
