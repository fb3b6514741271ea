"""Matchers and the arrays that they write to."""

import copy
import ctypes
import pickle
from typing import Any

import numpy as np
import pytest

import maskwright as mw

A, B, AB, END = 0, 1, 2, 33
VOCABULARY = mw.Vocabulary([b"a", b"b", b"ab"], eos=END, size=40)
FIRST_MASK = [1 << A | 1 << AB, 0]


def start(pattern: str = "ab+") -> mw.Matcher:
    return mw.Matcher(mw.Grammar.regex(pattern), VOCABULARY)


def read_only(array: Any) -> Any:
    array.flags.writeable = False
    return array


def test_only_the_named_row_is_written() -> None:
    bitmask = mw.allocate_bitmask(3, VOCABULARY)
    start().fill_bitmask(bitmask, 1)
    assert bitmask.tolist() == [[-1, -1], FIRST_MASK, [-1, -1]]


def test_views_and_other_buffers_are_written_in_place() -> None:
    wide = np.full((4, 5), 7, dtype=np.int32)
    start().fill_bitmask(wide[::-2, 1:3], 1)
    assert wide.tolist() == [[7] * 5, [7, *FIRST_MASK, 7, 7], [7] * 5, [7] * 5]
    rows = (ctypes.c_int32 * 2 * 2)()
    start().fill_bitmask(rows, 1)
    assert list(rows[1]) == FIRST_MASK


@pytest.mark.parametrize(
    ("bitmask", "row", "error", "words"),
    [
        (np.zeros((1, 2), np.float32), 0, TypeError, "int32"),
        (np.zeros((1, 2), np.int64), 0, TypeError, "int32"),
        (np.zeros((1, 2), np.dtype(np.int32).newbyteorder()), 0, TypeError, "int32"),
        (bytearray(8), 0, TypeError, "int32"),
        ([[0, 0]], 0, TypeError, "not list"),
        (np.zeros(2, np.int32), 0, ValueError, "2 dimensions"),
        (np.zeros((1, 1), np.int32), 0, ValueError, "needs 2"),
        (np.zeros((1, 3), np.int32), 0, ValueError, "needs 2"),
        (np.zeros((1, 0), np.int32), 0, ValueError, "needs 2"),
        (np.zeros((2, 2), np.int32, order="F"), 0, ValueError, "contiguous"),
        (np.zeros(9, np.uint8)[1:].view(np.int32).reshape(1, 2), 0, ValueError, "aligned"),
        (read_only(np.zeros((1, 2), np.int32)), 0, ValueError, "read-only"),
        (np.zeros((1, 2), np.int32), 1, IndexError, "no row 1"),
        (np.zeros((1, 2), np.int32), -1, IndexError, "no row -1"),
    ],
)
def test_a_wrong_bitmask_is_an_error_and_stays_untouched(
    bitmask: Any, row: int, error: type[Exception], words: str
) -> None:
    with pytest.raises(error, match=words):
        start().fill_bitmask(bitmask, row)
    with pytest.raises(error, match=words):
        mw.fill_bitmasks([start()], bitmask, [row])
    assert not np.any(bitmask)


def test_a_refused_token_changes_nothing() -> None:
    matcher = start()
    assert not any(matcher.accept_token(token) for token in (B, END, 39, 40, -1, 1 << 40))
    assert matcher.accept_token(np.int64(AB))
    assert (matcher.tokens, matcher.is_complete(), matcher.is_finished()) == ([AB], True, False)


def test_rollback_fork_and_reset() -> None:
    matcher = start()
    assert matcher.accept_token(AB)
    forks = [matcher.fork(), copy.copy(matcher), copy.deepcopy(matcher)]
    assert matcher.accept_token(END)
    assert (matcher.is_finished(), matcher.allows_token(B)) == (True, False)
    assert all(fork.accept_token(B) and fork.tokens == [AB, B] for fork in forks)
    with pytest.raises(ValueError, match="only 2"):
        matcher.rollback(3)
    matcher.rollback(1)
    assert matcher.allows_token(B)
    matcher.reset()
    assert matcher.forced_tokens() == [AB]


def test_drafts() -> None:
    matcher, bitmask = start(), mw.allocate_bitmask(4, VOCABULARY)
    assert matcher.validate_tokens(np.array([A, B, END, -1])) == 3
    assert matcher.fill_draft_bitmasks([AB, A], bitmask, 1) == 1
    assert bitmask.tolist() == [[-1, -1], FIRST_MASK, [1 << B, 1 << END - 32], [0, 0]]
    with pytest.raises(IndexError):
        matcher.fill_draft_bitmasks([AB, A], bitmask, 2)


