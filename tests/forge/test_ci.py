import json
import re
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.forge import bot
from gatekeeper.forge.client import Client, Forge
from gatekeeper.forge.events import read_pull
from tests.support import github, shelf, tiny
from tests.support.orders import random_key
from tests.support.tiny import commit_on


class Workflow:
    """A job in a shallow clone of main, as actions/checkout makes by default."""

    def __init__(self, project, hub, set_up=tiny.set_up):
        self.project, self.hub, self.temp = set_up(project), hub, project.root.parent
        self.clone = self.temp / "clone"
        project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(self.clone))

    def push(self, files, message="step", **pull):
        head = commit_on(self.project, "topic", files, message)
        self.hub.open_pull(self.project.git("rev-parse", "main").strip(), head, **pull)
        return head

    def run(self, *options, event=None, name="pull_request", api=""):
        (self.temp / "event.json").write_text(json.dumps(event or self.hub.event()))
        env = {
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary.md"),
            "GITHUB_SERVER_URL": self.hub.url,
            "GITHUB_API_URL": self.hub.url + api,
            "GITHUB_TOKEN": github.TOKEN,
        }
        return self.project.run("ci", *options, env=env, cwd=self.clone)

    def post(self, head, branch="topic"):
        run = {"head_sha": head, "head_branch": branch, "head_repository": {"full_name": "guest/shop"}}
        event = {"workflow_run": run, "repository": {"full_name": github.REPO}}
        return self.run("--post", self.temp / "verdict.json", "--json", event=event, name="workflow_run")


@pytest.fixture
def hub():
    with github.serving() as server:
        yield server


@pytest.fixture
def job(project, hub):
    return Workflow(project, hub)


def test_an_unmarked_request_is_not_judged(job, hub):
    head = job.push(tiny.WRONG, title="Raise the price")
    ran = job.run()
    assert (ran.code, hub.comments, hub.state(head)) == (0, [], "success")
    assert "not marked as a refactor" in ran.out


def test_a_project_that_has_only_tests_gets_its_counterexample_in_the_comment(sandboxed, hub):
    job = Workflow(sandboxed, hub, shelf.set_up)
    head = job.push({"shelf.py": shelf.SOURCE.replace("name.strip()", "name.lstrip()")}, labels=["refactor"])
    assert (job.run().code, hub.state(head)) == (3, "failure")
    assert "def test_label_keeps_its_behaviour" in hub.comments[0]["body"]
    head = job.push({"shelf.py": shelf.SOURCE.replace("_padded", "_filled")}, labels=["refactor"])
    assert (job.run().code, hub.state(head)) == (0, "success")


