//! Learns a [`Dialect`] from a template's renderings of made-up replies. It never reads the template's text.

mod probe;
mod style;
mod texts;

use maskwright_frontend::json::Json;
use maskwright_frontend::style::Style;
use maskwright_ir::Budget;
use serde_json::{Map, Value, json};

use self::probe::{CONTENT, IDS, KEYS, Message, NAMES, Prober, THOUGHT, VALUES};
use self::style::Frame;
use self::texts::shared_prefix;
use super::definitions::Definition;
use super::dialect::{Dialect, Pattern, Piece};
use super::reply::{Call, Reply};
use crate::ChatTemplate;

/// Marks that stand for the arguments, for a call's number, and for a whole call.
const ARGUMENTS: &str = "zqarguments";
const INDEX: &str = "zqindex";
const CALL: &str = "zqwhole";
const LONGEST_ID: usize = 64;
/// The bytes before a number that tell a call's own from any other.
const INDEX_CONTEXT: usize = 3;

/// A dialect, and replies to check it with that played no part in learning it.
pub(super) struct Lesson {
    pub(super) dialect: Dialect,
    pub(super) tools: Vec<Definition>,
    pub(super) exercises: Vec<(String, Reply)>,
}

/// An error is the reason, as a clause about the template.
pub(super) fn learn(
    template: &ChatTemplate,
    arguments: &Map<String, Value>,
    end_tokens: &[String],
) -> Result<Lesson, String> {
    let prober = Prober::new(template.program().map_err(|error| error.to_string())?, arguments, end_tokens)?;
    let unknown_style = || "it writes arguments in a way that follows no pattern".to_owned();
    let frame = Frame::of_arguments(|arguments| prober.reply(&Message::calling(arguments, 1)).ok());
    let frame = frame.ok_or_else(unknown_style)?;
    let style_json = style::learn(&frame).ok_or_else(unknown_style)?;
    let style = read_style(&style_json).ok_or_else(unknown_style)?;

    let probe = json!({KEYS[0]: VALUES[0]});
    let mut marker =
        Marker { arguments: frame.text(probe.clone()).ok_or_else(unknown_style)?, before_index: Vec::new() };
    let three = prober.reply(&Message::calling(probe.clone(), 3)).unwrap_or_default();
    marker.find_indices(&three);
    let one = marker.mark(&prober.reply(&Message::calling(probe.clone(), 1))?);
    let call = call_in(&one).filter(|call| call.matches(ARGUMENTS).count() == 1).ok_or_else(unknown_style)?;
    let (opening, _) = one.split_once(call).ok_or_else(unknown_style)?;

    let [answers, mut openings, mut closings] = patterns(&prober, &marker, call, &probe);
    let separator = match Vec::from_iter(marker.mark(&three).split(call))[..] {
        [before, first, second, after] if first == second && !first.contains(NAMES[0]) => {
            add(&mut openings, before, true);
            add(&mut closings, after, false);
            Some(first.to_owned())
        }
        _ => None,
    };
    let plain = prober.reply(&Message { content: CONTENT, ..Message::default() })?;
    if answers.is_empty() || openings.is_empty() {
        return Err("it does not write an assistant's content, or nothing sets its calls apart".to_owned());
    }
    let longer_id = prober.reply(&Message { id_suffix: "-0", ..Message::calling(probe, 1) });
    let takes_any_id = longer_id.is_ok_and(|reply| reply.contains(&format!("{}-0", IDS[0])));
    let dialect = Dialect {
        trigger: opening[shared_prefix(opening, &plain).len()..].trim().to_owned(),
        id_lengths: if takes_any_id { (1, LONGEST_ID) } else { (IDS[0].len(), IDS[0].len()) },
        call: pattern(call),
        answers,
        openings,
        separator,
        closings,
        style,
        style_json,
    };
    lesson(dialect, &prober)
}

