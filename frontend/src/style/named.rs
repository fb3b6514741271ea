//! The styles that XGrammar's structural tags name.

use super::{Body, Escapes, Form, Keys, List, Style, Type};
use crate::marked::GAP;

/// The values of `style` in a structural tag.
pub const NAMES: [&str; 10] = [
    "json",
    "qwen_xml",
    "minimax_xml",
    "minimax_m3_xml",
    "deepseek_xml",
    "deepseek_v4_1_xml",
    "glm_xml",
    "cohere_xml",
    "kimi_k3_xml",
    "gemma",
];

const SCALARS: [Type; 3] = [Type::Null, Type::Boolean, Type::Number];
const ALL_BUT_STRINGS: [Type; 5] = [Type::Null, Type::Boolean, Type::Number, Type::Array, Type::Object];

impl Style {
    /// The style of this name. JSON is no style.
    pub fn named(name: &str) -> Option<Self> {
        let untyped = |open, before, after| flat(open, vec![text(before, after, true), padded_json(before, after)]);
        let positions = match name {
            "qwen_xml" => untyped("<parameter=", ">", "</parameter>"),
            "minimax_xml" => untyped("<parameter name=\"", "\">", "</parameter>"),
            "glm_xml" => untyped("<arg_key>", "</arg_key>~<arg_value>", "</arg_value>"),
            "deepseek_xml" => marked_strings("｜DSML｜parameter"),
            "deepseek_v4_1_xml" => marked_strings("｜DSML｜ parameter"),
            "kimi_k3_xml" => typed(),
            "cohere_xml" => nested_and_typed(),
            "minimax_m3_xml" => elements("]<]minimax[>["),
            "gemma" => bare_keys("<|\"|>"),
            _ => return None,
        };
        Some(Self { positions })
    }
}

/// In this file a tilde is a [`GAP`].
fn gaps(text: &str) -> String {
    text.chars().map(|character| if character == '~' { GAP } else { character }).collect()
}

fn form(before: &str, body: Body, after: &str) -> Form {
    Form { before: gaps(before), body, after: gaps(after) }
}

fn text(before: &str, after: &str, is_padded: bool) -> Form {
    form(before, Body::Text { escapes: Vec::new(), ends: Vec::new(), is_padded }, after)
}

fn padded_json(before: &str, after: &str) -> Form {
    form(&format!("{before}~"), Body::Json(ALL_BUT_STRINGS.into()), &format!("~{after}"))
}

fn list(separator: &str, empty: &str, values: usize) -> List {
    List { separator: gaps(separator), empty: Some(gaps(empty)), values }
}

fn entities(characters: &str) -> Escapes {
    let all = [('&', "&amp;"), ('"', "&quot;"), ('<', "&lt;"), ('>', "&gt;")];
    all.into_iter().filter(|entity| characters.contains(entity.0)).map(|(it, name)| (it, name.to_owned())).collect()
}

/// A tag for each member, which `open` begins, between `before` and `after`.
fn tags(before: &str, open: &str, after: &str, keys: Keys) -> Form {
    let members = Body::Members(list(open, &format!("{before}~{after}"), 1), Keys { closing: gaps("~"), ..keys });
    form(&format!("{before}~{open}"), members, after)
}

fn flat(open: &str, values: Vec<Form>) -> Vec<Vec<Form>> {
    vec![vec![tags("", open, "", Keys::default())], values]
}

fn marked_strings(element: &str) -> Vec<Vec<Form>> {
    let close = format!("</{element}>");
    let values = vec![text("\" string=\"true\">", &close, false), padded_json("\" string=\"false\">", &close)];
    flat(&format!("<{element} name=\""), values)
}

fn typed() -> Vec<Vec<Form>> {
    const CLOSE: &str = "<|close|>argument<|sep|>";
    let before = |name: &str| format!("\" type=\"{name}\"<|sep|>");
    let json = |(name, kind)| Form { body: Body::Json(vec![kind]), ..padded_json(&before(name), CLOSE) };
    let types = ["null", "boolean", "number", "array", "object"].into_iter().zip(ALL_BUT_STRINGS);
    let values = types.map(json).chain([text(&before("string"), CLOSE, true)]).collect();
    let keys = Keys { escapes: entities("&\""), ..Keys::default() };
    vec![vec![tags("", "<|open|>argument key=\"", "", keys)], values]
}

fn nested_and_typed() -> Vec<Vec<Form>> {
    const OPEN: &str = "<cofl:value name=\"";
    const CLOSE: &str = "</cofl:value>";
    let keys = || Keys { escapes: entities("&\"<>"), is_quoted: true, ..Keys::default() };
    let values = |open: &str| {
        let before = |name: &str| format!("{open} type=\"{name}\">");
        let items = Body::Items(list("", &format!("{}~{CLOSE}", before("list")), 2));
        vec![
            text(&before("raw"), CLOSE, true),
            Form { body: Body::Json(SCALARS.into()), ..padded_json(&before("json"), CLOSE) },
            form(&before("list"), items, &format!("~{CLOSE}")),
            tags(&before("dict"), OPEN, CLOSE, keys()),
        ]
    };
    vec![vec![tags("", OPEN, "", keys())], values("\""), values("~<cofl:value")]
}

fn elements(namespace: &str) -> Vec<Vec<Form>> {
    let (open, close) = (format!("{namespace}<"), format!("{namespace}</"));
    let members = |before: &str, after: &str| {
        let keys = Keys { repeats: true, closing: ">".to_owned(), ..Keys::default() };
        form(&format!("{before}{open}"), Body::Members(list(&open, &format!("{before}{after}"), 1), keys), after)
    };
    let (open_item, close_item) = (format!("{open}item"), format!("item>~{close}"));
    let items = Body::Items(list(&format!("item>~{open_item}"), &format!(">{close}"), 1));
    let values = vec![
        text(">", &close, false),
        form(">", Body::Json(SCALARS.into()), &close),
        form(&format!(">~{open_item}"), items, &close_item),
        members(">", &close),
    ];
    vec![vec![members("", "")], values]
}

fn bare_keys(quote: &str) -> Vec<Vec<Form>> {
    let values = |before: &str| {
        let (brace, bracket) = (format!("{before}{{~"), format!("{before}[~"));
        vec![
            text(&format!("{before}{quote}"), quote, false),
            form(before, Body::Json(SCALARS.into()), ""),
            form(&bracket, Body::Items(list("~,~", &format!("{bracket}]"), 0)), "~]"),
            form(&brace, Body::Members(list("~,~", &format!("{brace}}}"), 1), Keys::default()), "~}"),
        ]
    };
    vec![values(""), values("~:~")]
}
