// The tokens. The buffer begins with the position of each token's first byte, and bytes lie four to a word.

struct Text {
    start: u32,
    end: u32,
}

// The tokens that begin with `prefix`: a range of nodes below a first byte, and of sorted tokens below a second.
struct Node {
    prefix: Text,
    first: u32,
    count: u32,
}

fn spelling(token: u32) -> Text {
    return Text(vocabulary[token], vocabulary[token + 1u]);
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

fn node(number: u32) -> Node {
    let at = shape.nodes + 4u * number;
    return Node(Text(vocabulary[at], vocabulary[at + 1u]), vocabulary[at + 2u], vocabulary[at + 3u]);
}

fn sorted_token(position: u32) -> u32 {
    return vocabulary[shape.sorted + position];
}
