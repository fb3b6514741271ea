// Finds the splits that hold for the row: what the host has already worked out about its tokens. See `splits/mod.rs`.

// A split that holds for a thread.
struct Source {
    // Its address in `vocabulary`.
    split: u32,
    // The most ticks that a token may need.
    most: u32,
    thread: u32,
}

// The bytes of any further splits are searched.
const MOST_SOURCES = 16u;

var<workgroup> sources: array<Source, MOST_SOURCES>;
var<workgroup> source_count: u32;

// One lane does this for its workgroup.
fn find_sources() {
    var found = 0u;
    let threads = select(0u, min(row.head.threads, 32u), row.is_finished == 0u && has_independent_threads());
    for (var index = 0u; index < threads; index++) {
        let thread = load_thread(index * THREAD_WORDS);
        // With a full arena, a token that a split accepts might be narrowed away.
        var part = select(note(thread.state, NOTE_SPLITS), 0u, lacks_headroom(thread, shape.capacity.step));
        while part != 0u && found < MOST_SOURCES {
            let start = start_of_part(thread, part);
            if start.state != 0u {
                sources[found] = Source(vocabulary[part + PART_SPLIT], start.max, index);
                found++;
            }
            part = select(part + PART_WORDS, 0u, vocabulary[part + PART_IS_LAST] != 0u);
        }
    }
    source_count = found;
}

// `thread`, or the callee that the part is about. It is NO_THREAD if the split does not hold for its count or its limit.
fn start_of_part(thread: Thread, part: u32) -> Thread {
    let call = vocabulary[part + PART_CALL];
    var start = thread;
    var resumed = thread;
    if call != 0u {
        resumed = count(thread, call);
        start = callee_of(call, 0u);
    }
    let counts = vocabulary[part + PART_COUNTS];
    var holds = resumed.state != 0u
        && (start.min == 0u || counts == COUNTS_ANY)
        && (start.max == ENDLESS || counts != COUNTS_NONE);
    if holds && row.head.tokens_left != ENDLESS {
        let at = part + PART_NEED;
        let highest = price_of_need(Need(vocabulary[at], vocabulary[at + 1u], vocabulary[at + 2u], vocabulary[at + 3u]));
        let under = select(price_under(thread.stack), listed_price(resumed), call != 0u);
        // The need may be that of two rules, whose reserves are rounded up apart. A call takes a second thread.
        holds = !is_late(price_then(price_then(highest, Price(0u, 1u, 0u, 0u)), under))
            && node_of(start) != 0u && is_listed(resumed) && shape.capacity.threads > 1u;
    }
    if holds {
        return start;
    }
    return NO_THREAD;
}

// One word of the tokens that the bitmaps of the sources allow.
fn accepted_word(word: u32) -> u32 {
    var accepted = 0u;
    for (var index = 0u; index < source_count; index++) {
        let source = sources[index];
        let bitmaps = vocabulary[source.split + SPLIT_BITMAPS];
        if bitmaps == 0u {
            continue;
        }
        let at = source.split + SPLIT_WORDS + vocabulary[source.split + SPLIT_LISTED] + word;
        // Compares 32 numbers of ticks with the most at once, from their lowest bits up.
        var fits = 0xFFFFFFFFu;
        let planes = select(0u, bitmaps - 1u, source.most < (1u << (bitmaps - 1u)) - 1u);
        for (var plane = 0u; plane < planes; plane++) {
            let clear = ~vocabulary[at + (plane + 1u) * mask_words()];
            fits = select(fits & clear, fits | clear, extractBits(source.most, plane, 1u) != 0u);
        }
        accepted |= vocabulary[at] & fits;
    }
    return accepted;
}

// The threads for which no split knows the tokens that begin with `byte`.
fn threads_to_search(byte: u32) -> u32 {
    var threads = ALL_THREADS;
    for (var index = 0u; index < source_count; index++) {
        let known = vocabulary[sources[index].split + SPLIT_FIRST + byte / 32u];
        threads &= ~(extractBits(known, byte % 32u, 1u) << sources[index].thread);
    }
    return threads;
}
