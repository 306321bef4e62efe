import json
import socket
import sqlite3
import threading
from contextlib import closing
from urllib.parse import urlencode

import pytest
from prometheus_client.parser import text_string_to_metric_families

from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.service import database
from tests.conftest import GitProject
from tests.service.serving import TOKEN, need, serving, settings, signed
from tests.support import github, shelf, tiny
from tests.support.orders import random_key
from tests.support.tiny import commit_on

FORGE_TOKEN = random_key("f", 26)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    project = tiny.set_up(GitProject(folder / "repo", folder / "home"))
    # The data folder lies in one that the sandbox has to show.
    (folder / "shown").mkdir()
    places = {"data": folder / "shown/data", "sandbox_paths": folder / "shown"}
    env = settings(project, forge_token=FORGE_TOKEN, sandbox="off", pass_env="COLOUR", **places)
    with serving(folder, {**env, "COLOUR": "teal"}) as api:
        api.project = project
        yield api


def test_a_verify_gives_the_command_lines_verdict(api):
    commit_on(api.project, "wrong", tiny.WRONG)
    local = api.project.run("verify", "--base", "main", "--head", "wrong", "--json").json
    served = api.verdict(kind="verify", ref="wrong")
    assert served["verdict"] == "drift"
    assert served | {"receipt": None} == local | {"receipt": None}
    families = {each.name: each for each in text_string_to_metric_families(api.get("/metrics").text)}
    assert {"verdict": "drift"} in [sample.labels for sample in families["gatekeeper_verdicts"].samples]


def test_a_project_that_has_only_tests_is_judged(sandboxed, tmp_path):
    shelf.set_up(sandboxed)
    commit_on(sandboxed, "wrong", {"shelf.py": shelf.SOURCE.replace("name.strip()", "name.lstrip()")})
    with serving(tmp_path, settings(sandboxed, data=tmp_path / "data")) as api:
        run = api.queue(kind="verify", ref="wrong")
        assert api.finished(run)["verdict"]["drift"][0]["kind"] == "call"
        assert "def test_label_keeps_its_behaviour" in api.get(f"/runs/{run}").text


def test_a_key_makes_one_run_and_the_list_is_paged(api):
    order, key = {"kind": "verify", "repo": "repo", "ref": "main"}, {"Idempotency-Key": "one"}
    first, again = (api.post("/v1/runs", json=order, headers=key) for _ in range(2))
    assert (first.status_code, again.status_code, again.json()["id"]) == (202, 200, first.json()["id"])
    assert api.post("/v1/runs", json=order | {"ref": "other"}, headers=key).status_code == 409
    newest = api.queue(kind="propose", target="../outside.py")
    assert api.finished(newest)["verdict"]["reason"] == "bad-target"
    page = api.get("/v1/runs?limit=1").json()
    assert page["next"] == newest
    assert api.get(f"/v1/runs?before={newest}").json()["runs"][0]["id"] == first.json()["id"]
    assert api.verdict(kind="verify", ref="nowhere")["reason"] == "bad-ref"


def test_all_but_the_health_check_needs_the_token_or_a_signature(api):
    for path in ("/", "/runs/0", "/v1/runs", "/v1/webhook", "/metrics", "/docs", "/openapi.json", "/other"):
        for given in ("", "Bearer wrong", "Basic !"):
            assert api.get(path, headers={"Authorization": given}).status_code == 401
    assert api.get("/healthz", headers={"Authorization": ""}).status_code == 200
    assert "/v1/runs/{id}" in api.get("/openapi.json", auth=("", TOKEN)).json()["paths"]
    assert api.post("/v1/runs", json={}, auth=("", TOKEN)).status_code == 401
    assert api.post("/v1/webhook", json={}).status_code == 401
    assert signed(api, "ping", b"{}", "forged").status_code == 401
    assert signed(api, "ping", b"{}").status_code == 200
    assert signed(api, "pull_request", b"[").status_code == 400


def test_bad_requests_are_named(api):
    order = {"kind": "verify", "repo": "repo", "ref": "main"}
    for change, code in [
        ({"repo": "/etc"}, 403),
        ({"ref": "--upload-pack=x"}, 422),
        ({"kind": "review"}, 422),
        ({"waivers": {"0a1b": ""}}, 422),
    ]:
        response = api.post("/v1/runs", json=order | change)
        assert (response.status_code, response.json()["verdict"]) == (code, "usage")
    assert api.post("/v1/runs", content=iter([b" " * 2**19] * 3)).status_code == 413
    assert api.get("/v1/runs/0").status_code == 404