def test_max_tokens_closes_the_text() -> None:
    matcher = mw.Matcher(mw.Grammar.regex("a+b"), VOCABULARY, max_tokens=2)
    bitmask = mw.allocate_bitmask(1, VOCABULARY)
    assert matcher.accept_token(A)
    matcher.fill_bitmask(bitmask)
    assert (bitmask[0, 0], matcher.was_steered()) == (1 << B | 1 << AB, True)
    with pytest.raises(ValueError, match="max_tokens"):
        mw.Matcher(mw.Grammar.regex("aab"), VOCABULARY, max_tokens=1)


def test_a_part_keeps_its_own_limit_through_a_pickle() -> None:
    grammar = mw.Grammar.sequence([mw.Grammar.limited(mw.Grammar.regex("a+"), max_tokens=2), "b"])
    matcher = mw.Matcher(pickle.loads(pickle.dumps(grammar)), VOCABULARY)
    assert matcher.validate_tokens([A, A, A]) == 2
    assert matcher.accept_token(A)
    assert matcher.accept_token(A)
    bitmask = mw.allocate_bitmask(1, VOCABULARY)
    matcher.fill_bitmask(bitmask)
    assert (bitmask[0, 0], matcher.steering()) == (1 << B, "shortened")


def test_setting_a_limit_up_stops_as_a_compile_does() -> None:
    with pytest.raises(mw.CompileError, match="`work`") as refusal:
        mw.Matcher(mw.Grammar.regex("a+b"), VOCABULARY, max_tokens=2, limits=mw.Limits(work=1))
    assert refusal.value.kind == "limit"


@pytest.mark.parametrize("workers", [None, mw.Workers(mw.Limits(threads=3))])
def test_a_batch(workers: mw.Workers | None) -> None:
    matchers = [pattern and start(pattern) for pattern in ["ab+", None, "b"] * 10]
    bitmask = np.zeros((31, 2), np.int32)
    mw.fill_bitmasks(matchers, bitmask, range(30, 0, -1), workers=workers)
    assert bitmask.tolist() == [[0, 0], *[[1 << B, 0], [-1, -1], FIRST_MASK] * 10]
    with pytest.raises(ValueError, match="listed twice"):
        mw.fill_bitmasks([start()] * 2, bitmask, workers=workers)
    with pytest.raises(ValueError, match="named twice"):
        mw.fill_bitmasks([start(), start()], bitmask, [1, 1], workers=workers)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_applying_to_numpy(dtype: Any) -> None:
    random = np.random.default_rng(0)
    bitmask = random.integers(-(2**31), 2**31, (3, 3), dtype=np.int32)
    allowed = np.unpackbits(bitmask.view(np.uint8), axis=1, bitorder="little")[:, :70] == 1
    logits = random.normal(size=(3, 70)).astype(dtype)
    expected = np.where(allowed, logits, -np.inf)
    mw.apply_bitmask(logits, bitmask, rows=[2])
    mw.apply_bitmask(logits[0], bitmask)
    assert [np.array_equal(*pair) for pair in zip(logits, expected, strict=True)] == [True, False, True]
    mw.apply_bitmask(logits, bitmask)
    assert np.array_equal(logits, expected)


def test_logits_that_do_not_fit_are_an_error() -> None:
    bitmask = mw.allocate_bitmask(1, 40)
    with pytest.raises(TypeError, match="float64"):
        mw.apply_bitmask(np.zeros((1, 40)), bitmask)
    with pytest.raises(ValueError, match="does not fit"):
        mw.apply_bitmask(np.zeros((1, 65), np.float32), bitmask)
    with pytest.raises(ValueError, match="2 rows"):
        mw.apply_bitmask(np.zeros((2, 40), np.float32), bitmask)
    logits = np.zeros((1, 40), np.float32)
    with pytest.raises(ValueError, match="share memory"):
        mw.apply_bitmask(logits, logits[:, :2].view(np.int32))


def test_vocabularies_pickle_and_refuse_bad_ids() -> None:
    copied = pickle.loads(pickle.dumps(VOCABULARY))
    assert (len(copied), copied.eos, copied.encode("abb"), copied.decode([AB, END])) == (40, [END], [AB, B], b"ab")
    with pytest.raises(mw.VocabularyError, match="token 3"):
        mw.Vocabulary([b"a"], eos=[3])
    with pytest.raises(mw.VocabularyError, match="'c'"):
        start("c")
