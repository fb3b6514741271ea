//! Lark's `Indenter`: blocks by indentation, and line breaks that count for nothing inside brackets.
//!
//! The column of the current block and whether a bracket is open become a parameter of each rule. A line break leaves its
//! indentation pending (see `lex/lines.rs`). A dedent passes it on, an indent reads more columns than its rule has, and
//! any other terminal is preceded by just as many.

use foldhash::HashMap;
use maskwright_ir::{Exceeded, Interner, walk};
use maskwright_options::Indenter;

use crate::lark::flow;
use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::Texts;
use crate::lark::network::{Input, Mode, Network, Rule, State, Step};
use crate::lark::read::symbols::Symbols;
use crate::lark::read::syntax::Expression;
use crate::regex::{Flags, Tree, Width};
use crate::{Diagnostic, Kind};

/// A rule that opens more brackets and blocks than this does so in a loop, without closing them.
const MAX_OPEN: usize = 32;

/// The work of a whole compile for each copy of a state that can read a line break.
const WORK_PER_COPY: u64 = 40_000;
/// Blocks of four columns, and tabs of four or eight, are never left out.
const WIDEST_STRIDE: u32 = 4;

/// The terminals that an `Indenter` names.
pub(super) struct Roles {
    pub newline: usize,
    indent: Option<usize>,
    dedent: Option<usize>,
    opening: Vec<usize>,
    closing: Vec<usize>,
    tab: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Layout {
    /// In a block at this column.
    Column(u32),
    /// Outside brackets, in a rule that reads no line break, and so is the same in every block.
    Line,
    Bracketed,
}

impl Roles {
    pub fn find(
        indenter: &Indenter,
        names: &HashMap<usize, String>,
        symbols: &Symbols<'_>,
        tree: &mut Tree,
    ) -> Result<Self, Diagnostic> {
        // The alphabet must tell these apart.
        tree.literal("\n \t", Flags::default());
        let find = |name: &String| names.iter().find(|known| known.1 == name).map(|known| *known.0);
        let is_declared = |terminal: usize| {
            matches!(symbols.definitions.syntax[symbols.terminals[terminal].id], Expression::Declared)
        };
        let refusal = |name: &str, needs: &str| {
            Diagnostic::new(Kind::Invalid, format!("`postlex` names the terminal `{name}`, which must be {needs}"))
        };
        let newline = find(&indenter.newline).filter(|&terminal| !is_declared(terminal));
        let [indent, dedent] = [&indenter.indent, &indenter.dedent].map(|name| match find(name) {
            Some(terminal) if !is_declared(terminal) => Err(refusal(name, "in `%declare`")),
            found => Ok(found),
        });
        Ok(Self {
            newline: newline.ok_or_else(|| refusal(&indenter.newline, "defined in the grammar"))?,
            indent: indent?,
            dedent: dedent?,
            opening: indenter.open_parens.iter().filter_map(find).collect(),
            closing: indenter.close_parens.iter().filter_map(find).collect(),
            tab: indenter.tab_len,
        })
    }

    /// Whether `terminal` stands for a change of line or block.
    pub fn is_layout(&self, terminal: usize) -> bool {
        [Some(self.newline), self.indent, self.dedent].contains(&Some(terminal))
    }

