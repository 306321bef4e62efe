import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.core.codec import from_public
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import Difference, Drift, Status, Verdict
from gatekeeper.forge.events import read_comment, read_merge_group
from gatekeeper.report.annotations import as_annotations, inert
from gatekeeper.report.data import as_data
from gatekeeper.report.diff_rows import diff_rows
from gatekeeper.report.junit import as_junit
from gatekeeper.report.markdown import as_markdown
from gatekeeper.report.sarif import Note, as_sarif

PIECES = ["`", "```", "\n", "\r", "::", " ", "##[", "@all", "\x00", "\udcff", "\u2028", "<", "%0A", "~~~"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def drifted(text):
    drift = Drift(text, (Difference("stdout", "stdout", (text,)),))
    return ReviewResult(Verdict(Status.DRIFT, Reason.DRIFT, text, b"", (drift,)), head=text)


@settings(derandomize=True, deadline=None)
@given(texts)
def test_no_text_escapes_its_place(text):
    result = drifted(text)
    fence = None
    for line in as_markdown(result).splitlines():
        if fence is None:
            assert "@all" not in line
            fence = line.removesuffix("text") if line.startswith("```") else None
        elif line.strip().startswith(fence) and not line.strip("` "):
            fence = None
    assert fence is None
    (annotation,) = as_annotations(result)
    assert len(annotation.splitlines()) == 1 and "##[" not in annotation
    assert ElementTree.fromstring(as_junit(result.verdict))[0].get("failures") == "2"
    assert from_public(json.loads(inert(json.dumps(as_data(result), indent=2))), ReviewResult) == result


def test_a_comment_fits_githubs_limit():
    huge = Verdict(Status.DRIFT, Reason.DRIFT, "`" * 10**5, b"+x\n" * 10**5, warnings=("w" * 10**5,))
    assert len(as_markdown(ReviewResult(huge), with_diff=True)) < 65000


def test_the_json_message_holds_the_hint():
    data = as_data(Verdict(Status.UNPROVEN, Reason.NOT_RUN, "it never ran.", hint="Pass a flag."))
    assert data["message"] == "it never ran. Pass a flag."
    assert "hint" not in data


@pytest.mark.parametrize(
    "wrong", [{"schema": 2}, {"exit_code": 77}, {"drift": [1]}, {"head": []}, {"diff": 3}]
)
def test_data_of_the_wrong_shape_is_no_verdict(wrong):
    with pytest.raises(ValueError):
        from_public(as_data(drifted("x")) | wrong, ReviewResult)


def test_a_diff_is_shown_whole_even_if_its_counts_are_wrong():
    whole = b"--- a/m.py\n+++ b/m.py\n@@ -4,1 +4,1 @@\n-a\x0c\r\n+b\n\\ No newline at end of file\n"
    rows = diff_rows(Verdict(Status.DRIFT, Reason.DRIFT, "", whole))
    assert [(row.text, row.old, row.new) for row in rows[3:5]] == [("-a\x0c", 4, None), ("+b", None, 4)]
    assert "No newline" in rows[5].text
    broken = diff_rows(Verdict(Status.DRIFT, Reason.DRIFT, "", whole.replace(b"+4,1", b"+4,9")))
    assert "+b" in [row.text for row in broken]


def test_only_a_new_comment_that_starts_with_the_command_is_one():
    def read(body, action="created"):
        comment = {"id": 1, "body": body, "user": {"login": "keeper"}}
        rest = {"issue": {"number": 2}, "repository": {"full_name": "a/b"}}
        found = read_comment({"action": action, "comment": comment, **rest})
        return found and (found.target, found.goal)

    assert read("/gatekeeper propose lib/x.py\r\nthanks") == ("lib/x.py", None)
    assert read(" /gatekeeper  propose `my lib/x.py` split main\r\n") == ("my lib/x.py", "split main")
    assert read("> /gatekeeper propose x.py") is None
    assert read("/gatekeeper propose x.py", "edited") is None


def test_braces_in_sarif_are_no_placeholders():
    (run,) = as_sarif([Note("rule", "printed {0} and {{", "a.py")], {"rule": "finds {1}"})["runs"]
    assert run["results"][0]["message"]["text"].format() == "printed {0} and {{"
    assert run["tool"]["driver"]["rules"][0]["shortDescription"]["text"].format() == "finds {1}"


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "/", "pr-1-a", "é", "#"]), min_size=1).map("".join), st.integers(1, 10**6)
)
def test_a_queues_branch_names_its_request_whatever_the_base_is_called(base, number):
    group = {"base_sha": "a" * 40, "head_sha": "b" * 40}
    event = {"action": "checks_requested", "merge_group": group, "repository": {"full_name": "a/b"}}
    group["head_ref"] = f"refs/heads/gh-readonly-queue/{base}/pr-{number}-{'a' * 40}"
    assert read_merge_group(event).number == number
    assert read_merge_group(event | {"action": "destroyed"}) is None
    group["head_ref"] = f"refs/heads/{base}"
    with pytest.raises(ValueError, match="merge queue"):
        read_merge_group(event)
