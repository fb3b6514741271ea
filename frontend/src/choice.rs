//! A list of texts, of which the output is one.

use maskwright_ir::{Accept, AutomatonBuilder, Label, Rule, RuleId, StateId};

use crate::{Context, Diagnostic};

/// Lowers `choices` to a trie.
pub fn lower(choices: &[impl AsRef<str>], context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let mut sorted: Vec<&[u8]> = choices.iter().map(|choice| choice.as_ref().as_bytes()).collect();
    let bytes = sorted.iter().map(|choice| choice.len()).sum();
    context.budget.check_source(bytes)?;
    context.budget.spend(bytes + 20 * choices.len())?;
    sorted.sort_unstable();

    let mut trie = AutomatonBuilder::default();
    let (mut previous, mut path): (&[u8], _) = (&[], vec![StateId::START]);
    for choice in sorted {
        let shared = choice.iter().zip(previous).take_while(|(a, b)| a == b).count();
        path.truncate(shared + 1);
        let states = trie.state_count() + choice.len() - shared;
        context.budget.check_automaton(states, states)?;
        for (depth, &byte) in choice.iter().enumerate().skip(shared) {
            path.push(trie.then(path[depth], Label::byte(byte)));
        }
        trie.set_accept(path[choice.len()], Accept::Yes);
        previous = choice;
    }
    Ok(context.module.add(Rule::own("choice", trie.finish())))
}
