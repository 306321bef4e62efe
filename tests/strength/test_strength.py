import json
import zlib
from pathlib import Path

import pytest

from tests.support.interrupting import interrupting

TOOL = """\
import argparse


def double(n):
    return n * 2


def grade(n):
    if n > 40:
        return "big"
    return "small"


def never(n):
    return n


parser = argparse.ArgumentParser()
parser.add_argument("n", type=int)
parser.add_argument("--words")
args = parser.parse_args()
print(double(args.n), grade(args.n))
if args.words and "urgent" in open(args.words).read():
    print("now")
"""


@pytest.fixture
def tool(project):
    project.write("tool.py", TOOL)
    project.write("spare.py", "def f():\n    return 1\n")
    project.write("tests/test_tool.py", "")
    project.write("words.txt", "calm\n")
    project.record([{"name": "small", "argv": ["python", "tool.py", "3", "--words", "words.txt"]}])
    return project


def functions(verdict):
    return {function["name"]: function for function in verdict["files"][-1]["functions"]}


def test_each_function_is_rated_and_drawn_on_the_source(tool):
    tool.write("broken.py", "def (")
    verdict = tool.run("strength", "--json", "--html").json
    assert [(file["path"], file["loaded"]) for file in verdict["files"]] == [
        ("spare.py", False),
        ("tool.py", True),
    ]
    found = functions(verdict)
    assert [found[name]["rating"] for name in ("double", "grade", "never")] == ["safe", "partial", "unseen"]
    assert found["grade"]["lines_missed"] == [10]
    assert "broken.py was not measured" in verdict["warnings"][0]
    assert "nothing tells `&gt;` from `&gt;=`" in Path(verdict["html"]).read_text()
    assert tool.git("status", "--porcelain") == "?? broken.py\n"


def test_growing_adds_steady_scenarios_that_catch_what_the_old_ones_missed(tool):
    before = tool.read("oracles/scenarios.json")
    verdict = tool.run("strength", "tool.py", "--grow", "--json").json
    assert functions(verdict)["grade"]["lines_missed"] == []
    assert tool.read("oracles/scenarios.json").startswith(before[:-1])
    assert [each["name"] for each in json.loads(tool.read("oracles/scenarios.json"))] == [
        "small",
        *verdict["added"],
    ]
    assert tool.read("words.txt") == "calm\n"
    assert tool.run("check").code == 0
    for old, new in (('"big"', '"large"'), ('"now"', '"soon"')):
        tool.write("tool.py", TOOL.replace(old, new))
        assert tool.run("check").code == 3


@pytest.mark.parametrize("stage", ["inputs reach", "looking for inputs", "running the new", "tracing"])
def test_ctrl_c_keeps_what_has_grown_so_far(tool, stage):
    with interrupting(tool, "strength", "tool.py", "--grow") as stop_at:
        settled = stop_at(stage)["settled"]
    scenarios = json.loads(tool.read("oracles/scenarios.json"))
    assert settled[0].startswith(f"added {len(scenarios) - 1} scenario")
    assert len({json.dumps(each | {"name": ""}) for each in scenarios}) == len(scenarios)
    assert tool.run("check").code == 0
    tool.write("tool.py", TOOL.replace('"big"', '"large"'))
    assert tool.run("check").code == 3


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ('if args.out:\n    open(args.out, "w").write(text.upper())', "upper", "lower"),
        ('if text.strip() in ("yes", "aye", "yup"):\n    print("agreed")', '"aye"', '"nay"'),
        ('if args.out and args.width == 20 and "calm" in text:\n    print("rare")', "rare", "odd"),
    ],
    ids=["a file that a flag names", "each word of a list", "two flags and a text"],
)
def test_a_grown_oracle_sees(project, body, old, new):
    source = (
        "import argparse, sys\nparser = argparse.ArgumentParser()\nparser.add_argument('--out')\n"
        "parser.add_argument('--width', type=int)\nargs = parser.parse_args()\ntext = sys.stdin.read()\n"
    )
    project.write("tool.py", f"{source}{body}\n")
    project.record([{"name": "plain", "argv": ["python", "tool.py"], "stdin": "calm\n"}])
    assert project.run("strength", "--grow").code == 0
    assert project.run("check").code == 0
    project.write("tool.py", f"{source}{body.replace(old, new)}\n")
    assert project.run("check").code == 3


