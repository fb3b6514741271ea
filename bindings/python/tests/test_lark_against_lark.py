"""Random grammars against Python's `lark`, in both directions. MASKWRIGHT_TEST_SCALE multiplies the count."""

import json
import os
import random
import re
from itertools import product, takewhile
from pathlib import Path
from typing import Any

import lark
import pytest
from lark.indenter import DedentError, Indenter, PythonIndenter

import maskwright as mw
from bytewise import VOCABULARY, accepts, walk
from random_lark import CHARACTERS, conflicting_grammar, random_grammar

GRAMMARS = 50 * int(os.environ.get("MASKWRIGHT_TEST_SCALE", "1"))
EXAMPLES = Path(__file__).parents[3] / "examples" / "grammars"
SHORT_TEXTS = ["".join(text) for length in range(4) for text in product(CHARACTERS, repeat=length)]
# What the terminals of `common` need beyond those.
OTHER_TEXTS = ["1.", ".1", "-1", "+1.1e-1", "1e1", "\r", "\r\n", "\xa0", "\t", "#a", "//a", "/*a*/", "--a", '"a\\""']


def parses(parser: lark.Lark, text: str) -> bool:
    try:
        parser.parse(text)
    except (lark.UnexpectedInput, DedentError):
        return False
    except RuntimeError as error:  # it has parsed the text in several ways
        assert "multiple start symbol items" in str(error)
    return True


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
    walks = [] if grammar.is_unsatisfiable() else [walk(matcher, CHARACTERS, rng) for _ in range(15)]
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


def within_steps(parser: lark.Lark) -> lark.Lark:
    """Priorities can make LALR reduce in a circle for ever. Such a text is not parsed."""

    class Counted(dict[Any, Any]):
        count = 0

        def __getitem__(self, rule: Any) -> Any:
            self.count += 1
            if self.count > 2000:
                self.count = 0
                raise lark.UnexpectedEOF([])
            return super().__getitem__(rule)

    callbacks = Counted({rule: len for rule in parser.rules})
    parser.parser.parser.parser.callbacks = callbacks
    parse = parser.parse

    def counted(text: str) -> Any:
        callbacks.count = 0
        return parse(text)

    parser.parse = counted  # type: ignore[assignment,method-assign]
    return parser


@pytest.mark.parametrize(
    ("kind", "lexer"),
    [
        ("earley", "dynamic"),
        ("earley", "dynamic_complete"),
        ("earley", "basic"),
        ("lalr", "contextual"),
        ("lalr", "basic"),
    ],
)
def test_random_grammars_accept_what_lark_parses(kind: Any, lexer: Any, tmp_path: Path) -> None:
    compared = taken = too_large = collisions = seed = 0
    while compared < GRAMMARS:
        seed += 1
        rng = random.Random(f"{kind} {lexer} {seed}")
        # Few grammars that use every construct are free of collisions.
        is_plain = lexer in ("basic", "contextual") and seed % 2 == 0
        source, start, library = conflicting_grammar(rng) if is_plain else random_grammar(rng)
        (tmp_path / "library.lark").write_text(library, encoding="utf-8")
        options: dict[str, Any] = {"start": start, "parser": kind, "lexer": lexer}
        theirs: dict[str, Any] = {"source_path": str(tmp_path / "main.lark"), "import_paths": [str(tmp_path)]}
        story = f"seed {seed}\n{source}\n// library.lark\n{library}"
        try:
            parser = lark.Lark(source, **options, **theirs, ambiguity="forest" if kind == "earley" else "auto")
        except Exception as error:  # Lark refuses a grammar with errors of its own, of `re` or of `regex`
            if "Reduce/Reduce" in str(error):
                with pytest.raises(mw.CompileError, match=r"reduce/reduce|`work`") as refusal:
                    mw.Grammar.lark(source, imports={"library.lark": library}, **options)
                names = re.findall(r"(?:between|and) `(\w+):", str(refusal.value))
                assert all(name == "repeat" or f"<{name}" in str(error) for name in names), story
                collisions += 1
            continue
        try:
            grammar = mw.Grammar.lark(source, imports={"library.lark": library}, **options)
            taken += compare(grammar, within_steps(parser) if kind == "lalr" else parser, start, rng)
        except re.error:  # a lexer joins its regexes only when it first runs, and `\1` may then name no group
            continue
        except (AssertionError, mw.CompileError) as error:
            if isinstance(error, mw.CompileError) and error.kind == "limit":
                too_large += 1
                continue
            raise AssertionError(f"{error}\n{story}") from None
        compared += 1
    print(f"{compared} grammars agree, and take {taken} texts; {collisions} collide; {too_large} passed a limit")
    assert taken > 3 * GRAMMARS
    assert too_large <= GRAMMARS / 25
    assert collisions > 0 or kind == "earley"