    /// `plain` with indentation of up to `max_columns`. Mode `m` becomes `2m`, and inside brackets `2m + 1`.
    pub fn apply(
        &self,
        plain: &Network,
        gap: Option<usize>,
        max_columns: u32,
        scanner: &mut Scanner<'_>,
        symbols: &Symbols<'_>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Network, Diagnostic> {
        self.indent.inspect(|&indent| scanner.terminals[indent].texts = Texts::Indent);
        self.dedent.inspect(|&dedent| scanner.terminals[dedent].texts = Texts::Dedent);
        let mut network = Network { bans: plain.bans.clone(), first_mode: 2 * plain.first_mode, ..Network::default() };
        for lexemes in &plain.modes {
            let (mut outside, mut inside) = (lexemes.clone(), lexemes.clone());
            let newline = lexemes.get(&self.newline).map_or(self.newline, |&lexeme| lexeme);
            outside.insert(self.newline, scanner.terminal(Texts::LineBreak(newline), self.newline));
            if let Some(gap) = gap
                && let Texts::Gap(ignored) = &scanner.terminals[lexemes[&gap]].texts
            {
                inside.insert(gap, scanner.terminal(Texts::Gap([&ignored[..], &[newline]].concat()), gap));
            }
            network.modes.extend([outside, inside]);
        }
        let (states, rules) = Default::default();
        let syntax = &symbols.definitions.syntax;
        let newline = syntax.span(symbols.terminals[self.newline].id);
        let mut warn = |loss: &str| {
            let warning = Diagnostic::new(Kind::Narrowed, format!("the grammar is large, so {loss}"));
            warnings.push(syntax.place(warning.with_help("lower `max_indent`, or raise the limit `work`"), newline));
        };
        let (has_lines, stride) = self.fit(plain, max_columns, scanner.budget.limits().work, &mut warn);
        let mut rewrite = Rewrite {
            roles: self,
            plain,
            has_lines,
            max_columns,
            stride,
            scanner,
            network,
            states,
            rules,
            pending: Vec::new(),
        };
        rewrite.whole_text()?;
        while let Some((from, state, layouts)) = rewrite.pending.pop() {
            if !rewrite.copy(from, state, &layouts)? {
                let message = "under `postlex`, each rule must close the brackets and blocks that it opens";
                let error = syntax.unsupported(message, newline);
                return Err(error.with_help("write an opening terminal and its closing one in the same rule"));
            }
        }
        Ok(rewrite.network)
    }

    /// The states to copy for each column, and the stride of the columns, such that compiling takes less than `work`.
    fn fit(&self, plain: &Network, max_columns: u32, mut work: u64, warn: &mut dyn FnMut(&str)) -> (Vec<bool>, u32) {
        let cost = |has_lines: &[bool], stride: u32| {
            let states = has_lines.iter().filter(|it| **it).count() as u64;
            (states * WORK_PER_COPY).saturating_mul((max_columns / stride).into())
        };
        let (mut has_lines, mut stride) = (self.states_with_lines(plain, &vec![false; plain.rules.len()]), 1);
        if cost(&has_lines, stride) > work {
            let is_expression = self.expressions(plain);
            let starts = || plain.rules.iter().zip(&is_expression).filter(|it| *it.1).map(|it| it.0.start);
            if starts().any(|start| has_lines[start]) {
                warn("a rule that can stand in brackets holds no block or line break");
                has_lines = self.states_with_lines(plain, &is_expression);
                starts().for_each(|start| has_lines[start] = false);
                // Expressions that can hold statements take the other half.
                work /= 2;
            }
        }
        while stride < WIDEST_STRIDE && cost(&has_lines, stride) > work {
            stride *= 2;
        }
        if stride > 1 {
            warn(&format!("blocks are indented by multiples of {stride} columns"));
        }
        (has_lines, stride)
    }

    /// Whether each rule can stand in brackets. Those have blocks only by a detour, as by a lambda, but they are many.
    fn expressions(&self, plain: &Network) -> Vec<bool> {
        let (mut backward, mut opened, mut passes) = (Vec::new(), Vec::new(), Vec::new());
        for (source, steps) in plain.graph.steps.iter().enumerate() {
            for step in steps {
                let start = match step.input {
                    Input::Terminal(terminal, _) if self.is_layout(terminal) => continue,
                    Input::Rule(rule) => plain.rules[rule].start,
                    _ => step.target,
                };
                passes.push([source, start, step.target]);
                match step.input {
                    Input::Terminal(terminal, _) if self.opening.contains(&terminal) => opened.push(step.target as u32),
                    Input::Terminal(terminal, _) if self.closing.contains(&terminal) => {}
                    _ => backward.extend([start, step.target].map(|next| (next as u32, source as u32))),
                }
            }
        }
        let states = plain.graph.steps.len();
        let ends = (0..states).filter(|&state| plain.graph.accepts[state]).collect();
        let can_end = flow::can_end(states, ends, passes.into_iter());
        let is_inside = walk::reaching(states, backward.into_iter(), opened.into_iter());
        plain.rules.iter().map(|rule| can_end[rule.start] && is_inside[rule.start]).collect()
    }

