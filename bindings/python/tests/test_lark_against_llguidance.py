"""Random ambiguous grammars against llguidance, in both directions. MASKWRIGHT_TEST_SCALE multiplies the count."""

import os
import random
from collections.abc import Iterator

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

import maskwright as mw
from bytewise import END, TOKENS, VOCABULARY, accepts, walk

GRAMMARS = 250 * int(os.environ.get("MASKWRIGHT_TEST_SCALE", "1"))
CHARACTERS = "ab1,() "
TERMINALS = [
    *'"a" "a" "b" "ab" "aa" "ab1" "1" "," ",b" "(" ")" "))" /a+/ /[ab]+/ /[ab]/ /[a1]/ /ab?/ /1+(,1)?/'.split(),
    *"/[ab1]+/ /(ab)+/ /a{2,3}/ /a*/ /b?1?/ BOTH".split(),
]
IGNORED = ['" "', '" "', "/ +/", '/ b?/ | ","']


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


def takes(theirs: LLMatcher, text: str) -> bool:
    copy = theirs.deep_copy()
    return copy.consume_tokens(list(text.encode())) and copy.is_accepting()


def beginnings(theirs: LLMatcher, rng: random.Random) -> Iterator[str]:
    """The texts along one walk under llguidance's masks."""
    copy, text = theirs.deep_copy(), ""
    for _ in range(10):
        allowed = [it for it in CHARACTERS if copy.validate_tokens([ord(it)])]
        if not allowed:
            return
        text += rng.choice(allowed)
        copy.consume_token(ord(text[-1]))
        yield text


def test_random_grammars_accept_what_llguidance_does() -> None:
    taken = narrowed = losing = 0
    for seed in range(GRAMMARS):
        rng = random.Random(seed)
        source = ambiguous_grammar(rng)
        grammar = mw.Grammar.lark(source, dialect="llguidance")
        ours, theirs = mw.Matcher(grammar, VOCABULARY), LLMatcher(TOKENIZER, source, log_level=0)
        assert not theirs.is_error(), source
        texts = [] if grammar.is_unsatisfiable() else [walk(ours, CHARACTERS, rng) for _ in range(30)]
        texts += [text for _ in range(10) for text in beginnings(theirs, rng)]
        verdicts = {text: (accepts(ours, text), takes(theirs, text)) for text in texts if text is not None}
        unsound = [text for text, verdict in verdicts.items() if verdict == (True, False)]
        lost = [text for text, verdict in verdicts.items() if verdict == (False, True)]
        is_narrowed = any(warning.kind == "narrowed" for warning in grammar.warnings)
        assert not unsound, f"seed {seed}\n{source}"
        assert is_narrowed or not lost, f"seed {seed}\n{source}"
        taken += sum(verdict[0] for verdict in verdicts.values())
        narrowed, losing = narrowed + is_narrowed, losing + bool(lost)
    print(f"{GRAMMARS} grammars take {taken} texts; {narrowed} are narrowed, and {losing} of them lost a text")
    assert taken > 5 * GRAMMARS
    assert losing < GRAMMARS / 25
