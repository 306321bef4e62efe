"""The project's Python need not be the one that runs Gatekeeper."""

import os
import sys

import pytest

from tests.support.orders import SOURCE
from tests.support.pythons import python

NEWEST = """\
import sys
type Row = dict[str, int]
_T = 1
def hidden[_T](x):
    return _T
def bounded[T: int](x: T) -> T:
    return x
def hinted():
    kind = int
    def parse(text: kind): ...
    other = str
    return parse.__annotations__
def label(n):
    return f"{"-" * 3}{'\\t'.join("ab")}", t"{n * 2} items".values
count = int(sys.argv[1])
try:
    print(label(count), 12 // count)
except ZeroDivisionError, OverflowError:
    print("none")
"""


def record(project, interpreter, source):
    project.write("tool.py", source)
    project.record([{"name": "run", "argv": [interpreter, "tool.py", "3"]}])


def test_syntax_of_the_newest_python_is_judged(project):
    record(project, python("3.14"), NEWEST)
    assert project.judge("tool.py", "import sys\n", "import sys  # argv\n")["reason"] == "shown"
    [evidence] = project.judge("tool.py", "{n * 2}", "{n + n}")["evidence"]["files"]
    assert evidence["faults_noticed"] == evidence["faults"] > 2
    assert project.judge("tool.py", "{n * 2}", "{n + 3}")["reason"] == "counterexample"
    broken = project.judge("tool.py", "count = int(", "count = int((")
    assert broken["reason"] == "does-not-compile"
    assert "line 15" in broken["message"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_T = 1\ndef hidden[_T](x):\n    return _T", "_U = 1\ndef hidden[_T](x):\n    return _U"),
        ("[T: int]", "[T: str]"),
        ("other = str", "kind = str"),
        ("dict[str, int]", "dict[str, str]"),
    ],
)
def test_what_only_a_newer_python_means_is_not_overlooked(project, old, new):
    record(project, python("3.14"), NEWEST)
    assert project.judge("tool.py", old, new)["verdict"] == "unproven"


def test_the_python_behind_a_wrapper_is_found(project):
    project.env["PATH"] += ":" + os.path.dirname(os.path.realpath(python("3.14")))
    project.write("run", '#!/bin/sh\nexec python3.14 tool.py "$@"\n').chmod(0o755)
    project.write("tool.py", NEWEST)
    project.record([{"name": "run", "argv": ["./run", "3"]}])
    assert project.judge("tool.py", "import sys\n", "import sys  # argv\n")["reason"] == "shown"


def test_a_tracked_file_named_python_never_runs_outside_the_sandbox(sandboxed, tmp_path):
    script = f'#!/bin/sh\ntouch {tmp_path}/escaped 2>/dev/null\nexec {sys.executable} "$@"\n'
    sandboxed.write("bin/python3", script).chmod(0o755)
    record(sandboxed, "bin/python3", "print(1)\n")
    assert sandboxed.judge("tool.py", "print(1)", "print((1)")["reason"] == "does-not-compile"
    assert not (tmp_path / "escaped").exists()


def test_the_oldest_python_gets_f_strings_that_it_can_read(project):
    source = """\
    import sys
    row = {"name": sys.argv[1]}
    def show(row):
        text = "%s!" % row["name"]
        print(f"{row['name']}", text)
    show(row)
    """
    record(project, python("3.9"), source)
    assert project.judge("tool.py", '"%s!" % row["name"]', "f\"{row['name']}!\"")["reason"] == "tested"


def test_syntax_that_an_older_python_lacks_is_drift_even_in_a_file_loaded_late(project):
    project.write("late.py", "print(f\"{'a'}\")\n")
    source = """\
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("count")
    parser.add_argument("--late", action="store_true")
    if parser.parse_args().late:
        import late
    """
    project.write("tool.py", source)
    scenarios = [
        {"name": "old", "argv": [python("3.9"), "tool.py", "3"]},
        {"name": "new", "argv": [python("3.14"), "-c", "pass"]},
    ]
    project.record(scenarios)
    assert project.judge("late.py", "'a'", '"a"')["reason"] == "counterexample"


def test_the_built_in_drafter_works_beside_newer_syntax(orders):
    odd = 'type Row = dict[str, str]\ndef odd(x, d):\n    return f"{{x}} #{d}"\nBULK = 10'
    orders.write(
        "orders.py", SOURCE.replace("BULK = 10", odd, 1).replace("def main(", "def main[T](").encode()
    )
    scenarios = orders.read("oracles/scenarios.json").replace('"python3"', f'"{python("3.14")}"')
    orders.write("oracles/scenarios.json", scenarios)
    assert orders.run("record", "--update", "--reason", "a newer Python").code == 0
    orders.commit()
    proposed = orders.run("propose", "orders.py", "--function", "main", "--json", "--allow-unproven").json
    assert proposed["verdict"] == "accepted"
    assert "-def main" not in proposed["diff"]
