//! What lints, descriptions and the keys of caches need of one file, from the parser that compiles it.

use std::ops::Range;

use maskwright_ir::Budget;
use pest::Parser;
use pest::iterators::Pairs;

use super::reader::{LarkParser, Rule, charge};
use crate::json::compact_json;
use crate::regex::{self, Dialect, Flags};

/// The terminals of `common` that repeat without a bound. Its whitespace is bounded when generating.
const OPEN_TERMINALS: &str = "INT SIGNED_INT DECIMAL FLOAT SIGNED_FLOAT NUMBER SIGNED_NUMBER ESCAPED_STRING WORD CNAME";

/// How a grammar writes a repeat that has no upper bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenRepeat {
    /// As `*` or `+` after an item.
    Operator,
    /// Where braces can give a bound, as in a regex.
    Quantifier,
    /// As the name of a terminal of `common`.
    Import,
}

fn parse<'a>(text: &'a str, budget: &Budget) -> Option<Pairs<'a, Rule>> {
    budget.check_source(text.len()).and_then(|()| charge(text, budget)).ok()?;
    LarkParser::parse(Rule::file, text).ok()
}

/// The grammar without comments, indentation and blank lines, unless it is refused. It means the same.
pub fn compact(text: &str, budget: &Budget) -> Option<String> {
    let (mut compact, mut end) = (String::with_capacity(text.len()), 0);
    let mut add = |gap: &str, word: &str| {
        let is_wanted = !word.is_empty() && !compact.is_empty() && !compact.ends_with('\n');
        compact.extend([if is_wanted { gap } else { "" }, word]);
    };
    let mut breaks_line = false;
    for leaf in parse(text, budget)?.flatten().filter(|pair| pair.clone().into_inner().next().is_none()) {
        // Between two leaves lie only gaps, comments, and the fixed words and marks of statements.
        let between = &text[std::mem::replace(&mut end, leaf.as_span().end())..leaf.as_span().start()];
        let code = between.split('\n').map(|line| line.split(['#', '/']).next().unwrap_or_default());
        let code = code.collect::<Vec<_>>().join(" ");
        let (written, json) = (leaf.as_str(), (leaf.as_rule() == Rule::schema).then(|| compact_json(leaf.as_str())));
        for (index, word) in code.split([' ', '\t', '\r', '\\']).enumerate().filter(|(_, word)| !word.is_empty()) {
            add(if std::mem::take(&mut breaks_line) { "\n" } else { &" "[..index.min(1)] }, word);
        }
        breaks_line |= written.starts_with(['\r', '\n']);
        if leaf.as_rule() != Rule::line_end {
            let gap = if code.ends_with([' ', '\t']) { " " } else { "" };
            add(if std::mem::take(&mut breaks_line) { "\n" } else { gap }, json.as_deref().unwrap_or(written.trim()));
        }
    }
    Some(compact)
}

/// The repeats that have no upper bound, but for those of `%ignore`.
pub fn open_repeats(text: &str, budget: &Budget) -> Vec<(Range<usize>, OpenRepeat)> {
    let (mut repeats, mut grammars) = (Vec::new(), vec![(0, text)]);
    while let Some((offset, text)) = grammars.pop() {
        for statement in parse(text, budget).into_iter().flatten().filter(|it| it.as_rule() != Rule::ignore) {
            let (kind, mut parts) = (statement.as_rule(), statement.into_inner().flatten().peekable());
            let is_common = kind == Rule::import && parts.peek().is_some_and(|it| it.as_str().starts_with("common"));
            for part in parts {
                let (start, written) = (offset + part.as_span().start(), part.as_str());
                let mut report = |kind| repeats.push((start..start + written.len(), kind));
                match part.as_rule() {
                    Rule::operator if written != "?" => report(OpenRepeat::Operator),
                    Rule::braces if written.replace(' ', "").ends_with(",}") => report(OpenRepeat::Quantifier),
                    Rule::name if is_common && OPEN_TERMINALS.split(' ').any(|name| name == written) => {
                        report(OpenRepeat::Import);
                    }
                    Rule::block => grammars.push((start + 1, &written[1..written.len() - 1])),
                    Rule::regex => {
                        let (pattern, flags) = written[1..].rsplit_once('/').unwrap_or_default();
                        let flags = Flags { verbose: flags.contains('x'), ..Flags::default() };
                        let spans = regex::open_repeats(pattern, Dialect::Python, flags, budget).into_iter();
                        repeats
                            .extend(spans.map(|it| (start + 1 + it.start..start + 1 + it.end, OpenRepeat::Quantifier)));
                    }
                    _ => {}
                }
            }
        }
    }
    repeats
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compact_grammar_keeps_its_literals() {
        let compact = |text| compact(text, &Budget::default());
        let text =
            "// top\n\nstart:  \"a  #\"  /b  \\/ \"/ // c\n\n   | x <#a> \\\n y # d\nx:\n\n%import  a.b ( C,D )\n";
        let expected = "start: \"a  #\" /b  \\/ \"/\n| x <#a> y\nx:\n%import a.b ( C,D )";
        assert_eq!(compact(text).unwrap(), expected);
        assert_eq!(compact("a: %json { \"const\" : \"# b\" } -> c").unwrap(), "a: %json {\"const\":\"# b\"} -> c");
        assert_eq!(compact("start: \""), None);
    }

    #[test]
    fn open_repeats_are_found_in_every_notation() {
        let text =
            "a: b* \"+\" /[+](c)\\1d{2,}/ e{1,} %lark { f: g+ }\n%import common (DIGIT, INT)\n%ignore /h+/ // i*";
        let found: Vec<_> = open_repeats(text, &Budget::default()).into_iter().map(|(span, _)| &text[span]).collect();
        assert_eq!(found, ["*", "{2,}", "{1,}", "INT", "+"]);
    }
}
