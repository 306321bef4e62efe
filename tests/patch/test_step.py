import pytest

from gatekeeper.core import limits
from gatekeeper.core.change import FileChange
from gatekeeper.core.results import FunctionSize
from gatekeeper.patch.step import longest_function, not_one_step, subject

SUM = "    total = 0\n    for x in xs:\n        total += x\n"
OLD = f"def report(xs):\n    print('sum')\n{SUM}    print(total)\n"
EXTRACTED = OLD.replace(SUM, "    total = add_up(xs)\n") + f"def add_up(xs):\n{SUM}    return total\n"


def change(new):
    return FileChange("m.py", OLD.encode(), new.encode())


@pytest.mark.parametrize(
    ("new", "named"),
    [
        (EXTRACTED, "Extract add_up from report"),
        (OLD.replace("total", "running"), "Rename total to running in report"),
        (OLD.replace("report", "print_sum"), "Rename report to print_sum in m.py"),
        (OLD.replace(SUM, "    total = sum(xs)\n"), "Refactor report in m.py"),
    ],
)
def test_a_step_and_its_subject(new, named):
    assert (not_one_step(change(new), "report"), subject(change(new))) == (None, named)


@pytest.mark.parametrize(
    ("new", "reason", "said"),
    [
        (EXTRACTED + "def other(): pass\n", "not-one-step", "add_up and other"),
        (OLD + "pass\n" * (limits.STEP_LINES + 1), "not-one-step", "201 lines"),
        (EXTRACTED.replace("add_up", "_helper2"), "no-progress", "says nothing"),
        (OLD.replace("total", "tmp"), "no-progress", "says nothing"),
        ("# Sums.\n" + OLD, "no-progress", "comments"),
        (OLD + f"def add_up(xs):\n{SUM}", "no-progress", "no function calls"),
        (
            OLD.replace("print('sum')", "title()") + "def title():\n    print('sum')\n",
            "no-progress",
            "one line",
        ),
        (OLD.replace("report", "show") + "def report(xs):\n    show(xs)\n", "no-progress", "leaves report"),
    ],
)
def test_what_is_no_step(new, reason, said):
    refusal = not_one_step(change(new))
    assert (refusal.reason, said in refusal.message) == (reason, True)


def test_the_longest_function():
    assert longest_function("m.py", OLD.encode()) == FunctionSize("report", lines=6, complexity=2)
    assert longest_function("m.sh", b"echo") is None
