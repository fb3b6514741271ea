//! Asks a type's own `Deserialize` which strings it takes where its schema takes any.
//!
//! schemars writes `SocketAddr` as a plain string, and forgets the type of a map's keys. A **site** is such a string
//! or key. A **probe** is a small document of the whole type with a chosen text at one site: `{"stock": {"256": 1}}`
//! is refused where `{"stock": {"255": 1}}` is taken, so those keys are bytes. Only whole documents show what serde does
//! inside flattened fields and tagged enums.

use std::collections::HashSet;

use maskwright_frontend::json::pointer::step_for;
use serde_json::{Map, Value, json};

use super::spelling::{self, Spelling};
use super::witness::{has_type, list, merge, target, witness};

/// Reads a JSON text as the type.
type Read = fn(&str) -> serde_json::Result<()>;

/// A text that only a type of free text takes.
const FREE_TEXT: &str = "some text";
/// What schemars writes for integer keys.
const INTEGER_KEYS: [&str; 2] = [r"^\d+$", r"^-?\d+$"];
/// serde_json reads no deeper.
const MOST_DEPTH: usize = 128;

pub(super) fn narrow(root: &mut Value, read: Read) {
    let mut search = Search { root, seen: HashSet::new(), path: Vec::new(), sites: Vec::new() };
    search.visit(search.root, String::new(), false);
    // What is learnt of one site mends the documents that probe its neighbours, so those that failed are tried again.
    let mut unknown = search.sites;
    loop {
        let before = unknown.len();
        unknown.retain(|site| Probe { root, site, read }.find().map(|finding| record(finding, site, root)).is_none());
        if unknown.len() == before {
            return;
        }
    }
}

fn record(finding: Finding, site: &Site, root: &mut Value) {
    let Some(Value::Object(schema)) = root.pointer_mut(&site.pointer) else { return };
    match finding {
        Finding::FreeText => {}
        Finding::NoKey => _ = schema.insert("maxProperties".into(), 0.into()),
        Finding::Spelled(spelling) if site.value_schema.is_none() => spelling.apply(schema),
        Finding::Spelled(spelling) => {
            if let Value::Object(keys) = schema.entry("propertyNames").or_insert_with(|| json!({})) {
                spelling.apply(keys);
            }
        }
    }
}

/// How a schema holds the next one on the way to a site.
#[derive(Clone)]
enum Link {
    Member(String),
    /// The value under any key of a map.
    Entry,
    Item(usize),
    /// Both describe one value, as with `$ref` and `oneOf`.
    Same,
}

struct Site {
    pointer: String,
    /// The pointers of the schemas from the root on.
    path: Vec<(String, Link)>,
    /// The pointer of a map's values, if the site is its keys.
    value_schema: Option<String>,
    is_in_enum: bool,
}

struct Search<'a> {
    root: &'a Value,
    /// serde buffers what lies inside most enums, and then takes less. So a definition is visited outside and inside.
    seen: HashSet<(String, bool)>,
    path: Vec<(String, Link)>,
    sites: Vec<Site>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, schema: &'a Value, pointer: String, is_in_enum: bool) {
        if self.path.len() > MOST_DEPTH || !self.seen.insert((pointer.clone(), is_in_enum)) {
            return;
        }
        let is_open = ["const", "enum", "format", "pattern", "anyOf", "maxLength"].iter().all(|k| schema[k].is_null());
        if has_type(schema, "string") && is_open {
            self.sites.push(Site { pointer: pointer.clone(), path: self.path.clone(), value_schema: None, is_in_enum });
        }

        let mut children = Vec::from_iter(target(self.root, schema).map(|(_, target)| (target, Link::Same, false)));
        let is_definition =
            pointer.is_empty() || pointer.strip_prefix("/$defs/").is_some_and(|name| !name.contains('/'));
        for keyword in ["allOf", "anyOf", "oneOf", "prefixItems"] {
            let is_option = !is_definition && matches!(list(schema, keyword), [_, none] if none["type"] == "null");
            for index in 0..list(schema, keyword).len() {
                let link = if keyword == "prefixItems" { Link::Item(index) } else { Link::Same };
                let is_variant = matches!(keyword, "anyOf" | "oneOf") && !is_option;
                children.push((format!("{pointer}/{keyword}/{index}"), link, is_variant));
            }
        }
        children.push((format!("{pointer}/items"), Link::Item(list(schema, "prefixItems").len()), false));
        for name in schema["properties"].as_object().into_iter().flat_map(Map::keys) {
            children.push((format!("{pointer}/properties/{}", step_for(name)), Link::Member(name.clone()), false));
        }
        if let Some(values) = map_values(schema) {
            let values = format!("{pointer}/{values}");
            if schema["properties"].is_null() {
                let (path, value_schema) = (self.path.clone(), Some(values.clone()));
                self.sites.push(Site { pointer: pointer.clone(), path, value_schema, is_in_enum });
            }
            children.push((values, Link::Entry, false));
        }

        for (child, link, is_variant) in children {
            let Some(inner) = self.root.pointer(&child) else { continue };
            self.path.push((pointer.clone(), link));
            self.visit(inner, child, is_in_enum || is_variant);
            self.path.pop();
        }
    }
}

