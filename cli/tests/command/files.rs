//! Files as people save them.

use crate::Folder;

/// `text` as various editors would save it.
pub fn savings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    [
        text.trim_end().into(),
        text.replace('\n', "\r\n").into(),
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

#[test]
fn every_saving_of_a_constraint_compiles_alike() {
    let folder = Folder::new();
    for (flag, name) in
        [("schema", "item.schema.json"), ("lark", "commands.lark"), ("file", "dice.regex"), ("file", "emotion.choice")]
    {
        let arguments = format!("compile --{flag} {name} --emit ir");
        let clean = folder.run(&arguments);
        assert!(!clean.exits(0).is_empty());
        for saving in savings(&String::from_utf8(folder.read(name)).unwrap()) {
            folder.write(name, saving);
            assert_eq!(folder.run(&arguments), clean);
        }
    }
}

#[test]
fn every_saving_of_a_text_is_checked_alike() {
    let folder = Folder::new();
    for saving in savings("é\nb\n") {
        folder.write("text", saving);
        folder.run(r"check --regex é\nb text").exits(0);
        assert!(folder.run(r"check --regex é\nc text").exits(1).contains("line 2, column 1"));
    }
    folder.run_on(r"check --regex a\r\n", "a\r\n").exits(0);
    folder.run_on("check --regex a", "a\n\n").exits(1);
}

#[test]
fn almost_json_gets_its_cause_and_line() {
    let folder = Folder::new();
    for (schema, cause) in [
        (&b"{\n// a note\n}"[..], "comment"),
        (b"{\n\"type\": \"null\",}", "comma"),
        (b"{\"type\": \"null\",\n\"type\": \"null\"}", "\"type\""),
        (b"{\n\"title\": \"caf\xE9\"}", "UTF-8"),
    ] {
        folder.write("schema.json", schema);
        let outcome = folder.run("sample --schema schema.json");
        outcome.refuses(cause);
        outcome.refuses("line 2");
    }
}

#[test]
fn neighbouring_documents_are_found_and_kept() {
    let folder = Folder::new();
    folder.write("a/main.json", r#"{"$ref": "parts/first.json"}"#);
    folder.write("a/parts/first.json", r#"{"$ref": "../second.json"}"#);
    folder.write("a/second.json", r#"{"const": 7}"#);
    folder.write("a/main.lark", "%import .words.WORD\nstart: WORD\n");
    folder.write("a/words.lark", "WORD: \"seven\"\n");
    folder.write("named.json", r#"{"$ref": "urn:example:seven"}"#);
    assert_eq!(folder.run("sample --lark a/main.lark").exits(0), "seven\n");
    folder.run("sample --schema named.json").refuses("urn:example:seven");
    folder.run_on("check --schema named.json --documents urn:example:seven=a/second.json", "7").exits(0);

    folder.run("compile --schema a/main.json --whitespace compact -o saved").exits(0);
    std::fs::remove_dir_all(folder.path().join("a")).unwrap();
    assert_eq!(folder.run("sample --compiled saved").exits(0), "7\n");
    folder.run("fuzz --compiled saved").exits(0);
}

#[test]
fn compiling_writes_to_standard_output_but_never_over_its_source() {
    let folder = Folder::new();
    let source = folder.read("dice.regex");
    folder.run("compile --file dice.regex -o ./dice.regex").refuses("is the source");
    assert_eq!(folder.read("dice.regex"), source);
    folder.run("compile --file dice.regex -o saved").exits(0);
    assert_eq!(folder.command("compile --file dice.regex -o -").output().unwrap().stdout, folder.read("saved"));
}

#[test]
fn a_failed_compile_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("saved", "old");
    folder.run("compile --regex ( -o saved").exits(2);
    assert_eq!(folder.read("saved"), b"old");
    folder.run("compile --regex a -o absent/saved").refuses("cannot write absent/saved");

    folder.run("compile --regex a -o saved").exits(0);
    let whole = folder.read("saved");
    folder.write("saved", &whole[..whole.len() - 1]);
    folder.run("sample --compiled saved").exits(2);
}
