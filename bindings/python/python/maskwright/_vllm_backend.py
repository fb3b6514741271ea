"""maskwright behind vLLM's structured outputs. vLLM has no registry of back ends, so `install` wraps its methods."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any

import numpy as np
import torch
from vllm.sampling_params import SamplingParams
from vllm.v1.request import RequestStatus
from vllm.v1.structured_output import StructuredOutputManager, backend_xgrammar
from vllm.v1.structured_output.backend_types import StructuredOutputGrammar, StructuredOutputOptions
from vllm.v1.structured_output.utils import strip_speculative_padding

from maskwright._serving import Constraints, Kind, Output

NAME = "maskwright"

_KINDS: dict[Any, Kind] = {
    StructuredOutputOptions.JSON: "json",
    StructuredOutputOptions.JSON_OBJECT: "json",
    StructuredOutputOptions.REGEX: "regex",
    StructuredOutputOptions.CHOICE: "choice",
    StructuredOutputOptions.GRAMMAR: "grammar",
    StructuredOutputOptions.STRUCTURAL_TAG: "structural_tag",
}


class RequestGrammar(StructuredOutputGrammar):
    """The matcher of one request."""

    def __init__(self, output: Output) -> None:
        self.output = output

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        # Under `ignore_eos`, vLLM goes on without masks.
        return self.is_terminated() or self.output.accept(tokens)

    def validate_tokens(self, tokens: list[int]) -> list[int]:
        return tokens[: self.output.matcher.validate_tokens(tokens)]

    def rollback(self, num_tokens: int) -> None:
        self.output.rollback(num_tokens)

    def fill_bitmask(self, bitmask: torch.Tensor, batch_index: int) -> None:
        self.output.matcher.fill_bitmask(bitmask, batch_index)

    def is_terminated(self) -> bool:
        return self.output.is_finished()

    def reset(self) -> None:
        self.rollback(len(self.output.matcher.tokens))


class Backend:
    """Compiles on the engine's own threads for that, where vLLM turns an exception into a 400 for its request."""

    def __init__(self, config: Any, tokenizer: Any) -> None:
        settings, model = config.structured_outputs_config, config.model_config
        if settings.backend not in ("auto", "xgrammar"):
            raise ValueError(f"both maskwright and {settings.backend} were chosen for structured outputs")
        ends = model.try_get_generation_config().get("eos_token_id")
        ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        self._constraints = Constraints(tokenizer, model.get_vocab_size(), ends, **_schema_options(settings))
        self._context_length = model.max_model_len
        has_thoughts = settings.reasoning_parser and not settings.enable_in_reasoning and config.reasoning_config
        self._thought_end = (has_thoughts and config.reasoning_config.reasoning_end_token_ids) or []

    def start(self, request: Any) -> RequestGrammar:
        structured, sampling = request.structured_output_request, request.sampling_params
        kind, source = structured.structured_output_key
        source = '{"type": "object"}' if kind == StructuredOutputOptions.JSON_OBJECT else source
        grammar = self._constraints.compile(_KINDS[kind], source, **_schema_options(structured.params))
        # A router asks a prefill instance for one token of an output that another instance writes.
        is_prefill = (request.kv_transfer_params or {}).get("do_remote_decode")
        # The class `LLM`, unlike the server, leaves a `max_tokens` that reaches past the context.
        max_tokens = None if is_prefill else min(request.max_tokens, self._context_length - request.num_prompt_tokens)
        thought_end = [] if structured.reasoning_ended else self._thought_end
        return RequestGrammar(self._constraints.start(grammar, max_tokens, sampling.all_stop_token_ids, thought_end))

    def destroy(self) -> None:
        """vLLM calls this at shutdown. Nothing here outlives the process."""


def _schema_options(settings: Any) -> dict[str, str]:
    """The server's settings and a request's have the same names."""
    compact = {"whitespace": "compact"} if settings.disable_any_whitespace else {}
    return compact | ({"extra_keys": "forbid"} if settings.disable_additional_properties else {})


def _output_of(request: Any) -> Output | None:
    grammar = request.structured_output_request and request.structured_output_request.grammar
    return grammar.output if isinstance(grammar, RequestGrammar) else None


def _follow_thought(manager: Any, request: Any, draft: list[int]) -> dict[int, int]:
    """Counts a request's thought against its limit. Gives the only token of each row in which the thought must end."""
    if not (output := _output_of(request)):
        return {}
    draft, written = strip_speculative_padding(draft), request.num_output_tokens
    answer_start, first_masked_row = manager._get_constraint_bounds(request, draft)
    output.spent = written + min(answer_start, len(draft))
    return {row: token for row in range(first_masked_row) if (token := output.end_thought(written + row)) is not None}


@cache
def install() -> None:
    """Routes every structured request of this process to maskwright."""
    validate = SamplingParams._validate_structured_outputs
    initialize, accept = StructuredOutputManager.__init__, StructuredOutputManager.accept_tokens
    fill = StructuredOutputManager.grammar_bitmask

    @wraps(validate)
    def validate_request(params: Any, *arguments: Any, **keywords: Any) -> None:
        structured = params.structured_outputs
        if structured is not None and structured._backend == NAME:
            structured._backend = None
        validate(params, *arguments, **keywords)
        # An engine without the plug-in refuses this name, so none falls back in silence.
        if structured is not None:
            structured._backend = NAME

    @wraps(initialize)
    def initialize_manager(manager: Any, vllm_config: Any) -> None:
        initialize(manager, vllm_config)
        if not vllm_config.model_config.skip_tokenizer_init and vllm_config.model_config.runner_type == "generate":
            manager.backends[NAME] = Backend(vllm_config, manager.tokenizer)
            # On a small machine vLLM has one thread for compiles, and a slow one would hold up all later requests.
            manager.executor = ThreadPoolExecutor()

    @wraps(fill)
    def fill_bitmask(manager: Any, requests: Any, names: list[str], drafts: dict[str, list[int]]) -> Any:
        if manager.reasoner_cls is None or not names:
            return fill(manager, requests, names, drafts)
        ends = [_follow_thought(manager, requests[name], drafts.get(name, [])) for name in names]
        bitmask = fill(manager, requests, names, drafts)
        for rows, end in zip(bitmask.view(np.uint32).reshape(len(names), -1, bitmask.shape[1]), ends, strict=True):
            for row, token in end.items():
                rows[row] = 0
                rows[row, token // 32] = 1 << token % 32
        return bitmask

    @wraps(accept)
    def accept_tokens(manager: Any, request: Any, new_token_ids: list[int]) -> bool:
        if not accept(manager, request, new_token_ids):
            return False
        is_stopped = request.status == RequestStatus.FINISHED_STOPPED
        if is_stopped and (output := _output_of(request)) and output.is_finished() and output.was_shortened():
            # Under `length`, vLLM would show the end token as text.
            request.status, request.stop_reason = RequestStatus.FINISHED_LENGTH_CAPPED, None
            del new_token_ids[-1:]
        return True

    # vLLM validates on the thread that admits every request, so nothing is compiled there.
    backend_xgrammar.validate_xgrammar_grammar = lambda sampling_params: None
    SamplingParams._validate_structured_outputs = validate_request
    StructuredOutputManager.__init__ = initialize_manager
    StructuredOutputManager._create_grammar = staticmethod(lambda request, backend: backend.start(request))
    StructuredOutputManager.grammar_bitmask = fill_bitmask
    StructuredOutputManager.accept_tokens = accept_tokens
