"""From the patterns that pydantic runs, with Rust's regex crate or Python's `re`, to those of JSON Schema.

Where the two cannot agree, what a pattern allows becomes a subset, and so what it rules out becomes a superset.
"""

import re
from typing import NamedTuple

from maskwright._types.keywords import Unsupported

ASCII = r"^[\x00-\x7f]*$"

_WORD = r"\p{Alphabetic}\p{M}\p{N}\p{Pc}\u200c\u200d"
_NOT_WORD = r"\p{M}\p{Nl}\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{S}\p{Z}\p{C}\u203f\u2040\u2054\ufe33-\ufe4f\uff3f"
_RUST_NAMES = {
    r"\d": (r"\d", r"\p{Nd}"),
    r"\D": (r"\P{Nd}", r"\D"),
    r"\s": (r"\p{WSpace}", r"\p{WSpace}"),
    r"\S": (r"\P{WSpace}", r"\P{WSpace}"),
    r"\w": (r"\p{L}\w", _WORD),
    r"\W": (r"\x00-/:-@\[-\^`{-\x7f\p{WSpace}\p{Po}\p{Pd}\p{Sc}\p{Sm}", _NOT_WORD),
}
"""pydantic's classes know Unicode. Each has a subset and a superset, as the members of a class."""
# Python's own Unicode tables may be older than the compiler's, and its white space has four separators more.
_PYTHON_NAMES = _RUST_NAMES | {
    r"\s": (r"\p{WSpace}", r"\p{WSpace}\x1c-\x1f"),
    r"\S": (r"\x00-\x08\x0e-\x1b!-\x7f\p{L}\p{M}\p{N}\p{P}\p{S}", r"\P{WSpace}"),
    r"\w": (r"\w", _WORD),
    r"\W": (_RUST_NAMES[r"\W"][0], r"\W"),
}
_BOUNDARIES = {
    r"\<": r"(?:\b(?=\w))",
    r"\>": r"(?:\b(?!\w))",
    r"\b{start}": r"(?:\b(?=\w))",
    r"\b{end}": r"(?:\b(?!\w))",
    r"\b{start-half}": r"(?<!\w)",
    r"\b{end-half}": r"(?!\w)",
}
_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}

_CHARACTER = r"\\[pPxuU]\{[^}]*\}|\\[pP].|\\x..|\\u....|\\U.{8}|\\[0-7]{1,3}|\\.|."
_SET_FLAGS = r"\(\?(?=[a-zA-Z-])([a-zA-Z]*)-?([a-zA-Z]*)([:)])"
_POSIX = "alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit"


def translate(pattern: str | re.Pattern[str], is_python: bool) -> list[str]:
    """Patterns that a string must all match."""
    if isinstance(pattern, re.Pattern):
        flags = "".join(letter for letter, flag in _FLAGS.items() if pattern.flags & flag)
        pattern, is_python = (f"(?{flags})" if flags else "") + pattern.pattern, True
    return _Translator(pattern, is_python).run()


class _Scope(NamedTuple):
    flags: frozenset[str] = frozenset()
    is_ruled_out: bool = False
    """Whether an odd number of negations lie around it."""


