//! Quotes, free text, and grammars inside strings.

use crate::Folder;

#[test]
fn quotes_and_bans_come_from_files() {
    let folder = Folder::new();
    folder.write("story.txt", "The \"gate\" is shut.\r\n");
    folder.write("bans.txt", "damn\r\n\r\nsword fight\r\n");
    folder.run_on("check --substring story.txt", "is shu").exits(1);
    folder.run_on("check --substring story.txt --unit character", "is shu").exits(0);
    folder.run_on("check --text --ban-file bans.txt --max-words 2", "Sword fighter").exits(0);
    folder.run_on("check --text --ban-file bans.txt", "Sword fight!").exits(1);
    folder.run("sample --regex a --ban b").refuses("only to --text");

    folder.write("list.json", r#"{"type": "array", "items": {"type": "string"}}"#);
    folder.run("compile --substring story.txt -o quote.mwg").exits(0);
    folder.run_on("check --schema list.json --strings /items=quote.mwg", r#"["\"gate\" is"]"#).exits(0);
    folder.run_on("check --schema list.json --strings /items=dice.regex", r#"["gate"]"#).exits(1);
}
