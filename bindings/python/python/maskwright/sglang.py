"""SGLang's plug-in entry point: `--grammar-backend maskwright`.

SGLang loads every plug-in in every process, so this module imports nothing until it is asked to.
"""

from collections.abc import Iterable
from typing import Any

NAME = "maskwright"


def register() -> None:
    """Makes the back end known to SGLang, which calls this at start-up."""
    from sglang.srt.arg_groups.choices import add_grammar_backend_choices
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend

    add_grammar_backend_choices([NAME])
    register_grammar_backend(NAME, _create)


def _create(server_args: Any, tokenizer: Any, vocab_size: int, eos_token_ids: Iterable[int] | None) -> Any:
    from maskwright._sglang_backend import create_backend

    return create_backend(tokenizer, vocab_size, eos_token_ids)