/// Where the schema of its values lies in a map whose keys schemars could not describe.
fn map_values(schema: &Value) -> Option<String> {
    match INTEGER_KEYS.iter().find(|keys| schema["patternProperties"].get(keys).is_some()) {
        Some(keys) => Some(format!("patternProperties/{keys}")),
        None => {
            schema.get("additionalProperties").filter(|values| **values != false).map(|_| "additionalProperties".into())
        }
    }
}

enum Finding {
    FreeText,
    Spelled(Spelling),
    /// serde reads no integer key of a buffered map.
    NoKey,
}

struct Probe<'a> {
    root: &'a Value,
    site: &'a Site,
    read: Read,
}

impl Probe<'_> {
    /// `None` if the site takes texts of a kind that is not known here.
    fn find(&self) -> Option<Finding> {
        if self.outcome(FREE_TEXT, true).is_ok() {
            return Some(Finding::FreeText);
        }
        // A whole document is the surer test, but the values made up beside the site may be refused themselves.
        let spelling = [true, false].into_iter().find_map(|is_whole| {
            let refusal = self.outcome(FREE_TEXT, is_whole).err()?.to_string();
            recognize(&refusal, |text| self.outcome(text, is_whole).is_ok())
        });
        spelling.map(Finding::Spelled).or_else(|| self.has_buffered_integer_keys().then_some(Finding::NoKey))
    }

    fn has_buffered_integer_keys(&self) -> bool {
        let patterns = &self.at(&self.site.pointer)["patternProperties"];
        let is_telling = |refusal: String| {
            refusal.starts_with(r#"invalid type: string "1""#) || self.site.is_in_enum && refusal.contains("untagged")
        };
        INTEGER_KEYS.iter().any(|keys| patterns.get(keys).is_some())
            && self.outcome("1", true).is_err_and(|refusal| is_telling(refusal.to_string()))
    }

    fn at(&self, pointer: &str) -> &Value {
        self.root.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// How the type reads `text` at the site. Unless the document `is_whole`, it has only what leads to the site, and
    /// what serde then misses after the site does not count.
    fn outcome(&self, text: &str, is_whole: bool) -> serde_json::Result<()> {
        let mut value = match &self.site.value_schema {
            None => text.into(),
            Some(values) => json!({text: witness(self.root, self.at(values))}),
        };
        for (pointer, link) in self.site.path.iter().rev() {
            value = self.wrap(value, self.at(pointer), link, is_whole);
        }
        (self.read)(&value.to_string()).or_else(|error| {
            let is_after_site = ["missing field", "invalid length"].iter().any(|s| error.to_string().starts_with(s));
            if is_after_site && !is_whole { Ok(()) } else { Err(error) }
        })
    }

    /// A value of `schema` that holds `inner`, as early in its text as can be.
    fn wrap(&self, inner: Value, schema: &Value, link: &Link, is_whole: bool) -> Value {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let tags = Value::from_iter(properties.filter_map(|(name, tag)| Some((name, tag.get("const")?.clone()))));
        let spine = match link {
            Link::Member(name) => merge(tags, json!({name: inner})),
            Link::Entry => merge(tags, json!({schema["propertyNames"]["examples"][0].as_str().unwrap_or("1"): inner})),
            Link::Same if inner.is_object() => merge(tags, inner),
            Link::Same => return inner,
            &Link::Item(index) => {
                let before = list(schema, "prefixItems")[..index].iter().map(|item| witness(self.root, item));
                before.chain([inner]).collect()
            }
        };
        if !is_whole {
            return spine;
        }
        // The way to the site has chosen its variant.
        let mut own = schema.clone();
        if let (Link::Same, Some(keywords)) = (link, own.as_object_mut()) {
            keywords.retain(|keyword, _| !matches!(&**keyword, "anyOf" | "oneOf"));
        }
        merge(spine, witness(self.root, &own))
    }
}

/// The spelling of the texts that a site `takes`, given its `refusal` of free text.
fn recognize(refusal: &str, takes: impl Fn(&str) -> bool) -> Option<Spelling> {
    if let Some(expected) = refusal.strip_prefix(&format!("unknown variant `{FREE_TEXT}`")) {
        let variants: Vec<&str> = expected.split('`').skip(1).step_by(2).filter(|name| takes(name)).collect();
        return (!variants.is_empty()).then(|| Spelling::listed(&variants));
    }
    if takes("1") && takes("127") && !takes("1x") && !takes("1.5") {
        let largest = |sign: &str, bounds: &[u128]| bounds.iter().copied().rfind(|n| takes(&format!("{sign}{n}")));
        let above = [7, 8, 15, 16, 31, 32, 63, 64, 127, 128].map(|bits| u128::MAX >> (128 - bits));
        let below = [7, 15, 31, 63, 127].map(|bits| 1 << bits);
        return Some(spelling::integers(largest("-", &below).unwrap_or(0), takes("0"), largest("", &above)?));
    }
    let known = spelling::recognizable().into_iter();
    let taken = known.filter(|(spelling, near_miss)| takes(&spelling.example) && !takes(near_miss));
    let taken: Vec<Spelling> = taken.map(|(spelling, _)| spelling).collect();
    (!taken.is_empty()).then(|| Spelling::any_of(taken))
}
