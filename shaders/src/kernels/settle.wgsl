// Completes the bitmask of each row from what `sift` has left: a count, and that many tokens to walk.
//
// In place of the count a row may be CROWDED, and then has a kind for each byte. All tokens that its mask lacks are still
// to be tested. Most either fail at their first byte or only go round a loop, as in a string, and the kinds decide those.

const CROWDED = ENDLESS;

// What a byte does to the row: it cannot come next, it leads back to the same state with or without a tick, or neither.
const DEAD = 1u;
const LOOPS = 2u;
const LOOPS_AND_TICKS = 4u;
const LEADS_ON = 8u;

// The work of a lane, which belongs to one word of a row.
struct Share {
    word: u32,
    is_crowded: bool,
    // The tokens of that word. Or bit `b` for the listed token at `word + b * mask_words()`.
    pending: u32,
}

fn leftovers_of(index: u32) -> u32 {
    return index * (1u + MOST_CANDIDATES);
}

// The lanes share out the words of all rows.
@compute @workgroup_size(LANES)
fn settle(@builtin(global_invocation_id) id: vec3<u32>) {
    // Outside the loop: lavapipe 26.2 can crash on a uniform that is first read in a loop which lanes leave apart.
    let end = shape.rows * mask_words();
    var next_word = id.x;
    var share = Share(0u, false, 0u);
    loop {
        // Each lane finds work at its own pace, and then all test together.
        for (; share.pending == 0u && next_word < end; next_word += shape.workgroups * LANES) {
            share = share_of(next_word / mask_words(), next_word % mask_words());
        }
        if share.pending == 0u {
            break;
        }
        var token = NO_TOKEN;
        while share.pending != 0u && token == NO_TOKEN {
            let bit = firstTrailingBit(share.pending);
            share.pending &= share.pending - 1u;
            if !share.is_crowded {
                token = handover[leftovers_of(row_index) + 1u + share.word + bit * mask_words()];
                break;
            }
            let verdict = quick_verdict(32u * share.word + bit);
            if verdict == UNSURE {
                token = 32u * share.word + bit;
            } else {
                record_verdict(32u * share.word + bit, verdict);
            }
        }
        if token != NO_TOKEN {
            record_verdict(token, trial_verdict(token, id.x));
        }
    }
    _ = loops_are_whole();
}

fn record_verdict(token: u32, verdict: u32) {
    if verdict != ALLOWED {
        raise(verdict);
    } else if loops_are_whole() {
        allow(token);
    }
}

// Selects the row, if the word has work.
fn share_of(index: u32, word: u32) -> Share {
    let count = handover[leftovers_of(index)];
    if word >= count {
        return Share(word, false, 0u);
    }
    select_row(index);
    if count != CROWDED {
        return Share(word, false, (1u << ((count - word - 1u) / mask_words() + 1u)) - 1u);
    }
    let thread = load_thread(0u);
    let may_name = shape.aliases != 0u && kind_of(SPECIAL_OPEN) != DEAD;
    var allowed = 0u;
    var unsure = 0u;
    var status = 0u;
    let lacking = tokens_in_word(word) & ~atomicLoad(&shared_words[row_words(index) + word]);
    for (var rest = lacking; rest != 0u; rest &= rest - 1u) {
        let bit = firstTrailingBit(rest);
        var verdict = verdict_by_kinds(thread, spelling(32u * word + bit));
        if may_name && first_reading(32u * word + bit) >= shape.tokens {
            verdict = UNSURE;
        }
        allowed |= u32(verdict == ALLOWED) << bit;
        unsure |= u32(verdict == UNSURE) << bit;
        status |= verdict & (STATUS_STEERED | STATUS_DECIDED);
    }
    raise(status);
    atomicOr(&shared_words[row_words(index) + word], select(0u, allowed, loops_are_whole()));
    return Share(word, true, unsure);
}

fn kind_of(byte: u32) -> u32 {
    return handover[leftovers_of(row_index) + 1u + byte];
}

// The kind of a byte that is not dead.
fn kind_of_byte(byte: u32) -> u32 {
    let thread = load_thread(0u);
    let state = state_at(thread.state);
    let edge = first_edge(state, byte);
    if row.head.threads > 1u || !has_listed_price(thread)
        || !is_straight(thread, state, edge, byte) || table(edge + EDGE_TARGET) != 0u {
        return LEADS_ON;
    }
    return select(LOOPS, LOOPS_AND_TICKS, (table(edge + EDGE_FLAGS) & EDGE_TICKS) != 0u);
}

fn verdict_by_kinds(thread: Thread, text: Text) -> u32 {
    var kinds = kind_of(byte_at(text.start));
    if kinds == DEAD || text.start == text.end {
        return REFUSED;
    }
    for (var at = text.start + 1u; at < text.end && (kinds == LOOPS || kinds == LOOPS_AND_TICKS); at += 4u) {
        // Past the end, the last byte stands in.
        let shifts = 8u * min(vec4(0u, 1u, 2u, 3u), vec4(text.end - 1u - at));
        let bytes = (vec4(four_bytes_at(at)) >> shifts) & vec4(0xFFu);
        kinds |= kind_of(bytes.x) | kind_of(bytes.y) | kind_of(bytes.z) | kind_of(bytes.w);
    }
    if kinds != LOOPS && kinds != LOOPS_AND_TICKS {
        return UNSURE;
    }
    // If the rule can finish after the last turn, it could after each before.
    let looped = after_ticks(thread, select(0u, text.end - text.start, kinds == LOOPS_AND_TICKS));
    if looped.state == 0u {
        return REFUSED;
    }
    let verdict = verdict_on_price(text, listed_price(looped), vec2(is_in_text(looped)));
    return select(verdict, UNSURE, (verdict & DENIED) != 0u);
}
