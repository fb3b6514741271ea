//! Back-references, atomic groups, conditionals and recursion, which no automaton has, rewritten as plain regexes.
//!
//! Where the rewrite cannot follow `re`, it writes the mark [`DOUBT`]. A path that reaches the mark may or may not match.
//! So it ends no terminal, and yet it beats each path that `re` would try later. That keeps every text sound, also where
//! the terminal is only another's rival in a lexer. `(=*)a\1` becomes `={4}DOUBT|===a===|==a==|=a=|a`.

use maskwright_ir::Budget;

use crate::pattern::is_recursion;
use crate::regex::{Dialect, Flags, Node, NodeId, Tree, Width};
use crate::{Diagnostic, Kind};

/// A noncharacter, which Unicode sets aside for a program's own use.
pub(in crate::lark) const DOUBT: char = '\u{FDD0}';
/// Groups are rewritten by recursion.
const MAX_DEPTH: usize = 64;
/// The most texts of one group that are written out.
const MAX_TEXTS: usize = 16;
/// How many lengths of a repeated character are written out.
const LENGTHS: u32 = 4;

pub(in crate::lark) struct Parsed {
    pub root: NodeId,
    /// The width as `re` sees it.
    pub width: Width,
    /// Whether it holds a [`DOUBT`].
    pub is_narrowed: bool,
}

/// Parses a terminal's regex. Where `is_alone` is false, Lark joins it to others, and a group's number means another group.
pub(super) fn parse(pattern: &str, is_alone: bool, tree: &mut Tree, budget: &Budget) -> Result<Parsed, Diagnostic> {
    let parse = |text: &str, tree: &mut Tree| tree.parse(text, Dialect::Python, Flags::default(), budget);
    let refusal = match parse(pattern, tree) {
        Ok(root) => return Ok(Parsed { root, width: tree.width(root), is_narrowed: false }),
        Err(error) if error.kind != Kind::Unsupported => return Err(error),
        Err(error) => error,
    };
    let mut splitter =
        Splitter { rest: pattern, groups: Vec::new(), referenced: Vec::new(), is_alone, recurses: false };
    let whole = splitter.alternatives(false, 0).filter(|_| splitter.rest.is_empty()).ok_or(refusal)?;
    let writer = Writer { referenced: &splitter.referenced, budget };
    let text = writer.alternatives(&whole, &[])?;
    let mut loose = Tree::default();
    let mut width = parse(&loosely(&whole), &mut loose).map(|root| loose.width(root))?;
    // Only the `regex` module has recursion, and Lark measures such a pattern just by whether it can be empty.
    if splitter.recurses {
        width = Width { min: width.min.min(1), max: u64::MAX };
    }
    Ok(Parsed { root: parse(&text, tree)?, width, is_narrowed: text.contains(DOUBT) })
}

type Alternatives<'a> = Vec<Vec<Item<'a>>>;

struct Item<'a> {
    atom: Atom<'a>,
    /// The quantifier without its `?` or `+`, or nothing.
    counts: &'a str,
    is_lazy: bool,
}

enum Atom<'a> {
    /// A character, a class or an anchor.
    Plain(&'a str),
    Group {
        opener: &'a str,
        number: Option<usize>,
        inside: Alternatives<'a>,
    },
    /// The group's number if it is known, and a regex of the same width.
    Reference(Option<usize>, String),
}

/// Finds the groups of a pattern. All else is left to the real parser.
struct Splitter<'a> {
    rest: &'a str,
    /// The name and the loose text of each capturing group.
    groups: Vec<(&'a str, String)>,
    referenced: Vec<usize>,
    is_alone: bool,
    recurses: bool,
}

