//! Tests and updates of a rule's registers.
//!
//! Each run of a rule has its own registers, all zero at the call: flags, a remainder, and the items seen. No pass
//! looks inside an effect, so **the frontend's tests must look ahead**: whenever they pass, the rule can still finish.
//! It follows that a rule with effects calls only rules that match something. A counter needs none of this care, since
//! its lookahead is derived: see [`Lengths`](crate::Lengths).

/// Operations that run in order. When a test fails, the edge cannot be taken and nothing changes.
pub type Effect = Vec<Op>;

/// One test or update. "The byte" is the one that the edge reads, or on a call the callee's first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Tests that one of these flags is clear: "an unseen key lies below".
    AnyClear(FlagSet),
    /// Tests that all of these flags are set: "every required key was seen".
    AllSet(FlagSet),
    /// Sets a flag.
    Set(u32),
    /// Appends the byte, a decimal digit, to the remainder: `remainder = (10 * remainder + digit) % modulus`.
    Digit {
        /// From 1 to [`Op::MAX_MODULUS`].
        modulus: u32,
    },
    /// Tests that some `fewest` to `most` further digits make the number a multiple: that for some such `k` and some
    /// `x < 10^k`, `modulus` divides `remainder * 10^k + x`.
    Reaches {
        /// A divisor of the modulus of [`Op::Digit`].
        modulus: u32,
        /// The fewest digits that must follow.
        fewest: u32,
        /// The most digits that may follow.
        most: u32,
    },
    /// Starts an item of a list whose items differ: the item's text so far becomes empty.
    BeginItem,
    /// Appends the byte to the item's text.
    RecordByte,
    /// Appends an end mark to the item's text, for items such as numbers that end at the next delimiter.
    RecordEnd,
    /// Tests that fewer than this many earlier items claimed the item's text so far, then claims it. The number is how
    /// many whole items begin with that text. Machines compare texts by a 64-bit hash, so a collision can only refuse.
    Claim(u32),
    /// Claims, without a test, the quoted text that was just read, whichever rule read it: the bytes before this one,
    /// from the last quote on that is not the last of them and that no backslash escapes. So a rule can take over an
    /// item that its caller read with no effects.
    ClaimQuoted,
    /// Tests that the item's text so far is none of these texts.
    Differs(Vec<Vec<u8>>),
    /// Says that at most this many tokens, at least 1, may hold bytes of the callee's text. It is the whole effect of a
    /// call that is all that its rule does, and the callee may match the empty text. The IR knows no tokens, so here it
    /// does nothing but keep that rule from being inlined.
    Within(u32),
}

impl Op {
    /// The largest modulus: ten times a remainder, plus a digit, fits in 32 bits.
    pub const MAX_MODULUS: u32 = (u32::MAX - 9) / 10;
}

/// The end of `text` that [`Op::ClaimQuoted`] claims. Of `{"a":1,"b\"c"` it is `"b\"c"`.
pub fn last_quoted(text: &[u8]) -> &[u8] {
    let is_escaped = |at: usize| text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let opening = (0..text.len().saturating_sub(1)).rfind(|&at| text[at] == b'"' && !is_escaped(at));
    &text[opening.unwrap_or(0)..]
}

/// A set of flags, stored from its first non-zero word. Number the flags so that each set is close to a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FlagSet {
    first_word: u32,
    words: Vec<u32>,
}

impl FlagSet {
    /// The index of the first word. Flag `f` is bit `f % 32` of word `f / 32`.
    pub fn first_word(&self) -> u32 {
        self.first_word
    }

    /// The words from the first that has a flag to the last.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The flags, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        (self.first_word..)
            .zip(&self.words)
            .flat_map(|(index, &word)| (0..32).filter(move |bit| word >> bit & 1 != 0).map(move |bit| index * 32 + bit))
    }
}

impl FromIterator<u32> for FlagSet {
    fn from_iter<I: IntoIterator<Item = u32>>(flags: I) -> Self {
        let flags: Vec<u32> = flags.into_iter().collect();
        let (Some(lowest), Some(highest)) = (flags.iter().min(), flags.iter().max()) else { return Self::default() };
        let first_word = lowest / 32;
        let mut words = vec![0; (highest / 32 - first_word + 1) as usize];
        for flag in &flags {
            words[(flag / 32 - first_word) as usize] |= 1 << (flag % 32);
        }
        Self { first_word, words }
    }
}
