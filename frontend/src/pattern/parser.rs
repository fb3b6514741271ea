//! The structure of a pattern: groups, alternatives, quantifiers and anchors.

use std::mem;
use std::ops::Range;

use maskwright_ir::Budget;

use super::char_set::CharSet;
use super::{Dialect, Flags, Node, NodeId, Tree, unicode};
use crate::{Diagnostic, Kind};

/// Lookaround is evaluated by recursion, so it has a limit of its own.
const MAX_LOOKAROUND_NESTING: usize = 32;

pub(super) type Parsed<T> = Result<T, Diagnostic>;

impl Tree {
    /// Adds the nodes of `pattern`, and returns their root. The span of an error lies in `pattern`.
    pub fn parse(
        &mut self,
        pattern: &str,
        dialect: Dialect,
        flags: Flags,
        budget: &Budget,
    ) -> Result<NodeId, Diagnostic> {
        budget.check_source(pattern.len())?;
        Parser::new(self, pattern, dialect, flags, budget).run()
    }
}

/// Where `pattern` has `*`, `+` or `{n,}`. It is read on past what is refused, as Lark's back-references are here.
pub fn open_repeats(pattern: &str, dialect: Dialect, flags: Flags, budget: &Budget) -> Vec<Range<usize>> {
    let mut tree = Tree::default();
    let mut parser = Parser::new(&mut tree, pattern, dialect, flags, budget);
    while parser.run().is_err_and(|error| !matches!(error.kind, Kind::Limit(_))) {}
    parser.open_repeats
}

/// Whether `text` begins with a call of a group, such as `(?&name)`, `(?R)` or `(?-1)`.
pub(crate) fn is_recursion(text: &str) -> bool {
    let is_number = |rest: &str| rest.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit());
    text.strip_prefix("(?")
        .is_some_and(|rest| ["&", "P>", "R)"].iter().any(|it| rest.starts_with(it)) || is_number(rest))
}

/// What an escape, or a member of a class, stands for.
pub(super) enum Escape {
    /// A code point. A surrogate matches nothing, but may end a range.
    Point(u32),
    /// A set, with the flags applied.
    Set(CharSet),
}

pub(super) struct Parser<'a> {
    pub tree: &'a mut Tree,
    pub pattern: &'a str,
    pub position: usize,
    pub dialect: Dialect,
    /// Whose meaning `\d`, `\w` and `\s` have just now.
    pub names: Dialect,
    pub flags: Flags,
    pub budget: &'a Budget,
    /// The node of `\w`, without and with the ASCII flag, which all word boundaries share.
    word_classes: [Option<NodeId>; 2],
    /// The latest class that [`in_both_readings`](Self::in_both_readings) made, and the one that it was made of.
    narrowed: Option<(NodeId, NodeId)>,
    open_repeats: Vec<Range<usize>>,
}

/// A group whose `)` has not come yet.
#[derive(Default)]
struct Group {
    start: usize,
    /// For a lookaround, whether it looks behind and whether it is negated.
    look: Option<(bool, bool)>,
    /// How many lookarounds it is or lies in.
    look_depth: usize,
    flags_outside: Flags,
    branches: Vec<NodeId>,
    sequence: Vec<NodeId>,
}

impl Group {
    fn end_branch(&mut self, tree: &mut Tree) {
        let sequence = mem::take(&mut self.sequence);
        self.branches.push(tree.push(if sequence.is_empty() { Node::Empty } else { Node::Concat(sequence) }));
    }

    fn close(mut self, tree: &mut Tree) -> NodeId {
        self.end_branch(tree);
        let body = tree.push(Node::Alternate(self.branches));
        self.look.map_or(body, |(behind, negated)| tree.push(Node::Look { behind, negated, body }))
    }
}

impl<'a> Parser<'a> {
    fn new(tree: &'a mut Tree, pattern: &'a str, dialect: Dialect, flags: Flags, budget: &'a Budget) -> Self {
        let (position, word_classes, narrowed, open_repeats) = Default::default();
        Self { tree, pattern, position, dialect, names: dialect, flags, budget, word_classes, narrowed, open_repeats }
    }

