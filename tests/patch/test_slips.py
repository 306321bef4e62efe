"""Anchors, and the slips that leave a reply one meaning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.patch.test_partial_replies import BLOCK, OWN_EDITS
from tests.patch.test_reply import DIFF, FILE, HEADER, RESULT, fenced, quick, read

METHOD = "    def {}(self, text):\n        n = len(text)\n        return n\n\n"
WORDS = "class Words:\n" + METHOD.format("count") + "\n"
LINES = "class Lines:\n" + METHOD.format("count") + METHOD.format("size")
TWINS = WORDS + LINES + "\nprint(1)\n"
EDIT = "-        n = len(text)\n-        return n\n+        return len(text)\n"


def envelope(body):
    return f"*** Begin Patch\n*** Update File: lib/m.py\n{body}*** End Patch\n"


def edited(*which):
    old = "        n = len(text)\n        return n\n"
    text, *rest = TWINS.split(old)
    for index, piece in enumerate(rest):
        text += ("        return len(text)\n" if index in which else old) + piece
    return text


@pytest.mark.parametrize(
    ("anchors", "outcome"),
    [
        ("@@ class Words:\n", edited(0)),
        ("@@ class Lines:\n@@     def count(self, text):\n", edited(1)),
        ("@@ class Lines\n@@ def size\n", edited(2)),
        ("@@ def size(self, text): @@\n", edited(2)),
        ("@@ -90,2 +90,1 @@ class Words:\n", edited(0)),
        ("@@ -9,2 +9,1 @@ class Words:\n", edited(1)),
        ("@@ class Words:\n" + EDIT + "@@ def size\n", edited(0, 2)),
        ("@@ class Lines:\n", "ambiguous-edit"),
        ("@@ def count(self, text):\n", "ambiguous-edit"),
        ("@@ class Other:\n", "ambiguous-edit"),
        ("@@ class Other:\n@@ def size\n", "ambiguous-edit"),
        ("@@ class Words:\n@@ def size\n", "does-not-apply"),
    ],
    ids=lambda value: value[:30],
)
def test_anchors_choose_among_identical_bodies(anchors, outcome):
    assert read(envelope(anchors + EDIT), TWINS) == outcome
    assert read(fenced(HEADER + anchors + EDIT, "diff"), TWINS) == outcome


def test_an_anchor_that_contradicts_its_hunk_is_refused():
    hunk = "-    value = n * 3\n+    value = 3 * n\n"
    assert read(envelope("@@ def double(n):\n" + hunk)) == "does-not-apply"
    assert read(envelope("@@ swap the operands\n" + hunk)) == FILE.replace("n * 3", "3 * n")
    assert read(envelope(hunk)) == FILE.replace("n * 3", "3 * n")


def test_an_envelope_that_is_cut_off_or_moves_the_file_is_refused():
    whole = envelope("@@ class Words:\n" + EDIT)
    assert read(whole.removesuffix("*** End Patch\n"), TWINS) == "cut-off"
    assert read(whole.replace("@@", "*** Move to: lib/p.py\n@@"), TWINS) == "other-file"


@quick
@given(st.sampled_from(["<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE"]), st.data())
def test_a_marker_may_be_one_character_off(marker, data):
    at = data.draw(st.integers(0, len(marker)))
    dropped = data.draw(st.integers(0, 1))
    added = data.draw(st.sampled_from(["", " ", "<", ">", "=", "-", "+", "x", ":"]))
    block = BLOCK.replace(marker, marker[:at] + added + marker[at + dropped :])
    assert read(block) == read(fenced(block, "")) == RESULT


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("--- a", "-- a"),
        ("--- a", "---a"),
        ("+++ b", "++ b"),
        ("+++ b", "++++ b"),
        ("@@ -", "@ -"),
        ("@@ -", " @@ -"),
        ("@@ -", "@@-"),
        (" @@\n", " @\n"),
        ("\n```\n", "\n``\n"),
    ],
)
def test_a_diffs_header_or_fence_may_be_one_character_off(right, slip):
    assert read(fenced(DIFF, "diff").replace(right, slip)) == RESULT
    assert read(DIFF.replace(right, slip)) == RESULT


def test_a_slip_with_two_meanings_is_refused():
    assert read(BLOCK.replace("=======\n", "===-===\n    pass\n=======>\n")) == "broken-diff"
    assert read(BLOCK.replace("    return twice", ">>>>>>>\n    return twice")) == "unread-edit"


blank_tails = st.lists(st.sampled_from(["", " ", "   ", "\t", " \t "]), max_size=4).map("\n".join)


@quick
@given(st.sampled_from([*OWN_EDITS, DIFF.removesuffix(" \n \n")]), blank_tails)
def test_a_blank_tail_changes_nothing(reply, tail):
    reply = reply.replace("-1,5 +1,5", "-1,3 +1,3") if reply.endswith("twice\n") else reply
    assert read(reply + tail) == RESULT


@pytest.mark.parametrize("tail", ["   \n", "\t\n", "\n  \n\n\n\n"])
def test_a_blank_tail_does_not_hide_that_a_diff_was_cut_off(tail):
    assert read(DIFF.partition("+    return")[0] + tail) == "cut-off"
