"""Structural tags and tools, as Python sees them."""

import pickle
from pathlib import Path

import pytest

import maskwright as mw

TEMPLATE = (Path(__file__).parents[3] / "tests/data/templates/keywords.jinja").read_text()
ROLL = {"name": "roll", "inputSchema": {"properties": {"sides": {"type": "integer"}, "why": {"type": "string"}}}}


def test_a_structural_tag_is_a_dict_or_text_and_takes_schema_options() -> None:
    tag = {"format": {"begin": "<a>", "content": {"json_schema": {"const": [1, 2]}}, "end": "</a>"}}
    grammar = pickle.loads(pickle.dumps(mw.Grammar.structural_tag(tag, whitespace="compact")))
    assert grammar.matches("<a>[1,2]</a>")
    assert not grammar.matches("<a>[1, 2]</a>")
    with pytest.raises(mw.CompileError) as refusal:
        mw.GrammarCache().structural_tag('{"format": {"type": "regex"}}')
    assert refusal.value.pointer == "/format"


def test_a_reply_comes_back_as_python_values() -> None:
    tools = mw.Tools([ROLL], chat_template=TEMPLATE, end_tokens=["<|end|>"])
    reply = tools.parse("Well. [CALLS][roll(why='20', sides=100000000000000000001)]<|end|>")
    assert reply == mw.Reply("", "Well.", [mw.Call("roll", {"why": "20", "sides": 10**20 + 1})])
    assert reply.to_message()["tool_calls"][0]["function"]["name"] == tools.definitions[0]["function"]["name"]
    with pytest.raises(mw.ReplyError, match="`roll`"):
        tools.parse("[CALLS][roll(sides='many')]")


def test_options_are_checked() -> None:
    choice = {"type": "function", "function": {"name": "roll"}}
    tools = mw.Tools([ROLL], chat_template=TEMPLATE, end_tokens="<|end|>", choice=choice)
    assert tools.grammar.matches("[CALLS][roll()]")
    assert not tools.grammar.matches("No.")
    with pytest.raises(ValueError, match="`choice` must be"):
        mw.Tools([ROLL], chat_template=TEMPLATE, choice="always")
    with pytest.raises(mw.CompileError, match="line 1"):
        mw.Tools([ROLL], chat_template="{% if %}")
    with pytest.raises(TypeError, match="tokenizer"):
        mw.Tools([ROLL])
