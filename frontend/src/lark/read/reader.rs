//! The text of one file, read into statements. `body.rs` reads the right side of a definition.

use maskwright_ir::{Budget, Exceeded};
use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;

use super::dialect::not_plain_lark;
use super::syntax::{Action, Definition, Expression, Id, Span, Statement, Syntax, is_terminal};
use crate::Diagnostic;

mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "lark/read/lark.pest"]
    pub(in crate::lark::read) struct LarkParser;
}
pub(super) use generated::{LarkParser, Rule};

/// Adds the expressions of one file to `syntax`. The names in its definitions pass through `rename`.
pub(super) fn read(
    syntax: &mut Syntax,
    text: &str,
    path: Option<&str>,
    rename: &dyn Fn(&str) -> String,
    budget: &Budget,
) -> Result<Vec<Statement>, Diagnostic> {
    charge(text, budget)?;
    syntax.files.push(path.map(str::to_owned));
    let mut reader = Reader { file: syntax.files.len() - 1, syntax, rename, budget, statements: Vec::new() };
    let pairs = LarkParser::parse(Rule::file, text).map_err(|error| reader.explain(&error, text))?;
    for pair in pairs.filter(|pair| !matches!(pair.as_rule(), Rule::line_end | Rule::EOI)) {
        reader.statement(pair)?;
    }
    Ok(reader.statements)
}

/// Pays for parsing `text`, which cannot be stopped. Nearly every mark or blank may begin a pair that pest keeps.
pub(super) fn charge(text: &str, budget: &Budget) -> Result<(), Exceeded> {
    budget.spend(10 * text.len() + 100 * text.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count())
}

pub(super) struct Reader<'a> {
    pub syntax: &'a mut Syntax,
    pub file: usize,
    pub rename: &'a dyn Fn(&str) -> String,
    pub budget: &'a Budget,
    statements: Vec<Statement>,
}

