//! Vocabularies whose tokens cross the seams of a grammar.

use fastrand::Rng;

/// The id of the end token. The ids below it are the single bytes.
pub const END: u32 = 256;

/// Text of every kind, and bytes that are none.
const FILLER: &[u8] = b"abba, \"ab\":\"zebra\"}]  \n\t[{\"a\":-12.50e3,0011223\\n\\u00e9\xC3\xA9\xCE\xB2\xE6\xBC\xA2\xF0\x9F\x98\x80\xED\xA0";

/// Every single byte, the end token, and `count` pieces cut anywhere from `texts` and from filler, some joined in pairs.
pub fn cut_from(texts: &[Vec<u8>], count: usize, rng: &mut Rng) -> Vec<Vec<u8>> {
    let piece = |rng: &mut Rng| {
        let text = rng.choice(texts).filter(|text| !text.is_empty() && rng.u32(..3) > 0).map_or(FILLER, |text| text);
        let (rest, longest) = (&text[rng.usize(..text.len())..], if rng.u32(..24) == 0 { 20 } else { 4 });
        &rest[..rng.usize(1..=rest.len().min(longest))]
    };
    let pieces = (0..count).map(|_| [piece(rng), if rng.bool() { piece(rng) } else { &[] }].concat());
    (0..=u8::MAX).map(|byte| vec![byte]).chain([b"<end>".to_vec()]).chain(pieces).collect()
}
