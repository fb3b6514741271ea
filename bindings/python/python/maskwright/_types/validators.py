"""Tells the functions in a core schema apart: pydantic's own that a schema can stand for, and all others."""

import functools
from collections.abc import Iterator
from typing import Any

from maskwright._types import strings
from maskwright._types.keywords import Core, Schema

_VALUE_BOUNDS = {"gt", "ge", "lt", "le", "multiple_of", "max_digits", "decimal_places"}
_LENGTH_BOUNDS = {"min_length", "max_length"}
_FOLLOWED = (
    "EmailStr._validate",
    "NameEmail._validate",
    "IPvAnyAddress._validate",
    "IPvAnyInterface._validate",
    "IPvAnyNetwork._validate",
    "ByteSize._validate",
    "SecretStr",
    "SecretBytes",
    "wrap_val",
    "path_validator",
    "validate_secret_value",
    "validate_str_is_valid_iana_tz",
    "defaultdict_validator",
    "deque_validator",
    "sequence_validator",
    "_apply_constraint_with_incompatibility_info",
)
"""The ends of the names of pydantic's functions that take whatever the narrowed schema allows."""


def _function(core: Core) -> Any:
    return core["function"]["function"] if core["type"].startswith("function-") else None


def _unwrapped(function: Any) -> Any:
    return function.func if isinstance(function, functools.partial) else function


def _name(function: Any) -> str:
    return str(getattr(_unwrapped(function), "__qualname__", type(function).__qualname__))


def _is_pydantic(function: Any) -> bool:
    return str(getattr(_unwrapped(function), "__module__", "")).partition(".")[0] == "pydantic"


def _bounds(core: Core) -> dict[str, Any]:
    """The bound that this function checks. pydantic makes one where a bound follows a validator."""
    function = _function(core)
    keywords = function.keywords if isinstance(function, functools.partial) and _is_pydantic(function) else {}
    return {name: bound for name, bound in keywords.items() if name in _VALUE_BOUNDS | _LENGTH_BOUNDS}


def checks_a_bound(core: Core) -> bool:
    return bool(_bounds(core))


def _under_bounds(core: Core) -> tuple[Core, dict[str, Any]]:
    bounds: dict[str, Any] = {}
    while own := _bounds(core):
        core, bounds = core["schema"], own | bounds
    return core, bounds


def hoisted(core: Core) -> Core:
    """`core`, with a bound that its function checks moved to the type that it bounds."""
    bounds = _bounds(core)
    # pydantic describes a length well enough, unless it is that of several types.
    if bounds.keys() & _LENGTH_BOUNDS and _under_bounds(core)[0]["type"] != "union":
        return core
    if not bounds:
        return core
    metadata = core.get("metadata", {})
    updates = {name: value for name, value in metadata.get("pydantic_js_updates", {}).items() if name not in bounds}
    return {
        **core,
        "schema": _bounded(core["schema"], bounds),
        "metadata": {**metadata, "pydantic_js_updates": updates},
    }


def _bounded(core: Core, bounds: dict[str, Any]) -> Core:
    copy = {name: value for name, value in core.items() if name != "ref"}
    if core["type"] == "union":
        choices = (choice[0] if isinstance(choice, tuple) else choice for choice in core["choices"])
        return {**copy, "choices": [_bounded(choice, bounds) for choice in choices]}
    if core["type"] == "nullable" or (_function(core) is not None and "schema" in core):
        return {**copy, "schema": _bounded(core["schema"], bounds)}
    return copy | bounds


def has_own_format(core: Core) -> bool:
    """Whether pydantic itself describes this type, so that a format in its schema names the type."""
    metadata = core.get("metadata", {})
    describers = [*metadata.get("pydantic_js_functions", ()), *metadata.get("pydantic_js_annotation_functions", ())]
    return any(map(_is_pydantic, describers))


def base64(core: Core) -> Schema | None:
    """The schema of a type that decodes base64, whose bounds are on what it decodes."""
    core, bounds = _under_bounds(core)
    function = _function(core)
    encoder: Any = getattr(getattr(function, "__self__", None), "encoder", None)
    if not (_is_pydantic(function) and _is_pydantic(encoder)):
        return None
    is_url_safe, is_text = encoder.get_json_format() == "base64url", function.__name__ == "decode_str"
    least, most = bounds.get("min_length", 0), bounds.get("max_length")
    return strings.base64(least, most, is_url_safe=is_url_safe, is_text=is_text)


def is_byte_size(core: Core) -> bool:
    return _is_pydantic(_function(core)) and _name(_function(core)) == "ByteSize._validate"


def bounds_a_url(core: Core) -> bool:
    inner = _under_bounds(core)[0].get("schema", {})
    return "max_length" in _bounds(core) and inner.get("type") in ("url", "multi-host-url")


def later_strings(chain: Core) -> Iterator[Core]:
    """The checks of a string that follow the first step of a chain, of which pydantic describes only that step."""
    steps = (step.get("schema", step) if _is_pydantic(_function(step)) else step for step in chain["steps"][1:])
    return (step for step in steps if step["type"] == "str")


def unfollowed(core: Core) -> str | None:
    """What `core` itself runs that no schema stands for, as a predicate."""
    if (function := _function(core)) is not None:
        is_followed = _is_pydantic(function) and _name(function).endswith(_FOLLOWED)
        if not (is_followed or _bounds(core) or base64(core)):
            return f"has the validator `{_name(function).rpartition('<locals>.')[2]}`"
    elif core["type"] == "tagged-union" and callable(core["discriminator"]):
        return f"has the discriminator `{_name(core['discriminator'])}`"
    elif core["type"] == "json":
        return "is a string of JSON"
    elif core["type"] == "dataclass" and core.get("post_init"):
        return "has `__post_init__`"
    elif core["type"] == "model" and core.get("custom_init"):
        return "has its own `__init__`"
    elif core["type"] == "model" and core.get("post_init") and not _is_pydantic(core["cls"].model_post_init):
        return "has `model_post_init`"
    return None
