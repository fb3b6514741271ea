"""SGLang's plug-in entry point: `--grammar-backend maskwright`.

SGLang loads every plug-in in every process, so this module imports nothing until it is asked to.
"""

import sys
from collections.abc import Iterable
from typing import Any

NAME = "maskwright"

_REASONER = "sglang.srt.constrained.reasoner_grammar_backend:ReasonerGrammarObject"
_BACKEND_HOOKS: dict[str, list[str]] = {f"{_REASONER}.set_reasoning_in_grammar": ["self"]}
_SCHEDULER_HOOKS: dict[str, list[str]] = {
    f"{_REASONER}.fill_vocab_mask": ["self", "vocab_mask", "idx"],
    f"{_REASONER}.accept_token": ["self", "token"],
    f"{_REASONER}._do_token_filter": ["self", "vocab_mask", "token_ids", "idx", "is_allowed", "reset_vocab_mask"],
    f"{_REASONER}._is_thinking": ["self"],
    f"{_REASONER}._is_generation": ["self"],
    "sglang.srt.constrained.grammar_manager:GrammarManager.process_req_with_grammar": ["self", "req"],
    "sglang.srt.constrained.grammar_manager:move": [],
    "sglang.srt.managers.req:Req.update_finish_state": ["self", "new_accepted_len"],
    "sglang.srt.managers.req:FINISH_LENGTH": [],
}


def register() -> None:
    """Makes the back end known to SGLang, which calls this at start-up."""
    from sglang.srt.arg_groups.choices import add_grammar_backend_choices
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend

    add_grammar_backend_choices([NAME])
    register_grammar_backend(NAME, _create)


def _create(server_args: Any, tokenizer: Any, vocab_size: int, eos_token_ids: Iterable[int] | None) -> Any:
    from maskwright._serving import check_host

    # A program may also use SGLang's grammar classes alone, without its scheduler and all that this imports.
    has_scheduler = any(name.startswith("sglang.srt.managers.scheduler") for name in list(sys.modules))
    check_host("sglang", (1, 0), {**_BACKEND_HOOKS, **_SCHEDULER_HOOKS} if has_scheduler else _BACKEND_HOOKS)
    if has_scheduler:
        from maskwright._sglang_requests import install

        install()

    from maskwright._sglang_backend import create_backend

    return create_backend(tokenizer, vocab_size, eos_token_ids)
