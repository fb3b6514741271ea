"""What a logits processor is not told: which call of transformers' `generate` it runs in.

Tokens alone cannot say that. The last prompt plus one token may be a new prompt, or a draft that was taken back. So the
call is read off the stack.
"""

import inspect
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class GenerateCall:
    config: Any
    """Each call works on a copy of its own, so this also tells two calls apart."""
    has_drafts: bool
    is_foreign_draft: bool
    """Whether an assistant model with another tokenizer is asking."""

    @property
    def beams(self) -> int:
        return int(self.config.num_beams or 1)

    @property
    def padding(self) -> int | None:
        token = getattr(self.config, "_pad_token_tensor", None)
        return None if token is None else int(token)


def current_call() -> GenerateCall | None:
    """The outermost call, in which an assistant model makes calls of its own. None in a loop of the user's."""
    calls, has_drafts, has_other_tokenizer = [], False, False
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__") != "transformers.generation.utils":
            continue
        if frame.f_code.co_name == "generate":
            calls.append(frame.f_locals["generation_config"])
        elif frame.f_code.co_name == "_assisted_decoding":
            has_drafts = True
            has_other_tokenizer |= frame.f_locals.get("assistant_tokenizer") is not None
    return GenerateCall(calls[-1], has_drafts, has_other_tokenizer and len(calls) > 1) if calls else None
