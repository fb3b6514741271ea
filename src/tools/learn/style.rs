//! Learns how arguments are written, by putting a value of each type in one place and seeing what changes.
//!
//! There are four positions: the arguments as a whole, an argument, an item of an array, and a member of an object.
//! Anything deeper is taken to be written as the last two are, which the check of the dialect then confirms.

use std::rc::Rc;

use maskwright_frontend::marked::head;
use serde_json::{Map, Value, json};

use super::probe::{KEYS, VALUES};
use super::texts::{shared_prefix, shared_suffix, split};

const NUMBER: u32 = 73519;
/// The characters that templates escape.
const SPECIAL: [char; 9] = ['\\', '"', '\'', '\n', '\r', '\t', '<', '>', '&'];
const ARGUMENT: usize = 1;
const ITEM: usize = 2;
const MEMBER: usize = 3;

/// Gives the text in which a value appears.
type Writer<'a> = Rc<dyn Fn(Value) -> Option<String> + 'a>;

/// One place in a call.
#[derive(Clone)]
pub(super) struct Frame<'a> {
    write: Writer<'a>,
    prefix: String,
    suffix: String,
}

impl<'a> Frame<'a> {
    /// The place of the arguments in the replies that `write` gives for them.
    pub(super) fn of_arguments(write: impl Fn(Value) -> Option<String> + 'a) -> Option<Self> {
        let (one, probe) = (write(members(1))?, members(1));
        let (prefix, suffix) = match find_json(&one, &probe).or_else(|| one.split_once(&python(&probe))) {
            Some(around) => around,
            None => {
                let (none, [before_key, _, after_value]) = (write(members(0))?, split(&one, &[KEYS[0], VALUES[0]])?);
                let prefix = shared_prefix(before_key, &none);
                (prefix, shared_suffix(after_value, &none[prefix.len()..]))
            }
        };
        Some(Self { prefix: prefix.to_owned(), suffix: suffix.to_owned(), write: Rc::new(write) })
    }

    /// How `value` is written here.
    pub(super) fn text(&self, value: Value) -> Option<String> {
        Some((self.write)(value)?.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)?.to_owned())
    }

    /// The place of the one value of a container here, which `wrap` makes.
    fn inner(&self, wrap: fn(Value) -> Value, prefix: String, suffix: String) -> Self {
        let outer = self.clone();
        Self { write: Rc::new(move |value| outer.text(wrap(value))), prefix, suffix }
    }
}

/// The style, as a structural tag holds it.
pub(super) fn learn(root: &Frame<'_>) -> Option<Value> {
    let mut positions = vec![Vec::new(); 4];
    let argument = container(root, members, ARGUMENT, &mut positions[0]);
    if let Some(argument) = argument {
        let [item, member] = values(&argument, &mut positions[ARGUMENT]);
        // One kind of container may be JSON as an argument, and not so inside the other kind.
        let in_item = item.as_ref().and_then(|item| values(item, &mut positions[ITEM])[1].take());
        let in_member = member.or(in_item).and_then(|member| values(&member, &mut positions[MEMBER])[0].take());
        in_member.filter(|_| item.is_none()).inspect(|item| drop(values(item, &mut positions[ITEM])));

        let list = positions[0].last()?;
        let (separator, after) =
            (list["separator"].as_str()?.to_owned(), format!("{}{}", list["after"].as_str()?, root.suffix));
        positions[ARGUMENT].iter_mut().for_each(|form| let_hold_its_quote(form, [&separator, &after]));
    }
    (!positions[0].is_empty()).then(|| json!(positions))
}

/// Some templates put a string in quotes and escape nothing. In `f(a='it's', b='so')` only `', ` and `')` end one.
fn let_hold_its_quote(form: &mut Value, following: [&str; 2]) {
    let Some(quote @ ("'" | "\"")) = form["after"].as_str() else { return };
    let [separator, after] = following;
    if let Some(bracket) = after.get(..1).filter(|_| form["is"] == "text" && form["escapes"] == json!({})) {
        form["ends"] = json!([format!("{quote}{separator}"), format!("{quote}{bracket}")]);
    }
}

/// Adds the forms of every type. Returns the places of an item and of a member, unless those are JSON.
fn values<'a>(frame: &Frame<'a>, forms: &mut Vec<Value>) -> [Option<Frame<'a>>; 2] {
    let number = frame.text(NUMBER.into());
    let around_number = number.as_ref().and_then(|text| text.split_once(&NUMBER.to_string()));
    around_number.inspect(|&around| add_json(forms, around, "number"));
    let fraction = frame.text(json!(f64::from(NUMBER) + 0.5));
    let around_fraction = fraction.as_ref().and_then(|text| text.split_once(&format!("{NUMBER}.5")));
    around_fraction.filter(|_| around_fraction != around_number).inspect(|&around| add_json(forms, around, "number"));
    for word in [Value::Bool(true), Value::Bool(false), Value::Null] {
        // Some templates write nothing at all for null, which could not be told from an empty string.
        let is_blank = |text: &String| around_number.is_some_and(|(before, after)| *text == [before, after].concat());
        let text = frame.text(word.clone()).filter(|text| !text.is_empty() && !is_blank(text));
        forms.extend(text.map(|text| json!({"is": word.to_string(), "before": text})));
    }
    let inner = [container(frame, items, ITEM, forms), container(frame, members, MEMBER, forms)];
    strings(frame, forms);
    inner
}

fn add_json(forms: &mut Vec<Value>, (before, after): (&str, &str), kind: &str) {
    let known =
        forms.iter_mut().find(|form| form["is"] == "json" && form["before"] == before && form["after"] == after);
    match known.and_then(|form| form["types"].as_array_mut()) {
        Some(types) => types.push(kind.into()),
        None => forms.push(json!({"is": "json", "before": before, "after": after, "types": [kind]})),
    }
}

