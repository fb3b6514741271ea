//! Draws a module for Graphviz.

use std::fmt::{self, Display};

use crate::text::Printer;
use crate::{Accept, Module, RuleId};

/// `module` in Graphviz's DOT language: one box a rule, with the labels of the text form.
pub fn dot(module: &Module) -> String {
    let printer = Printer::new(module);
    let graph = fmt::from_fn(|out| {
        writeln!(out, "digraph {{\n  rankdir=LR\n  node [shape=circle]\n  start [shape=point]")?;
        module.rule_ids().try_for_each(|id| write_rule(out, module, &printer, id))?;
        writeln!(out, "  start -> r{}s0\n}}", module.start.0)
    });
    graph.to_string()
}

fn write_rule(out: &mut fmt::Formatter<'_>, module: &Module, printer: &Printer<'_>, id: RuleId) -> fmt::Result {
    let (automaton, rule) = (module.rule(id).automaton(), id.0);
    writeln!(out, "  subgraph cluster_{rule} {{\n    label={}", quoted(printer.heading(id)))?;
    for state in automaton.states() {
        write!(out, "    r{rule}s{0} [label={0}", state.0)?;
        match automaton.accept(state) {
            Accept::No => writeln!(out, "]"),
            Accept::Yes => writeln!(out, " shape=doublecircle]"),
            Accept::If(tests) => writeln!(out, " shape=doublecircle xlabel={}]", quoted(printer.effect(tests))),
        }?;
        for edge in automaton.edges(state) {
            let label = quoted(printer.label(edge.label));
            writeln!(out, "    r{rule}s{} -> r{rule}s{} [label={label}]", state.0, edge.target.0)?;
        }
    }
    writeln!(out, "  }}")
}

/// Graphviz reads HTML's entities in every label.
fn quoted(text: impl Display) -> String {
    format!("\"{}\"", text.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
