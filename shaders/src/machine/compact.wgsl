// Copies the records that threads still reach to the other half of the row's state. The twin of `twin/compact.rs`.

fn compact(keeps_cheapest: bool) {
    row.head.half = list_words() + select(0u, half_words(), row.head.half == list_words());
    top = row.head.half;
    for (var index = 0u; index < max(row.head.threads, 1u); index++) {
        carry_thread(index * THREAD_WORDS, keeps_cheapest);
    }
    for (var scanned = row.head.half; scanned < top; scanned += size_of(scanned)) {
        let kind = load(scanned) & RECORD_KIND;
        var link = select(CLAIM_NEXT, 1u + REGISTER_CLAIMS, kind == RECORD_REGISTERS);
        if kind == RECORD_FRAME {
            carry_thread(scanned + FRAME_THREAD, keeps_cheapest);
            link = FRAME_NEXT;
        }
        carry(scanned + link);
    }
    row.head.top = top;
}

fn carry_thread(at: u32, keeps_cheapest: bool) {
    if keeps_cheapest && load(at + THREAD_STACK) != 0u {
        keep_cheapest_frame(at + THREAD_STACK);
    }
    carry(at + THREAD_STACK);
    carry(at + THREAD_REGISTERS);
}

fn keep_cheapest_frame(pointer: u32) {
    let first = load(pointer);
    let kept = cheapest_frame(first);
    store(kept + FRAME_NEXT, 0u);
    store(kept + FRAME_LEAST_COST, load(kept + FRAME_COST));
    store(kept + FRAME_DEPTH, load(first + FRAME_DEPTH));
    store(pointer, kept);
}

// Copies the record that the word at `pointer` names, unless that was done, and points the word at the copy.
fn carry(pointer: u32) {
    let handle = load(pointer);
    if handle == 0u {
        return;
    }
    var first_word = load(handle);
    if (first_word & RECORD_KIND) != RECORD_MOVED {
        let size = first_word >> RECORD_SHIFT;
        copy(handle, top, size);
        first_word = RECORD_MOVED | (top << RECORD_SHIFT);
        store(handle, first_word);
        top += size;
    }
    store(pointer, first_word >> RECORD_SHIFT);
}
