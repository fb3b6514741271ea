//! Parsed patterns, in an arena so that no depth of nesting needs recursion.

use foldhash::HashMap;
use maskwright_ir::Interner;

use super::char_set::CharSet;
use super::{Dialect, Flags, unicode};

/// A node of a [`Tree`]. Its children have lower ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

/// A set of characters in a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetId(u32);

impl NodeId {
    /// The position in a side table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl SetId {
    /// The position in [`Tree::sets`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One construct. Groups leave no trace, and `\b` and the line anchors are written as lookaround.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The empty text.
    Empty,
    /// One character of a set.
    Class(SetId),
    /// Each in turn.
    Concat(Vec<NodeId>),
    /// One of these, the earlier preferred.
    Alternate(Vec<NodeId>),
    /// `body{min,max}`.
    Repeat {
        /// What is repeated.
        body: NodeId,
        /// The fewest times.
        min: u32,
        /// The most times, if there is a limit.
        max: Option<u32>,
        /// Whether more times are preferred.
        greedy: bool,
    },
    /// The start of the text.
    Start,
    /// The end of the text.
    End,
    /// Tests the text on one side of this place.
    Look {
        /// Whether `body` ends here, rather than begins.
        behind: bool,
        /// Whether `body` must not match.
        negated: bool,
        /// What is looked for.
        body: NodeId,
    },
}

/// How many characters a node reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    /// The fewest.
    pub min: u64,
    /// The most, or `u64::MAX`.
    pub max: u64,
}

impl Width {
    /// The width, if it is always the same.
    pub fn fixed(self) -> Option<u64> {
        (self.min == self.max && self.max != u64::MAX).then_some(self.min)
    }
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    width: Width,
    has_assertions: bool,
}

/// The nodes of one pattern or several. A node may have many parents.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    entries: Vec<Entry>,
    sets: Interner<CharSet>,
    /// The node that all literals share for a character, with or without its case.
    characters: HashMap<(char, Flags), NodeId>,
}

impl Tree {
    /// Adds a node. A list of one is that one.
    pub fn push(&mut self, node: Node) -> NodeId {
        let widths = |children: &[NodeId], join: fn(Width, Width) -> Width| {
            children.iter().map(|&child| self.width(child)).reduce(join).unwrap_or(Width { min: 0, max: 0 })
        };
        let width = match &node {
            Node::Concat(children) | Node::Alternate(children) if children.len() == 1 => return children[0],
            Node::Empty | Node::Start | Node::End | Node::Look { .. } => Width { min: 0, max: 0 },
            Node::Class(_) => Width { min: 1, max: 1 },
            Node::Concat(children) => {
                widths(children, |a, b| Width { min: a.min.saturating_add(b.min), max: a.max.saturating_add(b.max) })
            }
            Node::Alternate(children) => {
                widths(children, |a, b| Width { min: a.min.min(b.min), max: a.max.max(b.max) })
            }
            &Node::Repeat { body, min, max, .. } => Width {
                min: self.width(body).min.saturating_mul(min.into()),
                max: self.width(body).max.saturating_mul(max.map_or(u64::MAX, u64::from)),
            },
        };
        let has_assertions = matches!(node, Node::Start | Node::End | Node::Look { .. })
            || node.children().iter().any(|&child| self.has_assertions(child));
        self.entries.push(Entry { node, width, has_assertions });
        NodeId(self.entries.len() as u32 - 1)
    }

    /// Adds a node that reads one character of `set`.
    pub fn class(&mut self, set: CharSet) -> NodeId {
        let set = SetId(self.sets.intern(set));
        self.push(Node::Class(set))
    }

    /// Adds a greedy repeat.
    pub fn repeat(&mut self, body: NodeId, min: u32, max: Option<u32>) -> NodeId {
        self.push(Node::Repeat { body, min, max, greedy: true })
    }

    /// Adds a node that reads `text`, with case as Python's `re` sees it.
    pub fn literal(&mut self, text: &str, flags: Flags) -> NodeId {
        let node = |character| {
            self.characters.get(&(character, flags)).copied().unwrap_or_else(|| {
                let node = self.class(unicode::with_case(CharSet::single(character), Dialect::Python, flags));
                *self.characters.entry((character, flags)).or_insert(node)
            })
        };
        let characters = text.chars().map(node).collect();
        self.push(Node::Concat(characters))
    }

    /// Every node, children first.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + use<> {
        (0..self.entries.len() as u32).map(NodeId)
    }

    /// The node `id`.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.entries[id.index()].node
    }

    /// The set `id`.
    pub fn set(&self, id: SetId) -> &CharSet {
        &self.sets()[id.index()]
    }

    /// The distinct sets of all nodes.
    pub fn sets(&self) -> &[CharSet] {
        self.sets.values()
    }

    /// How many characters `id` reads.
    pub fn width(&self, id: NodeId) -> Width {
        self.entries[id.index()].width
    }

    /// Whether `id` holds an anchor or a lookaround.
    pub fn has_assertions(&self, id: NodeId) -> bool {
        self.entries[id.index()].has_assertions
    }
}

impl Node {
    /// The nodes directly below this one.
    pub fn children(&self) -> &[NodeId] {
        match self {
            Node::Concat(children) | Node::Alternate(children) => children,
            Node::Repeat { body, .. } | Node::Look { body, .. } => std::slice::from_ref(body),
            Node::Empty | Node::Class(_) | Node::Start | Node::End => &[],
        }
    }
}