impl Reader<'_> {
    pub fn span(&self, pair: &Pair<'_, Rule>) -> Span {
        let start = pair.as_span().start();
        Span { file: self.file, start, end: start + pair.as_str().trim_end().len() }
    }

    fn explain(&self, error: &pest::error::Error<Rule>, text: &str) -> Diagnostic {
        let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
        let expects =
            |rule| matches!(&error.variant, ErrorVariant::ParsingError { positives, .. } if positives.contains(&rule));
        let found = text[start..].chars().next();
        let (message, help) = match found {
            _ if expects(Rule::colon) => ("expected `:`".into(), "names are all in lower case, or all in upper case"),
            _ if expects(Rule::schema) => ("expected a schema in braces".into(), "write `%json { ... }`"),
            Some('"') if expects(Rule::string) => ("this string is not closed".into(), "close it on its line"),
            Some('/') if expects(Rule::regex) => {
                ("this regex is not closed".into(), "write a slash inside it as `\\/`")
            }
            Some('\'') => ("unexpected `'`".into(), "strings take double quotes"),
            Some('{') => ("unexpected `{`".into(), "a counted repeat is written `item~2..5`"),
            Some('=') => ("unexpected `=`".into(), "a rule is written `name: ...`; a grammar with `::=` is GBNF"),
            None | Some('\n' | '\r') => ("the line ends too early".into(), "a `\\` at its end joins it to the next"),
            Some(other) => {
                (format!("unexpected `{other}`"), "a line holds one definition, or goes on from the last with `|`")
            }
        };
        let span = Span { file: self.file, start, end: start + found.map_or(0, char::len_utf8) };
        self.syntax.invalid(message, &span).with_help(help)
    }

    /// Refuses in plain Lark what only llguidance has.
    pub fn check_dialect(&self, pair: &Pair<'_, Rule>) -> Result<(), Diagnostic> {
        let (construct, in_lark) = match pair.as_rule() {
            _ if self.syntax.is_llguidance => return Ok(()),
            Rule::braces => ("counts in braces", Some("write `item~2..5`")),
            Rule::name if pair.as_str().contains('-') => ("`-` in a name", Some("write `_`")),
            Rule::and => ("`&`", None),
            Rule::not => ("`~` before an item", None),
            Rule::attributes => ("rule attributes", None),
            Rule::parametric | Rule::applied | Rule::guard => ("parametric rules", None),
            Rule::substring => ("`%regex`", None),
            Rule::nested => ("`%lark`", None),
            Rule::reference => ("references to other grammars", None),
            Rule::settings => ("`%llguidance`", None),
            _ => return Ok(()),
        };
        Err(self.syntax.place(not_plain_lark(format!("Lark has no {construct}"), in_lark), &self.span(pair)))
    }

    fn statement(&mut self, pair: Pair<'_, Rule>) -> Result<(), Diagnostic> {
        self.check_dialect(&pair)?;
        let span = self.span(&pair);
        let statement = match pair.as_rule() {
            Rule::definition => self.definition(Action::Define, pair)?,
            Rule::replace => self.definition(Action::Override, only_part(pair))?,
            Rule::extend => self.definition(Action::Extend, only_part(pair))?,
            Rule::ignore => Statement::Ignore { parts: self.body(only_part(pair), Some("%ignore"))? },
            Rule::import => self.import(pair)?,
            Rule::settings => Statement::Settings(only_part(pair).as_str().into(), span),
            Rule::declare => {
                pair.into_inner().for_each(|name| self.declare(&name));
                return Ok(());
            }
            _ => {
                let name =
                    pair.as_str().split(|c: char| c != '%' && !c.is_ascii_alphabetic()).next().unwrap_or_default();
                let help = "the directives are `%ignore`, `%import`, `%override`, `%extend` and `%declare`; `%json` \
                    stands in a rule";
                let span = Span { end: span.start + name.len(), ..span };
                return Err(self.syntax.invalid(format!("`{name}` is no directive"), &span).with_help(help));
            }
        };
        self.statements.push(statement);
        Ok(())
    }

    fn declare(&mut self, name: &Pair<'_, Rule>) {
        let span = self.span(name);
        let body = self.push(Expression::Declared, span.clone());
        let definition =
            Definition { span, parameters: Vec::new(), is_parametric: false, priority: 0, parts: body..body + 1 };
        self.statements.push(Statement::Definition {
            action: Action::Define,
            name: (self.rename)(name.as_str()),
            definition,
        });
    }

    fn definition(&mut self, action: Action, pair: Pair<'_, Rule>) -> Result<Statement, Diagnostic> {
        let (mut name, mut modifiers, mut attributes) = ("", "", None);
        let mut definition = Definition {
            span: self.span(&pair),
            parameters: Vec::new(),
            is_parametric: false,
            priority: 0,
            parts: 0..0,
        };
        for part in pair.into_inner() {
            self.check_dialect(&part)?;
            let span = self.span(&part);
            match part.as_rule() {
                Rule::modifiers => modifiers = part.as_str(),
                Rule::name => (name, definition.span) = (part.as_str(), span),
                Rule::parametric => definition.is_parametric = true,
                Rule::parameters => {
                    definition.parameters.extend(part.into_inner().map(|it| (self.rename)(it.as_str())))
                }
                Rule::priority if self.syntax.is_llguidance => {
                    return Err(self.syntax.unsupported("llguidance's dialect has no priorities", &span));
                }
                Rule::priority => {
                    let priority = only_part(part).as_str().parse();
                    definition.priority =
                        priority.map_err(|_| self.syntax.invalid("this priority is too large", &span))?;
                }
                Rule::attributes => attributes = Some(part),
                Rule::body => {
                    definition.parts = self.body(part, (is_terminal(name) || name.starts_with('_')).then_some(name))?;
                }
                _ => {}
            }
        }
        let is_decorated = !modifiers.is_empty() || !definition.parameters.is_empty();
        if is_terminal(name) && (is_decorated || definition.is_parametric || attributes.is_some()) {
            let message = format!("the terminal `{name}` cannot have a `?`, a `!`, parameters or attributes");
            return Err(self.syntax.invalid(message, &definition.span));
        }
        if name.starts_with('_') && modifiers.contains('?') {
            let message = format!("`{name}` begins with `_`, so it cannot have a `?`");
            return Err(self.syntax.invalid(message, &definition.span));
        }
        if let Some(attributes) = attributes {
            definition.parts.end = self.with_attributes(name, definition.body(), attributes)? + 1;
        }
        Ok(Statement::Definition { action, name: (self.rename)(name), definition })
    }

    /// The body of a `rule` that has these attributes.
    fn with_attributes(&mut self, rule: &str, body: Id, attributes: Pair<'_, Rule>) -> Result<Id, Diagnostic> {
        let (mut suffix, mut is_lazy, mut is_lexeme, mut max_tokens) = (None, false, false, None);
        let mut is_stop = false;
        for attribute in attributes.into_inner() {
            let (span, mut parts) = (self.span(&attribute), attribute.into_inner());
            let (name, value) = (parts.next().map_or("", |name| name.as_str()), parts.next());
            let malformed = |syntax: &Syntax| syntax.invalid(format!("`{name}` cannot be given like this"), &span);
            match (name, value) {
                ("capture" | "stop_capture", _) => {}
                ("lazy", None) => is_lazy = true,
                // An empty one only says that the end of the output may end the rule.
                ("stop" | "suffix", Some(value)) if value.as_str() == "\"\"" => is_lexeme = true,
                ("stop" | "suffix", Some(value)) if suffix.is_none() && value.as_rule() != Rule::decimal => {
                    (suffix, is_lazy, is_stop) = (Some(self.atom(value)?), true, name == "stop");
                }
                ("max_tokens", Some(value)) => {
                    max_tokens = Some(value.as_str().parse().map_err(|_| malformed(self.syntax))?);
                }
                ("lazy" | "stop" | "suffix" | "max_tokens", _) => return Err(malformed(self.syntax)),
                ("temperature", _) => {
                    let error = self.syntax.unsupported("the attribute `temperature` is not supported", &span);
                    return Err(error.with_help("a mask only allows tokens: set the temperature in your sampler"));
                }
                _ => {
                    let help =
                        "the attributes are `lazy`, `stop`, `suffix`, `max_tokens`, `capture` and `stop_capture`";
                    return Err(self.syntax.invalid(format!("`{name}` is no attribute"), &span).with_help(help));
                }
            }
        }
        if !is_lexeme && !is_lazy && max_tokens.is_none() {
            return Ok(body);
        }
        let span = self.syntax.span(body).clone();
        let lexeme = self
            .push(Expression::Lexeme { name: rule.into(), body, suffix, is_stop, is_lazy, max_tokens }, span.clone());
        Ok(self.push(Expression::Choice(vec![lexeme]), span))
    }

    fn import(&self, pair: Pair<'_, Rule>) -> Result<Statement, Diagnostic> {
        let span = self.span(&pair);
        let words = |pair: Pair<'_, Rule>| pair.into_inner().map(|name| name.as_str().to_owned()).collect::<Vec<_>>();
        let (mut is_relative, mut path, mut list, mut alias) = (false, Vec::new(), None, None);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::relative => is_relative = true,
                Rule::path => path = words(part),
                Rule::name_list => list = Some(words(part)),
                _ => alias = Some(part.as_str().to_owned()),
            }
        }
        let names = list.unwrap_or_else(|| path.pop().into_iter().collect());
        if path.is_empty() {
            let help = "write `%import file.NAME` or `%import file (ONE, TWO)`";
            return Err(self.syntax.invalid("this import names nothing in its file", &span).with_help(help));
        }
        if alias.as_ref().is_some_and(|alias| is_terminal(alias) != is_terminal(&names[0])) {
            return Err(self.syntax.invalid("an import cannot turn a terminal into a rule, nor the reverse", &span));
        }
        let names = names.into_iter().map(|name| (name.clone(), alias.clone().unwrap_or(name))).collect();
        Ok(Statement::Import { is_relative, path, names, span })
    }

    pub fn push(&mut self, expression: Expression, span: Span) -> Id {
        self.syntax.expressions.push((expression, span));
        self.syntax.expressions.len() - 1
    }
}

pub(super) fn only_part(pair: Pair<'_, Rule>) -> Pair<'_, Rule> {
    pair.into_inner().next().expect("the pest grammar gives this rule a part")
}
