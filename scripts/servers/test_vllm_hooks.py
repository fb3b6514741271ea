"""What no request is sure to reach, under vLLM's own manager of structured outputs and without a server."""

from types import SimpleNamespace

import numpy as np
from vllm.config import ModelConfig, ReasoningConfig, StructuredOutputsConfig
from vllm.plugins import load_general_plugins
from vllm.sampling_params import SamplingParams, StructuredOutputsParams
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager


def start(pattern: str, max_tokens: int, parser: str = "") -> tuple[StructuredOutputManager, Request]:
    """A request to the model of `thinking_model.py`, with drafts of three tokens."""
    load_general_plugins()
    config = SimpleNamespace(
        model_config=ModelConfig("target/servers/thinking", max_model_len=64),
        structured_outputs_config=StructuredOutputsConfig(reasoning_parser=parser),
        reasoning_config=ReasoningConfig(reasoning_parser=parser),
        parallel_config=SimpleNamespace(distributed_executor_backend="external_launcher"),
        scheduler_config=SimpleNamespace(max_num_seqs=1),
        num_spec_tokens_for_verification=3,
    )
    config.reasoning_config.initialize_token_ids(config.model_config)
    manager = StructuredOutputManager(config)
    params = SamplingParams(max_tokens=max_tokens, structured_outputs=StructuredOutputsParams(regex=pattern))
    params._validate_structured_outputs(config.model_config, config.structured_outputs_config, manager.tokenizer)
    request = Request("a", manager.tokenizer.encode("<think>"), params, None)
    manager.grammar_init(request)
    return manager, request


def masks(manager: StructuredOutputManager, request: Request, draft: list[int]) -> list[list[int]]:
    rows = manager.grammar_bitmask({"a": request}, ["a"], {"a": draft})
    return [np.flatnonzero(np.unpackbits(row.view(np.uint8), bitorder="little")).tolist() for row in rows]


def test_a_draft_is_trimmed_masked_and_taken_back() -> None:
    manager, request = start("1+2|34", 3)
    one, two, three, four, end = manager.tokenizer.encode("1234<|endoftext|>")
    assert manager.trim_spec_tokens(request, [three, two, four]) == [three, two]
    # The limit leaves no room for a third `1`.
    assert masks(manager, request, [one, one, two]) == [[one, three], [one, two], [two], [end]]
    assert masks(manager, request, [three, four, end])[:3] == [[one, three], [four], [end]]
    assert not manager.accept_tokens(request, [one, four])
    assert manager.accept_tokens(request, [three, four, end])
    assert request.structured_output_request.grammar.is_terminated()


def test_the_end_of_the_context_is_a_limit_too() -> None:
    manager, request = start("1+2", 1000)
    one, two = manager.tokenizer.encode("12")
    assert manager.accept_tokens(request, [one] * 62)
    assert masks(manager, request, [])[0] == [two]


def test_a_thought_ends_inside_a_draft() -> None:
    manager, request = start("1+2", 30, "deepseek_r1")
    one, two, thought_end = manager.tokenizer.encode("12</think>")
    while masks(manager, request, [one, one, one])[1] != [thought_end]:
        assert request.num_output_tokens < 30
        request.append_output_token_ids([one])
        assert manager.accept_tokens(request, [one])
    free, forced, first, _ = masks(manager, request, [one, thought_end, one])
    assert (len(free), forced, first) == (len(manager.tokenizer), [thought_end], [one])

    request.append_output_token_ids([one, thought_end, one])
    assert manager.accept_tokens(request, [one, thought_end, one])
    while masks(manager, request, [])[0] != [two]:
        request.append_output_token_ids([one])
        assert manager.accept_tokens(request, [one])
    assert request.num_output_tokens == 29
