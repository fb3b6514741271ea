//! Parses the text form.

use foldhash::HashMap;

use crate::{
    Accept, Automaton, Body, Bounds, ByteSet, Edge, EffectId, Label, Leaf, Module, ModuleBuilder, Op, Rule, RuleId,
    StateId, verify,
};

/// A set of flags takes memory up to its highest.
const MOST_FLAGS: u32 = 1 << 16;

/// Why a text is not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong there.
    pub problem: String,
}

type Parsed<T> = Result<T, ParseError>;

/// The module that `text` spells. It passes [`verify`].
pub fn parse(text: &str) -> Parsed<Module> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let words: Vec<(usize, &str)> = lines
        .flat_map(|(number, line)| {
            line.split_whitespace().take_while(|word| !word.starts_with('#')).map(move |word| (number, word))
        })
        .collect();
    let mut parser = Parser { words: &words, at: 0, module: ModuleBuilder::default(), ids: HashMap::default() };

    // Rules are numbered in the order of their headings, so a printed module parses to the same ids.
    let mut heading_lines = Vec::new();
    while let Some(&(line, word)) = words.get(parser.at) {
        parser.at += 1;
        match word {
            "start" | "call" => parser.at += 1,
            "rule" | "leaf" => {
                let name = parser.word("a name", Some)?;
                if parser.ids.insert(name, parser.module.declare()).is_some() {
                    return Err(ParseError { line, problem: format!("`{name}` is defined twice") });
                }
                heading_lines.push(line);
            }
            _ => {}
        }
    }

    parser.at = 0;
    parser.expect("start")?;
    let start = parser.rule_id()?;
    while parser.at < words.len() {
        parser.rule()?;
    }
    let module = parser.module.finish(start);
    verify(&module)
        .map_err(|broken| ParseError { line: heading_lines[broken.rule.index()], problem: broken.problem })?;
    Ok(module)
}

struct Parser<'a> {
    words: &'a [(usize, &'a str)],
    at: usize,
    module: ModuleBuilder,
    ids: HashMap<&'a str, RuleId>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.words.get(self.at).map(|word| word.1)
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.peek() == Some(word);
        self.at += usize::from(found);
        found
    }

    fn error(&self, problem: String) -> ParseError {
        ParseError { line: self.words.get(self.at).or(self.words.last()).map_or(1, |word| word.0), problem }
    }

    /// Takes the next word, which `read` must understand.
    fn word<T>(&mut self, expected: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let Some(word) = self.peek() else { return Err(self.error(format!("expected {expected}, found the end"))) };
        let value = read(word).ok_or_else(|| self.error(format!("expected {expected}, found `{word}`")))?;
        self.at += 1;
        Ok(value)
    }

    fn expect(&mut self, expected: &str) -> Parsed<()> {
        self.word(&format!("`{expected}`"), |word| (word == expected).then_some(()))
    }

    fn rule_id(&mut self) -> Parsed<RuleId> {
        let id = self.peek().and_then(|name| self.ids.get(name).copied());
        self.word("the name of a rule", |_| id)
    }

    fn rule(&mut self) -> Parsed<()> {
        let line = self.words[self.at].0;
        let is_leaf = self.eat("leaf");
        if !is_leaf {
            self.expect("rule")?;
        }
        let name = self.peek().unwrap_or_default().to_owned();
        let id = self.rule_id()?;
        let bounds = if self.eat("count") { Some(self.word("bounds such as `1..5`", bounds)?) } else { None };

        let mut automaton = Automaton::with_capacity(0, 0);
        while automaton.state_count() == 0 || !matches!(self.peek(), None | Some("rule" | "leaf")) {
            self.state(&mut automaton)?;
        }
        let mut rule = Rule { bounds, ..Rule::own(name, automaton) };
        if is_leaf {
            let calls = rule.automaton().all_edges().iter().any(|edge| edge.label.callee().is_some());
            if calls || (Rule { bounds: None, ..rule.clone() }).has_registers() {
                return Err(ParseError { line, problem: "a leaf has a call or an effect".to_owned() });
            }
            rule.body = Body::Shared(Leaf::new(rule.automaton().clone()));
        }
        self.module.define(id, rule);
        Ok(())
    }

    fn state(&mut self, automaton: &mut Automaton) -> Parsed<()> {
        self.expect(&format!("{}:", automaton.state_count()))?;
        let accept = if self.eat("accept") { self.effect()?.map_or(Accept::Yes, Accept::If) } else { Accept::No };
        let mut edges = Vec::new();
        while self.peek().is_some_and(|word| !word.ends_with(':') && word != "rule" && word != "leaf") {
            let label = self.symbol()?;
            let label = Label { ticks: self.eat("tick"), effect: self.effect()?, ..label };
            self.expect("->")?;
            edges.push(Edge { label, target: StateId(self.word("a state", |word| word.parse().ok())?) });
        }
        automaton.push_state(accept, edges);
        Ok(())
    }

    fn symbol(&mut self) -> Parsed<Label> {
        if self.eat("empty") {
            return Ok(Label::EMPTY);
        }
        if !self.eat("call") {
            return self.word("an edge", range).map(|(low, high)| Label::range(low, high));
        }
        let callee = self.rule_id()?;
        if !self.eat("first") {
            return Ok(Label::call(callee));
        }
        self.expect("[")?;
        let mut first_bytes = ByteSet::EMPTY;
        while !self.eat("]") {
            let (low, high) = self.word("a byte or `]`", range)?;
            first_bytes |= ByteSet::range(low, high);
        }
        Ok(Label::filtered_call(callee, self.module.filter(first_bytes)))
    }

    fn effect(&mut self) -> Parsed<Option<EffectId>> {
        if !self.eat("{") {
            return Ok(None);
        }
        let mut effect = Vec::new();
        while !self.eat("}") {
            effect.push(self.word("an operation or `}`", operation)?);
        }
        Ok(Some(self.module.effect(effect)))
    }
}

