"""Floats, decimals and fractions. pydantic rounds a JSON number to a double before it checks anything."""

import math
from fractions import Fraction
from typing import Any

from maskwright._types import ranges
from maskwright._types.keywords import BOUNDS, CANONICAL, Core, Schema, any_of, demand, string

EXACT_DIGITS = 15
"""A double keeps every number of this many digits."""
LARGEST_INEXACT_MULTIPLE = 10**6
"""Beyond this, rounding can pass the tolerance of pydantic's test for `multiple_of`."""
BOUNDED_PLACES = 18
"""The decimals of a string whose value has bounds and whose places have none."""
LARGEST_DENOMINATOR = 100
"""Of a fraction with bounds. A pattern cannot divide, so each denominator has its own range."""

_SIZES = {"B": 1} | {
    f"{prefix}{infix}B": base**power
    for power, prefix in enumerate("KMGTP", 1)
    for infix, base in (("", 1000), ("i", 1024))
}
_KEYWORDS = {"ge": ("minimum", 1), "gt": ("exclusiveMinimum", 1), "le": ("maximum", -1), "lt": ("exclusiveMaximum", -1)}
"""The keyword of each bound, and the side on which the allowed numbers lie."""
_DISTINCT = {"multipleOf": 1e-6, "exclusiveMinimum": -(10**9), "exclusiveMaximum": 10**9}
_REAL = rf"{ranges.NATURAL}(?:\.\d+)?"


def exact(number: Any) -> Fraction:
    """A float as it is written: 0.1 is a tenth."""
    return Fraction(str(number))


def _bounded(core: Core, largest: float | None = None) -> Schema:
    """The numbers that meet the bounds once they are rounded. Rounding keeps order, so each bound becomes a double."""
    schema: Schema = {"type": "number", CANONICAL: _DISTINCT}
    if largest is not None:
        schema.update(minimum=_plain(-largest), maximum=_plain(largest))
    for name, (keyword, sign) in _KEYWORDS.items():
        if core.get(name) is not None and math.isfinite(bound := float(core[name])):
            if sign * (exact(bound) - exact(core[name])) < 0:
                bound = math.nextafter(bound, sign * math.inf)
            schema[keyword] = _plain(sign * max(sign * bound, sign * schema.get(keyword, bound)))
    return schema


def _plain(number: float) -> float:
    return int(number) if number == int(number) and abs(number) < 10**EXACT_DIGITS else number


def of_int(core: Core) -> Schema:
    schema: Schema = {"type": "integer"}
    given = {name: core[name] for name in _KEYWORDS if core.get(name) is not None}
    if any(type(bound) is not int for bound in given.values()):
        given = dict(zip(("ge", "le"), ranges.inclusive(given, Fraction), strict=True))
    schema.update((_KEYWORDS[name][0], bound) for name, bound in given.items() if bound is not None)
    if core.get("multiple_of") is not None:
        schema["multipleOf"] = Fraction(core["multiple_of"]).numerator
    return schema


def mixes_strict_integers(union: Core, config: Core) -> bool:
    """Whether a text such as `7.0`, an integer to JSON Schema, may be neither a strict `int` nor another choice."""

    def limits(core: Core) -> set[tuple[str, Any]]:
        return {(name, core[name]) for name in core.keys() & BOUNDS}

    choices = [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]
    integers = [core for core in choices if core["type"] == "int" and core.get("strict", config.get("strict"))]
    others = [core for core in choices if core["type"] in ("float", "decimal", "fraction")]
    return bool(others) and any(not any(limits(other) <= limits(whole) for other in others) for whole in integers)


def of_float(core: Core) -> Schema:
    step = core.get("multiple_of")
    if step is None:
        return _bounded(core)
    step = step if isinstance(step, int) else float(step)
    largest = (
        10**EXACT_DIGITS / Fraction(step).denominator if Fraction(step) == exact(step) else LARGEST_INEXACT_MULTIPLE
    )
    return {**_bounded(core, largest), "multipleOf": step}


def _places(number: Fraction) -> int:
    return next((places for places in range(EXACT_DIGITS) if (number * 10**places).denominator == 1), EXACT_DIGITS)


