// The tokens. The buffer begins with the position of each reading's first byte, and bytes lie four to a word.
//
// A reading is a token, or past the last token an alias: a second spelling, by which a grammar names an added token.

struct Text {
    start: u32,
    end: u32,
}

struct Range {
    first: u32,
    count: u32,
}

// The sorted readings that begin with `prefix`, and the nodes that part them by one more byte, if they are many.
struct Node {
    prefix: Text,
    tokens: Range,
    children: Range,
}

fn spelling(reading: u32) -> Text {
    return Text(vocabulary[reading], vocabulary[reading + 1u]);
}

// The alias of `token`, or else the token.
fn first_reading(token: u32) -> u32 {
    var low = 0u;
    var high = shape.aliases;
    while low < high {
        let middle = (low + high) / 2u;
        let owner = vocabulary[shape.owners + middle];
        if owner == token {
            return shape.tokens + middle;
        }
        low = select(low, middle + 1u, owner < token);
        high = select(middle, high, owner < token);
    }
    return token;
}

fn owner_of(reading: u32) -> u32 {
    let is_alias = reading - shape.tokens < shape.aliases;
    return select(reading, vocabulary[shape.owners + select(0u, reading - shape.tokens, is_alias)], is_alias);
}

fn byte_at(position: u32) -> u32 {
    return extractBits(vocabulary[shape.spellings + position / 4u], position % 4u * 8u, 8u);
}

// The bytes from `position` on, the first lowest. Other words follow the spellings, so it never reads past the buffer.
fn four_bytes_at(position: u32) -> u32 {
    let at = shape.spellings + position / 4u;
    let shift = position % 4u * 8u;
    // Two shifts, since one by 32 would do nothing.
    return (vocabulary[at] >> shift) | ((vocabulary[at + 1u] << 8u) << (24u - shift));
}

fn is_end_token(token: u32) -> bool {
    return extractBits(vocabulary[shape.end_tokens + token / 32u], token % 32u, 1u) != 0u;
}

fn node_prefix(number: u32) -> Text {
    return Text(vocabulary[shape.nodes + NODE_FIELDS * number], vocabulary[shape.nodes + NODE_FIELDS * number + 1u]);
}

fn node(number: u32) -> Node {
    let at = shape.nodes + NODE_FIELDS * number;
    let tokens = Range(vocabulary[at + 2u], vocabulary[at + 3u]);
    return Node(node_prefix(number), tokens, Range(vocabulary[at + 4u], vocabulary[at + 5u]));
}

fn sorted_token(place: u32) -> u32 {
    return owner_of(extractBits(vocabulary[shape.sorted + place], 0u, TOKEN_BITS));
}

// How many bytes the sorted reading at `place` shares with the one before, up to 255.
fn shared_bytes(place: u32) -> u32 {
    return select(0u, vocabulary[shape.sorted + place] >> TOKEN_BITS, place < shape.sorted_count);
}
