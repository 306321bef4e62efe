"""Where the search could not run, or could not see, nothing is accepted."""

import sys

import pytest

from tests.support.orders import SOURCE

CHAIN = "def code(x):\n    if x == 0:\n        return 0\n" + "".join(
    f"    elif x == {n}:\n        return {n * 7}\n" for n in range(1, 400)
)
SUM = "def text(x):\n    return (" + " +\n".join(["x"] * 700) + ")\n"
WORDS = """\
import random
WORDS = [a + b for a in "bcdfg" for b in "aeiou"]
def words(n):
    return [random.choice(WORDS) for _ in range(n)]
def title(text):
    return "%s:" % text
print(title("words"), " ".join(words(4)))
"""


@pytest.mark.parametrize("deep", [CHAIN, SUM], ids=["elif", "sum"])
def test_a_deep_tree_elsewhere_in_the_file_hides_no_counterexample(orders, deep):
    orders.write("orders.py", SOURCE.replace("def main(", deep + "def main(").encode())
    wrong = "elif total >= 2000 or total == 0:"
    verdict = orders.judge("orders.py", "elif total >= 2000:", wrong, "--allow-unproven")
    assert verdict["reason"] == "counterexample"
    assert orders.judge("orders.py", "Parse the rows", "Parse each row")["reason"] == "shown"


def test_an_instrumented_copy_that_does_not_compile_cannot_be_waived(project):
    # This interpreter compiles source text, but no syntax tree.
    project.write(
        "main.py",
        """\
        import sys
        def refuse_trees(event, args):
            if event == "compile" and not isinstance(args[0], (str, bytes)):
                raise RecursionError
        sys.addaudithook(refuse_trees)
        import lib
        """,
    )
    project.write("lib.py", "print(1 + 1)\n")
    project.record([{"name": "run", "argv": [sys.executable, "main.py"]}])
    verdict = project.judge("lib.py", "1 + 1", "2", "--allow-unproven")
    assert (verdict["exit_code"], verdict["reason"]) == (1, "not-instrumented")


def test_a_change_that_lands_only_inside_a_mask_is_not_tested(project):
    project.write("tool.py", WORDS)
    project.write("oracles/gatekeeper.toml", "[[volatile]]\npattern = '\\b[a-z]{2}\\b'\nreason = 'random'\n")
    project.record([{"name": "run", "argv": ["python", "tool.py"]}])
    wrong = project.judge("tool.py", "[random.choice(WORDS) for _ in range(n)]", "[random.choice(WORDS)] * n")
    assert wrong["verdict"] == "unproven"
    assert "masked" in [gap["reason"] for gap in wrong["evidence"]["files"][0]["gaps"]]
    assert "masks hide most of" in wrong["warnings"][0]
    assert project.judge("tool.py", '"%s:" % text', 'f"{text}:"')["reason"] == "tested"


def test_init_proposes_no_mask_that_hides_the_whole_output(project):
    unpinned = WORDS.replace("WORDS = ", "random.seed(open('/dev/urandom', 'rb').read(8))\nWORDS = ")
    project.write("tool.py", unpinned.replace('title("words"), ', ""))
    project.commit()
    ran = project.run("init", "--", "python", "tool.py")
    assert "was left out" in ran.out + ran.err
    assert "[[volatile]]" not in ran.out + ran.err


SHARES = """\
from decimal import ROUND_HALF_UP, Decimal
def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
def report(part, whole, price):
    share = "%.1f%%" % (part * 100 / whole)
    total = cents(price * part)
    each = cents(price / whole)
    return share, total, each
print(report(3, 4, Decimal("2.00")))
"""


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"%.1f%%" % (part * 100 / whole)', 'f"{part / whole:.1%}"', "unseen-edit"),
        ("total = cents(price * part)", "unit = cents(price)\n    total = unit * part", "unseen-edit"),
        ("each = cents(price / whole)", "exact = price / whole\n    each = round(exact, 2)", "unseen-edit"),
        ('"%.1f%%" % (part * 100 / whole)', 'f"{part * 100 / whole:.1f}%"', "tested"),
    ],
)
def test_arithmetic_that_rounds_in_another_way_is_not_left_to_the_inputs(sandboxed, old, new, reason):
    sandboxed.write("tool.py", SHARES)
    sandboxed.record([{"name": "run", "argv": ["python", "tool.py"]}])
    assert sandboxed.judge("tool.py", old, new)["reason"] == reason


def test_or_zero_does_not_stand_for_a_test_that_kept_none_apart(sandboxed):
    apart = "[e for e in events if e[0] is None] + sorted(e for e in events if e[0] is not None)"
    sandboxed.write("tool.py", f"events = [(5, 'c'), (None, 'a'), (0, 'b')]\nprint({apart})\n")
    sandboxed.record([{"name": "run", "argv": ["python", "tool.py"]}])
    verdict = sandboxed.judge("tool.py", apart, "sorted(events, key=lambda e: e[0] or 0)")
    assert "differs from `is None` on 0" in str(verdict["evidence"]["files"][0]["gaps"])