impl<'a> Splitter<'a> {
    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(bytes)?;
        Some(taken)
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest.starts_with(mark) && self.take(1).is_some()
    }

    fn skip_remarks(&mut self, is_verbose: bool) {
        while is_verbose && self.rest.starts_with(|c: char| c == '#' || c.is_ascii_whitespace()) {
            let length = if self.rest.starts_with('#') { self.rest.find('\n').unwrap_or(self.rest.len()) } else { 1 };
            self.take(length);
        }
    }

    fn alternatives(&mut self, is_verbose: bool, depth: usize) -> Option<Alternatives<'a>> {
        let mut alternatives = vec![Vec::new()];
        loop {
            self.skip_remarks(is_verbose);
            if self.rest.is_empty() || self.rest.starts_with(')') {
                return (depth < MAX_DEPTH).then_some(alternatives);
            } else if self.eat('|') {
                alternatives.push(Vec::new());
                continue;
            }
            let atom = self.atom(is_verbose, depth)?;
            self.skip_remarks(is_verbose);
            let counts = self.take(quantifier_length(self.rest))?;
            let mut item = Item { atom, counts, is_lazy: !counts.is_empty() && self.eat('?') };
            if !counts.is_empty() && self.eat('+') {
                // Each turn of a possessive repeat is atomic too, which shows only where turns are owed.
                if least(counts) > 1 && !matches!(item.atom, Atom::Plain(_)) {
                    item.atom = atomic(Item { atom: item.atom, counts: "", is_lazy: false });
                }
                item = Item { atom: atomic(item), counts: "", is_lazy: false };
            }
            alternatives.last_mut()?.push(item);
        }
    }

    fn atom(&mut self, is_verbose: bool, depth: usize) -> Option<Atom<'a>> {
        let rest = self.rest;
        if let Some(named) = rest.strip_prefix("(?P=") {
            let name = named.split_once(')')?.0;
            self.take(5 + name.len());
            return self.reference(self.groups.iter().position(|group| group.0 == name)?, true);
        } else if is_recursion(rest) {
            self.take(rest.find(')')? + 1);
            self.recurses = true;
            return Some(Atom::Reference(None, ".".into()));
        } else if rest.starts_with("(?#") {
            self.take(rest.find(')')? + 1);
            return Some(Atom::Plain("(?:)"));
        } else if rest.starts_with('(') {
            return self.group(is_verbose, depth);
        } else if rest.starts_with('[') {
            let first = if rest.starts_with("[^") { 2 } else { 1 };
            let mut end = first;
            while end == first || !rest[end..].starts_with(']') {
                end += character_length(&rest[end..])?;
            }
            return self.take(end + 1).map(Atom::Plain);
        }
        let length = character_length(rest)?;
        match rest[..length].strip_prefix('\\').and_then(|digits| digits.parse::<usize>().ok()) {
            Some(number) if length <= 3 && !rest.starts_with(r"\0") => {
                self.take(length);
                self.reference(number - 1, self.is_alone)
            }
            _ => self.take(length).map(Atom::Plain),
        }
    }

    fn reference(&mut self, number: usize, is_known: bool) -> Option<Atom<'a>> {
        self.referenced.extend(is_known.then_some(number));
        let loose = &self.groups.get(number)?.1;
        (loose.len() < 1 << 16).then(|| Atom::Reference(is_known.then_some(number), loose.clone()))
    }

    fn group(&mut self, is_verbose: bool, depth: usize) -> Option<Atom<'a>> {
        let rest = self.rest;
        let fixed = ["(?=", "(?!", "(?<=", "(?<!", "(?>"].into_iter().find(|opener| rest.starts_with(opener));
        let opener = self.take(match fixed {
            Some(opener) => opener.len(),
            None if rest.starts_with("(?P<") || rest.starts_with("(?<") => rest.find('>')? + 1,
            None if rest.starts_with("(?") => rest.find([':', ')'])? + 1,
            None => 1,
        })?;
        // Flags for the whole pattern would not survive the rewrite.
        if opener.ends_with(')') && !opener.starts_with("(?(") || depth >= MAX_DEPTH {
            return None;
        }
        let name =
            opener.split_once('<').and_then(|(_, name)| name.strip_suffix('>')).or((opener == "(").then_some(""));
        let number = name.map(|name| {
            self.groups.push((name, String::new()));
            self.groups.len() - 1
        });
        let flags = opener.strip_suffix(':').filter(|flags| flags.contains('x'));
        let is_verbose = flags.map_or(is_verbose, |flags| flags.split('-').next().is_some_and(|on| on.contains('x')));
        let inside = self.alternatives(is_verbose, depth + 1).filter(|_| self.eat(')'))?;
        number.inspect(|&number| self.groups[number].1 = loosely(&inside));
        Some(Atom::Group { opener: if number.is_some() { "(?:" } else { opener }, number, inside })
    }
}

fn atomic(item: Item<'_>) -> Atom<'_> {
    Atom::Group { opener: "(?>", number: None, inside: vec![vec![item]] }
}

/// The bytes of the character or the escape that `text` begins with.
fn character_length(text: &str) -> Option<usize> {
    let Some(escaped) = text.strip_prefix('\\') else { return text.chars().next().map(char::len_utf8) };
    let digits = |radix| escaped.chars().take(3).take_while(|digit| digit.is_digit(radix)).count();
    let length = match escaped.chars().next()? {
        'x' => 3,
        'u' => 5,
        'U' => 9,
        'p' | 'P' | 'N' if escaped[1..].starts_with('{') => escaped.find('}')? + 1,
        '0' => digits(8),
        '1'..='9' if digits(8) == 3 => 3,
        '1'..='9' => digits(10).min(2),
        other => other.len_utf8(),
    };
    text.is_char_boundary(1 + length).then_some(1 + length)
}

fn quantifier_length(text: &str) -> usize {
    let inside = text.strip_prefix('{').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ','));
    match inside {
        Some(rest) if rest.starts_with('}') && !text.starts_with("{}") => text.len() - rest.len() + 1,
        _ => usize::from(text.starts_with(['*', '+', '?'])),
    }
}

