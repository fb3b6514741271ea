// Gives each row its token. The twin of `FixedMachine::step_token`.

// Rows of different grammars share no control flow, so each has a workgroup to itself.
@compute @workgroup_size(1)
fn advance(@builtin(workgroup_id) workgroup: vec3<u32>) {
    select_row(workgroup.x);
    let token = words[row_words(row_index)];
    if token == NO_TOKEN {
        return;
    }
    var status = STATUS_REJECTED;
    if token < shape.tokens {
        status = take_token(token);
    }
    if !loops_are_whole() {
        // The state may be half written, so nothing may walk it again.
        row.is_finished = 1u;
        row.head.cost = ENDLESS;
    }
    row.steps += u32((status & STATUS_REJECTED) == 0u);
    rows[row_index] = row;
    status |= select(0u, STATUS_COMPLETE, row.head.cost == 0u) | select(0u, STATUS_FINISHED, row.is_finished != 0u);
    atomicStore(&statuses[row_index], (atomicLoad(&statuses[row_index]) & ~STATUS_COMPLETE) | status);
}

// Returns the status bits to raise.
fn take_token(token: u32) -> u32 {
    let text = spelling(token);
    if row.head.cost == 0u && is_end_token(token) {
        row.is_finished = 1u;
        return 0u;
    }
    if row.is_finished == 0u && row.program == NO_PROGRAM {
        return 0u;
    }
    if row.is_finished != 0u || text.start == text.end {
        return STATUS_REJECTED;
    }
    let verdict = full_verdict(token, scratch_of(row_index), row.head.top);
    if verdict != ALLOWED {
        return verdict | STATUS_REJECTED;
    }
    commit();
    return select(0u, STATUS_NARROWED, narrowed);
}

fn commit() {
    for (var index = 0u; index < queue.count; index++) {
        store_thread(index * THREAD_WORDS, queued(index));
    }
    let tokens_left = row.head.tokens_left - u32(row.head.tokens_left != ENDLESS);
    row.head = Head(queue.count, row.head.half, top, cheapest.cost, tokens_left);
    for (var round = 0u; round < 2u && row.head.top - row.head.half > shape.capacity.arena; round++) {
        let keeps_cheapest = round == 1u;
        if keeps_cheapest {
            store_thread(0u, load_thread(cheapest.index * THREAD_WORDS));
            row.head.threads = 1u;
            narrowed = true;
        }
        compact(keeps_cheapest);
    }
}
