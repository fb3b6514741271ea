// Writes the bitmask of each row: `sift` decides what it can without a scratch, and `settle` walks the rest.

var<workgroup> sifted_allowed: array<atomic<u32>, WIDE_LANES / 32u>;
var<workgroup> sifted_unsure: array<atomic<u32>, WIDE_LANES / 32u>;

// One invocation a token.
@compute @workgroup_size(WIDE_LANES)
fn sift(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    select_row(id.y);
    let token = id.x;
    if token < shape.tokens {
        let verdict = quick_verdict(token);
        if verdict == UNSURE {
            atomicOr(&sifted_unsure[lane / 32u], 1u << (lane % 32u));
        } else if verdict != ALLOWED {
            raise(verdict);
        }
        if loops_are_whole() && verdict == ALLOWED {
            atomicOr(&sifted_allowed[lane / 32u], 1u << (lane % 32u));
        }
    }
    workgroupBarrier();
    if lane % 32u == 0u && token < shape.tokens {
        words[row_words(id.y) + token / 32u] = atomicLoad(&sifted_allowed[lane / 32u]);
        handover[id.y * mask_words() + token / 32u] = atomicLoad(&sifted_unsure[lane / 32u]);
    }
}

// The lanes share out the words of all rows.
@compute @workgroup_size(LANES)
fn settle(@builtin(global_invocation_id) id: vec3<u32>) {
    var next_word = id.x;
    var word = 0u;
    var unsure = 0u;
    loop {
        // Each lane finds work at its own pace, and then all walk together.
        for (; unsure == 0u && next_word < shape.rows * mask_words(); next_word += shape.workgroups * LANES) {
            word = next_word;
            unsure = handover[word];
        }
        if unsure == 0u {
            break;
        }
        select_row(word / mask_words());
        let bit = firstTrailingBit(unsure);
        unsure &= unsure - 1u;
        let verdict = trial_verdict(word % mask_words() * 32u + bit, id.x);
        if verdict != ALLOWED {
            raise(verdict);
        } else if loops_are_whole() {
            words[row_words(row_index) + word % mask_words()] |= 1u << bit;
        }
    }
    _ = loops_are_whole();
}
