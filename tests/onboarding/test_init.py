import json
import re

import pytest

CLI = """\
import argparse
import sys


def main():
    parser = argparse.ArgumentParser(prog="tally")
    parser.add_argument("file", nargs="?")
    parser.add_argument("--upper", action="store_true", help="shout")
    args = parser.parse_args()
    text = open(args.file).read() if args.file else sys.stdin.read()
    if args.upper:
        text = text.upper()
    for word in text.split():
        print(word)
"""
UNPINNED = "int.from_bytes(open('/dev/urandom', 'rb').read(5), 'big')"  # by neither a clock nor a seed
DECLARED = {
    "pyproject.toml": '[project]\nname = "tally"\n[project.scripts]\ntally = "tally.cli:main"\n',
    "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    tally = tally.cli:main\n",
    "setup.py": "setup(entry_points={'console_scripts': ['tally = tally.cli:main']})\n",
}


def scenarios(project):
    return {each["name"]: each for each in json.loads(project.read("oracles/scenarios.json"))}


@pytest.mark.parametrize("file", DECLARED)
def test_a_console_script_gets_help_an_error_a_happy_path_and_stdin(project, file):
    project.write(file, DECLARED[file])
    project.write("src/tally/__init__.py", "")
    project.write("src/tally/cli.py", CLI)
    project.write("samples/a.txt", "one two\n")
    project.write("README.md", "Run:\n\n```\n$ tally --upper samples/a.txt\n```\n")
    ran = project.run("init")
    assert (ran.code, "gatekeeper record" in ran.out, "warning" in ran.out) == (0, True, False)
    found = scenarios(project)
    assert {"tally_help", "tally_upper", "tally_stdin", "tally_bad_option"} <= found.keys()
    assert len(found) <= 7
    assert found["tally_upper"]["argv"][-2:] == ["--upper", "samples/a.txt"]
    assert "| tally | console script | `src/tally/cli.py` |" in project.read("oracles/entrypoints.md")
    assert project.run("record").code == 0
    assert json.loads(project.read("oracles/cli/tally_upper.json"))["stdout"] == "ONE\nTWO\n"


def test_every_kind_of_entry_point_is_listed_and_nothing_is_overwritten(project):
    project.write("pyproject.toml", '[project]\nname = "flat"\n')
    project.write("pack/__init__.py", "")
    project.write("pack/__main__.py", "print(1)\n")
    project.write("guarded.py", "if __name__ == '__main__':\n    open('made.txt', 'w').write('x')\n")
    project.write("bin/run", '#!/bin/sh\necho "$@"\n').chmod(0o755)
    project.write("library.py", "X = 1\n")
    project.write("tests/helper.sh", "#!/bin/sh\n")
    project.write("oracles/scenarios.json", mine := '[{"name":"mine",  "argv":["python","-m","pack"]}]')
    verdict = project.run("init", "--json").json
    assert [entry["path"] for entry in verdict["entry_points"]] == [
        "bin/run",
        "guarded.py",
        "pack/__main__.py",
    ]
    assert "top-level oracles/ will break" in verdict["warnings"][0]
    assert project.read("oracles/scenarios.json").startswith(mine[:-1])
    assert not any(name.startswith("pack") for name in verdict["added"])
    assert scenarios(project)["guarded_help"]["files"] == ["made.txt"]
    assert not (project.root / "made.txt").exists()
    project.write("oracles/entrypoints.md", "my notes")
    assert project.run("init", "--json").json["added"] == []
    assert project.read("oracles/entrypoints.md") == "my notes"


def test_a_typed_command_is_added_once_with_the_narrowest_mask_suggested(project):
    project.write("job.py", f"print('job 7 took %.3f ms' % ({UNPINNED} / 7))\n")
    verdict = project.run("init", "--json", "--", "python", "job.py", "--json").json
    assert scenarios(project)[verdict["added"][0]]["argv"] == ["python", "job.py", "--json"]
    table = verdict["warnings"][0].partition("reason:\n")[2]
    assert re.search("pattern = '(.*)'", table)[1] == r"(?<= took )\d+\.\d+"
    project.write("oracles/gatekeeper.toml", table)
    assert project.run("record").code == 2
    project.write("oracles/gatekeeper.toml", table.replace('""', '"a duration"'))
    assert project.run("record").code == 0
    assert project.run("init", "--json", "--", "python", "job.py", "--json").json["added"] == []
    assert project.run("init", "--", "no-such-program").code == 8


