//! Which characters make up a word, and which differ only in their case.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex_syntax::hir::{Class, HirKind};

use crate::text::CharSet;

/// Scripts that put no space between words. No automaton finds their words, so each character counts as one.
const UNSPACED: &str = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}";

pub static LETTERS: LazyLock<CharSet> = LazyLock::new(|| set(&format!(r"[\p{{L}}\p{{N}}--[{UNSPACED}]]")));
pub static MARKS: LazyLock<CharSet> = LazyLock::new(|| set(r"[\p{M}--\p{Variation_Selector}]"));
/// What Python's `str.split` splits at.
pub static SPACES: LazyLock<CharSet> = LazyLock::new(|| set(r"[\s\x1C-\x1F]"));

fn set(class: &str) -> CharSet {
    let Ok(HirKind::Class(Class::Unicode(class))) = regex_syntax::parse(class).map(|tree| tree.into_kind()) else {
        unreachable!("regex-syntax has its Unicode tables")
    };
    CharSet::from_ranges(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
}

/// The part that a character plays in its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A letter, a digit, or a combining mark on one.
    Letter,
    Space,
    Other,
}

impl Role {
    /// The role of `character` when it follows one with this role.
    pub fn then(self, character: char) -> Self {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' => Self::Letter,
            _ if SPACES.contains(character) => Self::Space,
            _ if LETTERS.contains(character) || self == Self::Letter && MARKS.contains(character) => Self::Letter,
            _ => Self::Other,
        }
    }
}

/// What `character` is compared as: `ß` and `SS` both give `ss`, any space a blank, and a curly apostrophe a plain one.
pub fn fold(character: char) -> impl Iterator<Item = char> {
    let plain = match character {
        'İ' => 'i',
        '’' => '\'',
        _ if SPACES.contains(character) => ' ',
        _ => character,
    };
    plain.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}

/// The characters whose [`fold`] begins with `first`, which is folded itself.
pub fn unfold(first: char) -> impl Iterator<Item = char> {
    static OTHERS: LazyLock<HashMap<char, Vec<char>>> = LazyLock::new(|| {
        let mut others: HashMap<char, Vec<char>> = HashMap::default();
        let changing = set(r"[\p{Changes_When_Casemapped}’]").union(&SPACES);
        for character in changing.ranges().iter().flat_map(|&(low, high)| low..=high).filter_map(char::from_u32) {
            let first = fold(character).next().filter(|&first| first != character);
            first.inspect(|&first| others.entry(first).or_default().push(character));
        }
        others
    });
    OTHERS.get(&first).into_iter().flatten().copied().chain([first])
}