    /// The states from which a line break, an indent or a dedent can be read before their rule ends, but for those in
    /// rules that are kept to one line.
    fn states_with_lines(&self, plain: &Network, is_one_line: &[bool]) -> Vec<bool> {
        let (mut edges, mut goals) = (Vec::new(), Vec::new());
        for (source, steps) in (0..).zip(&plain.graph.steps) {
            for step in steps {
                edges.push((source, step.target as u32));
                match step.input {
                    Input::Terminal(terminal, _) if self.is_layout(terminal) => goals.push(source),
                    Input::Rule(rule) if !is_one_line[rule] => edges.push((source, plain.rules[rule].start as u32)),
                    _ => {}
                }
            }
        }
        walk::reaching(plain.graph.steps.len(), edges.into_iter(), goals.into_iter())
    }
}

struct Rewrite<'a, 'b> {
    roles: &'a Roles,
    plain: &'a Network,
    has_lines: Vec<bool>,
    max_columns: u32,
    /// Blocks begin at multiples of this column.
    stride: u32,
    scanner: &'a mut Scanner<'b>,
    network: Network,
    /// By a plain state, the layout that its rule was entered in, and those that the rule has opened since.
    states: HashMap<(State, Vec<Layout>), State>,
    /// The start of each rule of the network, and the layout there.
    rules: Interner<(State, Layout)>,
    pending: Vec<(State, State, Vec<Layout>)>,
}

impl Rewrite<'_, '_> {
    /// The text may end in a line break, whose pending indentation is then that of the outermost block.
    fn whole_text(&mut self) -> Result<(), Exceeded> {
        let (start, called, end) = (self.fresh()?, self.fresh()?, self.fresh()?);
        let (root, indentation) = (self.rule(self.plain.root, Layout::Column(0))?, self.indentation(0));
        self.network.graph.step(start, Input::Rule(root), called);
        self.network.graph.step(called, indentation, end);
        [called, end].into_iter().for_each(|state| self.network.graph.accepts[state] = true);
        self.network.root = self.rule_from("lines", start, Layout::Column(0));
        Ok(())
    }

    fn fresh(&mut self) -> Result<State, Exceeded> {
        self.network.graph.state(self.scanner.budget)
    }

    fn state(&mut self, state: State, layouts: Vec<Layout>) -> Result<State, Exceeded> {
        let key = (state, layouts);
        if let Some(&known) = self.states.get(&key) {
            return Ok(known);
        }
        let copy = self.fresh()?;
        self.pending.push((copy, state, key.1.clone()));
        self.states.insert(key, copy);
        Ok(copy)
    }

    fn rule(&mut self, rule: usize, layout: Layout) -> Result<usize, Exceeded> {
        let Rule { name, start } = &self.plain.rules[rule];
        let layout = if layout == Layout::Bracketed || self.has_lines[*start] { layout } else { Layout::Line };
        let start = self.state(*start, vec![layout])?;
        Ok(self.rule_from(name, start, layout))
    }

    fn rule_from(&mut self, name: &str, start: State, layout: Layout) -> usize {
        let rule = self.rules.intern((start, layout)) as usize;
        if rule == self.network.rules.len() {
            self.network.rules.push(Rule { name: name.into(), start });
        }
        rule
    }

    fn indentation(&mut self, columns: u32) -> Input {
        let terminal = self.scanner.terminal(Texts::Indentation { columns, tab: self.roles.tab }, self.roles.newline);
        self.scanner.terminals[terminal].width = Width { min: 0, max: columns.into() };
        Input::Terminal(terminal, None)
    }

    /// A state for each width of indentation, with the steps between them. All deeper blocks share these.
    fn widths(&mut self) -> Result<Vec<State>, Exceeded> {
        let widths: Vec<State> = (0..=self.max_columns).map(|_| self.fresh()).collect::<Result<_, _>>()?;
        for (blank, columns) in [(' ', 1), ('\t', self.roles.tab as usize)] {
            let terminal = self.scanner.terminal(Texts::Blank(blank), self.roles.newline);
            self.scanner.terminals[terminal].width = Width { min: 1, max: 1 };
            for (&from, &to) in widths.iter().zip(widths.iter().skip(columns)) {
                self.network.graph.step(from, Input::Terminal(terminal, None), to);
            }
        }
        Ok(widths)
    }

