"""What no request is sure to reach, under SGLang's own classes and without a server."""

from types import SimpleNamespace

import torch
from maskwright._sglang_requests import _bind, install
from sglang.srt.constrained.base_grammar_backend import create_grammar_backend
from sglang.srt.plugins import load_plugins
from sglang.srt.runtime_context import get_context
from sglang.srt.sampling.grammar_mask import traverse_tree
from transformers import AutoTokenizer


def test_the_limit_counts_only_the_part_of_a_draft_that_is_taken() -> None:
    load_plugins()
    install()
    tokenizer = AutoTokenizer.from_pretrained("target/servers/thinking")
    one, two, thought_end, end = tokenizer.encode("12</think><|endoftext|>")
    with get_context().override_server_args(grammar_backend="maskwright", reasoning_parser="deepseek-r1") as arguments:
        backend = create_grammar_backend(arguments, tokenizer, len(tokenizer), {end})
    compiled, _ = backend.get_cached_or_future_value(("regex", "1+2"), True)
    grammar = _bind(compiled, SimpleNamespace(max_new_tokens=30, stop_token_ids=None))

    draft = [thought_end, one, one]
    bitmask = grammar.allocate_vocab_mask(len(tokenizer), 4, "cpu")
    children, siblings = torch.tensor([1, 2, 3, -1]), torch.full((4,), -1)
    traverse_tree(children, siblings, torch.tensor([0, *draft]), grammar, bitmask, len(tokenizer))
    for token in [*draft, *[one] * 26]:
        grammar.accept_token(token)
    grammar.fill_vocab_mask(bitmask, 0)
    logits = torch.zeros(1, len(tokenizer))
    grammar.apply_vocab_mask(logits, bitmask[:1])
    assert logits[0].isfinite().nonzero().flatten().tolist() == [two]
