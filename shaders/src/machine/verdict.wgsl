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
            return verdict_on_price(text, glided.price, vec2(is_in_text(glided.thread)));
        }
        verdict |= select(UNSURE, REFUSED, glided.verdict == REFUSED);
    }
    return verdict;
}

// Whether one thread can answer for the row. Under a limit, a token has the price of all its readings together.
fn has_independent_threads() -> bool {
    return row.head.threads == 1u || row.head.tokens_left == ENDLESS;
}

// The verdict on a `text` that the grammar allows, and that leads to `price`. `in_text` says whether any thread there, and
// whether each, is in open text.
fn verdict_on_price(text: Text, price: Price, in_text: vec2<bool>) -> u32 {
    if !is_late(price) {
        return ALLOWED;
    }
    if (atomicLoad(&statuses[row_index]) & STATUS_DECIDED) != 0u {
        return STATUS_STEERED;
    }
    let is_digit = text.end - text.start == 1u && byte_at(text.start) - 0x30u < 10u;
    var cuts_number = false;
    for (var index = 0u; is_digit && !cuts_number && index < row.head.threads; index++) {
        cuts_number = openness_of(load_thread(index * THREAD_WORDS)) == OPENNESS_NUMBER;
    }
    let has_choice = row.head.reserve > row.head.cost;
    let is_denied = has_choice && any((price.zw < vec2(row.head.rank, row.head.least_rank)) & !in_text);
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
        let price = select(cheapest.price, Price(cheapest.price.x, vec3(ENDLESS)), narrowed);
        let is_excused = reading == row.head.exit && (price.x < row.head.tokens_left || row.head.script != 0u);
        if is_excused || !is_late(price) {
            return ALLOWED;
        }
        verdict |= verdict_on_price(text, price, queue_in_text());
    }
    return verdict;
}

fn is_in_text(thread: Thread) -> bool {
    return openness_of(thread) == OPENNESS_TEXT;
}

// Whether any thread of the queue is in open text, and whether each is.
fn queue_in_text() -> vec2<bool> {
    var count = 0u;
    for (var index = 0u; index < queue.count; index++) {
        count += u32(is_in_text(queued(index)));
    }
    return vec2(count > 0u, count == queue.count);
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
