//! How one bind group serves the rows of a caller's buffer, wherever in it they begin.
//!
//! A binding can be moved in steps of 256 bytes when it is set, with nothing allocated or written. What is left of the
//! offset picks a view from a table that has one for each, by moving that binding too.

use crate::error::{Error, check_limit};
use crate::layout::{View, format};

/// No device asks that a binding be aligned to more bytes.
const STEP: u64 = 256;
/// A binding moves by a 32-bit number, so a larger buffer has a bind group for each stretch of this size.
const STRETCH: u64 = 1 << 31;

/// Where the rows of a batch lie in a caller's buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rows {
    /// The [format] of its elements.
    pub format: u32,
    /// The element where the first row begins.
    pub offset: u64,
    /// The elements from one row to the next, if the rows do not touch.
    pub stride: Option<u64>,
}

/// What a bind group holds of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The byte at which the binding begins, before it is moved.
    pub start: u64,
    /// Its size in bytes.
    pub size: u64,
    /// The stride and the format of its views.
    pub layout: [u32; 2],
}

impl Window {
    /// The size of the binding of a view.
    pub const VIEW_BYTES: u64 = 16;

    /// The table of views.
    pub fn views(&self) -> Vec<u32> {
        let [stride, format] = self.layout;
        // Rows begin less than two steps into a window, and an element has at least two bytes.
        let mut words = vec![0; (STEP * STEP / 4) as usize];
        for (offset, slot) in (0..).zip(words.chunks_mut(STEP as usize / 4)) {
            slot[..3].copy_from_slice(bytemuck::cast_slice(&[View { offset, stride, format }]));
        }
        words
    }
}

impl Rows {
    /// The window on `rows` rows of `width` elements, and how far to move its two bindings. The buffer has `bytes`, of
    /// which a binding may have `most_bytes`. `name` says in errors what the rows are.
    pub fn window(
        self,
        name: &str,
        [rows, width]: [u32; 2],
        bytes: u64,
        most_bytes: u64,
    ) -> Result<(Window, [u32; 2]), Error> {
        let refuse = |problem: String| Err(Error::Argument(format!("the buffer of {name} {problem}")));
        let (element, stride) = (if self.format == format::F32 { 4 } else { 2 }, self.stride.unwrap_or(width.into()));
        let elements = stride.saturating_mul(u64::from(rows - 1)).saturating_add(width.into());
        let end = self.offset.saturating_add(elements).saturating_mul(element).saturating_add(3) / 4 * 4;
        if stride < width.into() {
            return refuse(format!("has a stride of {stride}, but a row has {width} elements"));
        } else if end > bytes {
            return refuse(format!("has {bytes} bytes, but its {rows} rows end at byte {end}"));
        }
        let (first, bytes, most_bytes) = (self.offset * element, bytes / 4 * 4, most_bytes.min(u32::MAX.into()));
        let aligned = first / STEP * STEP;
        check_limit("the bytes that the rows of a buffer span", end - aligned, most_bytes)?;

        // This holds the rows at any offset, and can be moved to end just where the buffer does.
        let roomy = bytes - bytes.saturating_sub(elements * element + STEP - element) / STEP * STEP;
        let (start, size) =
            if roomy <= most_bytes { (aligned.min(bytes - roomy), roomy) } else { (aligned, end - aligned) };
        let window = Window { start: start / STRETCH * STRETCH, size, layout: [stride as u32, self.format] };
        Ok((window, [(first - start) / element * STEP, start % STRETCH].map(|bytes| bytes as u32)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_window_holds_the_rows_at_every_offset() {
        for (format, element) in [(format::F32, 4), (format::F16, 2)] {
            for (bytes, width) in (1024..1400).step_by(4).flat_map(|bytes| [1, 63, 64, 65, 127].map(|it| (bytes, it))) {
                let at = |offset| Rows { format, offset, stride: None }.window("logits", [2, width], bytes, 1 << 20);
                let (first, views) = at(0).map(|(window, _)| (window, window.views())).unwrap();
                for offset in 0..=bytes / element - 2 * u64::from(width) {
                    let (window, [view, start]) = at(offset).unwrap();
                    let (within, start) = (u64::from(views[view as usize / 4]), u64::from(start));
                    assert_eq!((window, start % STEP, start + within * element), (first, 0, offset * element));
                    assert!((within + 2 * u64::from(width)) * element <= window.size && start + window.size <= bytes);
                }
            }
        }
    }
}
