// What one thread can do with one byte, and what finishing would cost it. The twin of `fixed/moves.rs`.

// The current byte may lead along more than one path.
var<private> has_choice: bool;
// Registers that the only thread made and nothing else points to, so that it can update them in place.
var<private> owned_registers: u32;
// The capacity has ruled out a move.
var<private> narrowed: bool;

// The moves that are still to come: the edges and calls from `record` on, and then the return points from `point` on.
struct Moves {
    record: u32,
    point: u32,
}

// No state lies at this thread's address.
const NO_THREAD = Thread(0u, 0u, 0u, 0u, 0u);

// The first record from `record` on that `byte` selects, or the end of the state.
fn selected_record(state: State, record: u32, byte: u32) -> u32 {
    if record < state.calls && byte >= (table(record + EDGE_FLAGS) & 0xFFu) {
        return record;
    }
    var call = max(record, state.calls);
    while call < state.end && !set_contains(table(call + CALL_FIRST), byte) {
        call += CALL_WORDS;
    }
    return call;
}

fn first_moves(thread: Thread, state: State, byte: u32) -> Moves {
    let returns = may_precede(state, byte) && may_finish(thread);
    return Moves(selected_record(state, first_edge(state, byte), byte), select(0u, thread.stack, returns));
}

fn later_moves(moves: Moves, state: State, byte: u32) -> Moves {
    if moves.record == state.end {
        return Moves(state.end, load(moves.point + FRAME_NEXT));
    }
    let size = select(CALL_WORDS, EDGE_WORDS, moves.record < state.calls);
    return Moves(selected_record(state, moves.record + size, byte), moves.point);
}

// `thread` after the first of `moves`, or NO_THREAD.
fn make_move(thread: Thread, state: State, moves: Moves, byte: u32) -> Thread {
    if moves.record == state.end {
        return load_thread(moves.point + FRAME_THREAD);
    }
    let taken = take(thread, moves.record, byte);
    if moves.record < state.calls || taken.state == 0u {
        return taken;
    }
    return enter(moves.record, taken);
}

// `thread` after `edge`, effects aside, if its rule can then still finish within its bounds. Else NO_THREAD.
fn count(thread: Thread, edge: u32) -> Thread {
    var next = thread;
    next.state += table(edge + EDGE_TARGET);
    return after_ticks(next, u32((table(edge + EDGE_FLAGS) & EDGE_TICKS) != 0u));
}

fn after_ticks(thread: Thread, ticks: u32) -> Thread {
    if thread.min == 0u && thread.max == ENDLESS {
        return thread;
    }
    var next = thread;
    next.min -= min(ticks, thread.min);
    next.max -= select(ticks, 0u, thread.max == ENDLESS);
    if ticks <= thread.max && can_finish(next.state, next.min, next.max) {
        return next;
    }
    return NO_THREAD;
}

fn offers_choice(state: State, byte: u32) -> bool {
    return (state.flags & STATE_FORKS) != 0u
        || may_precede(state, byte)
        || selected_record(state, state.calls, byte) != state.end;
}

// Whether `edge`, the first for `byte`, is the one move of `thread` and needs no memory.
fn is_straight(thread: Thread, state: State, edge: u32, byte: u32) -> bool {
    return edge < state.calls
        && !offers_choice(state, byte)
        && table(edge + EDGE_EFFECT) == 0u
        && claim_words(thread) == 0u;
}

fn take(thread: Thread, edge: u32, byte: u32) -> Thread {
    var next = count(thread, edge);
    if next.state == 0u {
        return NO_THREAD;
    }
    let effect = thread.state + table(edge + EDGE_EFFECT);
    let has_effect = effect != thread.state;
    if must_close(thread) && (note(next.state, NOTE_OWES_ITEM) != 0u || (has_effect && begins_item(effect))) {
        narrowed = true;
        return NO_THREAD;
    }
    if (table(edge + EDGE_FLAGS) & EDGE_WRITES) != 0u && (thread.registers == 0u || thread.registers != owned_registers) {
        let count = table(body_of(thread.state) + BODY_REGISTERS);
        next.registers = allocate(RECORD_REGISTERS, 1u + count);
        if next.registers == 0u {
            return NO_THREAD;
        }
        for (var word = 0u; word < count; word++) {
            set_register(next.registers, word, register_at(thread.registers, word));
        }
        owned_registers = select(next.registers, 0u, has_choice);
    }
    if has_effect && !run_effect(effect, byte, next.registers) {
        return NO_THREAD;
    }
    return next;
}

fn callee_of(call: u32, stack: u32) -> Thread {
    return Thread(table(call + CALL_CALLEE), table(call + CALL_MIN), table(call + CALL_MAX), stack, 0u);
}

// The callee's first thread. Where the arena could not hold every text of the callee, it spells just one.
fn enter(call: u32, resumed: Thread) -> Thread {
    var callee = callee_of(call, resumed.stack);
    if (table(call + EDGE_FLAGS) & EDGE_TAIL) == 0u {
        let cost = cost_of(resumed);
        callee.stack = push_frame(resumed, 0u, cost, cost, depth_of(resumed) + FRAME_WORDS);
        if callee.stack == 0u {
            return NO_THREAD;
        }
    }
    let literal = note(callee.state, NOTE_LITERAL);
    if literal != 0u && lacks_reserve(callee, 0u) {
        narrowed = true;
        return Thread(literal, 0u, ENDLESS, callee.stack, 0u);
    }
    return callee;
}

// Whether the arena would hold less than the reserve above `thread` and `more` words.
fn lacks_reserve(thread: Thread, more: u32) -> bool {
    return depth_of(thread) + more + row.reserve > shape.capacity.arena;
}

// Whether a list of distinct items has filled the arena, and can do without another item.
fn must_close(thread: Thread) -> bool {
    return claim_words(thread) != 0u
        && lacks_reserve(thread, 0u)
        && thread.min == 0u
        && note(thread.state, NOTE_OWES_ITEM) == 0u;
}

fn may_finish(thread: Thread) -> bool {
    if (table(thread.state + STATE_FLAGS) & STATE_ACCEPTS) == 0u || thread.min != 0u {
        return false;
    }
    let guard = table(thread.state + STATE_GUARD);
    return guard == 0u || guard_passes(thread.state + guard, thread.registers);
}

// The tokens that are enough to finish the rule of `thread`, registers aside.
fn listed_cost(thread: Thread) -> u32 {
    if thread.min >= note(thread.state, NOTE_COST_COUNT) {
        return ENDLESS;
    }
    return table(note(thread.state, NOTE_COSTS) + thread.min);
}

// The tokens that are enough to finish the text. It is 0 only if the text can end here.
fn cost_of(thread: Thread) -> u32 {
    let own = select(max(listed_cost(thread), 1u), 0u, may_finish(thread));
    return saturating_add(own, field_of(thread.stack, FRAME_LEAST_COST));
}

// The same under a limit, and else 0. A row has a limit only if it has no registers, so its listed costs are exact.
fn limited_cost(thread: Thread) -> u32 {
    if row.head.tokens_left == ENDLESS {
        return 0u;
    }
    return saturating_add(listed_cost(thread), field_of(thread.stack, FRAME_LEAST_COST));
}
