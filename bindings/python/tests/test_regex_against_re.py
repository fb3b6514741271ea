"""Random regexes against Python's `re`, in both directions. MASKWRIGHT_TEST_SCALE multiplies the count."""

import os
import random
import re
from itertools import product

import maskwright as mw

PATTERNS = 1500 * int(os.environ.get("MASKWRIGHT_TEST_SCALE", "1"))
# `re.ASCII` gives `\d` and `\w` our meaning. It also narrows `\s` and case, which these characters do not show.
CHARACTERS = "aAb1_ -\né漢"
SHORT_TEXTS = ["".join(text) for length in range(3) for text in product(CHARACTERS, repeat=length)]
END = 256
VOCABULARY = mw.Vocabulary([bytes([byte]) for byte in range(256)] + [b"<end>"], eos=[END])

CLASSES = [
    *"aaabbA1_-é漢.",
    *r"\d \D \w \W \s \S \n \x20 \u00e9 \141 \- [ab] [^a] [a-z] [^\w-] [\d\s] []a] [é-漢] [^\W_]".split(),
]
ASSERTIONS = ["^", "$", r"\A", r"\Z", r"\b", r"\B"]
COUNTS = ["*", "+", "?", "{2}", "{,2}", "{1,3}", "{2,}"]


def random_pattern(rng: random.Random, depth: int) -> str:
    """A pattern that may use every supported construct."""
    if depth == 0:
        if rng.random() < 0.12:
            return rng.choice(ASSERTIONS)
        count = rng.choice([*COUNTS, "{1,20}", "{0,300}"]) + rng.choice(["", "", "", "?", "+"])
        return rng.choice(CLASSES) + (count if rng.random() < 0.3 else "")
    left, right = random_pattern(rng, depth - 1), random_pattern(rng, rng.randrange(depth))
    behind = rng.choice(CLASSES) + rng.choice(["", "", rng.choice(CLASSES), rng.choice(ASSERTIONS)])
    return rng.choice(
        [
            left + right,
            right + left,
            f"({left}|{right})",
            f"(?:{right}|{left}|)",
            f"(?:{right}){rng.choice(COUNTS)}{rng.choice(['', '?'])}{left}",
            f"(?{rng.choice('=!')}{right}){left}",
            f"{left}(?<{rng.choice('=!')}{behind})",
            f"(?{rng.choice(['i', 'm', 's', 'x', 'ims', '-i'])}:{left})",
        ]
    )


def feed(matcher: mw.Matcher, text: str) -> bool:
    """Takes all of `text`, or else none of it."""
    tokens = list(text.encode())
    return matcher.validate_tokens(tokens) == len(tokens) and all(map(matcher.accept_token, tokens))


def accepts(matcher: mw.Matcher, text: str) -> bool:
    matcher.reset()
    return feed(matcher, text) and matcher.is_complete()


def walk(matcher: mw.Matcher, rng: random.Random) -> str:
    """A text that the matcher has taken one character at a time."""
    matcher.reset()
    text = ""
    while len(text) < 8 and not (matcher.is_complete() and rng.random() < 0.3):
        text += next((c for c in rng.sample(CHARACTERS, len(CHARACTERS)) if feed(matcher, c)), "\0")
    return text.rstrip("\0")


def test_random_regexes_accept_what_re_matches_whole() -> None:
    rng, matched = random.Random(1), 0
    for _ in range(PATTERNS):
        pattern = rng.choice(["", "", "", "(?i)", "(?ms)"]) + random_pattern(rng, rng.randint(1, 3))
        expected, matcher = re.compile(pattern, re.ASCII), mw.Matcher(mw.Grammar.regex(pattern), VOCABULARY)
        walked = [walk(matcher, rng) for _ in range(10)]
        near = [text[:at] + rng.choice(CHARACTERS) + text[at + 1 :] for text in walked for at in range(len(text) + 1)]
        for text in {*SHORT_TEXTS, *walked, *near}:
            if text == "" and r"\B" in pattern:  # `re` changed its answer in Python 3.14
                continue
            matches = expected.fullmatch(text) is not None
            # A negated `\w` also leaves out the letters beyond ASCII.
            may_be_left_out = not text.isascii() and (r"\W" in pattern or r"[^\w" in pattern)
            assert accepts(matcher, text) in (matches, matches and not may_be_left_out), (pattern, text)
            matched += matches
    assert matched > 10 * PATTERNS
