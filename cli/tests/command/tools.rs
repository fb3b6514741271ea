//! The commands that need no model.

use std::io::Read;
use std::process::Stdio;

use serde_json::Value;

use crate::Folder;

#[test]
fn samples_of_every_kind_pass_the_check_compiled_or_not() {
    let folder = Folder::new();
    folder.write("list.gbnf", "root ::= [a-z] (\"\\n\" [a-z])*\n");
    for constraint in [
        "--schema npc.schema.json --whitespace compact",
        "--lark commands.lark",
        "--gbnf list.gbnf",
        r"--regex -?\d+",
        "--choice -1 --choice é",
        "--file dice.regex",
    ] {
        assert_eq!(folder.run(&format!("compile {constraint} -o saved")).exits(0), "");
        let samples = folder.run(&format!("sample {constraint} -n 3 --seed 5 --jsonl"));
        assert_eq!(samples, folder.run("sample --compiled saved -n 3 --seed 5 --jsonl"));
        assert_eq!(samples.exits(0).lines().count(), 3);
        for text in samples.output.lines().map(|line| serde_json::from_str::<String>(line).unwrap()) {
            folder.run_on(&format!("check {constraint}"), &format!("{text}\n")).exits(0);
            folder.run_on("check --compiled saved -", &format!("{text}?")).exits(1);
        }
    }
}

#[test]
fn a_mismatch_is_marked() {
    let folder = Folder::new();
    let swapped = "{\n\"emotion\": \"joy\", \"evidence\": \"\"}";
    let expected = "mismatch: expected `vidence\"`, found `m`\n  at line 2, column 3\n \
                    2 | \"emotion\": \"joy\", \"evidence\": \"\"}\n   |   ^\n  \
                    note: the order of keys counts, unless you pass `--key-order any`\n";
    assert_eq!(folder.run_on("check --schema emotion.schema.json", swapped).exits(1), expected);
    folder.run_on("check --schema emotion.schema.json --key-order any", swapped).exits(0);
}

/// The library holds the defaults, and the help only repeats them. A saved grammar carries every option.
#[test]
fn the_defaults_in_the_help_are_the_librarys() {
    let folder = Folder::new();
    let help = folder.run("compile --help");
    let mut flags = Vec::new();
    for entry in help.exits(0).split("\n      --").skip(1) {
        let default = entry.split_once("[default: ").and_then(|(_, rest)| rest.split([';', ']']).next());
        let value = default.filter(|value| !value.contains(' '));
        flags.extend(value.map(|value| format!("--{} {value}", entry.split(' ').next().unwrap())));
    }
    // These two do not apply to a Lark grammar.
    flags.retain(|flag| !flag.starts_with("--unit") && !flag.starts_with("--rows"));
    assert!(flags.len() >= 9, "{flags:?}");
    folder.run("compile --lark commands.lark -o plain").exits(0);
    folder.run(&format!("compile --lark commands.lark -o spelled {}", flags.join(" "))).exits(0);
    assert!(folder.read("plain") == folder.read("spelled"));
}

