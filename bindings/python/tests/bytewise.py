"""Matchers that take one byte a token, for comparing languages."""

import random

import maskwright as mw

END = 256
TOKENS = [bytes([byte]) for byte in range(256)] + [b"<end>"]
VOCABULARY = mw.Vocabulary(TOKENS, eos=[END])


def accepts(matcher: mw.Matcher, text: str) -> bool:
    matcher.reset()
    return all(map(matcher.accept_token, text.encode())) and matcher.is_complete()


def walk(matcher: mw.Matcher, characters: str, rng: random.Random) -> str | None:
    """A text that the masks lead to, mostly in `characters`, unless it grows too long."""
    matcher.reset()
    preferred, text = list(characters.encode()), bytearray()
    while not (matcher.is_complete() and rng.random() < 0.3):
        if len(text) > 12:
            return None
        order = rng.sample(preferred, len(preferred) if rng.random() < 0.95 else 0)
        byte = next(filter(matcher.accept_token, order), None)
        if byte is None:
            byte = next(filter(matcher.accept_token, rng.sample(range(256), 256)), None)
        if byte is None:
            assert matcher.is_complete(), f"a dead end after {text!r}"
            break
        text.append(byte)
    return text.decode()
