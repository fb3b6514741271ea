// Reads the program of the row.

struct State {
    address: u32,
    flags: u32,
    // The addresses of its first call, and of the word after its last.
    calls: u32,
    end: u32,
}

fn table(address: u32) -> u32 {
    return programs[row.program + address];
}

fn note(state: u32, field: u32) -> u32 {
    return table(row.notes + state + field);
}

fn set_contains(address: u32, byte: u32) -> bool {
    return extractBits(table(address + byte / 32u), byte % 32u, 1u) != 0u;
}

fn state_at(address: u32) -> State {
    let flags = table(address + STATE_FLAGS);
    let calls = address + STATE_WORDS + (flags >> STATE_EDGES_SHIFT) * EDGE_WORDS;
    return State(address, flags, calls, calls + table(address + STATE_CALLS) * CALL_WORDS);
}

// The address of the edge or call at `position` in `state`.
fn record_at(state: State, position: u32) -> u32 {
    let calls_before = position - min(position, state.flags >> STATE_EDGES_SHIFT);
    return state.address + STATE_WORDS + (position - calls_before) * EDGE_WORDS + calls_before * CALL_WORDS;
}

fn body_of(state: u32) -> u32 {
    return state + table(state + STATE_BODY);
}

// The first byte edge that reads `byte`, or else the first call.
fn first_edge(state: State, byte: u32) -> u32 {
    var edge = state.address + STATE_WORDS;
    if (state.flags & STATE_INDEXED) != 0u {
        let number = extractBits(table(state.end + byte / 4u), byte % 4u * 8u, 8u);
        return select(edge + (number - 1u) * EDGE_WORDS, state.calls, number == 0u);
    }
    for (; edge < state.calls; edge += EDGE_WORDS) {
        let flags = table(edge + EDGE_FLAGS);
        if byte <= extractBits(flags, 8u, 8u) {
            return select(state.calls, edge, byte >= (flags & 0xFFu));
        }
    }
    return edge;
}

// Whether the rule can finish in `state`, counts and registers aside, with `byte` coming after it.
fn may_precede(state: State, byte: u32) -> bool {
    return (state.flags & STATE_ACCEPTS) != 0u && set_contains(body_of(state.address) + BODY_FOLLOW, byte);
}

// The least count from `count` up in the runs of a length set, or ENDLESS.
fn least_in_runs(lengths: u32, count: u32) -> u32 {
    let end = lengths + LENGTHS_WORDS + 2u * table(lengths + LENGTHS_RUNS);
    for (var run = lengths + LENGTHS_WORDS; run < end; run += 2u) {
        if table(run + 1u) >= count {
            return max(table(run), count);
        }
    }
    return ENDLESS;
}

// Whether the rule can finish from `state` with from `fewest` to `most` more ticks.
fn can_finish(state: u32, fewest: u32, most: u32) -> bool {
    let delta = table(state + STATE_LENGTHS);
    if delta == 0u {
        return true;
    }
    let lengths = state + delta;
    let period = table(lengths + LENGTHS_PERIOD);
    let repeats_from = table(lengths + LENGTHS_REPEATS_FROM);
    var skipped = 0u;
    if period != 0u && fewest > repeats_from {
        skipped = (fewest - repeats_from) / period * period;
    }
    var least = least_in_runs(lengths, fewest - skipped);
    if least == ENDLESS && period != 0u {
        least = saturating_add(least_in_runs(lengths, repeats_from), period);
    }
    least = saturating_add(least, skipped);
    return least != ENDLESS && least <= most;
}

fn saturating_add(a: u32, b: u32) -> u32 {
    return a + min(b, ENDLESS - a);
}
