"""Vocabularies from the tokenizer objects of transformers, vLLM, SGLang, mistral-common, tiktoken and sentencepiece."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from maskwright import Vocabulary, VocabularyError

# Where wrappers keep the tokenizer that does the work.
_INNER = ("backend_tokenizer", "instruct_tokenizer", "tokenizer", "_tokenizer", "model", "_model", "encoding")

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_UNPRINTABLE = [byte for byte in range(256) if byte not in _PRINTABLE]
_BYTE_LEVEL = {chr(byte): byte for byte in _PRINTABLE} | {chr(256 + n): byte for n, byte in enumerate(_UNPRINTABLE)}


@dataclass
class _Tokens:
    bytes_by_id: dict[int, bytes] = field(default_factory=dict)
    special: set[int] = field(default_factory=set)
    drops_leading_space: bool = False


def vocabulary_of(tokenizer: Any, *, eos: int | Iterable[int] | None = None, size: int | None = None) -> Vocabulary:
    """The vocabulary of a tokenizer. Make it once, since it remembers masks.

    `eos` defaults to the tokenizer's end token; pass `model.generation_config.eos_token_id` where that names others.
    """
    layers = list(_layers(tokenizer))
    eos = _own_end(layers) if eos is None else eos
    if fast := _having(layers, "to_str"):
        return Vocabulary.from_tokenizer_json(fast.to_str(), eos, size=size)

    if tekken := _having(layers, "id_to_byte_piece"):
        tokens = _read_tekken(tekken)
    elif encoding := _having(layers, "decode_single_token_bytes"):
        tokens = _read_tiktoken(encoding)
    elif model := _having(layers, "IsByte"):
        tokens = _read_sentencepiece(model)
    elif hasattr(tokenizer, "convert_tokens_to_string"):
        tokens = _probe(tokenizer)
    else:
        raise VocabularyError(
            f"a {type(tokenizer).__name__} is no known tokenizer; give `Vocabulary` its tokens' bytes"
        )

    added = getattr(tokenizer, "added_tokens_decoder", None)
    added = added if isinstance(added, dict) else {}
    for token, description in added.items():
        is_special = getattr(description, "special", True)
        if is_special or token not in tokens.bytes_by_id:
            tokens.bytes_by_id[token] = str(description).encode()
        (tokens.special.add if is_special else tokens.special.discard)(token)
    listed = [tokens.bytes_by_id.get(token, b"") for token in range(max(tokens.bytes_by_id, default=-1) + 1)]
    return Vocabulary(
        listed, eos, special=tokens.special, added=added, drops_leading_space=tokens.drops_leading_space, size=size
    )


def _layers(tokenizer: Any, depth: int = 4) -> Iterator[Any]:
    yield tokenizer
    for name in _INNER if depth else ():
        if (inner := getattr(tokenizer, name, None)) is not None:
            yield from _layers(inner, depth - 1)


def _having(layers: list[Any], method: str) -> Any:
    return next((layer for layer in layers if hasattr(layer, method)), None)


def _own_end(layers: list[Any]) -> int:
    for layer in layers:
        for name in "eos_token_id", "eos_id":
            end = getattr(layer, name, None)
            end = end() if callable(end) else end
            if isinstance(end, int) and end >= 0:
                return end
    raise ValueError("the tokenizer has no end token; name one with `eos`")


def _read_tekken(tekken: Any) -> _Tokens:
    special = range(tekken.num_special_tokens)
    texts = {token: tekken.id_to_piece(token).encode() for token in special}
    pieces = {token: tekken.id_to_byte_piece(token) for token in range(len(special), tekken.n_words)}
    return _Tokens(texts | pieces, set(special))


def _read_tiktoken(encoding: Any) -> _Tokens:
    special = {encoding.encode_single_token(text): text.encode() for text in encoding.special_tokens_set}
    pieces = {encoding.encode_single_token(piece): piece for piece in encoding.token_byte_values()}
    return _Tokens(pieces | special, set(special))


def _read_sentencepiece(model: Any) -> _Tokens:
    tokens = _Tokens()
    for token in range(model.get_piece_size()):
        piece = model.id_to_piece(token)
        if model.IsControl(token) or model.IsUnknown(token):
            tokens.special.add(token)
            tokens.bytes_by_id[token] = piece.encode()
        elif model.IsByte(token):
            # The decoder would keep this space at the start of an output, and `▁` spells it as well.
            tokens.bytes_by_id[token] = bytes.fromhex(piece[3:5]).strip(b" ")
        elif not model.IsUnused(token):
            tokens.bytes_by_id[token] = piece.replace("▁", " ").encode()
    word = next((token for token, text in tokens.bytes_by_id.items() if re.fullmatch(rb" \w+", text)), None)
    tokens.drops_leading_space = word is not None and not model.decode([word]).startswith(" ")
    return tokens


def _probe(tokenizer: Any) -> _Tokens:
    """Asks a tokenizer written in Python what each token adds between two letters."""
    ids, join = tokenizer.get_vocab(), tokenizer.convert_tokens_to_string
    letter = next((name for name in ("a", b"a") if name in ids), None)
    if letter is None or join([letter, letter]) != "aa":
        raise VocabularyError(f"a {type(tokenizer).__name__} does not give each token bytes of its own")
    tokens = _Tokens(special=set(tokenizer.all_special_ids))
    is_byte_level = "Ġ" in ids and join([letter, "Ġ", letter]) == "a a"
    for name, token in ids.items():
        text = f"a{name}a" if token in tokens.special else join([letter, name, letter])
        if text[:1] + text[1:][-1:] != "aa":
            raise VocabularyError(f"the token {name!r} changes the text around it, so it has no bytes of its own")
        # A part of a character is dropped or replaced, so only its name tells its bytes.
        is_partial = isinstance(name, bytes) or text == "aa" or "\ufffd" in text
        tokens.bytes_by_id[token] = _partial_bytes(name, is_byte_level) if is_partial else text[1:-1].encode()
    word = next((name for name, token in ids.items() if re.fullmatch(rb" \w*", tokens.bytes_by_id[token])), None)
    tokens.drops_leading_space = word is not None and not join([word, letter]).startswith(" ")
    return tokens


def _partial_bytes(name: str | bytes, is_byte_level: bool) -> bytes:
    """No bytes for a name that says nothing: that token is then never allowed."""
    if isinstance(name, bytes):
        return name
    if is_byte_level and all(character in _BYTE_LEVEL for character in name):
        return bytes(_BYTE_LEVEL[character] for character in name)
    if re.fullmatch("<0x[0-9A-Fa-f]{2}>", name):
        return bytes.fromhex(name[3:5])
    return name.encode("latin-1") if re.fullmatch("[\x80-\xff]", name) else b""
