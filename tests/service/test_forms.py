"""Signing in, forms and filters, over plain HTTP requests."""

import json
import re
import sqlite3
from contextlib import ExitStack, closing

import httpx
import pytest

from benchmarks.service_processes import postgres
from tests.service.serving import TOKEN, need, serving, settings, signed
from tests.support import github, tiny

ORDER = {"kind": "verify", "repo": "repo", "ref": "main"}


@pytest.fixture
def api(project, tmp_path):
    env = settings(tiny.set_up(project), max_queue=2, data=tmp_path / "data")
    with serving(tmp_path, env, "--no-worker") as api:
        yield api


def browser_for(api, **options):
    return httpx.Client(base_url=api.url, headers={"Accept": "text/html"}, trust_env=False, **options)


def hidden_fields(browser):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', browser.get("/new").text))


def test_a_cookie_opens_the_pages_and_no_more(api):
    with browser_for(api) as browser:
        for then in (
            "//elsewhere.invalid",
            "https://elsewhere.invalid",
            "\\\\elsewhere.invalid",
            "a\r\nX: y",
        ):
            answer = browser.post("/sign-in", data={"token": TOKEN, "then": then})
            assert answer.next_request.url.host == "127.0.0.1" and "x" not in answer.headers
        cookie = answer.headers["set-cookie"]
        assert "HttpOnly" in cookie and "Secure" not in cookie and TOKEN not in cookie
        assert browser.get("/v1/runs").status_code == 200
        assert browser.post("/v1/runs", json=ORDER).status_code == 401
        forged = {"Cookie": f"gatekeeper=0{browser.cookies['gatekeeper']}"}
        assert browser.get("/", headers=forged).status_code == 401
        behind_tls = browser.post("/sign-in", data={"token": TOKEN}, headers={"Origin": "https://gate.test"})
        assert "Secure" in behind_tls.headers["set-cookie"]


def test_a_form_needs_its_own_visitors_token_and_makes_one_run(api):
    with browser_for(api) as browser, browser_for(api, auth=("anyone", TOKEN)) as with_password:
        browser.post("/sign-in", data={"token": TOKEN})
        form = ORDER | hidden_fields(browser)
        assert with_password.post("/new", data=form).status_code == 403
        assert browser.post("/new", data=form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        for wrong, code in (({"kind": "review"}, 422), ({"ref": ""}, 422), ({"repo": "/etc"}, 403)):
            answer = browser.post("/new", data=form | wrong)
            assert (answer.status_code, "The run was not started" in answer.text) == (code, True)
        first, again = (browser.post("/new", data=form).headers["location"] for _ in range(2))
        other = with_password.post("/new", data=ORDER | hidden_fields(with_password)).headers["location"]
        assert first == again != other
        assert browser.post("/new", data=form | {"ref": "edited"}).status_code == 429
        assert "<h1>" in browser.post("/new", content=b" " * 2**21).text


def test_a_failure_of_the_service_itself_is_a_page_too(api, tmp_path):
    api.queue(**ORDER)
    with (
        browser_for(api, auth=("", TOKEN)) as browser,
        closing(sqlite3.connect(tmp_path / "data/runs.sqlite")) as db,
    ):
        for damage, code in (
            ("UPDATE gatekeeper_runs SET request = '{}'", 500),
            ("DROP TABLE gatekeeper_runs", 503),
        ):
            db.executescript(damage)
            answer = browser.get("/", headers={"Connection": "close"})
            assert (answer.status_code, "<h1>" in answer.text) == (code, True)
            assert api.get("/v1/runs", headers={"Connection": "close"}).json()["verdict"] == "failed"


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_runs_are_filtered_and_paged_in_either_database(project, tmp_path, database):
    with ExitStack() as stack:
        env = settings(tiny.set_up(project), repos=f"{project.root},{github.REPO}")
        if database == "PostgreSQL":
            need("initdb")
            env["GATEKEEPER_DATABASE_URL"] = stack.enter_context(postgres(tmp_path))
        api = stack.enter_context(serving(tmp_path, env, "--no-worker"))
        hub = stack.enter_context(github.serving())
        hub.open_pull("a" * 40, "b" * 40)
        review = signed(api, "pull_request", json.dumps(hub.event()).encode()).json()["id"]
        odd = api.queue(kind="verify", ref="Größe/50%_x'\"")
        plain = api.queue(kind="verify", ref="50-xx")
        step = api.queue(kind="propose", target="shop.py", goal="split the total")

        def found(**query):
            return [run["id"] for run in api.get("/v1/runs", params=query).json()["runs"]]

        assert found(repo="REPO") == [step, plain, odd]
        assert found(q="größe 50%_x'\"") == found(q="%") == found(q=odd) == [odd]
        assert found(q="#7") == found(repo=github.REPO, status="queued") == [review]
        assert found(q="total shop") == [step]
        assert found(status="drift") == found(q="ref") == []
        assert found(q="verify", before=plain) == [odd]
        assert 'id="newer"' in api.get("/", params={"before": plain}).text
        assert f"/{github.REPO}/issues/7" in api.get(f"/runs/{review}").text
