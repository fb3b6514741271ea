// Runs effects on the registers behind a handle. The twin of `effect.rs`.

const QUOTE = 0x22u;
const BACKSLASH = 0x5Cu;

// The bytes of the token that precede the one being read.
var<private> text_read: Text;

fn register_at(registers: u32, word: u32) -> u32 {
    return field_of(registers, 1u + word);
}

fn set_register(registers: u32, word: u32, value: u32) {
    store(registers + 1u + word, value);
}

fn remainder_of(registers: u32) -> u32 {
    return register_at(registers, REGISTER_REMAINDER);
}

fn item_of(registers: u32) -> vec2<u32> {
    return vec2(register_at(registers, REGISTER_ITEM), register_at(registers, REGISTER_ITEM + 1u));
}

fn next_operation(at: u32) -> u32 {
    switch table(at) {
        case OP_ANY_CLEAR, OP_ALL_SET: { return at + 3u + table(at + 2u); }
        case OP_REACHES: { return at + 4u; }
        case OP_SET: { return at + 3u; }
        case OP_DIFFERS: { return at + 3u + 2u * table(at + 1u) + table(at + 2u); }
        case OP_DIGIT, OP_CLAIM, OP_WITHIN: { return at + 2u; }
        default: { return at + 1u; }
    }
}

// Whether the operation at `at` is no test of flags or of the remainder that fails.
fn passes(at: u32, registers: u32, remainder: u32) -> bool {
    let code = table(at);
    if code == OP_REACHES {
        return reaches(remainder, table(at + 1u), table(at + 2u), table(at + 3u));
    }
    if (code != OP_ANY_CLEAR) & (code != OP_ALL_SET) {
        return true;
    }
    var clear = 0u;
    for (var word = 0u; word < table(at + 2u); word++) {
        clear |= table(at + 3u + word) & ~register_at(registers, table(at + 1u) + word);
    }
    return (clear == 0u) == (code == OP_ALL_SET);
}

// Whether some `fewest` to `most` further digits turn a number with this remainder into a multiple of `modulus`.
fn reaches(remainder: u32, modulus: u32, fewest: u32, most: u32) -> bool {
    var shifted = remainder % modulus;
    var span = 1u;
    for (var digits = 0u; digits <= most; digits++) {
        if span >= modulus || (digits >= fewest && (modulus - shifted) % modulus < span) {
            return true;
        }
        shifted = shifted * 10u % modulus;
        span *= 10u;
    }
    return false;
}

fn guard_passes(guard: u32, registers: u32) -> bool {
    var at = guard;
    while table(at) != OP_DONE && passes(at, registers, remainder_of(registers)) {
        at = next_operation(at);
    }
    return table(at) == OP_DONE;
}

// The remainder after the effect of `edge`, or ENDLESS if that fails. It changes no register.
fn remainder_after(thread: Thread, edge: u32, byte: u32) -> u32 {
    var remainder = remainder_of(thread.registers);
    var item = item_of(thread.registers);
    let effect = thread.state + table(edge + EDGE_EFFECT);
    for (var at = effect; (effect != thread.state) & (table(at) != OP_DONE); at = next_operation(at)) {
        let code = table(at);
        if code == OP_DIGIT {
            remainder = with_digit(remainder, byte, table(at + 1u));
        } else if code == OP_BEGIN_ITEM || code == OP_RECORD_BYTE || code == OP_RECORD_END {
            item = recorded(item, code, byte);
        } else if code == OP_CLAIM && count_claims(thread.registers, item) >= table(at + 1u) {
            return ENDLESS;
        } else if code == OP_DIFFERS && !differs(at, item) {
            return ENDLESS;
        } else if !passes(at, thread.registers, remainder) {
            return ENDLESS;
        }
    }
    return remainder;
}

// When it fails, the registers are left half updated.
fn run_effect(effect: u32, byte: u32, registers: u32) -> bool {
    var at = effect;
    while table(at) != OP_DONE && passes(at, registers, remainder_of(registers)) && update(at, byte, registers) {
        at = next_operation(at);
    }
    return table(at) == OP_DONE;
}

