"""Sets and dicts with a minimum size.

pydantic counts them after it has parsed their items, when `"A0"` and `"a0"` in a UUID, or `{}` and an object of
defaults, have become one. So where the count matters, each value is left a single spelling.
"""

import copy
from typing import Any

from maskwright._types.keywords import CANONICAL, Schema, demand

_DEFINITIONS = "#/$defs/"


def _children(schema: Schema) -> list[Schema]:
    found: list[Any] = []
    for name, value in schema.items():
        if name in {"items", "additionalProperties", "propertyNames", "contentSchema"}:
            found.append(value)
        elif name in {"anyOf", "oneOf", "allOf", "prefixItems"}:
            found += value
        elif name in {"properties", "patternProperties", "$defs"}:
            found += value.values()
    return [child for child in found if isinstance(child, dict)]


def _walk(schema: Schema) -> list[Schema]:
    every = [schema]
    for each in every:
        every.extend(_children(each))
    return every


def settle(root: Schema) -> Schema:
    """Applies the keywords under `CANONICAL` where they are needed, and removes them."""
    every = _walk(root)
    for schema in every:
        if schema.get("uniqueItems") and schema.get("minItems", 0) > 1 and isinstance(schema.get("items"), dict):
            schema["items"] = _canonical(schema["items"], root)
        elif schema.get("uniqueItems") and any("number" in s.get("type", "") for s in _reached(schema, root)):
            # Unique numbers have one spelling, so a model that wrote `1.0` would have to go on. Repeats do no harm.
            del schema["uniqueItems"]
        elif schema.get("uniqueItems") and any("properties" in inner for inner in _reached(schema, root)):
            # pydantic ignores undeclared keys, so they would only let an item repeat.
            schema["items"] = {**schema["items"], "unevaluatedProperties": False}
        if schema.get("minProperties", 0) > 1 and isinstance(schema.get("propertyNames"), dict):
            schema["propertyNames"] = _canonical(schema["propertyNames"], root)
    for schema in every:
        schema.pop(CANONICAL, None)
    return root


def _reached(array: Schema, root: Schema) -> list[Schema]:
    """The schemas of its items, through references too."""
    items = array.get("items")
    every, seen = _walk(items) if isinstance(items, dict) else [], set()
    for schema in every:
        name = schema.get("$ref", "").removeprefix(_DEFINITIONS)
        if name in root.get("$defs", {}) and name not in seen:
            seen.add(name)
            every += _walk(root["$defs"][name])
    return every


def _may_be(value: int, schema: Schema, root: Schema) -> bool:
    """Whether `schema` allows this boolean or integer, as far as its type, values and inclusive bounds say."""
    schema = root.get("$defs", {}).get(schema.get("$ref", "").removeprefix(_DEFINITIONS), schema)
    if "anyOf" in schema:
        return any(_may_be(value, branch, root) for branch in schema["anyOf"])
    is_boolean = isinstance(value, bool)
    if (values := [schema["const"]] if "const" in schema else schema.get("enum")) is not None:
        return any(other == value and isinstance(other, bool) == is_boolean for other in values)
    types = ("boolean",) if is_boolean else ("integer", "number")
    return schema.get("type") in types and schema.get("minimum", 0) <= value <= schema.get("maximum", 1)


def _canonical(original: Schema, root: Schema) -> Schema:
    result = copy.deepcopy(original)
    for schema in _walk(result):
        demand(schema, schema.pop(CANONICAL, {}))
        if "anyOf" in schema or "enum" in schema:
            # `True` equals 1, and `False` 0.
            twins = [twin for twin in (False, True) if _may_be(twin, schema, root) and _may_be(int(twin), schema, root)]
            demand(schema, {"not": {"enum": twins}} if twins else {})
        if "prefixItems" in schema:
            schema["minItems"] = max(schema.get("minItems", 0), len(schema["prefixItems"]))
        if "properties" in schema:
            schema["required"] = [name for name, value in schema["properties"].items() if value is not False]
            schema["additionalProperties"] = False
        name = schema.get("$ref", "").removeprefix(_DEFINITIONS)
        definitions = root.get("$defs", {})
        if name in definitions:
            # Other fields may use the definition too. It is entered first, since it may refer to itself.
            own = f"Distinct{name}"
            schema["$ref"] = _DEFINITIONS + own
            if own not in definitions:
                definitions[own] = {}
                definitions[own] = _canonical(definitions[name], root)
    return result
