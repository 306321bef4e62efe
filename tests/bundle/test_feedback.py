from dataclasses import replace

import pytest

from gatekeeper.bundle.feedback import LONGEST_DETAILS, for_retry
from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Difference, Drift, Evidence, FileEvidence, Gap, Status, Verdict
from gatekeeper.drafters.client import Client
from gatekeeper.drafters.model import ModelDrafter
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.patch.diff import unified_diff
from gatekeeper.settings.schema import Endpoint
from tests.support.orders import SOURCE, random_key

PRINTED = (Difference("stdout", "differs", ("- golden",)),)


def drifted(scenario, hidden=False):
    drift = Drift("one", PRINTED, "derived", hidden, scenario=scenario)
    return Verdict(Status.DRIFT, Reason.COUNTEREXAMPLE, "", drift=(drift,))


def test_an_input_of_any_shape_is_told_unless_it_is_hidden_or_huge():
    told = for_retry([drifted({"steps": [{"argv": ["a"]}], "seed": 7})], has_hidden=True)
    assert told.details == 'This input shows the change: {"steps": [{"argv": ["a"]}], "seed": 7}'
    assert "golden" not in str(told)
    for verdict in (drifted({"argv": ["zzz"]}, hidden=True), drifted({"stdin": "z" * LONGEST_DETAILS})):
        assert "zzz" not in str(for_retry([verdict], has_hidden=True))


def test_a_gap_is_told_with_its_code_and_beside_hidden_scenarios_only_by_kind():
    gap = Gap(Reason.FAULT_SURVIVED, 'scenario "exam" gave 41', line=2)
    evidence = Evidence(1, 0, 0, (FileEvidence("m.py", gaps=(gap, replace(gap, side="old"))),))
    diff = unified_diff((FileChange("m.py", b"x = 1\ny = x > 1\n", b"x = 1\ny = x >= 2\n"),))
    verdict = Verdict(Status.UNPROVEN, gap.reason, "", diff, evidence=evidence)
    assert for_retry([verdict], has_hidden=False).details.splitlines() == [
        f"At `y = x >= 2` in the new code: {gap.message}",
        f"At `y = x > 1` in the old code: {gap.message}",
    ]
    told = for_retry([verdict], has_hidden=True)
    assert gap.reason.meaning in told.details
    assert "exam" not in str(told)


@pytest.mark.parametrize("stdin", [random_key(), f'a\npassword = "{random_key("", 9)}"'])
def test_a_counterexample_that_holds_a_secret_is_not_sent(orders, endpoint, stdin):
    client = Client(Endpoint(endpoint.url, "scripted", None, None, 60), print)
    drafter = ModelDrafter("scripted", client.ask, 96_000)
    with open_baseline(Project.find(orders.root), print) as baseline:
        for text in (stdin, "harmless"):
            failure = drifted({"steps": [{"stdin": text}]})
            drafter.draft(Task("orders.py", SOURCE.encode()), baseline, [failure], 1)
    assert ["differs in stdout" in prompt for prompt in endpoint.prompts] == [True, True]
    assert ["This input shows" in prompt for prompt in endpoint.prompts] == [False, True]
