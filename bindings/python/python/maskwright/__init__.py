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
from maskwright._errors import CompileError, GrammarWarning, LoadError, VocabularyError
from maskwright._native import (
    Cancellation,
    Grammar,
    Limits,
    Matcher,
    Vocabulary,
    Workers,
    __version__,
    fill_bitmasks,
)

__all__ = [
    "Cancellation",
    "CompileError",
    "Grammar",
    "GrammarWarning",
    "Limits",
    "LoadError",
    "Matcher",
    "Vocabulary",
    "VocabularyError",
    "Workers",
    "__version__",
    "allocate_bitmask",
    "apply_bitmask",
    "fill_bitmasks",
]
