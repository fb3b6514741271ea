//! XGrammar's structural tags.

use maskwright::{Compiler, Constraint, Grammar, JsonSchemaOptions, Limits, VocabularyOptions};
use serde_json::{Value, json};

use crate::support::{END, matches, passes, vocabulary_with};

fn compile(format: &Value) -> Grammar {
    Grammar::structural_tag(json!({"type": "structural_tag", "format": format}).to_string()).unwrap()
}

#[track_caller]
fn assert_language(format: &Value, accepted: &[&str], rejected: &[&str]) {
    let grammar = compile(format);
    accepted.iter().for_each(|text| assert!(matches(&grammar, text), "{text:?} is rejected"));
    rejected.iter().for_each(|text| assert!(!matches(&grammar, text), "{text:?} is accepted"));
}

fn digits(begin: &str, end: &str) -> Value {
    json!({"type": "tag", "begin": begin, "content": {"type": "regex", "pattern": "[0-9]+"}, "end": end})
}

#[test]
fn formats_combine() {
    let (a, b) =
        (json!({"type": "const_string", "value": "a"}), json!({"type": "grammar", "grammar": "root ::= \"b\""}));
    let lark = json!({"type": "grammar", "syntax": "lark", "grammar": "start: \"c\""});
    let repeat = json!({"type": "repeat", "min": 2, "max": -1, "content": {"type": "or", "elements": [b, lark]}});
    let elements = [json!({"type": "optional", "content": a}), repeat, json!({"type": "star", "content": a})];
    assert_language(&json!({"type": "sequence", "elements": elements}), &["bc", "abcbaa"], &["ab", "aabc", ""]);

    let list = json!({"type": "tags_with_separator", "separator": ",", "tags": [digits("(", ")"), digits("[", "]")]});
    assert_language(&list, &["", "(1),[2],(3)"], &["(1),", "(1]", "(1)(2)"]);
    let text = json!({"type": "any_text", "excludes": ["no"], "max_chars": 3});
    assert_language(
        &json!({"begin": "<", "content": text, "end": ["/>", "!"]}),
        &["<é/!", "<abc/>"],
        &["<no!", "<abcd!", "<!!"],
    );
}

#[test]
fn a_trigger_always_begins_a_tag() {
    let triggered = |at_least_one: bool, stop_after_first: bool| {
        json!({"type": "triggered_tags", "triggers": ["aa"], "tags": [digits("aab", ";")],
            "at_least_one": at_least_one, "stop_after_first": stop_after_first})
    };
    assert_language(&triggered(false, false), &["", "a", "x aab1; y aab2;a"], &["aa", "aaab1;", "aabx"]);
    assert_language(&triggered(true, false), &["aab1;x"], &["", "xaab1;"]);
    assert_language(&triggered(false, true), &["x", "xaab1;"], &["aab1;x"]);
    assert_language(&triggered(true, true), &["aab1;"], &["xaab1;", "aab1;aab1;"]);

    let rules =
        Vec::from_iter((0..9).map(|n| json!([format!("<{n}"), {"type": "const_string", "value": format!("={n}>")}])));
    assert_language(
        &json!({"type": "dispatch", "rules": rules, "excludes": ["!"]}),
        &["<<3=3><9<0=0>"],
        &["<3=4>", "!"],
    );

    let older = json!({"triggers": ["<f"], "structures": [{"begin": "<f>", "schema": {"const": 1}, "end": "</f>"}], "at_least_one": true});
    let older = Grammar::structural_tag(older.to_string()).unwrap();
    assert!(matches(&older, "<f>1</f> ok") && !matches(&older, "ok") && !matches(&older, "<f>2</f>"));
}

#[test]
fn special_tokens_are_read_by_text_and_by_id() {
    let vocabulary = vocabulary_with(["<|go|>", "<|stop|>"], VocabularyOptions::new().special([END + 1, END + 2]));
    let (go, stop, [x, one]) = (END + 1, END + 2, [b'x', b'1'].map(u32::from));
    let by_id =
        json!({"begin": {"type": "token", "token": go}, "content": {"value": "1"}, "end": {"token": "<|stop|>"}});
    for format in [
        json!({"type": "triggered_tags", "triggers": ["<|g"], "tags": [digits("<|go|>", "<|stop|>")]}),
        json!({"type": "token_triggered_tags", "trigger_tokens": [go], "tags": [by_id]}),
    ] {
        assert!(passes(&compile(&format), &vocabulary, &[x, go, one, stop, x]));
        assert!(
            !passes(&compile(&format), &vocabulary, &[x, go, x]) && !passes(&compile(&format), &vocabulary, &[stop])
        );
    }
}

