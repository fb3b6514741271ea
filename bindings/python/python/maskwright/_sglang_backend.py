"""maskwright behind SGLang's classes for grammars."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    GrammarRow,
    GrammarStats,
    InvalidGrammarObject,
)
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarBackend
from sglang.srt.constrained.torch_ops.token_filter_torch_ops import set_token_filter_torch
from sglang.srt.parser.reasoning_parser import ReasoningParser
from sglang.srt.runtime_context import get_serving

from maskwright import Grammar, apply_bitmask, fill_bitmasks
from maskwright._serving import Constraints, Kind


def create_backend(tokenizer: Any, vocab_size: int, eos: Iterable[int] | None) -> BaseGrammarBackend:
    """The back end for the server's own settings."""
    serving = get_serving()
    ends = {*(eos or ()), tokenizer.eos_token_id, *(getattr(tokenizer, "additional_stop_token_ids", None) or ())}
    constraints = Constraints(
        tokenizer,
        vocab_size,
        ends - {None},
        whitespace="spaced" if serving.constrained_json_disable_any_whitespace else "flexible",
        max_whitespace=serving.constrained_json_max_whitespace_cnt,
    )
    backend = Backend(constraints)
    if not serving.reasoning_parser:
        return backend
    # SGLang wraps only its built-in back ends. Unwrapped, the grammar would bind the model's reasoning too.
    parser = ReasoningParser(model_type=serving.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer)
    if not parser.detector.get_think_end_token_ids(tokenizer):
        return backend
    return ReasonerGrammarBackend(backend, parser, tokenizer, enable_strict_thinking=serving.enable_strict_thinking)


class _Masks:
    """SGLang asks for these of a request's grammar, and of the back end when a request has none."""

    @staticmethod
    def allocate_vocab_mask(vocab_size: int, batch_size: int, device: Any) -> torch.Tensor:
        is_pinned = torch.device(device).type == "cuda"
        return torch.full((batch_size, (vocab_size + 31) // 32), -1, dtype=torch.int32, pin_memory=is_pinned)

    @staticmethod
    def reset_vocab_mask(vocab_mask: torch.Tensor) -> None:
        vocab_mask.fill_(-1)

    @staticmethod
    def move_vocab_mask(vocab_mask: torch.Tensor, device: Any) -> torch.Tensor:
        return vocab_mask.to(device, non_blocking=True)

    @staticmethod
    def apply_vocab_mask(logits: torch.Tensor, vocab_mask: torch.Tensor) -> None:
        if logits.is_cpu:
            apply_bitmask(logits, vocab_mask)
        else:
            # SGLang keeps its kernel for each device there.
            from sglang.srt.constrained.xgrammar_backend import XGrammarGrammarBackend

            XGrammarGrammarBackend.apply_vocab_mask(logits, vocab_mask)


class RequestGrammar(_Masks, BaseGrammarObject):
    """The matcher of one request."""

    def __init__(self, constraints: Constraints, grammar: Grammar, stats: GrammarStats) -> None:
        super().__init__()
        self.grammar_stats = stats
        self.current_token: int | None = None
        self._constraints, self._grammar = constraints, grammar
        self.output = constraints.start(grammar)

    def bind(self, sampling: Any, thought_end: Sequence[int]) -> None:
        # Before it takes several samples, SGLang reads their prompt with a request for no tokens.
        max_tokens = sampling.max_new_tokens or None
        self.output = self._constraints.start(self._grammar, max_tokens, sampling.stop_token_ids or (), thought_end)

    def accept_token(self, token: int) -> None:
        if self.is_terminated():
            return
        if not self.output.accept([token]):
            raise ValueError(f"the grammar does not allow token {token}")
        self.current_token = token

    def try_accept_tokens(self, tokens: list[int]) -> bool:
        return not self.is_terminated() and self.output.accept(tokens)

    def rollback(self, k: int) -> None:
        self.output.rollback(k)

    def is_terminated(self) -> bool:
        return self.output.is_finished()

    def fill_vocab_mask(self, vocab_mask: torch.Tensor, idx: int) -> None:
        self.output.matcher.fill_bitmask(vocab_mask, idx)

    @staticmethod
    def fill_vocab_mask_batched(entries: list[GrammarRow], vocab_mask: torch.Tensor) -> None:
        if all(isinstance(entry.grammar, RequestGrammar) for entry in entries):
            matchers = [entry.grammar.output.matcher for entry in entries]
            fill_bitmasks(matchers, vocab_mask, [entry.row for entry in entries])
        else:
            BaseGrammarObject.fill_vocab_mask_batched(entries, vocab_mask)

    def copy(self) -> "RequestGrammar":
        """A grammar for another request, at the empty text. The base class would share this one's state."""
        stats = GrammarStats(dispatch_type=self.grammar_stats.dispatch_type, is_cache_hit=True)
        return RequestGrammar(self._constraints, self._grammar, stats)

    def memory_size_bytes(self) -> int:
        return self._grammar.size_in_bytes


class Backend(_Masks, BaseGrammarBackend):
    """Compiles the constraints of requests, on SGLang's threads for that."""

    is_support_token_filter = True
    set_token_filter = staticmethod(set_token_filter_torch)

    def __init__(self, constraints: Constraints) -> None:
        super().__init__()
        self._constraints = constraints

    def dispatch_json(self, key_string: str) -> BaseGrammarObject:
        return self._start("json", "true" if key_string == "$$ANY$$" else key_string)

    def dispatch_regex(self, key_string: str) -> BaseGrammarObject:
        return self._start("regex", key_string)

    def dispatch_ebnf(self, key_string: str) -> BaseGrammarObject:
        return self._start("grammar", key_string)

    def dispatch_structural_tag(self, key_string: str) -> BaseGrammarObject:
        # SGLang writes this for a structure without a schema, and means any value.
        return self._start("structural_tag", key_string.replace('"schema": null, "end"', '"schema": {}, "end"'))

    def _start(self, kind: Kind, source: str) -> BaseGrammarObject:
        try:
            grammar = self._constraints.compile(kind, source)
            return RequestGrammar(self._constraints, grammar, GrammarStats(dispatch_type=kind))
        except ValueError as error:
            return InvalidGrammarObject(str(error))
