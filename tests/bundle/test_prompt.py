import base64
import json
import re

import pytest

from gatekeeper.bundle.goal import fit_to_store
from gatekeeper.bundle.prompt import Bundler
from gatekeeper.bundle.task import Task
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.oracle.project import Project
from gatekeeper.secrets.own import own_secrets
from gatekeeper.secrets.scan import find_secrets
from tests.support.orders import SOURCE, random_key

KEY = random_key()
SCENARIO = {"name": "plain", "argv": ["python3", "m.py"]}


@pytest.fixture
def bundle(project):
    project.scenarios([SCENARIO])

    def bundle(source=SOURCE, budget=96_000, reached=None, why="", **task):
        data = source if isinstance(source, bytes) else source.encode()
        return Bundler(Project.find(project.root), budget).edit(Task("m.py", data, **task), reached, why=why)

    return bundle


def stopped(bundle, *args, status=Status.WITHHELD, **more):
    with pytest.raises(GatekeeperError) as caught:
        bundle(*args, **more)
    assert caught.value.verdict.status is status
    assert KEY not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    "line",
    [
        f'client = Client("{KEY}")  # pragma: allowlist secret',
        f"# the old one was {random_key('', 48)}",
        f"headers = dict(auth='Bearer {random_key('ghp_', 36)}')",
        f"AWS = '{random_key('AKIA', 16).upper()}'",
        f"db_password = '{random_key('', 9)}'",
        f"URL = 'postgres://app:{random_key('', 10)}@db/app'",
        "-----BEGIN RSA " + "PRIVATE KEY-----",
    ],
)
def test_a_secret_is_named_by_file_and_line(bundle, line):
    assert "m.py:3: " in stopped(bundle, f"# coding: latin-1\n# é\n{line}\n".encode("latin-1"))


def test_every_part_of_the_prompt_is_scanned(bundle, project):
    assert "the goal: " in stopped(bundle, goal=f"use {KEY}")
    assert "the feedback: " in stopped(bundle, why=f"no line reads {KEY}")
    project.scenarios([{**SCENARIO, "stdin": f'password = "{KEY[:9]}"'}])
    assert "oracles/scenarios.json:1: " in stopped(bundle)
    project.scenarios([{**SCENARIO, "stdin_base64": base64.b64encode(b"\xff " + KEY.encode()).decode()}])
    assert 'scenario "plain": API key' in stopped(bundle)
    project.scenarios([SCENARIO])
    project.write("tools/cli_oracle.py", f"\nKEY = '{KEY}'\n")
    assert "tools/cli_oracle.py:2: " in stopped(bundle)


def test_the_callers_own_secrets_are_found_whatever_they_look_like(bundle, project):
    project.write(".env", "DEPLOY_TOKEN=correct horse\n")
    message = stopped(bundle, "x = 'correct horse'\n")
    assert "m.py:1: the value of DEPLOY_TOKEN" in message
    assert "horse" not in message
    harmless = {"GIT_AUTHOR_NAME": "Some Body", "SSH_AUTH_SOCK": str(project.root), "USE_AUTH": "true"}
    assert own_secrets([harmless]) == []


def test_a_fingerprint_clears_one_false_alarm_and_no_other(bundle, project):
    first, second = (f"a = Client('{random_key('ghp_', 36)[:-1]}{end}')\n" for end in "AB")
    project.write("oracles/gatekeeper.toml", re.search(r"(?s)\[\[allow_secret.*", stopped(bundle, first))[0])
    assert first in bundle(first)
    assert "m.py:2: " in stopped(bundle, first + second)


def test_ordinary_code_raises_no_alarm():
    code = 'DIGITS = "0123456789abcdef"\npassword = read("password")\ndef test_the_2nd_long_name_of_a_function(): 1'
    assert find_secrets(code, []) == []


def test_hidden_scenarios_gold_and_other_files_stay_out(bundle, project):
    project.scenarios([SCENARIO, {"name": "unseen", "argv": ["python3", "m.py", KEY], "hidden": True}])
    project.write("oracles/cli/plain.json", '{"stdout": "golden"}')
    project.write("other.py", "neighbour = 1")
    prompt = bundle()
    assert SOURCE in prompt
    assert '"plain"' in prompt
    assert not re.search("unseen|golden|neighbour", prompt)


