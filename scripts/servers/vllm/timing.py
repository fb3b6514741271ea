"""For `scripts/bench-vllm`: appends to the file TIMES the CPU time of each call to the grammar engine."""

import os
import time
from collections.abc import Callable
from functools import partial, wraps
from typing import Any


def install() -> None:
    if "TIMES" not in os.environ:
        return
    from vllm.v1.structured_output import StructuredOutputManager as Manager
    from xgrammar import GrammarCompiler

    # The clock is that of the calling thread, so XGrammar must not compile on others.
    make_compiler = GrammarCompiler.__init__
    GrammarCompiler.__init__ = lambda *given, **named: make_compiler(*given, **named | {"max_threads": 1})

    # Plug-ins load in no set order, so this waits for the others.
    initialize = Manager.__init__

    @wraps(initialize)
    def initialize_timed(manager: Any, vllm_config: Any) -> None:
        initialize(manager, vllm_config)
        create = manager._create_grammar
        manager._create_grammar = lambda request, backend: _timed(
            f"set-up:{type(backend).__name__}", create, request, backend
        )
        manager.grammar_bitmask = partial(_timed, "mask", manager.grammar_bitmask)
        manager.accept_tokens = partial(_timed, "accept", manager.accept_tokens)

    Manager.__init__ = initialize_timed


def _timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    began = time.thread_time()
    try:
        return function(*arguments)
    finally:
        seconds = time.thread_time() - began
        with open(os.environ["TIMES"], "a") as times:
            print(name, seconds, file=times)
