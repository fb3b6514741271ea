//! Where a row and a matcher under the same limit may keep different reserves.

use maskwright_backend_cpu::Matcher;
use maskwright_backend_cpu::limit::{Costs, ENDLESS};
use maskwright_backend_cpu::tables::{Body, State};
use maskwright_backend_wgsl::twin::{Capacity, FixedMachine};
use maskwright_ir::Budget;

/// Enough for most random modules. Those that fill any room would take long to fill the default.
pub const ROOMY: Capacity = Capacity { threads: 48, arena: 9840, step: 1440 };

/// Whether a row may keep a reserve for a reading that owes more ticks than another, which a matcher drops as dominated.
pub fn may_keep_more_readings(row: &FixedMachine, matcher: &Matcher) -> bool {
    let costs = Costs::with_whole_plans(matcher.tables(), matcher.vocabulary());
    let has_minimum = matcher.tables().bodies().any(|body| costs.rows(body.start()) > 1);
    let is_ambiguous = matcher.tables().bodies().flat_map(Body::states).any(has_two_moves_for_a_byte);
    has_minimum && is_ambiguous && row.head().tokens_left != ENDLESS
}

fn has_two_moves_for_a_byte(state: State<'_>) -> bool {
    (0..=u8::MAX).any(|byte| {
        let calls = state.calls().filter(|call| call.begins_with(byte)).count();
        state.edges_for(byte).count() + calls + usize::from(state.accepts() && state.body().may_precede(byte)) > 1
    })
}

/// Takes the limit off `matcher`, which then only says what the grammar allows.
pub fn lift_limit(matcher: &mut Matcher) {
    let tokens = matcher.tokens().to_vec();
    matcher.limit_tokens(None, &Budget::default()).unwrap();
    assert!(tokens.into_iter().all(|token| matcher.accept_token(token)));
}
