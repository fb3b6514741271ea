// Threads and records in the words of the row's state. The twin of `twin/memory.rs`.

struct Thread {
    state: u32,
    min: u32,
    max: u32,
    stack: u32,
    registers: u32,
}

// New records go from `top` to `limit`.
var<private> top: u32;
var<private> limit: u32;
// A record or a thread found no room.
var<private> overflowed: bool;

fn list_words() -> u32 {
    return shape.capacity.threads * THREAD_WORDS;
}

fn half_words() -> u32 {
    return shape.capacity.arena + shape.capacity.step;
}

fn state_words() -> u32 {
    return list_words() + 2u * half_words();
}

// The handle, from the row's state, of the scratch of `lane`.
fn scratch_of(lane: u32) -> u32 {
    return (shape.rows - row_index) * state_words() + lane * (2u * list_words() + shape.capacity.step);
}

// Gives the records of one token their room, from `floor` on.
fn begin_step(floor: u32) {
    top = floor;
    limit = floor + min(shape.capacity.step, row.head.half + half_words() - row.head.top);
    overflowed = false;
}

fn load(handle: u32) -> u32 {
    return memory[row_memory + handle];
}

fn store(handle: u32, word: u32) {
    memory[row_memory + handle] = word;
}

// A field of a record, or 0 where there is no record.
fn field_of(handle: u32, field: u32) -> u32 {
    return select(load(handle + field), 0u, handle == 0u);
}

fn size_of(handle: u32) -> u32 {
    return field_of(handle, 0u) >> RECORD_SHIFT;
}

fn load_thread(at: u32) -> Thread {
    return Thread(
        load(at + THREAD_STATE),
        load(at + THREAD_MIN),
        load(at + THREAD_MAX),
        load(at + THREAD_STACK),
        load(at + THREAD_REGISTERS),
    );
}

fn store_thread(at: u32, thread: Thread) {
    store(at + THREAD_STATE, thread.state);
    store(at + THREAD_MIN, thread.min);
    store(at + THREAD_MAX, thread.max);
    store(at + THREAD_STACK, thread.stack);
    store(at + THREAD_REGISTERS, thread.registers);
}

// The handle of a new record, or 0.
fn allocate(kind: u32, size: u32) -> u32 {
    if size > limit - top {
        overflowed = true;
        return 0u;
    }
    store(top, kind | (size << RECORD_SHIFT));
    top += size;
    return top - size;
}

fn copy(source: u32, destination: u32, count: u32) {
    for (var word = 0u; word < count; word++) {
        store(destination + word, load(source + word));
    }
}

fn claim_words(thread: Thread) -> u32 {
    return field_of(field_of(thread.registers, 1u + REGISTER_CLAIMS), CLAIM_DEPTH);
}

// The words that `thread` would keep alive if it were the only one and each rule had one caller.
fn depth_of(thread: Thread) -> u32 {
    return field_of(thread.stack, FRAME_DEPTH) + size_of(thread.registers) + claim_words(thread);
}

// Whether two threads differ in nothing but their stacks.
fn tops_match(a: Thread, b: Thread) -> bool {
    var are_equal = a.state == b.state && a.min == b.min && a.max == b.max;
    if are_equal && a.registers != b.registers {
        let size = max(size_of(a.registers), size_of(b.registers));
        for (var word = 1u; word < size; word++) {
            are_equal &= field_of(a.registers, word) == field_of(b.registers, word);
        }
    }
    return are_equal;
}

// A new first frame for the list `next`, or 0. `cost` is its own floor, and `price` that of the whole list.
fn push_frame(resumed: Thread, next: u32, cost: u32, price: Price, depth: u32) -> u32 {
    let frame = allocate(RECORD_FRAME, FRAME_WORDS);
    if frame != 0u {
        store_thread(frame + FRAME_THREAD, resumed);
        store(frame + FRAME_NEXT, next);
        store(frame + FRAME_COST, cost);
        store(frame + FRAME_LEAST_COST, price.x);
        store(frame + FRAME_RESERVE, price.y);
        store(frame + FRAME_RANK, price.z);
        store(frame + FRAME_LEAST_RANK, price.w);
        store(frame + FRAME_DEPTH, depth);
    }
    return frame;
}

// A stack with the return points of both, or 0. An `other` that `is_fresh` is the last record, and gives up its room.
fn unite(first: u32, other: u32, is_fresh: bool) -> u32 {
    let price = price_or(price_under(first), price_under(other));
    let depth = max(load(first + FRAME_DEPTH), load(other + FRAME_DEPTH));
    top = select(top, other, is_fresh);
    var stack = first;
    for (var point = other; point != 0u && stack != 0u;) {
        let resumed = load_thread(point + FRAME_THREAD);
        let cost = load(point + FRAME_COST);
        point = load(point + FRAME_NEXT);
        if !resumes(stack, resumed) {
            stack = push_frame(resumed, stack, cost, price, depth);
        }
    }
    return stack;
}

// The first of the cheapest return points of a stack that is not empty.
fn cheapest_frame(stack: u32) -> u32 {
    var point = stack;
    while load(point + FRAME_COST) != load(stack + FRAME_LEAST_COST) && load(point + FRAME_NEXT) != 0u {
        point = load(point + FRAME_NEXT);
    }
    return point;
}

fn resumes(stack: u32, thread: Thread) -> bool {
    for (var point = stack; point != 0u; point = load(point + FRAME_NEXT)) {
        let known = load_thread(point + FRAME_THREAD);
        if known.stack == thread.stack && tops_match(known, thread) {
            return true;
        }
    }
    return false;
}