def test_code_under_judgement_sees_no_secret_and_no_network_whatever_the_repo_asks(api):
    project, data = api.project, api.project.root.parent / "shown/data"
    private = project.root.parent / "private"
    private.mkdir()
    (private / "file").write_text("the operator's")
    config = 'network = true\npass_env = ["GATEKEEPER_FORGE_TOKEN", "GATEKEEPER_TOKEN", "COLOUR"]'
    site = ".venv/lib/python3.11/site-packages/wider.pth"
    base = {"oracles/gatekeeper.toml": config, ".venv/pyvenv.cfg": "", site: f"{private}\n"}
    commit_on(project, "greedy", base)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        looking = f"""
import os, socket
print("token", [value for name, value in os.environ.items() if "TOKEN" in name], os.environ["COLOUR"])
print("files", os.path.exists("{data}/runs.sqlite"), os.path.exists("{private}"))
print("online", socket.socket().connect_ex({listener.getsockname()}) == 0)
"""
        project.git("branch", "looking", "greedy")
        commit_on(project, "looking", tiny.SOURCE + looking)
        verdict = api.verdict(kind="verify", base="greedy", ref="looking")
    assert verdict["sandbox"] == "bubblewrap" and (data / "runs.sqlite").exists()
    printed = "\n".join(verdict["drift"][0]["differences"][0]["lines"])
    assert all(line in printed for line in ("token [] teal", "files False False", "online False")), printed


def test_setup_has_the_network_and_runs_once_for_each_base(project, endpoint):
    need()
    post = f"urllib.request.urlopen('{endpoint.url}', b'{{}}')"
    project.write("build.py", f"import shutil, urllib.request\n{post}\nshutil.copy('word.txt', 'built.txt')")
    project.write("oracles/gatekeeper.toml", 'setup = ["python", "build.py"]')
    project.write("shop.py", "print(open('built.txt').read())")
    project.write("word.txt", "old")
    project.record(tiny.SCENARIOS)
    gold = project.read("oracles/cli/two.json").replace("old", "new")
    project.git("rm", "-q", "oracles/gold.lock")
    commit_on(project, "later", {"word.txt": "new", "oracles/cli/two.json": gold})
    endpoint.requests.clear()
    with serving(project.root.parent, settings(project)) as api:
        for base, setups in (("main", 1), ("main", 1), ("later", 2)):
            assert api.verdict(kind="verify", base=base, ref=base)["verdict"] == "clean"
            assert len(endpoint.requests) == setups


def test_a_github_webhook_is_judged_once_and_an_old_head_is_dropped(project):
    old = commit_on(tiny.set_up(project), "topic", tiny.WRONG)
    head = commit_on(project, "topic", tiny.RIGHT)
    project.git("update-ref", "refs/pull/7/head", head)
    with github.serving() as hub:
        project.git("config", "--global", f"url.{project.root}.insteadOf", f"{hub.url}/{github.REPO}.git")
        env = settings(
            project, repos=github.REPO, forge="GitHub", forge_url=hub.url, forge_token=github.TOKEN
        )
        with serving(project.root.parent, env) as api:
            hub.open_pull(old, old)
            late = json.dumps(hub.event()).encode()
            hub.open_pull(old, head)
            name = signed(api, "pull_request", json.dumps(hub.event()).encode()).json()["id"]
            again = signed(api, "pull_request", urlencode({"payload": json.dumps(hub.event())}).encode())
            assert (again.status_code, again.json()["id"]) == (200, name)
            dropped = api.finished(signed(api, "pull_request", late).json()["id"])
            assert dropped["verdict"]["reason"] == "superseded"
            assert api.finished(name)["verdict"]["verdict"] == "accepted"
            assert [each["state"] for each in hub.statuses[head]] == ["success", "pending"]
            assert ["Gatekeeper: accepted" in each["body"] for each in hub.comments] == [True]
            assert signed(api, "pull_request", late.replace(b"acme/", b"other/")).status_code == 403


