//! What the lexer does after a terminal, given what the parser expects: its lexemes, what it ignores, and a `stop`.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::Exceeded;

use super::lexemes::Lexemes;
use crate::lark::lex::scan::{self, Boundary, Scan};
use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::Texts;
use crate::lark::network::{Ban, END, Input, Mode, NO_BAN, Network, Rule, State};

/// A set lists only the terminals that a mode can change. This number less a class stands for any other of that class.
pub(super) const SOME: usize = usize::MAX;

/// A network with modes and gaps.
#[derive(Default)]
pub(super) struct Lexed {
    pub network: Network,
    /// A terminal that may have lost texts to a reading that is not sure to be under way.
    pub narrowed: Option<usize>,
    /// A terminal whose `stop` cannot be honoured, and why.
    pub refused: Option<(usize, &'static str)>,
    /// The plain rules that have a call after which no terminal of the whole grammar's class is expected.
    pub may_be_last: BTreeSet<usize>,
}

/// What the lexer does after a terminal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sequel {
    pub mode: Mode,
    /// The terminal that may be ignored.
    gap: Option<usize>,
    /// It holds after the gap, or at once where there can be none.
    ban: Ban,
}

pub(super) struct Lexer<'a, 'b> {
    pub lexemes: &'a mut Lexemes,
    pub scanner: &'a mut Scanner<'b>,
    pub lexed: Lexed,
    pub detours: HashMap<(Sequel, State), State>,
}

impl Lexer<'_, '_> {
    /// The sequel of `last`, or of the start, where `expected` are and `beside` may be. The parser is in the first of
    /// the `scopes`, or may be in the second.
    pub fn sequel(
        &mut self,
        last: Option<usize>,
        scopes: [usize; 2],
        expected: &BTreeSet<usize>,
        beside: &BTreeSet<usize>,
    ) -> Result<Sequel, Exceeded> {
        let (mut sure, mut all) = (expected.clone(), expected | beside);
        let skips = last.is_some() || self.lexemes.allow_initial_skip;
        let skipping =
            [(scopes[0], &sure), (scopes[1], &all)].map(|(scope, set)| self.skipping(scope, set).filter(|_| skips));
        let [skip, other] = skipping.map(|scope| scope.and_then(|scope| self.lexemes.scopes[scope].skip));
        let gap = skip.filter(|_| skip == other);
        self.lexed.narrowed = self.lexed.narrowed.or(skip.or(other).filter(|_| skip != other));
        sure.extend(gap);
        all.extend(skip.into_iter().chain(other));

        let mut found = self.lexemes_among(&sure, &all)?;
        let mut ban = NO_BAN;
        if let Some(last) = last
            && self.read_stop_again(last, &sure, &all, &mut found)?
        {
            ban = self.lexed.network.bans.of(vec![END]);
        } else if let Some(scope) = skipping[0].filter(|_| gap.is_some()) {
            ban = self.ban_of_inner(scope, expected)?;
            for (_, lexeme) in
                found.iter_mut().filter(|it| Some(it.0) == gap && !self.lexemes.scopes[scope].ignore_once)
            {
                *lexeme = self.scanner.terminal(Texts::Gap(vec![*lexeme]), *lexeme);
            }
        }
        Ok(Sequel { mode: self.lexed.network.mode(&found, self.scanner.budget)?, gap, ban })
    }

