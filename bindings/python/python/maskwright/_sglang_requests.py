"""Hooks in SGLang's scheduler, which tells a back end nothing of a request but its constraint.

They give each matcher its request's limit and stop tokens, end a thought in time for the answer, and report an output
that the limit closed.
"""

from concurrent.futures import Future
from functools import cache, wraps
from typing import Any

from sglang.srt.constrained.grammar_manager import GrammarManager, move
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarObject
from sglang.srt.managers.req import FINISH_LENGTH, FINISH_MATCHED_TOKEN, Req

from maskwright._sglang_backend import RequestGrammar


def _ours(grammar: Any) -> RequestGrammar | None:
    inner = grammar.grammar if isinstance(grammar, ReasonerGrammarObject) else grammar
    return inner if isinstance(inner, RequestGrammar) else None


def _bind(grammar: Any, sampling: Any) -> Any:
    """SGLang answers an exception from here with a 400, and does not cache it."""
    grammar = grammar.result() if isinstance(grammar, Future) else grammar
    if inner := _ours(grammar):
        may_think = inner is not grammar and not grammar._is_generation()
        inner.bind(sampling, grammar.think_end_ids if may_think else ())
    return grammar


@cache
def install() -> None:
    process, update_finish_state = GrammarManager.process_req_with_grammar, Req.update_finish_state
    fill, accept = ReasonerGrammarObject.fill_vocab_mask, ReasonerGrammarObject.accept_token

    @wraps(process)
    def process_request(self: Any, req: Any) -> bool:
        if not process(self, req):
            if _ours(req.grammar) is None:
                return False
            # A cached grammar waits as well, since planning for a limit must not stall the batch.
            req.grammar_key = ("requested", "")
            move([req], self.grammar_queue)
        req.grammar = self.grammar_backend.executor.submit(_bind, req.grammar, req.sampling_params)
        return True

    @wraps(fill)
    def fill_mask(self: Any, vocab_mask: Any, idx: int) -> None:
        if not (grammar := _ours(self)) or self.reasoning_in_grammar:
            fill(self, vocab_mask, idx)
            return
        grammar.output.spent = self._num_accepted
        fill(self, vocab_mask, idx)
        if self._is_thinking() and (token := grammar.output.end_thought(self._num_accepted)) is not None:
            self._do_token_filter(vocab_mask, [token], idx)

    @wraps(accept)
    def accept_token(self: Any, token: int) -> None:
        # The last mask may have been for a place far down a draft.
        if (grammar := _ours(self)) and not self.reasoning_in_grammar:
            grammar.output.spent = self._num_accepted
        accept(self, token)

    @wraps(update_finish_state)
    def finish(self: Any, new_accepted_len: int = 1) -> None:
        update_finish_state(self, new_accepted_len)
        is_ended = isinstance(self.finished_reason, FINISH_MATCHED_TOKEN) and self.finished_len
        if is_ended and (grammar := _ours(self.grammar)) and grammar.output.was_shortened():
            # Under `length`, SGLang would show the end token as text.
            self.finished_len -= 1
            self.finished_reason = FINISH_LENGTH(length=self.finished_len)

    GrammarManager.process_req_with_grammar = process_request
    ReasonerGrammarObject.fill_vocab_mask = fill_mask
    ReasonerGrammarObject.accept_token = accept_token
    Req.update_finish_state = finish
