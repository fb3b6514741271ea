// Sets the logit of each token that the bitmask lacks to negative infinity.

// The same buffer as `logits`. Two rows of half-precision logits may share a word.
@group(1) @binding(1) var<storage, read_write> shared_logits: array<atomic<u32>>;

fn is_masked(index: u32, token: u32) -> bool {
    return token < shape.tokens && extractBits(words[row_words(index) + token / 32u], token % 32u, 1u) == 0u;
}

// One invocation a token.
@compute @workgroup_size(WIDE_LANES)
fn apply_single(@builtin(global_invocation_id) id: vec3<u32>) {
    if is_masked(id.y, id.x) {
        logits[logits_view.offset + id.y * logits_view.stride + id.x] = SIGN | INFINITY_BITS;
    }
}

// One invocation a word, which holds two tokens.
@compute @workgroup_size(WIDE_LANES)
fn apply_half(@builtin(global_invocation_id) id: vec3<u32>) {
    let start = logits_view.offset + id.y * logits_view.stride;
    // In a row that starts inside a word, the first of these wraps and lies past the last token.
    let token = 2u * id.x - start % 2u;
    let masked = select(0u, 0xFFFFu, is_masked(id.y, token)) | select(0u, 0xFFFF0000u, is_masked(id.y, token + 1u));
    let infinities = select(0xFC00FC00u, 0xFF80FF80u, logits_view.format == FORMAT_BF16);
    let word = start / 2u + id.x;
    if masked == 0xFFFFFFFFu {
        atomicStore(&shared_logits[word], infinities);
    } else if masked != 0u {
        atomicXor(&shared_logits[word], (atomicLoad(&shared_logits[word]) ^ infinities) & masked);
    }
}
