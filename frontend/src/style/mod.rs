//! Ways to write a JSON value other than as JSON, such as a tag for each argument. A style is data: the schema's
//! lowering writes by it, and the reader of replies reads by it.
//!
//! For `<p=city>Rome</p><p=days>3</p>`, the root has one form: members, with `<p=` before them and between them. Their
//! values have two forms, both between `>` and `</p>`: plain text for a string, and JSON for all else.

mod named;
mod read;

pub use self::named::NAMES;

/// Characters, each with the text that stands for it.
pub type Escapes = Vec<(char, String)>;

/// How values are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Style {
    /// The forms that a value may take at each kind of position. The first position is the root.
    pub positions: Vec<Vec<Form>>,
}

/// One way to write values of some types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// The text before the body.
    pub before: String,
    /// The value.
    pub body: Body,
    /// The text after the body.
    pub after: String,
}

/// What a [`Form`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    /// A string as its own characters. It ends at the form's [`stop`](Form::stop), and so cannot hold it.
    Text {
        /// The characters that are written otherwise.
        escapes: Escapes,
        /// If there are any, the string may hold its stop, and only these end it. Each begins with the stop.
        ends: Vec<String>,
        /// Whitespace may surround a string that the schema constrains.
        is_padded: bool,
    },
    /// A value of one of these types, as JSON.
    Json(Vec<Type>),
    /// `true`, `false` or, without a value, `null`, which the form's texts spell.
    Word(Option<bool>),
    /// An array.
    Items(List),
    /// An object.
    Members(List, Keys),
}

/// A type of JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each name is the documentation")]
pub enum Type {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// The items or the members of a container.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct List {
    /// The text between two of them.
    pub separator: String,
    /// The whole text of a container without any, in place of the form's own.
    pub empty: Option<String>,
    /// The position of the values.
    pub values: usize,
}

/// A member is its key, its value, the key again if it `repeats`, and `closing`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Keys {
    /// The characters that are written otherwise.
    pub escapes: Escapes,
    /// A key that the schema does not declare may be any text, and not only an identifier.
    pub is_quoted: bool,
    /// The key comes again after the value, so only declared keys can be enforced.
    pub repeats: bool,
    /// The text that ends a member.
    pub closing: String,
}

impl Form {
    /// What a string in this form cannot hold: the text that ends it, unless escapes keep that out, and each character
    /// that begins an escape and has none itself.
    pub fn stops(&self) -> Vec<&str> {
        let Body::Text { escapes, ends, .. } = &self.body else { return Vec::new() };
        let is_escaped = |text: &&str| text.starts_with(|first| escapes.iter().any(|escape| escape.0 == first));
        let openers = escapes.iter().filter_map(|(_, spelling)| spelling.get(..1));
        openers
            .chain(ends.is_empty().then(|| self.stop()))
            .chain(ends.iter().map(String::as_str))
            .filter(|text| !is_escaped(text))
            .collect()
    }

    /// The beginning of `after`, up to the end of its first marker.
    pub fn stop(&self) -> &str {
        crate::marked::head(&self.after, 0)
    }
}
