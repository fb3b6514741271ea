// The one test of a token, which every kernel shares.

// A verdict is one of these, or the status bits that say why a token which the grammar may allow is refused.
const REFUSED = 0u;
const ALLOWED = 0x100u;
const UNSURE = 0x200u;
// Beside STATUS_STEERED: the token gets on with a closed choice. That is decided unless a longer token still spells it.
const DENIED = 0x400u;

// A bit for each of the first 32 threads. Later ones always count.
const ALL_THREADS = 0xFFFFFFFFu;

// The reading of the token that `full_verdict` last walked.
var<private> walked: u32;

// The verdict on `token`, as far as it can be found without a scratch.
fn quick_verdict(token: u32) -> u32 {
    let is_free = row.program == NO_PROGRAM && row.is_finished == 0u;
    if is_free || token == exit_token() || (row.head.cost == 0u && is_end_token(token)) {
        return ALLOWED;
    }
    var verdict = REFUSED;
    for (var reading = first_reading(token); reading != NO_TOKEN; reading = select(token, NO_TOKEN, reading == token)) {
        verdict |= quick_verdict_on(spelling(reading), ALL_THREADS);
    }
    return select(select(verdict, UNSURE, (verdict & (UNSURE | DENIED)) != 0u), ALLOWED, (verdict & ALLOWED) != 0u);
}

// What `threads` make of `text`.
fn quick_verdict_on(text: Text, threads: u32) -> u32 {
    var verdict = REFUSED;
    let count = select(row.head.threads, 0u, row.is_finished != 0u || text.start == text.end);
    for (var index = 0u; index < count; index++) {
        if index < 32u && extractBits(threads, index, 1u) == 0u {
            continue;
        }
        let glided = glide(load_thread(index * THREAD_WORDS), text);
        if glided.verdict == ALLOWED && has_independent_threads() {
            return verdict_on_price(text, glided.price, glided.thread);
        }
        verdict |= select(UNSURE, REFUSED, glided.verdict == REFUSED);
    }
    return verdict;
}

// Whether one thread can answer for the row. Under a limit, a token has the price of all its readings together.
fn has_independent_threads() -> bool {
    return row.head.threads == 1u || row.head.tokens_left == ENDLESS;
}

// The verdict on a `text` that the grammar allows, and that leads to `price`. `after` is the most open thread there.
fn verdict_on_price(text: Text, price: Price, after: Thread) -> u32 {
    if !is_late(price) {
        return ALLOWED;
    }
    if (atomicLoad(&statuses[row_index]) & STATUS_DECIDED) != 0u {
        return STATUS_STEERED;
    }
    var cuts_number = text.end - text.start == 1u && byte_at(text.start) - 0x30u < 10u;
    for (var index = 0u; cuts_number && index < row.head.threads; index++) {
        cuts_number = openness_of(load_thread(index * THREAD_WORDS)) == OPENNESS_NUMBER;
    }
    let has_choice = row.head.reserve > row.head.cost;
    let is_denied = has_choice && price.z < row.head.rank && openness_of(after) != OPENNESS_TEXT;
    return STATUS_STEERED | select(select(0u, DENIED, is_denied), STATUS_DECIDED, cuts_number);
}

// The verdict on a token other than an end token: by its name if it has one, and else by its text. Its records go from
// `floor` on.
fn full_verdict(token: u32, scratch: u32, floor: u32) -> u32 {
    var verdict = REFUSED;
    for (var reading = first_reading(token); reading != NO_TOKEN; reading = select(token, NO_TOKEN, reading == token)) {
        let text = spelling(reading);
        if text.start == text.end {
            continue;
        }
        walked = reading;
        let is_taken = walk(text, scratch, floor);
        verdict |= select(REFUSED, STATUS_NARROWED, narrowed);
        if !is_taken {
            continue;
        }
        // A walk that narrowed may have dropped the dearest reading.
        let price = select(cheapest.price, Price(cheapest.price.x, ENDLESS, ENDLESS), narrowed);
        let is_excused = reading == row.head.exit && (price.x < row.head.tokens_left || row.head.script != 0u);
        if is_excused || !is_late(price) {
            return ALLOWED;
        }
        verdict |= verdict_on_price(text, price, most_open_thread());
    }
    return verdict;
}

fn most_open_thread() -> Thread {
    var index = 0u;
    while index + 1u < queue.count && openness_of(queued(index)) != OPENNESS_TEXT {
        index++;
    }
    return queued(index);
}

// The verdict on such a token, with nothing written outside the scratch of `lane`.
//
// Losing `abs` beside `absolutely` loses only a way to split a text. So after a denied token it tries those that extend
// it, which come next among the sorted tokens. If the grammar has none that fares better, the limit has decided.
fn trial_verdict(token: u32, lane: u32) -> u32 {
    var verdict = REFUSED;
    var tried = token;
    var place = 0u;
    loop {
        let found = full_verdict(tried, scratch_of(lane), scratch_of(lane) + 2u * list_words());
        if tried == token {
            verdict = found & ~DENIED;
            if found == verdict {
                return verdict;
            }
            place = vocabulary[shape.places + token];
        } else if found == ALLOWED || tried == exit_token() || (found & (STATUS_STEERED | DENIED)) == STATUS_STEERED {
            return verdict;
        }
        // Tokens that share the byte at which the walk failed would fail there too.
        let read = select(text_read.end - text_read.start, ENDLESS, (found & STATUS_STEERED) != 0u);
        place++;
        while shared_bytes(place) > read {
            place++;
        }
        let text = spelling(token);
        if shared_bytes(place) < max(text.end - text.start, 1u) {
            break;
        }
        tried = sorted_token(place);
    }
    return verdict | STATUS_DECIDED;
}
