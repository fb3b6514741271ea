//! Strings, keys, formats and distinct items, run by the reference matcher.

use std::collections::BTreeSet;

use maskwright_ir::reference::Matcher;
use maskwright_ir::{Accept, AutomatonBuilder, Bounds, Budget, Edge, Label, Module, ModuleBuilder, Rule, StateId};

use super::string::string;
use super::*;
use crate::regex::Dialect;
use crate::text::Language;
use crate::text::tests::module_of;

fn whole(pattern: &str) -> Language {
    Language::pattern(pattern, Dialect::Whole, &Budget::default()).unwrap()
}

fn strings(language: &Language) -> Module {
    module_of(string(language, &Budget::default()).unwrap())
}

#[test]
fn a_free_string_takes_every_spelling_and_counts_characters() {
    let module = strings(&Language::any().with_length(Bounds { min: 1, max: 1 }));
    let mut matcher = Matcher::new(&module);
    for one in ["a", "é", "😀", "\x7f", r"\/", r"\n", r"\u00E9", r"\ud7ff", r"\uE000", r"\uD83d\uDe00"] {
        assert!(matcher.matches(format!("\"{one}\"").as_bytes()), "{one}");
    }
    for dead in ["\"", "ab", "\n", r"\x", r"\uDC", r"\uD83D\n", r"\uD83D\uD8", "\\uD83D\"", r"a\"] {
        assert!(!matcher.is_live(format!("\"{dead}").as_bytes()), "{dead}");
    }
}

#[test]
fn a_constrained_string_takes_only_the_shortest_spelling() {
    let module = strings(&whole(r"[^\x01\tx]"));
    let mut matcher = Matcher::new(&module);
    for character in ('\0'..='ÿ').chain(['\u{2028}', '😀']) {
        let (expected, mut spelling) = (serde_json::to_string(&character).unwrap(), Vec::new());
        spell(&character.to_string(), &mut spelling);
        assert_eq!(spelling, expected.as_bytes()[1..expected.len() - 1]);
        assert_eq!(matcher.matches(expected.as_bytes()), !"\x01\tx".contains(character), "{expected}");
    }
    for longer in [r#""\/""#, r#""\u0061""#, r#""\u000a""#, r#""\u001F""#] {
        assert!(!matcher.matches(longer.as_bytes()), "{longer}");
    }
}

#[test]
fn the_rest_of_a_key_goes_on_from_any_byte() {
    let mut key = Vec::new();
    spell("a\"é\x1f漢😀", &mut key);
    key.push(b'"');
    let mut place = KeyRest::START;
    for (index, &byte) in key.iter().enumerate() {
        let module = module_of(Rule::shared("rest", place.leaf()));
        assert_eq!(Matcher::new(&module).allowed_bytes(), place.first_bytes());
        assert!(Matcher::new(&module).matches(&key[index..]));
        assert_eq!(Matcher::new(&module).matches(b"x\""), place == KeyRest::START);
        place = place.step(byte);
    }
}

#[test]
fn whitespace_is_bounded_and_not_empty() {
    let module = module_of(whitespace(4));
    let verdicts = ["", " \t\r\n", "     ", "\x0b"].map(|text| Matcher::new(&module).matches(text.as_bytes()));
    assert_eq!(verdicts, [false, true, false, false]);
}

#[test]
fn formats_take_valid_texts_and_no_invalid_ones() {
    let (label, local) = ("a".repeat(63), "a".repeat(64));
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("time", &["07:05:09.25+05:45", "23:59:60z", "05:44:60+05:45"], &["07:05:09", "24:00:00Z", "12:00:00+24:00"]),
        (
            "date-time",
            &["2016-12-31T18:59:60.5-05:00", "2024-02-29t00:00:00Z"],
            &["2023-02-29T00:00:00Z", "2024-02-29"],
        ),
        ("duration", &["P3W", "P1Y6M", "P2DT5M7S"], &["P", "P1DT", "P1Y3D", "P1W2D", "PT1.5S"]),
        (
            "email",
            &["a.b+c@d", "\"a @b\"@[10.0.0.1]", &format!("{local}@b.c")],
            &["a..b@c", "a@-b", &format!("a{local}@b")],
        ),
        ("idn-email", &["jörg@köln.de"], &["jörg", "jörg@köln..de"]),
        ("hostname", &["a-b.c3", &[&*label; 3].join(".")], &["a.", "a_b", "xn--a", &local, &[&*label; 4].join(".")]),
        ("idn-hostname", &["東京.jp", "plain.example"], &["-é", "é..a"]),
        ("uri", &["a:", "https://u:p@[::1]:80/p%20?q=/#f", "urn:a:b"], &["/a", "a://b:c", "a:%2", "a:é", "a:#b#"]),
        ("uri-reference", &["", "../a:b", "//h", "?q"], &[":a", "1:a", "a b"]),
        ("iri", &["https://é.fr/ü?\u{E000}"], &["é", "a:/\u{E000}"]),
        ("iri-reference", &["é/ü"], &["é\\"]),
        ("uri-template", &["/a{?b,c.d*}{e:12}"], &["{", "{a b}", "{a:0}"]),
        ("json-pointer", &["", "/a~0/~1"], &["a", "/~"]),
        ("relative-json-pointer", &["0", "10/a", "2#"], &["01", "/a", "2#/a"]),
        ("uuid", &["01234567-89ab-CDEF-0123-456789abcdef"], &["0123456789abcdef0123456789abcdef"]),
        ("regex", &[r"^(?!x)([a-z0-9_-]{2,10}|\d+\.)*$"], &["(", "a**", "[z-a]", "a{3,2}", r"\q", "^*"]),
    ];
    for (name, valid, invalid) in cases {
        let (language, superset) = (format(name).unwrap(), format_superset(name).unwrap());
        valid.iter().for_each(|text| assert!(language.contains(text), "{name} rejects {text}"));
        invalid.iter().for_each(|text| assert!(!language.contains(text), "{name} accepts {text}"));
        let outside = language.subtract(&superset, &Budget::default()).unwrap();
        assert!(outside.is_empty(&Budget::default()).unwrap(), "{name}");
    }
    assert!(format("colour").is_none() && format_is_narrowed("regex") && !format_is_narrowed("date"));
}

