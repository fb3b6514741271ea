//! How a special token reads as bytes, so that the IR needs no vocabulary and the machine no second alphabet.
//!
//! The spelling is [`OPEN`], the token's id as [`ID_DIGITS`] decimal digits, its text, and [`CLOSE`]. A grammar picks
//! tokens by text or by id. Both marks lie outside UTF-8, and an ordinary token that holds one is never allowed.

/// Begins a special token.
pub const OPEN: u8 = 0xFF;
/// Ends a special token.
pub const CLOSE: u8 = 0xFE;
/// The width of the id, which is padded with zeros.
pub const ID_DIGITS: usize = 8;

/// The bytes that special token `id` feeds to the machine.
pub fn spell(id: u32, text: &[u8]) -> Vec<u8> {
    [&[OPEN], format!("{id:0ID_DIGITS$}").as_bytes(), text, &[CLOSE]].concat()
}
