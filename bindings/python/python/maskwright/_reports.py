"""Errors, warnings and other reports. The native module fills in their attributes."""

from dataclasses import dataclass


class _Report:
    kind: str
    message: str
    """The cause, naming the construct."""
    help: str | None
    """A way out."""
    document: str | None
    """The name of the other document, when the place is in one."""
    line: int | None
    column: int | None
    pointer: str | None
    """The JSON pointer, in a schema."""
    marked: str
    """The whole message on several lines, with the place marked in the source."""


class CompileError(ValueError, _Report):
    """A refusal to compile. Its `kind` is "invalid", "unsupported", "limit" or "cancelled"."""


class GrammarWarning(str, _Report):
    """A warning's text, with its parts. Its `kind` is "narrowed", "annotation", "unsatisfiable" or "outdated"."""


class Finding(str, _Report):
    """The text of one finding of `Grammar.lint`, with its parts. Its `kind` is the lint's name, and `help` the fix."""


class MismatchError(ValueError, _Report):
    """A text that `Grammar.check` refuses. `line` and `column` are in that text."""

    offset: int
    """How many of its bytes a valid text can begin with."""
    expected: list[str]
    """What could come next, for people to read."""


class ReplyError(ValueError):
    """A text that `Tools.parse` refuses: it was cut off, it calls an unknown tool, or its arguments are not valid."""


class VocabularyError(ValueError):
    """Tokens that make no vocabulary, or that cannot spell what is required."""


class LoadError(ValueError):
    """Bytes that are not a saved grammar or vocabulary: truncated, damaged, newer, or something else."""


@dataclass(frozen=True, kw_only=True)
class CacheStats:
    """The counters of a `GrammarCache`."""

    hits: int
    misses: int
    evictions: int
    entries: int
    bytes: int
