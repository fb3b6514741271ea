"""Real vocabularies, each beside its own tokenizer. Those from Hugging Face are downloaded on the first run."""

import json
import random
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import jsonschema
import numpy as np
import pytest
import sentencepiece
import tokenizers
from huggingface_hub import hf_hub_download
from llama_models.llama3.tokenizer import Tokenizer as Llama3Tokenizer

import maskwright as mw

SMOLLM, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"
T5, XLM = "google-t5/t5-small", "FacebookAI/xlm-roberta-base"
ENDS = {SMOLLM: 2, GPT2: 50256, T5: 1, XLM: 2}

SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string", "maxLength": 12},
        "tags": {"type": "array", "items": {"enum": ["épée", "refund", "replacement"]}},
        "level": {"type": "integer", "minimum": 1, "maximum": 1200},
    },
    "required": ["title", "tags", "level"],
    "additionalProperties": False,
}


class Real(NamedTuple):
    vocabulary: mw.Vocabulary
    encode: Callable[[str], list[int]]
    """The tokenizer's own split of a text that begins with a space."""


def from_hub(name: str) -> Real:
    path = hf_hub_download(name, "tokenizer.json")
    tokenizer = tokenizers.Tokenizer.from_file(path)
    vocabulary = mw.Vocabulary.from_tokenizer_file(path, eos=ENDS[name])
    return Real(vocabulary, lambda text: tokenizer.encode(text, add_special_tokens=False).ids)


def llama3() -> Real:
    tokenizer = Llama3Tokenizer.get_instance()
    path = str(files("llama_models") / "llama3/tokenizer.model")
    vocabulary = mw.Vocabulary.from_tiktoken_file(path, eos=tokenizer.eot_id, special_tokens=tokenizer.special_tokens)
    return Real(vocabulary, tokenizer.model.encode_ordinary)


def mistral() -> Real:
    """SentencePiece with byte fallback, written as the `tokenizer.json` that Hugging Face makes of such a model."""
    model = sentencepiece.SentencePieceProcessor(str(files("mistral_common") / "data/tokenizer.model.v1"))
    ids = {model.id_to_piece(token): token for token in range(model.vocab_size())}
    by_score = sorted(ids, key=lambda piece: -model.get_score(ids[piece]))
    cuts = ((piece[:cut], piece[cut:]) for piece in by_score for cut in range(1, len(piece)))
    merges = [(left, right) for left, right in cuts if left in ids and right in ids]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ids, merges, unk_token="<unk>", byte_fallback=True))
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    steps = tokenizers.decoders
    tokenizer.decoder = steps.Sequence(
        [steps.Replace("▁", " "), steps.ByteFallback(), steps.Fuse(), steps.Strip(left=1)]
    )
    return Real(mw.Vocabulary.from_tokenizer_json(tokenizer.to_str(), eos=2), lambda text: model.encode(text[1:]))


@cache
def load(name: str) -> Real:
    return {"llama3": llama3, "mistral": mistral}[name]() if name in ("llama3", "mistral") else from_hub(name)


def allowed(matcher: mw.Matcher) -> list[int]:
    bitmask = mw.allocate_bitmask(1, matcher.vocabulary)
    matcher.fill_bitmask(bitmask, 0)
    return list(np.flatnonzero(np.unpackbits(bitmask.view(np.uint8), bitorder="little")).tolist())


SPELL_JSON = [SMOLLM, GPT2, XLM, "llama3", "mistral"]


