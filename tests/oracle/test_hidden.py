import pytest

from gatekeeper.oracle.hidden import files_not_hidden
from gatekeeper.oracle.scenario import Scenario

PRIVATE, OTHERS = "data/own/my case.txt", ["data/plain.txt", "tool/tests/test_it.py"]
TOOL = ("python", "-m", "tool")


@pytest.fixture
def root(tmp_path):
    for path in (PRIVATE, *OTHERS):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("text\n")
    (tmp_path / "link").symlink_to(PRIVATE)
    return tmp_path


@pytest.mark.parametrize(
    "fields",
    [
        {"argv": (*TOOL, PRIVATE)},
        {"argv": (*TOOL, f"--in={PRIVATE}")},
        {"argv": (*TOOL, f"-f{PRIVATE}")},
        {"argv": (*TOOL, f"@{PRIVATE}")},
        {"argv": (*TOOL, "link")},
        {"argv": (*TOOL, "data/own")},
        {"argv": (*TOOL, "own"), "cwd": "tool/../data/own"},
        {"argv": ("python", PRIVATE)},
        {"argv": ("sh", "-c", f"sort <'{PRIVATE}'|uniq")},
        {"argv": ("sh", "-c", "sort data/own/*.txt")},
        {"argv": ("sh", "-c", "sort $PWD/data/own/*")},
        {"argv": ("sh", "-c", "sort ${PWD}/link")},
        {"argv": TOOL, "env": {"CASE": PRIVATE}},
        {"argv": TOOL, "env": {"CASES": "/usr/share:data/own"}},
        {"argv": TOOL, "stdin_file": PRIVATE},
        {"argv": TOOL, "stdin": f"* **\n{PRIVATE}\0".encode() + b"\xff" * 5000},
    ],
    ids=lambda fields: ascii(fields)[:90],
)
def test_a_file_is_closed_however_a_hidden_scenario_names_it(root, fields):
    files = [PRIVATE, *OTHERS]
    assert files_not_hidden(root, [Scenario("s", hidden=True, **fields)], files) == OTHERS
    assert files_not_hidden(root, [Scenario("s", **fields)], files) == files


def test_an_absolute_path_counts_too(root):
    assert files_not_hidden(root, [Scenario("s", (*TOOL, str(root / PRIVATE)), hidden=True)], [PRIVATE]) == []
