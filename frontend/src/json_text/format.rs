//! The string formats of JSON Schema, each compiled at its first use.
//!
//! They are constants: there is a fixed number of them, and no compile is charged for building one.

use std::sync::OnceLock;

use maskwright_ir::{Bounds, Budget};

use crate::regex::Dialect;
use crate::text::Language;

struct Format {
    name: &'static str,
    /// Builds texts that are all valid.
    build: fn() -> Language,
    /// Builds texts among which are all valid ones, if `build` leaves some out.
    superset: Option<fn() -> Language>,
    /// Whether `build` leaves out texts that occur in practice.
    narrowed: bool,
}

const fn exact(name: &'static str, build: fn() -> Language) -> Format {
    Format { name, build, superset: None, narrowed: false }
}

const fn nearly_exact(name: &'static str, build: fn() -> Language, superset: fn() -> Language) -> Format {
    Format { name, build, superset: Some(superset), narrowed: false }
}

const fn narrowed(name: &'static str, build: fn() -> Language, superset: fn() -> Language) -> Format {
    Format { name, build, superset: Some(superset), narrowed: true }
}

const FORMATS: [Format; 19] = [
    exact("date", || whole(DATE)),
    nearly_exact("time", || whole(&time()), || whole(&loose_time())),
    nearly_exact(
        "date-time",
        || whole(&format!("{DATE}[Tt]{}", time())),
        || whole(&format!("{DATE}[Tt]{}", loose_time())),
    ),
    exact("duration", duration),
    nearly_exact("email", email, || whole("(?s).+@.+")),
    narrowed("idn-email", idn_email, || whole("(?s).+@.+")),
    narrowed("hostname", hostname, || whole("[A-Za-z0-9.-]+")),
    narrowed("idn-hostname", idn_hostname, || whole(r"[A-Za-z0-9.\-\x80-\u{10FFFF}]+")),
    exact("ipv4", || whole(&ipv4())),
    exact("ipv6", || whole(&ipv6())),
    exact("uri", || resource("", "", false)),
    exact("uri-reference", || resource("", "", true)),
    exact("iri", || resource(IRI_CHARACTERS, PRIVATE_USE, false)),
    exact("iri-reference", || resource(IRI_CHARACTERS, PRIVATE_USE, true)),
    exact("uri-template", uri_template),
    exact("json-pointer", || whole(POINTER)),
    exact("relative-json-pointer", || whole(&format!("(0|[1-9][0-9]*)(#|{POINTER})"))),
    exact("uuid", || whole(&format!("{HEX}{{8}}(-{HEX}{{4}}){{3}}-{HEX}{{12}}"))),
    narrowed("regex", regular_expression, Language::any),
];

fn position(name: &str) -> Option<usize> {
    FORMATS.iter().position(|format| format.name == name)
}

/// Texts that are all valid in the format `name`, or `None` if no draft defines it.
pub fn format(name: &str) -> Option<Language> {
    static BUILT: [OnceLock<Language>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];
    position(name).map(|index| BUILT[index].get_or_init(FORMATS[index].build).clone())
}

/// Texts among which are all that are valid in the format `name`. Its complement is the sound negation.
pub fn format_superset(name: &str) -> Option<Language> {
    static BUILT: [OnceLock<Language>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];
    let index = position(name)?;
    FORMATS[index].superset.map_or_else(|| format(name), |build| Some(BUILT[index].get_or_init(build).clone()))
}

/// Whether [`format()`] leaves out valid texts that occur in practice, which deserves a warning.
pub fn format_is_narrowed(name: &str) -> bool {
    position(name).is_some_and(|index| FORMATS[index].narrowed)
}

const WITHIN_BUDGET: &str = "a format is well formed and fits the default budget";

fn whole(pattern: &str) -> Language {
    Language::pattern(pattern, Dialect::Whole, &Budget::default()).expect(WITHIN_BUDGET)
}

fn at_most(characters: u32, language: Language) -> Language {
    language.with_length(Bounds { min: 0, max: characters })
}

const HEX: &str = "[0-9A-Fa-f]";
const POINTER: &str = "(/([^/~]|~[01])*)*";

/// RFC 3339's `full-date`. A leap year is a multiple of 4 that ends no century, or a multiple of 400.
const DATE: &str = concat!(
    "([0-9]{4}-((0[13578]|1[02])-(0[1-9]|[12][0-9]|3[01])|(0[469]|11)-(0[1-9]|[12][0-9]|30)|02-(0[1-9]|1[0-9]|2[0-8]))",
    "|([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)"
);
const CLOCK: &str = "([01][0-9]|2[0-3]):[0-5][0-9]";
const FRACTION: &str = r"(\.[0-9]+)?";

