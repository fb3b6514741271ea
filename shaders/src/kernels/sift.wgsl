// Writes the bitmask of each row as far as that needs no scratch, and leaves the other tokens to `settle`.
//
// One workgroup serves a row. Splits give most of the mask, and a few candidates. Tokens that begin with a byte which no
// split knows are searched, down the nodes that the row may allow. Then the candidates glide side by side.

const MOST_NODES = 768u;

// The nodes of one level of the search, and those of the next.
var<workgroup> node_lists: array<array<u32, MOST_NODES>, 2>;
var<workgroup> node_counts: array<atomic<u32>, NODE_LEVELS + 1u>;
var<workgroup> candidates: array<u32, MOST_CANDIDATES>;
var<workgroup> candidate_count: atomic<u32>;
var<workgroup> unsure_count: atomic<u32>;

const_assert WIDE_LANES == 256u && MOST_CANDIDATES >= 256u;

@compute @workgroup_size(WIDE_LANES)
fn sift(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    select_row(workgroup.x);
    if lane == 0u {
        find_sources();
    }
    workgroupBarrier();
    copy_bitmaps(lane);
    storageBarrier();
    read_lists(lane);
    storageBarrier();

    // The first level has a node for each byte, and so one for each lane.
    var is_dead = false;
    for (var level = 0u; level < NODE_LEVELS; level++) {
        let count = select(select(atomicLoad(&node_counts[level]), 0u, is_crowded()), WIDE_LANES, level == 0u);
        for (var item = lane; item < count; item += WIDE_LANES) {
            let is_refused = search(select(node_lists[level % 2u][item], lane, level == 0u), level + 1u);
            is_dead |= is_refused && level == 0u;
        }
        workgroupBarrier();
    }

    let count = select(atomicLoad(&candidate_count), 0u, is_crowded());
    for (var item = lane; item < count; item += WIDE_LANES) {
        let verdict = quick_verdict(candidates[item]);
        if verdict == UNSURE {
            handover[leftovers_of(row_index) + 1u + atomicAdd(&unsure_count, 1u)] = candidates[item];
        } else {
            record_verdict(candidates[item], verdict);
        }
    }
    if is_crowded() {
        handover[leftovers_of(row_index) + 1u + lane] = select(kind_of_byte(lane), DEAD, is_dead);
    }
    workgroupBarrier();
    if lane == 0u {
        handover[leftovers_of(row_index)] = select(atomicLoad(&unsure_count), CROWDED, is_crowded());
    }
    _ = loops_are_whole();
}

fn copy_bitmaps(lane: u32) {
    let is_free = row.program == NO_PROGRAM && row.is_finished == 0u;
    let exit = exit_token();
    let end = mask_words();
    for (var word = lane; word < end; word += WIDE_LANES) {
        var bits = select(accepted_word(word), tokens_in_word(word), is_free) | (u32(exit / 32u == word) << (exit % 32u));
        if row.head.cost == 0u {
            bits |= vocabulary[shape.end_tokens + word];
        }
        atomicStore(&shared_words[row_words(row_index) + word], bits);
    }
}

fn read_lists(lane: u32) {
    for (var index = 0u; index < source_count; index++) {
        let source = sources[index];
        let count = vocabulary[source.split + SPLIT_LISTED];
        for (var item = lane; item < count; item += WIDE_LANES) {
            let entry = vocabulary[source.split + SPLIT_WORDS + item];
            let token = extractBits(entry, 0u, TOKEN_BITS);
            if entry >> TOKEN_BITS == SPLIT_IN_DOUBT {
                add_candidate(token);
            } else if entry >> TOKEN_BITS <= source.most {
                allow(token);
            }
        }
    }
}

// Passes on what lies below a node, unless its prefix is refused. Returns whether every thread refuses it.
fn search(number: u32, next_level: u32) -> bool {
    let prefix = node_prefix(number);
    let threads = threads_to_search(byte_at(prefix.start));
    if quick_verdict_on(prefix, threads) == REFUSED {
        return threads == ALL_THREADS;
    }
    let found = node(number);
    if found.children.count == 0u {
        for (var place = found.tokens.first; place < found.tokens.first + found.tokens.count; place++) {
            let token = sorted_token(place);
            if extractBits(atomicLoad(&shared_words[row_words(row_index) + token / 32u]), token % 32u, 1u) == 0u {
                add_candidate(token);
            }
        }
        return false;
    }
    let first = atomicAdd(&node_counts[next_level], found.children.count);
    if first + found.children.count > MOST_NODES {
        atomicAdd(&candidate_count, MOST_CANDIDATES + 1u);
        return false;
    }
    for (var child = 0u; child < found.children.count; child++) {
        node_lists[next_level % 2u][first + child] = found.children.first + child;
    }
    return false;
}

fn add_candidate(token: u32) {
    let position = atomicAdd(&candidate_count, 1u);
    if position < MOST_CANDIDATES {
        candidates[position] = token;
    }
}

// Whether there are so many candidates that all the lanes of `settle` had better share out the vocabulary.
fn is_crowded() -> bool {
    return atomicLoad(&candidate_count) > min(MOST_CANDIDATES, shape.tokens / 2u);
}
