//! What the tests of this binary share.

use std::path::{Path, PathBuf};

use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions};

/// The end token of [`vocabulary_with`], after the 256 bytes.
pub const END: u32 = 256;

/// Token `b` is the byte `b`; then come [`END`] and `longer`.
pub fn vocabulary_with(longer: impl IntoIterator<Item = impl AsRef<[u8]>>, options: VocabularyOptions) -> Vocabulary {
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]).chain([b"<end>".to_vec()]);
    Vocabulary::new(bytes.chain(longer.into_iter().map(|token| token.as_ref().to_vec())), options.eos([END])).unwrap()
}

pub fn byte_vocabulary() -> Vocabulary {
    vocabulary_with([""; 0], VocabularyOptions::new())
}

/// The tokens that the next mask allows, in rising order.
pub fn allowed(matcher: &mut Matcher) -> Vec<u32> {
    // Whatever the caller's buffer held must not show through.
    let mut bitmask = vec![0xAAAA_AAAA; matcher.vocabulary().bitmask_words()];
    matcher.fill_bitmask(&mut bitmask).unwrap();
    tokens_of(&bitmask)
}

pub fn tokens_of(bitmask: &[u32]) -> Vec<u32> {
    (0..bitmask.len() as u32 * 32).filter(|token| bitmask[*token as usize / 32] >> (token % 32) & 1 != 0).collect()
}

/// Whether the masks allow `tokens` and then the end. Checks on the way that accepting agrees with each mask.
pub fn passes(grammar: &Grammar, vocabulary: &Vocabulary, tokens: &[u32]) -> bool {
    let mut matcher = Matcher::new(grammar, vocabulary).unwrap();
    let mut bitmask = vec![0; vocabulary.bitmask_words()];
    tokens.iter().chain(&vocabulary.eos()[..1]).all(|&token| {
        matcher.fill_bitmask(&mut bitmask).unwrap();
        let is_allowed = bitmask[token as usize / 32] >> (token % 32) & 1 != 0;
        assert_eq!(matcher.accept_token(token), is_allowed, "token {token} after {:?}", matcher.tokens());
        is_allowed
    })
}

pub fn matches(grammar: &Grammar, text: &str) -> bool {
    passes(grammar, &byte_vocabulary(), &text.bytes().map(u32::from).collect::<Vec<_>>())
}

/// How many random cases a property tries: `usual`, times the variable `MASKWRIGHT_TEST_SCALE`.
pub fn rounds(usual: u64) -> u64 {
    usual * std::env::var("MASKWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// A file of the project. The tests of `scripts/gpu-bundle` run where they were not built, with the variable set anew.
pub fn project_path(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into())).join(name)
}

pub fn data_path(name: &str) -> PathBuf {
    project_path("tests/data").join(name)
}

/// An empty folder, which is removed when this is dropped.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", std::process::id()));
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
