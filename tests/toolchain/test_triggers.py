import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/toolchain"
CONFIG = "oracles/gatekeeper.toml"


def survey_scripts(project, files, *commands):
    for path, source in files.items():
        project.write(path, source).chmod(0o755)
    project.scenarios([{"name": f"s{n}", "argv": argv} for n, argv in enumerate(commands)])
    found = project.run("triggers", "--json").json
    assert found["warnings"] == []
    return {file["path"]: " ".join([file["coverage"], *file["via"]]) for file in found["files"]}, found[
        "notes"
    ]


def test_the_example_shows_every_class_and_the_printed_rules_mend_it(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    project.write("tests/test_it.py", "print()\n")
    ran = project.run("triggers", "--json")
    assert ran.code == 9
    assert ran.json["files"] == [
        {"path": f"scripts/{name}", "coverage": coverage, "via": via}
        for name, coverage, via in [
            ("activity_audit.sh", "own", []),
            ("common.sh", "inherited", ["scripts/snapshot.sh"]),
            ("guard.sh", "inherited", ["scripts/snapshot.sh"]),
            ("measure.py", "orphan", []),
            ("regression_check.py", "direct", []),
            ("restore.sh", "on-paper", []),
            ("snapshot.sh", "direct", []),
        ]
    ]
    drawing = project.run("triggers", "--format", "mermaid").out
    assert drawing.startswith("flowchart LR\n")
    assert "n4 --> n6" in drawing
    assert "n4 -.-> n5" in drawing
    project.write(CONFIG, "\n".join([*ran.json["rules"], project.read(CONFIG)]))
    assert project.run("triggers").code == 0
    assert project.run("check").code == 0


def test_the_chain_is_true_across_languages_and_a_bare_environment(either):
    files = {
        "a.sh": '#!/bin/bash\nset -eu\n[ "${1:-}" = x ] && ./d.sh\n'
        'env -i "$(command -v python3)" -I b.py\nenv | sort\n',
        "b.py": "import subprocess\nsubprocess.run(['/bin/sh', '-c', './c.sh | cat'], env={})\n",
        "c.sh": "#!/bin/sh\n. ./lib.sh\ngo\n",
        "lib.sh": "go() { false; exec ./d.sh $?; }\n",
        "d.sh": '#!/bin/sh\necho "$1 $LINENO"\n',
    }
    coverage, notes = survey_scripts(either, files, ["./a.sh"])
    assert coverage["d.sh"] == "inherited a.sh b.py c.sh lib.sh"
    assert notes == ["d.sh is also called at a.sh:3, and that call never ran."]


def test_of_two_callers_in_one_process_the_one_that_called_is_known(project):
    files = {
        "a.sh": "set -ex\n. ./one.sh\n. ./two.sh\nsecond\n",
        "one.sh": "first() { ./x.sh; }\n",
        "two.sh": "second() { ./x.sh; }\n",
        "x.sh": "#!/bin/sh\n# says so\necho x\n",
    }
    coverage, notes = survey_scripts(project, files, ["bash", "a.sh"], ["sh", "a.sh"])
    assert coverage["x.sh"] == "inherited a.sh two.sh"
    assert notes == ["x.sh is also called at one.sh:1, and that call never ran."]


def test_imports_count_only_where_they_ran(project):
    files = {
        "pkg/__init__.py": "",
        "pkg/__main__.py": '"""Doc."""\nfrom . import a, b\nprint(__doc__)\nb.late()\n',
        "pkg/a.py": "from __future__ import annotations\nfrom pkg import shared\n"
        "def never():\n    from . import lazy, b\n",
        "pkg/b.py": "def late():\n    import pkg.shared\n",
        "pkg/shared.py": "try:\n    import sys\nfinally:\n    print(sys._getframe().f_lineno)\n",
        "pkg/lazy.py": "X = 1\n",
    }
    coverage, notes = survey_scripts(project, files, ["python", "-m", "pkg"])
    assert coverage["pkg/__main__.py"] == "direct"
    assert coverage["pkg/shared.py"] == "inherited pkg/__main__.py pkg/a.py"
    assert coverage["pkg/lazy.py"] == "on-paper"
    assert notes == ["pkg/b.py is also called at pkg/a.py:4, and that call never ran."]


def test_computed_calls_and_other_languages_are_followed(project):
    files = {
        "a.sh": 'for hook in hooks/*.sh; do sh "$hook"; done\n"./$1"\n./x.awk </dev/null\n',
        "hooks/one.sh": "echo 1\n",
        "b": "#!/usr/bin/env python3\nif True:\n    __import__('plug' + input())\n",
        "plugin.py": "class A: pass",
        "x.awk": "#!/usr/bin/awk -f\n{ print }\n",
        "said.sh": "echo never\n",
    }
    coverage, _ = survey_scripts(project, files, ["sh", "-c", "echo in | sh a.sh b; cat said.sh >/dev/null"])
    assert coverage == {
        "a.sh": "direct",
        "b": "inherited a.sh",
        "hooks/one.sh": "inherited a.sh",
        "plugin.py": "inherited a.sh b",
        "said.sh": "orphan",
        "x.awk": "inherited a.sh",
    }


def test_a_run_that_tracing_changes_and_a_broken_file_are_named(project):
    project.write("a.sh", 'cat "$0"\n')
    project.write("b.py", "def (:\n")
    project.write(CONFIG, '[[trigger]]\npath = "*.py"\nargv = ["true"]\n')
    project.scenarios([{"name": "own_text", "argv": ["sh", "a.sh"]}])
    ran = project.run("triggers", "--json")
    assert (ran.code, ran.json["unparsed"][0]["path"]) == (9, "b.py")
    assert '"own_text" gave another result' in ran.json["warnings"][0]


@pytest.fixture
def two(project):
    project.write("a.sh", '. "$(dirname "$0")/lib.sh"\ngreet\ncat "data/$1.txt"\n')
    project.write("lib.sh", "greet() { echo lib; }\n")
    project.write("data/x.txt", "x\n")
    project.write("b.py", "import helper\n")
    project.write("helper.py", "print('helper')\n")
    project.write("lone.sh", "true\n")
    project.write(".gitignore", "logs/\n")
    project.write(
        CONFIG,
        '[[trigger]]\npath = "lone.sh"\nargv = ["sh", "lone.sh"]\n'
        '[[trigger]]\nglob = "logs/*.log"\ncount = 2\nargv = ["false"]\n',
    )
    project.record([{"name": "a", "argv": ["sh", "a.sh", "x"]}, {"name": "b", "argv": ["python", "b.py"]}])
    return project


def changed(project):
    ran = project.run("check", "--changed", "--json")
    return ran.code, ran.json["scenarios"], ran.json["triggers"]


def test_changed_runs_what_reaches_the_edit_and_what_is_due(two):
    assert changed(two) == (0, [], [])
    for path, text, outcome in [
        ("lib.sh", "echo other\n", (3, ["a"], [])),
        ("helper.py", "print('helper')  # same\n", (0, ["b"], [])),
        ("data/x.txt", "y\n", (3, ["a", "b"], [])),
        ("lone.sh", "false\n", (3, [], ["lone.sh"])),
    ]:
        before = two.read(path)
        two.write(path, text)
        assert changed(two) == outcome
        two.write(path, before)
    two.write("logs/1.log", "")
    assert changed(two) == (0, [], [])
    two.write("logs/2.log", "")
    assert changed(two) == (3, [], ["logs/*.log"])


@pytest.mark.parametrize(
    "reader",
    [
        "import os; os.system('s' + 'h li' + 'b.sh'[:9])",
        "import glob; print([open(f).read() for f in sorted(glob.glob('l*'))])",
        "print(open('lib.sh').read())",
        "print(open(open('list.txt').read()).read())",
        "name = 'lib'.lower(); print(open(f'{name}.sh').read())",
        "import subprocess; subprocess.run(['git', 'diff', '--stat'])",
    ],
)
def test_changed_misses_no_scenario_that_reaches_a_file_in_a_roundabout_way(project, reader):
    project.write("lib.sh", "echo lib\n")
    project.write("list.txt", "lib.sh")
    project.write("b.py", reader)
    project.commit()
    project.record([{"name": "a", "argv": ["sh", "lib.sh"]}, {"name": "b", "argv": ["python", "b.py"]}])
    project.write("lib.sh", "echo other\n")
    ran = project.run("check", "--changed", "--json")
    assert [drift["name"] for drift in ran.json["drift"]] == ["a", "b"]


def test_changed_does_not_guess_between_two_modules_of_one_name(project):
    project.write("util.py", "X = 1\n")
    project.write("lib/util.py", "X = 2\n")
    project.write("b.py", "import sys\nsys.path.insert(0, 'lib')\nimport util\nprint(util.X)\n")
    project.record(
        [{"name": "a", "argv": ["python", "lib/util.py"]}, {"name": "b", "argv": ["python", "b.py"]}]
    )
    project.write("lib/util.py", "X = 3\n")
    assert changed(project)[0] == 3


def test_who_tells_a_function_to_load_a_script_is_its_caller(project):
    files = {
        "a.sh": ". ./lib.sh\ninclude ./b.sh\ninclude ./c.sh\nif false; then include ./d.sh; fi\n",
        "lib.sh": 'include() { case $seen in *"$1"*) return;; esac; seen="$seen $1"; . "$1"; }\n',
        "b.sh": "include ./c.sh\n",
        "c.sh": "echo c\n",
        "d.sh": "echo d\n",
    }
    coverage, notes = survey_scripts(project, files, ["bash", "a.sh"])
    assert [coverage[name] for name in ("b.sh", "c.sh", "d.sh")] == [*["inherited a.sh"] * 2, "on-paper"]
    assert notes == []


def test_a_call_of_an_installed_copy_does_not_verify_the_projects_file(project):
    files = {"a.sh": "/opt/none/bin/b.pl 2>/dev/null\n", "bin/b.pl": "#!/usr/bin/perl\n"}
    assert survey_scripts(project, files, ["bash", "a.sh"])[0]["bin/b.pl"] == "on-paper"
