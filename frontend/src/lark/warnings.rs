//! Names the symbols that no text can pass, and the terminals that were narrowed.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use maskwright_ir::Exceeded;

use super::flow;
use super::lex::scan::Boundary;
use super::lex::scanner::Scanner;
use super::lex::terminal::Texts;
use super::network::{Input, Network, Step};
use super::product::Product;
use super::read::syntax::Syntax;
use crate::{Diagnostic, Kind};

const LONGEST_MATCH: &str = "put a separator before it, make the earlier terminal stop sooner, or use \
    `lexer=\"dynamic_complete\"`, where a terminal that is not ignored may end early";
const ANOTHER_WINS: &str = "put a separator before it, or tell it from the terminals that can come in its place";
const FROM_PYTHON: &str = "give it a pattern; for the terminals of an `Indenter`, pass the option `postlex`";

/// Whether `written` plainly has nothing [`impassable`]: each rule can finish, and each terminal that `scanner` could not
/// read somewhere can come there after a gap. A network of the same texts must have been explored with `scanner`.
pub(super) fn all_can_pass(written: &Network, scanner: &mut Scanner<'_>) -> Result<bool, Exceeded> {
    let gap = scanner.terminals.iter().position(|terminal| matches!(terminal.texts, Texts::Gap(_)));
    for (terminal, boundary) in scanner.failures().into_iter().filter(|failure| Some(failure.0) != gap) {
        let Some(gap) = gap.map_or(Ok(None), |gap| scanner.scan(gap, boundary))? else { return Ok(false) };
        let mut passes = false;
        for end in scanner.ends(gap).to_vec() {
            passes = passes || scanner.scan(terminal, end)?.is_some();
        }
        if !passes {
            return Ok(false);
        }
    }
    let Network { graph, rules, .. } = written;
    let steps = graph.steps.iter().enumerate().flat_map(|(state, steps)| steps.iter().map(move |step| (state, step)));
    let start = |step: &Step| if let Input::Rule(rule) = step.input { rules[rule].start } else { step.target };
    let ends = (0..graph.steps.len()).filter(|&state| graph.accepts[state]).collect();
    let can_end = flow::can_end(graph.steps.len(), ends, steps.map(|(state, step)| [state, start(step), step.target]));
    Ok(rules.iter().all(|rule| can_end[rule.start]))
}

pub(super) fn impassable(product: &mut Product<'_, '_>, syntax: &Syntax) -> Result<Vec<Diagnostic>, Diagnostic> {
    let (network, scanner) = (product.network, &mut *product.scanner);
    let productive: HashSet<usize> =
        product.instances.iter().filter(|it| !it.exits.is_empty()).map(|it| it.rule).collect();
    let (mut warnings, mut endless) = (Vec::new(), None);
    let unpassed: BTreeMap<_, _> = product.passed.iter().filter(|(_, (_, passed))| !passed).collect();
    for (&origin, &(input, _)) in unpassed {
        let never = |name: &str| match network.modes.is_empty() {
            true => {
                let message =
                    format!("`{name}` can never match here: the terminal before it takes its longest match first");
                Diagnostic::new(Kind::Unsatisfiable, message).with_help(LONGEST_MATCH)
            }
            false => {
                let message =
                    format!("`{name}` never comes where it is expected: the lexer or the parser prefers another");
                Diagnostic::new(Kind::Unsatisfiable, message).with_help(ANOTHER_WINS)
            }
        };
        let warning = match input {
            Input::Terminal(terminal, _) => {
                let name = scanner.terminals[terminal].name.clone();
                if scanner.terminals[terminal].texts == Texts::Declared {
                    let message = format!("`{name}` is only declared, so the alternatives that need it are left out");
                    Diagnostic::new(Kind::Narrowed, message).with_help(FROM_PYTHON)
                } else if scanner.scan(terminal, Boundary::START)?.is_some() {
                    never(&name)
                } else {
                    Diagnostic::new(Kind::Unsatisfiable, format!("the terminal `{name}` matches no text here"))
                }
            }
            Input::Rule(rule) if productive.contains(&rule) => never(&network.rules[rule].name),
            Input::Rule(rule) => {
                endless.get_or_insert((&network.rules[rule].name, origin));
                continue;
            }
            Input::Nothing | Input::Ban(_) => continue,
        };
        warnings.push(syntax.place(warning, syntax.span(origin)));
    }
    if let (Some((name, origin)), true) = (endless, warnings.is_empty()) {
        let warning = Diagnostic::new(Kind::Unsatisfiable, format!("the rule `{name}` can never finish"));
        warnings
            .push(syntax.place(warning.with_help("give its recursion an alternative that ends"), syntax.span(origin)));
    }
    Ok(warnings)
}

pub(super) fn narrowed(scanner: &Scanner<'_>, syntax: &Syntax) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let place = |terminal: &usize| (scanner.terminals[*terminal].origin, &*scanner.terminals[*terminal].name);
    for (origin, name) in scanner.lost_early_ends.iter().map(place) {
        let message = format!("`{name}` does not end early at a place where its lookahead needs more text");
        warnings.push(syntax.place(Diagnostic::new(Kind::Narrowed, message), syntax.span(origin)));
    }
    let causes = |ends: &BTreeSet<Boundary>| -> BTreeSet<_> {
        ends.iter().filter_map(|end| scanner.left_by.get(end)).map(place).collect()
    };
    for (origin, name) in causes(&scanner.lost_odd_cases) {
        let message =
            format!("texts in which `İ`, `ı`, `ſ` or the Kelvin sign comes right after `{name}` are left out");
        warnings.push(syntax.place(Diagnostic::new(Kind::Narrowed, message), syntax.span(origin)));
    }
    for (origin, name) in causes(&scanner.lingering) {
        let message = format!(
            "some texts end `{name}` only because a longer match fails many terminals later, and those are left out"
        );
        let help = "write it so that it can be read in one way, as in `/\"([^\"\\\\]|\\\\.)*\"/`";
        warnings.push(syntax.place(Diagnostic::new(Kind::Narrowed, message).with_help(help), syntax.span(origin)));
    }
    warnings
}
