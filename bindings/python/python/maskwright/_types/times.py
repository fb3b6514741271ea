"""Dates, times and durations, with their bounds. All are counted in microseconds, but dates in days."""

import datetime as dt
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from maskwright._types import ranges
from maskwright._types.keywords import Core, Schema, string, warn

SECOND = 10**6
DAY = 24 * 3600 * SECOND
_TICK = dt.timedelta(microseconds=1)

_DATE = (
    r"(?!0000)(?:\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)"
    r"|02-(?:0[1-9]|1\d|2[0-8]))|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)"
)
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}(?::[0-5]\d(?:\.\d{{1,6}})?)?"
_OFFSET = rf"(?:Z|[+-]{_CLOCK})"
_STALE = "the future begins when the grammar is compiled, so compile it anew as time passes"

_UNITS = {"Y": 365 * DAY, "W": 7 * DAY, "D": DAY, "H": 3600 * SECOND, "M": 60 * SECOND, "S": SECOND}
# So few digits that no sum overflows.
_DIGITS = {"Y": 6, "W": 6, "D": 8, "H": 5, "M": 7, "S": 9}
_ANY_DURATION = (
    r"-?P(?=.)(?:\d{1,6}Y)?(?:\d{1,6}M)?(?:\d{1,6}W)?(?:\d{1,8}D)?"
    r"(?:T(?=.)(?:\d{1,5}H)?(?:\d{1,7}M)?(?:\d{1,9}(?:\.\d{1,6})?S)?)?"
)
# As pydantic writes it: no unit overflows, and none is zero.
_CANONICAL_DURATION = (
    r"PT0S|-?P(?:[1-9]\d*Y)?(?:(?:[1-9]\d?|[12]\d\d|3[0-5]\d|36[0-4])D)?"
    r"(?:T(?:(?:[1-9]|1\d|2[0-3])H)?(?:(?:[1-9]|[1-5]\d)M)?(?:(?!0S)[1-5]?\d(?:\.\d*[1-9])?S)?)?"
)


def _between(low: int | None, high: int | None, last: int, text: Callable[[int], str]) -> str:
    """Lookaheads for the steps from `low` to `high`, of those from 0 to `last`."""
    if (low or 0) > last or (high or 0) < 0:
        return ranges.NOTHING
    low, high = max(low or 0, 0), None if high is None or high >= last else high
    return ranges.within(low, high, lambda steps: ranges.not_before(text(steps)))


def _now(core: Core) -> dt.datetime:
    offset = core.get("now_utc_offset")
    return dt.datetime.now().astimezone(None if offset is None else dt.timezone(dt.timedelta(seconds=offset)))


def _bounds(core: Core, kind: Any, past: Any = None, future: Any = None) -> list[tuple[str, Any]]:
    """Each bound with its name. A bound may be given as anything that pydantic reads as one of its `kind`."""
    given = [(name, core[name]) for name in ("gt", "ge", "lt", "le") if core.get(name) is not None]
    given += {"past": [("lt", past)], "future": [("gt", future)]}.get(core.get("now_op", ""), [])
    return [(name, bound if type(bound) is kind else TypeAdapter(kind).validate_python(bound)) for name, bound in given]


def _range(bounds: list[tuple[str, Any]], steps: Callable[[Any], int]) -> tuple[int | None, int | None]:
    each = [ranges.inclusive({name: bound}, steps) for name, bound in bounds]
    lows, highs = ([pair[side] for pair in each] for side in (0, 1))
    return max((n for n in lows if n is not None), default=None), min((n for n in highs if n is not None), default=None)


def _described(schema: Schema, core: Core, bounds: list[tuple[str, Any]]) -> Schema:
    words = {"gt": "after", "ge": "not before", "lt": "before", "le": "not after"}
    if isinstance(next((bound for _, bound in bounds), None), dt.timedelta):
        words = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}
    if bounds:
        schema["description"] = ", ".join(f"{words[name]} {bound}" for name, bound in bounds)
    if core.get("now_op") == "future":
        warn(schema, _STALE)
    return schema


def of_date(core: Core) -> Schema:
    today = _now(core).date()
    bounds = _bounds(core, dt.date, today, today)
    low, high = _range(bounds, lambda day: int(day.toordinal()) - 1)
    between = _between(low, high, dt.date.max.toordinal() - 1, lambda days: dt.date.fromordinal(days + 1).isoformat())
    return _described(string(between + _DATE, format="date"), core, bounds)


def _offset(offset: dt.timedelta) -> str:
    text = dt.time(tzinfo=dt.timezone(offset)).isoformat()[len("00:00:00") :]
    return text.replace("+", r"\+") if offset else r"(?:Z|\+00:00)"


def _zones(core: Core) -> tuple[bool, bool, dt.timedelta | None]:
    """Whether a text may lack an offset, whether it may have one, and which it must have."""
    rule = core.get("tz_constraint")
    return rule in (None, "naive"), rule != "naive", dt.timedelta(seconds=rule) if isinstance(rule, int) else None


def _wall(moment: dt.datetime) -> int:
    return (moment.replace(tzinfo=None) - dt.datetime.min) // _TICK


