import json
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.forge.events import read_comment
from gatekeeper.report.annotations import as_annotations, inert
from gatekeeper.report.data import as_data
from gatekeeper.report.junit import as_junit
from gatekeeper.report.markdown import as_markdown
from gatekeeper.report.reading import from_data
from gatekeeper.verdict import Difference, Drift, Status, Verdict

PIECES = ["`", "```", "\n", "\r", "::", " ", "##[", "@all", "\x00", "\udcff", "\u2028", "<", "%0A", "~~~"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def drifted(text):
    drift = Drift(text, (Difference("stdout", "stdout", (text,)),))
    return Verdict(Status.DRIFT, "drift", text, b"", (drift,), details={"head": text})


@settings(derandomize=True, deadline=None)
@given(texts)
def test_no_text_escapes_its_place(text):
    verdict, fence = drifted(text), None
    for line in as_markdown(verdict).splitlines():
        if fence is None:
            assert "@all" not in line
            fence = line.removesuffix("text") if line.startswith("```") else None
        elif line.strip().startswith(fence) and not line.strip("` "):
            fence = None
    assert fence is None
    (annotation,) = as_annotations(verdict)
    assert len(annotation.splitlines()) == 1 and "##[" not in annotation
    assert ElementTree.fromstring(as_junit(verdict))[0].get("failures") == "2"
    assert from_data(json.loads(inert(json.dumps(as_data(verdict), indent=2)))) == verdict


def test_a_comment_fits_githubs_limit():
    huge = Verdict(Status.DRIFT, "drift", "`" * 10**5, b"+x\n" * 10**5, warnings=("w" * 10**5,))
    assert len(as_markdown(huge, with_diff=True)) < 65000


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
