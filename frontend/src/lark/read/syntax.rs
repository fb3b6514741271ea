//! A grammar as it is written: statements, and an arena of expressions.

use std::ops::{Index, Range};

use foldhash::{HashMap, HashSet};
use maskwright_ir::walk;

use super::literal::Pattern;
use super::parameter::{Guard, Update};
use crate::{Diagnostic, Kind};

/// An expression. The parts of one lie just before it in the arena.
pub(in crate::lark) type Id = usize;

#[derive(Debug)]
pub(in crate::lark) enum Expression {
    /// A body, or what stands in brackets.
    Choice(Vec<Id>),
    Sequence(Vec<Id>),
    /// `suffix` is the repeat in a regex.
    Repeat {
        body: Id,
        min: u32,
        max: Option<u32>,
        suffix: String,
    },
    Literal(Pattern),
    Name(String),
    /// A use of the template that `name` names. Its arguments, with their own, lie between `name` and this expression.
    Template {
        name: Id,
        arguments: usize,
    },
    Json(String),
    Special(String),
    /// The body of a name in `%declare`.
    Declared,

    // The rest is llguidance's.
    /// `a & b`
    Intersection(Vec<Id>),
    /// `~a`
    Complement(Id),
    /// The JSON after `%regex`.
    Substring(String),
    /// The grammar after `%lark`.
    Nested(String),
    /// `name::update`
    Applied(String, Update),
    /// `alternative %if guard`
    Guarded(Id, Guard),
    /// A rule with attributes, which is read as one terminal.
    Lexeme {
        name: String,
        body: Id,
        suffix: Option<Id>,
        /// Whether the suffix is written as a `stop`.
        is_stop: bool,
        is_lazy: bool,
        max_tokens: Option<u32>,
    },
}

/// A place in the grammar or in a file that it imports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::lark) struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Define,
    Override,
    Extend,
}

#[derive(Clone)]
pub(in crate::lark) struct Definition {
    /// Where its name stands.
    pub span: Span,
    /// Those of a template.
    pub parameters: Vec<String>,
    /// Whether it is written `name::_`.
    pub is_parametric: bool,
    pub priority: i128,
    /// It ends with the body.
    pub parts: Range<Id>,
}

impl Definition {
    /// A `Choice`. It also serves as the identity of the definition.
    pub fn body(&self) -> Id {
        self.parts.end - 1
    }
}

pub(super) enum Statement {
    Definition {
        action: Action,
        name: String,
        definition: Definition,
    },
    Ignore {
        parts: Range<Id>,
    },
    /// Each name comes with the name that it gets.
    Import {
        is_relative: bool,
        path: Vec<String>,
        names: Vec<(String, String)>,
        span: Span,
    },
    /// The JSON after `%llguidance`.
    Settings(String, Span),
}

/// The expressions of all files.
#[derive(Default)]
pub(in crate::lark) struct Syntax {
    pub expressions: Vec<(Expression, Span)>,
    /// The alternatives that end in `-> alias`.
    pub aliased: HashSet<Id>,
    /// The path of each file but the grammar itself.
    pub files: Vec<Option<String>>,
    pub is_llguidance: bool,
}

impl Index<Id> for Syntax {
    type Output = Expression;

    fn index(&self, id: Id) -> &Expression {
        &self.expressions[id].0
    }
}

/// Whether `name` is that of a terminal. The name of an imported one begins with its file's, which may be in lower case.
pub(in crate::lark) fn is_terminal(name: &str) -> bool {
    name.bytes().rfind(u8::is_ascii_alphabetic).is_some_and(|letter| letter.is_ascii_uppercase())
}

impl Syntax {
    pub fn span(&self, id: Id) -> &Span {
        &self.expressions[id].1
    }

    /// `id` without the brackets around it.
    pub fn bare(&self, mut id: Id) -> Id {
        while let Expression::Choice(alternatives) = &self[id]
            && let [only] = alternatives[..]
        {
            id = only;
        }
        id
    }

    /// The expressions directly inside a group.
    pub fn parts(&self, id: Id) -> &[Id] {
        match &self[id] {
            Expression::Choice(parts) | Expression::Sequence(parts) | Expression::Intersection(parts) => parts,
            Expression::Repeat { body, .. } | Expression::Complement(body) | Expression::Guarded(body, _) => {
                std::slice::from_ref(body)
            }
            _ => &[],
        }
    }

    /// The expressions of the terminal `root` that are not `known`, each after its `parts`.
    pub fn inside_out<T, P: AsRef<[Id]>>(
        &self,
        root: Id,
        known: &HashMap<Id, T>,
        parts: impl Fn(Id) -> P,
    ) -> Result<Vec<Id>, Diagnostic> {
        let unknown = |id: u32| {
            let parts = parts(id as Id);
            Vec::from_iter(parts.as_ref().iter().filter(|part| !known.contains_key(part)).map(|&it| it as u32))
                .into_iter()
        };
        if known.contains_key(&root) {
            return Ok(Vec::new());
        }
        let (order, mut done) = (walk::sparse_post_order(root as u32, unknown), HashSet::default());
        for &id in &order {
            if let Some(again) = unknown(id).find(|part| !done.contains(part)) {
                let error = self.invalid("this terminal contains itself", self.span(again as Id));
                return Err(error.with_help("only rules can be recursive: write its name in lower case"));
            }
            done.insert(id);
        }
        Ok(order.into_iter().map(|id| id as Id).collect())
    }

    /// `diagnostic`, pointing at `span`.
    pub fn place(&self, mut diagnostic: Diagnostic, span: &Span) -> Diagnostic {
        diagnostic.place.document.clone_from(&self.files[span.file]);
        diagnostic.at(span.start..span.end)
    }

    pub fn invalid(&self, message: impl Into<String>, span: &Span) -> Diagnostic {
        self.place(Diagnostic::new(Kind::Invalid, message), span)
    }

    pub fn unsupported(&self, message: impl Into<String>, span: &Span) -> Diagnostic {
        self.place(Diagnostic::new(Kind::Unsupported, message), span)
    }
}