    pub fn rest(&self) -> &'a str {
        &self.pattern[self.position..]
    }

    pub fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|character| self.position += character.len_utf8())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    /// Takes up to `most` characters that pass `test`.
    pub fn take(&mut self, most: usize, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let bytes = rest.chars().take(most).take_while(|&character| test(character)).map(char::len_utf8).sum();
        self.position += bytes;
        &rest[..bytes]
    }

    /// An error about the text from `start` to here.
    pub fn invalid(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Kind::Invalid, message).at(start..self.position)
    }

    /// A refusal of the construct from `start` to here.
    pub fn unsupported(&self, start: usize, construct: &str, help: &str) -> Diagnostic {
        let message = format!("the {construct} `{}` is not supported", &self.pattern[start..self.position]);
        Diagnostic::new(Kind::Unsupported, message).at(start..self.position).with_help(help)
    }

    pub fn back_reference(&self, start: usize) -> Diagnostic {
        self.unsupported(start, "back-reference", "write out one alternative for each text that the group can match")
    }

    fn run(&mut self) -> Parsed<NodeId> {
        let (mut group, mut outer, mut paid) = (Group::default(), Vec::new(), self.tree.ids().len());
        loop {
            self.skip_comments()?;
            // An anchor makes up to seven nodes.
            let nodes = self.tree.ids().len();
            self.budget.spend(80 * (nodes - mem::replace(&mut paid, nodes)).max(1))?;
            let start = self.position;
            if self.counts()?.is_some() {
                let help = "put a backslash before it to match it, or a group around what it repeats";
                return Err(self.invalid(start, "this quantifier has nothing to repeat").with_help(help));
            }
            let atom = match self.next() {
                None if outer.is_empty() => return Ok(group.close(self.tree)),
                None => {
                    return Err(self
                        .invalid(group.start, "this group is never closed")
                        .at(group.start..group.start + 1));
                }
                Some('|') => {
                    group.end_branch(self.tree);
                    continue;
                }
                Some('(') => {
                    if let Some(inner) = self.open_group(start, group.look_depth)? {
                        outer.push(mem::replace(&mut group, inner));
                        let nesting = self.budget.check_nesting(outer.len());
                        nesting.map_err(|exceeded| Diagnostic::from(exceeded).at(start..self.position))?;
                    }
                    continue;
                }
                Some(')') => {
                    let parent = outer.pop().ok_or_else(|| self.invalid(start, "this `)` closes no group"))?;
                    self.flags = group.flags_outside;
                    mem::replace(&mut group, parent).close(self.tree)
                }
                // In a negated lookaround, a smaller class would let more texts pass.
                Some(character) if group.look_depth > 0 => self.atom(character, start)?,
                Some(character) => self.in_both_readings(character, start)?,
            };
            group.sequence.push(self.quantified(atom)?);
        }
    }

    fn skip_comments(&mut self) -> Parsed<()> {
        loop {
            let start = self.position;
            if self.eat("(?#") {
                self.take(usize::MAX, |character| character != ')');
                self.next().ok_or_else(|| self.invalid(start, "this comment is never closed"))?;
            } else if self.flags.verbose && self.eat("#") {
                self.take(usize::MAX, |character| character != '\n');
            } else if !self.flags.verbose || self.take(usize::MAX, |c| matches!(c, ' ' | '\t'..='\r')).is_empty() {
                return Ok(());
            }
        }
    }

    /// Reads what follows a `(`. Returns `None` if that only set flags.
    fn open_group(&mut self, start: usize, look_depth: usize) -> Parsed<Option<Group>> {
        let mut group = Group { start, look_depth, flags_outside: self.flags, ..Group::default() };
        if !self.eat("?") {
            return Ok(Some(group));
        }
        if let Some(opener) = ["=", "!", "<=", "<!"].into_iter().find(|opener| self.eat(opener)) {
            group.look = Some((opener.starts_with('<'), opener.ends_with('!')));
            group.look_depth += 1;
            if group.look_depth > MAX_LOOKAROUND_NESTING {
                let help = format!("nest at most {MAX_LOOKAROUND_NESTING} lookarounds");
                return Err(self.unsupported(start, "deeply nested lookaround", &help));
            }
        } else if self.eat("P<") || self.eat("<") {
            if self.take(usize::MAX, |c| c.is_alphanumeric() || c == '_' || c == '$').is_empty() || !self.eat(">") {
                return Err(self.invalid(start, "this group's name is malformed"));
            }
        } else if self.eat("P=") {
            self.take(usize::MAX, |character| character != ')');
            self.eat(")");
            return Err(self.back_reference(start));
        } else if is_recursion(&self.pattern[start..]) {
            self.take(usize::MAX, |character| character != ')');
            self.eat(")");
            return Err(self.unsupported(start, "recursion", "no automaton has it: write it as rules of a grammar"));
        } else if self.eat(">") {
            return Err(self.unsupported(start, "atomic group", "use a plain group, `(?:...)`"));
        } else if self.eat("(") {
            return Err(self.unsupported(start, "conditional group", "write the two cases as alternatives"));
        } else if !self.inline_flags(start)? {
            return Ok(None);
        }
        Ok(Some(group))
    }

    /// Reads flags up to a `:` or a `)`, and says whether they open a group.
    fn inline_flags(&mut self, start: usize) -> Parsed<bool> {
        let (first, mut on) = (self.position, true);
        loop {
            match self.next() {
                Some(':') => return Ok(true),
                Some(')') if self.position > first + 1 => return Ok(false),
                Some('-') if on => on = false,
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_all = on,
                Some('x') => self.flags.verbose = on,
                Some('a') => self.flags.ascii = on,
                Some('u') => self.flags.ascii = !on,
                _ => {
                    let help = "a group may begin with `?:`, `?<name>`, a lookaround, or the flags `a i m s u x`";
                    return Err(self.invalid(start, "this kind of group is unknown").with_help(help));
                }
            }
        }
    }

    /// Reads an atom. In a regex constraint `\w` is ASCII, so its complement would take `é`, which Python's `\W` does
    /// not. A class that negates a name thus keeps only what Python's reading has too. `[\w\W]` is still everything.
    fn in_both_readings(&mut self, character: char, start: usize) -> Parsed<NodeId> {
        let (position, ours) = (self.position, self.atom(character, start)?);
        let written = &self.pattern[start..self.position];
        let negating = if written.starts_with("[^") { [r"\d", r"\w", r"\s"] } else { [r"\D", r"\W", r"\S"] };
        if self.dialect != Dialect::Whole || written.len() < 2 || !negating.iter().any(|name| written.contains(name)) {
            return Ok(ours);
        }
        (self.position, self.names) = (position, Dialect::Python);
        let pythons = self.atom(character, start)?;
        self.names = self.dialect;
        let (&Node::Class(first), &Node::Class(second)) = (self.tree.node(ours), self.tree.node(pythons)) else {
            unreachable!("only a class holds a name");
        };
        let both = self.tree.class(self.tree.set(first).intersect(self.tree.set(second)));
        self.narrowed = Some((both, ours));
        Ok(both)
    }

    fn atom(&mut self, character: char, start: usize) -> Parsed<NodeId> {
        let set = match character {
            '^' | '$' if self.flags.multi_line => {
                let body = self.tree.class(unicode::line_break(self.dialect).complement());
                return Ok(self.tree.push(Node::Look { behind: character == '^', negated: true, body }));
            }
            '^' => return Ok(self.tree.push(Node::Start)),
            '$' if self.dialect == Dialect::Search => return Ok(self.tree.push(Node::End)),
            '$' => return Ok(self.end_or_final_newline()),
            '.' if self.flags.dot_all => CharSet::all(),
            '.' => unicode::line_break(self.dialect).complement(),
            '[' => self.class(start)?,
            '\\' => match self.next() {
                Some('A') => return Ok(self.tree.push(Node::Start)),
                Some('Z' | 'z') => return Ok(self.tree.push(Node::End)),
                Some(letter @ ('b' | 'B')) => return Ok(self.word_boundary(letter == 'B')),
                letter => match self.escape(letter, start, false)? {
                    Escape::Point(point) => self.with_case(CharSet::from_ranges(vec![(point, point)]))?,
                    Escape::Set(set) => set,
                },
            },
            _ => self.with_case(CharSet::single(character))?,
        };
        Ok(self.tree.class(set))
    }

    pub fn with_case(&self, set: CharSet) -> Parsed<CharSet> {
        if self.flags.ignore_case {
            self.budget.spend(unicode::case_work(&set))?;
        }
        Ok(unicode::with_case(set, self.dialect, self.flags))
    }

    /// Python's `$`.
    fn end_or_final_newline(&mut self) -> NodeId {
        let newline = self.tree.class(CharSet::single('\n'));
        let parts = vec![self.tree.repeat(newline, 0, Some(1)), self.tree.push(Node::End)];
        let body = self.tree.push(Node::Concat(parts));
        self.tree.push(Node::Look { behind: false, negated: false, body })
    }

    fn word_boundary(&mut self, negated: bool) -> NodeId {
        let word_class = &mut self.word_classes[usize::from(self.flags.ascii)];
        let body = *word_class.get_or_insert_with(|| self.tree.class(unicode::word(self.dialect, self.flags)));
        let case = |word_before: bool| {
            let before = self.tree.push(Node::Look { behind: true, negated: !word_before, body });
            let after = self.tree.push(Node::Look { behind: false, negated: word_before != negated, body });
            self.tree.push(Node::Concat(vec![before, after]))
        };
        let cases = [true, false].map(case).into();
        self.tree.push(Node::Alternate(cases))
    }

    fn quantified(&mut self, body: NodeId) -> Parsed<NodeId> {
        self.skip_comments()?;
        let start = self.position;
        let Some((min, max)) = self.counts()? else { return Ok(body) };
        self.open_repeats.extend(max.is_none().then_some(start..self.position));
        if !self.eat("+") {
            let greedy = !self.eat("?");
            return Ok(self.tree.push(Node::Repeat { body, min, max, greedy }));
        }
        if !matches!(self.tree.node(body), Node::Class(_)) {
            return Err(self.unsupported(start, "possessive quantifier", "after a group, leave out the last `+`"));
        }
        // A possessive repeat of a class stops at its maximum, or before a character outside the class.
        let whole = self.narrowed.filter(|narrowed| narrowed.0 == body).map_or(body, |narrowed| narrowed.1);
        let stop = self.tree.push(Node::Look { behind: false, negated: true, body: whole });
        let parts = vec![self.tree.repeat(body, min, max), stop];
        let mut cases = Vec::from_iter(max.map(|max| self.tree.repeat(body, max, Some(max))));
        cases.push(self.tree.push(Node::Concat(parts)));
        Ok(self.tree.push(Node::Alternate(cases)))
    }

    /// Reads a quantifier, if one is here. A `{` that begins none is a plain character.
    fn counts(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        let start = self.position;
        match self.next() {
            Some('*') => return Ok(Some((0, None))),
            Some('+') => return Ok(Some((1, None))),
            Some('?') => return Ok(Some((0, Some(1)))),
            Some('{') => {
                let low = self.take(usize::MAX, |character| character.is_ascii_digit());
                let high = self.eat(",").then(|| self.take(usize::MAX, |character| character.is_ascii_digit()));
                if (high.is_some() || !low.is_empty()) && self.eat("}") {
                    let (min, max) = (self.count(low, start)?.unwrap_or(0), self.count(high.unwrap_or(low), start)?);
                    if max.is_some_and(|max| max < min) {
                        return Err(self.invalid(start, "this quantifier's minimum is above its maximum"));
                    }
                    return Ok(Some((min, max)));
                }
            }
            _ => {}
        }
        self.position = start;
        Ok(None)
    }

    fn count(&self, digits: &str, start: usize) -> Parsed<Option<u32>> {
        match digits.parse() {
            _ if digits.is_empty() => Ok(None),
            Ok(count) if count < u32::MAX => Ok(Some(count)),
            _ => Err(self.invalid(start, format!("a quantifier counts to at most {}", u32::MAX - 1))),
        }
    }
}