/// RFC 3339's `full-time`. A leap second ends the last minute of the day in UTC, so its minute fixes the offset. Only
/// offsets in whole quarters of an hour have one: no zone has had another since leap seconds began, in 1972.
fn time() -> String {
    const DAY: u32 = 24 * 60;
    let clock = |minutes: u32| format!("{:02}:{:02}", minutes % DAY / 60, minutes % 60);
    let leap_seconds = (0..DAY).step_by(15).map(|east| {
        let (minute, utc) = (clock(east + DAY - 1), if east == 0 { "|[Zz]" } else { "" });
        format!(r"|{minute}:60{FRACTION}(\+{}|-{}{utc})", clock(east), clock(DAY - east))
    });
    format!("({CLOCK}:[0-5][0-9]{FRACTION}([Zz]|[+-]{CLOCK}){})", leap_seconds.collect::<String>())
}

fn loose_time() -> String {
    format!("{CLOCK}:([0-5][0-9]|60){FRACTION}([Zz]|[+-]{CLOCK})")
}

/// RFC 3339, appendix A: no unit between two others is skipped, and weeks stand alone.
fn duration() -> Language {
    let units = |[large, middle, small]: [char; 3]| {
        format!(r"\d+({large}(\d+{middle}(\d+{small})?)?|{middle}(\d+{small})?|{small})")
    };
    let (date, time) = (units(['Y', 'M', 'D']), units(['H', 'M', 'S']));
    whole(&format!(r"P({date}(T{time})?|T{time}|\d+W)"))
}

const LABEL: &str = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
/// Hyphens in the third and fourth place mark an encoded label, whose validity no automaton of a useful size decides.
const NOT_ENCODED: &str = "(?![A-Za-z0-9-]{2}--)";
/// Lower-case letters that are written left to right and valid in any position, in labels so short that their encoding
/// fits 63 bytes.
const UNICODE_LABEL: &str = "([a-zà-öø-ÿά-ώа-џ]{1,11}|[ぁ-ゖァ-ヺ一-龥가-힣]{1,8})";

fn hostname() -> Language {
    at_most(253, whole(&format!(r"{NOT_ENCODED}{LABEL}(\.{NOT_ENCODED}{LABEL})*")))
}

/// Up to three labels with letters beyond ASCII, or else ASCII alone.
fn unicode_domain() -> String {
    let (ascii, label) = (format!("{NOT_ENCODED}{LABEL}"), format!("({UNICODE_LABEL}|[A-Za-z0-9]{{1,16}})"));
    format!(r"({ascii}(\.{ascii})*|{label}(\.{label}){{0,2}})")
}

fn idn_hostname() -> Language {
    at_most(253, whole(&unicode_domain()))
}

