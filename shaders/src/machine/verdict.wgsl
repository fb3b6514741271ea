// The one test of a token, which every kernel shares.

// A verdict is one of these, or the status bits that say why a token which the grammar may allow is refused.
const REFUSED = 0u;
const ALLOWED = 0x100u;
const UNSURE = 0x200u;

// The verdict on `token`, as far as it can be found without a scratch.
fn quick_verdict(token: u32) -> u32 {
    let text = spelling(token);
    if token == row.head.exit || (row.program == NO_PROGRAM && row.is_finished == 0u) {
        return ALLOWED;
    }
    if text.start == text.end {
        return select(REFUSED, ALLOWED, row.head.cost == 0u && is_end_token(token));
    }
    return quick_verdict_on(text);
}

fn quick_verdict_on(text: Text) -> u32 {
    if row.is_finished != 0u {
        return REFUSED;
    }
    for (var index = 0u; index < row.head.threads; index++) {
        let glided = glide(load_thread(index * THREAD_WORDS), text);
        if glided.verdict == ALLOWED && row.head.threads == 1u {
            return select(ALLOWED, STATUS_STEERED, is_late(glided.price));
        }
        if glided.verdict != REFUSED {
            return UNSURE;
        }
    }
    return REFUSED;
}

// The verdict on a token that spells something. Its records go from `floor` on.
fn full_verdict(token: u32, scratch: u32, floor: u32) -> u32 {
    let is_taken = walk(spelling(token), scratch, floor);
    let if_narrowed = select(REFUSED, STATUS_NARROWED, narrowed);
    if !is_taken {
        return if_narrowed;
    }
    let is_excused = token == row.head.exit && (cheapest.price.x < row.head.tokens_left || row.head.script != 0u);
    // A walk that narrowed may have dropped the dearest reading.
    let price = select(cheapest.price, Price(cheapest.price.x, ENDLESS, ENDLESS), narrowed);
    return select(ALLOWED, if_narrowed | STATUS_STEERED, is_late(price) && !is_excused);
}

// The verdict on such a token, with nothing written outside the scratch of `lane`.
fn trial_verdict(token: u32, lane: u32) -> u32 {
    return full_verdict(token, scratch_of(lane), scratch_of(lane) + 2u * list_words());
}
