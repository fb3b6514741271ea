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
        row.head.exit = NO_TOKEN;
    }
    row.steps += u32((status & STATUS_REJECTED) == 0u);
    rows[row_index] = row;
    status |= select(0u, STATUS_COMPLETE, row.head.cost == 0u) | select(0u, STATUS_FINISHED, row.is_finished != 0u);
    atomicStore(&statuses[row_index], (atomicLoad(&statuses[row_index]) & ~STATUS_COMPLETE) | status);
}

// Returns the status bits to raise.
fn take_token(token: u32) -> u32 {
    if row.head.cost == 0u && is_end_token(token) {
        row.is_finished = 1u;
        return 0u;
    }
    if row.is_finished == 0u && row.program == NO_PROGRAM {
        return 0u;
    }
    if row.is_finished != 0u {
        return STATUS_REJECTED;
    }
    var verdict = REFUSED;
    if !follows_plan() {
        verdict = full_verdict(token, scratch_of(row_index), row.head.top);
    }
    var status = (verdict & STATUS_STEERED) | STATUS_NARROWED;
    // A walk that narrowed may have dropped the reading that the exit counts on.
    var takes_exit = verdict != ALLOWED || (narrowed && token == exit_token());
    if !takes_exit {
        keep_threads();
        status = select(0u, STATUS_NARROWED, narrowed);
    } else if token == exit_token() {
        walked = row.head.exit;
    } else {
        return (verdict & (STATUS_STEERED | STATUS_NARROWED)) | STATUS_REJECTED;
    }
    // The exit that is taken and the next one come from one call, which drivers inline.
    loop {
        if !takes_exit {
            status |= count_token();
        }
        let exit = find_exit();
        if !takes_exit {
            row.head.exit = exit.token;
            row.head.cost = select(row.head.cost, 0u, exit.token == NO_TOKEN && exit.thread.state != 0u);
            break;
        }
        take_exit(exit);
        takes_exit = false;
    }
    return status;
}

// Notes that the row has taken `walked`, and returns the status bits to raise.
fn count_token() -> u32 {
    row.head.top = top;
    row.head.quoted = quoted_after(spelling(walked));
    row.head.tokens_left -= u32(row.head.tokens_left != ENDLESS);
    let stays_on_script = row.head.script != 0u && row.head.cost > row.head.tokens_left;
    row.head.script = select(0u, table(row.head.script + PLAN_REST), stays_on_script);
    return make_room();
}

fn take_exit(exit: Exit) {
    let thread = past_exit(exit);
    store_thread(0u, thread);
    row.head.threads = u32(!is_in_plan(thread));
    row.head.cost = 1u;
    row.head.rank = ENDLESS;
    row.head.least_rank = ENDLESS;
}

// The cheapest changes places with the first.
fn keep_threads() {
    for (var index = 0u; index < queue.count; index++) {
        store_thread(index * THREAD_WORDS, queued(select(index, 0u, index == cheapest.index)));
    }
    store_thread(0u, queued(cheapest.index));
    row.head.threads = queue.count;
    row.head.cost = cheapest.price.x;
    row.head.reserve = cheapest.price.y;
    row.head.rank = cheapest.price.z;
    row.head.least_rank = cheapest.price.w;
}

// Returns the status bits to raise.
fn make_room() -> u32 {
    var status = 0u;
    for (var round = 0u; round < 2u && row.head.top - row.head.half > shape.capacity.arena; round++) {
        let keeps_cheapest = round == 1u;
        if keeps_cheapest {
            row.head.threads = min(row.head.threads, 1u);
            status = STATUS_NARROWED;
        }
        compact(keeps_cheapest);
    }
    return status;
}
