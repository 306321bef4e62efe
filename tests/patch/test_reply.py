import json
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gatekeeper.core import limits
from gatekeeper.core.change import FileChange
from gatekeeper.patch.diff import unified_diff
from gatekeeper.patch.reply import Refusal, named_paths, read_reply

CASES = json.loads(Path(__file__).with_name("replies.json").read_text())["cases"]
REASONS = {
    "two places match": "ambiguous-edit",
    "context is not in the file": "does-not-apply",
    "all or nothing": "does-not-apply",
    "old lines are not in the file": "does-not-apply",
    "the reply was cut off": "cut-off",
    "touches lib/o.py": "other-file",
    "names lib/o.py": "other-file",
    "leaves the project": "other-file",
    "touches the oracle": "other-file",
    "creates lib/p.py": "file-operation",
    "changes the mode": "file-operation",
    "the result does not compile": "does-not-compile",
    "changes nothing": "no-change",
    "holds no edit": "no-edit",
}
FILE, DIFF, RESULT = (CASES[0][key] for key in ("file", "reply", "result"))
HEADER = "--- a/lib/m.py\n+++ b/lib/m.py\n"
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def read(reply, file=FILE, **more):
    outcome = read_reply(
        reply.encode() if isinstance(reply, str) else reply, "lib/m.py", file.encode(), **more
    )
    return outcome.reason if isinstance(outcome, Refusal) else outcome.new.decode()


def fenced(code, info="python"):
    return f"```{info}\n{code}```\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_collected_replies(case):
    encoding = case.get("encoding", "utf-8")
    outcome = read_reply(case["reply"].encode(), "lib/m.py", case["file"].encode(encoding))
    if "result" in case:
        assert outcome.new == case["result"].encode(encoding)
    else:
        assert outcome.reason == REASONS[case["refused"]]


SAME_EDIT = {
    "utf-16": DIFF.encode("utf-16"),
    "bom and crlf": "\ufeff" + DIFF.replace("\n", "\r\n"),
    "mixed line ends": DIFF.replace("\n", "\r\n", 7),
    "cr alone": DIFF.replace("\n", "\r"),
    "closing tag alone": fenced(DIFF.replace("twice", "no"), "diff") + "no</think>\n" + DIFF,
    "bullets after a bare diff": DIFF + "- renames a local\n",
    "bullets after a blank line": DIFF + "\n- renames a local\n",
    "format-patch": "Subject: x\n\n---\n lib/m.py | 4 ++--\n\ndiff --git a/lib/m.py b/lib/m.py\n"
    + DIFF
    + "-- \n2.39\n",
    "fence in a list": "1. Do this:\n" + "".join("   " + s for s in fenced(DIFF, "diff").splitlines(True)),
    "no headers": fenced(DIFF.partition("@@\n")[2], "diff"),
    "context without its space": DIFF.replace(" def double", "def double"),
    "said twice": fenced(DIFF, "diff") + "Again:\n" + fenced(DIFF, "diff"),
    "bare file": RESULT,
    "file with its name in a comment": fenced("# lib/m.py\n" + RESULT),
    "before, after, and how to run": fenced(FILE) + fenced(RESULT) + fenced("python lib/m.py\n", "sh"),
    "one function": fenced(RESULT.partition("\n\n\n")[0] + "\n\n# ... rest unchanged\n"),
}


@pytest.mark.parametrize("reply", SAME_EDIT.values(), ids=SAME_EDIT)
def test_one_edit_in_many_forms(reply):
    assert read(reply) == RESULT


REFUSED = [
    ("cut-off", "<think>\n" + fenced(DIFF, "diff")),
    ("cut-off", DIFF.partition("+    return")[0]),
    ("cut-off", HEADER + "@@ @@\n-    value = n * 2\n+    value = n"),
    ("cut-off", "<<<<<<< SEARCH\n    value = n * 2\n=======\n    value = n\n"),
    ("broken-diff", DIFF + "...\n-    value = n * 3\n+    value = 3 * n\n"),
    ("overlapping-edits", DIFF + DIFF.replace("twice", "other")),
    ("ambiguous-edit", "<<<<<<< SEARCH\n    return value\n=======\n    return +value\n>>>>>>> REPLACE\n"),
    ("ambiguous-edit", fenced(RESULT) + "or\n" + fenced(RESULT.replace("twice", "other"))),
    ("other-file", "lib/o.py\n" + fenced(RESULT)),
    ("other-file", DIFF + "lib/o.py\n" + fenced("LIMIT = 2\n")),
    ("file-operation", "--- a/lib/m.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-def double(n):\n"),
    ("parts-left-out", fenced(RESULT.replace("print(triple(2))", "# rest of the file unchanged"))),
    ("parts-left-out", fenced(RESULT.replace("def triple(n):\n    value = n * 3\n    return value\n", ""))),
    ("parts-left-out", fenced("def double(n):\n    value = 2 * n\n    ...\n")),
    ("does-not-apply", fenced("def other(n):\n    return n\n")),
    ("reply-too-large", b" " * (limits.REPLY_BYTES + 1)),
]


