//! How much of an arena a grammar needs, so that a text which has begun can always be finished in it.

use foldhash::HashMap;

use super::layout::{Capacity, claim, frame};
use crate::Tables;
use crate::layout::op;
use crate::tables::{Body, Call, Edge, State};

/// The most bytes of a character, which a vocabulary may hold only whole.
const CHARACTER_BYTES: u32 = 4;

pub(super) struct Needs<'a> {
    /// The arena that any rule needs, given that the calls of `nesting` are replaced by literals.
    pub reserve: u32,
    /// What one thread needs in order to read one character.
    pub least_capacity: Capacity,
    /// For rules that together break every cycle of calls, a call to each.
    pub nesting: Vec<Call<'a>>,
    /// The addresses of the states that cannot finish without beginning another item.
    pub owing_item: Vec<u32>,
}

impl<'a> Needs<'a> {
    pub fn of(tables: &'a Tables) -> Self {
        let bodies: Vec<Body<'_>> = tables.bodies().collect();
        let number = |call: &Call<'_>| call.callee().body().number();
        let mut calls_to = vec![None; bodies.len()];
        let mut callees = vec![Vec::new(); bodies.len()];
        for (body, callees) in bodies.iter().zip(&mut callees) {
            for call in body.states().flat_map(State::calls) {
                calls_to[number(&call)] = Some(call);
                callees.push((number(&call), 0));
            }
            callees.sort_unstable();
            callees.dedup();
        }
        let mut nests = vec![false; bodies.len()];
        longest_path(&callees, |callee| nests[callee] = true);

        // Each body leads to its callees, and to one last node that stands for a literal or for no call at all.
        let (mut owing_item, mut most_per_move) = (Vec::new(), 0);
        for (index, (&body, callees)) in bodies.iter().zip(&mut callees).enumerate() {
            let items = Items::of(body, tables);
            let fewest = calls_to[index].map_or(tables.start_bounds(), Call::bounds).min;
            let registers = 1 + body.register_words() as u32;
            // One item may be under way, and the next just permitted, when the arena is found full.
            let claims = items.most_claims.saturating_mul(fewest.saturating_add(2)).saturating_mul(claim::WORDS);
            let own = claims.saturating_add(registers + frame::WORDS);
            callees.retain(|&(callee, _)| !nests[callee]);
            callees.push((bodies.len(), 0));
            callees.iter_mut().for_each(|(_, words)| *words = own);
            most_per_move = most_per_move.max(registers + frame::WORDS + claim::WORDS);
            owing_item.extend(items.owing);
        }
        callees.push(Vec::new());
        let reserve = longest_path(&callees, |_| ());

        let first_calls = bodies.iter().map(|body| body.start().calls().map(|call| (number(&call), 1)).collect());
        let moves = 1 + longest_path(&first_calls.collect::<Vec<_>>(), |_| ()) + CHARACTER_BYTES;
        let least_capacity = Capacity { threads: 1, arena: reserve, step: moves.saturating_mul(most_per_move) };
        let nesting = calls_to.into_iter().zip(nests).filter_map(|(call, nests)| call.filter(|_| nests)).collect();
        Self { reserve, least_capacity, nesting, owing_item }
    }
}

/// What a body does with distinct items.
#[derive(Default)]
struct Items {
    /// The most claims that one item makes.
    most_claims: u32,
    owing: Vec<u32>,
}

impl Items {
    fn of(body: Body<'_>, tables: &Tables) -> Self {
        let count = |edge, code| operations(tables.words(), edge).filter(|&found| found == code).count() as u32;
        if body.register_words() == 0 || body.states().flat_map(ways).all(|edge| count(edge, op::CLAIM) == 0) {
            return Self::default();
        }
        let states: Vec<State<'_>> = body.states().collect();
        let numbers: HashMap<u32, usize> = states.iter().map(|state| state.address).zip(0..).collect();
        let (mut within_item, mut sources) = (vec![Vec::new(); states.len()], vec![Vec::new(); states.len()]);
        let mut first_claims = 0;
        for (source, &state) in states.iter().enumerate() {
            for edge in ways(state) {
                let (target, claims) = (numbers[&edge.target_address()], count(edge, op::CLAIM));
                if count(edge, op::BEGIN_ITEM) > 0 {
                    first_claims = first_claims.max(claims);
                } else {
                    within_item[source].push((target, claims));
                    sources[target].push(source);
                }
            }
        }

        let mut owes = vec![true; states.len()];
        let mut pending: Vec<usize> = (0..states.len()).filter(|&state| states[state].accepts()).collect();
        while let Some(state) = pending.pop() {
            if std::mem::take(&mut owes[state]) {
                pending.extend(&sources[state]);
            }
        }
        let owing = states.iter().zip(owes).filter(|(_, owes)| *owes).map(|(state, _)| state.address).collect();
        Self { most_claims: first_claims + longest_path(&within_item, |_| ()), owing }
    }
}

fn ways(state: State<'_>) -> impl Iterator<Item = Edge<'_>> {
    state.edges().chain(state.calls().map(Call::edge))
}

/// The codes of the operations on `edge`.
pub(super) fn operations<'a>(words: &'a [u32], edge: Edge<'_>) -> impl Iterator<Item = u32> + use<'a> {
    let next = |&at: &usize| {
        let operands = match words[at] {
            op::DONE => return None,
            op::ANY_CLEAR | op::ALL_SET => 2 + words[at + 2] as usize,
            op::REACHES => 3,
            op::SET => 2,
            op::DIGIT | op::CLAIM => 1,
            _ => 0,
        };
        Some(at + 1 + operands)
    };
    std::iter::successors(edge.effect().map(|address| address as usize), next).map(|at| words[at])
}

/// The greatest weight of a path through `arcs`, which give each node's targets and weights. An arc that would close a
/// cycle is left out, and its target reported.
fn longest_path(arcs: &[Vec<(usize, u32)>], mut closes_cycle: impl FnMut(usize)) -> u32 {
    #[derive(Clone, Copy)]
    enum Visit {
        Unseen,
        Open,
        Done(u32),
    }
    let (mut visits, mut longest) = (vec![Visit::Unseen; arcs.len()], 0);
    for root in 0..arcs.len() {
        if matches!(visits[root], Visit::Done(_)) {
            continue;
        }
        // Each entry is a node, how many of its arcs are done, and the longest path along those.
        let mut path = vec![(root, 0, 0u32)];
        while let Some((node, done, best)) = path.last_mut() {
            visits[*node] = Visit::Open;
            let Some(&(target, weight)) = arcs[*node].get(*done) else {
                (visits[*node], longest) = (Visit::Done(*best), longest.max(*best));
                path.pop();
                continue;
            };
            match visits[target] {
                Visit::Unseen => {
                    path.push((target, 0, 0));
                    continue;
                }
                Visit::Open => closes_cycle(target),
                Visit::Done(below) => *best = below.saturating_add(weight).max(*best),
            }
            *done += 1;
        }
    }
    longest
}