/// A template may write a string in several ways, such as in double quotes if it holds a single one.
fn strings(frame: &Frame<'_>, forms: &mut Vec<Value>) {
    let marked = |characters: &[char]| {
        characters.iter().fold(VALUES[0].to_owned(), |text, it| format!("{text}{it}{}", VALUES[0]))
    };
    let (all, mut found) = (marked(&SPECIAL), Vec::<Value>::new());
    let Some(written) = frame.text(all.clone().into()) else { return };
    if let Some(around) = written.split_once(&json!(all).to_string()) {
        return add_json(forms, around, "string");
    }
    let Some(parts) = split::<{ SPECIAL.len() + 2 }>(&written, &[VALUES[0]; SPECIAL.len() + 1]) else { return };
    let is_escaped =
        |(character, spelling): &(&char, &&str)| !spelling.is_empty() && **spelling != character.to_string();
    let escapes = SPECIAL.iter().zip(&parts[1..]).filter(is_escaped);
    let escapes: Map<String, Value> =
        escapes.map(|(character, &spelling)| (character.to_string(), spelling.into())).collect();

    for characters in [&SPECIAL[..], &[], &['\''], &['"']] {
        let Some(text) = frame.text(marked(characters).into()) else { continue };
        let (Some((before, _)), Some((_, after))) = (text.split_once(VALUES[0]), text.rsplit_once(VALUES[0])) else {
            continue;
        };
        if !after.is_empty() && !found.iter().any(|form| form["before"] == before && form["after"] == after) {
            let mut escapes = escapes.clone();
            if characters.len() == 1 && text.contains(&marked(characters)) {
                escapes.remove(&characters[0].to_string());
            }
            found.push(json!({"is": "text", "before": before, "after": after, "escapes": escapes}));
        }
    }
    // A reader takes the first form that fits, and a plain string would take the others' marks for its own text.
    found.sort_by_key(|form| std::cmp::Reverse(form["before"].as_str().map(str::len)));
    forms.append(&mut found);
}

fn items(count: usize) -> Value {
    VALUES[..count].into()
}

fn members(count: usize) -> Value {
    KEYS.into_iter().zip(VALUES).take(count).collect()
}

/// Adds the forms of the containers that `make` gives. Returns the place of their values, unless they are JSON.
fn container<'a>(
    frame: &Frame<'a>,
    make: fn(usize) -> Value,
    position: usize,
    forms: &mut Vec<Value>,
) -> Option<Frame<'a>> {
    let (probe, text) = (make(2), frame.text(make(2))?);
    let kind = if probe.is_array() { "array" } else { "object" };
    if let Some(around) = find_json(&text, &probe) {
        add_json(forms, around, kind);
        return None;
    }
    // A template that prints Python's spelling has most often just forgotten `tojson`, and its model writes either.
    text.split_once(&python(&probe)).inspect(|&around| add_json(forms, around, kind));

    let (mut form, inner) = if probe.is_array() { listed_items(frame, &text)? } else { listed_members(frame, &text)? };
    form["values"] = position.into();
    form["empty"] = frame.text(make(0)).filter(|text| position == ARGUMENT || !text.is_empty()).into();
    forms.push(form);
    Some(inner)
}

/// What ends a string, given the texts after one that another follows and after the last.
fn end_of_string<'t>(between: &'t str, last: &str) -> &'t str {
    head(shared_prefix(between, last), 0)
}

fn listed_items<'a>(frame: &Frame<'a>, text: &str) -> Option<(Value, Frame<'a>)> {
    let [first, between, last] = split(text, &VALUES)?;
    let end = end_of_string(between, last).len();
    let beginning = shared_suffix(first, &between[end..]).len();
    let (before, separator) = (&first[..first.len() - beginning], &between[end..between.len() - beginning]);
    let form = json!({"is": "items", "before": before, "separator": separator, "after": last[end..]});
    Some((form, frame.inner(|value| json!([value]), before.to_owned(), last[end..].to_owned())))
}

fn listed_members<'a>(frame: &Frame<'a>, text: &str) -> Option<(Value, Frame<'a>)> {
    let [before, _, between, _, last] = split(text, &[KEYS[0], VALUES[0], KEYS[1], VALUES[1]])?;
    let repeated = between.split_once(KEYS[0]).zip(last.split_once(KEYS[1]));
    let end = end_of_string(between, last).len();
    let (separator, after) = repeated.map_or((&between[end..], &last[end..]), |(between, last)| (between.1, last.1));
    let mut form = json!({"is": "members", "before": before, "separator": separator, "after": after, "repeats_key": repeated.is_some()});
    if before.ends_with("{'") {
        (form["quoted"], form["escapes"]) = (true.into(), json!({"\\": "\\\\", "'": "\\'"}));
    }
    let suffix = [if repeated.is_some() { KEYS[0] } else { "" }, after].concat();
    Some((form, frame.inner(|value| json!({KEYS[0]: value}), [before, KEYS[0]].concat(), suffix)))
}

/// The texts before and after `container`, where `text` holds it as JSON with any whitespace.
fn find_json<'t>(text: &'t str, container: &Value) -> Option<(&'t str, &'t str)> {
    let (first_mark, bracket) = if container.is_array() { (VALUES[0], '[') } else { (KEYS[0], '{') };
    let start = text[..text.find(first_mark)?].rfind(bracket)?;
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    (values.next()?.ok()? == *container).then(|| (&text[..start], &text[start + values.byte_offset()..]))
}

/// Python's spelling of a container of marks.
fn python(container: &Value) -> String {
    container.to_string().replace('"', "'").replace(',', ", ").replace(':', ": ")
}
