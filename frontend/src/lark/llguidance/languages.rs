//! The set of texts that a terminal stands for, as nodes of a regex tree.
//!
//! The dialect has no lookaround, so those nodes are free for its two operators: a negative lookahead is `~body`, and a
//! positive one is the `&` of its body's alternatives. Only `terms.rs` reads them.

use foldhash::HashMap;
use maskwright_ir::Budget;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value};

use crate::lark::read::definitions::Definitions;
use crate::lark::read::literal::Pattern;
use crate::lark::read::syntax::{Expression, Id, is_terminal};
use crate::regex::{Flags, Node, NodeId, Tree};
use crate::text::CharSet;
use crate::{Diagnostic, Kind};

/// A regex is converted by recursion.
const MAX_REGEX_DEPTH: u32 = 100;

pub(super) struct Languages<'a> {
    pub definitions: &'a Definitions,
    budget: &'a Budget,
    known: HashMap<Id, NodeId>,
}

impl<'a> Languages<'a> {
    pub fn new(definitions: &'a Definitions, budget: &'a Budget) -> Self {
        Self { definitions, budget, known: HashMap::default() }
    }

    pub fn of(&mut self, root: Id, tree: &mut Tree) -> Result<NodeId, Diagnostic> {
        let syntax = &self.definitions.syntax;
        for id in syntax.inside_out(root, &self.known, |id| self.parts(id).unwrap_or_default())? {
            self.budget.spend(60)?;
            let parts = self.parts(id)?.iter().map(|part| self.known[part]).collect();
            let node = self.join(id, parts, tree).map_err(|error| syntax.place(error, syntax.span(id)))?;
            self.known.insert(id, node);
        }
        Ok(self.known[&root])
    }

    fn parts(&self, id: Id) -> Result<Vec<Id>, Diagnostic> {
        let Definitions { syntax, names, bindings, .. } = self.definitions;
        Ok(match &syntax[id] {
            Expression::Name(name) if is_terminal(name) => {
                let body = bindings.get(&id).copied().or(names.get(name).map(|definition| definition.body()));
                vec![body.ok_or_else(|| self.definitions.undefined(name, id))?]
            }
            Expression::Lexeme { max_tokens: Some(0), .. } => Vec::new(),
            &Expression::Lexeme { body, suffix, .. } => [body].into_iter().chain(suffix).collect(),
            _ => syntax.parts(id).to_vec(),
        })
    }

    fn join(&self, id: Id, parts: Vec<NodeId>, tree: &mut Tree) -> Result<NodeId, Diagnostic> {
        let node = match &self.definitions.syntax[id] {
            Expression::Literal(pattern) => return literal(pattern, tree, self.budget),
            Expression::Substring(json) => return substrings(json, tree, self.budget),
            Expression::Choice(_) => Node::Alternate(parts),
            Expression::Sequence(_) | Expression::Lexeme { .. } => Node::Concat(parts),
            Expression::Name(name) if is_terminal(name) => Node::Concat(parts),
            &Expression::Repeat { min, max, .. } => Node::Repeat { body: parts[0], min, max, greedy: true },
            Expression::Complement(_) => Node::Look { behind: false, negated: true, body: parts[0] },
            Expression::Intersection(_) => {
                Node::Look { behind: false, negated: false, body: tree.push(Node::Alternate(parts)) }
            }
            _ => {
                let message =
                    "only strings, regexes and terminals can be part of a terminal, or of a rule with attributes";
                return Err(Diagnostic::new(Kind::Invalid, message).with_help("use it in a plain rule"));
            }
        };
        Ok(tree.push(node))
    }
}

