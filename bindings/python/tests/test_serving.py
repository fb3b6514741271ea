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
    output.spent = 7
    assert not output.accept([0, 0, 0])
    assert output.accept([0, 0])
    output.spent = 9
    output.matcher.fill_bitmask(mw.allocate_bitmask(1, VOCABULARY), 0)
    assert output.accept([1, 2])
    assert output.was_shortened()


def test_an_output_with_no_room_left_is_still_masked() -> None:
    output = Output(mw.Grammar.regex("aab"), VOCABULARY, 10)
    output.spent = 9
    assert not output.accept([1])
    assert output.accept([0])


@pytest.mark.parametrize("thought_end", [[7], [7, 8, 9]])
def test_a_thought_ends_while_the_longest_choice_still_fits(thought_end: list[int]) -> None:
    output = Output(mw.Grammar.choice(["b", "a" * 10]), VOCABULARY, 100, thought_end)
    assert [output.end_thought(spent) for spent in range(80)] == [None] * 80
    assert not output.was_shortened()
    start = next(spent for spent in range(80, 100) if output.end_thought(spent))
    output.spent = start + len(thought_end)
    assert [output.end_thought(spent) for spent in range(start, output.spent + 1)] == [*thought_end, None]
    assert output.accept([0] * 10 + [2])
    assert output.was_shortened()


def test_a_draft_that_is_not_taken_shortens_no_thought() -> None:
    output = Output(mw.Grammar.choice(["b"]), VOCABULARY, 100, [7])
    assert any(output.end_thought(spent) for spent in range(100))
    output.spent = 10
    assert output.accept([1, 2])
    assert not output.was_shortened()


def test_a_limit_must_hold_the_end_of_the_thought_too() -> None:
    with pytest.raises(ValueError, match="shortest valid output"):
        Output(mw.Grammar.regex("aab"), VOCABULARY, 3, [7])
