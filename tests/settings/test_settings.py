import os

import pytest

from gatekeeper.core import limits
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.settings import schema as settings
from gatekeeper.settings.session import BUDGET, budget_seconds

LOCAL = "http://127.0.0.1:1/v1"


@pytest.fixture
def resolve(project, monkeypatch):
    def resolve(env, **flags):
        for name in [name for name in os.environ if name.startswith(("GATEKEEPER_", "OPENAI_", "XDG_"))]:
            monkeypatch.delenv(name)
        for name, value in {"HOME": project.env["HOME"], **env}.items():
            monkeypatch.setenv(name, value)
        endpoint = settings.load(project.root, **flags).endpoint()
        return endpoint and (endpoint.base_url, endpoint.model, endpoint.key)

    return resolve


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, None),
        ({"OPENAI_API_KEY": "vendor", "GATEKEEPER_MODEL": " "}, None),
        ({"OPENAI_API_KEY": "vendor", "GATEKEEPER_MODEL": "m"}, (settings.OPENAI_URL, "m", "vendor")),
        ({"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": LOCAL, "GATEKEEPER_MODEL": "m"}, (LOCAL, "m", "k")),
        (
            {"OPENAI_API_KEY": "vendor", "GATEKEEPER_BASE_URL": LOCAL, "GATEKEEPER_MODEL": "m"},
            (LOCAL, "m", None),
        ),
    ],
)
def test_which_endpoint_is_named(resolve, env, expected):
    assert resolve(env) == expected


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"GATEKEEPER_BASE_URL": LOCAL}, "no model"),
        ({"GATEKEEPER_MODEL": "m"}, "no endpoint"),
        ({"GATEKEEPER_API_KEY": "hush", "OPENAI_BASE_URL": LOCAL, "GATEKEEPER_MODEL": "m"}, "no endpoint"),
        ({"GATEKEEPER_BASE_URL": "localhost:11434", "GATEKEEPER_MODEL": "m"}, "not an http"),
        ({"GATEKEEPER_BASE_URL": LOCAL, "GATEKEEPER_API_KEY": "hush\nhush"}, "line break"),
        ({"GATEKEEPER_BASE_URL": "http://me:hush@127.0.0.1/v1?key=hush"}, "no model"),
        ({"GATEKEEPER_BASE_URL": "http://me:1/hush@127.0.0.1/v1"}, "Percent-encode"),
        ({"GATEKEEPER_TEMPERATURE": "warm"}, "GATEKEEPER_TEMPERATURE"),
        ({"GATEKEEPER_PARALLEL_ATTEMPTS": "0"}, "GATEKEEPER_PARALLEL_ATTEMPTS"),
        ({"GATEKEEPER_MAX_PROMPT_BYTES": "lots"}, "GATEKEEPER_MAX_PROMPT_BYTES"),
    ],
)
def test_a_bad_setting_is_named_without_its_key(resolve, env, named):
    with pytest.raises(GatekeeperError, match=named) as caught:
        resolve(env)
    assert caught.value.verdict.status is Status.USAGE
    assert "hush" not in str(caught.value)


def test_flags_then_environment_then_an_untracked_file(resolve, project):
    project.write(".env", f"GATEKEEPER_BASE_URL={LOCAL}\nGATEKEEPER_MODEL=file\n")
    assert resolve({})[1] == "file"
    assert resolve({"GATEKEEPER_MODEL": "env"})[1] == "env"
    assert resolve({"GATEKEEPER_MODEL": "env"}, model="flag")[1] == "flag"
    project.commit()
    assert resolve({}) is None


def test_the_budget_is_a_number_of_seconds():
    assert budget_seconds({}) == limits.SEARCH_SECONDS
    assert budget_seconds({BUDGET: "2.5"}) == 2.5


@pytest.mark.parametrize("text", ["0", "-1", "nan", "inf", "5s"])
def test_any_other_budget_is_a_bad_setting(text):
    with pytest.raises(GatekeeperError, match=BUDGET) as caught:
        budget_seconds({BUDGET: text})
    assert caught.value.verdict.reason == "bad-setting"


def test_the_budget_flag_comes_before_the_setting(project):
    project.write("tool.py", "print(1)\n")
    project.record([{"name": "run", "argv": ["python3", "tool.py"]}])
    project.write("tool.py", "print(1)  # one\n")
    project.env[BUDGET] = "soon"
    assert project.run("verify", "--base", "HEAD", "--json").json["reason"] == "bad-setting"
    assert project.run("verify", "--base", "HEAD", "--budget", "60").code == 0


def test_a_vendors_key_goes_to_no_url_that_was_named_elsewhere(resolve, project):
    env = {"OPENAI_API_KEY": "vendor", "GATEKEEPER_MODEL": "m"}
    assert resolve(env, base_url=LOCAL) == (LOCAL, "m", None)
    project.write(".env", f"OPENAI_BASE_URL={LOCAL}\n")
    assert resolve(env) == (LOCAL, "m", None)
