// What the host binds. Each struct has a twin in Rust, and the host compares their layouts before it runs.

struct Capacity {
    threads: u32,
    arena: u32,
    step: u32,
}

// What never changes in a batch.
struct Shape {
    @size(16) capacity: Capacity,
    // Always 2, where no compiler can see it.
    two: u32,
    rows: u32,
    // How many workgroups have a scratch for each of their lanes.
    workgroups: u32,
    // The width of the logits.
    tokens: u32,
    // Where the parts of `vocabulary` begin.
    spellings: u32,
    end_tokens: u32,
    nodes: u32,
    sorted: u32,
    sorted_count: u32,
    places: u32,
    owners: u32,
    aliases: u32,
}

struct Quoted {
    hash: array<u32, 2>,
    mark: u32,
}

struct Shares {
    choices: u32,
    text: u32,
    cap: u32,
}

struct Head {
    threads: u32,
    half: u32,
    top: u32,
    cost: u32,
    reserve: u32,
    rank: u32,
    least_rank: u32,
    script: u32,
    has_parts: u32,
    shares: Shares,
    tokens_left: u32,
    exit: u32,
    quoted: Quoted,
}

struct Row {
    // Where its program begins in `programs`, or NO_PROGRAM.
    program: u32,
    notes: u32,
    headroom: u32,
    head: Head,
    is_finished: u32,
    // How many tokens it has taken.
    steps: u32,
    temperature: f32,
    seed: array<u32, 2>,
}

// Where the rows of a caller's buffer lie, in elements.
struct View {
    offset: u32,
    stride: u32,
    format: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> programs: array<u32>;
@group(0) @binding(2) var<storage, read> vocabulary: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<Row>;
// The state of each row, and then the scratch of each lane.
@group(0) @binding(4) var<storage, read_write> memory: array<u32>;
// The status of each row, and then 1 if the driver has cut a loop short.
@group(0) @binding(5) var<storage, read_write> statuses: array<atomic<u32>>;
// What the first kernel of a pair leaves for the second.
@group(0) @binding(6) var<storage, read_write> handover: array<u32>;

@group(1) @binding(0) var<uniform> logits_view: View;
@group(1) @binding(1) var<storage, read_write> logits: array<u32>;

// The tokens, or the bitmask.
@group(2) @binding(0) var<uniform> words_view: View;
@group(2) @binding(1) var<storage, read_write> words: array<u32>;
// The same buffer, where lanes share the words of a bitmask.
@group(2) @binding(1) var<storage, read_write> shared_words: array<atomic<u32>>;

// The row that this invocation works on.
var<private> row: Row;
var<private> row_index: u32;
// Where its state begins in `memory`.
var<private> row_memory: u32;

fn select_row(index: u32) {
    row = rows[index];
    row_index = index;
    row_memory = index * state_words();
}

fn raise(status: u32) {
    // Thousands of tokens may raise the same bit, and loads do not queue as updates do.
    if status != 0u && (status & ~atomicLoad(&statuses[row_index])) != 0u {
        atomicOr(&statuses[row_index], status);
    }
}

// Where the row begins in `words`.
fn row_words(index: u32) -> u32 {
    return words_view.offset + index * words_view.stride;
}

fn mask_words() -> u32 {
    return (shape.tokens + 31u) / 32u;
}

// The bits of a word of a mask that stand for tokens.
fn tokens_in_word(word: u32) -> u32 {
    return 0xFFFFFFFFu >> (32u - min(shape.tokens - 32u * word, 32u));
}

fn allow(token: u32) {
    atomicOr(&shared_words[row_words(row_index) + token / 32u], 1u << (token % 32u));
}

// Some drivers end every loop once an invocation has made a fixed number of turns. After that, this one makes too few.
fn loops_are_whole() -> bool {
    var seen = 0u;
    for (var turn = 0u; turn < shape.two; turn++) {
        seen = 3u * seen + turn + 1u;
    }
    if seen != 5u {
        atomicStore(&statuses[shape.rows], 1u);
    }
    return seen == 5u;
}
