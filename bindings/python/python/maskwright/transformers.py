"""Constrained decoding in Hugging Face's `model.generate`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from transformers import LogitsProcessor, PreTrainedTokenizerBase

from maskwright import Grammar, Matcher, Vocabulary, allocate_bitmask, apply_bitmask, fill_bitmasks

__all__ = ["GrammarLogitsProcessor", "vocabulary_of"]


def vocabulary_of(
    tokenizer: PreTrainedTokenizerBase, *, eos: int | Iterable[int] | None = None, size: int | None = None
) -> Vocabulary:
    """The vocabulary of a tokenizer. Make it once, since it remembers masks.

    `eos` defaults to the tokenizer's end token; pass `model.generation_config.eos_token_id` where that names others.
    """
    eos = tokenizer.eos_token_id if eos is None else eos
    if eos is None:
        raise ValueError("the tokenizer has no end token; name one with `eos`")
    return Vocabulary.from_tokenizer_json(tokenizer.backend_tokenizer.to_str(), eos, size=size)


@dataclass
class _Row:
    matcher: Matcher | None
    """None for a row without a grammar."""
    tokens: list[int]
    """All that follows the prompt. The matcher stops before a token that it refuses, and ignores what follows that."""
    accepted: int = 0

    def follow(self, tokens: list[int]) -> "_Row":
        """A new row for `tokens`, which differ from a prefix of this row's only in the last."""
        if self.matcher is None:
            return _Row(None, tokens)
        matcher = self.matcher.fork()
        accepted = min(self.accepted, len(tokens) - 1)
        matcher.rollback(self.accepted - accepted)
        if accepted == len(tokens) - 1 and matcher.accept_token(tokens[-1]):
            accepted += 1
        return _Row(matcher, tokens, accepted)

    def has_strayed(self) -> bool:
        """Whether `generate` appended what the mask forbade: padding, or filler for a beam that has no chance."""
        return self.matcher is not None and self.accepted < len(self.tokens)


class GrammarLogitsProcessor(LogitsProcessor):
    """Keeps each row of `model.generate` within a grammar.

    It follows the rows by their tokens, so padding, sampling, beams, drafts and further calls need no set-up.

    Args:
        grammar: One for all prompts, or one for each prompt of the batch, where `None` leaves that prompt free.
        vocabulary: From `vocabulary_of`. A tokenizer also works, and is read anew for each processor.
        max_new_tokens: That of `generate`. With it, every output is closed in time.
    """

    def __init__(
        self,
        grammar: Grammar | Sequence[Grammar | None],
        vocabulary: Vocabulary | PreTrainedTokenizerBase,
        *,
        max_new_tokens: int | None = None,
    ) -> None:
        grammars = [grammar] if isinstance(grammar, Grammar) else list(grammar)
        if not grammars:
            raise ValueError("there is no grammar")
        if any(each is not None and each.is_unsatisfiable() for each in grammars):
            raise ValueError("no text satisfies the grammar")
        self._vocabulary = vocabulary if isinstance(vocabulary, Vocabulary) else vocabulary_of(vocabulary)
        self._starts = [each and Matcher(each, self._vocabulary, max_tokens=max_new_tokens) for each in grammars]
        self.reset()

    def reset(self) -> None:
        """Takes the next input as a prompt. Needed only when that prompt is the last call's own output, cut off."""
        self._prompts = torch.empty(0, 0, dtype=torch.long)
        self._rows: list[_Row] = []

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        input_ids = input_ids.cpu()
        self._rows = self._follow(input_ids) or self._start(input_ids)

        bitmask = allocate_bitmask(len(scores), max(scores.shape[1], self._vocabulary.size))
        known = bitmask[:, : self._vocabulary.bitmask_words]
        fill_bitmasks([row.matcher for row in self._rows], known)
        for index, row in enumerate(self._rows):
            if row.matcher is None:
                continue
            bitmask[index, known.shape[1] :] = 0
            if only := self._only_tokens(row, row.matcher, scores[index]):
                bitmask[index] = 0
                for token in only:
                    bitmask[index].view("uint32")[token // 32] |= 1 << token % 32

        scores = scores.clone(memory_format=torch.contiguous_format)
        apply_bitmask(scores, bitmask[:, : (scores.shape[1] + 31) // 32])
        return scores

    def _only_tokens(self, row: _Row, matcher: Matcher, scores: torch.Tensor) -> list[int]:
        """The tokens that replace the row's mask, if any."""
        if row.has_strayed():
            return self._vocabulary.eos
        # Left alone, a model spells forced text in pieces that it never saw in training. But another processor may have
        # ruled the natural piece out.
        return [token for token in matcher.forced_tokens()[:1] if scores[token] > -torch.inf]

    def _start(self, prompts: torch.Tensor) -> list[_Row]:
        copies, remainder = divmod(len(prompts), len(self._starts))
        if remainder:
            raise ValueError(f"there are {len(self._starts)} grammars for a batch of {len(prompts)}")
        self._prompts = prompts.clone()
        return [_Row(start and start.fork(), []) for start in self._starts for _ in range(copies)]

    def _follow(self, input_ids: torch.Tensor) -> list[_Row] | None:
        """The rows that continue the known ones, or None if this input starts another generation."""
        prompt_length = self._prompts.shape[1]
        if input_ids.shape[1] <= prompt_length or not torch.equal(input_ids[:, :prompt_length], self._prompts):
            return None
        copies = len(input_ids) // len(self._starts)
        outputs: list[list[int]] = input_ids[:, prompt_length:].tolist()
        rows = []
        for index, tokens in enumerate(outputs):
            # Beams trade places, but only among the rows of one grammar.
            first, before = index - index % copies, tokens[:-1]
            candidates = (self._rows[other] for other in (index, *range(first, first + copies)))
            parent = next((row for row in candidates if row.tokens[: len(before)] == before), None)
            if parent is None:
                return None
            rows.append(parent.follow(tokens))
        return rows
