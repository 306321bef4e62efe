import json

import pytest

from tests.support.pythons import python

SHOP = """\
import argparse
import sys

LIMIT = 40


def price(count):
    if count > LIMIT:
        return count * 9
    return count * 10


def label(name, count):
    if name:
        title = name.title()
        return "%s x%d" % (title, count)
    return "?"


def codes(words):
    found = []
    for word in words:
        if word.isdigit():
            found.append(int(word))
    return found


def audit(count):
    weight = count * 2
    return weight


def refund(count, fee):
    total = count * 10
    total = total - fee
    return total


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("count", type=int)
    parser.add_argument("--notes")
    parser.add_argument("--quiet", action="store_true")
    args = parser.parse_args()
    if args.quiet:
        print("done")
        return
    if args.notes:
        print(len(open(args.notes).read().split(";")))
    audit(args.count)
    words = sys.stdin.read().split()
    print(label(words[0] if words else "", args.count), price(args.count), codes(words))


main()
"""
SCENARIOS = [
    {"name": "few", "argv": ["python", "shop.py", "3"], "stdin": "tea 12 7"},
    {"name": "many", "argv": ["python", "shop.py", "90", "--notes", "notes.txt"], "stdin": "rice"},
]


@pytest.fixture
def shop(project):
    project.write("shop.py", SHOP)
    project.write("notes.txt", "a;b\n")
    project.record(SCENARIOS)
    return project


def gaps(verdict):
    return [gap["message"] for file in verdict["evidence"]["files"] for gap in file["gaps"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"%s x%d" % (title, count)', 'f"{title} x{count}"'),
        (
            SHOP[SHOP.index("    found = []") : SHOP.index("\n\ndef audit")],
            "    return [int(word) for word in words if word.isdigit()]\n",
        ),
        (
            SHOP[SHOP.index("    if name:") : SHOP.index("\n\ndef codes")],
            '    if len(name) == 0:\n        return "?"\n'
            '    title = name.title()\n    return "%s x%d" % (title, count)\n',
        ),
        ("count > LIMIT", "not count <= LIMIT"),
    ],
    ids=["f-string", "comprehension", "guard", "negation"],
)
def test_a_right_rewrite_on_observed_lines_is_accepted(shop, old, new):
    verdict = shop.judge("shop.py", old, new)
    assert verdict["reason"] == "tested", verdict
    [file] = verdict["evidence"]["files"]
    assert file["faults_noticed"] == file["faults"] > 0


@pytest.mark.parametrize(
    ("old", "new"),
    [("count > LIMIT", "count >= LIMIT"), ('"done"', '"Done"'), ('.split(";")', '.strip(";").split(";")')],
    ids=["boundary", "flag", "fixture"],
)
def test_a_counterexample_is_a_scenario_that_catches_the_patch_once_pasted(shop, old, new):
    verdict = shop.judge("shop.py", old, new)
    assert verdict["reason"] == "counterexample", verdict
    assert shop.judge("shop.py", old, new)["drift"] == verdict["drift"]
    pasted = verdict["drift"][0]["scenario"]
    shop.record([*SCENARIOS, pasted])
    assert [drift["name"] for drift in shop.judge("shop.py", old, new)["drift"]] == [pasted["name"]]


def test_a_counterexample_is_shrunk_and_stays_hidden_if_its_scenario_is(shop):
    shop.scenarios([scenario | {"hidden": True} for scenario in SCENARIOS])
    [drift] = shop.judge("shop.py", "count > LIMIT", "count >= LIMIT")["drift"]
    assert (drift["scenario"]["argv"][2:], "stdin" in drift["scenario"], drift["hidden"]) == (
        ["40"],
        False,
        True,
    )


def test_lines_that_never_ran_need_the_static_proof(shop):
    assert shop.judge("shop.py", "total", "amount")["reason"] == "shown"
    verdict = shop.judge("shop.py", "total = total - fee", "total -= fee")
    assert (verdict["reason"], gaps(verdict)[0]) == ("not-covered", "line 35 never ran")


def test_a_line_that_ran_to_no_effect_is_unproven(shop):
    verdict = shop.judge("shop.py", "count * 2", "count + count")
    assert verdict["reason"] == "fault-survived"
    assert "no output depends on `weight = count + count` on line 29" in gaps(verdict)


def test_removed_code_must_have_been_seen_to_do_nothing(shop):
    assert shop.judge("shop.py", "    total = total - fee\n", "")["verdict"] == "unproven"


