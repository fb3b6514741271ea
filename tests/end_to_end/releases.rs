//! What one release saves opens in every later one. `docs/file-format.md` says what a change of layout takes.

use maskwright::{
    Compiler, Constraint, Fuzzer, Grammar, JsonSchemaOptions, Limits, LoadError, Vocabulary, WarningKind,
};
use maskwright_backend_cpu::layout;

use crate::saved::reseal;
use crate::support::{data_path, matches};

const THIS_RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The files of `tests/data/version-1`, each with texts that it takes and texts that it refuses. They are never written
/// again. Between them they use every kind of constraint, and every record, flag and operation of the tables.
const VERSION_1: [(&str, &[&str], &[&str]); 10] = [
    ("schema", &[r#"{"colour": "red", "count": 14}"#], &[r#"{"colour": "red", "count": 15}"#]),
    ("choice", &["flee"], &["fly"]),
    ("regex", &["2d20"], &["d20"]),
    ("lark", &["hi (hi)"], &["hi (hi"]),
    ("gbnf", &["aab"], &["b"]),
    ("composite", &["hm</think>ab<n>7</n>"], &["hm</think>ab<n>x</n>"]),
    (
        "registers",
        &[r#"{"tags":[1,12],"code":200006}"#, r#"{"code":0}"#],
        &[r#"{"tags":[1,1],"code":0}"#, r#"{"code":200007}"#, r#"{"code":0,"code":0}"#, r#"{"tags":[]}"#],
    ),
    ("open-object", &[r#"{"name":"abé","names":1}"#], &[r#"{"name":"abcd"}"#, r#"{"n":1,"name":2}"#]),
    ("periods", &[r#""abcabcabc""#], &[r#""abc""#, r#""abcab""#]),
    ("forks", &["babbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"], &["abbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"]),
];

/// The same for `tests/data/version-2`: what that version added.
const VERSION_2: [(&str, &[&str], &[&str]); 6] = [
    ("map", &[r#"{"a":null,"b":null}"#], &[r#"{"a":null,"b":null,"a":null}"#]),
    ("limited", &["abc"], &["abd"]),
    ("lalr", &["if x"], &["if if"]),
    ("tag", &["[7]"], &["[8]"]),
    ("strings", &[r#""be or""#], &[r#""be not""#]),
    ("text", &["two words"], &["one two three"]),
];

/// `bytes`, which the release `written_by` saved, as if `release` had, and with `layout` if one is given.
fn relabel(bytes: &[u8], written_by: &str, release: &str, layout: Option<u32>) -> Vec<u8> {
    let label = |release: &str| [&[release.len() as u8], release.as_bytes()].concat();
    let old = label(written_by);
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    let (saved_layout, rest) = bytes[at + old.len()..].split_first_chunk().unwrap();
    let mut bytes = [&bytes[..at], &label(release), &layout.map_or(*saved_layout, u32::to_le_bytes), rest].concat();
    reseal(&mut bytes);
    bytes
}

#[test]
fn version_1_files_open_with_the_compiler_and_without() {
    for (name, valid, invalid) in VERSION_1 {
        let bytes = std::fs::read(data_path(&format!("version-1/{name}.mwg"))).unwrap();
        // A file of this release is never compiled again, so this is what a program without the compiler does.
        let from_tables = Grammar::from_bytes(&relabel(&bytes, "0.1.0", THIS_RELEASE, None)).unwrap();
        let from_source = from_tables.constraint().compile().unwrap();
        for grammar in [&from_tables, &from_source, &Grammar::from_bytes(&bytes).unwrap()] {
            valid.iter().for_each(|text| assert!(matches(grammar, text), "{name} refuses {text}"));
            invalid.iter().for_each(|text| assert!(!matches(grammar, text), "{name} takes {text}"));
            assert_eq!(grammar.warnings().len(), usize::from(name == "schema"), "{name}");
        }
        // The reference reads the source as this release does, and 0.1.0 let a number of 309 digits overflow a double.
        let overflows = |fault: &String| fault.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 309);
        let mut faults = Fuzzer::new().walks(5).run(&from_tables).unwrap().faults;
        faults.retain(|fault| !(fault.contains("[true, true, false]") && overflows(fault)));
        assert_eq!(faults, [""; 0], "{name}");
    }
    let vocabulary = Vocabulary::load(data_path("version-1/vocabulary.mwv")).unwrap();
    assert_eq!((vocabulary.size(), vocabulary.eos(), vocabulary.encode(b"a a")), (40, &[0][..], Some(vec![1, 3])));
}

#[test]
fn version_2_files_open_with_the_compiler_and_without() {
    for (name, valid, invalid) in VERSION_2 {
        let bytes = std::fs::read(data_path(&format!("version-2/{name}.mwg"))).unwrap();
        let from_tables = Grammar::from_bytes(&relabel(&bytes, "0.1.1", THIS_RELEASE, None)).unwrap();
        for grammar in [&from_tables, &from_tables.constraint().compile().unwrap()] {
            valid.iter().for_each(|text| assert!(matches(grammar, text), "{name} refuses {text}"));
            invalid.iter().for_each(|text| assert!(!matches(grammar, text), "{name} takes {text}"));
        }
    }
}

#[test]
fn the_layout_changes_only_with_its_version() {
    /// For each version, a checksum of its constants. A released entry never changes.
    const CHECKSUMS: [(u32, u32); 2] = [(1, 0xF60A_FABC), (2, 0xEB2D_9BD1)];
    let lines = include_str!("../../backend-cpu/src/layout.rs").lines().map(str::trim);
    let constants: String = lines.filter(|line| line.starts_with("pub const") || line.starts_with("pub mod")).collect();
    let present = (layout::VERSION, crc32fast::hash(constants.as_bytes()));
    assert_eq!(CHECKSUMS.last(), Some(&present), "see \"Changing the format\" in docs/file-format.md");
}

/// A file whose source says `1` and whose tables say `2`, so that a text tells which of them was used.
fn with_a_fault_in_its_tables() -> Vec<u8> {
    let compiler = Compiler::new().resolver(|name| (name == "n.json").then(|| r#"{"const": 2}"#.to_owned()));
    let mut bytes = compiler.compile(&Constraint::json_schema(r#"{"$ref": "n.json"}"#)).unwrap().to_bytes();
    let at = bytes.windows(4).position(|window| window == b": 2}").unwrap();
    bytes[at + 2] = b'1';
    bytes
}

#[test]
fn another_releases_file_is_compiled_again_without_the_resolver() {
    let bytes = with_a_fault_in_its_tables();
    let later_layout = Some(layout::VERSION + 1);
    for (release, layout, text) in [(THIS_RELEASE, None, "2"), ("0.0.1", None, "1"), ("999.0.0", later_layout, "1")] {
        let loaded = Grammar::from_bytes(&relabel(&bytes, THIS_RELEASE, release, layout)).unwrap();
        assert!(matches(&loaded, text), "{release}");
    }
    let unknown_layout = relabel(&bytes, THIS_RELEASE, "0.0.1", Some(0));
    assert!(matches!(Grammar::from_bytes(&unknown_layout), Err(LoadError::Damaged(_))));
}

#[test]
fn a_grammar_that_needed_raised_limits_opens_in_a_later_release() {
    let nested = Constraint::regex(format!("{}a{}", "(".repeat(1_100), ")".repeat(1_100)));
    assert!(nested.compile().is_err());
    let bytes = Compiler::new().limits(Limits::new().nesting(2_000)).compile(&nested).unwrap().to_bytes();
    let loaded = Grammar::from_bytes(&relabel(&bytes, THIS_RELEASE, "0.0.1", None)).unwrap();
    // Saving it again does not make its tables new.
    for grammar in [&loaded, &Grammar::from_bytes(&loaded.to_bytes()).unwrap()] {
        assert!(matches(grammar, "a"));
        let [warning] = grammar.warnings() else { panic!("{grammar:?}") };
        assert_eq!(warning.kind(), WarningKind::Outdated);
        assert!(warning.message().contains("0.0.1") && warning.message().contains("`nesting`"), "{warning}");
    }
}

#[test]
fn a_strict_grammar_of_version_1_keeps_its_order_of_keys() {
    let grammar = Grammar::load(data_path("version-1/strict.mwg")).unwrap();
    for grammar in [&grammar, &Grammar::from_bytes(&grammar.to_bytes()).unwrap().constraint().compile().unwrap()] {
        assert!(matches(grammar, r#"{"b":2,"a":1}"#) && !matches(grammar, r#"{"a":1,"b":2}"#));
    }
}

#[test]
fn options_are_saved_by_name() {
    let options = JsonSchemaOptions::new().max_depth(7);
    let mut bytes = Grammar::json_schema_with("true", options).unwrap().to_bytes();
    let at = bytes.windows(9).position(|window| window == b"max_depth").unwrap();
    bytes[at..at + 9].copy_from_slice(b"max_width");
    reseal(&mut bytes);
    let error = Grammar::from_bytes(&bytes).unwrap_err();
    assert!(matches!(error, LoadError::UnknownOption(_)) && error.to_string().contains("max_width"), "{error}");
}
