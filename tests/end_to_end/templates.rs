//! Chat templates render as in `transformers`, and within bounds.

use maskwright::ChatTemplate;
use serde_json::json;

fn render(source: &str) -> Result<String, String> {
    let variables = json!({"v": {"b": [1, 2.5, 1e-7, null, true], "a": "it's é<\n"}});
    ChatTemplate::new(source).and_then(|template| template.render(&variables)).map_err(|error| error.to_string())
}

#[test]
fn values_are_spelled_as_in_python() {
    for (source, expected) in [
        ("{{ v }}", r#"{'b': [1, 2.5, 1e-07, None, True], 'a': "it's é<\n"}"#),
        ("{{ '' ~ v.b[3:] }}{{ [['x']] | join }}{{ '{}'.format(['y']) }}", "[None, True]['x']['y']"),
        ("{{ v | tojson }}", r#"{"b": [1, 2.5, 1e-07, null, true], "a": "it's é<\n"}"#),
        (
            "{{ {'b': 'é', 'a': 1} | tojson(ensure_ascii=true, sort_keys=true, separators=(',', ':')) }}",
            r#"{"a":1,"b":"\u00e9"}"#,
        ),
        ("{{ {'a': [1], 'b': {}} | tojson(indent=1) }}", "{\n \"a\": [\n  1\n ],\n \"b\": {}\n}"),
        ("\u{FEFF}  {% generation %}\r\n{{ 'ab' * 2 }}{{ 7 - 2 * 3 }}{% endgeneration %}\n", "abab1"),
        ("{{ none is iterable }} {{ 'a' is sequence }} {{ missing | length }} {{ tools }}", "False True 0 None"),
        ("{{ strftime_now('%Y') | length }} {{ 'a.b.c'.rsplit('.', 1) }}", "4 ['a.b', 'c']"),
        ("{% for x in [[1, [2]], 3] recursive %}{{ loop(x) if x is iterable else x }}{% endfor %}", "123"),
    ] {
        assert_eq!(render(source).as_deref(), Ok(expected), "{source}");
    }
}

#[test]
fn an_error_has_its_line() {
    assert_eq!(render("a\n{{ raise_exception('no') }}").unwrap_err(), "the chat template fails in line 2: no");
    assert_eq!(ChatTemplate::new("\n\n{% if %}").unwrap_err().line(), Some(3));
}

#[test]
fn a_template_that_does_too_much_is_refused() {
    let repeated = |step: &str| {
        format!("{{% set n = namespace(x=['ab']) %}}{{% for _ in range(500) %}}{{% set n.x = {step} %}}{{% endfor %}}")
    };
    for (source, reason) in [
        (repeated("n.x[0] ~ n.x ~ n.x"), "bytes"),
        (repeated("[n.x]"), "deep"),
        (repeated("n"), "namespace"),
        ("{{ ['a'] * 99999999999 == ['a'] * 99999999999 }}".to_owned(), "bytes"),
        ("{% set a = 'a' * 99999 %}{{ a.replace('a', a) }}".to_owned(), "bytes"),
        ("{{ '%99999999999s' | format(1) }}".to_owned(), "bytes"),
        (
            format!("{{% set a %}}{{% for _ in range(99999) %}}{}{{% endfor %}}{{% endset %}}", "a".repeat(9999)),
            "bytes",
        ),
        (
            "{% for _ in range(99999) %}{% for _ in range(99999) %}{% break %}{% endfor %}{% endfor %}".to_owned(),
            "bytes",
        ),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}".to_owned(), "recursion"),
        (format!("{{{{ {}1 }}}}", "v + ".repeat(99_999)), "chain"),
        (format!("{{% if v %}}{}{{% endif %}}", "{% elif v %}".repeat(9999)), "chain"),
    ] {
        let error = render(&source).unwrap_err();
        assert!(error.contains(reason), "{source:.80}: {error}");
    }
    assert_eq!(render(&format!("{{{{ {}1 }}}}", "v.b[0] + ".repeat(70))).as_deref(), Ok("71"));
    assert!(render(&format!("{{% if v %}}{}{{% endif %}}", "{% elif v %}".repeat(290))).is_ok());
}
