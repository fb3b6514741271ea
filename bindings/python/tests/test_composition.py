"""Composed grammars and GBNF from Python."""

import pickle

import pytest

import maskwright as mw

END, THINK = 256, 257
VOCABULARY = mw.Vocabulary([bytes([byte]) for byte in range(256)] + [b"<end>", b"</think>"], eos=[END], special=[THINK])


def accepts(grammar: mw.Grammar, tokens: bytes | list[int]) -> bool:
    matcher = mw.Matcher(grammar, VOCABULARY)
    return all(map(matcher.accept_token, tokens)) and matcher.is_complete()


def test_thinking_then_prose_with_calls() -> None:
    roll = mw.Grammar.sequence(["roll ", mw.Grammar.json_schema({"enum": [6, 20]})])
    call = mw.Grammar.sequence([mw.Grammar.alternatives([roll, "wait"]), mw.Grammar.marker("</call>")])
    grammar = mw.Grammar.sequence([mw.Grammar.until("</think>"), mw.Grammar.free_text({"<call>": call})])
    for each in (grammar, pickle.loads(pickle.dumps(grammar))):
        assert accepts(each, [*b"hm", THINK, *b"I <call>roll 20</call> and <call>wait</call>."])
        assert accepts(each, b"</think>")
        assert not accepts(each, b"</think><call>roll 7</call>")
    assert accepts(mw.Grammar.free_text(), "any text, é".encode())


def test_repeat_counts() -> None:
    grammar = mw.Grammar.repeat(mw.Grammar.gbnf('root ::= [a-c] "!"'), min=1, max=2)
    assert [accepts(grammar, b"b!" * count) for count in range(4)] == [False, True, True, False]
    assert accepts(mw.Grammar.repeat("ab"), b"ababab")
    with pytest.raises(mw.CompileError, match="at least 3"):
        mw.Grammar.repeat("a", 3, 2)


def test_a_part_of_the_wrong_type_is_named() -> None:
    with pytest.raises(TypeError, match="not dict"):
        mw.Grammar.sequence([{"type": "null"}])  # type: ignore[list-item]
    with pytest.raises(TypeError, match="not one string"):
        mw.Grammar.alternatives("abc")