/// RFC 5321's `Mailbox`, with at most `longest_local` characters before the `@`, among them those of `extra`. In quotes
/// each character counts as if it were escaped.
fn mailbox(extra: &str, longest_local: u32, domain: &str) -> Language {
    let atom = format!("[A-Za-z0-9!#$%&'*+/=?^_`{{|}}~{extra}-]+");
    let quoted = format!(r#""([ !#-\[\]-~{extra}]|\\[ -~]){{1,{}}}""#, longest_local / 2 - 1);
    let short_local = whole(&format!(r#"(?s)([^"@]{{1,{longest_local}}}@|").*"#));
    let address = whole(&format!(r"({atom}(\.{atom})*|{quoted})@{domain}"));
    address.intersect(&short_local, &Budget::default()).expect(WITHIN_BUDGET)
}

fn email() -> Language {
    at_most(254, mailbox("", 64, &format!(r"({LABEL}(\.{LABEL})*|\[({}|IPv6:{})\])", ipv4(), ipv6())))
}

/// The limits count bytes, so where characters may take four, a quarter as many are allowed.
fn idn_email() -> Language {
    let domain = unicode_domain();
    let either = mailbox("", 64, &domain).union(&mailbox(r"\x80-\u{10FFFF}", 16, &domain), &Budget::default());
    at_most(254 - 3 * 16, either.expect(WITHIN_BUDGET))
}

fn ipv4() -> String {
    let octet = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
    format!(r"{octet}(\.{octet}){{3}}")
}

/// RFC 3986's `IPv6address`: eight groups, or at most seven around a `::`. An IPv4 address may stand for the last two.
fn ipv6() -> String {
    let group = format!("{HEX}{{1,4}}");
    // For each count of groups before the `::`, how many may come after it.
    let counts = || (0..=7).map(|before: u32| (before, 7 - before));
    let head = |before| if before == 0 { "::".to_owned() } else { format!("({group}:){{{before}}}:") };
    let plain = counts().map(|(before, after)| match after {
        0 => format!("|{}", head(before)),
        _ => format!("|{}({group}(:{group}){{0,{}}})?", head(before), after - 1),
    });
    let mixed = counts().filter(|&(_, after)| after >= 2);
    let mixed = mixed.map(|(before, after)| format!("|{}({group}:){{0,{}}}", head(before), after - 2));
    let (plain, mixed): (String, String) = (plain.collect(), mixed.collect());
    format!("(({group}:){{7}}{group}{plain}|(({group}:){{6}}{mixed}){})", ipv4())
}

/// RFC 3987's `ucschar`.
const IRI_CHARACTERS: &str = concat!(
    r"\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}\u{30000}-\u{3FFFD}",
    r"\u{40000}-\u{4FFFD}\u{50000}-\u{5FFFD}\u{60000}-\u{6FFFD}\u{70000}-\u{7FFFD}\u{80000}-\u{8FFFD}",
    r"\u{90000}-\u{9FFFD}\u{A0000}-\u{AFFFD}\u{B0000}-\u{BFFFD}\u{C0000}-\u{CFFFD}\u{D0000}-\u{DFFFD}\u{E1000}-\u{EFFFD}"
);
/// RFC 3987's `iprivate`.
const PRIVATE_USE: &str = r"\uE000-\uF8FF\u{F0000}-\u{FFFFD}\u{100000}-\u{10FFFD}";

/// RFC 3986's `URI`, or with `relative` its `URI-reference`. RFC 3987 adds characters everywhere, and more in a query.
fn resource(everywhere: &str, in_query: &str, relative: bool) -> Language {
    let plain = r"A-Za-z0-9._~!$&'()*+,;=\-";
    let character = |extra: &str| format!("([{plain}{everywhere}{extra}]|%{HEX}{{2}})");
    let (in_segment, in_path) = (character(":@"), character(":@/"));
    let host = format!(r"(\[({}|[vV]{HEX}+\.[{plain}:]+)\]|{}*)", ipv6(), character(""));
    let with_authority = format!("//({}*@)?{host}(:[0-9]*)?(/{in_path}*)?", character(":"));
    let scheme = "[A-Za-z][A-Za-z0-9+.-]*:";
    let from_root = format!("({with_authority}|/({in_segment}{in_path}*)?)?");
    let path = match relative {
        false => format!("{scheme}({from_root}|{in_segment}{in_path}*)"),
        true => format!("({scheme})?{from_root}|{scheme}{in_segment}{in_path}*|{}+(/{in_path}*)?", character("@")),
    };
    whole(&format!(r"({path})(\?{}*)?(#{}*)?", character(&format!(":@/?{in_query}")), character(":@/?")))
}

/// RFC 6570, with the apostrophe that its errata add, and without the operators that it reserves.
fn uri_template() -> Language {
    let literal = format!(r"[!#$&-;=?-\[\]_a-z~{IRI_CHARACTERS}{PRIVATE_USE}]|%{HEX}{{2}}");
    let letter = format!(r"(\w|%{HEX}{{2}})");
    let variable = format!(r"{letter}(\.?{letter})*(:[1-9][0-9]{{0,3}}|\*)?");
    whole(&format!(r"({literal}|\{{[+#./;?&]?{variable}(,{variable})*\}})*"))
}

/// ECMA-262 patterns with groups up to three deep, and without what must be compared: names, back-references, ranges
/// that cross kinds of characters, and `{n,m}` unless `n` is plainly no larger.
fn regular_expression() -> Language {
    let escape = r"\\([dDsSwWfnrtv^$\\.*+?()\[\]{}|/]|c[A-Za-z]|x[0-9A-Fa-f]{2}|u[0-9A-Ca-c][0-9A-Fa-f]{3})";
    let range = "a-[a-z]|[a-z]-z|A-[A-Z]|[A-Z]-Z|0-[0-9]|[0-9]-9";
    let member = format!(r"({range}|{escape}|\\-|[^\[\]\\^&~-])");
    let atom = format!(r"[^^$\\.*+?()\[\]{{}}|]|\.|{escape}|\[\^?({member}({member}|\^)*-?)?\]");
    let count = r"[0-9]{1,3},?|[01],[1-9][0-9]{0,2}|[2-9],[1-9][0-9]{1,2}|2,[2-9]|3,[3-9]|4,[4-9]|5,[5-9]|6,[6-9]";
    let quantifier = format!(r"(([*+?]|\{{({count})\}})\??)?");
    let flat = format!(r"(({atom}){quantifier}|[$^|]|\\[bB])*");
    whole(
        &(0..3).fold(flat, |inner, _| {
            format!(r"(({atom}|\((\?:)?{inner}\)){quantifier}|\(\?<?[=!]{inner}\)|[$^|]|\\[bB])*")
        }),
    )
}