/// The answers, the openings and the closings, from replies with each mix of a thought, content and a call.
fn patterns(prober: &Prober<'_>, marker: &Marker, call: &str, probe: &Value) -> [Vec<Pattern>; 3] {
    let [mut answers, mut openings, mut closings] = [const { Vec::new() }; 3];
    let prefixes = [thought_prefix(prober, probe), Some(String::new())];
    let unlisted_end = prober.unlisted_end();
    for thought in [Some(THOUGHT), None] {
        for (content, count) in [(CONTENT, 0), ("", 1), (CONTENT, 1)] {
            let Ok(reply) = prober.reply(&Message { thought, content, ..Message::calling(probe.clone(), count) })
            else {
                continue;
            };
            for prefix in prefixes.iter().flatten().filter(|prefix| prefix.is_empty() || !reply.contains(THOUGHT)) {
                let reply = marker.mark(&format!("{prefix}{reply}")).replacen(call, CALL, 1);
                // The model may well have that marker as an end token, which then comes after the grammar's text.
                let shorter = unlisted_end.as_ref().and_then(|end| reply.trim_end().strip_suffix(end));
                for reply in [&*reply].into_iter().chain(shorter) {
                    match reply.split_once(CALL) {
                        Some((before, after)) => {
                            add(&mut openings, before, true);
                            add(&mut closings, after, false);
                        }
                        None if count == 0 && reply.contains(CONTENT) => add(&mut answers, reply, false),
                        None => {}
                    }
                }
            }
        }
    }
    [answers, openings, closings]
}

/// A thought that can stand before any reply. Some templates write one only before calls, or know one only to drop it.
fn thought_prefix(prober: &Prober<'_>, arguments: &Value) -> Option<String> {
    let before = |(content, count)| {
        let plain = Message { content, ..Message::calling(arguments.clone(), count) };
        let thoughtful = prober.reply(&Message { thought: Some(THOUGHT), ..plain.clone() }).ok()?;
        Some(thoughtful.strip_suffix(&prober.reply(&plain).ok()?)?.to_owned()).filter(|it| it.contains(THOUGHT))
    };
    let inline = || prober.drops_inline_thoughts().then(|| format!("<think>{THOUGHT}</think>"));
    [(CONTENT, 0), ("", 1)].into_iter().find_map(before).or_else(inline)
}

fn read_style(style: &Value) -> Option<Style> {
    let mut json = Json::default();
    let root = json.read(&style.to_string(), &Budget::default()).ok()?;
    Style::read(json.value(root)).ok()
}

/// Rewrites a reply so that all its calls look alike.
struct Marker {
    /// The text of the arguments.
    arguments: String,
    /// What comes right before the number of a call.
    before_index: Vec<String>,
}

impl Marker {
    fn mark(&self, reply: &str) -> String {
        let mut reply = reply.replace(&self.arguments, ARGUMENTS);
        for (name, id) in NAMES.into_iter().zip(IDS) {
            reply = reply.replace(name, NAMES[0]).replace(id, IDS[0]);
        }
        let mut marked = String::new();
        for run in runs(&reply) {
            let is_index = is_number(run) && self.before_index.iter().any(|before| marked.ends_with(before));
            marked.push_str(if is_index { INDEX } else { run });
        }
        marked
    }

    /// An index is a number that differs between the first two of three calls.
    fn find_indices(&mut self, three_calls: &str) {
        let marked = self.mark(three_calls);
        let [_, first, second, _] = Vec::from_iter(marked.split(ARGUMENTS))[..] else { return };
        let mut before = String::from(ARGUMENTS);
        for (left, right) in runs(first).zip(runs(second)) {
            if left != right && is_number(left) && is_number(right) {
                self.before_index.push(before[before.floor_char_boundary(before.len() - INDEX_CONTEXT)..].to_owned());
            }
            before.push_str(left);
        }
    }
}

fn is_number(run: &str) -> bool {
    run.starts_with(|first: char| first.is_ascii_digit())
}

