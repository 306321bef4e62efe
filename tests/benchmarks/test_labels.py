"""The benchmark's figures rest on these: its right patches are right, and its witnesses see wrong ones."""

import random

import pytest

from benchmarks import changes
from benchmarks.edits import extracts, renames, rewrites
from benchmarks.edits.module import Module
from benchmarks.programs import Case, Program
from benchmarks.witnesses import reached, run_cases

SOURCE = """\
import sys


def report(words, limit):
    total = 0
    long = []
    for each in words:
        if len(each) > limit:
            long.append(each.upper())
    for word in words:
        size = len(word)
        total += size
        if size > 2:
            total -= limit
            print("{} of {}".format(size, total))
    sizes = [len(item) for item in long]
    return total, sorted(long, reverse=True)[:2] + [str(limit)], sizes


if __name__ == "__main__":
    if sys.argv[1:]:
        print(report(sys.argv[1:], 1))
"""
MODULE = Module("tool.py", SOURCE)


def behaviour(text, capsys):
    scope = {"__name__": "tool"}
    exec(text, scope)
    results = [scope["report"](words, limit) for words in ([], ["a", "bcd", "efgh"]) for limit in (0, 3)]
    return results, capsys.readouterr().out


def made(maker):
    edits = (maker(MODULE, MODULE.functions()[0], random.Random(seed)) for seed in range(40))
    return {edit.new for edit in edits if edit}


@pytest.mark.filterwarnings("ignore:Delete once deprecated")  # rope's own
@pytest.mark.parametrize("maker", [extracts.like_a_model, extracts.by_rope, renames.of_a_local])
def test_right_steps_keep_behaviour(maker, capsys):
    texts = made(maker)
    assert len(texts) > 3
    assert all(behaviour(text, capsys) == behaviour(SOURCE, capsys) for text in texts)


def test_rewrites_keep_behaviour(capsys):
    edits = [*rewrites.guard_clauses(MODULE), *rewrites.comprehensions(MODULE), *rewrites.f_strings(MODULE)]
    assert len({edit.how for edit in edits}) == 4
    assert all(behaviour(edit.new, capsys) == behaviour(SOURCE, capsys) for edit in edits)


def test_cases_stop_at_the_first_difference_and_tell_their_lines(tmp_path):
    (tmp_path / "tool.py").write_text(SOURCE)
    program = Program("tool", "1", "", (), ("-m", "tool"), ())
    cases = [Case("none"), Case("short", ("a",)), Case("long", ("abc",)), Case("more", ("abcd",))]
    before = run_cases(program, tmp_path, cases, {}, trace=True)
    wrong = SOURCE.replace("total -= limit", "total += limit")
    after = run_cases(program, tmp_path, cases, {"tool.py": wrong}, expected=[run.digest for run in before])
    assert [new.digest == old.digest for new, old in zip(after, before, strict=False)] == [True, True, False]

    removed, _ = changes.changed_lines(SOURCE, wrong)
    assert not changes.all_ran(SOURCE, removed, reached(before[:2])["tool.py"])
    assert changes.all_ran(SOURCE, removed, reached(before)["tool.py"])