def test_nothing_of_a_hidden_scenario_gets_into_one_that_a_model_may_see(project):
    """Only the open scenario's variable with the hidden one's text reaches the last line."""
    project.write("samples/private.txt", private := "tea in the garden\n")
    project.write(
        "tool.py",
        f"""\
        import os, sys, zlib
        if zlib.crc32(sys.stdin.buffer.read()) == {zlib.crc32(private.encode())} and "open" in os.environ:
            print("reached")
        """,
    )
    argv = ["python", "tool.py"]
    project.record(
        [
            {"name": "plain", "argv": argv, "stdin": "calm\n", "env": {"open": "1"}},
            {"name": "private", "argv": argv, "stdin_file": "samples/private.txt", "hidden": True},
        ]
    )
    assert project.run("strength", "--grow").code == 0
    prompt = project.run("bundle", "tool.py").out
    assert ("calm" in prompt, "garden" in prompt) == (True, False)


def test_a_mask_that_matches_nothing_or_too_much_is_flagged(project):
    patterns = ("absent", "version \\d", "the job took .*", "id=\\w+")
    project.write(
        "oracles/gatekeeper.toml", "".join(f"[[volatile]]\npattern = '{p}'\nreason = 'r'\n" for p in patterns)
    )
    project.write(
        "tool.py", "import time\nt = time.time_ns()\nprint(f'version 2 id={t}\\nthe job took {t}')\n"
    )
    project.record([{"name": "run", "argv": ["python", "tool.py"]}])
    first, second, third = project.run("strength", "--json").json["warnings"]
    assert ("matches nothing" in first, "same in two runs" in second, "don't vary" in third) == (True,) * 3


def test_with_no_sandbox_and_no_consent_nothing_is_planted_or_grown(tool, tmp_path):
    env = tool.without_sandboxes(tmp_path)
    double = functions(tool.run("strength", "--json", env=env).json)["double"]
    assert (double["lines_run"], double["faults"]) == ([5], [])
    assert tool.run("strength", "--grow", "--json", env=env).json["reason"] == "no-sandbox"


def test_a_path_with_no_python_is_a_usage_error(tool):
    assert tool.run("strength", "words.txt").code == 2


def test_neither_init_nor_grow_gives_the_program_its_own_source_to_read(project):
    """`lines` is both a subcommand and the package's folder. Only as a path is it left out."""
    project.write("lines/__init__.py", "")
    project.write(
        "lines/__main__.py",
        """\
        import pathlib, sys
        words = sys.argv[1:] or ["."]
        if words == ["lines"]:
            sys.exit(print("counts lines"))
        for word in words:
            if (path := pathlib.Path(word)).is_dir():
                for file in sorted(path.rglob("*.py")):
                    print(file, file.read_text().count("\\n"))
            elif path.is_file():
                print(path.read_text().count("\\n"))
        """,
    )
    project.write("README.md", "```\n$ python -m lines .\n$ python -m lines lines\n```\n")
    assert [project.run(*words).code for words in (["init"], ["record"], ["strength", "--grow"])] == [0, 0, 0]
    assert ["lines"] in [each["argv"][3:] for each in json.loads(project.read("oracles/scenarios.json"))]
    project.write("lines/__main__.py", "# A comment.\n" + project.read("lines/__main__.py"))
    assert project.run("check").code == 0


def test_grow_finds_a_branch_that_needs_both_a_flag_and_a_character_within_a_word(project):
    project.write(
        "tool.py",
        """\
        import argparse, re, sys
        TABBED = re.compile(r"\\v|\\t\\v")
        parser = argparse.ArgumentParser()
        for name in "abcdef":
            parser.add_argument(f"--{name}{name}", action="store_true")
        for word in sys.stdin.read().split(" " if parser.parse_args().ee else None):
            print(word)
            if TABBED.search(word.strip()):
                print("in two parts")
        """,
    )
    project.record([{"name": "plain", "argv": ["python", "tool.py"], "stdin": "alpha beta gamma\n"}])
    assert project.run("strength", "--grow").code == 0
    assert any("in two parts" in gold.read_text() for gold in (project.root / "oracles/cli").iterdir())


def test_a_checker_that_finds_nothing_in_its_own_source_is_not_given_it_either(project):
    project.write("todo/__init__.py", "")
    project.write(
        "todo/__main__.py",
        """\
        import pathlib, sys
        print(len(sys.argv))
        for path in map(pathlib.Path, sys.argv[1:]):
            for file in path.rglob("*.py") if path.is_dir() else ():
                if "todo".upper() in file.read_text():
                    print(file)
        """,
    )
    project.write("README.md", "```\n$ python -m todo todo\n```\n")
    assert [project.run(*words).code for words in (["init"], ["record"], ["strength", "--grow"])] == [0, 0, 0]
    project.write("todo/__init__.py", "# TODO\n")
    assert project.run("check").code == 0
