"""The part of a type whose values can be hashed, for the items of a set and for `Hashable`."""

from typing import Any

from pydantic_core import core_schema

from maskwright._types import validators
from maskwright._types.keywords import Core, map_children, variant

_SCALARS = core_schema.union_schema(
    [core_schema.str_schema(), core_schema.float_schema(), core_schema.bool_schema(), core_schema.none_schema()]
)
_MUTABLE = "list", "deque", "set", "dict", "ordered-dict", "counter", "name-email"


def hashable(core: Core, definitions: dict[str, Core]) -> Core:
    if core["type"] == "definition-ref":
        core = definitions[core["schema_ref"]]
    if "ref" not in core or core["type"] == "enum":
        return _part(core, definitions)
    # Other fields may use the whole type.
    name = variant(core["ref"], "hashable")
    if name not in definitions:
        # It is entered first, since it may refer to itself.
        definitions[name] = core_schema.definition_reference_schema(name)
        definitions[name] = {**_part(core, definitions), "ref": name}
    return definitions[name]


def _part(core: Core, definitions: dict[str, Core]) -> Core:
    kind, cls = validators.kind(core), core.get("cls")
    if kind in _MUTABLE or (cls is not None and cls.__hash__ is None):
        name = kind if cls is None else cls.__name__
        return {"type": "invalid", "reason": f"must be hashable, and a `{name}` is not, so none is written"}
    if kind == "any":
        return _SCALARS
    if kind == "default" and not _has_hashable_default(core):
        return hashable(core["schema"], definitions)
    if kind in ("model", "dataclass") and not _hashes_fields(cls):
        return core
    # The user's validator, which has its warning, may turn a list into a tuple.
    if kind == "json" or (kind in ("function-after", "function-wrap") and validators.unfollowed(core)):
        return core
    result = map_children(core, lambda child: hashable(child, definitions))
    if kind == "union" and any(choice is _SCALARS or "reason" in choice for choice in result["choices"]):
        # pydantic may read an array or an object as the choice that is left out.
        updates = {"not": {"type": ["array", "object"]}}
        return {**result, "metadata": {**core.get("metadata", {}), "pydantic_js_updates": updates}}
    return result


def _has_hashable_default(core: Core) -> bool:
    try:
        hash(core.get("default"))
    except TypeError:
        return False
    return getattr(core.get("default_factory"), "__hash__", hash) is not None


def _hashes_fields(cls: Any) -> bool:
    """Whether pydantic or `dataclasses` wrote its `__hash__`."""
    code = getattr(cls.__hash__, "__code__", None)
    return code is not None and (code.co_filename == "<string>" or validators.is_pydantic(cls.__hash__))