/// The runs of digits, and the texts between them.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.filter_map(|run| str::from_utf8(run).ok())
}

/// A marked reply of one call, from the first thing that calls differ in to the last.
fn call_in(reply: &str) -> Option<&str> {
    let marks = || [NAMES[0], IDS[0], INDEX, ARGUMENTS].into_iter();
    let start = marks().filter_map(|mark| reply.find(mark)).min()?;
    let end = marks().filter_map(|mark| Some(reply.rfind(mark)? + mark.len())).max()?;
    Some(&reply[start..end]).filter(|call| call.contains(NAMES[0]) && !call.contains(THOUGHT))
}

/// Whitespace beside a thought or content becomes a part of it.
fn pattern(mut text: &str) -> Pattern {
    let slots = [
        (THOUGHT, Piece::Thought),
        (CONTENT, Piece::Content),
        (NAMES[0], Piece::Name),
        (IDS[0], Piece::Id),
        (INDEX, Piece::Index),
        (ARGUMENTS, Piece::Arguments),
    ];
    let mut pattern = Vec::new();
    while let Some((at, mark, slot)) =
        slots.iter().filter_map(|(mark, slot)| Some((text.find(mark)?, mark, slot))).min_by_key(|it| it.0)
    {
        let (mut before, mut after) = (&text[..at], &text[at + mark.len()..]);
        if is_free(slot) {
            (before, after) = (before.trim_end(), after.trim_start());
        }
        pattern.extend((!before.is_empty()).then(|| Piece::Text(before.to_owned())));
        pattern.push(slot.clone());
        text = after;
    }
    pattern.extend((!text.is_empty()).then(|| Piece::Text(text.to_owned())));
    pattern
}

fn is_free(piece: &Piece) -> bool {
    matches!(piece, Piece::Thought | Piece::Content)
}

/// Adds the pattern of `text`, if fixed text ends each free text in it.
fn add(patterns: &mut Vec<Pattern>, text: &str, is_followed: bool) {
    let pattern = pattern(text);
    let is_readable = pattern.iter().all(|piece| is_free(piece) || matches!(piece, Piece::Text(_)))
        && !pattern.windows(2).any(|pair| pair.iter().all(is_free))
        && !(is_followed && pattern.last().is_some_and(is_free));
    if is_readable && !patterns.contains(&pattern) {
        patterns.push(pattern);
    }
}

fn lesson(dialect: Dialect, prober: &Prober<'_>) -> Result<Lesson, String> {
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let point = object(json!({"label": {"type": "string"}, "open": {"type": "boolean"}, "x": {"type": "number"}}));
    let schema = object(json!({
        "count": {"type": "integer"},
        "exact": {"type": "boolean"},
        "route": object(json!({"stops": {"type": "array", "items": point}})),
        "tags": {"type": "array", "items": {"type": "string"}},
        "zqtext": {"type": "string"},
    }));
    let stops = json!([{"label": "a b", "open": true, "x": -1.5}, {"label": "7", "open": false, "x": 2}]);
    let arguments = json!({"count": 12, "exact": false, "route": {"stops": stops}, "tags": ["é", "b"], "zqtext": "34"});
    let tool = |name: &str| Definition {
        name: name.to_owned(),
        description: String::new(),
        schema: schema.to_string(),
        place: Default::default(),
    };

    let mut exercises = Vec::new();
    for count in 0..=1 + usize::from(dialect.separator.is_some()) {
        let content = if count == 0 { "zq, and no call." } else { "" };
        let text = prober.reply(&Message { content, ..Message::calling(arguments.clone(), count) })?;
        let call = |name: &&str| Call { name: (*name).to_owned(), arguments: arguments.to_string(), id: None };
        let calls = NAMES[..count].iter().map(call).collect();
        exercises.push((text, Reply { reasoning: String::new(), content: content.to_owned(), calls }));
    }
    Ok(Lesson { dialect, tools: NAMES[..2].iter().map(|name| tool(name)).collect(), exercises })
}
