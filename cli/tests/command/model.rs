//! The commands that run a model, here a tiny one with arbitrary weights.

use std::io::Write;

use serde_json::Value;

use crate::files::savings;
use crate::{Folder, tiny};

fn folder() -> Folder {
    let folder = Folder::new();
    tiny::write(folder.path());
    folder
}

#[test]
fn output_is_valid_under_each_kind_of_constraint() {
    let folder = folder();
    for example in ["item.schema.json", "commands.lark", "dice.regex", "emotion.choice"] {
        let arguments = format!("generate --file {example} --model . --max-tokens 110 --inject light --seed 3 Hello");
        let streamed = folder.run(&arguments);
        let report: Value = folder.run(&format!("{arguments} --json")).exits(streamed.status).parse().unwrap();
        let status = i32::from(report["steering"] == "decided");
        folder.run_on(&format!("check --file {example}"), streamed.exits(status)).exits(0);
        assert_eq!(report["text"], streamed.output.trim_end_matches('\n'));
    }
}

#[test]
fn tools_are_called_as_the_models_template_says() {
    let folder = folder();
    folder.write(
        "tools.json",
        r#"[{"name": "r", "parameters": {"properties": {"n": {"const": 6}}, "required": ["n"]}}]"#,
    );
    let arguments = "generate --tools tools.json --tool-choice r --model . --max-tokens 40 --seed 1 Hello";
    folder.run(arguments).refuses("tool calls cannot be learned");
    let template = include_str!("../../../tests/data/templates/keywords.jinja");
    folder.write("chat_template.jinja", template.replace("<|end|>", "<|im_end|>"));
    let reply: Value = folder.run(arguments).exits(0).parse().unwrap();
    assert_eq!(reply["calls"], serde_json::json!([{"name": "r", "arguments": {"n": 6}, "id": null}]));
}

#[test]
fn the_defaults_are_the_librarys() {
    let folder = folder();
    let generator = maskwright::Generator::new(maskwright_model::Llama::load(folder.path()).unwrap());
    let expected = generator.generate_regex("[a-z]{30}", "Hello").seed(1).wait().unwrap();
    assert_eq!(folder.run("generate --regex [a-z]{30} --model . --seed 1 Hello").exits(0).trim_end(), expected);

    let too_long = generator.generate_regex("a{600}", "Hello").wait().unwrap_err().to_string();
    assert!(too_long.contains("is 512"), "{too_long}");
    folder.run("generate --regex a{600} --model . Hello").refuses(&too_long);
}

#[test]
fn the_gpu_picks_what_the_cpu_picks() {
    let folder = folder();
    let arguments =
        "generate --schema emotion.schema.json --model . --max-tokens 45 --inject none --temperature 0 Hello";
    let on_gpu = folder.run(&format!("{arguments} --backend gpu"));
    if on_gpu.errors.contains("no GPU is available") && std::env::var_os("CI").is_none() {
        on_gpu.exits(2);
        // Straight to the terminal, past the test harness's capture.
        return writeln!(std::io::stderr(), "skipped for want of a GPU adapter: the_gpu_picks_what_the_cpu_picks")
            .unwrap();
    }
    assert!(on_gpu.status < 2);
    assert_eq!(on_gpu.output, folder.run(arguments).exits(on_gpu.status));
    assert!(on_gpu.errors.contains("masking on"));

    // With keys in any order, the host applies the limit on tokens.
    let arguments = format!("{arguments} --key-order any");
    let on_cpu = folder.run(&arguments);
    assert!(on_cpu.status < 2);
    assert_eq!(folder.run(&format!("{arguments} --backend gpu")).exits(on_cpu.status), on_cpu.output);
}

#[test]
fn steering_and_the_trace_go_to_standard_error() {
    let outcome = folder().run("generate --regex <[a-z]*> --model . --max-tokens 3 --trace --seed 1 Hello");
    assert_eq!(outcome.exits(0).len(), 4);
    let lines: Vec<Vec<&str>> = outcome.errors.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!((&lines[1][..], lines[2][1]), (&["60", "forced", "\"<\""][..], "27"));
    assert!(outcome.errors.contains("the masks closed the output"));
}

#[test]
fn a_choice_that_the_limit_decided_is_printed_and_fails() {
    let outcome = folder().run("generate --regex no|yesterday --model . --max-tokens 2 Hello");
    assert_eq!(outcome.exits(1), "no\n");
    assert!(outcome.errors.contains("decided a choice"));
}

#[test]
fn a_request_that_cannot_work_is_refused() {
    let folder = folder();
    folder.run("generate --schema item.schema.json --model . --max-tokens 5 Hello").refuses("tokens");
    folder.run("generate --regex a --model ./absent Hello").refuses("neither a folder nor");
    folder.run("generate --regex a --model . --temperature -1 Hello").refuses("zero or more");
    folder.run("eval --schema emotion.schema.json --model . --golden dice.regex --field /emotion").refuses("line 1");
}

#[test]
fn eval_reads_every_saving_of_a_golden_set() {
    let folder = folder();
    let arguments =
        "eval --schema emotion.schema.json --model . --golden golden --field /emotion --max-tokens 40 --inject none";
    let golden = "{\"prompt\": \"é\", \"expected\": \"joy\"}\n\n{\"prompt\": \"b\", \"expected\": \"none\"}\n";
    folder.write("golden", golden);
    let table = folder.run(arguments);
    assert!(table.exits(0).contains("majority baseline 50%") && table.output.contains("\"none\" (escape)"));
    for saving in savings(golden) {
        folder.write("golden", saving);
        assert_eq!(folder.run(arguments), table);
    }
    let results: Value = folder.run(&format!("{arguments} --json")).exits(0).parse().unwrap();
    assert!(results["enforced"]["parse_failures"] == 0 && results["described"]["parse_failures"] == 2);
}
