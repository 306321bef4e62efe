import subprocess

import pytest

SCRIPT = r"""
import json, os, pathlib, re, subprocess, sys

red = False
for scenario in json.loads(pathlib.Path("oracles/scenarios.json").read_text()):
    env = {"TZ": "UTC", "LANG": "C", "PYTHONHASHSEED": "0", **os.environ}
    done = subprocess.run(scenario["argv"], input="", env=env, text=True, capture_output=True)
    out, err = (
        re.sub(r"pid=\d+", "<stable>", re.sub(r"\d{4}-\d{2}-\d{2}T\d{2}:\d{2}:\d{2}", "<stable>", text))
        for text in (done.stdout, done.stderr)
    )
    gold = dict(name=scenario["name"], argv=scenario["argv"], exit_code=done.returncode, stdout=out, stderr=err)
    text = json.dumps(gold, indent=2, sort_keys=True) + "\n"
    path = pathlib.Path("oracles/cli", scenario["name"] + ".json")
    if sys.argv[1] == "record":
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    red |= path.read_text() != text or os.path.exists("veto")
sys.exit(red)
"""


@pytest.fixture
def classic(project):
    def record(source, **env):
        project.write("tools/cli_oracle.py", SCRIPT)
        project.write("tool.py", source)
        project.scenarios([{"name": "run", "argv": ["python", "tool.py"]}])
        command = ["python", "tools/cli_oracle.py", "record"]
        subprocess.run(command, cwd=project.root, env=project.env | env, check=True)

    return record


def test_its_gold_passes_and_ours_is_the_same_bytes(project, classic):
    classic("import os; print('naïve rapid=5', f'pid={os.getpid()}', '2020-01-01T00:00:00Z'); exit('no')")
    theirs = project.read("oracles/cli/run.json")
    assert project.run("check").code == 0
    assert project.run("record", "--update", "--reason", "moving over").code == 0
    assert project.read("oracles/cli/run.json") == theirs


def test_its_gold_passes_with_crlf_and_yet_a_patch_may_not_change_line_ends(project, classic):
    classic("print('a\\r')\n")
    checked = project.run("check", "--json").json
    assert checked["verdict"] == "clean"
    assert "prints CR" in checked["warnings"][0]
    assert project.judge("tool.py", "a\\r", "a")["verdict"] == "drift"


def test_its_own_check_runs_too(project, classic):
    classic("print(1)")
    project.write("veto", "")
    assert project.run("check", "--json").json["drift"][0]["name"] == "tools/cli_oracle.py"


def test_gold_that_needs_the_callers_variables_gets_the_line_that_mends_it(project, classic):
    env = {"REGION": "north", "ZONE": "b", "OTHER": "x"}
    classic("import os; print(os.getenv('REGION'), os.getenv('ZONE'))", **env)
    line = 'pass_env = ["REGION", "ZONE"]'
    assert project.run("check", "--json", env=env).json["drift"][0]["cause"].endswith(line)
    project.write("oracles/gatekeeper.toml", line)
    assert project.run("check", env=env).code == 0
