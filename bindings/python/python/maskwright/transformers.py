"""Constrained decoding in Hugging Face's `model.generate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import LogitsProcessor, PreTrainedTokenizerBase

from maskwright import Grammar, Matcher, Vocabulary, allocate_bitmask, apply_bitmask, fill_bitmasks
from maskwright._generate_call import GenerateCall, current_call
from maskwright._tokenizers import vocabulary_of

__all__ = ["GrammarLogitsProcessor", "vocabulary_of"]

_Tokens = NDArray[np.int64]


@dataclass
class _Row:
    matcher: Matcher | None
    """None for a row without a grammar."""
    accepted: int = 0
    stray: int | None = None
    """The token after the accepted ones, if the mask forbade it: padding, a bad draft, or filler for a lost beam."""

    def fork(self) -> "_Row":
        return replace(self, matcher=self.matcher and self.matcher.fork())

    def follow(self, kept: int, token: int) -> None:
        """Keeps the first `kept` tokens of the output, and appends `token`."""
        if self.matcher is None or kept > self.accepted:
            return
        if kept < self.accepted:
            self.matcher.rollback(self.accepted - kept)
        self.accepted, self.stray = (kept + 1, None) if self.matcher.accept_token(token) else (kept, token)

    def is_over(self) -> bool:
        return self.matcher is not None and (self.stray is not None or self.matcher.is_finished())


class GrammarLogitsProcessor(LogitsProcessor):
    """Keeps each row of `model.generate` within a grammar.

    Padding, sampling, beams, drafts and further calls need no set-up. It raises `ValueError` where other processors
    leave a row no valid token.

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
        self._config: object = None
        self.reset()

    def reset(self) -> None:
        """Takes the next input as a prompt. Needed only when that prompt is the last call's own output, cut off."""
        self._rows: list[_Row] = []
        self._input: _Tokens = np.empty((0, 0), np.int64)
        self._prompt_length = 0

    def steering(self) -> list[Literal["none", "shortened", "decided"]]:
        """What limits on tokens have done to each row of the latest generation: see `Matcher.steering`.

        Under beam search the rows are the last beams, each prompt's in turn.
        """
        return [row.matcher.steering() if row.matcher else "none" for row in self._rows]

    def was_steered(self) -> bool:
        """Whether a limit on tokens has taken a token out of a mask of any of those rows."""
        return any(steering != "none" for steering in self.steering())

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        call = current_call()
        if call and call.is_foreign_draft:
            # Its ids mean other tokens. The model's own rows, which are masked, judge the draft.
            return scores
        tokens = input_ids.numpy(force=True).copy()
        if not self._follow(tokens, call):
            self._start(tokens)
        self._input, self._config = tokens, call and call.config

        masked = scores.clone(memory_format=torch.contiguous_format)
        apply_bitmask(masked, self._bitmask(scores)[:, : (scores.shape[1] + 31) // 32])
        self._check_rows(masked, call.beams if call else 1)
        return masked

    def _start(self, prompts: _Tokens) -> None:
        copies, remainder = divmod(len(prompts), len(self._starts))
        if remainder:
            raise ValueError(f"there are {len(self._starts)} grammars for a batch of {len(prompts)}")
        self._rows = [_Row(start).fork() for start in self._starts for _ in range(copies)]
        self._prompt_length = prompts.shape[1]

    def _follow(self, tokens: _Tokens, call: GenerateCall | None) -> bool:
        """Brings the rows up to `tokens`. False if these begin another generation."""
        length, is_same_call = tokens.shape[1], call is not None and call.config is self._config
        if len(tokens) != len(self._rows) or not self._prompt_length < length <= self._input.shape[1] + 1:
            return False
        # A further call goes on only from where the last was cut off.
        if call and not is_same_call and length <= self._input.shape[1]:
            return False
        parents = [self._parent(tokens, index) for index in range(len(tokens))]
        if None in parents:
            return False

        heirs = {parent: index for index, parent in enumerate(parents)}
        rows = [self._rows[parent] for parent in parents if parent is not None]
        self._rows = [row if heirs[parents[index]] == index else row.fork() for index, row in enumerate(rows)]
        for row, token in zip(self._rows, tokens[:, -1].tolist(), strict=True):
            row.follow(length - self._prompt_length - 1, token)

        constrained = [row for row in self._rows if row.matcher]
        if not call:
            # In a loop of the user's, a first token that no mask allowed belongs to a longer prompt.
            return not (length == self._prompt_length + 1 and all(row.stray is not None for row in constrained))
        if not is_same_call:
            strays = any(row.stray not in (None, call.padding) for row in constrained)
            return not strays and not all(row.is_over() for row in constrained)
        if call.beams == 1 and not call.has_drafts:
            self._check_strays(call.padding)
        return True

    def _parent(self, tokens: _Tokens, index: int) -> int | None:
        """The last step's row that this one extends. Beams trade places, but only among the rows of one grammar."""
        copies, before = len(tokens) // len(self._starts), tokens[index, :-1]
        first = index - index % copies
        candidates = (index, *range(first, first + copies))
        return next((other for other in candidates if np.array_equal(self._input[other, : len(before)], before)), None)

    def _bitmask(self, scores: torch.Tensor) -> NDArray[np.int32]:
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
        return bitmask

    def _only_tokens(self, row: _Row, matcher: Matcher, scores: torch.Tensor) -> list[int]:
        """The tokens that replace the row's mask, if any."""
        if row.is_over():
            return self._vocabulary.eos
        # Left alone, a model spells forced text in pieces that it never saw in training. But another processor may have
        # ruled the natural piece out.
        return [token for token in matcher.forced_tokens()[:1] if scores[token] > -torch.inf]

    def _check_rows(self, scores: torch.Tensor, beams: int) -> None:
        """From a row without any token, `generate` would pick one all the same. A beam may die while another lives."""
        is_empty = (scores.amax(dim=1) == -torch.inf).tolist()
        is_lost = [empty or row.stray is not None for empty, row in zip(is_empty, self._rows, strict=True)]
        for index, row in enumerate(self._rows):
            first = index - index % beams
            if not is_empty[index] or row.matcher is None:
                continue
            if row.is_over():
                # Its output has ended, but a sampler still draws from it.
                scores[index, self._vocabulary.eos[0]] = 0 if beams == 1 else -torch.inf
            elif all(is_lost[first : first + beams]):
                raise ValueError(
                    f"other logits processors, such as `no_repeat_ngram_size` or `min_new_tokens`, rule out every "
                    f"token that the grammar allows after {self._text(row.matcher)!r}"
                )

    def _check_strays(self, padding: int | None) -> None:
        for row in self._rows:
            if row.matcher and row.stray not in (None, padding) and not row.matcher.is_finished():
                raise ValueError(
                    f"token {row.stray} was chosen after {self._text(row.matcher)!r} although the grammar forbids it; "
                    "put this logits processor last"
                )

    def _text(self, matcher: Matcher) -> str:
        return self._vocabulary.decode(matcher.tokens).decode(errors="replace")[-80:]
