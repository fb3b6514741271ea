//! What `$schema` names: a draft, and for a metaschema of the user's, the vocabularies that it turns on.

use maskwright_ir::Budget;

use super::metaschema;
use super::shelf::{NOWHERE, Shelf, join};
use crate::json::{Json, Value};
use crate::json_schema::Draft;
use crate::json_schema::table::{Keyword, Part};
use crate::{Diagnostic, Kind};

/// How many metaschemas may lie between a schema and a draft.
const LONGEST_CHAIN: usize = 8;
/// Names for whichever draft is the latest, or for 2020-12 with annotations added.
const LATEST: [&str; 3] = ["json-schema.org/schema", "spec.openapis.org/oas/3.1/", "spec.openapis.org/oas/3.2/"];

/// Which keywords count in a schema, and what they mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SchemaDialect {
    /// `None` is 2020-12 with the older spellings understood.
    pub draft: Option<Draft>,
    /// One bit for each [`Part`] that `$vocabulary` lists.
    parts: Option<u8>,
    /// Whether `format` asserts, whatever the options say.
    pub asserts_formats: bool,
}

impl SchemaDialect {
    /// Whether the vocabulary of `keyword` is in use.
    pub fn has_vocabulary_of(self, keyword: Keyword) -> bool {
        let is_always_on = matches!(keyword.part(), Part::Core | Part::Extension);
        self.parts.is_none_or(|parts| is_always_on || parts >> keyword.part() as u8 & 1 != 0)
    }

    /// The dialect that `uri` names. One whose keywords may be unknown to us is refused.
    pub(super) fn named(uri: &str, shelf: &Shelf<'_>, budget: &Budget) -> Result<Self, Diagnostic> {
        let (mut dialect, mut next) = (Self::default(), uri.to_owned());
        for depth in 0..LONGEST_CHAIN {
            let address = next.split_once("://").map_or("", |(_, address)| address);
            if let Some(draft) = metaschema::draft(&next) {
                return Ok(Self { draft: Some(draft), ..dialect });
            } else if next.is_empty() || LATEST.iter().any(|latest| address.starts_with(latest)) {
                return Ok(dialect);
            }
            let text = join(&NOWHERE, &next).filter(|_| !is_obsolete(&next)).map(|uri| shelf.text(&uri));
            let Some(Ok(text)) = text else { break };
            let mut json = Json::default();
            let root = json.read(&text, budget).map_err(|error| match error.kind {
                Kind::Limit(_) => error,
                _ => Diagnostic::new(Kind::Invalid, format!("in the metaschema {next:?}, {}", error.message)),
            })?;
            // A metaschema does not inherit `$vocabulary`.
            if let Some(vocabularies) = json.value(root).get("$vocabulary").filter(|_| depth == 0) {
                dialect.choose(vocabularies)?;
            }
            match json.value(root).get("$schema").and_then(Value::as_str) {
                Some(above) if dialect.draft.is_none() => next = above.to_owned(),
                _ => return Ok(dialect),
            }
        }
        Err(unknown(&next))
    }

    fn choose(&mut self, vocabularies: Value<'_>) -> Result<(), Diagnostic> {
        let mut parts = 0;
        for (uri, is_required) in vocabularies.members() {
            match metaschema::vocabulary(uri) {
                Some((draft, known)) => {
                    self.draft = Some(draft);
                    self.asserts_formats |= uri.ends_with("/format-assertion");
                    parts = known.into_iter().fold(parts, |parts, part| parts | 1 << part as u8);
                }
                None if is_required.as_bool() == Some(false) || uri.starts_with("https://spec.openapis.org/") => {}
                None => {
                    let message =
                        format!("this metaschema requires the vocabulary {uri:?}, whose keywords are unknown");
                    let help = "mark it `false` in `$vocabulary` if its keywords may be ignored";
                    return Err(Diagnostic::new(Kind::Unsupported, message).with_help(help));
                }
            }
        }
        self.parts = Some(parts);
        Ok(())
    }
}

/// Whether `uri` names a draft before the fourth. Those have keywords that later ones lack, such as `divisibleBy`.
pub(super) fn is_obsolete(uri: &str) -> bool {
    uri.split_once("json-schema.org/draft-0").is_some_and(|(_, number)| number.starts_with(['0', '1', '2', '3']))
}

fn unknown(uri: &str) -> Diagnostic {
    let message = format!("`$schema` names the dialect {uri:?}, whose keywords would not all be enforced");
    let help =
        "name draft 4, 6, 7, 2019-09 or 2020-12 there or in the option `draft`, or pass the metaschema in `documents`";
    Diagnostic::new(Kind::Unsupported, message).with_help(help)
}
