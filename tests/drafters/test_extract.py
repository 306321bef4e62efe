import pytest

from gatekeeper.bundle.task import Task
from gatekeeper.drafters.builtin import Blocks
from gatekeeper.drafters.extract import extract
from gatekeeper.drafters.naming import name_for
from gatekeeper.drafters.pick_block import read_plan
from tests.support.orders import SOURCE

ORDERS = Task("orders.py", SOURCE.encode())


def blocks(task, reached=None):
    return Blocks().left(task, reached)


def test_the_best_blocks_are_the_authors_paragraphs_and_take_their_names():
    lines = SOURCE.splitlines()
    best = []
    for block in blocks(ORDERS):
        best += [] if any(map(block.overlaps, best)) else [block]
    assert {name_for(block, lines) for block in best[:3]} == {
        "_parse_rows",
        "_print_lines",
        "_compute_shipping",
    }


def test_a_block_that_no_scenario_enters_is_not_offered():
    line = SOURCE.splitlines().index("    items = []") + 1
    assert {block.first for block in blocks(ORDERS, frozenset({line}))} == {line}


@pytest.mark.parametrize("tied", ["yield a", "break", "del a", "print(locals())", "return a"])
def test_what_is_tied_to_its_function_stays_there(tied):
    source = "def f(xs):\n" + "    print(xs)\n" * 4 + f"    for a in xs:\n        if a:\n            {tied}\n"
    source += "        print(a)\n        print(a)\n" + "    print(xs)\n" * 4
    found = blocks(Task("m.py", source.encode()))
    assert found
    assert all(
        not block.first <= 8 <= block.last or (tied == "break" and block.first <= 6) for block in found
    )


def test_strings_encoding_and_line_ends_survive_rope(capsys, tmp_path, monkeypatch):
    source = (
        "# coding: latin-1\ndef f(name):\n    print(1)\n    print(2)\n    if name:\n"
        "        print('é' or 0, f'{name!r:>9} é'\n              f'{name}')\n"
        "        print('''a\n          b''')\n    print(3)\nf('x')"
    )
    task = Task("m.py", source.replace("\n", "\r\n").encode("latin-1"))
    monkeypatch.chdir(tmp_path)
    new = extract(task, next(b for b in blocks(task) if (b.first, b.last) == (6, 9)), "_greet").new
    exec(task.source, {})
    before = capsys.readouterr().out
    exec(new, {})
    assert capsys.readouterr().out == before
    assert b"def _greet(name):\r\n" in new
    assert new.count(b"\n") == new.count(b"\r\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "reply",
    [
        "no",
        "{}",
        '{"block": 9, "name": "a_b"}',
        '{"block": 1, "name": "a b"}',
        '{"block": 1, "name": "main"}',
    ],
)
def test_a_plan_is_checked_whatever_the_schema_said(reply):
    assert read_plan(reply, ORDERS, blocks(ORDERS)[:2]).reason == "bad-plan"


def test_a_plan_may_not_take_a_name_that_is_in_use():
    reply, task = (
        '{"block": 1, "name": "parse_rows"}',
        Task("m.py", ORDERS.source + b"def parse_rows(): pass\n"),
    )
    assert read_plan(f"Hm {{}}.\n{reply}", ORDERS, blocks(ORDERS)[:1])[1] == "_parse_rows"
    assert "in use" in read_plan(reply, task, blocks(task)[:1]).message
