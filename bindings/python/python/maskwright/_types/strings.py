"""Strings and bytes."""

import re
from string import ascii_lowercase, ascii_uppercase, digits

from maskwright._types import patterns, ranges
from maskwright._types.keywords import CANONICAL, LATER, Core, Schema, Unsupported, any_of, demand, string

_TRIMMED = r"^(?!\p{White_Space})[\s\S]*(?<!\p{White_Space})$"
_UNCHANGED = {"strip_whitespace": _TRIMMED, "to_lower": r"^\P{CWL}*$", "to_upper": r"^\P{CWU}*$"}
"""The strings that each setting leaves as they are."""
_MOST_COUNTED_BYTES = 1024


def of_str(core: Core, config: Core) -> Schema:
    defaults = {
        name.removeprefix("str_"): value for name, value in config.items() if name.startswith(("str_", "regex"))
    }
    schema: Schema = {"type": "string"}
    changes: list[str] = []
    for given in core, *core.get(LATER, []):
        step = {**defaults, **given} if "type" in given else given
        required = [patterns.ASCII] if step.get("ascii_only") else []
        if step.get("pattern") is not None:
            required = patterns.translate(step["pattern"], step.get("regex_engine") == "python-re") + required
        # A check sees the changed string, which is the written one if there is nothing to change. A step strips before
        # its own checks, and changes case after them. Stripping cannot break a maximum, but a change of case can.
        changes += [_TRIMMED] if step.get("strip_whitespace") else []
        if required or step.get("min_length"):
            required += changes
        elif step.get("max_length") is not None:
            required += [pattern for pattern in changes if pattern != _TRIMMED]
        changes += [_UNCHANGED[name] for name in ("to_lower", "to_upper") if step.get(name)]
        demand(schema, _lengths(step.get("min_length") or 0, step.get("max_length")))
        for pattern in required:
            demand(schema, {"pattern": pattern})
    if changes:
        schema[CANONICAL] = {"allOf": [{"pattern": pattern} for pattern in changes]}
    return schema


def of_bytes(core: Core, config: Core) -> Schema:
    least, most = core.get("min_length") or 0, core.get("max_length")
    if config.get("val_json_bytes") == "base64":
        return _base64(least, most, is_url_safe=True, is_text=False)
    if config.get("val_json_bytes") == "hex":
        lengths = _lengths(2 * least, None if most is None else 2 * most)
        return string("(?:[0-9A-Fa-f]{2})*", canonical="[^A-F]*", **lengths)
    if most is None:
        return {"type": "string", **_lengths(least, None)}
    # The bound counts bytes, of which a character beyond ASCII takes up to four.
    wide = [{"type": "string", **_lengths(least, most // 4)}] if most // 4 >= max(least, 1) else []
    return any_of([{"type": "string", "pattern": patterns.ASCII, **_lengths(least, most)}, *wide])


def _lengths(least: int, most: int | None) -> Schema:
    return ({"minLength": least} if least else {}) | ({} if most is None else {"maxLength": most})


def of_encoded(core: Core, text: Schema, config: Core) -> Schema:
    """A function that decodes the base64 in `text`. Its bounds are on what it decodes."""
    decode = core["function"]["function"]
    is_url_safe, is_text = decode.__self__.encoder.get_json_format() == "base64url", decode.__name__ == "decode_str"
    if not is_text and config.get("val_json_bytes", "utf8") != "utf8":
        raise Unsupported("is decoded twice, as base64 and by `val_json_bytes`, which is not supported")
    demand(text, text.pop(CANONICAL, {}))
    least, most = core.get("min_length", 0), core.get("max_length")
    return demand(text, _base64(least, most, is_url_safe=is_url_safe, is_text=is_text))


def _base64(least: int, most: int | None, *, is_url_safe: bool, is_text: bool) -> Schema:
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
