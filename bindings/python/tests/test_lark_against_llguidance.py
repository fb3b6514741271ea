"""Random grammars against llguidance, in both directions. MASKWRIGHT_TEST_SCALE multiplies the count."""

import os
import random
from collections.abc import Callable, Iterator

import pytest
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

import maskwright as mw
from bytewise import END, TOKENS, VOCABULARY, accepts, walk

GRAMMARS = 250 * int(os.environ.get("MASKWRIGHT_TEST_SCALE", "1"))
TERMINALS = [
    *'"a" "a" "b" "ab" "aa" "ab1" "1" "," ",b" "(" ")" "))" /a+/ /[ab]+/ /[ab]/ /[a1]/ /ab?/ /1+(,1)?/'.split(),
    *"/[ab1]+/ /(ab)+/ /a{2,3}/ /a*/ /b?1?/ BOTH".split(),
]
IGNORED = ['" "', '" "', "/ +/", '/ b?/ | ","']
STOPS = ['","', '","', '",b"', "/[,1]/", "/,+/", '""']
AFTER_STOPS = '"," "," ",b" ",b1" "1" "a" /,+/ /,a|,b/ /,b*/ /(,b)?/ /[,1]a/ /a+/'.split()
SCHEMAS = [
    '{"type": "integer"}',
    '{"type": "number", "minimum": 0}',
    '{"type": "array", "maxItems": 0}',
    '{"enum": [true, 1, 11, []]}',
    '{"type": "array", "maxItems": 0, "x-guidance": {"whitespace_flexible": false}}',
]


class Bytes:
    """What llguidance asks of a tokenizer."""

    tokens, eos_token_id, bos_token_id = TOKENS, END, None

    def __call__(self, text: bytes) -> list[int]:
        return list(text)


TOKENIZER = LLTokenizer(TokenizerWrapper(Bytes()), slices=[])


def ambiguous_grammar(rng: random.Random) -> str:
    """A small grammar whose terminals match the same texts, in rules that are under way together."""
    rules = ["start", *rng.sample(["one", "two"], rng.randrange(3))]
    symbols = rules + 2 * rng.sample(TERMINALS, 4)

    def alternative() -> str:
        items = [rng.choice(symbols) + rng.choice([*[""] * 12, "?", "*", "+"]) for _ in range(rng.randint(1, 3))]
        return " ".join(['"("', *items, '")"'] if rng.random() < 0.15 else items)

    lines = [f"{rule}: " + " | ".join(alternative() for _ in range(rng.randint(1, 3))) for rule in rules]
    lines.append('BOTH: /[ab]+/ & ~"ab"')
    if rng.random() < 0.4:
        lines += [f"%ignore {rng.choice(IGNORED)}", '%llguidance {"allow_initial_skip": true}']
    return "\n".join(lines)


def sequences(symbols: list[str], rng: random.Random) -> str:
    """One or two alternatives of `symbols`."""
    repeats = [*[""] * 8, "?", "*"]
    items = [[rng.choice(symbols) + rng.choice(repeats) for _ in range(rng.randint(1, 4))] for _ in range(2)]
    return " | ".join(map(" ".join, items[: rng.randint(1, 2)]))


def grammar_with_stops(rng: random.Random) -> str:
    """Each stop comes after a terminal that cannot go on: see the difference about lazy terminals."""
    lines = ["start: " + sequences(['"(" one', '"(" one', '")" two', *rng.sample(AFTER_STOPS, 3)], rng)]
    lines += [
        f"{name}[stop={rng.choice(STOPS)}]: {rng.choice(['/[ab]*/', '/a+/', '/[a,]+/'])}" for name in ("one", "two")
    ]
    return "\n".join(lines + ['%ignore " "\n%llguidance {"allow_initial_skip": true}'] * (rng.random() < 0.15))


def grammar_with_inner_ones(rng: random.Random) -> str:
    """No terminal begins as a value does."""
    ignored = [rng.choice(["", '%ignore " "', '%ignore " "', '%ignore ","']) for _ in range(2)]
    terminals = '"a" "." "a." /a+/ /a[t1]*/ /a\\[?/ /[.e]1?/'.split()
    inner = f"%lark {{\nstart: {sequences(rng.sample(terminals, 2), rng)}\n{ignored[0]}\n}}"
    inner = rng.choice([inner, f"%json {rng.choice(SCHEMAS)}"])
    return f"start: {sequences(['inner', 'inner', *rng.sample(terminals, 3)], rng)}\ninner: {inner}\n{ignored[1]}"


