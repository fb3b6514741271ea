"""A grammar compiler for constrained decoding.

>>> import maskwright as mw
>>> vocabulary = mw.Vocabulary([b"att", b"ack", b"flee", b"<end>"], eos=[3])
>>> matcher = mw.Matcher(mw.Grammar.choice(["attack", "flee"]), vocabulary)
>>> bitmask = mw.allocate_bitmask(1, vocabulary)
>>> matcher.fill_bitmask(bitmask, 0)
>>> bin(bitmask[0, 0])
'0b101'
"""

from maskwright._bitmask import allocate_bitmask, apply_bitmask
from maskwright._native import (
    Cancellation,
    Grammar,
    GrammarCache,
    Limits,
    Matcher,
    Vocabulary,
    Workers,
    __version__,
    fill_bitmasks,
)
from maskwright._reports import (
    CacheStats,
    CompileError,
    Finding,
    GrammarWarning,
    LoadError,
    MismatchError,
    ReplyError,
    VocabularyError,
)
from maskwright._tools import Call, Reply, Tools

__all__ = [
    "CacheStats",
    "Call",
    "Cancellation",
    "CompileError",
    "Finding",
    "Grammar",
    "GrammarCache",
    "GrammarWarning",
    "Limits",
    "LoadError",
    "Matcher",
    "MismatchError",
    "Reply",
    "ReplyError",
    "Tools",
    "Vocabulary",
    "VocabularyError",
    "Workers",
    "__version__",
    "allocate_bitmask",
    "apply_bitmask",
    "fill_bitmasks",
]

# Tracebacks and pickles then name these by their public path, which is the one that stays.
for _class in CacheStats, CompileError, Finding, GrammarWarning, LoadError, MismatchError, VocabularyError:
    _class.__module__ = __name__
Call.__module__ = Reply.__module__ = ReplyError.__module__ = Tools.__module__ = __name__
