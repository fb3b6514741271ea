"""Quotes, free text, and grammars inside JSON strings."""

import json
import pickle
import re

import pydantic
import pytest

import maskwright as mw

DOCUMENT = 'The "Old Candle" hasn\'t had a keeper\nsince 1962.'


def test_quotes_by_words_and_by_characters() -> None:
    words, characters = mw.Grammar.substring(DOCUMENT), mw.Grammar.substring(DOCUMENT, unit="character")
    assert [words.matches(text) for text in ("a keeper", "a keep", "a keeper since")] == [True, False, False]
    assert characters.matches("a keep")
    assert all(text and text in DOCUMENT for text in words.sample(20) + characters.sample(20))
    with pytest.raises(ValueError, match="`unit` is one of word, character"):
        mw.Grammar.substring(DOCUMENT, unit="line")  # type: ignore[arg-type]


def test_text_against_re() -> None:
    grammar = mw.Grammar.text(ban=list("abcdefgh"), max_words=3)
    for text in grammar.sample(200):
        assert len(text.split()) <= 3
        assert not (text.isascii() and re.search(r"\b[a-h]\b", text, re.IGNORECASE))
    assert grammar.matches("ab Cd ef")
    with pytest.raises(TypeError, match="not one string"):
        mw.Grammar.text(ban="damn")


@pytest.mark.parametrize("compiler", [mw.Grammar, mw.GrammarCache(1 << 24)], ids=["plain", "cached"])
def test_contents_of_a_model_survive_pickling(compiler: type[mw.Grammar]) -> None:
    class Fact(pydantic.BaseModel):
        quote: str = pydantic.Field(min_length=5, max_length=20)
        topic: str | None

    strings = {"/properties/quote": mw.Grammar.substring(DOCUMENT), "/properties/topic": mw.Grammar.text(max_words=1)}
    grammar = pickle.loads(pickle.dumps(compiler.json_schema(Fact, strings=strings)))
    assert grammar.matches(json.dumps({"quote": '"Old Candle"', "topic": None}))
    for fact in map(Fact.model_validate_json, grammar.sample(50)):
        assert fact.quote in DOCUMENT
        assert len((fact.topic or "").split()) <= 1
