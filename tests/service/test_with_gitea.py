"""The bot against a real Gitea and a real PostgreSQL."""

import json
import threading
import time
from contextlib import ExitStack

import pytest

from benchmarks.service_processes import postgres, until, worker
from tests.service import gitea
from tests.service.serving import SECRET, need, serving, settings
from tests.support import tiny


class Site:
    def __init__(self, stack, project, endpoint):
        self.stack, self.project, self.endpoint = stack, tiny.set_up(project), endpoint
        self.folder = project.root.parent
        self.forge = forge = stack.enter_context(gitea.serving(self.folder / "gitea"))
        self.env = endpoint.env | settings(
            project,
            repos=gitea.REPO,
            forge="gitea",
            forge_url=forge.url,
            forge_token=forge.token,
            database_url=stack.enter_context(postgres(self.folder)),
            lease_sec=3,
        )
        self.api = stack.enter_context(serving(self.folder, self.env, "--no-worker"))
        self.worker = self.start_worker("first")
        project.git("push", "-q", forge.remote, "main")
        until(lambda: not forge.call("GET", f"/repos/{gitea.REPO}")["empty"])  # it takes in a push later
        hook = {"url": f"{self.api.url}/v1/webhook", "content_type": "json", "secret": SECRET}
        forge.call("POST", "hooks", type="gitea", active=True, config=hook, events=["pull_request", "issues"])

    def start_worker(self, name):
        return self.stack.enter_context(worker(self.folder, self.env, name))

    def push(self, files):
        commit = tiny.commit_on(self.project, "topic", files)
        self.project.git("push", "-q", self.forge.remote, "topic")
        return commit

    def open_pull(self, files):
        """Pull request 1, marked as a refactor. Returns its head."""
        commit = self.push(files)
        until(lambda: len(self.forge.call("GET", "branches")) == 2)  # Gitea takes in a push later
        self.forge.call("POST", "pulls", head="topic", base="main", title="Refactor the price")
        return commit


@pytest.fixture
def site(project, endpoint):
    need("gitea", "initdb")
    with ExitStack() as stack:
        yield Site(stack, project, endpoint)


def test_a_maintainer_waives_one_head_of_a_fork(site):
    forge, project = site.forge, site.project
    forge.call("POST", "forks", "guest", name="shop")
    labels = [
        forge.call("POST", "labels", name=name, color="#cccccc")["id"] for name in ("allow-unproven", "x")
    ]

    def push(source):
        commit = tiny.commit_on(project, "topic", source)
        project.git("push", "-q", forge.remote.replace("owner", "guest"), "topic")
        return commit

    def verdict_after(method, path, user="owner", **body):
        """Of the run that this call leads to."""
        known = site.api.get("/v1/runs").json()["runs"]
        time.sleep(1)  # Gitea's events are told apart by the second
        forge.call(method, path, user, **body)
        new = until(lambda: site.api.get("/v1/runs").json()["runs"][: -len(known) or None], 30)
        return site.api.finished(new[0]["id"])["verdict"]["verdict"]

    def waive():
        return verdict_after("POST", "issues/1/labels", labels=labels[:1])

    head = push(tiny.UNPROVEN)
    assert (
        verdict_after("POST", "pulls", "guest", head="guest:topic", base="main", title="Refactor")
        == "unproven"
    )
    assert waive() == "accepted"
    assert forge.status(head, "success") and "Waived by owner" in forge.said(1)[0]["body"]
    assert verdict_after("DELETE", f"issues/1/labels/{labels[0]}") == "unproven"
    assert waive() == "accepted"

    # The timeline leaves out a push to a closed request.
    forge.call("PATCH", "pulls/1", "guest", state="closed")
    head = push(tiny.UNPROVEN + "# unseen\n")
    project.git("push", "-q", forge.remote, "topic")  # reopening by the API, unlike the page, fetches nothing
    time.sleep(3)  # Gitea takes in a push later
    assert verdict_after("PATCH", "pulls/1", "guest", state="open") == "unproven"
    assert verdict_after("POST", "issues/1/labels", labels=labels[1:]) == "unproven"
    assert verdict_after("DELETE", f"issues/1/labels/{labels[0]}") == "unproven"
    assert waive() == "accepted"

    # Remarks on lines count towards its pages but are not shown, so a page before the push is empty.
    remarks = [{"path": "shop.py", "new_position": 1, "body": "hm"}] * 100
    forge.call("POST", "pulls/1/reviews", "guest", event="COMMENT", body="hm", comments=remarks)
    assert forge.status(push(tiny.UNPROVEN + "# more\n"), "failure").startswith("unproven")
    assert verdict_after("DELETE", f"issues/1/labels/{labels[1]}") == "unproven"
    assert len(forge.said(1)) == 1


