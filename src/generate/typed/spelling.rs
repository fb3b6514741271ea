//! The strings that common Rust types parse, as schemas.

use serde_json::{Map, Value, json};

const OCTET: &str = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)";
/// A leap year is a multiple of 4 that ends no century, or a multiple of 400.
const DATE: &str = concat!(
    r"(\d{4}-((0[13578]|1[02])-(0[1-9]|[12]\d|3[01])|(0[469]|11)-(0[1-9]|[12]\d|30)|02-(0[1-9]|1\d|2[0-8]))",
    r"|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)"
);
const TIME: &str = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?";

/// The keywords that allow just the strings of one type, with a string that they allow.
pub(super) struct Spelling {
    keywords: Value,
    pub example: String,
}

impl Spelling {
    fn pattern(pattern: &str, example: &str) -> Self {
        Self { keywords: json!({"pattern": format!("^({pattern})$")}), example: example.into() }
    }

    fn format(name: &str, example: &str) -> Self {
        Self { keywords: json!({"format": name}), example: example.into() }
    }

    /// `texts` is not empty.
    pub fn listed(texts: &[&str]) -> Self {
        Self { keywords: json!({"enum": texts}), example: texts[0].into() }
    }

    /// `spellings` is not empty.
    pub fn any_of(mut spellings: Vec<Self>) -> Self {
        if spellings.len() == 1 {
            return spellings.remove(0);
        }
        let example = spellings[0].example.clone();
        let branches: Vec<Value> = spellings.into_iter().map(Self::into_schema).collect();
        Self { keywords: json!({"anyOf": branches}), example }
    }

    fn into_schema(self) -> Value {
        let mut schema = Map::new();
        self.apply(&mut schema);
        schema.into()
    }

    /// Adds this to what `schema` already demands.
    pub fn apply(self, schema: &mut Map<String, Value>) {
        schema.entry("examples").or_insert_with(|| json!([self.example]));
        for (keyword, value) in self.keywords.as_object().into_iter().flatten() {
            if schema.entry(keyword).or_insert_with(|| value.clone()) != value
                && let Value::Array(parts) = schema.entry("allOf").or_insert_with(|| json!([]))
            {
                parts.push(json!({keyword: value}));
            }
        }
    }
}

/// The spellings that a type may hide behind a plain string or a key. Each has a near miss of its example, which a type
/// that really parses that spelling refuses.
pub(super) fn recognizable() -> [(Spelling, &'static str); 12] {
    let port = natural_up_to(u16::MAX.into());
    let socket = |address: String, example| Spelling::pattern(&format!("{address}:({port})"), example);
    [
        (socket(ipv4_pattern(), "192.0.2.1:8080"), "192.0.2.1:80800"),
        (socket(format!(r"\[{}\]", ipv6_pattern()), "[2001:db8::1]:8080"), "[2001:db8::1]:80800"),
        (ipv4(), "192.0.2.256"),
        (ipv6(), "2001::db8::1"),
        (Spelling::format("uuid", "67e55044-10b1-426f-9247-bb680e5fe0c8"), "67e550441-0b1-426f-9247-bb680e5fe0c8"),
        (Spelling::format("date", "2024-02-29"), "2023-02-29"),
        (Spelling::format("date-time", "2024-02-29T18:30:00Z"), "2023-02-29T18:30:00Z"),
        (naive_date_time(), "2023-02-29T18:30:00"),
        (naive_time(), "18:70:00"),
        (url(), "https://example.org:80800/a"),
        (Spelling::listed(&["true", "false"]), "tree"),
        (Spelling { keywords: json!({"minLength": 1, "maxLength": 1}), example: "é".into() }, "éé"),
    ]
}

pub(super) fn ipv4() -> Spelling {
    Spelling::format("ipv4", "192.0.2.1")
}

pub(super) fn ipv6() -> Spelling {
    Spelling::format("ipv6", "2001:db8::1")
}

pub(super) fn naive_time() -> Spelling {
    Spelling::pattern(TIME, "18:30:00")
}

pub(super) fn naive_date_time() -> Spelling {
    Spelling::pattern(&format!("{DATE}T{TIME}"), "2024-02-29T18:30:00")
}

/// The URIs that the URL Standard parses too. It wants a host, reads one that ends in a number as an IPv4 address, and
/// decodes labels that begin with `xn--`.
pub(super) fn url() -> Spelling {
    let label = "(?![Xx][Nn]--)[A-Za-z0-9_-]+";
    let host = format!(r"(({label}\.)*(?=[A-Za-z]){label}|{}|\[{}\])", ipv4_pattern(), ipv6_pattern());
    let authority = format!("([A-Za-z0-9._~:%-]+@)?{host}(:({}))?", natural_up_to(u16::MAX.into()));
    let scheme = "[a-z][a-z0-9+.-]*";
    let starts = format!("(?!file:){scheme}://{authority}([/?#]|$)|file:///|(?!(https?|wss?|ftp|file):){scheme}:[^/]");
    Spelling {
        keywords: json!({"format": "uri", "pattern": format!("^({starts})")}),
        example: "https://example.org/a".into(),
    }
}

/// The integers from `-below` to `above`, with or without zero.
pub(super) fn integers(below: u128, has_zero: bool, above: u128) -> Spelling {
    let mut pattern = format!("(?!0)({})", natural_up_to(above));
    pattern.extend(has_zero.then_some("|0"));
    pattern.extend((below > 0).then(|| format!("|-(?!0)({})", natural_up_to(below))));
    Spelling::pattern(&pattern, "1")
}

/// A pattern for the numbers from 0 to `most`, which is at least 10. One below `most` has fewer digits, or shares a
/// prefix with it and then has a smaller digit: 255 gives `0|[1-9]\d{0,1}|[1-1]\d{2}|2[0-4]\d{1}|25[0-4]\d{0}|255`.
fn natural_up_to(most: u128) -> String {
    let digits = most.to_string();
    let mut pattern = format!(r"0|[1-9]\d{{0,{}}}", digits.len() - 2);
    for (place, digit) in digits.bytes().map(|digit| digit - b'0').enumerate() {
        let least = u8::from(place == 0);
        if digit > least {
            pattern += &format!(r"|{}[{least}-{}]\d{{{}}}", &digits[..place], digit - 1, digits.len() - place - 1);
        }
    }
    format!("{pattern}|{digits}")
}

fn ipv4_pattern() -> String {
    format!(r"{OCTET}(\.{OCTET}){{3}}")
}

/// Eight groups, at most seven around a `::`, or a mapped IPv4 address.
fn ipv6_pattern() -> String {
    let groups = |least: usize, most: usize| match (least, most) {
        (_, 0) => String::new(),
        (0, _) => format!("([0-9A-Fa-f]{{1,4}}(:[0-9A-Fa-f]{{1,4}}){{0,{}}})?", most - 1),
        _ => format!("[0-9A-Fa-f]{{1,4}}(:[0-9A-Fa-f]{{1,4}}){{{}}}", most - 1),
    };
    let shortened = (0..=7).map(|before| format!("|{}::{}", groups(before, before), groups(0, 7 - before)));
    format!("({}|::ffff:{}{})", groups(8, 8), ipv4_pattern(), String::from_iter(shortened))
}