def test_a_large_target_is_cut_to_whole_functions_that_are_reached(bundle):
    def function(number):
        return f"def f{number}():\n" + f"    print('line of f{number}')\n" * 100

    source, budget = "".join(map(function, range(20))), len(bundle("")) + 4500
    prompt = bundle(source, budget, reached=frozenset({7 * 101 + 2}))
    assert len(prompt) <= budget
    assert function(7) in prompt
    assert "def f8():  # [lines 809-909 not shown]" in prompt
    assert "change no other: f7." in prompt
    assert function(3) in bundle(source, budget, function="f3")
    assert "can't be cut" in stopped(bundle, source, budget - 2000)


def test_a_repo_may_have_its_own_templates(bundle, project):
    project.write("oracles/prompts/edit.txt", "Tidy $target for $5:\r\n$source")
    assert bundle("x = 1\n") == "Tidy m.py for $5:\n```\nx = 1\n```\n"
    template = project.write("oracles/prompts/edit.txt", "$sauce")
    assert "$sauce" in stopped(bundle, status=Status.USAGE)
    template.unlink()
    template.symlink_to(project.write(".env", "A=1"))
    assert "may not be sent" in stopped(bundle, status=Status.USAGE)


@pytest.mark.parametrize(
    "path", ["app/.env.local", "app/.env.production", "app/.envrc", ".env", "other/.env", "app/prod.env"]
)
def test_a_value_from_any_env_file_of_the_repo_is_found(project, path):
    project.write("app/oracles/scenarios.json", json.dumps([SCENARIO]))
    project.write("other/main.py", "")
    project.write(".gitignore", ".env*\n*.env\n")
    project.commit()
    project.write(path, b"# caf\xe9\nuse flake\nexport DB_PASSWORD='open sesame'\n")
    bundler = Bundler(Project.find(project.root / "app"), 96_000)
    message = stopped(bundler.edit, Task("m.py", b"# log in with open sesame\n"), None)
    assert "m.py:1: the value of DB_PASSWORD" in message


def test_a_template_of_an_env_file_holds_no_secret(bundle, project):
    project.write(".env.example", "DB_PASSWORD='open sesame'\n")
    assert "open sesame" in bundle("# log in with open sesame\n")


def test_the_prompt_does_not_forbid_what_it_asks_for(bundle):
    source, reached = "def used():\n    print(1)\ndef rare():\n    print(2)\n", frozenset({2})
    assert "change no other: used." in bundle(source, reached=reached, function="used")
    for task in ({"function": "rare"}, {"goal": "split rare in two"}):
        for known in (reached, frozenset(), None):
            prompt = bundle(source, reached=known, **task)
            assert not re.search("change no other|Change only", prompt)
            assert "only move or rename code" in prompt


def test_a_stored_goal_holds_no_secret_and_is_withheld_unless_that_is_allowed(bundle, project):
    goal = fit_to_store(f"call it with {KEY} from now on", [], 4000)
    assert KEY not in goal
    message = stopped(bundle, goal=goal)
    assert message.endswith(stopped(bundle, goal=f"use {KEY}").partition("Move each")[2])
    project.write("oracles/gatekeeper.toml", re.search(r"(?s)\[\[allow_secret.*", message)[0])
    assert "from now on" in bundle(goal=goal)
    assert len(fit_to_store("pwd=a1b2c3d4 " * 300, [], 4000)) <= 4000
    assert fit_to_store("name things well", [], 4000) == "name things well"


def test_bundle_warns_of_a_function_that_no_scenario_runs(project):
    project.write("m.py", "def used():\n    print(1)\ndef rare():\n    print(2)\nused()\n")
    project.record([SCENARIO])
    assert "warning: no scenario or test runs rare" in project.run("bundle", "m.py", "--function", "rare").err
    assert "warning" not in project.run("bundle", "m.py", "--function", "used").err
