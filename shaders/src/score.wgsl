// Ranks the tokens of the row. The allowed token with the highest score is a sample from the masked softmax.

// A score is a float whose bits are arranged to compare as an integer. These two lie below every number.
const NO_SCORE = 0u;
const NAN_SCORE = 1u;

const SIGN = 0x80000000u;
const INFINITY_BITS = 0x7F800000u;

// The bits of a logit, as a single-precision float.
fn logit_bits(token: u32) -> u32 {
    let element = logits_view.offset + row_index * logits_view.stride + token;
    if logits_view.format == FORMAT_F32 {
        return logits[element];
    }
    let half = extractBits(logits[element / 2u], element % 2u * 16u, 16u);
    if logits_view.format == FORMAT_BF16 {
        return half << 16u;
    }
    // A shader may assume that it meets no infinity and no NaN, so those never pass through a float.
    if (half & 0x7C00u) == 0x7C00u {
        return ((half << 16u) & SIGN) | INFINITY_BITS | (half & 0x3FFu);
    }
    return bitcast<u32>(unpack2x16float(half).x);
}

fn mix_bits(bits: u32) -> u32 {
    var mixed = (bits ^ (bits >> 16u)) * 0x85EBCA6Bu;
    mixed = (mixed ^ (mixed >> 13u)) * 0xC2B2AE35u;
    return mixed ^ (mixed >> 16u);
}

// What the noise of the row's current step depends on.
fn noise_key() -> vec2<u32> {
    let low = mix_bits(mix_bits(row.seed[0] + 0x9E3779B9u) + row.steps);
    return vec2(low, mix_bits(mix_bits(row.seed[1] ^ row.steps) + low));
}

fn gumbel_noise(key: vec2<u32>, token: u32) -> f32 {
    let chance = min((f32(mix_bits((token ^ key.x) * (key.y | 1u) + key.y)) + 0.5) * 0x1p-32f, 0x1.fffffep-1f);
    // Winners come from small chances, where `1 - chance` has lost its digits and the series has not.
    let series = chance * (1.0 + chance * (0.5 + chance / 3.0));
    return -log(select(-log(1.0 - chance), series, chance < 0.015625));
}

fn score_of(logit: u32, key: vec2<u32>, token: u32) -> u32 {
    var bits = logit;
    let magnitude = bits & ~SIGN;
    if row.temperature > 0.0 && magnitude < INFINITY_BITS {
        bits = bitcast<u32>(bitcast<f32>(bits) + row.temperature * gumbel_noise(key, token));
    }
    // Negating, where flipping the bits would do, gives both zeros one score.
    let ordered = select(bits | SIGN, 0u - bits, bits >= SIGN);
    return select(ordered, NAN_SCORE, magnitude > INFINITY_BITS);
}