def of_datetime(core: Core) -> Schema:
    # Whole hours keep the schema the same between requests. The future leaves at least one for the generation.
    hour = _now(core).replace(minute=0, second=0, microsecond=0)
    bounds = _bounds(core, dt.datetime, hour, hour + dt.timedelta(hours=2))
    may_be_naive, may_be_aware, fixed = _zones(core)

    def branch(suffix: str, offset: dt.timedelta | None, margin: int = 0) -> str:
        """pydantic compares instants if both sides have an offset, and else what the clocks show."""

        def steps(bound: dt.datetime) -> int:
            own = bound.utcoffset()
            return _wall(bound) + (0 if own is None or offset is None else (offset - own) // _TICK)

        low, high = _range(bounds, steps)
        low, high = None if low is None else low + margin, None if high is None else high - margin
        between = _between(low, high, _wall(dt.datetime.max), lambda n: (dt.datetime.min + n * _TICK).isoformat())
        return f"{between}.*{suffix}"

    offsets = {offset for _, bound in bounds if (offset := bound.utcoffset()) is not None}
    branches = [branch(f"(?<!{_OFFSET})", None)] if may_be_naive else []
    if fixed is not None:
        branches.append(branch(_offset(fixed), fixed))
    elif may_be_aware and not offsets:
        branches.append(branch(_OFFSET, None))
    elif may_be_aware:
        # UTC and the bounds' own offsets reach the bounds. Any other stays a day away, which it cannot cross.
        branches += [branch(_offset(offset), offset) for offset in sorted(offsets | {dt.timedelta()})]
        branches.append(branch(_OFFSET, dt.timedelta(), DAY))
    example = "2024-02-29T18:30:00" + ("Z" if may_be_aware else "")
    pattern = f"(?={ranges.either(branches)}$){_DATE}[T ]{_TIME}{_OFFSET}?"
    return _described(string(pattern, example, canonical=f".*T{_canonical_time(core, None)}"), core, bounds)


def _canonical_time(core: Core, offset: dt.timedelta | None) -> str:
    may_be_naive, _, fixed = _zones(core)
    offset = offset if fixed is None else fixed
    # A naive value equals no aware one.
    zone = f"(?:{_offset(offset) if offset else 'Z'})" + "?" * may_be_naive
    return rf"\d\d:\d\d:\d\d{zone}"


def of_time(core: Core) -> Schema:
    bounds = _bounds(core, dt.time)
    may_be_naive, may_be_aware, fixed = _zones(core)
    low, high = _range(bounds, lambda time: _wall(dt.datetime.combine(dt.date.min, time)))
    between = _between(low, high, DAY - 1, lambda n: (dt.datetime.min + n * _TICK).time().isoformat())
    # Beside a bound with an offset, only that offset leaves the clocks comparable.
    offsets = {offset for offset in [fixed, *(bound.utcoffset() for _, bound in bounds)] if offset is not None}
    suffixes = [""] if may_be_naive else []
    if may_be_aware and len(offsets) < 2:
        suffixes.append(_offset(min(offsets)) if offsets else _OFFSET)
    example = "18:30:00" + ("" if may_be_naive else "Z")
    canonical = _canonical_time(core, min(offsets, default=None))
    return _described(string(between + _TIME + ranges.either(suffixes), example, canonical=canonical), core, bounds)


def of_timedelta(core: Core) -> Schema:
    bounds = _bounds(core, dt.timedelta)
    low, high = _range(bounds, lambda span: int(span // _TICK))
    if core.get("multiple_of") is not None:
        step = TypeAdapter(dt.timedelta).validate_python(core["multiple_of"])
        spans = ranges.multiples(abs(step) // _TICK, low, high)
        return {"type": "string", "enum": [to_jsonable_python(span * _TICK) for span in spans]}
    pattern = ranges.signed(low, high, _durations) if bounds else _ANY_DURATION
    return _described(string(pattern, "P1DT2H30M", canonical=_CANONICAL_DURATION), core, bounds)


def _durations(low: int, high: int | None) -> str:
    """Durations in which only the largest unit may overflow, as in `PT90M`. They sort as their counts do."""

    def spelled(units: str) -> str:
        return ranges.within(low, high, lambda span: _reaches(units, span)) + _layout(units)

    return "P" + ranges.either(map(spelled, ["YDHMS", "DHMS", "HMS", "MS", "S", "W"]))


def _layout(units: str) -> str:
    below = {
        "D": r"(?:[1-9]?\d|[12]\d\d|3[0-5]\d|36[0-4])",
        "H": r"(?:1?\d|2[0-3])",
        "M": r"[1-5]?\d",
        "S": r"[1-5]?\d",
    }
    counts = {**below, units[0]: rf"(?:0|[1-9]\d{{0,{_DIGITS[units[0]] - 1}}})"}
    counts["S"] += r"(?:\.\d{1,6})?"
    days, clock = ("".join(f"(?:{counts[unit]}{unit})?" for unit in units if unit in part) for part in ("YWD", "HMS"))
    return f"(?=.){days}" + (f"(?:T(?=.){clock})?" if clock else "")


def _reaches(units: str, span: int) -> str:
    """Matches the beginning of each duration in `units` that is at least `span`."""
    if span == 0 or not units:
        return "" if span == 0 else ranges.NOTHING
    if units == "S":
        return f"T?{ranges.at_least(span, 6)}"
    unit = units[0]
    count, rest = divmod(span, _UNITS[unit])
    equal = f"T?{count}{unit}" if count else rf"(?:T?0{unit}|(?!T?\d+{unit}))"
    return rf"(?:T?(?={ranges.at_least(count + 1)})\d+{unit}|{equal}{_reaches(units[1:], rest)})"
