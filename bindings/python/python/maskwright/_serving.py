"""What the plug-ins for vLLM and SGLang share: a model's constraints, a request's output, and checks of the host."""

import importlib.metadata
import inspect
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any, Literal

from maskwright import Grammar, GrammarCache, Matcher, Vocabulary
from maskwright._tokenizers import vocabulary_of

Kind = Literal["json", "regex", "choice", "grammar", "structural_tag"]

# Each further set of stop tokens takes an index of the vocabulary, with masks of its own.
_STOP_SETS = 4

# What begins a rule of GBNF, and can begin nothing in Lark.
_GBNF_RULE = re.compile(r"^[ \t]*[\w.-]+\s*::=", re.MULTILINE)


def check_host(package: str, oldest: tuple[int, int], hooks: Mapping[str, Sequence[str]]) -> None:
    """Raises unless the server is recent enough and has each of `hooks`, with those parameters."""
    version = importlib.metadata.version(package)
    problem = f"maskwright cannot run in {package} {version}"
    advice = f"it was tested with {package} {oldest[0]}.{oldest[1]}"
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        raise RuntimeError(f"{problem}, which is too old; {advice}")
    for name, parameters in hooks.items():
        try:
            hook = resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise RuntimeError(f"{problem}, which lacks {name}; {advice}") from error
        if parameters and list(inspect.signature(hook).parameters) != list(parameters):
            raise RuntimeError(f"{problem}, where {name} has other parameters than {list(parameters)}; {advice}")


class Constraints:
    """Compiles the constraints of one model's requests, on any thread. A refusal is a `ValueError`."""

    def __init__(self, tokenizer: Any, size: int, eos: Iterable[int], **schema_options: Any) -> None:
        # A server decodes the output behind its prompt, so the first token keeps its space.
        self._vocabulary = vocabulary_of(tokenizer, eos=sorted(eos) or None, size=size).continuing()
        self._with_eos = lru_cache(_STOP_SETS)(self._vocabulary.with_eos)
        self._schema_options = schema_options
        self._cache = GrammarCache()

    def compile(self, kind: Kind, source: str, **schema_options: Any) -> Grammar:
        options = self._schema_options | schema_options
        match kind:
            case "json":
                grammar = self._cache.json_schema(source, **options)
            case "regex":
                grammar = self._cache.regex(source)
            case "choice":
                grammar = self._cache.choice(json.loads(source))
            # Each notation is read as the servers' own engines read it.
            case "grammar" if _GBNF_RULE.search(source):
                grammar = self._cache.gbnf(f"{source}\n%xgrammar")
            case "grammar":
                grammar = self._cache.lark(source, dialect="llguidance", **options)
            case "structural_tag":
                grammar = self._cache.structural_tag(source, **options)
        if grammar.is_unsatisfiable():
            raise ValueError("no text satisfies the constraint")
        return grammar

    def start(
        self, grammar: Grammar, max_tokens: int | None = None, stop: Iterable[int] = (), thought_end: Sequence[int] = ()
    ) -> "Output":
        """A new output. The `stop` tokens end it too, so they are allowed only once it is complete."""
        further = frozenset(token for token in stop if 0 <= token < self._vocabulary.size) - set(self._vocabulary.eos)
        return Output(grammar, self._with_eos(further) if further else self._vocabulary, max_tokens, thought_end)


class Output:
    """One request's output: perhaps a free thought, which the tokens `thought_end` close, then the constrained answer.

    The plug-in follows the thought, and sets `spent` to the number of tokens so far before each mask and each token.
    """

    def __init__(
        self, grammar: Grammar, vocabulary: Vocabulary, max_tokens: int | None, thought_end: Sequence[int] = ()
    ) -> None:
        self._matcher = Matcher(grammar, vocabulary, max_tokens=max_tokens)
        self._max_tokens = max_tokens
        self.spent = self._counted = self._accepted = 0
        self._forced: dict[int, int] = {}
        if thought_end and max_tokens is not None:
            longest = _longest_thought(grammar, vocabulary, max(max_tokens - len(thought_end) + 1, 0))
            self._forced = dict(enumerate(thought_end, longest))

    @property
    def matcher(self) -> Matcher:
        """The matcher of the answer, whose limit is what the thought has left."""
        if self.spent != self._counted and not self._accepted and self._max_tokens is not None:
            self._counted = self.spent
            grammar, vocabulary = self._matcher.grammar, self._matcher.vocabulary
            try:
                self._matcher = Matcher(grammar, vocabulary, max_tokens=max(self._max_tokens - self.spent, 0))
            except ValueError:
                # The server knew no tokens that end a thought. It cuts the output off, and says `length`.
                self._matcher = Matcher(grammar, vocabulary)
        return self._matcher

    def end_thought(self, spent: int) -> int | None:
        """The token that must follow `spent` tokens of an open thought, if only the answer's reserve is left."""
        return self._forced.get(spent)

    def accept(self, tokens: Sequence[int]) -> bool:
        """Takes all of `tokens`, or none."""
        matcher = self.matcher
        for count, token in enumerate(tokens):
            if not matcher.accept_token(token):
                matcher.rollback(count)
                return False
        self._accepted += len(tokens)
        return True

    def rollback(self, count: int) -> None:
        self._matcher.rollback(count)
        self._accepted -= count

    def is_finished(self) -> bool:
        return self._matcher.is_finished()

    def was_shortened(self) -> bool:
        """Whether the limit had a part in this output. The client is then told `length`."""
        return any(place < self._counted for place in self._forced) or self._matcher.was_steered()


def _longest_thought(grammar: Grammar, vocabulary: Vocabulary, max_tokens: int) -> int:
    """How many tokens a limit gives to open text before `grammar`. Here the thought is all `a`, and `b` ends it."""
    matcher = Matcher(Grammar.sequence([Grammar.until("b"), grammar]), vocabulary, max_tokens=max_tokens)
    return matcher.validate_tokens(vocabulary.encode("a") * max_tokens)