#[test]
fn dates_follow_the_calendar() {
    let date = format("date").unwrap();
    for year in 0..=9999 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        assert_eq!(date.contains(&format!("{year:04}-02-29")), is_leap, "{year}");
    }
    for (month, days) in [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0].into_iter().enumerate() {
        for day in 0..=32 {
            assert_eq!(date.contains(&format!("2023-{month:02}-{day:02}")), (1..=days).contains(&day));
        }
    }
}

#[test]
fn a_leap_second_ends_the_day_in_utc() {
    let time = format("time").unwrap();
    let clock = |minutes: i32| format!("{:02}:{:02}", minutes / 60, minutes % 60);
    for east in (-1425..=1425_i32).step_by(15) {
        for local in (14..1440).step_by(15) {
            let text = format!("{}:60{}{}", clock(local), if east < 0 { '-' } else { '+' }, clock(east.abs()));
            assert_eq!(time.contains(&text), (local - east).rem_euclid(1440) == 1439, "{text}");
        }
    }
}

#[test]
fn addresses_agree_with_the_standard_library() {
    let (mut rng, mut valid) = (fastrand::Rng::with_seed(5), 0);
    let (ipv4, ipv6) = (format("ipv4").unwrap(), format("ipv6").unwrap());
    for _ in 0..20_000 {
        let octets = (0..4).map(|_| rng.choice(["0", "9", "19", "199", "249", "255", "256", "01"]).unwrap());
        let tail = octets.collect::<Vec<_>>().join(".");
        assert_eq!(ipv4.contains(&tail), tail.parse::<std::net::Ipv4Addr>().is_ok(), "{tail}");
        let groups = (0..rng.usize(1..10)).map(|_| rng.choice(["", "", "1", "1", "20", "aB3", "ffff"]).unwrap());
        let text = groups.collect::<Vec<_>>().join(":") + &if rng.bool() { format!(":{tail}") } else { String::new() };
        assert_eq!(ipv6.contains(&text), text.parse::<std::net::Ipv6Addr>().is_ok(), "{text}");
        valid += usize::from(ipv6.contains(&text));
    }
    assert!(valid > 1000);
}

/// Items that differ, between commas and before a `]`.
fn distinct_list(items: &[Rule]) -> (u32, Module) {
    let distinct = Distinct::new(items, &Budget::default()).unwrap();
    let (mut builder, mut module) = (AutomatonBuilder::default(), ModuleBuilder::default());
    let (item, end) = (builder.then(StateId::START, Label::byte(b'[').ticking()), builder.state());
    builder.set_accept(end, Accept::Yes);
    let followers =
        [Edge { label: Label::byte(b',').ticking(), target: item }, Edge { label: Label::byte(b']'), target: end }];
    distinct.splice(&mut builder, item, &followers, &mut module);
    let start = module.add(Rule::own("list", builder.finish()).counted(Bounds { min: 0, max: distinct.count() }));
    (distinct.count(), module.finish(start))
}

/// Every text that the masks lead to. Panics at a dead end.
fn all_texts(matcher: &mut Matcher<'_>, text: &mut Vec<u8>, texts: &mut BTreeSet<String>) {
    if matcher.is_complete() {
        texts.insert(String::from_utf8(text.clone()).unwrap());
    }
    let allowed = matcher.allowed_bytes();
    assert!(matcher.is_complete() || !allowed.is_empty(), "dead end after {}", String::from_utf8_lossy(text));
    for byte in allowed.iter() {
        matcher.step(byte);
        text.push(byte);
        all_texts(matcher, text, texts);
        text.pop();
        matcher.rewind_to(text.len());
    }
}

#[test]
fn finitely_many_items_come_in_every_order_and_never_twice() {
    let budget = &Budget::default();
    let numbers = whole(r"-0|1|1\.0|1\.5|1\.50|1e1|12").utf8(budget).unwrap();
    let words = shortest_string(&whole("é*").with_length(Bounds { min: 0, max: 1 }), budget).unwrap();
    let (count, module) = distinct_list(&[numbers, words]);
    assert_eq!(count, 5);
    let mut texts = BTreeSet::new();
    all_texts(&mut Matcher::new(&module), &mut Vec::new(), &mut texts);
    assert_eq!(texts.len(), 5 + 20 + 60 + 120 + 120);
    for text in texts {
        let items: Vec<&str> = text[1..text.len() - 1].split(',').collect();
        assert_eq!(BTreeSet::from_iter(&items).len(), items.len(), "{text}");
        assert!(items.iter().all(|item| ["1", "1.5", "12", "\"\"", "\"é\""].contains(item)), "{text}");
    }
}

#[test]
fn a_repeated_free_string_may_go_on_but_not_end() {
    let (count, module) = distinct_list(&[shortest_string(&Language::any(), &Budget::default()).unwrap()]);
    assert_eq!(count, u32::MAX);
    let mut matcher = Matcher::new(&module);
    assert!(matcher.matches(br#"["ab","","ba","abc"]"#) && matcher.is_live(br#"["ab","ab"#));
    assert!(!matcher.is_live(br#"["ab","c","ab""#) && !matcher.is_live(br#"["","""#));
}
