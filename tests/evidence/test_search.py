"""The search varies all that a program reads, and compares all that it does."""

import textwrap

import pytest

HEAD = "import json, os, shutil, subprocess, sys, time\nfrom pathlib import Path\n"


def recorded(project, source, *arguments, **fields):
    project.write("tool.py", HEAD + textwrap.dedent(source).rstrip() + "\n")
    project.write("data/a.txt", "one\n")
    scenarios = [{"name": "run", "argv": ["python", "tool.py", *arguments], **fields}]
    project.record(scenarios)
    return scenarios


SLIPS = {
    "an unset variable": (
        "print(os.environ.get('SEP', ','))",
        "os.environ.get('SEP', ',')",
        "os.getenv('SEP') or ','",
    ),
    "a file that no argument names": (
        "print(open('data/a.txt').read().split('\\n')[0])",
        "split('\\n')",
        "splitlines()",
    ),
    "a file in the home": (
        "rc = Path.home() / '.toolrc'\nprint(rc.read_text() if rc.is_file() else 'none')",
        "rc.is_file()",
        "rc.exists()",
    ),
    "a listed folder": (
        "import glob\nprint(sorted(os.listdir('data')))",
        "os.listdir('data')",
        "map(os.path.basename, glob.glob('data/*'))",
    ),
    "an output that exists": (
        "with open('out', 'w') as file:\n    file.write('x')",
        "'w')",
        "'a' if 1 else 'w')",
    ),
    "a file's mode": ("shutil.copy('data/a.txt', 'out')", "shutil.copy(", "shutil.copyfile("),
    "a file written in the home": ("(Path.home() / 'log').write_text('%d' % 1)", "'%d' % 1", "f'{1:02}'"),
    "another JSON type": ("print(json.load(sys.stdin)['n'] in (1, 2))", "(1, 2)", "{1, 2}"),
    "a number that the code computes": (
        "n = json.load(sys.stdin)['n']\nlimit = 41 * 97 - 5\nprint(n)\nprint('done')",
        "print(n)",
        "print(n if n != limit else 0)",
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_counterexample_is_found_and_catches_the_patch_once_pasted(sandboxed, slip):
    source, old, new = SLIPS[slip]
    scenarios = recorded(sandboxed, source, stdin='{"n": 1}')
    verdict = sandboxed.judge("tool.py", old, new)
    assert verdict["reason"] == "counterexample", verdict
    pasted = verdict["drift"][0]["scenario"]
    sandboxed.record([*scenarios, pasted | {"ignore": ["frames"], "reason": "it may crash"}])
    assert [drift["name"] for drift in sandboxed.judge("tool.py", old, new)["drift"]] == [pasted["name"]]


def test_files_are_put_back_between_runs_under_each_sandbox(either):
    source = """\
    os.makedirs("made/deep")
    os.rename("data", "made/deep/data")
    with open("made/deep/data/a.txt", "a") as file:
        file.write("%s!" % sys.argv[1:])
    print(open("made/deep/data/a.txt").read())
    shutil.rmtree("made/deep")
    """
    recorded(either, source, "word")
    verdict = either.judge("tool.py", '"%s!" % sys.argv[1:]', 'f"{sys.argv[1:]}!"')
    assert verdict["reason"] == "tested", verdict
    assert verdict["evidence"]["inputs"] > 300


def test_sleeps_and_child_processes_are_compared(project):
    recorded(project, "time.sleep(1 / 4)\nsubprocess.run(['true', 'push'])\n")
    for old, new, channel in (("1 / 4", "1 / 5", "sleep"), ("'push'", "'pu' + 'll'", "process")):
        [drift] = project.judge("tool.py", old, new)["drift"]
        assert [each["channel"] for each in drift["differences"]] == [channel]
        assert "will not catch" in drift["cause"]


def test_caches_noise_and_ignored_files_are_no_drift(project):
    source = """\
    Path("started").write_text(str(time.time_ns()))
    Path(os.environ["TMPDIR"], "work").write_text("old")
    Path("debug.log").write_text("old")
    print("%s" % len(sys.argv))
    """
    project.write("oracles/gatekeeper.toml", "ignore_files = ['*.log']")
    recorded(project, source)
    assert project.judge("tool.py", '"%s" % len(sys.argv)', 'f"{len(sys.argv)}"')["reason"] == "tested"
    assert project.judge("tool.py", '"old"', '"new"')["verdict"] == "unproven"


def test_an_input_that_makes_the_program_read_its_own_source_is_no_drift(project):
    source = """\
    for name in sorted(os.listdir(sys.argv[1])):
        if os.path.isfile(path := os.path.join(sys.argv[1], name)):
            print("%s %d" % (name, len(open(path, "rb").read())))
    """
    recorded(project, source, "data")
    old = '"%s %d" % (name, len(open(path, "rb").read()))'
    verdict = project.judge("tool.py", old, """f'{name} {len(open(path, "rb").read())}'""")
    assert verdict["reason"] == "tested", verdict


def test_crashes_differ_by_their_exception_and_not_by_its_text(project):
    recorded(project, "words = sys.stdin.read().split()\nfirst = words[0]\nprint(first)\n", stdin="a b")
    assert (
        project.judge("tool.py", "words[0]", "tuple(words)[0]", "--allow-unproven")["verdict"] == "accepted"
    )
    assert project.judge("tool.py", "words[0]", "next(iter(words))")["reason"] == "counterexample"


def test_state_that_leaks_between_runs_is_no_drift(project):
    source = "import string\nstring.digits += sys.stdin.read()[:1]\nprint('%s' % string.digits)\n"
    recorded(project, source, stdin="a")
    assert project.judge("tool.py", "'%s' % string.digits", "f'{string.digits}'")["reason"] == "tested"


def test_a_program_behind_a_wrapper_with_a_slow_import_runs_warm(project):
    project.write("heavy.py", "sum(range(3_000_000))\n")
    project.write("tool.py", "import sys, heavy\nprint('%s' % sys.argv[1:])\n")
    project.write("run", '#!/bin/sh\nMODE=x exec python tool.py --fixed "$@"\n').chmod(0o755)
    project.record([{"name": "run", "argv": ["./run", "a"]}])
    verdict = project.judge("tool.py", "'%s' % sys.argv[1:]", "f'{sys.argv[1:]}'")
    assert verdict["reason"] == "tested"
    assert verdict["evidence"]["inputs"] > 1000  # cold starts would have been given far fewer


def test_a_kind_of_value_that_no_input_can_bring_is_named(project):
    recorded(
        project,
        "import hashlib\nword = hashlib.md5(sys.stdin.buffer.read()).hexdigest()\nprint(word.lower())",
    )
    [file] = project.judge("tool.py", "word.lower()", "f'{word.casefold()}'")["evidence"]["files"]
    messages = [gap["message"] for gap in file["gaps"] if gap["reason"] == "value-not-seen"]
    assert any("a letter such as ß" in message and "casefold" in message for message in messages)


def test_an_equivalent_mutant_is_no_gap(project):
    old = "best = 0\nfor word in sys.stdin.read().split():\n    if len(word) > best:\n        best = len(word)\n"
    recorded(project, f"{old}print(best)\n", stdin="a abc ab")
    new = "best = max(map(len, sys.stdin.read().split()), default=0)\n"
    assert project.judge("tool.py", old, new)["reason"] == "tested"


def test_text_for_a_changed_pattern_is_put_into_arguments_that_the_program_joins(project):
    recorded(
        project,
        "import re\nprint(re.sub(r'^(.+) <([A-Z]{3})>$', r'\\2 \\1', ' '.join(sys.argv[1:])))",
        "a",
        "b",
    )
    assert project.judge("tool.py", "[A-Z]", r"\w")["reason"] == "counterexample"