fn update(at: u32, byte: u32, registers: u32) -> bool {
    let code = table(at);
    let operand = table(at + 1u);
    switch code {
        case OP_SET: {
            set_register(registers, operand, register_at(registers, operand) | table(at + 2u));
        }
        case OP_DIGIT: {
            set_register(registers, REGISTER_REMAINDER, with_digit(remainder_of(registers), byte, operand));
        }
        case OP_BEGIN_ITEM, OP_RECORD_BYTE, OP_RECORD_END: {
            let item = recorded(item_of(registers), code, byte);
            set_register(registers, REGISTER_ITEM, item.x);
            set_register(registers, REGISTER_ITEM + 1u, item.y);
        }
        case OP_CLAIM, OP_CLAIM_QUOTED: {
            var item = item_of(registers);
            if code == OP_CLAIM_QUOTED {
                let quoted = quoted_after(text_read);
                item = vec2(quoted.hash[0], quoted.hash[1]);
            }
            return claim(registers, item, select(ENDLESS, operand, code == OP_CLAIM));
        }
        case OP_DIFFERS: {
            return differs(at, item_of(registers));
        }
        default: {}
    }
    return true;
}

fn with_digit(remainder: u32, byte: u32, modulus: u32) -> u32 {
    return (remainder * 10u + (byte & 0xFu)) % modulus;
}

// The hash of an item after the operation `code`, which begins it or records a symbol.
fn recorded(item: vec2<u32>, code: u32, byte: u32) -> vec2<u32> {
    return append(item, select(byte + 1u, END_MARK, code == OP_RECORD_END)) * u32(code != OP_BEGIN_ITEM);
}

// The hash of an item's text with one more symbol.
fn append(item: vec2<u32>, symbol: u32) -> vec2<u32> {
    let mixed = (item.x ^ symbol) * LOW_HASH_MULTIPLIER;
    let low = ((mixed << 15u) | (mixed >> 17u)) + item.y;
    let high = (item.y ^ low) * HIGH_HASH_MULTIPLIER;
    return vec2(low, high ^ (high >> 13u));
}

// The row's last quoted text, once it has read `text` too.
fn quoted_after(text: Text) -> Quoted {
    var hash = vec2(row.head.quoted.hash[0], row.head.quoted.hash[1]);
    var mark = row.head.quoted.mark;
    for (var at = text.start; at < text.end; at++) {
        let byte = byte_at(at);
        hash = append(select(hash, append(vec2(0u), QUOTE + 1u), mark == QUOTE), byte + 1u);
        mark = select(0u, byte, (byte == QUOTE || byte == BACKSLASH) && mark != BACKSLASH);
    }
    return Quoted(array(hash.x, hash.y), mark);
}

// Whether `item` is none of the texts of the operation at `at`, whose hashes are sorted.
fn differs(at: u32, item: vec2<u32>) -> bool {
    var low = 0u;
    var high = table(at + 1u);
    while low < high {
        let middle = (low + high) / 2u;
        let hash = vec2(table(at + 3u + 2u * middle), table(at + 4u + 2u * middle));
        if all(hash == item) {
            return false;
        }
        if ranks_before(hash, item) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return true;
}

fn count_claims(registers: u32, item: vec2<u32>) -> u32 {
    var count = 0u;
    for (var known = register_at(registers, REGISTER_CLAIMS); known != 0u; known = load(known + CLAIM_NEXT)) {
        count += u32(all(vec2(load(known + CLAIM_HASH), load(known + CLAIM_HASH + 1u)) == item));
    }
    return count;
}

fn claim(registers: u32, item: vec2<u32>, most: u32) -> bool {
    if count_claims(registers, item) >= most {
        return false;
    }
    let list = register_at(registers, REGISTER_CLAIMS);
    let added = allocate(RECORD_CLAIM, CLAIM_WORDS);
    if added != 0u {
        store(added + CLAIM_HASH, item.x);
        store(added + CLAIM_HASH + 1u, item.y);
        store(added + CLAIM_NEXT, list);
        store(added + CLAIM_DEPTH, field_of(list, CLAIM_DEPTH) + CLAIM_WORDS);
        set_register(registers, REGISTER_CLAIMS, added);
    }
    return added != 0u;
}