@pytest.mark.parametrize(("reason", "reply"), REFUSED, ids=[reason for reason, _ in REFUSED])
def test_what_is_refused(reason, reply):
    assert read(reply) == reason


def test_a_new_function_goes_above_the_one_that_calls_it():
    new = "def thrice(n):\n    return n * 3\n\n\n"
    triple = "def triple(n):\n    return thrice(n)\n"
    old = "def triple(n):\n    value = n * 3\n    return value\n"
    assert read(fenced(triple + new)) == FILE.replace(old, new + triple)


def test_methods_are_indented_to_fit_but_their_strings_are_not():
    file = "import os\n\n\nclass A:\n    def f(self):\n        return '''a\nb'''\n\n    def z(self): pass\n"
    reply = fenced("import re\ndef f(self):\n    return self.g()\n\ndef g(self):\n    return '''a\nb'''\n")
    expected = file.replace("os\n", "os\nimport re\n").replace(
        "f(self):\n", "f(self):\n        return self.g()\n\n    def g(self):\n"
    )
    assert read(reply, file) == expected


def test_a_module_of_functions_alone_can_have_one_renamed():
    file = FILE.partition("\n\nprint")[0]
    assert read(fenced(file.replace("double", "twice")), file) == file.replace("double", "twice")


def test_the_files_own_fences_tags_and_underlines_are_content():
    doc = '"""\nTitle\n=======\n```\n</think>\n```\n"""\n'
    assert read(fenced(doc + RESULT), doc + FILE) == doc + RESULT
    reply = "<<<<<<< SEARCH\nTitle\n=======\n=======\nOther\n=======\n>>>>>>> REPLACE\n"
    assert read(reply, doc + FILE) == doc.replace("Title", "Other") + FILE


def test_a_character_that_the_encoding_lacks_is_refused():
    assert read(DIFF.replace("twice\n", "twice  # €\n"), "# coding: latin-1\n" + FILE) == "wrong-encoding"


def test_paths_may_count_from_gits_root():
    reply = DIFF.replace("lib/", "app/lib/")
    assert (read(reply), read(reply, prefix="app/")) == ("other-file", RESULT)


def test_the_paths_that_a_reply_names():
    assert named_paths(DIFF.encode()) == ("lib/m.py",)
    assert named_paths(b"**lib/m.py**\n" + fenced(RESULT).encode()) == ("lib/m.py",)
    assert named_paths(DIFF.replace("b/lib/m.py", '"b/caf\\303\\251.py"').encode()) == ("lib/m.py", "café.py")
    assert named_paths(RESULT.encode()) == ()
    assert named_paths(b"nothing").reason == "no-edit"


PIECES = [
    b"a\n",
    b"a\r\n",
    b"\n",
    b"b\n",
    b"-- x\n",
    b"++ y\n",
    b"```\n",
    b"@@\n",
    b"\xe9\n",
    b"- c\n",
    b"-\n",
]
files = st.builds(
    bytes.__add__, st.lists(st.sampled_from(PIECES)).map(b"".join), st.sampled_from([b"", b"z"])
)


@quick
@given(files, files)
def test_our_own_diff_reads_back_to_the_same_bytes(old, new):
    assume(old != new)
    change = FileChange("a b.txt", old, new)
    assert read_reply(unified_diff((change,)), "a b.txt", old) == change


NOISE = [
    *DIFF.splitlines(),
    *FILE.splitlines(),
    "```",
    "```diff",
    "<<<<<<< SEARCH",
    "=======",
    ">>>>>>> REPLACE",
]
NOISE += [
    "</think>",
    "\\ No newline at end of file",
    "@@ -0,0 +1 @@",
    "@@ -99,0 +1 @@",
    "class A:",
    "\r",
    "\0",
]


@quick
@given(st.lists(st.sampled_from(NOISE), max_size=20))
def test_any_reply_gives_a_refusal_or_code_that_compiles(lines):
    outcome = read_reply("\n".join(lines).encode(), "lib/m.py", FILE.encode())
    assert isinstance(outcome, Refusal) or compile(outcome.new, "m", "exec")
