//! Saved grammars and vocabularies: damaged and forged ones too.

use fastrand::Rng;
use maskwright::{
    Constraint, Draft, ExtraKeys, FileError, Formats, Grammar, JsonSchemaOptions, KeyOrder, LarkOptions, Lexer, Limits,
    LoadError, Matcher, Vocabulary, Whitespace, Workers,
};

use crate::masks::random_vocabulary;
use crate::sources::Source;
use crate::support::{Folder, allowed, byte_vocabulary, matches, rounds};

const HEADER_BYTES: usize = 24;

/// Makes the checksum and the length fit the payload again, as a forger would.
pub fn reseal(bytes: &mut [u8]) {
    let checksum = crc32fast::hash(&bytes[HEADER_BYTES..]);
    let length = (bytes.len() - HEADER_BYTES) as u64;
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes[16..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
}

fn with_options() -> [Constraint; 2] {
    let json = JsonSchemaOptions::new().whitespace(Whitespace::Spaced).max_whitespace(3).key_order(KeyOrder::Any);
    let json = json.extra_keys(ExtraKeys::Forbid).formats(Formats::Annotate).draft(Draft::Draft7).exact(true);
    let json = json.max_string_length(4).max_array_items(5).max_depth(6);
    let lark = LarkOptions::new().lexer(Lexer::DynamicComplete).start("top").max_ignored(2).json(json.clone());
    [
        Constraint::json_schema_with(r#"{"items": {"$ref": "flag.json"}}"#, json)
            .named("flags.json")
            .document("flag.json", r#"{"type": "boolean"}"#),
        Constraint::lark_with("top: \"a\"+", lark),
    ]
}

#[test]
fn a_file_carries_its_source_options_and_warnings() {
    let annotated = Constraint::json_schema("{\n\"type\": \"string\", \"format\": \"colour\"}").named("colour.json");
    assert_eq!(annotated.compile().unwrap().warnings()[0].place().line(), Some(2));
    for constraint in with_options().into_iter().chain([annotated]) {
        let grammar = constraint.compile().unwrap();
        // One byte in front, so that nothing is aligned.
        let loaded = Grammar::from_bytes(&[&[0], &grammar.to_bytes()[..]].concat()[1..]).unwrap();
        assert_eq!((loaded.constraint(), loaded.warnings()), (&constraint, grammar.warnings()));
    }
}

#[test]
fn every_truncation_and_every_changed_byte_is_an_error() {
    let bytes = Grammar::choice(["ab", "c"]).unwrap().to_bytes();
    for length in 0..bytes.len() {
        assert!(matches!(Grammar::from_bytes(&bytes[..length]), Err(LoadError::Truncated { .. })), "{length}");
        let mut changed = bytes.clone();
        changed[length] ^= 1;
        assert!(Grammar::from_bytes(&changed).is_err(), "{length}");
    }
    assert!(matches!(Grammar::from_bytes(&[&bytes[..], b"\n"].concat()), Err(LoadError::Damaged(_))));
}

#[test]
fn newer_and_foreign_files_are_named_as_such() {
    let mut bytes = Grammar::choice(["a"]).unwrap().to_bytes();
    assert!(matches!(Vocabulary::from_bytes(&bytes), Err(LoadError::WrongKind { expected: "vocabulary", .. })));
    assert!(matches!(Grammar::from_bytes(b"{}"), Err(LoadError::WrongKind { expected: "grammar", .. })));
    bytes[8] = 3;
    assert!(matches!(Grammar::from_bytes(&bytes), Err(LoadError::Newer { found: 3, .. })));
}

/// Changes a word or two of the tables, which end the file, in the ways most likely to pass for right.
fn forge(bytes: &mut [u8], random: &mut Rng) {
    let (_, words) = bytes[HEADER_BYTES..].as_rchunks_mut::<4>();
    for _ in 0..random.usize(1..3) {
        let (at, other) = (random.usize(..words.len()), u32::from_le_bytes(words[random.usize(..words.len())]));
        let word = u32::from_le_bytes(words[at]);
        let changed =
            [0, 1, u32::MAX, other, word ^ 1 << random.u32(..32), word.wrapping_add_signed(random.i32(-24..24))];
        words[at] = changed[random.usize(..changed.len())].to_le_bytes();
    }
    reseal(bytes);
}

#[test]
fn whatever_loads_is_safe_to_run() {
    let (vocabulary, workers) =
        (random_vocabulary(&mut Rng::with_seed(4), 150), Workers::new(Limits::new().threads(1)).unwrap());
    let (mut loaded, mut refused) = (0, 0);
    for seed in 0..rounds(60) {
        let mut random = Rng::with_seed(seed);
        let source = [Source::random_schema, Source::random_regex, Source::random_lark][seed as usize % 3](&mut random);
        let Ok(original) = source.constraint().compile().map(|grammar| grammar.to_bytes()) else { continue };
        for attempt in 0..40 {
            let mut bytes = original.clone();
            forge(&mut bytes, &mut random);
            let Ok(grammar) = Grammar::from_bytes(&bytes).inspect_err(|_| refused += 1) else { continue };
            let limited = (attempt % 4 == 1).then(|| Matcher::with_max_tokens(&grammar, &vocabulary, 40));
            let Ok(mut matcher) = limited.unwrap_or_else(|| Matcher::new(&grammar, &vocabulary)) else { continue };
            loaded += 1;
            if attempt % 8 == 0 {
                workers.warm_up(&grammar, &vocabulary).unwrap();
            }
            for _ in 0..12 {
                matcher.forced_tokens();
                let Some(token) = random.choice(allowed(&mut matcher)) else { break };
                // Forged hints can make the mask disagree with the interpreter, which is wrong but safe.
                let _ = matcher.accept_token(token);
            }
        }
    }
    assert!(loaded > 200 && refused > 200, "{loaded} loaded and {refused} were refused");
}

#[test]
fn saving_replaces_a_file_whole_or_not_at_all() {
    let folder = Folder::new("saving");
    let path = folder.write("choice.mwg", "old");
    Grammar::choice(["a"]).unwrap().save(&path).unwrap();
    assert!(matches(&Grammar::load(&path).unwrap(), "a"));

    let failed = byte_vocabulary().save(folder.path().join("missing/bytes.mwv"));
    assert!(matches!(failed, Err(FileError::Write { .. })));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert!(matches!(Vocabulary::load(folder.path().join("bytes.mwv")), Err(LoadError::File(FileError::Read { .. }))));
}
