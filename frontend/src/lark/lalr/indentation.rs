//! Lark's `Indenter`: blocks by indentation, and line breaks that count for nothing inside brackets.
//!
//! The column of the current block and whether a bracket is open become a parameter of each rule. A line break leaves its
//! indentation pending (see `lex/lines.rs`). A dedent passes it on, an indent reads more columns than its rule has, and
//! any other terminal is preceded by just as many.

use foldhash::HashMap;
use maskwright_ir::{Exceeded, Interner, walk};
use maskwright_options::Indenter;

use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::Texts;
use crate::lark::network::{Input, Mode, Network, Rule, State, Step};
use crate::lark::read::symbols::Symbols;
use crate::lark::read::syntax::Expression;
use crate::regex::{Flags, Tree, Width};
use crate::{Diagnostic, Kind};

/// A rule that opens more brackets and blocks than this does so in a loop, without closing them.
const MAX_OPEN: usize = 32;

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
    /// Outside brackets, in a rule that has no line break, and so is the same in every block.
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
        let has_lines = self.states_with_lines(plain);
        let mut rewrite = Rewrite {
            roles: self,
            plain,
            has_lines,
            max_columns,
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
                let error = symbols
                    .definitions
                    .syntax
                    .unsupported(message, symbols.definitions.syntax.span(symbols.terminals[self.newline].id));
                return Err(error.with_help("write an opening terminal and its closing one in the same rule"));
            }
        }
        Ok(rewrite.network)
    }

    /// The states from which a line break, an indent or a dedent can be read before their rule ends.
    fn states_with_lines(&self, plain: &Network) -> Vec<bool> {
        let (mut edges, mut goals) = (Vec::new(), Vec::new());
        for (source, steps) in (0..).zip(&plain.graph.steps) {
            for step in steps {
                edges.push((source, step.target as u32));
                match step.input {
                    Input::Terminal(terminal, _) if self.is_layout(terminal) => goals.push(source),
                    Input::Rule(rule) => edges.push((source, plain.rules[rule].start as u32)),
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
    scanner: &'a mut Scanner<'b>,
    network: Network,
    /// By a plain state, the layout that its rule was entered in, and those that the rule has opened since.
    states: HashMap<(State, Vec<Layout>), State>,
    rules: Interner<(usize, Layout)>,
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
        self.rules.intern((usize::MAX, Layout::Line));
        self.network.root = self.network.rules.len();
        self.network.rules.push(Rule { name: "lines".into(), start });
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
        let copy = self.rules.intern((rule, layout)) as usize;
        if copy == self.network.rules.len() {
            let start = self.state(*start, vec![layout])?;
            self.network.rules.push(Rule { name: name.clone(), start });
        }
        Ok(copy)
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
                (Input::Terminal(terminal, _), Layout::Bracketed) if roles.is_layout(terminal) => continue,
                (Input::Terminal(terminal, mode), Layout::Column(columns)) if Some(terminal) == roles.indent => {
                    let widths = self.widths()?;
                    self.network.graph.step(from, Input::Terminal(terminal, mode.map(|mode| 2 * mode)), widths[0]);
                    for deeper in (columns..self.max_columns).map(|less| less + 1) {
                        let inside = self.state(target, [layouts, &[Layout::Column(deeper)]].concat())?;
                        let nothing_more = self.indentation(0);
                        self.network.graph.step(widths[deeper as usize], nothing_more, inside);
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
