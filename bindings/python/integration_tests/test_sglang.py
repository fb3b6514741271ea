"""The plug-in under SGLang's own registry, cache, mask stage and draft traversal, on the CPU and without a server."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
import torch
from sglang.srt.arg_groups.choices import GRAMMAR_BACKEND_CHOICES
from sglang.srt.constrained.base_grammar_backend import InvalidGrammarObject, create_grammar_backend
from sglang.srt.plugins import load_plugins
from sglang.srt.runtime_context import get_context
from sglang.srt.sampling.grammar_mask import build_grammar_mask, traverse_tree
from transformers import AutoTokenizer

TOKENIZER = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
TOKENIZER.add_tokens(["<think>", "</think>"])
TOKENIZER.add_tokens(["<call>", "</call>"], special_tokens=True)
END, WIDTH = TOKENIZER.eos_token_id, 49_280

load_plugins()


@contextmanager
def serving(**arguments: Any) -> Iterator[Any]:
    with get_context().override_server_args(grammar_backend="maskwright", **arguments) as server_args:
        yield create_grammar_backend(server_args, TOKENIZER, WIDTH, {END})


def request(backend: Any, kind: str, source: str, reasoning: bool = False) -> Any:
    """What SGLang's grammar manager does for a request."""
    grammar, is_hit = backend.get_cached_or_future_value((kind, source), reasoning)
    if not is_hit:
        grammar = grammar.result()
        backend.set_cache((kind, source), grammar.copy())
    return grammar


def masked(grammars: list[Any]) -> torch.Tensor:
    logits = torch.zeros(len(grammars), WIDTH)
    build_grammar_mask(grammars, vocab_size=WIDTH, device="cpu").apply(logits)
    return logits.isfinite()


def passes(grammar: Any, text: str) -> bool:
    for token in [*TOKENIZER.encode(text), END]:
        if not masked([grammar])[0, token]:
            return False
        grammar.accept_token(token)
    return bool(grammar.is_terminated())


def test_the_entry_point_registers_the_choice() -> None:
    assert "maskwright" in GRAMMAR_BACKEND_CHOICES


CALLS = {
    "structures": [{"begin": "<call>roll", "schema": {"type": "integer"}, "end": "\n</call>"}],
    "triggers": ["<call>"],
}


@pytest.mark.parametrize(
    ("kind", "source", "valid", "invalid"),
    [
        ("json", '{"type": "array", "maxItems": 1}', "[ 1 ]", "[1, 2]"),
        ("json", "$$ANY$$", '[{"a": null}]', "[,]"),
        ("regex", r"\d+d6", "12d6", "d6"),
        ("ebnf", 'root ::= "a" [0-9]+', "a12", "a"),
        ("structural_tag", json.dumps(CALLS), "Go <call>roll7\n</call> on", "Go <call>roll[]\n</call>"),
        (
            "structural_tag",
            json.dumps(CALLS).replace('{"type": "integer"}', "null"),
            "<call>roll[]\n</call>",
            "<call>a",
        ),
    ],
)
def test_each_kind_and_its_cached_copy(kind: str, source: str, valid: str, invalid: str) -> None:
    with serving() as backend:
        verdicts = [passes(request(backend, kind, source), text) for text in (valid, valid, invalid)]
        assert verdicts == [True, True, False]
        assert request(backend, kind, source).grammar_stats.is_cache_hit


@pytest.mark.parametrize(
    ("kind", "source", "words"),
    [("json", "{", "line 1"), ("json", "false", "no text"), ("structural_tag", '{"format": {}}', "type")],
)
def test_a_refusal_fails_only_its_request(kind: str, source: str, words: str) -> None:
    with serving() as backend:
        refused = request(backend, kind, source)
        assert isinstance(refused, InvalidGrammarObject)
        assert words in refused.error_message


def test_a_batch_with_a_free_row_and_the_whitespace_flag() -> None:
    with serving(constrained_json_disable_any_whitespace=True) as backend:
        rows = masked([request(backend, "regex", "7"), None, request(backend, "regex", "[78]")])
        assert rows.sum(dim=1).tolist() == [1, WIDTH, 2]
        assert [passes(request(backend, "json", "{}"), text) for text in ("[1, 2]", "[ 1]")] == [True, False]


def test_a_draft_tree_is_traversed_and_rolled_back() -> None:
    with serving() as backend:
        grammar = request(backend, "regex", "12|34")
        one, two, three, four = TOKENIZER.encode("1234")
        bitmask = grammar.allocate_vocab_mask(WIDTH, 5, "cpu")
        # The root has the children 1 and 3; below 1 lies 2, and below that the end.
        children, siblings = torch.tensor([1, 3, -1, 4, -1]), torch.tensor([-1, 2, -1, -1, -1])
        traverse_tree(children, siblings, torch.tensor([0, one, three, two, END]), grammar, bitmask, WIDTH)
        logits = torch.zeros(5, WIDTH)
        grammar.apply_vocab_mask(logits, bitmask)
        assert [row.isfinite().nonzero().flatten().tolist() for row in logits[:4]] == [
            [one, three],
            [two],
            [four],
            [END],
        ]
        assert passes(grammar, "34")


def test_reasoning_is_free_until_its_end() -> None:
    with serving(reasoning_parser="deepseek-r1") as backend:
        texts = ("Let me see.</think>7", "Let me see.</think>seven")
        assert [passes(request(backend, "regex", r"\d", reasoning=True), text) for text in texts] == [True, False]
