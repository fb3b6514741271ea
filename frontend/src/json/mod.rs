//! JSON documents in one flat arena, with byte spans and the exact text of numbers. Nothing here recurses.

mod compact;
pub mod fields;
pub mod pointer;
mod read;

use std::ops::Range;

pub use self::compact::{compact_json, string_length};

/// A value in a [`Json`] arena. Ids rise in document order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The position in a side table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tag {
    Null,
    False,
    True,
    Number,
    String,
    Array,
    Object,
}

/// A member of an object is two nodes: its key, then its value.
#[derive(Clone, Copy, Debug)]
struct Node {
    tag: Tag,
    /// The array or object around it. A root is its own parent.
    parent: u32,
    /// The first node after its last descendant.
    end: u32,
    /// How many items or members its parent had begun when it was read.
    ordinal: u32,
    /// Its bytes in its document.
    span: [u32; 2],
    /// The range of a string or number in [`Json::text`]. A container's second entry counts its children.
    content: [u32; 2],
}

/// Any number of JSON documents.
#[derive(Clone, Debug, Default)]
pub struct Json {
    nodes: Vec<Node>,
    /// The sources, each followed by its strings that had escapes.
    text: String,
    /// The root of each document, and where its source begins in `text`.
    documents: Vec<(NodeId, usize)>,
}

impl Json {
    /// The value `id`.
    #[inline]
    pub fn value(&self, id: NodeId) -> Value<'_> {
        Value { json: self, id }
    }
}

/// What a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number, as it was written.
    Number(&'a str),
    /// A string, with its escapes resolved.
    String(&'a str),
    /// See [`Value::items`].
    Array,
    /// See [`Value::members`].
    Object,
}

/// A value together with its arena.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    json: &'a Json,
    id: NodeId,
}

impl<'a> Value<'a> {
    #[inline]
    fn node(self) -> &'a Node {
        &self.json.nodes[self.id.index()]
    }

    #[inline]
    fn text(self) -> &'a str {
        let [begin, end] = self.node().content;
        &self.json.text[begin as usize..end as usize]
    }

    #[inline]
    fn children(self, tag: Tag) -> impl Iterator<Item = Value<'a>> + Clone + use<'a> {
        let (mut next, end) = (self.id.0 + 1, if self.node().tag == tag { self.node().end } else { 0 });
        std::iter::from_fn(move || {
            let child = self.json.value(NodeId((next < end).then_some(next)?));
            next = child.node().end;
            Some(child)
        })
    }

    /// Its id in the arena.
    #[inline]
    pub fn id(self) -> NodeId {
        self.id
    }

    /// What it is.
    #[inline]
    pub fn view(self) -> View<'a> {
        match self.node().tag {
            Tag::Null => View::Null,
            Tag::False => View::Bool(false),
            Tag::True => View::Bool(true),
            Tag::Number => View::Number(self.text()),
            Tag::String => View::String(self.text()),
            Tag::Array => View::Array,
            Tag::Object => View::Object,
        }
    }

    /// What JSON Schema calls its type. A number is never called an integer.
    pub fn type_name(self) -> &'static str {
        match self.node().tag {
            Tag::Null => "null",
            Tag::False | Tag::True => "boolean",
            Tag::Number => "number",
            Tag::String => "string",
            Tag::Array => "array",
            Tag::Object => "object",
        }
    }

    /// The string, if it is one.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        (self.node().tag == Tag::String).then(|| self.text())
    }

    /// The text of the number, if it is one.
    pub fn as_number(self) -> Option<&'a str> {
        (self.node().tag == Tag::Number).then(|| self.text())
    }

    /// The boolean, if it is one.
    pub fn as_bool(self) -> Option<bool> {
        matches!(self.node().tag, Tag::True | Tag::False).then(|| self.node().tag == Tag::True)
    }

    /// Whether it is an array.
    #[inline]
    pub fn is_array(self) -> bool {
        self.node().tag == Tag::Array
    }

    /// Whether it is an object.
    #[inline]
    pub fn is_object(self) -> bool {
        self.node().tag == Tag::Object
    }

    /// How many items or members it has. A scalar has none.
    pub fn count(self) -> usize {
        if self.is_array() || self.is_object() { self.node().content[1] as usize } else { 0 }
    }

    /// The items of an array. Other values have none.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Value<'a>> + Clone + use<'a> {
        self.children(Tag::Array)
    }

    /// The members of an object, in document order. Other values have none.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'a str, Value<'a>)> + Clone + use<'a> {
        let mut children = self.children(Tag::Object);
        std::iter::from_fn(move || Some((children.next()?.text(), children.next()?)))
    }

    /// The member `key` of an object, found by a linear search.
    #[inline]
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.members().find(|member| member.0 == key).map(|member| member.1)
    }

    /// The array or object that holds it.
    pub fn parent(self) -> Option<Value<'a>> {
        (self.node().parent != self.id.0).then(|| self.json.value(NodeId(self.node().parent)))
    }

    /// The string that names it, if it is the value of a member.
    pub fn key(self) -> Option<Value<'a>> {
        self.parent().filter(|parent| parent.is_object()).map(|_| self.json.value(NodeId(self.id.0 - 1)))
    }

    /// Whether `other` is this value or lies inside it.
    pub fn encloses(self, other: NodeId) -> bool {
        (self.id.0..self.node().end).contains(&other.0)
    }

    /// Its bytes in the source of its document.
    pub fn span(self) -> Range<usize> {
        self.node().span[0] as usize..self.node().span[1] as usize
    }

    /// Which document holds it, counted from 0 in the order they were read.
    pub fn document(self) -> usize {
        self.json.documents.partition_point(|document| document.0 <= self.id) - 1
    }

    /// Its text, as it was written.
    pub fn source(self) -> &'a str {
        &self.json.text[self.json.documents[self.document()].1..][self.span()]
    }
}