/// A string, or a regex in the syntax of Rust's `regex` crate.
pub(super) fn literal(pattern: &Pattern, tree: &mut Tree, budget: &Budget) -> Result<NodeId, Diagnostic> {
    budget.spend(50 * pattern.value.len())?;
    if !pattern.is_regex && pattern.flags.is_empty() {
        return Ok(tree.literal(&pattern.value, Flags::default()));
    }
    let flags: String = pattern.flags.iter().flat_map(|&flag| ['(', '?', flag, ')']).collect();
    let text = if pattern.is_regex { pattern.value.clone() } else { regex_syntax::escape(&pattern.value) };
    // Each named class is looked up, and may be folded for case.
    budget
        .spend(20_000 * [r"\p", r"\P", r"\w", r"\W"].iter().map(|class| text.matches(class).count()).sum::<usize>())?;
    let parsed = regex_syntax::ParserBuilder::new().nest_limit(MAX_REGEX_DEPTH).build().parse(&(flags + &text));
    let hir = parsed.map_err(|error| {
        let cause = error.to_string();
        let cause = cause.rsplit("error: ").next().unwrap_or_default();
        Diagnostic::new(Kind::Invalid, format!("this regex is malformed: {cause}"))
    })?;
    // Anchors at the edges always hold, since a terminal matches as a whole.
    let mut parts = if let HirKind::Concat(parts) = hir.kind() { &parts[..] } else { std::slice::from_ref(&hir) };
    let is_anchor = |part: &Hir, anchor| *part.kind() == HirKind::Look(anchor);
    parts = &parts[parts.iter().take_while(|part| is_anchor(part, regex_syntax::hir::Look::Start)).count()..];
    parts =
        &parts[..parts.len() - parts.iter().rev().take_while(|it| is_anchor(it, regex_syntax::hir::Look::End)).count()];
    let parts = parts.iter().map(|part| convert(part, tree)).collect::<Result<_, _>>()?;
    Ok(tree.push(Node::Concat(parts)))
}

fn convert(hir: &Hir, tree: &mut Tree) -> Result<NodeId, Diagnostic> {
    let mut all = |parts: &[Hir]| parts.iter().map(|part| convert(part, tree)).collect::<Result<Vec<_>, _>>();
    let node = match hir.kind() {
        HirKind::Empty => Node::Empty,
        HirKind::Concat(parts) => Node::Concat(all(parts)?),
        HirKind::Alternation(parts) => Node::Alternate(all(parts)?),
        HirKind::Capture(group) => return convert(&group.sub, tree),
        HirKind::Repetition(repeat) => {
            Node::Repeat { body: convert(&repeat.sub, tree)?, min: repeat.min, max: repeat.max, greedy: true }
        }
        HirKind::Literal(bytes) => return Ok(tree.literal(&String::from_utf8_lossy(&bytes.0), Flags::default())),
        HirKind::Class(class) => {
            let ranges = match class {
                Class::Unicode(class) => class.iter().map(|it| (it.start().into(), it.end().into())).collect(),
                Class::Bytes(class) => class.iter().map(|it| (it.start().into(), it.end().into())).collect(),
            };
            return Ok(tree.class(CharSet::from_ranges(ranges)));
        }
        HirKind::Look(_) => {
            return Err(Diagnostic::new(
                Kind::Unsupported,
                "llguidance's regexes have no anchors and no word boundaries",
            ));
        }
    };
    Ok(tree.push(node))
}

/// Any run of the chunks that the JSON of a `%regex` gives.
fn substrings(json: &str, tree: &mut Tree, budget: &Budget) -> Result<NodeId, Diagnostic> {
    budget.spend(100 * json.len())?;
    let malformed = || {
        let help = "give a string as `substring_words` or `substring_chars`, or a list of them as `substring_chunks`";
        Diagnostic::new(Kind::Invalid, "`%regex` needs an object with one key").with_help(help)
    };
    let object: Map<String, Value> = serde_json::from_str(json).map_err(|_| malformed())?;
    let kind = |character: &char| (character.is_whitespace(), character.is_alphanumeric() || *character == '_');
    let chunks: Vec<String> =
        match object.iter().next().filter(|_| object.len() == 1).map(|(key, it)| (key.as_str(), it)) {
            Some(("substring_chars", Value::String(text))) => text.chars().map(String::from).collect(),
            Some(("substring_words", Value::String(text))) => {
                text.chars().collect::<Vec<_>>().chunk_by(|a, b| kind(a) == kind(b)).map(String::from_iter).collect()
            }
            Some(("substring_chunks", chunks)) => serde_json::from_value(chunks.clone()).map_err(|_| malformed())?,
            _ => return Err(malformed()),
        };
    // Each start is its chunk and, optionally, the next start.
    let mut starts = vec![tree.push(Node::Empty)];
    for chunk in chunks.iter().rev().filter(|chunk| !chunk.is_empty()) {
        let parts = vec![tree.literal(chunk, Flags::default()), tree.repeat(starts[starts.len() - 1], 0, Some(1))];
        starts.push(tree.push(Node::Concat(parts)));
    }
    Ok(tree.push(Node::Alternate(starts)))
}
