//! JSON strings. Each rule here reads both quotes, and ticks on the first byte of each character.

use std::sync::{Arc, LazyLock};

use maskwright_ir::{Accept, Budget, Edge, Exceeded, Label, Leaf, Rule, RuleId, StateId};

use crate::Context;
use crate::text::{CharSet, Language, Move, Spelling, Utf8Builder, push_range};

/// The characters that have an escape of one letter, each with its letter, in the order of the letters.
const SHORT_ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (0x08, b'b'), (0x0C, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't')];
const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";
/// The characters that stand for themselves.
const UNESCAPED: [(u32, u32); 3] = [(0x20, 0x21), (0x23, 0x5B), (0x5D, char::MAX as u32)];

/// The strings of `language`: with every escape if only their length is limited, or else in the shortest spelling.
pub(super) fn string(language: &Language, budget: &Budget) -> Result<Rule, Exceeded> {
    static FREE: LazyLock<Arc<Leaf>> = LazyLock::new(free_string);
    if language.limits_only_length() {
        return Ok(Rule::shared("string", FREE.clone()).counted(language.length()));
    }
    shortest_string(language, budget)
}

/// Adds a rule for the texts of [`string`], which calls other rules where one leaf would be huge.
pub fn add_string(language: &Language, context: &mut Context<'_>) -> Result<RuleId, Exceeded> {
    match language.limits_only_length() {
        true => Ok(context.module.add(string(language, context.budget)?)),
        false => language.add::<Shortest>("pattern", context),
    }
}

/// The strings of `language`, each in the one spelling that [`spell`] gives.
pub fn shortest_string(language: &Language, budget: &Budget) -> Result<Rule, Exceeded> {
    Ok(Rule::shared("pattern", language.leaf::<Shortest>(budget)?).counted(language.length()))
}

/// Appends the shortest spelling of `text`, without quotes.
pub fn spell(text: &str, spelling: &mut Vec<u8>) {
    for byte in text.bytes() {
        if byte >= 0x20 && byte != b'"' && byte != b'\\' {
            spelling.push(byte);
        } else if let Some(letter) = short_escape(byte) {
            spelling.extend([b'\\', letter]);
        } else {
            spelling.extend(br"\u00");
            spelling.extend([byte >> 4, byte & 15].map(|digit| HEX_DIGITS[usize::from(digit)]));
        }
    }
}

fn short_escape(byte: u8) -> Option<u8> {
    SHORT_ESCAPES.iter().find(|escape| escape.0 == byte).map(|escape| escape.1)
}

fn edge(low: u8, high: u8, target: StateId) -> Edge {
    Edge { label: Label::range(low, high), target }
}

fn read_unescaped(builder: &mut Utf8Builder, from: StateId, moves: &[Move]) {
    let parts = |&step: &Move| {
        UNESCAPED.map(|(first, last)| Move { first: first.max(step.first), last: last.min(step.last), ..step })
    };
    let moves: Vec<Move> = moves.iter().flat_map(parts).filter(|step| step.first <= step.last).collect();
    builder.read(from, &moves, true);
}

/// Escapes only what JSON demands, with one letter where there is one, and else with lower-case digits.
struct Shortest;

impl Spelling for Shortest {
    const QUOTE: Option<u8> = Some(b'"');

    fn read(builder: &mut Utf8Builder, from: StateId, moves: &[Move]) {
        read_unescaped(builder, from, moves);
        let target_of = |byte: u8| {
            let step = moves.get(moves.partition_point(|step| step.last < byte.into()))?;
            (step.first <= byte.into()).then_some(step.target)
        };
        let mut letters = Vec::new();
        for (byte, letter) in SHORT_ESCAPES {
            letters.extend(target_of(byte).map(|target| edge(letter, letter, target)));
        }
        let mut third_digits = Vec::new();
        for high in (0..2).filter(|_| moves.first().is_some_and(|step| step.first < 0x20)) {
            let mut last_digits = Vec::new();
            for (byte, &digit) in (high << 4..).zip(HEX_DIGITS).filter(|&(byte, _)| short_escape(byte).is_none()) {
                target_of(byte).inspect(|&target| push_range(&mut last_digits, digit, digit, target));
            }
            if !last_digits.is_empty() {
                third_digits.push(edge(b'0' + high, b'0' + high, builder.state_with(&last_digits)));
            }
        }
        if !third_digits.is_empty() {
            let after_zeros = builder.state_with(&third_digits);
            let after_u = (0..2).fold(after_zeros, |next, _| builder.state_with(&[edge(b'0', b'0', next)]));
            letters.push(edge(b'u', b'u', after_u));
        }
        if !letters.is_empty() {
            let after_backslash = builder.state_with(&letters);
            builder.automaton.edge(from, Label::byte(b'\\').ticking(), after_backslash);
        }
    }
}

/// Any string in any spelling. A pair of surrogates is one character, and a lone surrogate is none.
fn free_string() -> Arc<Leaf> {
    let mut builder = Utf8Builder::default();
    let body = builder.automaton.literal(StateId::START, b"\"");
    let end = builder.automaton.literal(body, b"\"");
    builder.automaton.set_accept(end, Accept::Yes);
    let all = CharSet::all();
    let moves: Vec<Move> = all.ranges().iter().map(|&(first, last)| Move { first, last, target: body }).collect();
    read_unescaped(&mut builder, body, &moves);

    let mut reading = |choices: &[(&[u8], StateId)]| {
        let mut bytes: Vec<_> =
            choices.iter().flat_map(|&(bytes, next)| bytes.iter().map(move |&b| (b, next))).collect();
        bytes.sort_unstable();
        let mut edges = Vec::new();
        bytes.into_iter().for_each(|(byte, next)| push_range(&mut edges, byte, byte, next));
        builder.state_with(&edges)
    };
    const HEX: &[u8] = b"0123456789abcdefABCDEF";
    let one_digit = reading(&[(HEX, body)]);
    let two_digits = reading(&[(HEX, one_digit)]);
    let three_digits = reading(&[(HEX, two_digits)]);
    let pair_middle: [&[u8]; 6] = [HEX, HEX, b"\\", b"u", b"dD", b"cdefCDEF"];
    let rest_of_pair = pair_middle.into_iter().rfold(two_digits, |next, bytes| reading(&[(bytes, next)]));
    let after_d = reading(&[(b"01234567", two_digits), (b"89abAB", rest_of_pair)]);
    let after_u = reading(&[(b"0123456789abcefABCEF", three_digits), (b"dD", after_d)]);
    let after_backslash = reading(&[(br#""\/bfnrt"#, body), (b"u", after_u)]);
    builder.automaton.edge(body, Label::byte(b'\\').ticking(), after_backslash);
    Leaf::new(builder.automaton.finish())
}
