"""Servers fork after they have set things up."""

import multiprocessing

import maskwright as mw


def test_workers_fill_a_batch_in_a_forked_child() -> None:
    vocabulary = mw.Vocabulary([b"a", b"b", b"<end>"], eos=[2])
    workers = [mw.Workers(mw.Limits(threads=3))]

    def fill() -> None:
        bitmask = mw.allocate_bitmask(64, vocabulary)
        matchers = [mw.Matcher(mw.Grammar.choice(["ba"]), vocabulary) for _ in range(64)]
        mw.fill_bitmasks(matchers, bitmask, workers=workers[0])
        assert bitmask.tolist() == [[0b010]] * 64

    def fill_and_free() -> None:
        fill()
        workers.clear()

    fill()
    for task in fill_and_free, workers.clear:
        child = multiprocessing.get_context("fork").Process(target=task, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0
    fill()
