// What one thread can do with one byte, and what finishing would cost it. The twin of `twin/moves.rs`.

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
const ANY_RECORD = ENDLESS;

// The first record from `record` on that `byte` selects, or the end of the state.
fn selected_record(state: State, record: u32, byte: u32) -> u32 {
    if (record < state.calls) & (byte >= (table(record + EDGE_FLAGS) & 0xFFu)) {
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

// The one record that `thread` may take, 0 if it may take none, or ANY_RECORD.
fn only_record(thread: Thread) -> u32 {
    if !must_close(thread) {
        return ANY_RECORD;
    }
    return select(heading_of(thread).record, 0u, may_finish(thread));
}

// `thread` after the first of `moves`, or NO_THREAD.
fn make_move(thread: Thread, state: State, moves: Moves, byte: u32, only: u32) -> Thread {
    if moves.record == state.end {
        let resumed = load_thread(moves.point + FRAME_THREAD);
        // A limited part that has missed its deadline ends in no way.
        if part_limit(resumed) != 0u && row.head.tokens_left < resumed.max + u32(text_read.start != text_read.end) {
            return NO_THREAD;
        }
        return resumed;
    }
    if (only != ANY_RECORD) & (moves.record != only) {
        narrowed = true;
        return NO_THREAD;
    }
    let taken = take(thread, moves.record, byte, (thread.registers != 0u) & (thread.registers == owned_registers));
    if (taken.state != 0u) & (taken.registers != thread.registers) & !has_choice {
        owned_registers = taken.registers;
    }
    if (moves.record < state.calls) | (taken.state == 0u) {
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
    if (thread.min == 0u) & (thread.max == ENDLESS) {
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

// `thread` after `edge`, or NO_THREAD. Its registers are copied before they change, unless it `owns` them.
fn take(thread: Thread, edge: u32, byte: u32, owns: bool) -> Thread {
    var next = count(thread, edge);
    if next.state == 0u {
        return NO_THREAD;
    }
    let effect = thread.state + table(edge + EDGE_EFFECT);
    if ((table(edge + EDGE_FLAGS) & EDGE_WRITES) != 0u) & !owns {
        let count = table(body_of(thread.state) + BODY_REGISTERS);
        next.registers = allocate(RECORD_REGISTERS, 1u + count);
        if next.registers == 0u {
            return NO_THREAD;
        }
        for (var word = 0u; word < count; word++) {
            set_register(next.registers, word, register_at(thread.registers, word));
        }
    }
    if effect != thread.state && !run_effect(effect, byte, next.registers) {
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
        var stamped = resumed;
        var price = price_of(resumed);
        let part = part_limit(resumed);
        if part != 0u {
            // To the part, the tokens past its deadline are as good as spent.
            stamped.max = row.head.tokens_left - min(part, row.head.tokens_left);
            price = max(price, Price(stamped.max, stamped.max, 0u, 0u));
        }
        callee.stack = push_frame(stamped, 0u, price.x, price, depth_of(resumed) + FRAME_WORDS);
        if callee.stack == 0u {
            return NO_THREAD;
        }
    }
    let literal = note(callee.state, NOTE_LITERAL);
    if literal != 0u && lacks_headroom(callee, 0u) {
        narrowed = true;
        return Thread(literal, 0u, ENDLESS, callee.stack, 0u);
    }
    return callee;
}

// Whether the arena would hold less than the headroom above `thread` and `more` words.
fn lacks_headroom(thread: Thread, more: u32) -> bool {
    return depth_of(thread) + more + row.headroom > shape.capacity.arena;
}

// Whether distinct items have filled the arena, and the count asks for no more of them.
fn must_close(thread: Thread) -> bool {
    return (claim_words(thread) != 0u) & lacks_headroom(thread, 0u) & (thread.min == 0u);
}

fn may_finish(thread: Thread) -> bool {
    if ((table(thread.state + STATE_FLAGS) & STATE_ACCEPTS) == 0u) | (thread.min != 0u) {
        return false;
    }
    let guard = table(thread.state + STATE_GUARD);
    return guard == 0u || guard_passes(thread.state + guard, thread.registers);
}

// What finishing the text costs, registers aside. It is 0 only if the text can end here.
fn rough_cost(thread: Thread) -> u32 {
    let own = select(max(need_at(node_of(thread)).x, 1u), 0u, may_finish(thread));
    return saturating_add(own, field_of(thread.stack, FRAME_LEAST_COST));
}

// Under a limit, the price of finishing the text. Else only that rough cost.
fn price_of(thread: Thread) -> Price {
    if row.head.tokens_left == ENDLESS {
        return Price(rough_cost(thread), 0u, 0u, 0u);
    }
    if is_listed(thread) {
        return listed_price(thread);
    }
    return price_then(price_of_need(need_of_heading(thread)), price_under(thread.stack));
}

// Whether the row can go by the listed price of `thread`.
fn has_listed_price(thread: Thread) -> bool {
    return row.head.tokens_left == ENDLESS || is_listed(thread);
}

// The price of such a thread under a limit, and else 0.
fn listed_price(thread: Thread) -> Price {
    if row.head.tokens_left == ENDLESS {
        return Price(0u);
    }
    return price_then(price_of_need(need_at(node_of(thread))), price_under(thread.stack));
}
