from textwrap import dedent, indent

import pytest

from gatekeeper.bundle.task import Task
from gatekeeper.drafters.blocks.extract import extract
from gatekeeper.drafters.builtin import Blocks
from gatekeeper.drafters.pick_block import read_plan
from gatekeeper.patch.step import subject
from tests.support.orders import SOURCE

ORDERS = Task("orders.py", SOURCE.encode())
PADDING = "log()\n" * 60
LABELS = """\
labels = []
for row in rows:
    if row.label:
        labels.append(row.label)
    elif row.title:
        labels.append(row.title)
    else:
        labels.append("none")
"""


def blocks(task):
    return list(Blocks().left(task))


def function(block, after="show(labels)", header="def main(rows):", margin="    "):
    """A long function, with the block as a paragraph of its own."""
    return f"{header}\n" + indent(f"log()\n\n{block}\n{after}\n{PADDING}", margin)


def drafts(source):
    return [change for _, change in Blocks().named_extracts(Task("m.py", source.encode()))]


def names(source):
    return [subject(change).split()[1] for change in drafts(source)]


def test_a_paragraph_takes_its_comments_name_unless_it_does_two_things():
    assert names(SOURCE) == ["_parse_rows", "_calculate_shipping"]  # "Print the lines" also sums them up


CHAIN = (
    "if rows == 1:\n    X = 'a'\nelif rows == 2:\n    X = 'b'\nelif rows:\n    X = 'c'\nelse:\n    X = 'd'\n"
)
GUARDS = "".join(f"if rows == {number}:\n    raise ValueError(rows)\n" for number in range(4))
PARSER = "p = ArgumentParser()\n" + "p.add_argument('-a')\n" * 8


@pytest.mark.parametrize(
    ("block", "after", "expected"),
    [
        (LABELS, "show(labels)", ["_collect_labels"]),
        ("# Now gather all the labels, in order\n" + LABELS, "show(labels)", ["_gather_labels"]),
        ("# Sort the widgets\n" + LABELS, "show(labels)", ["_collect_labels"]),
        (CHAIN.replace("X", "marker"), "show(marker=marker)", ["_choose_marker"]),
        (GUARDS + "save(rows)\n", "", []),
        ("mode = rows.mode\n" + GUARDS.replace("rows", "mode"), "", ["_validate_mode"]),
        (PARSER, "p.parse_args()", ["_build_parser"]),
        (PARSER, "log()\np.add_argument('-b')", []),
        (CHAIN.replace("X", "result"), "show(result=result)", []),
        (CHAIN.replace("X", "mrkr"), "show(mrkr)", []),
        (LABELS + "        save(row)\n", "show(labels)", []),
        (LABELS + "    rows.seen = True\n", "show(labels)", []),
        ("# TODO: use a set\n" + LABELS, "show(labels)", []),
    ],
)
def test_a_block_is_offered_only_with_a_name_that_is_true_of_all_of_it(block, after, expected):
    assert names('"""Shows labels."""\n' + function(block, after)) == expected


def test_a_short_function_is_split_only_when_it_is_named():
    source = ('"""Shows labels."""\n' + function(LABELS).replace("    log()\n", "", 55)).encode()
    assert not list(Blocks().named_extracts(Task("m.py", source)))
    assert list(Blocks().named_extracts(Task("m.py", source, function="main")))


@pytest.mark.parametrize("tied", ["yield row", "del row", "print(locals())", "return row", "await row"])
def test_what_is_tied_to_its_function_stays_there(tied):
    source = function(f"# Collect the labels\n{LABELS}        {tied}\n", header="async def main(rows):")
    assert drafts(source) == []


def test_a_value_that_the_next_round_of_a_loop_reads_is_handed_back():
    step = "if row:\n" + "    print(row, previous)\n" * 5 + "previous = row\n"
    source = function("for row in rows:\n" + indent(step, "    "), "", "def main(rows, previous):")
    [block] = [each for each in blocks(Task("m.py", source.encode())) if each.first == 5]
    assert (block.inputs, block.outputs) == (("previous", "row"), ("previous",))


def test_functions_and_methods_each_keep_their_own_spelling():
    others = "def read_rows(): pass\nclass A:\n    def oneRow(self): pass\n    def twoRows(self): pass\n"
    assert names(others + function(LABELS)) == ["_collect_labels"]
    method = indent(function(LABELS, header="def main(self, rows):") + "def last(self): pass\n", "    ")
    [change] = drafts(others + method)
    assert b"def _collectLabels(" in change.new
    assert b"return labels\n\n    def last" in change.new


def test_the_new_function_looks_like_its_neighbours():
    block = "# now gather the labels\n" + LABELS.replace("    ", "  ").replace("= []", "= []  # in order")
    top = '# The entry point.\n@traced\ndef ShowAll(rows):\n  """Show them."""'
    [change] = drafts(function(block, header=top, margin="  "))
    new = change.new.decode()
    assert new.startswith('def _GatherLabels(rows):\n  """Gather the labels."""\n  labels = []  # in order\n')
    assert f"  return labels\n\n\n{top}\n  log()\n\n  labels = _GatherLabels(rows)\n\n  show(labels)" in new


@pytest.mark.parametrize(
    ("source", "head"),
    [
        ("rows", "@staticmethod\ndef _gather_labels(rows: Rows) -> list[str]:\n"),
        ("self.rows", "def _gather_labels(self) -> list[str]:\n"),
    ],
)
def test_a_method_gets_a_typed_method_below_it(source, head):
    block = "# Gather the labels\n" + LABELS.replace("in rows", f"in {source}")
    untyped = "class Table:\n" + indent(function(block, header="def show(self, rows: Rows) -> None:"), "    ")
    assert drafts(untyped) == []
    [change] = drafts(untyped.replace("labels = []", "labels: list[str] = []"))
    assert "        log()\n\n" + indent(head, "    ") + "        labels: list[str]" in change.new.decode()
    assert b"labels = self._gather_labels(" in change.new


def test_strings_encoding_and_line_ends_survive(capsys):
    source = dedent("""\
        # coding: latin-1
        def f(name):
            if name:
                print('é' or 0, f'{name!r:>9} é'
                      f'{name}')
                print('''a
                  b''')
                print(1)
                print(2)
        """)
    source += "    print(3)\n" * 5 + "f('x')"
    task = Task("m.py", source.replace("\n", "\r\n").encode("latin-1"), function="f")
    new = extract(task, next(each for each in blocks(task) if each.first == 4), "_greet").new
    exec(task.source, {})
    before = capsys.readouterr().out
    exec(new, {})
    assert capsys.readouterr().out == before
    assert new.startswith(b"# coding: latin-1\r\ndef _greet(name):\r\n")
    assert new.count(b"\n") == new.count(b"\r\n")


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
