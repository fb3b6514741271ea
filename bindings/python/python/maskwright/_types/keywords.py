"""The dictionaries that this package reads and writes."""

from collections.abc import Mapping
from typing import Any

Schema = dict[str, Any]
"""A JSON Schema."""

Core = Mapping[str, Any]
"""One of pydantic's core schemas, or a model's core configuration."""

WARNINGS = "x-warnings"
"""The compiler reports each text under this keyword as a warning."""

CANONICAL = "$canonical"
"""Further keywords that leave each value one spelling. `distinct.py` applies them where needed, and removes them."""


def string(pattern: str, example: str | None = None, *, canonical: str | None = None, **more: Any) -> Schema:
    """The strings that `pattern` matches as a whole. A description shows the example in place of a long pattern."""
    schema: Schema = {"type": "string", "pattern": f"^(?:{pattern})$", **more}
    if example is not None:
        schema["examples"] = [example]
    if canonical is not None:
        schema[CANONICAL] = {"pattern": f"^(?:{canonical})$"}
    return schema


def demand(schema: Schema, more: Schema) -> Schema:
    """Adds the keywords of `more` to `schema`, and keeps those that it has."""
    if more.keys() & schema.keys():
        schema["allOf"] = [*schema.get("allOf", []), more]
    else:
        schema.update(more)
    return schema


def warn(schema: Schema, message: str) -> None:
    if message not in schema.get(WARNINGS, []):
        schema[WARNINGS] = [*schema.get(WARNINGS, []), message]


def any_of(branches: list[Schema]) -> Schema:
    return branches[0] if len(branches) == 1 else {"anyOf": branches} if branches else {"enum": []}
