"""A signal stops a compile."""

import signal
from collections.abc import Callable

import pytest

import maskwright as mw

# Its complement has 2^40 states, so only the limit on work would end this compile, with another error.
ENDLESS = {"type": "string", "not": {"pattern": "^[ab]*a[ab]{40}$"}}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Windows has no timer that sends a signal")
@pytest.mark.parametrize("compile_schema", [mw.Grammar.json_schema, mw.GrammarCache().json_schema])
def test_ctrl_c_stops_a_compile(compile_schema: Callable[[object], mw.Grammar]) -> None:
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            compile_schema(ENDLESS)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert not compile_schema({"type": "null"}).warnings


def test_a_cache_of_any_size_gives_the_same_grammar() -> None:
    forgetful = mw.Grammar.regex("[a-z]+@[a-z]{2,9}", limits=mw.Limits(cache_bytes=0))
    assert forgetful.to_bytes() == mw.Grammar.regex("[a-z]+@[a-z]{2,9}").to_bytes()
