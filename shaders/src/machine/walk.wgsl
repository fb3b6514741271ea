// Tries one token on the row's state, which it only reads. The twin of `twin/walk.rs`.
//
// Drivers inline every call, so each large function here is called from one place. And the time that
// SwiftShader takes to compile doubles with each `&&` or `||` on the way into the deepest call, so that way has `&` and `|`.

// Threads in the scratch.
struct List {
    start: u32,
    count: u32,
}

struct Cheapest {
    index: u32,
    // The price of all the threads.
    price: Price,
}

// The threads before the byte, and behind them those that their calls and returns have made.
var<private> queue: List;
// How many of them have made their moves.
var<private> expanded: u32;
// The threads after the byte.
var<private> next_threads: List;
// The walk follows one path, taking the cheapest move each time.
var<private> is_frugal: bool;
// The first of the cheapest threads after the token.
var<private> cheapest: Cheapest;

// Whether the state takes `text`. The threads after it are then in the queue, and their records from `floor` on.
//
// Where it narrows and fails, it tries each thread alone. So what one thread takes by itself, the row takes.
fn walk(text: Text, scratch: u32, floor: u32) -> bool {
    is_frugal = false;
    narrowed = false;
    var at = text.start;
    var is_starting = true;
    // How many threads have been tried alone.
    var tried = 0u;
    loop {
        if is_starting {
            at = text.start;
            begin_attempt(scratch, floor, tried);
        }
        if at == text.end {
            break;
        }
        at = run_straight(Text(at, text.end));
        if at < text.end {
            text_read = Text(text.start, at);
            step_byte(byte_at(at));
            at++;
        }
        is_starting = overflowed || queue.count == 0u;
        if is_starting {
            narrowed |= overflowed;
            if !narrowed || tried == row.head.threads {
                return false;
            }
            is_frugal = true;
            tried++;
        }
    }
    cheapest = cheapest_thread();
    return true;
}

// The first attempt has all threads. Each later one has the thread before `tried` alone.
fn begin_attempt(scratch: u32, floor: u32, tried: u32) {
    begin_step(floor);
    owned_registers = 0u;
    queue = List(scratch, select(row.head.threads, 1u, is_frugal));
    next_threads.start = scratch + list_words();
    for (var index = 0u; index < queue.count; index++) {
        store_thread(scratch + index * THREAD_WORDS, load_thread((index + max(tried, 1u) - 1u) * THREAD_WORDS));
    }
}

fn queued(index: u32) -> Thread {
    return load_thread(queue.start + index * THREAD_WORDS);
}

fn cheapest_thread() -> Cheapest {
    var best = Cheapest(0u, UNREAD);
    for (var index = 0u; index < queue.count; index++) {
        let price = price_of(queued(index));
        best = Cheapest(select(best.index, index, price.x < best.price.x), price_or_in_time(best.price, price));
    }
    return best;
}

// Takes the bytes that leave a lone thread no choice and need no memory, and returns where it stopped.
fn run_straight(text: Text) -> u32 {
    has_choice = queue.count > 1u;
    if has_choice {
        return text.start;
    }
    var thread = queued(0u);
    var at = text.start;
    for (; at < text.end; at++) {
        let byte = byte_at(at);
        let state = state_at(thread.state);
        let edge = first_edge(state, byte);
        if !is_straight(thread, state, edge, byte) {
            has_choice = offers_choice(state, byte);
            break;
        }
        let next = count(thread, edge);
        if next.state == 0u {
            break;
        }
        thread = next;
    }
    store_thread(queue.start, thread);
    return at;
}

fn step_byte(byte: u32) {
    if has_choice {
        owned_registers = 0u;
    }
    next_threads.count = 0u;
    expanded = 0u;
    while (expanded < queue.count) & !overflowed {
        expanded++;
        expand(queued(expanded - 1u), byte);
    }
    let emptied = queue.start;
    queue = next_threads;
    next_threads.start = emptied;
}

// Makes the moves of `thread`. A frugal walk first prices them all, and then makes the cheapest.
fn expand(thread: Thread, byte: u32) {
    let state = state_at(thread.state);
    let no_moves = Moves(state.end, 0u);
    let makes_one = is_frugal & has_choice;
    if makes_one {
        expanded = 0u;
        queue.count = 0u;
    }
    let top_before = top;
    var is_pricing = makes_one;
    var best = no_moves;
    var best_cost = ENDLESS;
    var moves = first_moves(thread, state, byte);
    let only = only_record(thread);
    loop {
        if is_pricing & is_exhausted(moves, state) {
            is_pricing = false;
            moves = best;
        }
        if is_exhausted(moves, state) {
            break;
        }
        let moved = make_move(thread, state, moves, byte, only);
        if moved.state != 0u && is_pricing {
            let cost = rough_cost(moved);
            if cost < best_cost || is_exhausted(best, state) {
                best = moves;
                best_cost = cost;
            }
        } else if moved.state != 0u {
            let is_call = moves.record >= state.calls && moves.record < state.end;
            add(moved, moves.record < state.calls, is_call && moved.stack != thread.stack);
        }
        if is_pricing {
            top = top_before;
        } else if makes_one {
            break;
        }
        moves = later_moves(moves, state, byte);
    }
}

fn is_exhausted(moves: Moves, state: State) -> bool {
    return (moves.record == state.end) & (moves.point == 0u);
}

// Puts `thread` among the next threads or in the queue. One that has not made its moves can take on its return points.
fn add(thread: Thread, has_read: bool, has_fresh_frame: bool) {
    let start = select(queue.start, next_threads.start, has_read);
    let count = select(queue.count, next_threads.count, has_read);
    for (var index = 0u; index < count; index++) {
        let at = start + index * THREAD_WORDS;
        let known = load_thread(at);
        if !tops_match(known, thread) {
            continue;
        }
        if known.stack == thread.stack {
            return;
        }
        if (has_read || index >= expanded) && known.stack != 0u && thread.stack != 0u {
            store(at + THREAD_STACK, unite(known.stack, thread.stack, has_fresh_frame));
            return;
        }
    }
    if count == shape.capacity.threads {
        overflowed = true;
        return;
    }
    store_thread(start + count * THREAD_WORDS, thread);
    next_threads.count += u32(has_read);
    queue.count += u32(!has_read);
}
