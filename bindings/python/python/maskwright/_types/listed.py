"""Enums and `Literal`s. pydantic compares JSON with their values as they are, so not each has a spelling."""

import enum
import json
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import SchemaValidator

from maskwright._types.keywords import CHECKS, Core, Schema

_MOST_COMBINATIONS = 2**10
_PLAIN = {str, int, bool, type(None)}


def narrow(core: Core, schema: Schema) -> Iterator[str]:
    """Leaves in pydantic's `schema` what its validator takes, with the combinations of a flag. Yields the warnings."""
    values = [member.value for member in core["members"]] if core["type"] == "enum" else core["expected"]
    spellings = [schema["const"]] if "const" in schema else schema["enum"]
    if core["type"] == "enum" and issubclass(core["cls"], enum.Flag):
        bits = sum(member.value for member in core["cls"])
        if bits >= _MOST_COMBINATIONS and not bits & (bits + 1) and CHECKS not in core:
            del schema["enum"]
            schema.update(minimum=0, maximum=bits)
            return
        spellings = _combinations(values)
        if 2 ** bits.bit_count() > len(spellings):
            yield "has too many flags to list, so only the first ten combine"
    elif CHECKS not in core and set(map(type, values)) <= _PLAIN:
        return
    validator = SchemaValidator(dict(core))
    checks = core.get(CHECKS, [])
    errors = [_error(json.dumps(spelling), validator, checks) for spelling in spellings]
    taken = [spelling for spelling, error in zip(spellings, errors, strict=True) if error is None]
    if "const" not in schema or not taken:
        schema.pop("const", None)
        schema["enum"] = taken
    if any(isinstance(error, TypeError) for error in errors):
        yield "has a constraint that does not apply to all its values, so pydantic may refuse an output"
    elif len(taken) < len(spellings) and not checks:
        example = json.dumps(next(spelling for spelling in spellings if spelling not in taken))
        yield f"has values that pydantic does not read from JSON, such as `{example}`, so they are left out"


def _combinations(values: list[int]) -> list[int]:
    found = {0}
    for value in values:
        found |= {value | other for other in found} if len(found) < _MOST_COMBINATIONS else {value}
    return sorted(found)


def _error(text: str, validator: SchemaValidator, checks: Iterable[Any]) -> Exception | None:
    try:
        value = validator.validate_json(text)
        for check in checks:
            value = check(value)
    except (ValueError, TypeError) as error:
        return error
    return None
