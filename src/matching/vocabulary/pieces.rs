//! The two ways in which tokenizers write a byte inside the name of a token.

/// The byte of a name such as `<0x0A>`.
pub(super) fn fallback_byte(name: &[u8]) -> Option<u8> {
    let digits = name.strip_prefix(b"<0x")?.strip_suffix(b">").filter(|digits| digits.len() == 2)?;
    u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Reads GPT-2's alphabet: a printable byte is its own Latin-1 character, and the other 68 follow from U+0100 in order.
pub(super) fn byte_level(name: &str) -> Option<Vec<u8>> {
    let byte_of = |character| match u32::from(character) {
        code @ (0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF) => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0x121 + 0x7F) as u8),
        0x143 => Some(0xAD),
        _ => None,
    };
    name.chars().map(byte_of).collect()
}
