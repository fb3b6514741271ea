"""`vocabulary_of` on the tokenizers that have no `tokenizer.json`, each beside its own decoding."""

import json
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

import pytest
import tiktoken
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from transformers import AutoTokenizer, ByT5Tokenizer, MistralCommonBackend, PreTrainedTokenizer

import maskwright as mw
from maskwright.transformers import vocabulary_of

TEXT = 'Le café: {"a": ["日本語", "🦙"]}\n  end'


def check(vocabulary: mw.Vocabulary, tokens: list[int], decode: Callable[[list[int]], str]) -> None:
    assert vocabulary.decode(tokens).decode() == decode(tokens) == TEXT
    matcher = mw.Matcher(mw.Grammar.choice([TEXT]), vocabulary)
    assert matcher.validate_tokens([*tokens, vocabulary.eos[0]]) == len(tokens) + 1


@pytest.mark.parametrize("name", ["tekken_240911.json", "mistral_instruct_tokenizer_240323.model.v3"])
def test_mistrals_own(name: str) -> None:
    tokenizer = MistralCommonBackend(str(files("mistral_common") / "data" / name))
    assert isinstance(tokenizer.tokenizer, MistralTokenizer)
    vocabulary = vocabulary_of(tokenizer)
    decode = partial(tokenizer.decode, skip_special_tokens=True)
    check(vocabulary, tokenizer.encode(TEXT, add_special_tokens=False), decode)
    calls = tokenizer.convert_tokens_to_ids("[TOOL_CALLS]")
    assert mw.Matcher(mw.Grammar.marker("[TOOL_CALLS]"), vocabulary).accept_token(calls)
    assert not mw.Matcher(mw.Grammar.regex(".*"), vocabulary).accept_token(calls)


def test_one_around_tiktoken() -> None:
    class Wrapper:
        ranks = {bytes([byte]): byte for byte in range(256)} | {b"en": 256}
        model = tiktoken.Encoding("tiny", pat_str=r"\S+|\s", mergeable_ranks=ranks, special_tokens={"<end>": 300})
        eos_token_id = 300

    check(vocabulary_of(Wrapper()), Wrapper.model.encode(TEXT), Wrapper.model.decode)


def test_one_written_in_python() -> None:
    tokenizer = ByT5Tokenizer()
    check(vocabulary_of(tokenizer), tokenizer.encode(TEXT, add_special_tokens=False), tokenizer.decode)


def test_one_that_joins_words_with_spaces_is_refused() -> None:
    class Words(PreTrainedTokenizer):
        def get_vocab(self) -> dict[str, int]:
            return {"a": 0, "b": 1}

    with pytest.raises(mw.VocabularyError, match="bytes of its own"):
        vocabulary_of(Words(), eos=1)


def test_version_two_of_the_file() -> None:
    """tokenizers 1.0 writes these fields, and cannot be installed beside transformers."""
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    file: dict[str, Any] = json.loads(tokenizer.backend_tokenizer.to_str())
    words = {"Regex": {"pattern": r" ?\p{L}+| ?[^\s\p{L}]+|\s+(?!\S)|\s+", "syntax": "fancy_regex"}}
    file |= {"version": "2.0", "role_to_token": None, "piece_normalizer": None}
    file["pre_tokenizer"] = {"type": "Split", "pattern": words}
    file["model"]["byte_level"] = True
    vocabulary = mw.Vocabulary.from_tokenizer_json(json.dumps(file), tokenizer.eos_token_id)
    assert vocabulary.encode(TEXT) == tokenizer.encode(TEXT)
