"""Bounds that pydantic checks in a step of their own, as it does after a union, a validator or a type of its own.

Each is moved to the type that it bounds, whose schema then enforces it. A type takes only the bounds that are listed
here, so any other is reported.
"""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pydantic_core import SchemaValidator

from maskwright._types import numbers, validators
from maskwright._types.keywords import BOUNDS, CHECKS, LATER, Core, map_children

_ORDER = {"gt", "ge", "lt", "le"}
_LENGTH = {"min_length", "max_length"}
_TEXT = {"pattern", "strip_whitespace", "to_lower", "to_upper", "ascii_only", "coerce_numbers_to_str"}
_DIGITS = {"max_digits", "decimal_places"}
_COLLECTIONS = "list", "deque", "tuple", "set", "frozenset", "dict", "frozendict", "ordered-dict", "counter"
_EXACT = int, float, Decimal, Fraction

_TAKEN: dict[str, tuple[set[str], tuple[type, ...]]] = {
    "int": (_ORDER | {"multiple_of"}, _EXACT),
    "float": (_ORDER | {"multiple_of"}, (int, float)),
    "decimal": (_ORDER | _DIGITS | {"multiple_of"}, (int, Decimal)),
    "fraction": (_ORDER, _EXACT),
    "byte-size": (_ORDER, _EXACT),
    "date": (_ORDER, (dt.date,)),
    "time": (_ORDER, (dt.time,)),
    "datetime": (_ORDER, (dt.datetime,)),
    "timedelta": (_ORDER | {"multiple_of"}, (dt.timedelta,)),
    **dict.fromkeys(("bytes", "base64", *_COLLECTIONS), (_LENGTH, (int,))),
}
"""The bounds that each kind's schema enforces, and the types that Python compares it with as the schema does."""
_TIGHTER: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("gt", "ge", "min_length"), max),
    **dict.fromkeys(("lt", "le", "max_length"), min),
}
_WRAPPERS = "union", "lax-or-strict", "json-or-python", "custom-error", "chain"


def moved(core: Core, definitions: dict[str, Core]) -> tuple[Core, list[str]]:
    """`core` with the bounds that it checks moved inward, and the names of those that masks do not wholly follow."""
    if core["type"] == "chain":
        first, missed = core["steps"][0], []
        for step in filter(None, map(validators.string_step, reversed(core["steps"][1:]))):
            bounds = {name: step[name] for name in step.keys() & (_TEXT | _LENGTH)}
            move = _Move(bounds, step, SchemaValidator(step).validate_python, definitions)
            first = move.into(first) or first
            missed += sorted(bounds) if move.is_missed else []
        return {**core, "steps": [first, *core["steps"][1:]]}, missed
    if not (bounds := validators.bounds(core)):
        taken = _TAKEN.get(validators.kind(core), (_LENGTH, ()))[0]
        return core, sorted((core.keys() & BOUNDS) - taken)

    move = _Move(bounds, bounds, validators.function(core), definitions)
    inner = move.into(core["schema"]) or core["schema"]
    # pydantic's own keywords for a bound may count the wrong thing, so they are only a last resort for a length.
    metadata = core.get("metadata", {})
    dropped = BOUNDS if move.is_missed else BOUNDS | {"minLength", "maxLength", "minItems", "maxItems"}
    updates = {name: value for name, value in metadata.get("pydantic_js_updates", {}).items() if name not in dropped}
    result = {**core, "schema": inner, "metadata": {**metadata, "pydantic_js_updates": updates}}
    return result, sorted(bounds) if move.is_missed else []


class _Move:
    """One check on its way in: its bounds, the same as a step after a string, and the function that checks them."""

    def __init__(
        self, bounds: dict[str, Any], step: Core, check: Callable[[Any], Any], definitions: dict[str, Core]
    ) -> None:
        self._bounds, self._step, self._check, self._definitions = bounds, step, check, definitions
        self._kinds: set[str] = set()
        self.is_missed = False

    def into(self, core: Core) -> Core | None:
        """`core` within the bounds, or `None` if it cannot take them."""
        if core["type"] == "definition-ref":
            core = self._definitions[core["schema_ref"]]
        result = self._into(validators.transparent({name: value for name, value in core.items() if name != "ref"}))
        self.is_missed |= result is None or validators.has_foreign_description(core)
        return result

    def _into(self, core: Core) -> Core | None:
        kind = validators.kind(core)
        self._kinds.add(kind)
        # In a union, a string that is written for one of these may be read as another, which has another length.
        self.is_missed |= len(self._kinds & {"str", "bytes", "base64", "url"}) > 1
        if kind == "nullable":
            # `None` passes no check.
            return self.into(core["schema"])
        if kind == "union":
            choices = [self.into(choice[0] if isinstance(choice, tuple) else choice) for choice in core["choices"]]
            return {**core, "choices": list(filter(None, choices))} if any(choices) else None
        if kind in _WRAPPERS or validators.passes_bounds(core, is_text=bool(self._bounds.keys() & _TEXT)):
            return map_children(core, lambda child: self.into(child) or child)
        if kind == "email":
            # The check sees the address once parts of it are in lower case.
            inner = self.into(core["schema"])
            if inner is not None and "pattern" in self._bounds:
                inner = {**inner, LATER: [{"to_lower": True}, *inner.get(LATER, [])]}
            return inner and {**core, "schema": inner}
        if kind in ("literal", "enum"):
            return {**core, CHECKS: [self._check, *core.get(CHECKS, [])]}
        if kind == "str" and self._bounds.keys() <= _TEXT | _LENGTH:
            return {**core, LATER: [self._step, *core.get(LATER, [])]}
        if kind in ("url", "multi-host-url"):
            return _measured_url(core, self._bounds)
        if kind in ("int", "float") and self._bounds.keys() == {"allow_inf_nan"}:
            return core
        return _tightened(kind, core, self._bounds)


def _measured_url(core: Core, bounds: dict[str, Any]) -> Core | None:
    """A URL is measured once it is normalized, which may shorten it down to its scheme, or add its defaults."""
    if "min_length" in bounds:
        return core if bounds["min_length"] <= min(map(len, core.get("allowed_schemes") or "a")) + len(":") else None
    if "max_length" not in bounds or any(core.get(f"default_{part}") for part in ("host", "port", "path")):
        return None
    return {**core, LATER: [bounds, *core.get(LATER, [])]}


def _tightened(kind: str, core: Core, bounds: dict[str, Any]) -> Core | None:
    names, types = _TAKEN.get(kind, (set(), ()))
    result = dict(core)
    for name, given in bounds.items():
        bound: Any = Decimal(given) if kind == "decimal" and name in _ORDER and type(given) is float else given
        own = core.get(name)
        if name not in names or not all(type(value) in types for value in (bound, bound if own is None else own)):
            return None
        # This check takes a plain remainder, without the tolerance that a float has for its own step.
        if name == "multiple_of" and type(bound) is float and Fraction(bound) != numbers.exact(bound):
            return None
        if kind in ("time", "datetime"):
            # Python compares only those that both have an offset, or both lack one.
            zone = "naive" if bound.utcoffset() is None else "aware"
            if result.setdefault("tz_constraint", zone) != zone or (own and (own.tzinfo is None) != (zone == "naive")):
                return None
        if own not in (None, bound) and name not in _TIGHTER:
            return None
        result[name] = bound if own in (None, bound) else _TIGHTER[name](own, bound)
    return result
