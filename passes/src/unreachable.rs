//! Drops the rules that the start rule does not reach.

use maskwright_ir::{Exceeded, Module, RuleId};

use crate::call_graph;
use crate::edges::{own_automata, rename_calls};
use crate::workspace::Workspace;

pub(crate) fn run(module: &mut Module, _: &mut Workspace<'_>) -> Result<(), Exceeded> {
    let mut reached = call_graph::bottom_up(module);
    if reached.len() == module.rules.len() {
        return Ok(());
    }
    // The rules keep their order, so the calls of each state stay sorted.
    reached.sort_unstable();
    let mut new_ids = vec![None; module.rules.len()];
    for (index, id) in reached.iter().enumerate() {
        new_ids[id.index()] = Some(RuleId::new(index));
    }
    let mut is_reached = new_ids.iter().map(Option::is_some);
    module.rules.retain(|_| is_reached.next() == Some(true));

    let rename = |id: RuleId| new_ids[id.index()].expect("a reached rule calls only reached rules");
    for automaton in own_automata(module) {
        rename_calls(automaton, rename);
    }
    module.start = rename(module.start);
    Ok(())
}