@pytest.mark.parametrize(
    ("name", "size"),
    [(SMOLLM, 49152), (GPT2, 50257), (T5, 32100), (XLM, 250002), ("llama3", 128256), ("mistral", 32000)],
)
def test_forced_text_is_split_as_the_tokenizer_splits_it(name: str, size: int) -> None:
    vocabulary, encode = load(name)
    text = ' The "title": it\'s a café, 1200 years old (unbelievably).'
    if name != T5:
        text += ' {"tags": ["日本語", "😀"], "snake_case": -0.5}'
    assert vocabulary.size == size
    assert mw.Matcher(mw.Grammar.choice([text]), vocabulary.continuing()).forced_tokens() == encode(text)
    assert vocabulary.continuing().decode(encode(text)) == text.encode()
    if name in (T5, XLM, "mistral"):
        assert mw.Matcher(mw.Grammar.choice([text[1:]]), vocabulary).forced_tokens() == encode(text)
        assert vocabulary.decode(encode(text)) == text[1:].encode()


@pytest.mark.parametrize("name", ENDS)
def test_every_token_decodes_as_its_tokenizer_decodes_it(name: str) -> None:
    vocabulary, tokenizer = (
        load(name).vocabulary,
        tokenizers.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")),
    )
    outputs = [[token, token] for token in range(vocabulary.size) if not vocabulary.is_special(token)]
    ours = [vocabulary.decode(tokens).decode(errors="replace") for tokens in outputs]
    assert ours == tokenizer.decode_batch(outputs)


@pytest.mark.parametrize("name", [SMOLLM, GPT2, "llama3", "mistral"])
def test_whitespace_and_rare_characters_are_split_alike(name: str) -> None:
    vocabulary, encode = load(name)
    text = ' {\n  "a":\t[\r\n    "ꙮ𝄞",   x\n\n]}'
    assert vocabulary.encode(text) == encode(text)
    marked = vocabulary.encode(vocabulary.token(vocabulary.eos[0]))
    assert not any(vocabulary.is_special(token) for token in marked)


@pytest.mark.parametrize("name", [SMOLLM, "llama3", "mistral"])
def test_forced_text_holds_back_what_could_merge(name: str) -> None:
    vocabulary, _ = load(name)
    matcher = mw.Matcher(mw.Grammar.choice(["We offer a refund", "We offer a replacement"]), vocabulary)
    assert vocabulary.decode(matcher.forced_tokens()) == b"We offer a"


@pytest.mark.parametrize("name", SPELL_JSON)
def test_the_mask_is_the_tokens_that_would_be_accepted(name: str) -> None:
    vocabulary, _ = load(name)
    matcher = mw.Matcher(mw.Grammar.json_schema(SCHEMA), vocabulary)
    for piece in ['{"title":', ' "Fire swo', 'rd", "tags": ["', 'épée"], "level": 12', "}"]:
        assert all(matcher.accept_token(token) for token in vocabulary.encode(piece))
        assert allowed(matcher) == [token for token in range(vocabulary.size) if matcher.allows_token(token)]
    assert matcher.is_complete()


@pytest.mark.parametrize("name", SPELL_JSON)
def test_random_walks_end_in_valid_json(name: str) -> None:
    vocabulary, _ = load(name)
    grammar, chance = mw.Grammar.json_schema(SCHEMA), random.Random(0)
    for _ in range(3):
        matcher = mw.Matcher(grammar, vocabulary, max_tokens=60)
        while not matcher.is_finished():
            assert matcher.accept_token(chance.choice(allowed(matcher)))
        jsonschema.validate(json.loads(vocabulary.decode(matcher.tokens)), SCHEMA)


@pytest.mark.parametrize(
    ("name", "grammar", "character"),
    [
        (T5, mw.Grammar.json_schema(SCHEMA), "'{'"),
        (XLM, mw.Grammar.choice(["a\nb"]), r"'\n'"),
        (SMOLLM, mw.Grammar.choice(["a\x04"]), r"'\u{4}'"),
    ],
)
def test_what_a_vocabulary_cannot_spell_is_refused(name: str, grammar: mw.Grammar, character: str) -> None:
    with pytest.raises(mw.VocabularyError) as caught:
        mw.Matcher(grammar, load(name).vocabulary)
    assert character in str(caught.value)
