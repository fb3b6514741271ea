"""Random grammars against Python's `lark`, in both directions. MASKWRIGHT_TEST_SCALE multiplies the count."""

import json
import os
import random
import re
from itertools import product
from pathlib import Path

import lark
import pytest

import maskwright as mw
from random_lark import CHARACTERS, random_grammar

GRAMMARS = 100 * int(os.environ.get("MASKWRIGHT_TEST_SCALE", "1"))
EXAMPLES = Path(__file__).parents[3] / "examples" / "grammars"
END = 256
VOCABULARY = mw.Vocabulary([bytes([byte]) for byte in range(256)] + [b"<end>"], eos=[END])
SHORT_TEXTS = ["".join(text) for length in range(4) for text in product(CHARACTERS, repeat=length)]
# What the terminals of `common` need beyond those.
OTHER_TEXTS = ["1.", ".1", "-1", "+1.1e-1", "1e1", "\r", "\r\n", "\xa0", "\t", "#a", "//a", "/*a*/", "--a", '"a\\""']


def parses(parser: lark.Lark, text: str) -> bool:
    try:
        parser.parse(text)
    except lark.UnexpectedInput:
        return False
    except RuntimeError as error:  # it has parsed the text in several ways
        assert "multiple start symbol items" in str(error)
    return True


def accepts(matcher: mw.Matcher, text: str) -> bool:
    matcher.reset()
    return all(map(matcher.accept_token, text.encode())) and matcher.is_complete()


def walk(matcher: mw.Matcher, rng: random.Random) -> str | None:
    """A text that the masks lead to, mostly in the grammar's characters, unless it grows too long."""
    matcher.reset()
    preferred, text = list(CHARACTERS.encode()), bytearray()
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


def derive(parser: lark.Lark, start: str, rng: random.Random) -> list[str]:
    """Texts from Lark's own rules. They ignore the longest match, so many are near misses."""
    samples = {}
    for terminal in parser.terminals:
        pattern = re.compile(terminal.pattern.to_regexp())
        samples[terminal.name] = list(filter(pattern.fullmatch, SHORT_TEXTS + OTHER_TEXTS)) or list(CHARACTERS)
    texts = []
    for _ in range(25):
        text, pending = "", [start]
        for _ in range(40):
            if not pending or len(text) > 10:
                break
            name = pending.pop()
            if name in samples:
                if parser.ignore_tokens and rng.random() < 0.4:
                    text += rng.choice(samples[rng.choice(parser.ignore_tokens)])
                text += rng.choice(samples[name])
            else:
                rule = rng.choice([rule for rule in parser.rules if rule.origin.name == name])
                pending += [symbol.name for symbol in reversed(rule.expansion)]
        texts.append(text)
    return texts


def compare(grammar: mw.Grammar, parser: lark.Lark, start: str, rng: random.Random) -> int:
    """Returns how many texts both took."""
    matcher = mw.Matcher(grammar, VOCABULARY)
    walks = [] if grammar.is_unsatisfiable() else [walk(matcher, rng) for _ in range(15)]
    texts = [text for text in walks if text is not None] + derive(parser, start, rng)
    for text in rng.sample(texts, 20):
        at = rng.randint(0, len(text))
        texts.append(text[:at] + rng.choice(["", *CHARACTERS]) + text[at + rng.randrange(2) :])
    is_narrowed = any(warning.kind == "narrowed" for warning in grammar.warnings)
    taken = 0
    for text in dict.fromkeys(SHORT_TEXTS[: 1 + len(CHARACTERS)] + texts):
        if text == "" and "\\B" in parser.source_grammar:  # `re` changed its answer in Python 3.14
            continue
        ours, theirs = accepts(matcher, text), parses(parser, text)
        assert ours == theirs or (theirs and is_narrowed), f"{text!r}: lark says {theirs}"
        taken += ours
    return taken


def test_random_grammars_accept_what_lark_parses(tmp_path: Path) -> None:
    compared = taken = too_large = seed = 0
    while compared < GRAMMARS:
        seed += 1
        rng = random.Random(seed)
        source, start, library = random_grammar(rng)
        lexer = rng.choice(["dynamic", "dynamic", "dynamic_complete"])
        (tmp_path / "library.lark").write_text(library, encoding="utf-8")
        try:
            paths = {"source_path": str(tmp_path / "main.lark"), "import_paths": [str(tmp_path)]}
            parser = lark.Lark(source, start=start, lexer=lexer, ambiguity="forest", **paths)
        except Exception:  # Lark refuses a grammar with errors of its own, of `re` or of `regex`
            continue
        try:
            grammar = mw.Grammar.lark(source, start=start, lexer=lexer, imports={"library.lark": library})
            taken += compare(grammar, parser, start, rng)
        except (AssertionError, mw.CompileError) as error:
            if isinstance(error, mw.CompileError) and error.kind == "limit":
                too_large += 1
                continue
            raise AssertionError(f"seed {seed}, {lexer}: {error}\n{source}\n// library.lark\n{library}") from None
        compared += 1
    print(f"{compared} grammars agree, and take {taken} texts; {too_large} more passed a limit")
    assert taken > 5 * GRAMMARS
    assert too_large < GRAMMARS / 25


@pytest.mark.parametrize("name", ["sql", "dialogue", "expression"])
def test_the_examples_agree_with_lark_on_their_samples(name: str) -> None:
    source = (EXAMPLES / f"{name}.lark").read_text(encoding="utf-8")
    samples = json.loads((EXAMPLES / f"{name}.samples.json").read_text(encoding="utf-8"))
    grammar, parser = mw.Grammar.lark(source), lark.Lark(source, ambiguity="forest")
    matcher = mw.Matcher(grammar, VOCABULARY)
    assert grammar.warnings == []
    for verdict, texts in samples.items():
        for text in texts:
            assert accepts(matcher, text) == parses(parser, text) == (verdict == "accept"), text