#[test]
fn each_option_reaches_the_compiler() {
    let folder = Folder::new();
    folder.write("a.json", r#"{"properties": {"a": {"format": "date"}, "b": true}, "required": ["b"]}"#);
    folder.write("a.lark", "start: /a+/ \"a\"\nother: \"b\" \"c\"\n%ignore \" \"\n");
    for (constraint, flags, text, passes_with_flags) in [
        ("--schema a.json", "--whitespace compact", r#"{"b": 1}"#, false),
        ("--schema a.json", "--max-whitespace 1", r#"{"b":  1}"#, false),
        ("--schema a.json", "--key-order required", r#"{"b":1,"a":2}"#, true),
        ("--schema a.json", "--extra-keys forbid", r#"{"b":1,"c":2}"#, false),
        ("--schema a.json", "--formats annotate", r#"{"a":"x","b":1}"#, true),
        ("--schema a.json", "--max-string-length 1", r#"{"b":"xy"}"#, false),
        ("--schema a.json", "--max-array-items 1", r#"{"b":[1,2]}"#, false),
        ("--schema a.json", "--max-depth 2", r#"{"b":[[[[]]]]}"#, false),
        ("--lark a.lark", "--lexer dynamic_complete", "aa", true),
        ("--lark a.lark", "--start other", "bc", true),
        ("--lark a.lark --start other", "--max-ignored 1", "b   c", false),
    ] {
        folder.run_on(&format!("check {constraint}"), text).exits(i32::from(passes_with_flags));
        folder.run_on(&format!("check {constraint} {flags}"), text).exits(i32::from(!passes_with_flags));
    }
}

#[test]
fn each_listing_is_printed() {
    let folder = Folder::new();
    let shaders = [("wgsl", "@compute"), ("msl", "kernel void pick("), ("hlsl", "[numthreads(")];
    for (listing, mark) in [("ir", "accept"), ("dot", "digraph"), ("stats", "table bytes")].into_iter().chain(shaders) {
        let outcome = folder.run(&format!("compile --file dice.regex --emit {listing}"));
        assert!(outcome.exits(0).contains(mark), "{outcome:#?}");
    }
}

#[test]
fn the_gpus_tables_are_written_for_other_engines() {
    let folder = Folder::new();
    let emit = |what| folder.command(&format!("compile --file dice.regex --emit {what}")).output().unwrap().stdout;
    assert!(emit("spirv").starts_with(&0x0723_0203_u32.to_le_bytes()));

    let file = emit("gpu-buffers --rows 3");
    let (_, header) = safetensors::SafeTensors::read_metadata(&file).unwrap();
    let batch: serde_json::Value = serde_json::from_str(&header.metadata().as_ref().unwrap()["maskwright"]).unwrap();
    assert_eq!(batch["workgroups"]["advance"], serde_json::json!([3, 1]));
    assert_eq!(batch["buffers"][5], serde_json::json!({"name": "statuses", "bytes": 16}));
    assert_eq!(header.info("statuses").unwrap().shape, [4]);
    folder.run("compile --file dice.regex --emit ir --rows 3").refuses("only to `--emit gpu-buffers`");
}

#[test]
fn lint_reports_in_text_or_json_and_can_be_silenced() {
    let folder = Folder::new();
    folder.write("open.json", "{\n  \"type\": \"string\",\n  \"maxLenght\": 5\n}");
    assert!(folder.run("lint --schema open.json").exits(1).contains(" 3 |   \"maxLenght\": 5\n   |   ^^^^^^^^^^^"));
    let findings: Value = folder.run("lint --schema open.json --json --allow unbounded").exits(1).parse().unwrap();
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert!(findings[0]["lint"] == "misspelled" && findings[0]["line"] == 3 && findings[0]["pointer"] == "/maxLenght");
    assert_eq!(folder.run("lint --schema open.json --allow unbounded,misspelled").exits(0), "");
}

#[test]
fn fuzz_reports_coverage_and_near_misses() {
    let folder = Folder::new();
    assert!(folder.run("fuzz --file emotion.choice").exits(0).ends_with("(100%)\nno fault\n"));
    crate::tiny::write(folder.path());
    let outcome = folder.run("fuzz --file dice.regex --tokenizer tokenizer.json --near-misses 4");
    assert!(outcome.exits(0).lines().count() == 4 && outcome.errors.contains("no fault"));
    for line in outcome.output.lines() {
        folder.run_on("check --file dice.regex", &serde_json::from_str::<String>(line).unwrap()).exits(1);
    }
}

#[test]
fn a_mistake_exits_with_2_and_names_its_cause() {
    let folder = Folder::new();
    folder.write("nothing.json", "false");
    for (arguments, cause) in [
        ("sample", "--schema <FILE>"),
        ("sample --regex a --choice b", "cannot be used with"),
        ("sample --regex a(b", " 1 | a(b\n   |  ^"),
        ("sample --schema absent.json", "cannot read absent.json"),
        ("sample --schema nothing.json", "nothing satisfies"),
        ("sample --schema item.schema.json --key-order sorted", "schema, required, any"),
        ("sample --schema item.schema.json --limit-work 10", "`work`"),
        ("sample --schema item.schema.json --limit-nesting 1", "--limit-"),
        ("sample --schema npc.schema.json --strict", "strict"),
        ("sample --regex a --strict", "apply only to a schema"),
        ("sample --schema item.schema.json --start a", "apply only to a Lark grammar"),
        ("sample --compiled item.schema.json", "item.schema.json"),
        ("sample --compiled saved --whitespace compact", "keeps the options"),
        ("compile --regex a", "--output"),
        ("check --regex a absent.txt", "cannot read absent.txt"),
    ] {
        folder.run(arguments).refuses(cause);
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    let mut command = folder.command("sample --regex a -n 999999999999");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn every_command_has_an_example_and_completions() {
    let folder = Folder::new();
    let completions = folder.run("completions bash");
    for command in ["compile", "check", "sample", "generate", "describe", "lint", "eval", "fuzz", "completions"] {
        assert!(folder.run(&format!("{command} --help")).exits(0).contains(&format!("maskwright {command} ")));
        assert!(folder.run(&format!("{command} --help")).exits(0).contains("Example"));
        assert!(completions.exits(0).contains(command));
    }
}