@pytest.mark.parametrize("levels", [3, 6, 11])
def test_levels_of_operators_around_a_lambda_agree_with_lark(levels: int) -> None:
    operators = ["or", "and", "<", "in", "|", "&", "+", "*", "is", "%", "^"][:levels]
    source = "".join(
        f'e{level}: e{level + 1} ("{operator}" e{level + 1}){"?" if operator == "<" else "*"}\n'
        for level, operator in enumerate(operators)
    )
    source += f'e{levels}: NAME | "(" e0 ")" | "fun" body\nbody: e0 | "pass"\nNAME: /[a-z]+/\n%ignore " "'
    parser, grammar = lark.Lark(source, parser="lalr", start="e0"), mw.Grammar.lark(source, parser="lalr", start="e0")
    is_narrowed = any(warning.kind == "narrowed" for warning in grammar.warnings)
    assert is_narrowed == (levels == 11)
    rng, taken = random.Random(levels), 0
    for _ in range(20 * GRAMMARS):
        operands = rng.choices(["x", "(x)", "fun x", "fun pass", "fun(x<x)"], k=rng.randrange(1, 5))
        words = [word for operand in operands for word in (rng.choice(operators), operand)][1:]
        text = "".join(word + rng.choice(["", " ", " "]) for word in words)
        ours, theirs = grammar.matches(text), parses(parser, text)
        assert ours == theirs or (theirs and is_narrowed and "fun" in text), repr(text)
        taken += ours
    assert taken > 5 * GRAMMARS


class TreeIndenter(Indenter):
    NL_type = "_NL"
    OPEN_PAREN_types = ["LPAR"]  # noqa: RUF012
    CLOSE_PAREN_types = ["RPAR"]  # noqa: RUF012
    INDENT_type = "_IN"
    DEDENT_type = "_OUT"
    tab_len = 2


TREE = r"""
start: _NL? tree*
tree: item+ _NL [_IN tree+ _OUT]
item: "a" | "(" item* ")"
_NL: /(\n[\t ]*)+/
%declare _IN _OUT
%ignore " "
"""


@pytest.mark.parametrize(("kind", "lexer"), [("lalr", "contextual"), ("lalr", "basic"), ("earley", "basic")])
def test_indentation_agrees_with_larks_indenter(kind: Any, lexer: Any) -> None:
    parser = lark.Lark(TREE, parser=kind, lexer=lexer, postlex=TreeIndenter())
    matcher = mw.Matcher(mw.Grammar.lark(TREE, parser=kind, lexer=lexer, postlex=TreeIndenter()), VOCABULARY)
    rng, taken = random.Random(1), 0
    for _ in range(10 * GRAMMARS):
        indents = rng.choices(["", "", " ", " ", "  ", "\t", " \t"], k=rng.randrange(1, 6))
        lines = rng.choices(["a", "a", "a", "a a", "", "(a\n )", "(\n\t(a))", "(a"], k=len(indents))
        text = "\n".join(map(str.__add__, indents, lines)) + rng.choice(["\n", "\n", "\n ", ""])
        assert accepts(matcher, text) == parses(parser, text), repr(text)
        taken += accepts(matcher, text)
    assert taken > GRAMMARS


def test_lark_parses_samples_of_its_python_grammar() -> None:
    source = (Path(lark.__file__).parent / "grammars" / "python.lark").read_text(encoding="utf-8")
    parser = lark.Lark(source, parser="lalr", postlex=PythonIndenter(), start="file_input")
    grammar = mw.Grammar.lark(source, parser="lalr", postlex="python", start="file_input")
    matcher, rng = mw.Matcher(grammar, VOCABULARY), random.Random(1)
    program = (
        "class A:\n    def f(x,\n  y):  # why\n        if x: pass\n\n        else:\n         return 'a'\nprint(1)\n"
    )
    assert accepts(matcher, program)
    assert not accepts(matcher, program.replace("        else", "      else"))
    pieces = re.findall(r"\w+|\s+|.", program) + ["if x:\n", "while x:\n", "\n", "pass\n", "  ", "\t", '"'] * 3
    sampled = blocks = 0
    while sampled < GRAMMARS:
        matcher.reset()
        text = ""
        for piece in rng.choices(pieces, k=300):
            count = sum(1 for _ in takewhile(matcher.accept_token, piece.encode()))
            text += piece[:count]
            if matcher.is_complete() and len(text) > 40:
                assert parses(parser, text), repr(text)
                sampled, blocks = sampled + 1, blocks + (":\n" in text)
                break
    assert blocks > 0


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


@pytest.mark.parametrize("body", ["/.*/", "%lark {\nstart: /[a-z]/*\n}"])
def test_a_rule_of_llguidance_has_a_limit_on_its_tokens(body: str) -> None:
    grammar = mw.Grammar.lark(f'start: text "."\ntext[max_tokens=3]: {body}', dialect="llguidance")
    matcher = mw.Matcher(grammar, VOCABULARY)
    assert [accepts(matcher, text) for text in [".", "abc.", "abcd."]] == [True, True, False]
