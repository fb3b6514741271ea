// Reads the logits once, as an argmax does, and leaves for `pick` the two highest scores of each slice.
//
// Slice `s` holds the tokens `s`, `s + SLICES` and so on.

struct Leaders {
    // The first token with the highest score.
    token: u32,
    score: u32,
    second_score: u32,
}

// How many lanes share a slice.
const PARTS = WIDE_LANES / SLICES_PER_WORKGROUP;

var<workgroup> leaders_of_lanes: array<Leaders, WIDE_LANES>;

fn leaders_address(slice: u32) -> u32 {
    return (row_index * SLICES + slice) * LEADERS_WORDS;
}

fn leaders_of(slice: u32) -> Leaders {
    let at = leaders_address(slice);
    return Leaders(handover[at], handover[at + 1u], handover[at + 2u]);
}

fn beats(score: u32, token: u32, other_score: u32, other_token: u32) -> bool {
    return score > other_score || (score == other_score && token < other_token);
}

// `leaders` and one more token, which comes after theirs.
fn with_token(leaders: Leaders, token: u32, logit: u32, key: vec2<u32>) -> Leaders {
    let score = select(NO_SCORE, score_of(logit, key, token), token < shape.tokens);
    return Leaders(
        select(leaders.token, token, score > leaders.score),
        max(leaders.score, score),
        max(leaders.second_score, min(leaders.score, score)),
    );
}

@compute @workgroup_size(WIDE_LANES)
fn scan(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    select_row(workgroup.y);
    let key = noise_key();
    let slice = workgroup.x * SLICES_PER_WORKGROUP + lane % SLICES_PER_WORKGROUP;
    const STRIDE = PARTS * SLICES;
    var leaders = Leaders(NO_TOKEN, NO_SCORE, NO_SCORE);
    for (var first = slice + lane / SLICES_PER_WORKGROUP * SLICES; first < shape.tokens; first += 4u * STRIDE) {
        // Four loads are under way at once.
        let tokens = first + vec4(0u, 1u, 2u, 3u) * STRIDE;
        let within = min(tokens, vec4(shape.tokens - 1u));
        let loaded = vec4(logit_bits(within.x), logit_bits(within.y), logit_bits(within.z), logit_bits(within.w));
        leaders = with_token(leaders, tokens.x, loaded.x, key);
        leaders = with_token(leaders, tokens.y, loaded.y, key);
        leaders = with_token(leaders, tokens.z, loaded.z, key);
        leaders = with_token(leaders, tokens.w, loaded.w, key);
    }
    leaders_of_lanes[lane] = leaders;
    workgroupBarrier();
    if lane >= SLICES_PER_WORKGROUP {
        return;
    }
    for (var part = 1u; part < PARTS; part++) {
        let other = leaders_of_lanes[lane + part * SLICES_PER_WORKGROUP];
        leaders = Leaders(
            select(leaders.token, other.token, beats(other.score, other.token, leaders.score, leaders.token)),
            max(leaders.score, other.score),
            max(max(leaders.second_score, other.second_score), min(leaders.score, other.score)),
        );
    }
    let at = leaders_address(slice);
    handover[at] = leaders.token;
    handover[at + 1u] = leaders.score;
    handover[at + 2u] = leaders.second_score;
}
