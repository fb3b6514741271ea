//! Random choices through a grammar's masks, shared by sampling and fuzzing.

use maskwright_ir::ByteSet;

use crate::{Grammar, Matcher, MatcherError, Vocabulary, VocabularyOptions};

/// The tokens that `mask` allows, in rising order.
pub(crate) fn allowed_tokens(mask: &[u32]) -> impl Iterator<Item = u32> + Clone {
    mask.iter().zip((0..).step_by(32)).flat_map(|(&word, first)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| first + rest.trailing_zeros())
    })
}

/// Token `b` is the byte `b`. Then come `longer`, and last the end token.
pub(crate) fn byte_vocabulary(longer: Vec<Vec<u8>>) -> Vocabulary {
    let tokens: Vec<Vec<u8>> = (0..=u8::MAX).map(|byte| vec![byte]).chain(longer).chain([b"<end>".to_vec()]).collect();
    let options = VocabularyOptions::new().eos([tokens.len() as u32 - 1]);
    Vocabulary::new(tokens, options).expect("these tokens and their end token are well formed")
}

/// Why a grammar cannot be walked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WalkError {
    /// No text satisfies the constraint.
    #[error("nothing satisfies the constraint")]
    Unsatisfiable,
    /// The grammar can come to need a special token, and the walk has only text.
    #[error("the grammar needs a special token, so it can be walked only with a model's vocabulary")]
    SpecialToken,
    /// The vocabulary cannot spell the grammar, or its shortest text is too long to walk.
    #[error(transparent)]
    Matcher(#[from] MatcherError),
    /// The source of a loaded grammar does not compile.
    #[error(transparent)]
    Compile(#[from] crate::CompileError),
}

/// A token limit that a valid text fits, at most twice the least one.
pub(crate) fn sufficient_limit(grammar: &Grammar, vocabulary: &Vocabulary) -> Result<usize, WalkError> {
    const LONGEST: usize = 1 << 22;
    if grammar.is_unsatisfiable() {
        return Err(WalkError::Unsatisfiable);
    }
    Matcher::with_max_tokens(grammar, vocabulary, LONGEST)?;
    let mut limits = (0..LONGEST.ilog2()).map(|power| 1 << power);
    Ok(limits.find(|&limit| Matcher::with_max_tokens(grammar, vocabulary, limit).is_ok()).unwrap_or(LONGEST))
}

/// Draws the next byte from `allowed`, or `None` for the end.
///
/// An even draw would fill strings with noise and hardly ever close them. So a kind of byte is drawn first, with a
/// weight that grows with its allowed members only up to a cap.
pub(crate) fn draw_byte(allowed: ByteSet, may_end: bool, random: &mut fastrand::Rng) -> Option<u8> {
    const END_WEIGHT: usize = 15;
    let range = ByteSet::range;
    let (lowercase, uppercase, digits) = (range(b'a', b'z'), range(b'A', b'Z'), range(b'0', b'9'));
    let (quote, space) = (range(b'"', b'"'), range(b' ', b' '));
    let punctuation = range(b'!', b'~') - lowercase - uppercase - digits - quote;
    let control = range(0, 0x7F) - range(b' ', b'~');
    let kinds = [
        (lowercase, 120),
        (uppercase, 20),
        (digits, 40),
        (punctuation, 30),
        (quote, 20),
        (space, 4),
        (control, 1),
        (range(0x80, 0xFF), 4),
    ];
    let kinds = kinds.map(|(kind, cap)| (kind & allowed, cap.min(20 * (kind & allowed).len())));
    let total = kinds.iter().map(|kind| kind.1).sum::<usize>() + if may_end { END_WEIGHT } else { 0 };
    let mut remaining = random.usize(..total.max(1));
    for (bytes, weight) in kinds {
        if remaining < weight {
            return bytes.iter().nth(random.usize(..bytes.len()));
        }
        remaining -= weight;
    }
    None
}