def of_decimal(core: Core) -> Schema:
    """A number of digits that a double keeps, or a string."""
    digits, places = core.get("max_digits"), core.get("decimal_places")
    step = None if core.get("multiple_of") is None else abs(exact(core["multiple_of"]))
    if digits is None and places is None and step is None:
        is_bounded = any(core.get(name) is not None for name in _KEYWORDS)
        text = _decimal_strings(core, None, BOUNDED_PLACES) if is_bounded else f"-?{_REAL}"
        return {"anyOf": [_bounded(core), string(text, "12.5")], CANONICAL: {"type": "number"}}

    # Each layout is the most digits before the point, and the most after it.
    layouts: list[tuple[int | None, int]]
    if digits is None:
        layouts = [(None, _places(step or Fraction(1)) if places is None else places)]
    else:
        counts = range(digits + 1) if places is None else [min(places, digits)]
        layouts = [(digits - after, after) for after in counts]
    # Beside a whole part, a double may not have room for all the decimals.
    numbers = {
        (min(EXACT_DIGITS - kept, EXACT_DIGITS if before is None else before), kept)
        for before, after in layouts
        for kept in ({after} if after <= 6 else {min(after, EXACT_DIGITS - 1), 6})
    }
    branches = [_decimal_numbers(core, before, after, step) for before, after in sorted(numbers)]
    if step is None or step == Fraction(1, 10 ** _places(step)):
        if step is not None:
            layouts = [(min(EXACT_DIGITS, EXACT_DIGITS if b is None else b), min(a, _places(step))) for b, a in layouts]
        branches.append(string(ranges.either(_decimal_strings(core, *layout) for layout in layouts), "1"))
    return {**any_of(branches), CANONICAL: {"type": "number"}}


def _steps(core: Core, before: int | None, after: int) -> tuple[int | None, int | None]:
    low, high = ranges.inclusive(core, lambda bound: exact(bound) * 10**after)
    if before is None:
        return low, high
    most = 10 ** (before + after) - 1
    return -most if low is None else max(low, -most), most if high is None else min(high, most)


def _decimal_numbers(core: Core, before: int, after: int, step: Fraction | None) -> Schema:
    low, high = (_plain((steps or 0) / 10**after) for steps in _steps(core, before, after))
    last_places = 1 if step is None else (step * 10**after).numerator
    schema: Schema = {"type": "number", "minimum": low, "maximum": high, "multipleOf": _plain(last_places / 10**after)}
    # pydantic counts a whole digit in the number 0.
    return schema if before else {**schema, "not": {"const": 0}}


def _decimal_strings(core: Core, before: int | None, after: int) -> str:
    return (r"(?!0$)" if before == 0 else "") + ranges.decimals(*_steps(core, before, after), after)


def of_fraction(core: Core) -> Schema:
    if not any(core.get(name) is not None for name in _KEYWORDS):
        ratio = string(rf"-?{ranges.NATURAL}(?:/[1-9]\d*)?", "1/3")
        return {"anyOf": [_bounded(core), ratio], CANONICAL: {"type": "number"}}
    # pydantic may take the double's exact value rather than its shortest spelling, so no bound is met exactly.
    lower, upper = (
        [core[name] for name in side if core.get(name) is not None] for side in (("gt", "ge"), ("lt", "le"))
    )
    inside = _bounded({"gt": max(lower, default=None), "lt": min(upper, default=None)})
    whole = of_int({name: core.get(name) for name in _KEYWORDS})
    ratios = [_multiples_of(Fraction(1, below), core) + f"/{below}" for below in range(2, LARGEST_DENOMINATOR + 1)]
    text = string(ranges.either([_multiples_of(Fraction(1), core), *ratios]))
    return {"anyOf": [inside, whole, text], CANONICAL: {"type": "number"}}


def _multiples_of(unit: Fraction, core: Core) -> str:
    """The whole counts of `unit` that lie within the bounds."""
    return ranges.decimals(*ranges.inclusive(core, lambda bound: Fraction(bound) / unit))


def of_complex() -> Schema:
    return string(rf"-?{_REAL}(?:j|[+-]{_REAL}j)?", "1+2j", canonical=r"-?[1-9]\d{0,8}(?:[+-][1-9]\d{0,8}j)?")


def of_byte_size(core: Core, text: Schema) -> Schema:
    """A count of bytes, or a `text` with a unit."""
    pattern = r"\d{1,15}(?:\.\d{1,15})? ?(?:[KMGTPE]i?)?B"
    count = {**core, "ge": max(core.get("ge", 0), 0)}
    if core.keys() & _KEYWORDS.keys():
        # The product is a double.
        exact_count = {**count, "le": min(core.get("le", math.inf), 2**53)}
        pattern = ranges.either(
            f"{_multiples_of(Fraction(size), exact_count)} ?{unit}" for unit, size in _SIZES.items()
        )
    return {"anyOf": [of_int(count), demand(text, string(pattern, "2 KB"))], CANONICAL: {"type": "integer"}}


def as_key(schema: Schema) -> Schema:
    """The keys that pydantic reads as the numbers of `schema`."""
    bounds = {name: schema.get(keyword) for name, (keyword, _) in _KEYWORDS.items()}
    step = exact(schema["multipleOf"]) if "multipleOf" in schema else None
    places = 0 if schema["type"] == "integer" else 6 if step is None else _places(step)
    low, high = _steps(bounds, EXACT_DIGITS - places if places else None, places)
    last_places = 1 if step is None else (step * 10**places).numerator
    if last_places > 1:
        return {
            "enum": [str(_plain(n / 10**places) if places else n) for n in ranges.multiples(last_places, low, high)]
        }
    return string(ranges.decimals(low, high, places), "1", canonical=r"-?\d+(?:\.\d*[1-9])?")
