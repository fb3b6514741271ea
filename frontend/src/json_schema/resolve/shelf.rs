//! The texts of documents, by URI.

use std::cell::OnceCell;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use url::{ParseError, Url};

use super::metaschema;
use crate::Library;

/// The base of a schema without an absolute `$id`. It lies deep, so that `../` survives being joined to it.
pub static NOWHERE: LazyLock<Url> = LazyLock::new(|| {
    let folders: String = (0..32).map(|depth| format!("{depth}/")).collect();
    Url::parse(&format!("maskwright:/{folders}")).expect("the URI is well formed")
});

/// A library, with its names read as URIs.
pub struct Shelf<'a> {
    library: &'a Library,
    given: OnceCell<HashMap<Url, &'a Arc<str>>>,
}

impl<'a> Shelf<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, given: OnceCell::new() }
    }

    /// A document that was given, a built-in metaschema, or what the resolver finds. `Err` says why there is none.
    pub fn text(&self, uri: &Url) -> Result<Arc<str>, String> {
        let by_uri = |(name, text): (&String, _)| Some((join(&NOWHERE, name)?, text));
        let given = self.given.get_or_init(|| self.library.given.iter().filter_map(by_uri).collect());
        let name = display(uri);
        let known = given.get(uri).map(|&text| text.clone()).or_else(|| metaschema::text(&name).map(Arc::from));
        known.map(Ok).or_else(|| self.library.resolve(&name)).unwrap_or_else(|| Err("it was not given".to_owned()))
    }
}

/// The document that `reference` names from `base`.
pub fn join(base: &Url, reference: &str) -> Option<Url> {
    let mut uri = match base.join(reference) {
        // The npm package has no tables for hosts beyond ASCII. Under an unknown scheme, a host is just a name.
        Err(ParseError::IdnaError) => Url::parse(&format!("maskwright-host:{}", &reference[reference.find('/')?..])),
        joined => joined,
    }
    .ok()?;
    uri.set_fragment(None);
    Some(uri)
}

/// `uri` as the user would write it.
pub fn display(uri: &Url) -> String {
    let relative = (uri.scheme() == NOWHERE.scheme()).then(|| NOWHERE.make_relative(uri)).flatten();
    relative.map_or_else(|| uri.to_string(), |path| percent_decode(&path).into_owned())
}

pub fn percent_decode(text: &str) -> std::borrow::Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy()
}
