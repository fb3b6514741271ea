"""Speculative drafts under vLLM's own manager of structured outputs, since its runner without Triton takes none."""

from types import SimpleNamespace

import numpy as np
from vllm.config import ModelConfig, StructuredOutputsConfig
from vllm.plugins import load_general_plugins
from vllm.sampling_params import SamplingParams, StructuredOutputsParams
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager


def test_a_draft_is_trimmed_masked_and_taken_back() -> None:
    load_general_plugins()
    config = SimpleNamespace(
        model_config=ModelConfig("HuggingFaceTB/SmolLM2-135M-Instruct"),
        structured_outputs_config=StructuredOutputsConfig(),
        parallel_config=SimpleNamespace(distributed_executor_backend="external_launcher"),
        scheduler_config=SimpleNamespace(max_num_seqs=1),
        num_spec_tokens_for_verification=3,
    )
    manager = StructuredOutputManager(config)
    one, two, three, four = manager.tokenizer.encode("1234")
    end = manager.tokenizer.eos_token_id
    params = SamplingParams(max_tokens=3, structured_outputs=StructuredOutputsParams(regex="1+2|34"))
    params._validate_structured_outputs(config.model_config, config.structured_outputs_config, manager.tokenizer)
    request = Request("a", [one], params, None)
    manager.grammar_init(request)

    def masks(draft: list[int]) -> list[list[int]]:
        rows = manager.grammar_bitmask({"a": request}, ["a"], {"a": draft})
        return [np.flatnonzero(np.unpackbits(row.view(np.uint8), bitorder="little")).tolist() for row in rows]

    assert manager.trim_spec_tokens(request, [three, two, four]) == [three, two]
    # The limit leaves no room for a third `1`.
    assert masks([one, one, two]) == [[one, three], [one, two], [two], [end]]
    assert masks([three, four, end])[:3] == [[one, three], [four], [end]]
    assert not manager.accept_tokens(request, [one, four])
    assert manager.accept_tokens(request, [three, four, end])
    assert request.structured_output_request.grammar.is_terminated()
