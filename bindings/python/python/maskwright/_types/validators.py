"""Tells the functions in a core schema apart: pydantic's own that a schema can stand for, and all others."""

import functools
import operator
from collections.abc import Hashable
from typing import Any

from maskwright._types.keywords import BOUNDS, Core

_KINDS = {
    "ByteSize._validate": "byte-size",
    "EmailStr._validate": "email",
    "NameEmail._validate": "name-email",
    "EncodedBytes.decode": "base64",
    "EncodedStr.decode_str": "base64",
    "_apply_constraint_with_incompatibility_info": "same",
    **dict.fromkeys(("SecretStr", "SecretBytes", "wrap_val"), "same-length"),
    **dict.fromkeys(("defaultdict_validator", "deque_validator", "sequence_validator"), "same-length"),
    **dict.fromkeys(("IPvAnyAddress._validate", "IPvAnyInterface._validate", "IPvAnyNetwork._validate"), "opaque"),
    **dict.fromkeys(("path_validator", "validate_secret_value", "validate_str_is_valid_iana_tz"), "opaque"),
}
"""pydantic's functions that take whatever the narrowed schema allows, with what they make of it."""


def function(core: Core) -> Any:
    return core["function"]["function"] if core["type"].startswith("function-") else None


def _unwrapped(code: Any) -> Any:
    return code.func if isinstance(code, functools.partial) else code


def _qualified_name(code: Any) -> str:
    return str(getattr(_unwrapped(code), "__qualname__", type(code).__qualname__))


def name(code: Any) -> str:
    return _qualified_name(code).rpartition("<locals>.")[2]


def is_pydantic(code: Any) -> bool:
    return str(getattr(_unwrapped(code), "__module__", "")).partition(".")[0] == "pydantic"


def bounds(core: Core) -> dict[str, Any]:
    """The bound that this function checks. pydantic makes one where a type has no setting for it."""
    code = function(core)
    if is_pydantic(code) and name(code) == "forbid_inf_nan_check":
        return {"allow_inf_nan": False}
    keywords = code.keywords if isinstance(code, functools.partial) and is_pydantic(code) else {}
    return {keyword: bound for keyword, bound in keywords.items() if keyword in BOUNDS}


def kind(core: Core) -> str:
    """The type of `core`, or for a function that masks follow, what it makes."""
    code, own = function(core), str(core["type"])
    # `use_enum_values`
    if isinstance(code, operator.attrgetter) and core.get("schema", {}).get("type") in ("enum", "literal"):
        return "opaque"
    if code is None or not is_pydantic(code):
        return own
    if _qualified_name(code).startswith("Secret.__get_pydantic_core_schema__"):
        return "opaque"
    found = "same" if bounds(core) else _KINDS.get(name(code), own)
    return own if found == "base64" and not is_pydantic(code.__self__.encoder) else found


def passes_bounds(core: Core, *, is_text: bool) -> bool:
    """Whether a bound on what this function returns is one on its input. For the user's own, that is a guess."""
    found = kind(core)
    return found == "same" or (found == "same-length" and not is_text) or (found == core["type"] and _wraps(core))


def _wraps(core: Core) -> bool:
    return function(core) is not None and "schema" in core


def _describers(core: Core) -> list[Any]:
    metadata = core.get("metadata", {})
    return [*metadata.get("pydantic_js_functions", ()), *metadata.get("pydantic_js_annotation_functions", ())]


def has_own_format(core: Core) -> bool:
    """Whether pydantic itself describes this type, so that a format in its schema names the type."""
    return any(map(is_pydantic, _describers(core)))


def has_foreign_description(core: Core) -> bool:
    """Whether other code writes its schema, which need not look at the bounds."""
    return not all(map(is_pydantic, _describers(core)))


def transparent(core: Core) -> Core:
    """`core`, without the description of a secret, which ignores the string inside it."""
    is_secret = any(_qualified_name(code).startswith("_SecretField.") for code in _describers(core))
    return {**core, "metadata": {}} if is_secret else core


def string_step(step: Core) -> Any:
    """The string that this later step of a chain checks, if that is all it does."""
    inner = step["schema"] if kind(step) == "same" and not bounds(step) else step
    return inner if inner["type"] == "str" else None


def checks_hash(step: Core) -> bool:
    return step["type"] == "is-instance" and step["cls"] is Hashable


def unfollowed(core: Core) -> str | None:
    """What `core` itself runs that no schema stands for, as a predicate."""
    match kind(core):
        case "function-after" | "function-before" | "function-wrap" | "function-plain":
            return f"has the validator `{name(function(core))}`"
        case "chain":
            for step in core["steps"][1:]:
                if not (string_step(step) or checks_hash(step) or kind(step) == "same-length"):
                    return unfollowed(step) or f"has the further step `{step['type']}`"
        case "tagged-union" if callable(core["discriminator"]):
            return f"has the discriminator `{name(core['discriminator'])}`"
        case "json":
            return "is a string of JSON"
        case "call":
            return f"is a call of `{name(core['function'])}`"
        case "tuple" if core.get("variadic_item_index", len(core["items_schema"])) + 1 < len(core["items_schema"]):
            return "has items after those that repeat"
        case "dataclass" if core.get("post_init"):
            return "has `__post_init__`"
        case "model" if core.get("custom_init"):
            return "has its own `__init__`"
        case "model" if core.get("post_init") and not is_pydantic(core["cls"].model_post_init):
            return "has `model_post_init`"
    return None
