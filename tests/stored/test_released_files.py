"""What a release stored opens whole in every later one.

Each folder here is named for a released commit, and holds files that it wrote for the program in project.py:
the oracle, the receipts and the undo record, and an SQL dump of the service's database. answers.json has what
that release itself gave for them. Never edit these files. Add a folder when a format changes.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.service.serving import serving, settings
from tests.stored.project import TOOL, commit_program

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, project):
    commit_program(project)
    shutil.copytree(request.param / "oracles", project.root / "oracles")
    shutil.copytree(request.param / "history", project.root / ".git/gatekeeper")
    project.folder = request.param
    project.answers = json.loads((request.param / "answers.json").read_text())
    return project


def assert_holds(now, then):
    """A later release may add fields, and must keep those that there were."""
    if isinstance(then, dict):
        for name in then:
            assert_holds(now[name], then[name])
    elif isinstance(then, list):
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other)
    else:
        assert now == then


def test_the_oracle_passes_and_still_judges(stored):
    checked = stored.run("check", "--json").json
    assert (checked["reason"], checked["warnings"]) == ("clean", [])
    assert len(checked["scenarios"]) == 5
    assert len(stored.judge("tool.py", "* 3", "* 4")["drift"]) == 4


def test_recording_again_gives_the_same_gold(stored):
    assert stored.run("record", "--update", "--reason", "again").code == 0
    for gold in (stored.folder / "oracles/cli").iterdir():
        assert stored.read(f"oracles/cli/{gold.name}") == gold.read_text()


def test_the_lock_still_notices_an_edited_scenario(stored):
    stored.write("oracles/in.txt", "another text\n")
    assert stored.run("verify", "--base", "HEAD").code == 8
    assert "edited" in stored.run("check").out


def test_receipts_are_listed_shown_and_replayed(stored):
    assert_holds(stored.run("log", "--json").json["receipts"], stored.answers["log"]["receipts"])
    for receipt, answer in stored.answers["show"].items():
        assert_holds(stored.run("show", receipt, "--json").json, answer)
    for row in stored.answers["log"]["receipts"]:
        replayed = stored.run("verify", "--receipt", row["id"], "--json").json
        assert replayed["verdict"] == row["verdict"]


def test_an_applied_step_can_be_undone(stored):
    stored.write("tool.py", TOOL.replace("total", "cost"))
    assert stored.run("undo").code == 0
    assert stored.read("tool.py") == TOOL


def test_the_service_opens_its_database_and_goes_on(stored, tmp_path):
    stored.commit()
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/runs.sqlite")) as database:
        database.executescript((stored.folder / "database.sql").read_text())
    with serving(tmp_path, settings(stored, data=tmp_path / "data")) as api:
        for run in stored.answers["runs"]:
            assert_holds(api.get(f"/v1/runs/{run['id']}").json(), run)
            assert api.get(f"/runs/{run['id']}").status_code == 200
        assert api.verdict(kind="verify", ref="main")["reason"] == "no-change"
