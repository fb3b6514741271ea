"""Compiling, errors, saved forms, and the calls that need no model."""

import doctest
import json
import pickle
import re
from pathlib import Path
from typing import Any, Literal

import jsonschema
import pydantic
import pytest

import maskwright as mw


class Item(pydantic.BaseModel):
    name: str = pydantic.Field(max_length=8)
    rarity: Literal["common", "rare"]


def test_the_packages_own_example() -> None:
    assert doctest.testmod(mw) == (0, 6)


@pytest.mark.parametrize(
    "schema",
    [
        Item,
        pydantic.TypeAdapter(Item),
        Item.model_json_schema(),
        json.dumps(Item.model_json_schema()),
        json.dumps(Item.model_json_schema()).encode("utf-16"),
    ],
)
def test_every_form_of_a_schema(schema: Any) -> None:
    grammar = mw.Grammar.json_schema(schema)
    assert grammar.matches('{"name": "axe", "rarity": "rare"}')
    assert not grammar.matches('{"name": "axe", "rarity": "epic"}')


PAIR = {"type": "object", "properties": {"a": {}, "b": {}}}


@pytest.mark.parametrize(
    ("schema", "options", "text"),
    [
        (PAIR, {"whitespace": "compact"}, '{"a": 1}'),
        (PAIR, {"max_whitespace": 1}, '{"a":  1}'),
        (PAIR, {"key_order": "any"}, '{"b":1,"a":1}'),
        (PAIR, {"extra_keys": "forbid"}, '{"c":1}'),
        (PAIR, {"max_string_length": 1}, '{"a":"xy"}'),
        (PAIR, {"max_array_items": 1}, '{"a":[1,2]}'),
        (PAIR, {"max_depth": 2}, '{"a":[[[1]]]}'),
        ({"format": "date"}, {"formats": "annotate"}, '"soon"'),
        ({"const": 1}, {"draft": 4}, "2"),
        (
            {"type": "object", "properties": {}, "required": [], "additionalProperties": False},
            {"strict": True},
            "{ }",
        ),
    ],
)
def test_each_option_changes_a_verdict(schema: Any, options: dict[str, Any], text: str) -> None:
    assert mw.Grammar.json_schema(schema, **options).matches(text) != mw.Grammar.json_schema(schema).matches(text)


def test_other_documents() -> None:
    schema = mw.Grammar.json_schema({"$ref": "urn:one"}, documents={"urn:one": {"const": 1}})
    assert (schema.matches("1"), schema.matches("2")) == (True, False)
    lark = mw.Grammar.lark("%import .words.HI\ntop: HI", start="top", imports={"words.lark": 'HI: "hi"'})
    assert lark.matches("hi")


def test_mistaken_arguments_are_named() -> None:
    with pytest.raises(TypeError, match="white_space"):
        mw.Grammar.json_schema({}, white_space="compact")
    with pytest.raises(ValueError, match="flexible, compact, spaced"):
        mw.Grammar.json_schema({}, whitespace="none")
    with pytest.raises(TypeError, match="not one string"):
        mw.Grammar.choice("yes")
    with pytest.raises(mw.CompileError, match="column 13"):
        mw.Grammar.json_schema({"minimum": float("nan")})


def test_a_refusal_has_its_place_and_survives_pickling() -> None:
    with pytest.raises(mw.CompileError) as caught:
        mw.Grammar.json_schema('{\n"items": {"minimum": "one"}}')
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.line, error.pointer) == ("invalid", 2, "/items/minimum")
    assert "#/items/minimum" in str(error)
    assert "^^^" in error.marked


def test_a_warning_is_a_string_with_parts() -> None:
    [warning] = mw.Grammar.json_schema({"type": "string", "format": "colour"}).warnings
    assert "colour" in warning
    assert (warning.kind, warning.pointer) == ("annotation", "/format")


def test_limits_and_cancellation() -> None:
    with pytest.raises(mw.CompileError, match="source_bytes") as caught:
        mw.Grammar.regex("abc", limits=mw.Limits(source_bytes=2))
    assert caught.value.kind == "limit"
    cancellation = mw.Cancellation()
    cancellation.cancel()
    with pytest.raises(mw.CompileError) as caught:
        mw.Grammar.choice(["a"], cancellation=cancellation)
    assert caught.value.kind == "cancelled"


def test_saved_forms(tmp_path: Path) -> None:
    grammar = mw.Grammar.gbnf('root ::= "a"+')
    grammar.save(tmp_path / "a.mwg")
    data = grammar.to_bytes()
    unaligned = memoryview(b"\0" + data)[1:]
    copies = [
        pickle.loads(pickle.dumps(grammar)),
        mw.Grammar.load(tmp_path / "a.mwg"),
        mw.Grammar.from_bytes(unaligned),
    ]
    assert [copy.to_bytes() for copy in copies] == [data] * 3
    with pytest.raises(mw.LoadError, match="cut short"):
        mw.Grammar.from_bytes(data[:-1])
    with pytest.raises(FileNotFoundError):
        mw.Grammar.load(tmp_path / "b.mwg")


def test_composition() -> None:
    answer = mw.Grammar.alternatives(["no", mw.Grammar.repeat(mw.Grammar.regex(r"\d"), 1, 2)])
    grammar = pickle.loads(pickle.dumps(mw.Grammar.sequence([mw.Grammar.until("</think>"), answer])))
    assert [grammar.matches(f"hm</think>{text}") for text in ("no", "12", "123", "")] == [True, True, False, False]
    prose = mw.Grammar.free_text({"<n>": mw.Grammar.sequence([answer, mw.Grammar.marker("</n>")])})
    assert (prose.matches("a <n>7</n> b"), prose.matches("a <n>x</n>")) == (True, False)


def test_the_cache_ignores_layout_but_not_options() -> None:
    cache = mw.GrammarCache(max_bytes=1 << 20)
    cache.json_schema(PAIR)
    cache.json_schema(json.dumps(PAIR, indent=2))
    assert not cache.json_schema(PAIR, whitespace="compact").matches("{ }")
    for grammar in cache.choice(["a"]), cache.regex("a"), cache.lark('start: "a"'), cache.gbnf('root ::= "a"'):
        assert grammar.matches("a")
    assert (cache.stats().hits, cache.stats().misses, cache.stats().entries) == (1, 6, 6)
    cache.clear()
    assert cache.stats().bytes == 0


def test_describe_lint_check_and_sample() -> None:
    grammar = mw.Grammar.json_schema(Item)
    assert '"common" | "rare"' in grammar.describe("concise")
    assert "no-escape" in [finding.kind for finding in grammar.lint()]
    with pytest.raises(mw.MismatchError, match=re.escape("line 2, column 12")) as caught:
        grammar.check('{"name": "axe",\n"rarity": "epic"}')
    assert caught.value.expected == ['`common"`', '`rare"`']
    samples = grammar.sample(20, seed=1)
    assert samples == grammar.sample(20, seed=1) != grammar.sample(20, seed=2)
    for sample in samples:
        jsonschema.validate(json.loads(sample), Item.model_json_schema())


def test_pickles_name_only_the_public_module() -> None:
    with pytest.raises(mw.CompileError) as refusal:
        mw.Grammar.regex("(")
    for value in refusal.value, mw.Grammar.choice([]).warnings[0], mw.GrammarCache().stats(), mw.Grammar.regex("a"):
        pickled = pickle.dumps(value)
        assert b"maskwright._" not in pickled
        assert type(pickle.loads(pickled)) is type(value)