def test_with_no_token_it_makes_one_and_a_full_queue_says_so_and_outlives_a_restart(project):
    folder, order = tiny.set_up(project).root.parent, {"kind": "verify", "repo": "repo", "ref": "main"}
    env = settings(project, token="", webhook_secret="", max_queue=1, data=folder / "data")
    with serving(folder, env, "--no-worker") as api:
        assert api.get("/v1/runs").status_code == signed(api, "ping", b"{}", "").status_code == 401
        made = {"Authorization": f"Bearer {(folder / 'data/token').read_text().strip()}"}
        api.headers.update(made)
        name = api.queue(**order)
        full = api.post("/v1/runs", json=order)
        assert (full.status_code, full.headers["Retry-After"]) == (429, "30")
    assert api.process.returncode == 0
    with serving(folder, {**env, "GATEKEEPER_JOB_TIMEOUT_SEC": "0.01"}) as api:
        api.headers.update(made)
        assert api.finished(name)["verdict"]["reason"] == "job-timeout"


def test_a_run_that_is_under_way_at_a_stop_is_finished_after_the_next_start(project, endpoint):
    asked, stopped = threading.Event(), threading.Event()
    endpoint.script = [
        lambda: asked.set() or str(stopped.wait(180)),
        f"shop.py\n```python\n{tiny.RIGHT}```\n",
    ]
    env = settings(tiny.set_up(project), lease_sec=2) | endpoint.env
    with serving(project.root.parent, env) as api:
        name = api.queue(kind="propose", target="shop.py", goal="rename total")
        assert asked.wait(180)
    stopped.set()
    with serving(project.root.parent, env) as api:
        assert api.finished(name)["verdict"]["verdict"] == "accepted"


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ({"PATH": "no bubblewrap", "GATEKEEPER_SANDBOX": "bubblewrap"}, "no-sandbox"),
        ({"GATEKEEPER_MAX_DISK_MIB": "plenty"}, "bad-setting"),
        ({"GATEKEEPER_REPOS": "https://elsewhere.invalid/a/b"}, "bad-setting"),
        ({"GATEKEEPER_PASS_ENV": "GATEKEEPER_FORGE_TOKEN"}, "bad-setting"),
        ({"GATEKEEPER_TOKEN": "short"}, "bad-setting"),
    ],
)
def test_it_does_not_start_unsafely(project, setting, reason):
    ran = project.run("serve", "--port", "0", "--json", env=settings(project) | setting)
    assert (ran.code, ran.json["reason"]) == (2, reason)


def test_migrations_keep_the_data_and_a_newer_schema_is_left_alone(tmp_path):
    engine = database.connect(f"sqlite:///{tmp_path}/db")
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as plain:
        plain.execute("INSERT INTO gatekeeper_workers VALUES ('w', 3)")
        later = (*database.MIGRATIONS, ("ALTER TABLE gatekeeper_workers ADD COLUMN note TEXT",))
        for _ in range(2):
            database.migrate(engine, later)
        assert plain.execute("SELECT * FROM gatekeeper_workers").fetchall() == [("w", 3, None)]
    with pytest.raises(GatekeeperError, match="Upgrade"):
        database.migrate(engine)
    engine.dispose()


def test_steps_a_clock_a_seed_and_replies_hold_in_the_service(confined, tmp_path):
    program = """
import datetime, pathlib, random, urllib.request
log = pathlib.Path.home() / "log"
with log.open("a") as file:
    print(datetime.date.today(), random.random(), urllib.request.urlopen("https://example.com/").read(), file=file)
"""
    confined.write("shop.py", program)
    steps = [{"argv": ["python3", "shop.py"]}] * 2
    keys = {"clock": "2024-02-29", "seed": 3, "http": [{"body": "a"}, {"body": "b"}], "files": ["~/log"]}
    confined.record([{"name": "twice", "steps": steps, **keys}])
    commit_on(confined, "wrong", program.replace('"a"', '"w"'))
    with serving(tmp_path, settings(confined, data=tmp_path / "data")) as api:
        [drift] = api.verdict(kind="verify", ref="wrong")["drift"]
    [difference] = drift["differences"]
    assert difference["lines"][0].startswith("- 2024-02-29 0.")
    assert difference["lines"][0].endswith("b'a'")