def test_a_request_between_branches_with_odd_names(site):
    forge, project = site.forge, site.project
    base, head = "größe/#1+50%25@x", 'it\'s"日本"'
    commit = tiny.commit_on(project, "topic", tiny.WRONG)
    project.git("push", "-q", forge.remote, f"main:refs/heads/{base}", f"topic:refs/heads/{head}")
    until(lambda: len(forge.call("GET", "branches")) == 3)
    forge.call("POST", "pulls", head=head, base=base, title="Refactor the price")
    assert forge.status(commit, "failure").startswith("drift")


def test_a_pull_request_goes_red_then_green_in_one_comment(site):
    forge = site.forge
    wrong = site.open_pull(tiny.WRONG)
    assert forge.status(wrong, "failure").startswith("drift")
    (red,) = forge.said(1)
    assert 'scenario "two" changed stdout' in red["body"]
    assert forge.status(site.push(tiny.RIGHT), "success").startswith("accepted")
    (green,) = forge.said(1)
    assert green["id"] == red["id"] and "Gatekeeper: accepted" in green["body"]


def test_a_workflow_speaks_in_the_same_comment(site):
    """`gatekeeper ci`, in a shallow clone of the private repo that holds no credentials."""
    forge = site.forge
    forge.status(site.open_pull(tiny.RIGHT), "success")
    clone = site.folder / "clone"
    site.project.git("clone", "-q", "--depth=1", forge.remote, str(clone))
    site.project.git("-C", str(clone), "remote", "set-url", "origin", f"{forge.url}/{gitea.REPO}")
    (site.folder / "event.json").write_text(json.dumps({"pull_request": forge.call("GET", "pulls/1")}))
    env = {"GITHUB_EVENT_PATH": str(site.folder / "event.json"), "GITHUB_TOKEN": forge.token}
    env |= {"GITHUB_SERVER_URL": forge.url, "GITHUB_API_URL": f"{forge.url}/api/v1"}
    verdict = site.project.run("ci", "--json", env=env, cwd=clone).json
    assert (verdict["verdict"], verdict["warnings"], len(forge.said(1))) == ("accepted", [], 1)


def test_a_waiver_lasts_for_one_head(site):
    forge = site.forge
    head = site.open_pull(tiny.UNPROVEN)
    assert forge.status(head, "failure").startswith("unproven")
    label = forge.call("POST", "labels", name="allow-unproven", color="#cccccc")
    forge.call("POST", "issues/1/labels", labels=[label["id"]])
    forge.status(head, "success")
    assert "Waived by owner" in forge.said(1)[0]["body"]
    assert forge.status(site.push(tiny.UNPROVEN + "# more\n"), "failure").startswith("unproven")


def test_editing_gold_is_refused(site):
    gold = site.project.read("oracles/cli/two.json").replace("7", "9")
    head = site.open_pull({"shop.py": tiny.WRONG, "oracles/cli/two.json": gold})
    assert site.forge.status(head, "failure").startswith("refused")
    assert "Split it" in site.forge.said(1)[0]["body"]


def test_a_forged_webhook_is_turned_away(site):
    headers = {"X-Gitea-Event": "pull_request", "X-Gitea-Signature": "0" * 64}
    assert site.api.post("/v1/webhook", json={}, headers=headers).status_code == 401


def test_a_comment_opens_a_pull_request_though_its_worker_is_killed(site):
    forge, killed = site.forge, threading.Event()
    number = forge.call("POST", "issues", title="Tidy the shop")["number"]
    forge.call("POST", f"issues/{number}/comments", "guest", body="/gatekeeper propose shop.py")
    refused = until(
        lambda: [run for run in site.api.get("/v1/runs").json()["runs"] if run["request"].get("author")]
    )
    assert site.api.finished(refused[0]["id"])["verdict"]["reason"] == "no-access"

    def kill_the_worker():
        site.worker.kill()
        killed.set()
        return "too late"

    drafts = [f"shop.py\n```python\n{source}```\n" for source in (tiny.WRONG, tiny.RIGHT)]
    site.endpoint.script = [drafts[0], kill_the_worker, drafts[1]]
    forge.call("POST", f"issues/{number}/comments", body="/gatekeeper propose shop.py rename total")
    assert killed.wait(180)
    site.start_worker("second")
    (reply,) = until(lambda: forge.said(number))
    opened = forge.call("GET", f"pulls/{number + 1}")
    assert f"Opened #{opened['number']}" in reply["body"]
    # The finished call was not repeated: only the one that was cut off.
    first, cut_off, again = site.endpoint.prompts
    assert first != cut_off == again
    site.project.git("fetch", "-q", forge.remote, opened["head"]["ref"])
    assert site.project.git("show", "FETCH_HEAD:shop.py") == tiny.RIGHT
    assert forge.status(opened["head"]["sha"], "success").startswith("accepted")
    assert len(forge.said(number)) == 1