    /// Gives `from` the steps of `state`. Says whether they keep brackets and blocks in balance.
    fn copy(&mut self, from: State, state: State, layouts: &[Layout]) -> Result<bool, Exceeded> {
        let (roles, plain) = (self.roles, self.plain);
        let Some((&layout, outer)) = layouts.split_last() else { return Ok(false) };
        if layouts.len() > MAX_OPEN || plain.graph.accepts[state] && !outer.is_empty() {
            return Ok(false);
        }
        self.network.graph.accepts[from] = plain.graph.accepts[state];
        // Where a line may begin, the steps that need its indentation read leave from a state of their own.
        let mut indented = None;
        for &Step { input, target, .. } in &plain.graph.steps[state] {
            self.scanner.budget.spend(50)?;
            let (input, after) = match (input, layout) {
                (Input::Nothing | Input::Ban(_), _) => (input, layouts.to_vec()),
                (Input::Rule(rule), _) => (Input::Rule(self.rule(rule, layout)?), layouts.to_vec()),
                (Input::Terminal(terminal, _), Layout::Bracketed | Layout::Line) if roles.is_layout(terminal) => {
                    continue;
                }
                (Input::Terminal(terminal, mode), Layout::Column(columns)) if Some(terminal) == roles.indent => {
                    let (widths, end, nothing_more) = (self.widths()?, self.fresh()?, self.indentation(0));
                    self.network.graph.accepts[end] = true;
                    self.network.graph.step(from, Input::Terminal(terminal, mode.map(|mode| 2 * mode)), widths[0]);
                    for deeper in (columns..=self.max_columns).step_by(self.stride as usize).skip(1) {
                        // The rest is a rule of its own, which the blocks at all lesser columns can share.
                        let inside = self.state(target, [layouts, &[Layout::Column(deeper)]].concat())?;
                        let (rest, call) = (self.rule_from("block", inside, Layout::Column(deeper)), self.fresh()?);
                        self.network.graph.step(widths[deeper as usize], nothing_more, call);
                        self.network.graph.step(call, Input::Rule(rest), end);
                    }
                    continue;
                }
                (Input::Terminal(terminal, mode), _) => {
                    let after = match (roles.opening.contains(&terminal), roles.closing.contains(&terminal)) {
                        (true, _) => [layouts, &[Layout::Bracketed]].concat(),
                        (_, true) if layout != Layout::Bracketed => return Ok(false),
                        (_, is_closing) if is_closing || Some(terminal) == roles.dedent => outer.to_vec(),
                        _ => layouts.to_vec(),
                    };
                    let is_inside = Mode::from(after.last() == Some(&Layout::Bracketed));
                    (Input::Terminal(terminal, mode.map(|mode| 2 * mode + is_inside)), after)
                }
            };
            let mut target = self.state(target, after)?;
            let begins_line = match input {
                Input::Terminal(terminal, _) if Some(terminal) == roles.dedent => {
                    // A column between those of two blocks is an error, and not a dedent with an indent.
                    let (closed, ban) = (self.fresh()?, self.network.bans.of(roles.indent.into_iter().collect()));
                    self.network.graph.step(closed, Input::Ban(ban), std::mem::replace(&mut target, closed));
                    true
                }
                Input::Terminal(..) => true,
                Input::Rule(rule) => self.rules.values()[rule].1 == Layout::Line,
                Input::Nothing | Input::Ban(_) => false,
            };
            let source = match (layout, indented) {
                (Layout::Column(_), Some(known)) if begins_line => known,
                (Layout::Column(columns), None) if begins_line => {
                    let (state, indentation) = (self.fresh()?, self.indentation(columns));
                    [Input::Nothing, indentation].into_iter().for_each(|it| self.network.graph.step(from, it, state));
                    *indented.insert(state)
                }
                _ => from,
            };
            self.network.graph.step(source, input, target);
        }
        Ok(true)
    }
}
