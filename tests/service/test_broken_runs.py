"""However a run breaks off, the request that it was for hears of it."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.service.serving import serving, settings, signed
from tests.support import github, tiny


@pytest.fixture
def hub(project):
    head = tiny.commit_on(tiny.set_up(project), "topic", tiny.RIGHT)
    project.git("update-ref", "refs/pull/7/head", head)
    with github.serving() as hub:
        hub.open_pull(head, head)
        hub.head = head
        yield hub


@pytest.fixture
def api(project, hub, endpoint, tmp_path):
    project.git("config", "--global", f"url.{project.root}.insteadOf", f"{hub.url}/{github.REPO}.git")
    endpoint.script = [f"shop.py\n```python\n{tiny.RIGHT}```\n"]
    forge = {"forge": "github", "forge_url": hub.url, "forge_token": github.TOKEN}
    env = settings(project, repos=github.REPO, data=tmp_path / "data", lease_sec=3, **forge)
    with serving(tmp_path, env | endpoint.env) as api:
        yield api


def reason_for(api, event, name="pull_request"):
    return api.finished(signed(api, name, json.dumps(event).encode()).json()["id"])["verdict"]["reason"]


def test_an_unexpected_exception_in_a_step(api, hub):
    hub.pull["base"]["ref"] = "no\0branch"
    assert (reason_for(api, hub.event()), hub.state(hub.head)) == ("bug", "error")
    assert ["the run stopped unexpectedly" in each["body"] for each in hub.comments] == [True]


def test_an_unexpected_exception_outside_any_step(api, hub, tmp_path):
    with closing(sqlite3.connect(tmp_path / "data/runs.sqlite", timeout=30)) as database:
        database.execute(
            "CREATE TRIGGER fault BEFORE UPDATE OF starts ON gatekeeper_runs BEGIN SELECT RAISE(ABORT, 'no'); END"
        )
    assert (reason_for(api, hub.event()), hub.state(hub.head)) == ("bug", "error")
    assert ["the run stopped unexpectedly" in each["body"] for each in hub.comments] == [True]


def test_a_forge_that_fails_after_the_status_became_pending(api, hub):
    hub.pull["labels"], hub.denied = [{"name": "allow-unproven"}], ["/permission"]
    assert reason_for(api, hub.event("labeled", "keeper", "allow-unproven")) == "forge-denied"
    assert (hub.state(hub.head), len(hub.comments)) == ("error", 1)


def test_a_request_that_cannot_be_opened(api, hub):
    hub.pull["head"]["ref"], hub.denied = "main", ["/pulls"]
    event = {
        "action": "created",
        "comment": {"id": 1, "body": "/gatekeeper propose shop.py rename total", "user": {"login": "keeper"}},
        "issue": {"number": 7, "pull_request": {"url": "here"}},
        "repository": {"full_name": github.REPO},
    }
    assert reason_for(api, event, "issue_comment") == "forge-denied"
    assert ["answered 403" in each["body"] for each in hub.comments] == [True]
