//! Special tokens in a grammar: `<|end|>` by text, and `<[7]>`, `<[1-5,9]>`, `<[^7]>` or `<[*]>` by id.

use maskwright_ir::special::{CLOSE, ID_DIGITS, OPEN};
use maskwright_ir::{Accept, AutomatonBuilder, Label, Rule, RuleId, StateId};

use crate::{Context, Diagnostic, Kind};

/// One past the greatest id that can be spelled.
const IDS: u32 = 10u32.pow(ID_DIGITS as u32);

/// Adds the rule for the token that `text` names, angle brackets included.
pub(crate) fn lower(text: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    context.budget.spend(100 * text.len())?;
    let mut automaton = AutomatonBuilder::default();
    let end = match text.strip_prefix("<[").and_then(|rest| rest.strip_suffix("]>")) {
        None => read_by_text(&mut automaton, StateId::START, text),
        Some(list) => {
            let ranges = id_ranges(list).ok_or_else(|| {
                Diagnostic::new(Kind::Invalid, format!("`{text:.60}` is not a list of token ids below {IDS}"))
                    .with_help("write `<[7]>`, `<[1-5,9]>`, `<[^7]>` or `<[*]>`")
            })?;
            // At each of its ends, a range takes up to nine chains of digits for each digit.
            let chains = |&(first, end): &(u32, u32)| (end.saturating_sub(first) as usize).min(18 * ID_DIGITS);
            context.budget.spend(ranges.iter().map(|range| 50 * ID_DIGITS * chains(range)).sum())?;
            read_by_id(&mut automaton, &ranges)
        }
    };
    automaton.set_accept(end, Accept::Yes);
    Ok(context.module.add(Rule::own(text.to_owned(), automaton.finish())))
}

/// Adds states that read the special token whose text is `text`, and returns the last.
pub(crate) fn read_by_text(automaton: &mut AutomatonBuilder, from: StateId, text: &str) -> StateId {
    let open = automaton.then(from, Label::byte(OPEN));
    let id = (0..ID_DIGITS).fold(open, |state, _| automaton.then(state, Label::range(b'0', b'9')));
    automaton.literal(id, &[text.as_bytes(), &[CLOSE]].concat())
}

fn read_by_id(automaton: &mut AutomatonBuilder, ranges: &[(u32, u32)]) -> StateId {
    let open = automaton.then(StateId::START, Label::byte(OPEN));
    // `left[n]` reads any `n` digits, and then any text.
    let left: Vec<StateId> = (0..=ID_DIGITS).map(|_| automaton.state()).collect();
    left.windows(2).for_each(|pair| automaton.edge(pair[1], Label::range(b'0', b'9'), pair[0]));
    automaton.edge(left[0], Label::range(0, CLOSE - 1), left[0]);
    for &(mut first, end) in ranges {
        while first < end {
            let fits =
                |digits: &usize| first % 10u32.pow(*digits as u32) == 0 && first + 10u32.pow(*digits as u32) <= end;
            let free = (1..=ID_DIGITS).take_while(fits).count();
            let fixed = automaton.literal(open, &format!("{first:0ID_DIGITS$}").as_bytes()[..ID_DIGITS - free]);
            automaton.edge(fixed, Label::EMPTY, left[free]);
            first += 10u32.pow(free as u32);
        }
    }
    automaton.then(left[0], Label::byte(CLOSE))
}

/// The ids of a list, as pairs of a first id and one past the last.
pub(crate) fn id_ranges(list: &str) -> Option<Vec<(u32, u32)>> {
    if list == "*" {
        return Some(vec![(0, IDS)]);
    }
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        (first <= last && last < IDS).then(|| (first, last + 1))
    };
    let Some(excluded) = list.strip_prefix('^') else { return list.split(',').map(range).collect() };
    let mut excluded: Vec<(u32, u32)> =
        excluded.split(',').map(range).chain([Some((IDS, IDS))]).collect::<Option<_>>()?;
    excluded.sort_unstable();
    let gaps =
        excluded.into_iter().scan(0, |next, (first, end)| Some((std::mem::replace(next, end.max(*next)), first)));
    Some(gaps.collect())
}
