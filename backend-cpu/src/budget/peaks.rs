//! How high one token can drive the cost of each body. While that fits, a mask needs no narrowing.

use super::ENDLESS;
use super::costs::Costs;
use super::graph::greatest_debts;
use crate::Tables;

/// A call, with the most that the caller costs after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Descent {
    callee: usize,
    caller: usize,
    after: u32,
}

/// For each body, the highest cost of any of its states, or of a stack that `longest_token` bytes build on one.
pub(super) fn find(costs: &Costs, tables: &Tables, longest_token: u32) -> Vec<u32> {
    let mut peaks = vec![0; tables.body_count()];
    let (mut at_start, mut later) = (Vec::new(), Vec::new());
    for (body, debt) in tables.bodies().zip(greatest_debts(tables)) {
        let caller = body.number();
        if body.register_words() > 0 {
            peaks[caller] = ENDLESS;
            continue;
        }
        let highest = |state| costs.spread(state, 0..=debt.unwrap_or(0)).1;
        for state in body.states() {
            peaks[caller] = peaks[caller].max(highest(state));
            let descents = if state.address == body.start().address { &mut at_start } else { &mut later };
            for call in state.calls() {
                let descent =
                    Descent { callee: call.callee().body().number(), caller, after: highest(call.edge().target()) };
                descents.extend((descents.last() != Some(&descent)).then_some(descent));
            }
        }
    }

    // Calls at the start of a rule take no byte, and form no cycle. Each other call down a stack takes at least one,
    // but for the first.
    let at_start = callees_first(at_start, peaks.len());
    let mut previous = vec![0; peaks.len()];
    for _ in 0..longest_token.saturating_add(2) {
        for &Descent { callee, caller, after } in &later {
            peaks[caller] = peaks[caller].max(after.saturating_add(previous[callee]));
        }
        for &Descent { callee, caller, after } in &at_start {
            peaks[caller] = peaks[caller].max(after.saturating_add(peaks[callee]));
        }
        if previous == peaks {
            break;
        }
        previous.copy_from_slice(&peaks);
    }
    peaks
}

/// Orders calls that form no cycle, so that each comes after those that its callee makes.
fn callees_first(mut descents: Vec<Descent>, bodies: usize) -> Vec<Descent> {
    descents.sort_unstable();
    let mut unordered = vec![0; bodies];
    descents.iter().for_each(|descent| unordered[descent.caller] += 1);
    let mut ready: Vec<usize> = (0..bodies).filter(|&body| unordered[body] == 0).collect();
    let mut ordered = Vec::with_capacity(descents.len());
    while let Some(callee) = ready.pop() {
        let first = descents.partition_point(|descent| descent.callee < callee);
        for &descent in descents[first..].iter().take_while(|descent| descent.callee == callee) {
            ordered.push(descent);
            unordered[descent.caller] -= 1;
            ready.extend((unordered[descent.caller] == 0).then_some(descent.caller));
        }
    }
    ordered
}
