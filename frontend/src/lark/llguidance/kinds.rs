//! Joins the readings that part only because two terminals match one text.
//!
//! Texts that the same terminals match are of one *kind*. Over kinds, the subset construction sees that `"if" a | NAME b`
//! goes on with `a | b` after the text `if`, and with `b` after any other name. One reading then knows all that is expected.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use maskwright_ir::{Exceeded, Interner};

use super::abreast;
use super::lexemes::{Language, Lexemes};
use crate::lark::lex::scan::{self, Boundary, ScanState};
use crate::lark::lex::scanner::Scanner;
use crate::lark::network::{Input, Network, Step};

/// The steps that inlining one rule may add. Only readings that lie in one rule can be joined.
const INLINING: usize = 3_000;
/// The work that following the readings abreast may take.
const ABREAST_WORK: u64 = 6_000_000;

/// For each state of a network, the terminals that other readings may expect there.
pub(super) type Beside = Vec<BTreeSet<usize>>;

/// `network`, where each text of a terminal leads one way. It may read new terminals. Unless it comes with what is
/// expected [`Beside`] each state, it is as [`Network::inline`] leaves it.
pub(super) fn join_readings(
    mut network: Network,
    lexemes: &mut Lexemes,
    scanner: &mut Scanner<'_>,
) -> Result<(Network, Option<Beside>), Exceeded> {
    // Where a lazy terminal matches, no other counts. Each sort has one automaton, whose ends are numbers of kinds.
    let (budget, mut kinds) = (scanner.budget, Interner::default());
    let mut terminals = network.terminals();
    terminals.retain(|&it| !lexemes.twins[it].is_empty());
    // A kind has only texts, so a terminal that means more than its texts stays whole.
    let stays_whole = |&mut it: &mut usize| {
        let Language { stop, beginning, .. } = &lexemes.languages[it];
        scanner.terminals[it].max_tokens.is_some() || lexemes.class_of(it) > 0 || stop.len() + beginning.len() > 0
    };
    let are_all_split = terminals.extract_if(.., stays_whole).count() == 0;
    let (lazy, greedy): (Vec<_>, Vec<_>) = terminals.iter().partition(|&&it| lexemes.languages[it].is_lazy);
    let lexers = [lexer(&greedy, lexemes, &mut kinds, scanner)?, lexer(&lazy, lexemes, &mut kinds, scanner)?];
    let mut kinds_of: HashMap<usize, Vec<usize>> = HashMap::default();
    for (kind, members) in kinds.values().iter().enumerate() {
        members.iter().for_each(|&terminal| kinds_of.entry(terminal).or_default().push(kind));
    }

    // For now, the kinds take the numbers after the terminals.
    let first_kind = scanner.terminals.len();
    for steps in &mut network.graph.steps {
        for step in std::mem::take(steps) {
            let own = if let Input::Terminal(terminal, _) = step.input { kinds_of.get(&terminal) } else { None };
            budget.spend(40 * own.map_or(0, Vec::len))?;
            match own {
                Some(own) => steps.extend(own.iter().map(|kind| Step { input: reading(first_kind + kind), ..step })),
                None => steps.push(step),
            }
        }
    }
    network.merge(budget)?;
    network.inline(INLINING, budget)?;
    let abreast = || if are_all_split { abreast::follow(&network, budget) } else { Ok(None) };
    let (followed, beside) = budget.attempt(ABREAST_WORK, abreast)?.flatten().unzip();
    let mut network = followed.unwrap_or(network);

    // Kinds that go together become one terminal, or two if only some are lazy.
    let mut terminal_of_kinds: HashMap<_, _> = terminals.iter().map(|it| (kinds_of[it].clone(), *it)).collect();
    let mut joined = |mut numbers: Vec<usize>| -> Result<Vec<usize>, Exceeded> {
        numbers.sort_unstable();
        let group = numbers.split_off(numbers.partition_point(|&number| number < first_kind));
        let is_lazy = |kind: &usize| lexemes.languages[kinds.values()[*kind][0]].is_lazy;
        let (lazy, greedy): (Vec<_>, _) = group.iter().map(|number| number - first_kind).partition(is_lazy);
        for (group, is_lazy) in [(greedy, false), (lazy, true)].into_iter().filter(|it| !it.0.is_empty()) {
            if !terminal_of_kinds.contains_key(&group) {
                let mut states = lexers[usize::from(is_lazy)].clone();
                let is_own = |end: &Boundary| group.binary_search(&(end.0 as usize)).is_ok();
                states.iter_mut().for_each(|state| state.end = state.end.filter(is_own).map(|_| Boundary::START));
                let width = |terminal: &&usize| scanner.terminals[**terminal].width.max;
                let narrowest = group.iter().filter_map(|&kind| kinds.values()[kind].iter().min_by_key(width));
                let like = *narrowest.max_by_key(width).expect("a kind has terminals");
                scanner.terminals.push(scanner.terminals[like].clone());
                terminal_of_kinds.insert(group.clone(), scanner.terminals.len() - 1);
                let language = Language { states: scan::reduce(states, budget)?, is_lazy, ..Language::default() };
                lexemes.add(scanner.terminals.len() - 1, language, scanner)?;
            }
            numbers.push(terminal_of_kinds[&group]);
        }
        Ok(numbers)
    };
    for steps in &mut network.graph.steps {
        let mut by_target: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for step in std::mem::take(steps) {
            match step.input {
                Input::Terminal(number, _) => by_target.entry(step.target).or_default().push(number),
                _ => steps.push(step),
            }
        }
        for (target, numbers) in by_target {
            steps.extend(joined(numbers)?.into_iter().map(|it| Step { input: reading(it), target, origin: None }));
        }
    }
    let mut set = |numbers| joined(numbers).map(BTreeSet::from_iter);
    let beside = beside.map(|all| all.into_iter().map(&mut set).collect::<Result<Beside, _>>()).transpose()?;
    let used = network.terminals().into_iter().chain(beside.iter().flatten().flatten().copied());
    lexemes.compare(&Vec::from_iter(BTreeSet::from_iter(used)), budget)?;
    Ok((network, beside))
}

fn reading(terminal: usize) -> Input {
    Input::Terminal(terminal, Some(0))
}

/// The automaton of all `terminals` at once. It ends in the number that `kinds` gives to those that match.
fn lexer(
    terminals: &[usize],
    lexemes: &Lexemes,
    kinds: &mut Interner<Vec<usize>>,
    scanner: &Scanner<'_>,
) -> Result<Vec<ScanState>, Exceeded> {
    let state = |&(terminal, index): &(usize, usize)| &lexemes.languages[terminal].states[index];
    scan::explore(Vec::from_iter(terminals.iter().map(|&it| (it, 0))), scanner.budget, |running, number| {
        scanner.budget.spend(running.iter().map(|it| 20 * state(it).moves.len()).sum())?;
        let mut after: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        for it in &running {
            state(it).moves.iter().for_each(|&(class, target)| after.entry(class).or_default().push((it.0, target)));
        }
        let matching: Vec<usize> = running.iter().filter(|it| state(it).end.is_some()).map(|it| it.0).collect();
        let end = (!matching.is_empty()).then(|| Boundary(kinds.intern(matching)));
        let moves = after.into_iter().map(|(class, running)| (class, number(running))).collect();
        Ok(ScanState { moves, end, restarts: Vec::new() })
    })
}
