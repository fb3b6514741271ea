"""The fields of models, dataclasses and typed dicts: under which keys they are read, and which may be left out."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from maskwright._types import validators
from maskwright._types.keywords import Core, Schema

_PURE_FACTORIES = list, dict, set, frozenset, tuple, str, int, float, bool, bytes


def named(core: Core) -> list[tuple[str, Core]]:
    if core["type"] in ("dataclass-args", "named-tuple"):
        return [(field["name"], field) for field in core["fields"]]
    return list(core["fields"].items()) if core["type"] in ("model-fields", "typed-dict") else []


def close_other_keys(core: Core, schema: Schema, config: Core) -> Iterator[str]:
    """An undeclared key may hold anything, so no field must be read from one. Yields the warnings."""
    keys = {name: _keys(name, field, config) for name, field in named(core)}
    properties, required = schema["properties"], schema.get("required", [])
    for name, field in named(core):
        if name in properties and not any(name in others for others in keys.values()):
            # pydantic has no key for it, and wrote its name.
            if name in required:
                yield f"the field `{name}` is read through a path, which masks cannot follow"
            else:
                properties[name] = False
        for key in keys[name]:
            if key in required:
                break
            properties.setdefault(key, False)
        else:
            is_needed = field.get("required", field["schema"]["type"] != "default" and core.get("total", True))
            if is_needed and field.get("init", True) and name not in required:
                yield f"the field `{name}` is required but left out of the schema, so pydantic may refuse every output"


def _keys(name: str, field: Core, config: Core) -> list[str]:
    """The keys that pydantic looks for, in its order."""
    alias = field.get("validation_alias", name) if config.get("validate_by_alias", True) else name
    paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
    is_by_name = config.get("validate_by_name") or config.get("populate_by_name")
    return [path[0] for path in paths] + ([name] if is_by_name else [])


def _is_validated(core: Core, config: Core) -> bool:
    return core["type"] == "default" and bool(core.get("validate_default", config.get("validate_default")))


def unknown_factory(core: Core, config: Core) -> Any:
    """The factory of a default that is validated, if a compile must not call it."""
    factory = core.get("default_factory")
    return factory if _is_validated(core, config) and factory not in _PURE_FACTORIES else None


def has_invalid_default(core: Core, config: Core, shared: list[Any]) -> bool:
    """Whether pydantic refuses to leave it out. The field's own validators have their warning, and are not run."""
    if not _is_validated(core, config) or unknown_factory(core, config) is not None:
        return False
    inner = core["schema"]
    while validators.kind(inner) == "function-after":
        inner = inner["schema"]
    if validators.kind(inner).startswith("function-"):
        return False
    alone = {"type": "typed-dict-field", "schema": {**core, "schema": inner}, "required": False}
    holder: Any = {"type": "typed-dict", "fields": {"field": alone}, "config": config}
    try:
        SchemaValidator(core_schema.definitions_schema(holder, shared), holder["config"]).validate_json("{}")
    except (ValueError, TypeError, SchemaError):
        return True
    return False
