// Completes the bitmask of each row, by walking the tokens that `sift` was unsure of.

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