fn bounds(word: &str) -> Option<Bounds> {
    let (min, max) = word.split_once("..")?;
    Some(Bounds { min: min.parse().ok()?, max: if max.is_empty() { Bounds::UNLIMITED } else { max.parse().ok()? } })
}

fn range(word: &str) -> Option<(u8, u8)> {
    let byte = |word: &str| match *word.as_bytes() {
        [b'\'', byte, b'\''] => Some(byte),
        _ => u8::from_str_radix(word.strip_prefix("0x")?, 16).ok(),
    };
    let (low, high) = word.split_once("..").unwrap_or((word, word));
    Some((byte(low)?, byte(high)?))
}

fn from_hex(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

fn operation(word: &str) -> Option<Op> {
    let (name, arguments) = word.strip_suffix(')')?.split_once('(')?;
    if name == "differs" {
        return arguments.split_terminator(',').map(from_hex).collect::<Option<_>>().map(Op::Differs);
    }
    let numbers = arguments.split_terminator(',').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>()?;
    let are_flags = numbers.iter().all(|&flag| flag < MOST_FLAGS);
    Some(match (name, &numbers[..]) {
        ("any_clear", flags) if are_flags => Op::AnyClear(flags.iter().copied().collect()),
        ("all_set", flags) if are_flags => Op::AllSet(flags.iter().copied().collect()),
        ("set", &[flag]) if are_flags => Op::Set(flag),
        ("digit", &[modulus]) => Op::Digit { modulus },
        ("reaches", &[modulus, fewest, most]) => Op::Reaches { modulus, fewest, most },
        ("begin_item", []) => Op::BeginItem,
        ("record_byte", []) => Op::RecordByte,
        ("within", &[tokens @ 1..=u32::MAX]) => Op::Within(tokens),
        ("record_end", []) => Op::RecordEnd,
        ("claim", &[room]) => Op::Claim(room),
        ("claim_quoted", []) => Op::ClaimQuoted,
        _ => return None,
    })
}
