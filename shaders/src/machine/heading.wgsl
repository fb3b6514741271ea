// How a rule with registers heads for its end, one byte or call at a time. The twin of `limit/heading.rs` in
// the CPU back end, and of `twin/heading.rs`.

// A byte that no token spells alone counts as this many digits, which is more than any remainder needs.
const NO_TOKEN_DIGITS = 16u;

// The next move toward the end.
struct Heading {
    // The edge or the call, or 0 if there is none.
    record: u32,
    // For a call, the address of the callee's node. Else 0.
    callee: u32,
    // For an edge, the byte to read.
    byte: u32,
    // Whether it is taken for a flag.
    is_for_flag: bool,
}

// What `need_of_heading` last found for a thread whose registers cannot change during this kernel.
struct KnownNeed {
    row: u32,
    thread: vec4<u32>,
    need: Need,
    // The room that finding it took.
    words: u32,
}

// Every token that begins an undeclared key asks for the same need.
var<private> known_need: KnownNeed;

// The token that spells just `byte`, or NO_TOKEN.
fn token_of(byte: u32) -> u32 {
    return table(2u * row.notes + byte);
}

// The next move of `thread`, whose rule cannot finish yet.
fn heading_of(thread: Thread) -> Heading {
    let state = state_at(thread.state);
    let ways = note(thread.state, NOTE_WAYS);
    let modulus = table(ways + WAYS_MODULUS);
    let claims = claim_words(thread) / CLAIM_WORDS;
    let item = register_at(thread.registers, REGISTER_ITEM);
    var best = Heading(0u, 0u, 0u, false);
    var best_rank = vec2(ENDLESS);
    for (var index = 0u; (index < table(ways + WAYS_COUNT)) & any(best_rank != vec2(0u)); index++) {
        let way = ways + WAYS_WORDS + index * WAY_WORDS;
        let flags = table(way + WAY_FLAGS);
        if (flags != 0u) & ((flags & ~register_at(thread.registers, table(way + WAY_REGISTER))) == 0u) {
            continue;
        }
        let record = record_at(state, table(way + WAY_POSITION));
        let next = count(thread, record);
        if next.state == 0u {
            continue;
        }
        let bytes_left = select(saturating_add(table(way + WAY_BYTES), table(node_of(next) + NODE_DISTANCE)), 0u, flags != 0u);
        // If each item began at the same place in a range, it would be its predecessor and one more byte.
        let seed = (claims * LOW_HASH_MULTIPLIER) ^ (item & table(way + WAY_SCATTER));
        let scatter = ((seed ^ (seed >> 15u)) * HIGH_HASH_MULTIPLIER) >> 16u;
        let range = select(0u, table(record + EDGE_FLAGS), record < state.calls);
        let width = extractBits(range, 8u, 8u) - (range & 0xFFu) + 1u;
        for (var turn = 0u; (turn < width) & ranks_before(vec2(0u, bytes_left), best_rank); turn++) {
            let byte = (range & 0xFFu) + (scatter + turn) % width;
            let remainder = remainder_after(thread, record, byte);
            let lacks_token = record < state.calls && token_of(byte) == NO_TOKEN;
            let rank = vec2(digits_to_multiple(remainder, modulus) + u32(lacks_token) * NO_TOKEN_DIGITS, bytes_left);
            if remainder != ENDLESS && ranks_before(rank, best_rank) {
                best = Heading(record, table(way + WAY_CALLEE), byte, flags != 0u);
                best_rank = rank;
            }
        }
    }
    return best;
}

fn ranks_before(a: vec2<u32>, b: vec2<u32>) -> bool {
    return select(a.x < b.x, a.y < b.y, a.x == b.x);
}

// The fewest further digits that turn a number with this remainder into a multiple, or 0 without a modulus.
fn digits_to_multiple(remainder: u32, modulus: u32) -> u32 {
    var digits = 0u;
    while modulus != 0u && digits < 10u && !reaches(remainder, modulus, digits, digits) {
        digits++;
    }
    return digits;
}

// What it takes to head from `start` to the end of its rule, with one token for each byte on the way.
fn need_of_heading(start: Thread) -> Need {
    let key = vec4(start.state, start.min, start.max, start.registers);
    if (known_need.row == row_index) & all(known_need.thread == key) & (known_need.words <= limit - top) {
        return known_need.need;
    }
    let top_before = top;
    let had_overflowed = overflowed;
    overflowed = false;
    var thread = start;
    var passed = Need(0u);
    var reserved = need_at(node_of(start));
    var need = ENDLESS_NEED;
    for (var moves = 0u; (moves < MOST_PLANNED_MOVES) & (thread.state != 0u); moves++) {
        let finishes = may_finish(thread);
        if finishes | is_listed(thread) {
            need = Need(saturating_add(passed.x, select(need_at(node_of(thread)).x, 0u, finishes)), reserved.yzw);
            break;
        }
        let heading = heading_of(thread);
        if heading.record == 0u {
            break;
        }
        let of_byte = Need(select(1u, ENDLESS, token_of(heading.byte) == NO_TOKEN), 0u, 0u, 1u);
        let of_call = need_then(need_at(heading.callee), Need(0u, HEADING_SLACK, 0u, 0u));
        passed = need_then(passed, select(of_call, of_byte, heading.callee == 0u));
        thread = take(thread, heading.record, heading.byte, thread.registers != start.registers);
        if heading.is_for_flag {
            reserved = need_then(passed, need_at(node_of(thread)));
        }
    }
    if !overflowed && start.registers < row.head.top {
        known_need = KnownNeed(row_index, key, need, top - top_before);
    }
    narrowed |= overflowed;
    top = top_before;
    overflowed = had_overflowed;
    return need;
}