def grammar_in_any_order(rng: random.Random) -> str:
    """Seven items, which is enough for flags."""
    tails = rng.sample(["", "", '","', '/1+/ ","', "/1+/", '"("? ","', "/a*/", '"(" list::0 ")"'], 2)
    heads = rng.sample('"a" "b" "c" "d" "e" "f" "g" "h" "i" "j" "ab" /k+/'.split(), 7)
    lines = ["start: " + rng.choice(["list::0", 'list::0 ")"', '("(" list::0 ")")+', 'list::0 "1"'])]
    lines.append(
        "list::_: " + rng.choice(['""', '")"']) + rng.choice(["", " %if is_ones([0:2])", " %if is_ones([0:7])"])
    )
    for bit, head in enumerate(heads):
        guard = f"%if bit_clear({bit})" if rng.random() < 0.95 else ""
        lines.append(f" | {head} {rng.choice(tails)} list::set_bit({bit}) {guard}")
    return "\n".join(lines + ['%ignore " "'] * (rng.random() < 0.3))


class Peer:
    """llguidance on one grammar."""

    def __init__(self, source: str) -> None:
        self.source, self.start = source, LLMatcher(TOKENIZER, source, log_level=0)
        assert not self.start.is_error(), source

    def after(self, text: str) -> LLMatcher:
        copy = self.start.deep_copy()
        _ = copy.consume_tokens(list(text.encode())) and copy.is_accepting()
        # A panic ruins the lexer that all copies share.
        if copy.get_error().startswith("panic"):
            self.start = LLMatcher(TOKENIZER, self.source, log_level=0)
        return copy

    def takes(self, text: str) -> bool | None:
        matcher = self.after(text)
        return None if matcher.get_error().startswith("panic") else matcher.is_accepting()

    def beginnings(self, characters: str, rng: random.Random) -> Iterator[str]:
        """The texts along one walk that llguidance allows."""
        text = ""
        for _ in range(len(characters) + 3):
            longer = (text + character for character in rng.sample(characters, len(characters)))
            text = next((it for it in longer if not self.after(it).is_error()), "")
            if not text:
                return
            yield text


@pytest.mark.parametrize(
    ("make", "characters", "may_lose"),
    [
        (ambiguous_grammar, "ab1,() ", ""),
        (grammar_with_stops, "ab1,() ", ""),
        (grammar_with_inner_ones, "a.1[]true, ", ", "),
        (grammar_in_any_order, "abcdefghijk1,() ", ""),
    ],
)
def test_random_grammars_accept_what_llguidance_does(
    make: Callable[[random.Random], str], characters: str, may_lose: str
) -> None:
    """llguidance lets more ignored text through around inner grammars, so texts that hold `may_lose` can be lost."""
    taken = narrowed = losing = refused = 0
    for seed in range(GRAMMARS):
        rng = random.Random(seed)
        source = make(rng)
        try:
            grammar = mw.Grammar.lark(source, dialect="llguidance")
        except mw.CompileError as error:
            assert "`stop`" in str(error), f"seed {seed}\n{source}"
            refused += 1
            continue
        ours, theirs = mw.Matcher(grammar, VOCABULARY), Peer(source)
        texts = [] if grammar.is_unsatisfiable() else [walk(ours, characters, rng) for _ in range(30)]
        texts += [text for _ in range(10) for text in theirs.beginnings(characters, rng)]
        verdicts = {text: (accepts(ours, text), theirs.takes(text)) for text in texts if text is not None}
        unsound = [text for text, verdict in verdicts.items() if verdict == (True, False)]
        lost = [text for text, verdict in verdicts.items() if verdict == (False, True)]
        lost = [text for text in lost if not any(character in text for character in may_lose)]
        is_narrowed = any(warning.kind == "narrowed" for warning in grammar.warnings)
        assert not unsound, f"seed {seed}\n{source}"
        assert is_narrowed or not lost, f"seed {seed}\n{source}"
        taken += sum(verdict[0] for verdict in verdicts.values())
        narrowed, losing = narrowed + is_narrowed, losing + bool(lost)
    print(
        f"{GRAMMARS} grammars take {taken} texts; {narrowed} are narrowed, {losing} lose a text, {refused} are refused"
    )
    assert taken > 5 * GRAMMARS
    assert losing + refused < GRAMMARS / 25
