"""The dictionaries that this package reads and writes."""

from collections.abc import Callable, Mapping
from typing import Any

Schema = dict[str, Any]
"""A JSON Schema."""

Core = Mapping[str, Any]
"""One of pydantic's core schemas, or a model's core configuration."""

WARNINGS = "x-warnings"
"""The compiler reports each text under this keyword as a warning."""

CANONICAL = "$canonical"
"""Further keywords that leave each value one spelling. `distinct.py` applies them where needed, and removes them."""

BOUNDS = {"gt", "ge", "lt", "le", "multiple_of", "max_digits", "decimal_places", "min_length", "max_length"}
"""The names under which a core schema, or a function of pydantic's, holds a bound."""

LATER = "maskwright_later"
"""In the core schema of a string or a URL, the steps that check it once it is parsed."""

CHECKS = "maskwright_checks"
"""In the core schema of an enum or a `Literal`, the functions that a value must pass."""

_CHILDREN = ("schema", "json_schema", "lax_schema", "strict_schema", "items_schema", "choices", "fields")


class Unsupported(Exception):
    """A part of a type that is refused. Its text is a predicate, to which the generator adds the field."""


def variant(reference: str, tag: str) -> str:
    """The name for a changed copy of a named core schema. pydantic keeps what follows the colon out of `$defs`."""
    name, _, identity = reference.partition(":")
    return reference if tag in identity else f"{name}:{tag}{identity}"


def map_children(core: Core, change: Callable[[Core], Core]) -> Core:
    """`core` with `change` applied to each schema of a value, an item or a field that it reads from JSON."""

    def visit(child: Any) -> Any:
        if isinstance(child, list | tuple):
            return type(child)(map(visit, child))
        if not isinstance(child, dict):
            return child
        return change(child) if isinstance(child.get("type"), str) else {k: visit(v) for k, v in child.items()}

    if core["type"] == "chain":
        return {**core, "steps": [change(core["steps"][0]), *core["steps"][1:]]}
    return {name: visit(value) if name in _CHILDREN else value for name, value in core.items()}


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
    clashes = {name: value for name, value in more.items() if schema.setdefault(name, value) != value}
    if clashes and clashes not in schema.get("allOf", []):
        schema["allOf"] = [*schema.get("allOf", []), clashes]
    return schema


def warn(schema: Schema, message: str) -> None:
    if message not in schema.get(WARNINGS, []):
        schema[WARNINGS] = [*schema.get(WARNINGS, []), message]


def any_of(branches: list[Schema]) -> Schema:
    return branches[0] if len(branches) == 1 else {"anyOf": branches} if branches else {"enum": []}
