"""What the plug-ins for servers share. `scripts/test-servers` runs them in the servers."""

import pytest

import maskwright as mw
from maskwright._serving import Output, check_host

VOCABULARY = mw.Vocabulary([b"a", b"b", b""], eos=2)


@pytest.mark.parametrize(
    ("oldest", "hooks", "words"),
    [
        ((999, 0), {}, "too old"),
        ((1, 0), {"json:absent": []}, "lacks json:absent"),
        ((1, 0), {"abc:ABC.register": ["x"]}, "parameters"),
    ],
)
def test_a_host_that_has_changed_is_refused(oldest: tuple[int, int], hooks: dict[str, list[str]], words: str) -> None:
    with pytest.raises(RuntimeError, match=words):
        check_host("pytest", oldest, hooks)


def test_reasoning_counts_against_the_limit_until_the_output_begins() -> None:
    output = Output(mw.Grammar.regex("a*b"), VOCABULARY, 10)
    output.start_after(7)
    assert not output.accept([0, 0, 0])
    assert output.accept([0, 0])
    output.start_after(9)
    output.matcher.fill_bitmask(mw.allocate_bitmask(1, VOCABULARY), 0)
    assert output.accept([1, 2])
    assert output.was_shortened()


def test_an_output_with_no_room_left_is_still_masked() -> None:
    output = Output(mw.Grammar.regex("aab"), VOCABULARY, 10)
    output.start_after(9)
    assert not output.accept([1])
    assert output.accept([0])
