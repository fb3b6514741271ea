//! Quotes and free text, in words.

use super::{Detail, MOST_CHOICES, quoted, shortened};
use crate::TextOptions;

/// The prompt usually holds the document already, so only the full description repeats it.
pub(super) fn quote(document: &str, detail: Detail) -> String {
    match detail {
        Detail::Full => format!("Answer only with an exact quote from this document: {}", quoted(document)),
        _ => "Answer only with an exact quote from the document.".into(),
    }
}

pub(super) fn text(options: &TextOptions, detail: Detail) -> String {
    let length = options.max_words.map(|words| format!(" of at most {words} words"));
    let mut description = format!("Answer in free text{}.", length.unwrap_or_default());
    if detail != Detail::Light && !options.bans.is_empty() {
        let most = if detail == Detail::Full { usize::MAX } else { MOST_CHOICES };
        let bans = shortened(options.bans.iter().map(|ban| quoted(ban)), most);
        description += &format!(" Never write any of these: {}", bans.join(", "));
    }
    description
}