#[test]
fn every_style_enforces_its_schema() {
    let schema = json!({"type": "object", "required": ["s", "n"], "properties": {
        "s": {"type": "string", "maxLength": 2},
        "n": {"type": "array", "items": {"type": "integer", "maximum": 5}},
    }});
    for (style, text) in [
        ("json", r#"{"s": "zz", "n": [5]}"#),
        ("qwen_xml", "<parameter=s>\nzz\n</parameter>\n<parameter=n>\n[5]\n</parameter>"),
        ("minimax_xml", r#"<parameter name="s">zz</parameter><parameter name="n">[5]</parameter>"#),
        ("glm_xml", "<arg_key>s</arg_key>\n<arg_value>zz</arg_value><arg_key>n</arg_key><arg_value>[5]</arg_value>"),
        (
            "deepseek_xml",
            r#"<@parameter name="s" string="true">zz</@parameter><@parameter name="n" string="false">[5]</@parameter>"#,
        ),
        (
            "deepseek_v4_1_xml",
            r#"<@ parameter name="s" string="true">zz</@ parameter><@ parameter name="n" string="false">[5]</@ parameter>"#,
        ),
        (
            "kimi_k3_xml",
            r#"<|open|>argument key="s" type="string"<|sep|>zz<|close|>argument<|sep|><|open|>argument key="n" type="array"<|sep|>[5]<|close|>argument<|sep|>"#,
        ),
        (
            "cohere_xml",
            r#"<cofl:value name="s" type="raw">zz</cofl:value><cofl:value name="n" type="list"><cofl:value type="json">5</cofl:value></cofl:value>"#,
        ),
        ("minimax_m3_xml", "#<s>zz#</s>#<n>#<item>5#</item>#</n>"),
        ("gemma", r#"{s:<|"|>zz<|"|>,n:[5]}"#),
    ] {
        let text = text.replace('@', "｜DSML｜").replace('#', "]<]minimax[>[");
        let wrong = [text.replace('5', "6"), text.replace("zz", "zzz"), text.replace("zz", "q")];
        for any_order in [false, true] {
            let format = json!({"type": "json_schema", "json_schema": schema, "style": style, "any_order": any_order, "excludes": ["q"]});
            assert_language(&format, &[&text], &wrong.each_ref().map(String::as_str));
        }
    }
}

#[test]
fn any_order_still_counts_each_key_once() {
    let schema = json!({"properties": {"a": {"const": 1}, "b": {"const": 2}}, "required": ["a", "b"]});
    let format = json!({"type": "json_schema", "json_schema": schema, "style": "gemma", "any_order": true});
    assert_language(&format, &["{b:2,a:1}"], &["{a:1,a:1}", "{a:1}", "{a:1,b:2,c:3}"]);
}

#[test]
fn a_cap_on_items_gives_way_to_contains_in_a_style() {
    let schema =
        json!({"properties": {"n": {"type": "array", "contains": {"const": 1}, "minContains": 2}}, "required": ["n"]});
    let tag = json!({"format": {"type": "json_schema", "json_schema": schema, "style": "gemma"}});
    let grammar = Grammar::structural_tag_with(tag.to_string(), JsonSchemaOptions::new().max_array_items(1)).unwrap();
    assert!(matches(&grammar, "{n:[1,1]}") && !matches(&grammar, "{n:[1,1,1]}"));
}

#[test]
fn errors_point_into_the_tag() {
    for (format, pointer, culprit) in [
        (json!({"type": "or", "elements": [{"type": "any_txt"}]}), "/format/elements/0/type", "\"any_txt\""),
        (json!({"type": "json_schema", "json_schema": {"type": 7}}), "/format/json_schema/type", "7"),
        (json!({"type": "json_schema", "json_schema": true, "style": "yaml"}), "/format/style", "\"yaml\""),
        (json!({"triggers": ["a"], "tags": []}), "/format/tags", "[]"),
    ] {
        let tag = json!({"format": format}).to_string();
        let error = Grammar::structural_tag(&tag).unwrap_err();
        assert_eq!((error.place().pointer(), &tag[error.place().span().unwrap()]), (Some(pointer), culprit));
    }
    let deep = format!(r#"{{"format": {}{{"value": "a"}}{}}}"#, r#"{"content": "#.repeat(900), "}".repeat(900));
    assert!(Grammar::structural_tag(deep).unwrap_err().message().contains("nest"));
}

#[test]
fn schemas_that_were_compiled_before_give_the_same_tables() {
    let tag = |last: u32| {
        let tool = |n: u32| {
            let schema = json!({"properties": {"day": {"format": "date"}, "n": {"type": "integer", "maximum": n}}, "type": "object"});
            json!({"begin": format!("<f{n}>"), "content": {"json_schema": schema, "style": "qwen_xml", "any_order": true}, "end": "</f>"})
        };
        Constraint::structural_tag(
            json!({"format": {"triggers": ["<f"], "tags": [tool(1), tool(2), tool(last)]}}).to_string(),
        )
    };
    assert!(tag(3).compile().is_ok());
    let (warm, forgetful) = (tag(4).compile().unwrap(), Compiler::new().limits(Limits::new().cache_bytes(0)));
    assert_eq!(warm.to_bytes(), forgetful.compile(&tag(4)).unwrap().to_bytes());
    assert!(
        matches(&warm, "<f4><parameter=n>4</parameter></f><f1></f>")
            && !matches(&warm, "<f2><parameter=n>4</parameter></f>")
    );
}
