// Spells a text that finishes, with no search and next to no memory. The twin of `twin/exit.rs`.
//
// A thread on that text may be in a plan. Its state is then the plan's address, and its minimum the tokens passed.

struct Exit {
    // The next token, or NO_TOKEN.
    token: u32,
    // The thread after it. It is NO_THREAD if no way is known, which never happens under a limit on tokens.
    thread: Thread,
}

// Whether the row has no threads, and allows only its exit.
fn follows_plan() -> bool {
    return row.program != NO_PROGRAM && row.head.threads == 0u;
}

fn exit_token() -> u32 {
    return owner_of(row.head.exit);
}

// How the first thread goes on.
fn find_exit() -> Exit {
    begin_step(row.head.top);
    var thread = load_thread(0u);
    if row.head.script != 0u {
        thread = starting(row.head.script, 0u);
    }
    while thread.state != 0u {
        if is_in_plan(thread) {
            let planned = next_in_plan(thread);
            if planned.token != NO_TOKEN {
                return planned;
            }
        }
        if is_in_plan(thread) || may_finish(thread) {
            if thread.stack == 0u {
                return Exit(NO_TOKEN, thread);
            }
            thread = cheapest_caller(thread);
        } else if is_listed(thread) {
            let address = node_of(thread);
            thread = starting(select(table(address + NODE_PLAN), 0u, address == 0u), thread.stack);
        } else {
            let heading = heading_of(thread);
            if heading.record == 0u || (heading.callee == 0u && token_of(heading.byte) == NO_TOKEN) {
                break;
            }
            thread = take(thread, heading.record, heading.byte, false);
            if thread.state == 0u {
                break;
            } else if heading.callee == 0u {
                return Exit(token_of(heading.byte), thread);
            }
            let stack = push_frame(thread, 0u, 0u, Price(0u), depth_of(thread) + FRAME_WORDS);
            thread = starting(select(table(heading.callee + NODE_PLAN), 0u, stack == 0u), stack);
        }
    }
    return Exit(NO_TOKEN, NO_THREAD);
}

// The first thread after its exit. If that ends a plan, it is the thread that the plan returns to.
fn past_exit(exit: Exit) -> Thread {
    let thread = exit.thread;
    if is_in_plan(thread) && thread.stack != 0u && next_in_plan(thread).token == NO_TOKEN {
        return cheapest_caller(thread);
    }
    return thread;
}

fn is_in_plan(thread: Thread) -> bool {
    return thread.state >= row.notes;
}

fn cheapest_caller(thread: Thread) -> Thread {
    return load_thread(cheapest_frame(thread.stack) + FRAME_THREAD);
}

// A thread at the start of `plan`. It has no state if that is 0 or endless.
fn starting(plan: u32, stack: u32) -> Thread {
    return Thread(select(plan, 0u, table(plan + PLAN_COST) == ENDLESS), 0u, ENDLESS, stack, 0u);
}

// The next token of the plan that `start` is in.
fn next_in_plan(start: Thread) -> Exit {
    var next = Exit(NO_TOKEN, start);
    if start.min < table(start.state + PLAN_COST) {
        next.token = planned_token(start.state, start.min);
        next.thread.min++;
    }
    return next;
}

// The token at `position` in `plan`, which has more tokens than that.
fn planned_token(plan: u32, position: u32) -> u32 {
    var address = plan;
    var passed = position;
    while address != 0u {
        let first = table(address + PLAN_FIRST);
        let is_token = (first & PLAN_TOKEN) != 0u;
        let length = select(table(select(first, 0u, is_token) + PLAN_COST), 1u, is_token);
        if passed >= length {
            address = table(address + PLAN_REST);
            passed -= length;
        } else if is_token {
            return first & ~PLAN_TOKEN;
        } else {
            address = first;
        }
    }
    return NO_TOKEN;
}
