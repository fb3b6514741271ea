// What finishing takes, and the rule that says whether a token leaves enough for it. The twin of `limit/price.rs` in the
// CPU back end.

// The floor, the choices, the texts and the rank of one rule.
alias Need = vec4<u32>;
// The floor, the reserve, the rank and the least rank of a text.
alias Price = vec4<u32>;

const ENDLESS_NEED = Need(ENDLESS, 0u, 0u, 0u);
const UNREAD = Price(ENDLESS, 0u, 0u, ENDLESS);

// The address of the node of `thread`, or 0 if that owes too many ticks to have one.
fn node_of(thread: Thread) -> u32 {
    let has_node = thread.min < note(thread.state, NOTE_NODE_COUNT);
    return select(0u, note(thread.state, NOTE_NODES) + thread.min * NODE_WORDS, has_node);
}

fn need_at(address: u32) -> Need {
    let floor = table(address + NODE_FLOOR);
    let need = Need(floor, table(address + NODE_CHOICES), table(address + NODE_TEXTS), table(address + NODE_RANK));
    return select(need, ENDLESS_NEED, address == 0u);
}

// Whether what `thread` needs is the same whatever its registers hold.
fn is_listed(thread: Thread) -> bool {
    let address = node_of(thread);
    return (address == 0u) | (table(address + NODE_PLAN) != 0u);
}

// The limit of the part that the return point `thread` ends, or 0.
fn part_limit(thread: Thread) -> u32 {
    let address = node_of(thread);
    return select(table(address + NODE_PART), 0u, address == 0u);
}

// What `thread` is in the middle of.
fn openness_of(thread: Thread) -> u32 {
    let address = node_of(thread);
    return select(table(address + NODE_OPENNESS), OPENNESS_CLOSED, address == 0u);
}

fn need_then(first: Need, later: Need) -> Need {
    return first + min(later, Need(ENDLESS) - first);
}

fn price_then(first: Price, later: Price) -> Price {
    return first + min(later, Price(ENDLESS) - first);
}

// The price of two readings of one text.
fn price_or(a: Price, b: Price) -> Price {
    return Price(min(a.x, b.x), max(a.yz, b.yz), min(a.w, b.w));
}

// The same, but among limited parts a reading that cannot finish in time gives way to one that can.
fn price_or_in_time(a: Price, b: Price) -> Price {
    let left = max(row.head.tokens_left, 1u) - 1u;
    if row.head.has_parts == 0u || (a.x <= left) == (b.x <= left) {
        return price_or(a, b);
    }
    return select(b, a, a.x <= left);
}

fn price_of_need(need: Need) -> Price {
    let counts = min(need.yz, vec2(LARGEST_COUNT));
    let choices = (counts.x * row.head.shares.choices + WHOLE_SHARE - 1u) / WHOLE_SHARE;
    return Price(need.x, saturating_add(need.x, choices + counts.y * row.head.shares.text), need.ww);
}

// The price of finishing the text once a rule that runs on `stack` has finished.
fn price_under(stack: u32) -> Price {
    let ranks = vec2(field_of(stack, FRAME_RANK), field_of(stack, FRAME_LEAST_RANK));
    return Price(field_of(stack, FRAME_LEAST_COST), field_of(stack, FRAME_RESERVE), ranks);
}

// Whether a token that leads to `price` would break the row's limit.
fn is_late(price: Price) -> bool {
    let left = row.head.tokens_left;
    let reserve = min(price.y, saturating_add(price.x, row.head.shares.cap));
    let gets_on = any(price.xzw < vec3(row.head.cost, row.head.rank, row.head.least_rank));
    return left != ENDLESS && (price.x >= left || (reserve >= left && !gets_on));
}