def test_drift_names_its_first_commit_and_a_mend_updates_the_same_comment(job, hub):
    # More than a page of comments, all of them a stranger's that bear our marker.
    stranger = {"user": {"login": "guest"}, "body": "<!-- gatekeeper -->\nmine"}
    hub.comments += [{"id": at, **stranger} for at in range(101)]
    job.push(tiny.RIGHT)
    culprit = job.push(tiny.WRONG, "Simplify")
    head = job.push(tiny.WRONG + "# done\n", title="Tidy", labels=["Refactor"])
    ran = job.run("--junit", job.temp / "out/junit.xml", "--sarif", job.temp / "out/found.sarif")
    assert (ran.code, hub.state(head)) == (3, "failure"), ran.out
    assert f"first commit that drifts: {culprit[:10]} Simplify" in ran.out
    assert ran.out.startswith("::error file=shop.py,line=5,title=Gatekeeper%3A drift::")
    assert culprit[:10] in hub.comments[101]["body"]
    assert 'scenario "two" changed stdout' in (job.temp / "summary.md").read_text()
    assert ElementTree.parse(job.temp / "out/junit.xml").find("testsuite").get("failures") == "2"
    (result,) = json.loads((job.temp / "out/found.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 5}

    head = job.push(tiny.RIGHT)
    assert (job.run().code, hub.state(head), len(hub.comments)) == (0, "success", 102)
    assert "Gatekeeper: accepted" in hub.comments[101]["body"]
    assert all(each["body"] == stranger["body"] for each in hub.comments[:101])


def test_the_first_drift_is_found_though_the_base_was_merged_in_later(job):
    culprit = job.push(tiny.WRONG)
    job.project.write("oracles/gatekeeper.toml", "# new on main")
    job.project.commit()
    job.project.git("switch", "-q", "topic")
    job.project.git("merge", "-q", "--no-edit", "main")
    job.push({})
    assert job.run("--json").json["first_drift"] == culprit


def test_a_request_cannot_weaken_its_own_judge(job):
    gold = job.project.read("oracles/cli/two.json").replace("7", "9")
    job.push({"shop.py": tiny.WRONG, "oracles/cli/two.json": gold})
    verdict = job.run("--json").json
    assert (verdict["verdict"], verdict["drift"][0]["name"]) == ("refused", "two")
    assert "Split it" in verdict["message"]


def test_a_waiver_is_a_maintainers_for_one_head_and_never_for_drift(job, hub):
    def label(sender):
        return job.run("--json", event=hub.event("labeled", sender, "allow-unproven")).json

    job.push(tiny.UNPROVEN, labels=["allow-unproven"])
    assert label("triager")["verdict"] == "unproven"
    assert label("keeper")["verdict"] == "accepted"
    assert job.run("--json", event=hub.event("edited", "guest")).json["waived_by"] == "keeper"
    job.push(tiny.UNPROVEN + "# more\n", labels=["allow-unproven"])
    assert job.run().code == 5
    assert "take off and put back" in hub.comments[0]["body"]
    job.push(tiny.WRONG, labels=["allow-unproven"])
    assert label("keeper")["verdict"] == "drift"


def test_a_verdict_for_an_old_head_leaves_the_comment_alone(job, hub):
    old = job.push(tiny.WRONG)
    event = hub.event()
    job.push(tiny.RIGHT)
    assert (job.run(event=event).code, hub.comments, hub.state(old)) == (3, [], "failure")


def test_a_programs_text_stays_text_and_the_token_stays_secret(job, hub):
    job.project.write("oracles/gatekeeper.toml", 'pass_env = ["GITHUB_TOKEN"]')
    job.project.commit()
    printed = '"```\\n@everyone <img src=x> ##[error]x", __import__("os").environ.get("GITHUB_TOKEN")'
    job.push(f'{tiny.SOURCE}print({printed})\n"""\n::set-output name=x::y\n"""\n', "::warning::z")
    ran = job.run()
    assert [line[:12] for line in ran.out.splitlines() if line.lstrip().startswith("::")] == ["::error file"]
    assert "##[" not in ran.out + ran.err
    body = hub.comments[0]["body"]
    assert "x None" in body
    assert "@everyone" not in re.sub(r"(?ms)^(`{3,})text$.*?^\1$", "", body)


def test_a_forks_verdict_is_posted_by_a_second_job_that_does_not_trust_it(job, hub):
    head = job.push(tiny.WRONG, fork=True)
    assert job.run("--output", job.temp / "verdict.json").code == 3
    assert all(method == "GET" for method, _ in hub.calls)
    assert (job.post("0" * 40).json["reason"], hub.comments) == ("superseded", [])
    assert (job.post(head).code, hub.state(head)) == (0, "failure")
    assert "Gatekeeper: drift" in hub.comments[0]["body"]

    written = json.loads((job.temp / "verdict.json").read_text())
    (job.temp / "verdict.json").write_text(json.dumps({**written, "exit_code": 0}))
    hub.files = [".github/workflows/gatekeeper.yml"]
    assert (job.post(head).code, hub.state(head)) == (0, "failure")
    assert "Gatekeeper: refused" in hub.comments[0]["body"]
    (job.temp / "verdict.json").write_text(json.dumps({**written, "drift": "none"}))
    assert job.post(head).json["reason"] == "bad-verdict"


def test_trouble_with_the_forge(job, hub):
    head = job.push(tiny.RIGHT, title="Not marked")
    hub.trouble = [(403, {"Retry-After": "0"}), (502, {})]
    assert (job.run().code, hub.state(head)) == (0, "success")
    hub.trouble = [(401, {})] * 2
    assert job.run().code == 7
    hub.read_only = True
    ran = job.run()
    assert ran.code == 0
    assert "not posted" in ran.out


def test_where_it_cannot_judge_it_says_what_to_do(job, hub):
    head = job.push(tiny.RIGHT)
    assert job.run("--json", name="pull_request_target").json["reason"] == "unsafe-event"
    assert job.run("--json", event={"pull_request": {}}).json["reason"] == "bad-event"
    assert "verify --base" in job.project.run("ci").out
    job.project.git("-C", str(job.clone), "remote", "set-url", "origin", str(job.temp / "gone"))
    ran = job.run()
    assert (ran.code, hub.state(head)) == (2, "error")
    assert "is shallow" in ran.out and "fetch-depth: 0" in ran.out


def test_a_maintainer_waives_one_head_of_a_fork(job, hub):
    def judged_and_posted(*event):
        hub.read_only = True
        job.run("--output", job.temp / "verdict.json", event=hub.event(*event))
        hub.read_only, hub.denied = False, []
        assert job.post(hub.pull["head"]["sha"]).code == 0
        return hub.state(hub.pull["head"]["sha"])

    job.push(tiny.UNPROVEN, labels=["allow-unproven"], fork=True)
    assert judged_and_posted("labeled", "triager", "allow-unproven") == "failure"
    assert judged_and_posted("labeled", "keeper", "allow-unproven") == "success"
    assert judged_and_posted("edited", "guest") == "success"
    assert "Waived by keeper" in hub.comments[0]["body"]
    job.push(tiny.UNPROVEN + "# more\n", labels=["allow-unproven"], fork=True)
    assert judged_and_posted("synchronize", "guest") == "failure"
    for sender, state in (("triager", "error"), ("keeper", "success")):
        hub.denied = ["/permission"]  # to the fork's job alone
        assert judged_and_posted("labeled", sender, "allow-unproven") == state
    assert len(hub.comments) == 1


def test_a_forks_job_that_left_no_verdict_takes_an_earlier_pass_away(job, hub):
    head = job.push(tiny.WRONG, fork=True)
    hub.statuses[head] = [{"context": "gatekeeper", "state": "success"}]
    assert (job.post(head).code, hub.state(head)) == (2, "error")
    assert "left no verdict" in hub.comments[0]["body"]
    hub.pull["state"] = "closed"
    job.run("--output", job.temp / "verdict.json")
    assert job.post(head).json["reason"] == "superseded"


def test_a_crash_takes_an_earlier_pass_away(job, hub):
    head = job.push(tiny.WRONG, title="Not marked")
    job.run()
    hub.pull["title"], hub.pull["base"]["ref"] = "refactor", "no\0branch"
    assert job.run().code == 1
    assert [each["state"] for each in hub.statuses[head]] == ["error", "pending", "success"]
    assert "Gatekeeper: failed" in hub.comments[0]["body"]


def test_an_event_from_before_the_mark_gives_no_pass(job, hub):
    head = job.push(tiny.WRONG, title="Not marked")
    event = json.loads(json.dumps(hub.event()))
    hub.pull["labels"] = [{"name": "refactor"}]
    assert (job.run(event=event).code, hub.state(head)) == (3, "failure")


def test_a_pass_is_dropped_if_the_request_is_marked_or_retargeted_meanwhile(hub):
    hub.open_pull("a" * 40, "b" * 40)
    now = read_pull(hub.pull)
    with closing(Client(Forge(hub.url, hub.url, github.TOKEN), github.REPO)) as client:
        for judged in (replace(now, title="Not marked"), replace(now, base_branch="other")):
            assert not bot.publish(client, judged, ReviewResult(bot.NOT_MARKED))
    assert hub.statuses == {}


def test_a_second_request_for_the_same_commit_cannot_turn_the_first_green(job, hub):
    head = job.push(tiny.UNPROVEN)
    assert job.run().code == 5
    hub.others = [json.loads(json.dumps(hub.pull)) | {"number": 6}]
    hub.pull["title"] = "Not marked"
    assert (job.run().code, hub.state(head)) == (0, "failure")
    hub.pull["title"], hub.pull["base"]["ref"] = "refactor", "topic"  # where it changes nothing
    assert (job.run().code, hub.state(head)) == (0, "failure")
    assert "#6" in hub.statuses[head][0]["description"]
    hub.others = []
    assert (job.run().code, hub.state(head)) == (0, "success")


def test_the_status_is_set_though_the_comment_is_denied(job, hub):
    head = job.push(tiny.WRONG)
    hub.denied = ["/comments"]
    assert (job.run().code, hub.state(head)) == (3, "failure")


def queued(job, hub, ahead=None):
    """The verdict in the merge queue, and the status of its commit."""
    base, head = tiny.enqueue(job.project, "topic", ahead)
    verdict = job.run("--json", event=hub.queue_event(base, head), name="merge_group").json
    return verdict["verdict"], hub.state(head)


def test_a_queued_request_is_judged_without_the_changes_of_those_ahead(job, hub):
    head = job.push(tiny.RIGHT)
    assert queued(job, hub, {"feature.py": "print(1)\n"}) == ("accepted", "success")
    assert (hub.comments, head in hub.statuses) == ([], False)
    job.push(tiny.WRONG, fork=True)
    assert queued(job, hub, {"other.py": ""}) == ("drift", "failure")
    assert ["merge queue" in each["body"] for each in hub.comments] == [True]
    hub.pull["title"] = "Raise the price"
    assert queued(job, hub, {"third.py": ""}) == ("clean", "success")


def test_the_waiver_of_a_head_holds_in_the_queue(job, hub):
    job.push(tiny.UNPROVEN, labels=["allow-unproven"])
    assert queued(job, hub, {"a.py": ""}) == ("unproven", "failure")
    job.run(event=hub.event("labeled", "keeper", "allow-unproven"))
    assert queued(job, hub, {"b.py": ""}) == ("accepted", "success")


def test_a_queue_is_not_left_waiting_for_a_request_that_cannot_be_read(job, hub):
    job.push(tiny.RIGHT)
    hub.denied = ["/pulls/7"]
    assert queued(job, hub)[1] == "error"


def test_a_run_that_missed_the_waiver_does_not_undo_it_nor_bring_it_back(hub):
    hub.open_pull("a" * 40, head := "b" * 40)
    before = read_pull(hub.pull)
    hub.pull["labels"] = [{"name": "allow-unproven"}]
    labelled = read_pull(hub.pull)
    unproven = bot.for_pull(ReviewResult(Verdict(Status.UNPROVEN, Reason.NOT_RUN, "")), before)
    waived = bot.for_pull(ReviewResult(Verdict(Status.OK, Reason.ALLOWED_UNPROVEN, "")), labelled, "keeper")
    with closing(Client(Forge(hub.url, hub.url, github.TOKEN), github.REPO)) as client:
        bot.publish(client, labelled, waived)
        bot.publish(client, before, unproven)
        assert hub.state(head) == "success"
        hub.pull["labels"] = []
        bot.publish(client, before, unproven)
        bot.publish(client, labelled, waived)
        assert hub.state(head) == "failure"


def test_a_forks_pass_against_another_base_is_not_posted(job, hub):
    head = job.push(tiny.RIGHT, fork=True)
    assert job.run("--output", job.temp / "verdict.json").code == 0
    hub.pull["base"]["ref"] = "release"
    assert (job.post(head).code, hub.state(head)) == (0, "error")


def test_a_forks_job_on_an_enterprise_server_points_to_the_service(job):
    job.push(tiny.RIGHT, title="Not marked", fork=True)
    assert "gatekeeper serve" in job.run(api="/api/v3").out


@pytest.mark.parametrize("name", tiny.ODD_BRANCHES)
def test_any_branch_name_will_do(job, hub, name):
    head = job.push(tiny.RIGHT, fork=True)
    job.project.git("update-ref", f"refs/heads/{name}", "main")
    job.project.git("tag", "v1", head)
    hub.pull["base"]["ref"] = hub.pull["head"]["ref"] = name
    assert job.run("--output", job.temp / "verdict.json", "--json").json["verdict"] == "accepted"
    assert (job.post(head, name).json["reason"], hub.state(head)) == ("posted", "success")


def test_a_token_in_the_url_of_origin_is_not_posted(job, hub):
    job.push(tiny.RIGHT)
    token = random_key()
    # The server answers 401, and git then asks for the password of this user.
    job.project.git("-C", str(job.clone), "remote", "set-url", "origin", hub.url.replace("//", f"//{token}@"))
    ran = job.run()
    assert hub.url in ran.out
    assert token not in ran.out + ran.err + json.dumps([hub.comments, hub.statuses])


def gap_ids(verdict):
    return [gap["id"] for file in verdict["evidence"]["files"] for gap in file["gaps"]]


def test_a_comment_waives_a_gap_until_its_code_changes(job, hub):
    head = job.push(tiny.UNPROVEN)
    ids = gap_ids(job.run("--json").json)
    assert f"gap {ids[0]}" in hub.comments[0]["body"]
    assert (
        job.run("--json", event=hub.waive("triager", ids), name="issue_comment").json["reason"] == "no-access"
    )
    assert job.run().code == 5
    assert job.run("--json", event=hub.waive("keeper", ids), name="issue_comment").json["reason"] == "waived"
    assert (hub.state(head), "waived by keeper: read by eye" in hub.comments[0]["body"]) == ("success", True)
    job.push("# a later push\n" + tiny.UNPROVEN)
    assert job.run().code == 0
    job.push(tiny.UNPROVEN_AGAIN)
    assert job.run().code == 5


def test_a_comment_runs_no_code_of_a_fork_and_its_waiver_is_checked_before_it_is_posted(job, hub):
    head = job.push(tiny.UNPROVEN, fork=True)
    ids = gap_ids(job.run("--json").json)
    hub.denied = ["/permission"]
    hub.waive("triager", ids)
    assert job.run("--output", job.temp / "verdict.json").code == 0
    hub.denied = []
    assert (job.post(head).code, hub.state(head)) == (0, "error")
    noted = job.run("--json", event=hub.waive("keeper", ids), name="issue_comment").json
    assert (noted["reason"], noted["evidence"]) == ("posted", None)
    assert (job.post(head).code, hub.state(head)) == (0, "success")
