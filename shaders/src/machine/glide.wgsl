// Decides most tokens with no scratch at all, by following a thread while each byte leaves it one move.
//
// Whatever it decides, the walk would decide in the same way.

// Where a thread got to.
struct Glide {
    // ALLOWED, REFUSED or UNSURE.
    verdict: u32,
    price: Price,
    thread: Thread,
}

fn glide(start: Thread, text: Text) -> Glide {
    var thread = start;
    // The return point of a call that this token made. There is room for one.
    var caller = NO_THREAD;
    // Past an effect, or where the walk might narrow, it can still refuse.
    var is_exact = !lacks_headroom(start, shape.capacity.step);
    var frame_words = 0u;
    var queued = 1u;
    for (var at = text.start; at < text.end;) {
        let byte = byte_at(at);
        let state = state_at(thread.state);
        let edge = first_edge(state, byte);
        let reads = edge < state.calls;
        var record = edge;
        var moves = u32(reads) << u32((state.flags & STATE_FORKS) != 0u);
        for (var call = state.calls; call < state.end; call += CALL_WORDS) {
            if set_contains(table(call + CALL_FIRST), byte) {
                record = call;
                moves++;
            }
        }
        let returns = may_precede(state, byte) && thread.min == 0u && (thread.stack | caller.state) != 0u;
        if moves + u32(returns) != 1u {
            return Glide(select(UNSURE, REFUSED, moves == 0u), UNREAD, NO_THREAD);
        }

        if returns {
            is_exact &= table(thread.state + STATE_GUARD) == 0u;
            if caller.state != 0u {
                thread = caller;
                caller = NO_THREAD;
            } else if load(thread.stack + FRAME_NEXT) == 0u {
                thread = load_thread(thread.stack + FRAME_THREAD);
                is_exact &= part_limit(thread) == 0u;
            } else {
                return Glide(UNSURE, UNREAD, NO_THREAD);
            }
        } else {
            is_exact &= table(record + EDGE_EFFECT) == 0u;
            thread = count(thread, record);
            if thread.state == 0u {
                return Glide(REFUSED, UNREAD, NO_THREAD);
            }
        }

        if !returns && !reads {
            if (table(record + EDGE_FLAGS) & EDGE_TAIL) == 0u {
                if caller.state != 0u {
                    return Glide(UNSURE, UNREAD, NO_THREAD);
                }
                caller = thread;
                frame_words += FRAME_WORDS;
            }
            thread = callee_of(record, thread.stack);
        }
        at += u32(reads);
        queued = select(queued + 1u, 1u, reads);
        is_exact &= queued <= shape.capacity.threads;
    }

    var price = listed_price(thread);
    is_exact &= has_listed_price(thread);
    if caller.state != 0u {
        caller.stack = 0u;
        is_exact &= has_listed_price(caller);
        price = price_then(price, listed_price(caller));
    }
    return Glide(select(UNSURE, ALLOWED, is_exact && frame_words <= shape.capacity.step), price, thread);
}
