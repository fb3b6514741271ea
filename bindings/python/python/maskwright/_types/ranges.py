"""Patterns for the numbers, dates and times between two bounds.

Each is built from one test, "this text is at least that one". A range is a lookahead for its first value, and a
negative one for the value after its last.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from maskwright._types.keywords import Core

NATURAL = r"(?:0|[1-9]\d*)"
NOTHING = r"[^\s\S]"


def either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns) or NOTHING})"


def not_before(text: str) -> str:
    """Matches the beginning of each text of the same layout that sorts at or after `text`, even if it lacks last zeros.

    `12:30:00` gives `(?:[2-9]|1(?:[3-9]|2:(?:[4-9]|3)))`.
    """
    pattern = ""
    for character in reversed(text.rstrip("0:.")):
        if character in "012345678":
            pattern = f"(?:[{int(character) + 1}-9]|{character}{pattern})"
        else:
            pattern = {".": r"\.", "T": "[T ]"}.get(character, character) + pattern
    return pattern


def at_least(steps: int, places: int = 0) -> str:
    """Matches the beginning of each number without a sign or leading zeros that is at least `steps / 10**places`."""
    whole, fraction = divmod(steps, 10**places)
    digits = len(str(whole))
    return rf"(?:\d{{{digits + 1}}}|(?=\d{{{digits}}}){not_before(f'{whole}.{fraction:0{places}}')})"


def within(low: int | None, high: int | None, reaches: Callable[[int], str]) -> str:
    """Lookaheads for the values from `low` to `high`, where `reaches(n)` matches those from `n` on."""
    return (f"(?={reaches(low)})" if low else "") + ("" if high is None else f"(?!{reaches(high + 1)})")


def signed(low: int | None, high: int | None, magnitudes: Callable[[int, int | None], str]) -> str:
    """The values from `low` to `high`, from a pattern for the magnitudes between two bounds. Zero has no sign."""
    branches = []
    if high is None or high >= max(low or 0, 0):
        branches.append(magnitudes(max(low or 0, 0), high))
    if low is None or low <= min(high or -1, -1):
        branches.append("-" + magnitudes(max(-(high or 0), 1), None if low is None else -low))
    return either(branches)


def decimals(low: int | None, high: int | None, places: int = 0) -> str:
    """The numbers with up to `places` decimals, from `low` to `high` steps of the last place."""
    digits = NATURAL + (rf"(?:\.\d{{1,{places}}})?" if places else "")
    return signed(low, high, lambda least, most: within(least, most, lambda steps: at_least(steps, places)) + digits)


def inclusive(core: Core, steps: Callable[[Any], Fraction | int]) -> tuple[int | None, int | None]:
    """The first and the last whole step that `gt`, `ge`, `lt` and `le` allow."""

    def bounds(**roundings: Callable[[Fraction | int], int]) -> list[int]:
        given = ((core.get(name), rounded) for name, rounded in roundings.items())
        return [rounded(steps(bound)) for bound, rounded in given if bound not in (None, math.inf, -math.inf)]

    lows = bounds(ge=math.ceil, gt=lambda bound: math.floor(bound) + 1)
    highs = bounds(le=math.floor, lt=lambda bound: math.ceil(bound) - 1)
    return max(lows, default=None), min(highs, default=None)


def multiples(step: int, low: int | None, high: int | None) -> range:
    """Up to a thousand multiples within the bounds, near zero: for where a pattern cannot divide."""
    most = 1000
    first = -most // 2 if low is None else max(-(-low // step), -most // 2)
    if high is not None:
        first = min(first, high // step - most + 1) if low is None or first * step > high else first
        first = first if low is None else max(first, -(-low // step))
    last = first + most - 1 if high is None else min(first + most - 1, high // step)
    return range(first * step, last * step + 1, step)
