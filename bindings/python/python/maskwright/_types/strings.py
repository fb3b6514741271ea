"""Strings and bytes."""

import re
from string import ascii_lowercase, ascii_uppercase, digits

from maskwright._types import ranges
from maskwright._types.keywords import CANONICAL, Core, Schema, any_of, demand, string

_ASCII = r"^[\x00-\x7f]*$"
_TRIMMED = r"^(?!\p{White_Space})[\s\S]*(?<!\p{White_Space})$"
_MOST_COUNTED_BYTES = 1024

# pydantic's classes know Unicode, and those of JSON Schema do not. What is allowed becomes a subset that keeps the
# letters, and what is left out a superset. Each entry is for outside a class, in a class, and in a negated class.
_WORD = r"\p{Alphabetic}\p{M}\p{N}\p{Pc}\u200c\u200d"
_CLASSES = {
    r"\d": (r"\d", r"\d", r"\p{Nd}"),
    r"\D": (r"\P{Nd}", r"\P{Nd}", r"\D"),
    r"\s": (r"\p{WSpace}", r"\p{WSpace}", r"\p{WSpace}\x1c-\x1f"),
    r"\S": (r"[^\p{WSpace}\x1c-\x1f]", r"\P{WSpace}", r"\P{WSpace}"),
    r"\w": (r"[\p{L}\w]", r"\p{L}\w", _WORD),
    r"\W": (f"[^{_WORD}]", r"\x00-/:-@\[-\^`{-\x7f", r"\W"),
}
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}


def _translate(pattern: str, is_python: bool) -> str:
    pieces, context = [], 0
    for piece in re.findall(r"\\.|\[:\^?\w+:\]|\[\^?\]?|.", pattern, re.DOTALL):
        if context == 0 and piece[0] == "[":
            context = 2 if piece[1:2] == "^" else 1
        elif piece == "]":
            context = 0
        # Python's own Unicode tables may be older than the compiler's.
        is_kept = is_python and piece == r"\w" and context < 2
        pieces.append(_CLASSES[piece][context] if piece in _CLASSES and not is_kept else piece)
    return "".join(pieces)


def of_str(core: Core, config: Core) -> Schema:
    def setting(name: str) -> object:
        return core.get(name, config.get(f"str_{name}"))

    schema: Schema = {"type": "string"}
    for keyword, name in ("minLength", "min_length"), ("maxLength", "max_length"):
        if setting(name) is not None:
            schema[keyword] = setting(name)
    pattern, is_python = core.get("pattern"), core.get("regex_engine", config.get("regex_engine")) == "python-re"
    if isinstance(pattern, re.Pattern):
        flags = "".join(letter for letter, flag in _FLAGS.items() if pattern.flags & flag)
        pattern, is_python = (f"(?{flags})" if flags else "") + pattern.pattern, True
    if pattern is not None:
        schema["pattern"] = _translate(pattern, is_python)
    if setting("ascii_only") or {r"\b", r"\B"} & set(re.findall(r"\\.", pattern or "")):
        demand(schema, {"pattern": _ASCII})
    # The checks see the stripped string, which is the written one if there is nothing to strip.
    if setting("strip_whitespace") and (schema.get("minLength") or pattern is not None):
        demand(schema, {"pattern": _TRIMMED})

    unchanged = {"strip_whitespace": _TRIMMED, "to_lower": r"^\P{CWL}*$", "to_upper": r"^\P{CWU}*$"}
    if patterns := [{"pattern": pattern} for name, pattern in unchanged.items() if setting(name)]:
        schema[CANONICAL] = {"allOf": patterns}
    return schema


def of_bytes(core: Core, config: Core) -> Schema:
    least, most = core.get("min_length") or 0, core.get("max_length")
    if config.get("val_json_bytes") == "base64":
        return base64(least, most, is_url_safe=True, is_text=False)
    if config.get("val_json_bytes") == "hex":
        lengths = _lengths(2 * least, None if most is None else 2 * most)
        return string("(?:[0-9A-Fa-f]{2})*", canonical="[^A-F]*", **lengths)
    if most is None:
        return {"type": "string", **_lengths(least, None)}
    # The bound counts bytes, of which a character beyond ASCII takes up to four.
    wide = [{"type": "string", **_lengths(least, most // 4)}] if most // 4 >= max(least, 1) else []
    return any_of([{"type": "string", "pattern": _ASCII, **_lengths(least, most)}, *wide])


def _lengths(least: int, most: int | None) -> Schema:
    return ({"minLength": least} if least else {}) | ({} if most is None else {"maxLength": most})


def base64(least: int, most: int | None, *, is_url_safe: bool, is_text: bool) -> Schema:
    """The encodings of `least` to `most` bytes. Text must be UTF-8, so it is kept to ASCII."""
    alphabet = ascii_uppercase + ascii_lowercase + digits + ("-_" if is_url_safe else "+/")

    def digit(place: int, unused_bits: int = 0) -> str:
        # The top bit of each byte lies in one of the first three digits.
        zeros = unused_bits | ((32, 8, 2, 0)[place] if is_text else 0)
        return f"[{re.escape(''.join(letter for value, letter in enumerate(alphabet) if not value & zeros))}]"

    group = f"(?:{digit(0)}{digit(1)}{digit(2)}{digit(3)})"
    tails = ["", f"{digit(0)}{digit(1, 15)}==", f"{digit(0)}{digit(1)}{digit(2, 3)}="]
    if max(least, most or 0) > _MOST_COUNTED_BYTES:
        lengths = _lengths((least + 4) // 3 * 4 if least else 0, None if most is None else most // 3 * 4)
        return string(f"{group}*{ranges.either(tails)}", "aGk=", **lengths)
    counts = [(max(-((extra - least) // 3), 0), None if most is None else (most - extra) // 3) for extra in range(3)]
    branches = [
        f"{group}{{{low},{'' if high is None else high}}}{tail}"
        for tail, (low, high) in zip(tails, counts, strict=True)
        if high is None or low <= high
    ]
    return string(ranges.either(branches), "aGk=")
