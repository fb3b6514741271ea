//! Files as people save them, and the places that errors name in them.

use maskwright::{Compiler, Constraint, ErrorKind, FileError, Grammar, read_text};

use crate::support::{Folder, matches};

/// `text` as various editors would save it.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes_of: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes_of).collect();
    vec![windows.clone().into(), windows[3..].into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

#[test]
fn every_way_to_save_a_file_compiles_to_the_same_bytes() {
    let folder = Folder::new("as-saved");
    for (name, text, valid) in [
        ("a.json", "{\n  \"const\": \"é😀\"\n}\n", "\"é😀\""),
        ("a.lark", "start: \"é\" \\\n  TAIL // why\n\nTAIL: \"😀\"\n", "é😀"),
        ("a.gbnf", "root ::= \"é\" tail # why\n\ntail ::= \"😀\"\n", "é😀"),
        ("a.regex", "é+😀\n\n", "éé😀"),
        ("a.choice", "é\n\n  \n😀\n", "😀"),
    ] {
        let compile = |content: &[u8]| Constraint::from_file(folder.write(name, content)).unwrap().compile().unwrap();
        let clean = compile(text.as_bytes());
        assert!(matches(&clean, valid) && !matches(&clean, "") && !matches(&clean, "  "), "{name}");
        assert!(matches(&compile(text.trim_end().as_bytes()), valid), "{name} without its final newline");
        for content in as_saved(text) {
            assert!(compile(&content).to_bytes() == clean.to_bytes(), "{name}: {}", content.escape_ascii());
        }
    }
}

#[test]
fn text_handed_over_in_memory_is_cleaned_too() {
    assert_eq!(Constraint::json_schema("\u{FEFF}{\r\n}"), Constraint::json_schema("{\n}"));
    assert!(matches(&Grammar::choice(["a\r\n"]).unwrap(), "a\r\n"));
}

#[test]
fn what_is_not_text_is_refused_with_its_line() {
    let folder = Folder::new("not-text");
    let error = read_text(folder.write("latin1.json", b"{\n\"caf\xE9\": 1}")).unwrap_err();
    assert!(error.to_string().ends_with("latin1.json: line 2 is not valid UTF-8; save the file as UTF-8"), "{error}");
    assert!(matches!(read_text(folder.write("half.json", b"\xFF\xFEa\0b")), Err(FileError::Encoding { .. })));
    for wide in [&b"a\0+\0"[..], b"\0a\0+", b"\xFF\xFE\0\0a\0\0\0"] {
        let error = Constraint::from_file(folder.write("wide.regex", wide)).unwrap_err();
        assert!(error.to_string().contains("line 1 holds a NUL"), "{error}");
    }
    assert!(matches!(Constraint::from_file(folder.write("a.yaml", "")), Err(FileError::Extension { .. })));
}

#[test]
fn slips_in_a_schema_name_their_cause_and_line() {
    for (schema, cause) in [
        ("{\n  // the name\n  \"type\": \"string\"\n}", "comment"),
        ("{\n  \"type\": \"string\",\n}", "comma"),
        ("{\"type\": \"string\",\n\"type\": \"null\"}", "\"type\""),
    ] {
        let error = Grammar::json_schema(schema).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((error.kind(), error.place().line()), (ErrorKind::Invalid, Some(2)), "{error}");
    }
}

#[test]
fn an_error_in_a_neighbouring_file_is_marked_in_that_file() {
    let folder = Folder::new("neighbours");
    let path = folder.write("item.json", r#"{"items": {"$ref": "parts/name.json"}}"#);
    let compile = || Compiler::new().beside(&path).compile(&Constraint::from_file(&path).unwrap());
    assert!(compile().unwrap_err().to_string().contains("parts/name.json"));

    folder.write("parts/name.json", "{\r\n  \"maxLength\": \"ten\"\r\n}");
    let error = compile().unwrap_err();
    let place = error.place();
    assert_eq!(
        (place.document(), place.line(), place.pointer()),
        (Some("parts/name.json"), Some(2), Some("/maxLength"))
    );
    assert!(format!("{error:#}").contains("\n 2 |   \"maxLength\": \"ten\"\n   | "), "{error:#}");

    folder.write("parts/name.json", r#"{"const": 7}"#);
    assert!(matches(&compile().unwrap(), "[7]"));
    assert!(Constraint::from_file(&path).unwrap().compile().is_err(), "the default compiler reads no file");
}

#[cfg(unix)]
#[test]
fn saving_over_a_file_keeps_who_may_read_it() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, grammar) = (Folder::new("modes"), Grammar::choice(["a"]).unwrap());
    let mode_of = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let path = folder.write("a.mwg", "");
    let (link, new) = (path.with_file_name("link.mwg"), path.with_file_name("new.mwg"));
    grammar.save(&new).unwrap();
    assert_eq!(mode_of(&new), mode_of(&path), "a new file follows the umask");

    symlink(&path, &link).unwrap();
    for (mode, target) in [(0o600, &path), (0o664, &path), (0o640, &link)] {
        set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        grammar.save(target).unwrap();
        assert_eq!((mode_of(&path), std::fs::read(&path).unwrap()), (mode, grammar.to_bytes()));
    }
    assert!(link.is_symlink());
}