def test_a_boundary_that_no_input_reaches_is_named(project):
    project.write("tool.py", "import sys\nif hash(sys.stdin.read()) < 77:\n    print('low')\n")
    project.record([{"name": "run", "argv": ["python", "tool.py"], "stdin": "a"}])
    verdict = project.judge("tool.py", "hash(sys.stdin.read()) < 77", "not 78 <= hash(sys.stdin.read())")
    assert any(gap.startswith("no input brought equal values on both sides") for gap in gaps(verdict))


def test_a_statement_that_silently_stops_running_is_unproven(project):
    body = "    if len(text) > 2:\n        print(text)\n    log.append(text)\n"
    project.write("tool.py", f"import sys\nlog = []\ndef show(text):\n{body}show(sys.stdin.read())\n")
    project.record([{"name": "run", "argv": ["python", "tool.py"], "stdin": "long"}])
    guarded = "    if not len(text) > 2:\n        return\n    print(text)\n    log.append(text)\n"
    assert project.judge("tool.py", body, guarded)["reason"] == "state-differs"


@pytest.mark.parametrize(
    "main",
    [
        "import subprocess, sys\nsubprocess.run([sys.executable, '-I', 'lib.py'], env={})",
        "import threading\nthreading.Thread(target=__import__, args=['lib']).start()",
        "import lib",
    ],
    ids=["child", "thread", "import"],
)
def test_the_trace_follows_the_program_wherever_it_runs(either, main):
    either.write("main.py", main)
    either.write(
        "lib.py", '"""Doc."""\nfrom __future__ import annotations\nn = 4\nprint("n=%s" % n, __doc__)\n'
    )
    either.record([{"name": "run", "argv": ["python", "main.py"]}])
    verdict = either.judge("lib.py", '"n=%s" % n', 'f"n={n}"')
    assert verdict["reason"] == "tested", verdict


def test_a_module_that_reads_its_arguments_on_import_is_still_searched(project):
    project.write("main.py", "import lib\nlib.run()\n")
    project.write(
        "lib.py", "import sys\nLOUD = '--loud' in sys.argv\ndef run():\n    print('A' if LOUD else 'a')\n"
    )
    project.record([{"name": "run", "argv": ["python", "main.py"]}])
    assert project.judge("lib.py", "'A'", "'B'")["drift"][0]["scenario"]["argv"][2:] == ["--loud"]


def test_output_that_is_random_on_a_derived_input_is_not_drift(project):
    source = """\
    import os, sys
    def main():
        word = os.urandom(1)[0] % 4 if "--luck" in sys.argv else 0
        print(word)
    main()
    """
    project.write("tool.py", source)
    project.record([{"name": "run", "argv": ["python", "tool.py"]}])
    assert project.judge("tool.py", "word", "number")["verdict"] == "accepted"


def test_the_oldest_supported_python_is_traced_and_forked(project):
    project.write("shop.py", SHOP)
    project.record([SCENARIOS[0] | {"argv": [python("3.9"), "shop.py", "3"]}])
    assert json.loads(project.read("oracles/cli/few.json"))["exit_code"] == 0
    assert project.judge("shop.py", '"%s x%d" % (title, count)', 'f"{title} x{count}"')["reason"] == "tested"


def test_an_if_that_becomes_an_elif_is_not_taken_on_trust(project):
    source = """\
    import sys
    def show(n):
        if n % 2:
            print("odd")
        if n * n == 1522756 + 2469:
            print("rare")
        elif n * n == 4:
            print("two")
    show(int(sys.argv[1]))
    """
    project.write("tool.py", source)
    project.record([{"name": f"n{n}", "argv": ["python", "tool.py", str(n)]} for n in (1, 2, 4)])
    verdict = project.judge("tool.py", "    if n * n == 15", "    elif n * n == 15")
    assert "nothing shows that the tests on line 3 and line 5 are never both true" in gaps(verdict)


def test_a_plugin_that_no_scenario_loads_is_found_by_its_name(project):
    source = """\
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--plugin")
    print(__import__(parser.parse_args().plugin or "string").__name__)
    """
    project.write("tool.py", source)
    project.write("fancy.py", "def run():\n    word = 1\n    return word\n")
    project.record([{"name": "run", "argv": ["python", "tool.py"]}])
    assert project.judge("fancy.py", "word", "number")["reason"] == "shown"


def test_an_extract_that_hands_on_the_wrong_one_of_two_equal_values_is_unproven(project):
    old = "    shown = str(len(text))\n    print(shown)\n"
    project.write("tool.py", f"def main(text, label):\n{old}main('a', 'a')\n")
    project.record([{"name": "run", "argv": ["python", "tool.py"]}])
    new = "    copy = label\n    shown = str(len(copy))\n    print(shown)\n"
    [file] = project.judge("tool.py", old, new)["evidence"]["files"]
    assert any("may work on other values" in gap["message"] for gap in file["gaps"])
