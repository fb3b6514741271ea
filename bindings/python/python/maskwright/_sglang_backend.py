"""maskwright behind SGLang's classes for grammars."""

import json
import re
from collections.abc import Callable, Iterable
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

from maskwright import Grammar, Matcher, Vocabulary, apply_bitmask, fill_bitmasks
from maskwright.transformers import vocabulary_of


def create_backend(tokenizer: Any, vocab_size: int, eos: Iterable[int] | None) -> BaseGrammarBackend:
    """The back end for the server's own settings."""
    serving = get_serving()
    backend = Backend(
        vocabulary_of(tokenizer, eos=eos or None, size=vocab_size),
        whitespace="spaced" if serving.constrained_json_disable_any_whitespace else "flexible",
        max_whitespace=serving.constrained_json_max_whitespace_cnt,
    )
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
        apply_bitmask(logits, vocab_mask)


class RequestGrammar(_Masks, BaseGrammarObject):
    """The matcher of one request."""

    def __init__(self, matcher: Matcher, stats: GrammarStats) -> None:
        super().__init__()
        self.matcher = matcher
        self.grammar_stats = stats
        self.current_token: int | None = None

    def accept_token(self, token: int) -> None:
        if self.matcher.is_finished():
            return
        if not self.matcher.accept_token(token):
            raise ValueError(f"the grammar does not allow token {token}")
        self.current_token = token

    def try_accept_tokens(self, tokens: list[int]) -> bool:
        if self.matcher.is_finished() or self.matcher.validate_tokens(tokens) < len(tokens):
            return False
        for token in tokens:
            self.accept_token(token)
        return True

    def rollback(self, k: int) -> None:
        self.matcher.rollback(k)

    def is_terminated(self) -> bool:
        return self.matcher.is_finished()

    def fill_vocab_mask(self, vocab_mask: torch.Tensor, idx: int) -> None:
        self.matcher.fill_bitmask(vocab_mask, idx)

    @staticmethod
    def fill_vocab_mask_batched(entries: list[GrammarRow], vocab_mask: torch.Tensor) -> None:
        if all(isinstance(entry.grammar, RequestGrammar) for entry in entries):
            fill_bitmasks([entry.grammar.matcher for entry in entries], vocab_mask, [entry.row for entry in entries])
        else:
            BaseGrammarObject.fill_vocab_mask_batched(entries, vocab_mask)

    def copy(self) -> "RequestGrammar":
        """A grammar for another request, at the empty text. The base class would share this one's state."""
        matcher = Matcher(self.matcher.grammar, self.matcher.vocabulary)
        return RequestGrammar(matcher, GrammarStats(dispatch_type=self.grammar_stats.dispatch_type, is_cache_hit=True))

    def memory_size_bytes(self) -> int:
        return self.matcher.grammar.size_in_bytes


class Backend(_Masks, BaseGrammarBackend):
    """Compiles the constraints of requests. SGLang caches the results."""

    is_support_token_filter = True
    set_token_filter = staticmethod(set_token_filter_torch)

    def __init__(self, vocabulary: Vocabulary, **schema_options: Any) -> None:
        super().__init__()
        self._vocabulary = vocabulary
        self._schema_options = schema_options
        texts = {vocabulary.token(token).decode() for token in range(vocabulary.size) if vocabulary.is_special(token)}
        longest_first = sorted(texts - {""}, key=len, reverse=True)
        self._special_texts = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def dispatch_json(self, key_string: str) -> BaseGrammarObject:
        return self._start("json", self._schema, "true" if key_string == "$$ANY$$" else key_string)

    def dispatch_regex(self, key_string: str) -> BaseGrammarObject:
        return self._start("regex", Grammar.regex, key_string)

    def dispatch_ebnf(self, key_string: str) -> BaseGrammarObject:
        return self._start("ebnf", lambda text: Grammar.gbnf(f"{text}\n%xgrammar"), key_string)

    def dispatch_structural_tag(self, key_string: str) -> BaseGrammarObject:
        return self._start("structural_tag", self._structural_tag, key_string)

    def _start(self, kind: str, compile_source: Callable[[str], Grammar], source: str) -> BaseGrammarObject:
        try:
            grammar = compile_source(source)
            if grammar.is_unsatisfiable():
                return InvalidGrammarObject("no text satisfies the constraint")
            return RequestGrammar(Matcher(grammar, self._vocabulary), GrammarStats(dispatch_type=kind))
        except (ValueError, RecursionError) as error:
            return InvalidGrammarObject(str(error))

    def _schema(self, schema: Any) -> Grammar:
        return Grammar.json_schema(schema, **self._schema_options)

    def _structural_tag(self, source: str) -> Grammar:
        """Free text, in which a trigger must go on to the `begin`, the schema and the `end` of a structure."""
        match json.loads(source):
            case {"structures": [*structures], "triggers": [*triggers]} if all(isinstance(t, str) for t in triggers):
                blocks: dict[str, list[Grammar]] = {}
                for trigger, block in (self._block(structure, triggers) for structure in structures):
                    blocks.setdefault(trigger, []).append(block)
                return Grammar.free_text({trigger: Grammar.alternatives(parts) for trigger, parts in blocks.items()})
        raise ValueError('only a structural tag with "structures" and "triggers" is supported')

    def _block(self, structure: Any, triggers: list[str]) -> tuple[str, Grammar]:
        match structure:
            case {"begin": str(begin), "schema": schema, "end": str(end)}:
                trigger = next((trigger for trigger in triggers if begin.startswith(trigger)), None)
                if trigger is None:
                    raise ValueError(f"no trigger begins {begin!r}")
                parts = [self._literal(begin.removeprefix(trigger)), self._schema(schema), self._literal(end)]
                return trigger, Grammar.sequence(parts)
        raise ValueError('a structure needs "begin", "schema" and "end"')

    def _literal(self, text: str) -> Grammar:
        """`text`, in which each special token's own text may also be that token."""
        pieces = self._special_texts.split(text)
        return Grammar.sequence(Grammar.marker(piece) if index % 2 else piece for index, piece in enumerate(pieces))