def test_with_no_sandbox_and_no_yes_nothing_but_help_is_run(project, tmp_path):
    env = project.without_sandboxes(tmp_path)
    log = tmp_path / "log"
    project.write("polite.sh", f'#!/bin/sh\n# --help\necho "polite $*" >> {log}\n')
    project.write("rash.sh", f'#!/bin/sh\necho "rash $*" >> {log}\n')
    assert "nothing but `--help` was run" in project.run("init", env=env).out
    assert log.read_text() == "polite --help\n"
    (project.root / "oracles/scenarios.json").unlink()
    assert project.run("init", "--yes", env=env).code == 0
    assert "rash --no-such-option" in log.read_text()


def test_a_library_is_told_how_a_driver_helps(project):
    project.write("library.py", "def f():\n    return 1\n")
    ran = project.run("init")
    assert (ran.code, "driver script" in ran.out) == (8, True)
    assert not (project.root / "oracles").exists()


def test_a_command_that_no_narrow_mask_would_steady_is_left_out(project):
    ran = project.run("init", "--", "python", "-c", f"print(' '.join(bin({UNPINNED})).replace('0', '\\n'))")
    assert (ran.code, "was left out" in ran.out) == (8, True)
    assert not (project.root / "oracles").exists()


def test_no_scenario_is_proposed_whose_gold_would_fail_in_another_checkout(project):
    project.write(
        "tool.py",
        """\
        import os, sys
        if __name__ == "__main__":
            print("usage: tool" if "--help" in sys.argv else os.getcwd())
        """,
    )
    assert project.run("init").code == 0
    assert list(scenarios(project)) == ["tool_help"]


def test_a_hidden_scenario_lends_no_text_to_a_first_scenario(project):
    project.write("samples/private.txt", "tea in the garden\n")
    project.write("old.py", "print(1)\n")
    project.write("new.py", "import sys\nif __name__ == '__main__':\n    print(sys.stdin.read())\n")
    project.write("README.md", "```\n$ python new.py < samples/private.txt\n```\n")
    project.record(
        [{"name": "old", "argv": ["python", "old.py"], "env": {"IN": "samples/private.txt"}, "hidden": True}]
    )
    assert project.run("init", "--json").json["added"]
    assert "garden" not in project.read("oracles/scenarios.json")


@pytest.mark.parametrize(("test", "suffix"), [("True", ".txt"), ("name.endswith('.py')", ".py")])
def test_a_python_sample_keeps_its_suffix_only_if_the_program_needs_it(project, test, suffix):
    project.write(
        "tool.py",
        f"""\
        import os, sys
        if __name__ == "__main__":
            print(len(sys.argv))
            for name in filter(os.path.isfile, sys.argv[1:]):
                if {test} and open(name).read().startswith("import os"):
                    print(name, "imports os")
        """,
    )
    assert project.run("init").code == 0
    assert re.fullmatch(
        r"oracles/samples/sample_[0-9a-f]{6}" + re.escape(suffix), scenarios(project)["tool_file"]["argv"][-1]
    )
    assert project.run("record").code == 0
    assert "imports os" in project.read("oracles/cli/tool_file.json")


def test_a_script_that_reads_the_source_is_told_from_one_that_prints_its_line_numbers(project):
    guard = "import logging, pathlib, sys\nif __name__ == '__main__':\n    "
    project.write("size.py", guard + "print(sum(len(p.read_text()) for p in pathlib.Path().glob('*.py')))\n")
    project.write(
        "logs.py", guard + "logging.basicConfig(format='%(lineno)d'); logging.error(''); print(input())\n"
    )
    verdict = project.run("init", "--json").json
    assert "logs_stdin" in verdict["added"]
    assert not any(name.startswith("size") for name in verdict["added"])
    assert any("size has no scenarios: its output depends on" in each for each in verdict["warnings"])
