// Writes the bitmask of each row as far as that needs no scratch, and leaves the other tokens to `settle`.
//
// Most tokens either fail at their first byte or only go round a loop, as in a string. A table of the 256 bytes decides
// those, and the few others are gathered so that they glide side by side.

// What a byte does to the row: it cannot come next, it leads back to the same state with or without a tick, or neither.
const DEAD = 1u;
const LOOPS = 2u;
const LOOPS_AND_TICKS = 4u;
const LEADS_ON = 8u;
// In a row without a grammar, every token may come next.
const FREE = 16u;

var<workgroup> byte_kinds: array<u32, 256>;
var<workgroup> gathered: array<u32, SIFTED_TOKENS>;
var<workgroup> gathered_count: atomic<u32>;
var<workgroup> allowed_bits: array<atomic<u32>, SIFTED_TOKENS / 32u>;
var<workgroup> unsure_bits: array<atomic<u32>, SIFTED_TOKENS / 32u>;

const RUN_LENGTH = SIFTED_TOKENS / WIDE_LANES;

const_assert WIDE_LANES == 256u && 32u % RUN_LENGTH == 0u;

@compute @workgroup_size(WIDE_LANES)
fn sift(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    select_row(workgroup.y);
    let first = workgroup.x * SIFTED_TOKENS;
    let count = min(SIFTED_TOKENS, shape.tokens - first);
    let thread = load_thread(0u);
    byte_kinds[lane] = kind_of_byte(thread, lane);
    workgroupBarrier();

    // A lane gathers the bits of a run of tokens, since updates of one shared word queue up.
    let run = lane * RUN_LENGTH;
    var allowed = 0u;
    var status = 0u;
    for (var index = run; index < min(run + RUN_LENGTH, count); index++) {
        let verdict = verdict_by_kinds(thread, spelling(first + index));
        if verdict == UNSURE || first + index == row.head.exit {
            gathered[atomicAdd(&gathered_count, 1u)] = index;
        } else {
            allowed |= u32(verdict == ALLOWED) << (index % 32u);
            status |= verdict & STATUS_STEERED;
        }
    }
    atomicOr(&allowed_bits[run / 32u], allowed);
    raise(status);
    workgroupBarrier();

    for (var position = lane; position < atomicLoad(&gathered_count); position += WIDE_LANES) {
        record_verdict(gathered[position], quick_verdict(first + gathered[position]));
    }
    if !loops_are_whole() {
        atomicStore(&gathered_count, ENDLESS);
    }
    workgroupBarrier();

    if 32u * lane < count {
        let is_whole = atomicLoad(&gathered_count) != ENDLESS;
        words[row_words(row_index) + first / 32u + lane] = select(0u, atomicLoad(&allowed_bits[lane]), is_whole);
        handover[row_index * mask_words() + first / 32u + lane] = atomicLoad(&unsure_bits[lane]);
    }
}

fn record_verdict(index: u32, verdict: u32) {
    if verdict == ALLOWED {
        atomicOr(&allowed_bits[index / 32u], 1u << (index % 32u));
    } else if verdict == UNSURE {
        atomicOr(&unsure_bits[index / 32u], 1u << (index % 32u));
    } else {
        raise(verdict);
    }
}

fn kind_of_byte(thread: Thread, byte: u32) -> u32 {
    if row.is_finished != 0u {
        return DEAD;
    }
    if row.program == NO_PROGRAM {
        return FREE;
    }
    let first_node = node(byte);
    if follows_plan() || (first_node.count != 0u && quick_verdict_on(first_node.prefix) == REFUSED) {
        return DEAD;
    }
    let state = state_at(thread.state);
    let edge = first_edge(state, byte);
    if row.head.threads > 1u || !has_listed_price(thread)
        || !is_straight(thread, state, edge, byte) || table(edge + EDGE_TARGET) != 0u {
        return LEADS_ON;
    }
    return select(LOOPS, LOOPS_AND_TICKS, (table(edge + EDGE_FLAGS) & EDGE_TICKS) != 0u);
}

fn verdict_by_kinds(thread: Thread, text: Text) -> u32 {
    if text.start == text.end {
        return UNSURE;
    }
    var kinds = byte_kinds[byte_at(text.start)];
    if kinds == DEAD || kinds == FREE {
        return select(REFUSED, ALLOWED, kinds == FREE);
    }
    for (var at = text.start + 1u; at < text.end && (kinds == LOOPS || kinds == LOOPS_AND_TICKS); at += 4u) {
        // Past the end, the last byte stands in.
        let shifts = 8u * min(vec4(0u, 1u, 2u, 3u), vec4(text.end - 1u - at));
        let bytes = (vec4(four_bytes_at(at)) >> shifts) & vec4(0xFFu);
        kinds |= byte_kinds[bytes.x] | byte_kinds[bytes.y] | byte_kinds[bytes.z] | byte_kinds[bytes.w];
    }
    if kinds != LOOPS && kinds != LOOPS_AND_TICKS {
        return UNSURE;
    }
    // If the rule can finish after the last turn, it could after each before.
    let looped = after_ticks(thread, select(0u, text.end - text.start, kinds == LOOPS_AND_TICKS));
    if looped.state == 0u {
        return REFUSED;
    }
    return select(ALLOWED, STATUS_STEERED, is_late(listed_price(looped)));
}