class _Translator:
    def __init__(self, pattern: str, is_python: bool) -> None:
        self._pattern, self._position, self._is_python = pattern, 0, is_python
        self._scopes = [_Scope()]
        self._demands: set[str] = set()

    def run(self) -> list[str]:
        pieces = []
        while self._position < len(self._pattern):
            pieces.append(self._piece())
        return ["".join(pieces), *sorted(self._demands)]

    def _eat(self, syntax: str) -> re.Match[str] | None:
        found = re.compile(syntax, re.DOTALL).match(self._pattern, self._position)
        self._position = found.end() if found else self._position
        return found

    def _refusal(self, construct: str) -> Unsupported:
        return Unsupported(f"has the pattern `{self._pattern}`, in which {construct} is not supported")

    def _piece(self) -> str:
        flags, is_ruled_out = scope = self._scopes[-1]
        if "x" in flags and self._eat(r"#[^\n]*" if self._is_python else r"#[^\n]*|\s"):
            return ""
        if self._eat(r"\(\?#[^)]*\)"):
            return ""
        if found := self._eat(_SET_FLAGS):
            return self._set_flags(*found.groups())
        if found := self._eat(r"\((\?<?!)?"):
            self._scopes.append(scope._replace(is_ruled_out=is_ruled_out != bool(found[1])))
            return found[0]
        if self._eat(r"\["):
            return self._class(is_ruled_out)
        if self._is_python and self._eat(r"(?:[*+?]|\{[\d,]+\})\+"):
            # It would stop where the subset of a class ends.
            raise self._refusal("a possessive quantifier")
        if not self._is_python and (found := self._eat(r"\{[\s\d,]+\}")):
            return "".join(found[0].split())
        if found := self._eat(r"\\[bB]" if self._is_python else r"\\b\{[a-z-]+\}|\\[bB<>]"):
            # Python finds no `\B` in the empty string.
            self._demands |= {ASCII, r"[\s\S]"} if self._is_python and found[0] == r"\B" else {ASCII}
            return _BOUNDARIES.get(found[0], found[0])

        match piece := (self._eat(_CHARACTER) or [""])[0]:
            case ")" if len(self._scopes) > 1:
                self._scopes.pop()
            # Only `\n` ends a line.
            case "^" if "m" in flags:
                return r"(?<![^\n])"
            case "$" if "m" in flags:
                return r"(?![^\n])"
            case "." if is_ruled_out and "s" not in flags:
                return r"[^\n]"
            case "$" if is_ruled_out:
                return r"(?=\n?$)"
        members = self._members(piece, is_ruled_out)
        return f"[{members}]" if piece in _RUST_NAMES and members != piece else piece

    def _set_flags(self, on: str, off: str, end: str) -> str:
        if "R" in on:
            raise self._refusal("the flag `R`")
        # Greed changes no verdict, and to turn Unicode off is to turn ASCII on.
        on, off = (re.sub("[uUR]", "", own) + "a" * ("u" in other) for own, other in ((on, off), (off, on)))
        scope = self._scopes[-1] if end == ":" else self._scopes.pop()
        self._scopes.append(scope._replace(flags=(scope.flags | set(on)) - set(off)))
        if self._is_python and "i" in on:
            # Python alone takes the Turkish dotted and dotless letters for cases of `i`.
            self._demands.add(r"^[^\u0130\u0131]*$")
        return f"(?{on}{'-' if off else ''}{off}{end}" if on or off or end == ":" else ""

    def _members(self, piece: str, is_ruled_out: bool) -> str:
        """A character or a name, as it is written in a class."""
        if piece in _RUST_NAMES and "a" not in self._scopes[-1].flags:
            return (_PYTHON_NAMES if self._is_python else _RUST_NAMES)[piece][is_ruled_out]
        return "\\" + piece if piece in ("[", "]", "^", "-") else piece

    def _class(self, is_ruled_out: bool) -> str:
        """What follows a `[`. Rust's nested classes and operators become alternatives and lookahead."""
        is_negated = bool(self._eat(r"\^"))
        is_ruled_out ^= is_negated
        members, nested = self._union(is_ruled_out, is_first=True)
        if not nested and self._eat(r"\]"):
            return f"[{'^' * is_negated}{members}]"
        result = _one_of(members, nested)
        while operator := self._eat("&&|--|~~"):
            if operator[0] == "~~":
                raise self._refusal("the operator `~~`")
            is_subtracted = operator[0] == "--"
            other = _one_of(*self._union(is_ruled_out != is_subtracted, is_first=False))
            result = f"(?:(?{'!' if is_subtracted else '='}{other}){result})"
        if not self._eat(r"\]"):
            raise self._refusal("a class that is never closed")
        return rf"(?:(?!{result})[\s\S])" if is_negated else result

    def _union(self, is_ruled_out: bool, *, is_first: bool) -> tuple[str, list[str]]:
        """The plain members and the nested classes, up to an operator or the closing bracket."""
        is_rust, members, nested = not self._is_python, "", []
        if is_rust and is_first and (found := self._eat(r"-+|\]")):
            members, is_first = "\\" + found[0][0], False
        end = "" if is_first and not is_rust else r"(?!\]|&&|--|~~)" if is_rust else r"(?!\])"
        while True:
            if is_rust and (found := self._eat(rf"\[:(\^?)({_POSIX}):\]")):
                nested += [f"[^[:{found[2]}:]]"] if found[1] else []
                members += "" if found[1] else found[0]
            elif is_rust and self._eat(r"\["):
                nested.append(self._class(is_ruled_out))
            elif found := self._eat(rf"{end}({_CHARACTER})(?:-(?!\]{'|-' * is_rust})({_CHARACTER}))?"):
                if is_rust and "x" in self._scopes[-1].flags and re.search(r"(?<!\\)[\s#]", found[0]):
                    raise self._refusal("white space or a comment in a class under the flag `x`")
                members += "-".join(self._members(piece, is_ruled_out) for piece in found.groups() if piece)
                end = end or r"(?!\])"
            else:
                return members, nested


def _one_of(members: str, nested: list[str]) -> str:
    return f"(?:{'|'.join([f'[{members}]', *nested] if members else nested) or '(?!)'})"