fn least(counts: &str) -> u32 {
    let written = counts.strip_prefix('{').and_then(|rest| rest.split([',', '}']).next()?.parse().ok());
    written.unwrap_or(u32::from(counts == "+" || counts.is_empty()))
}

fn most(counts: &str) -> Option<u32> {
    let written = || counts.strip_suffix('}')?.rsplit([',', '{']).next()?.parse().ok();
    if counts == "?" || counts.is_empty() { Some(1) } else { written() }
}

/// A plain regex of the same width.
fn loosely(alternatives: &[Vec<Item<'_>>]) -> String {
    let sequence = |items: &Vec<Item<'_>>| items.iter().map(loose_item).collect::<String>();
    alternatives.iter().map(sequence).collect::<Vec<_>>().join("|")
}

fn loose_item(item: &Item<'_>) -> String {
    loose_atom(&item.atom) + item.counts
}

fn loose_atom(atom: &Atom<'_>) -> String {
    match atom {
        Atom::Plain(text) => (*text).into(),
        Atom::Reference(_, text) => format!("(?:{text})"),
        Atom::Group { opener, inside, .. } if opener.starts_with("(?(") && inside.len() == 1 => {
            format!("(?:{}|)", loosely(inside))
        }
        Atom::Group { opener, inside, .. } if opener.starts_with("(?(") || *opener == "(?>" => {
            format!("(?:{})", loosely(inside))
        }
        Atom::Group { opener, inside, .. } => format!("{opener}{})", loosely(inside)),
    }
}

/// What some groups have matched, each as a regex.
type Captures<'a> = [(usize, &'a str)];

struct Writer<'a> {
    referenced: &'a [usize],
    budget: &'a Budget,
}

