"""Merge queues and odd branch names, from GitHub's webhook to its status."""

import json
import re

from gatekeeper.service.orders import ORDER
from tests.service.serving import signed
from tests.service.test_broken_runs import api, hub, reason_for  # noqa: F401
from tests.support import tiny


def test_a_merge_queue_gets_its_status(project, api, hub):  # noqa: F811
    base, head = tiny.enqueue(project, "topic", {"feature.py": "print(1)\n"})
    event = hub.queue_event(base, head)
    reason_for(api, event, "merge_group")
    assert (hub.state(head), hub.comments, hub.head in hub.statuses) == ("success", [], False)
    assert signed(api, "merge_group", json.dumps(event).encode()).status_code == 200
    gone = json.dumps(hub.queue_event(base, head, "destroyed")).encode()
    assert signed(api, "merge_group", gone).json() == {"id": None}

    hub.pull["head"]["sha"] = tiny.commit_on(project, "topic", tiny.WRONG)
    base, head = tiny.enqueue(project, "topic", {"other.py": ""})
    assert (reason_for(api, hub.queue_event(base, head), "merge_group"), hub.state(head)) == (
        "drift",
        "failure",
    )
    assert ["merge queue" in each["body"] for each in hub.comments] == [True]

    hub.pull["title"] = "Raise the price"
    base, head = tiny.enqueue(project, "topic", {"third.py": ""})
    assert reason_for(api, hub.queue_event(base, head), "merge_group") == "not-marked"
    assert hub.state(head) == "success"


def test_odd_branch_names_work_in_a_webhook_and_in_the_api(project, api, hub):  # noqa: F811
    base, head = tiny.ODD_BRANCHES[0], tiny.ODD_BRANCHES[2]
    for name, start in ((base, "main"), (head, "topic")):
        project.git("update-ref", f"refs/heads/{name}", start)
    project.git("tag", base, "topic")
    hub.pull["base"]["ref"], hub.pull["head"]["ref"] = base, head
    reason_for(api, hub.event())
    assert hub.statuses[hub.head][0]["description"].startswith("accepted")
    assert api.verdict(kind="verify", repo="acme/shop", base=base, ref=head)["verdict"] == "accepted"


def test_a_review_that_was_stored_without_a_queue_is_still_read():
    stored = {"repo": "a/b", "kind": "review", "number": 7, "head": "a" * 40, "labeller": None}
    assert ORDER.validate_python(stored).title == "review #7 at aaaaaaaaaa"


def test_a_comment_that_waives_a_gap_has_the_request_judged_again(project, api, hub):  # noqa: F811
    head = hub.pull["head"]["sha"] = tiny.commit_on(project, "topic", tiny.UNPROVEN)
    project.git("update-ref", "refs/pull/7/head", head)
    reason_for(api, hub.event())
    ids = re.findall(r"gap (\w{16})", hub.comments[0]["body"])
    assert reason_for(api, hub.waive("triager", ids), "issue_comment") == "no-access"
    assert (reason_for(api, hub.waive("keeper", ids), "issue_comment"), hub.state(head)) == (
        "waived",
        "success",
    )