    /// `scope`, and then the grammars around it.
    fn outward(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.lexemes.scopes[scope].parent)
    }

    fn class_of(&self, listed: usize) -> usize {
        if listed < self.lexemes.languages.len() { self.lexemes.class_of(listed) } else { SOME - listed }
    }

    /// The grammar whose ignored text may follow a terminal of `scope`: the innermost that has one of `expected`.
    pub fn skipping(&self, scope: usize, expected: &BTreeSet<usize>) -> Option<usize> {
        self.outward(scope)
            .find(|&scope| expected.iter().any(|&it| self.class_of(it) == self.lexemes.scopes[scope].class))
    }

    /// Whether `listed` belongs neither to `scope` nor to a grammar around it.
    fn is_inner(&self, listed: usize, scope: usize) -> bool {
        self.outward(scope).all(|scope| self.lexemes.scopes[scope].class != self.class_of(listed))
    }

    /// A text that is also a terminal of an inner grammar takes the parser into that grammar.
    pub fn scope_of_inner_twin(&self, terminal: usize) -> Option<usize> {
        let Lexemes { languages, twins, .. } = &*self.lexemes;
        let twin = twins[terminal].iter().find(|&&twin| self.is_inner(twin, languages[terminal].scope))?;
        Some(languages[*twin].scope)
    }

    /// Text that `scope` ignores closes the grammars inside it, even those that were about to begin.
    fn ban_of_inner(&mut self, scope: usize, expected: &BTreeSet<usize>) -> Result<Ban, Exceeded> {
        let is_inner = |it: &usize| self.is_inner(*it, scope);
        let count = if expected.iter().any(is_inner) { self.lexemes.languages.len() } else { 0 };
        self.scanner.budget.spend(10 * count)?;
        let inner = (0..count).filter(is_inner).collect();
        Ok(self.lexed.network.bans.of(inner))
    }

    /// Each terminal of `sure` with its lexeme among `all`.
    fn lexemes_among(
        &mut self,
        sure: &BTreeSet<usize>,
        all: &BTreeSet<usize>,
    ) -> Result<Vec<(usize, usize)>, Exceeded> {
        let Self { lexemes, scanner, lexed, .. } = self;
        let mut found = Vec::new();
        for &terminal in sure.range(..lexemes.twins.len()) {
            let lexeme = lexemes.among(terminal, all, scanner)?;
            if lexed.narrowed.is_none_or(|it| lexemes.is_skip(it))
                && all.len() > sure.len()
                && lexeme != lexemes.among(terminal, sure, scanner)?
            {
                lexed.narrowed = Some(terminal);
            }
            let stop = |it: usize| &lexemes.languages[it].stop;
            if let Some(&twin) =
                lexemes.twins[terminal].iter().find(|&&it| stop(it) != stop(terminal) && all.contains(&it))
            {
                let stopped = if stop(twin).is_empty() { terminal } else { twin };
                lexed.refused =
                    Some((stopped, "one text can end in two ways, and the next terminal may read one again"));
            }
            found.push((terminal, lexeme));
        }
        Ok(found)
    }

    /// Whether the next terminal may read the stop of `last` again. The lexemes that were `found` then lose that text.
    fn read_stop_again(
        &mut self,
        last: usize,
        sure: &BTreeSet<usize>,
        all: &BTreeSet<usize>,
        found: &mut [(usize, usize)],
    ) -> Result<bool, Exceeded> {
        let Self { lexemes, scanner, lexed, .. } = self;
        let stop = &lexemes.languages[last].stop;
        let begins = |it: &usize| lexemes.languages.get(*it).is_some_and(|it| it.beginning.starts_with(stop));
        if stop.is_empty() || !sure.iter().all(begins) || !all.iter().any(begins) {
            return Ok(false);
        }
        let is_sure = !sure.is_empty() && all.iter().all(begins);
        lexed.narrowed = lexed.narrowed.or((!is_sure).then_some(last));
        for (terminal, lexeme) in found {
            if lexemes.is_skip(*terminal) || lexemes.languages[*terminal].states.is_empty() {
                lexed.refused = Some((last, "its text would also begin a `%json`, or text that is ignored"));
            }
            let whole = scanner.scan(*lexeme, Boundary::START)?.filter(|_| is_sure);
            let states = whole.map_or(&[][..], |whole| scanner.get(whole).states());
            let start = stop.iter().try_fold(0, |state: usize, &class| states.get(state)?.target(class));
            let rest = |start: usize| {
                scan::explore(start, scanner.budget, |it, name| Ok(states[it].renamed(|it| Some(name(it)))))
            };
            let rest = start.map(rest).transpose()?.and_then(|rest| scanner.add(Scan::Text(rest)));
            *lexeme = scanner.terminal(rest.map_or(Texts::Nothing, Texts::Fixed), *terminal);
        }
        Ok(true)
    }

    /// The state from which the gap and the ban of `sequel` lead to `target`.
    pub fn detour(&mut self, sequel: Sequel, target: State) -> Result<State, Exceeded> {
        if let Some(&known) = self.detours.get(&(sequel, target)) {
            return Ok(known);
        }
        let (graph, mut first) = (&mut self.lexed.network.graph, target);
        let ban = (sequel.ban != NO_BAN).then_some(Input::Ban(sequel.ban));
        for input in ban.into_iter().chain(sequel.gap.map(|gap| Input::Terminal(gap, Some(sequel.mode)))) {
            let state = graph.state(self.scanner.budget)?;
            graph.step(state, input, std::mem::replace(&mut first, state));
        }
        if sequel.gap.is_some() {
            graph.step(first, Input::Nothing, target);
        }
        Ok(*self.detours.entry((sequel, target)).or_insert(first))
    }

    pub fn begin_with(&mut self, sequel: Sequel) -> Result<(), Exceeded> {
        let (network, budget) = (&mut self.lexed.network, self.scanner.budget);
        network.first_mode = sequel.mode;
        if sequel.gap.is_some() {
            let (call, end) = (network.graph.state(budget)?, network.graph.state(budget)?);
            network.graph.step(call, Input::Rule(std::mem::replace(&mut network.root, network.rules.len())), end);
            network.graph.accepts[end] = true;
            let start = self.detour(sequel, call)?;
            self.lexed.network.rules.push(Rule { name: "text".into(), start });
        }
        Ok(())
    }
}