impl Writer<'_> {
    fn alternatives(&self, alternatives: &[Vec<Item<'_>>], captures: &Captures<'_>) -> Result<String, Diagnostic> {
        let texts: Result<Vec<_>, _> = alternatives.iter().map(|items| self.sequence(items, captures)).collect();
        Ok(texts?.join("|"))
    }

    /// A group that is referred to, and has few texts, takes the rest of its sequence into one alternative for each.
    fn sequence(&self, items: &[Item<'_>], captures: &Captures<'_>) -> Result<String, Diagnostic> {
        let mut text = String::new();
        for (index, item) in items.iter().enumerate() {
            let written = self.item(item, captures)?;
            if let Atom::Group { number: Some(number), .. } = item.atom
                && item.counts.is_empty()
                && captures.len() < 4
                && self.referenced.contains(&number)
                && !written.contains(DOUBT)
                && let Some(cases) = self.cases(&written)?
            {
                let branch = |case: &String| match case.contains(DOUBT) {
                    true => Ok(case.clone()),
                    false => {
                        let rest = self.sequence(&items[index + 1..], &[captures, &[(number, case)]].concat());
                        rest.map(|rest| format!("{case}{rest}"))
                    }
                };
                return Ok(format!("{text}(?:{})", cases.iter().map(branch).collect::<Result<Vec<_>, _>>()?.join("|")));
            }
            text += &written;
        }
        Ok(text)
    }

    fn item(&self, item: &Item<'_>, captures: &Captures<'_>) -> Result<String, Diagnostic> {
        Ok(self.atom(&item.atom, captures)? + item.counts + if item.is_lazy { "?" } else { "" })
    }

    fn atom(&self, atom: &Atom<'_>, captures: &Captures<'_>) -> Result<String, Diagnostic> {
        let text = match atom {
            Atom::Plain(text) => (*text).into(),
            Atom::Reference(number, _) => match captures.iter().find(|capture| Some(capture.0) == *number) {
                Some((_, text)) => format!("(?:{text})"),
                None => DOUBT.into(),
            },
            Atom::Group { opener, .. } if opener.starts_with("(?(") => DOUBT.into(),
            Atom::Group { opener, inside, .. } => match self.alternatives(inside, captures)? {
                // These test their inside, and a doubt has no answer.
                plain if plain.contains(DOUBT) && !opener.ends_with(':') => DOUBT.into(),
                plain if *opener == "(?>" => match self.first_try(inside, captures)? {
                    (first, true) => format!("(?:{first})"),
                    (first, false) => format!("(?:{first}|(?!{first})(?={plain}){DOUBT})"),
                },
                plain => format!("{opener}{plain})"),
            },
        };
        self.budget.spend(10 + 4 * text.len())?;
        Ok(text)
    }

    /// A regex that has at most one match at a place: `re`'s first, if `re` finds that without going back. With it goes
    /// whether `re` never has to. For `a+b?` that is `a++b?+`, which is all; for `a+a` it is `a++a`, which is not.
    fn first_try(&self, alternatives: &[Vec<Item<'_>>], captures: &Captures<'_>) -> Result<(String, bool), Diagnostic> {
        let (mut branches, mut earlier, mut is_all) = (Vec::new(), String::new(), true);
        for items in alternatives {
            let (mut text, mut has_choice) = (earlier.clone(), false);
            for item in items {
                let (first, is_whole) = self.first_turns(item, captures)?;
                is_all &= is_whole && !(has_choice && least(item.counts) > 0);
                has_choice |= !item.counts.is_empty() || matches!(item.atom, Atom::Group { .. });
                text += &first;
            }
            self.budget.spend(4 * text.len())?;
            branches.push(text);
            earlier += &format!("(?!{})", self.sequence(items, captures)?);
        }
        Ok((branches.join("|"), is_all))
    }

    fn first_turns(&self, item: &Item<'_>, captures: &Captures<'_>) -> Result<(String, bool), Diagnostic> {
        let (plain, counts) = (self.atom(&item.atom, captures)?, item.counts);
        let (once, is_all) = match &item.atom {
            Atom::Group { opener, inside, .. } if opener.ends_with(':') => {
                let (first, is_all) = self.first_try(inside, captures)?;
                (format!("{opener}{first})"), is_all && least(counts) <= 1)
            }
            _ => (plain.clone(), true),
        };
        if counts.is_empty() || item.is_lazy {
            return Ok((format!("(?:{once}){{{}}}", least(counts)), is_all));
        }
        let mut tree = Tree::default();
        let root = tree.parse(&plain, Dialect::Python, Flags::default(), self.budget)?;
        if tree.width(root).min == 0 {
            return Ok(("(?!)".into(), false));
        }
        let full = most(counts).map_or(String::new(), |most| format!("{once}{{{most}}}|"));
        Ok((format!("(?:{full}{once}{counts}(?!{plain}))"), is_all))
    }

    /// A regex for each text of `group`, in the order in which `re` tries them, if they are few or repeat one character.
    fn cases(&self, group: &str) -> Result<Option<Vec<String>>, Diagnostic> {
        let mut tree = Tree::default();
        let root = tree.parse(group, Dialect::Python, Flags::default(), self.budget)?;
        let mut texts: Vec<Option<Vec<String>>> = Vec::new();
        for id in tree.ids() {
            let children: Option<Vec<_>> =
                tree.node(id).children().iter().map(|it| texts[it.index()].as_ref()).collect();
            let found = children.and_then(|children| texts_of(&tree, id, &children, id == root));
            self.budget.spend(found.iter().flatten().map(|text| 10 + text.len()).sum())?;
            texts.push(found.filter(|texts| texts.len() <= MAX_TEXTS));
        }
        Ok(texts.swap_remove(root.index()))
    }
}

fn texts_of(tree: &Tree, id: NodeId, children: &[&Vec<String>], is_root: bool) -> Option<Vec<String>> {
    match *tree.node(id) {
        Node::Class(set) => {
            let points = tree.set(set).ranges().iter().flat_map(|&(first, last)| first..=last);
            Some(points.take(MAX_TEXTS + 1).map(|point| format!(r"\U{point:08x}")).collect())
        }
        Node::Alternate(_) => Some(children.iter().flat_map(|texts| texts.iter().cloned()).collect()),
        Node::Concat(_) | Node::Empty => children.iter().try_fold(vec![String::new()], |heads, tails| {
            let pairs = heads.iter().flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}")));
            (heads.len() <= MAX_TEXTS).then(|| pairs.collect())
        }),
        Node::Repeat { min, max, greedy, .. } => {
            let [unit] = &children[0][..] else { return None };
            let past = min.checked_add(LENGTHS)?;
            let counts = min..=max.unwrap_or(past).min(past - 1);
            let mut texts: Vec<String> = counts.map(|count| format!("(?:{unit}){{{count}}}")).collect();
            if max.is_none_or(|max| max >= past) {
                texts.push(is_root.then(|| format!("(?:{unit}){{{past}}}{DOUBT}"))?);
            }
            if greedy {
                texts.reverse();
            }
            Some(texts)
        }
        _ => None,
    }
}
