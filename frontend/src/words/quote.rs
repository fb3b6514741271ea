//! The quotes of a document: its suffix automaton, entered only where a quote may begin.
//!
//! A symbol is a character with a flag that says whether a quote may begin at it. Once a quote has begun, the text that it
//! has read decides each later flag, so no state that can be reached has two edges for one character.

use maskwright_ir::{Accept, Leaf, Rule, RuleId, StateId};
use maskwright_options::Unit;

use super::characters::{MARKS, Role};
use super::suffix_automaton::{Edge, ROOT, SuffixAutomaton};
use crate::text::{Move, Utf8Builder};
use crate::{Context, Diagnostic};

/// Lowers the quotes of `document`, of which none is empty.
pub fn substring(document: &str, unit: Unit, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let budget = context.budget;
    budget.check_source(document.len())?;
    budget.check_states(document.len())?;
    let (mut factors, mut last_characters) = (SuffixAutomaton::new(), Vec::new());
    for Cuts { character, may_begin, may_end } in cuts(document, unit) {
        let prefix = factors.push(u32::from(character) << 1 | u32::from(may_begin), budget)?;
        last_characters.extend(may_end.then_some(prefix));
    }
    let accepts = factors.ending_at(last_characters);

    let (mut bytes, mut moves) = (Utf8Builder::default(), Vec::new());
    // No edge leads to the root, so its id can stand for "not reached".
    let (mut ids, mut pending) = (vec![StateId::START; factors.state_count()], vec![ROOT]);
    while let Some(state) = pending.pop() {
        for &Edge { symbol, target } in factors.edges(state).iter().filter(|edge| state != ROOT || edge.symbol & 1 == 1)
        {
            let id = &mut ids[target as usize];
            if *id == StateId::START {
                *id = bytes.automaton.state();
                pending.push(target);
            }
            moves.push(Move { first: symbol >> 1, last: symbol >> 1, target: *id });
        }
        budget.spend(4 + 4 * moves.len())?;
        budget.check_states(bytes.automaton.state_count())?;
        bytes.read(ids[state as usize], &moves, false);
        bytes.automaton.set_accept(ids[state as usize], if accepts[state as usize] { Accept::Yes } else { Accept::No });
        moves.clear();
    }
    drop(factors);
    Ok(context.module.add(Rule::shared("quote", Leaf::new(bytes.automaton.finish()))))
}

/// Whether a quote may have this character as its first, and as its last.
struct Cuts {
    character: char,
    may_begin: bool,
    may_end: bool,
}

fn cuts(document: &str, unit: Unit) -> impl Iterator<Item = Cuts> {
    let with_role = |role: &mut Role, character| {
        *role = role.then(character);
        Some((character, *role))
    };
    // Blanks stand around the document, so that each character has two neighbours on either side.
    let padded = "  ".chars().chain(document.chars()).chain("  ".chars());
    let text: Vec<(char, Role)> = padded.scan(Role::Space, with_role).collect();
    (2..text.len() - 2).map(move |at| {
        let (character, role) = text[at];
        let is_anywhere = unit == Unit::Character;
        // Whether it joins two words depends on what follows, so a quote does not begin with it in either case.
        let may_join = is_joiner(character) && text[at - 1].1 == Role::Letter;
        Cuts {
            character,
            may_begin: is_anywhere || role != Role::Space && !may_join && !is_inside_word(&text, at),
            may_end: is_anywhere || role != Role::Space && !is_inside_word(&text, at + 1),
        }
    })
}

/// Whether a cut before `text[at]` would part a word.
fn is_inside_word(text: &[(char, Role)], at: usize) -> bool {
    let (character, role) = text[at];
    (text[at - 1].1, role) == (Role::Letter, Role::Letter)
        || !character.is_ascii() && MARKS.contains(character)
        || joins(&text[at - 2..=at])
        || joins(&text[at - 1..=at + 1])
}

fn is_joiner(character: char) -> bool {
    matches!(character, '\'' | '’' | '_' | '.' | ',')
}

/// Whether the middle one of three characters makes one word of its neighbours, so that a quote cannot turn `can't` into
/// `can`, or `1,500` into `500`.
fn joins(three: &[(char, Role)]) -> bool {
    match *three {
        [(before, Role::Letter), ('.' | ',', _), (after, Role::Letter)] => before.is_numeric() && after.is_numeric(),
        [(_, Role::Letter), (middle, _), (_, Role::Letter)] => is_joiner(middle),
        _ => false,
    }
}
