"""Steps that take long: they let other threads run, and past their bound they narrow."""

import itertools
import sys
import threading

import maskwright as mw

# Each `a` opens a rule or closes one, so the readings of a text grow with it.
MIRRORS = 'root ::= "a" | "b" | "a" root "a" | "a" root root'
TOKENS = [bytes(letters) for length in range(1, 13) for letters in itertools.product(b"ab", repeat=length)]


def matcher_under(limits: mw.Limits) -> mw.Matcher:
    return mw.Matcher(
        mw.Grammar.gbnf(MIRRORS), mw.Vocabulary(TOKENS, eos=len(TOKENS), size=len(TOKENS) + 1, limits=limits)
    )


def test_past_its_bound_a_matcher_narrows() -> None:
    for limits, narrows in [(mw.Limits(), False), (mw.Limits(step_work=100), True)]:
        matcher = matcher_under(limits)
        assert all(matcher.accept_token(0) for _ in range(8))
        assert matcher.was_narrowed() == narrows


def test_a_long_step_releases_the_gil() -> None:
    matcher, go, ran = matcher_under(mw.Limits()), threading.Event(), threading.Event()
    bitmask = mw.allocate_bitmask(1, matcher.vocabulary)
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    # Python then never takes the GIL from this thread, so the other runs only if a step gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(60):
            if ran.is_set():
                break
            matcher.fill_bitmask(bitmask)
            assert matcher.accept_token(0)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()
