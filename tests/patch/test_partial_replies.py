"""A reply is applied whole or not at all, whatever forms it mixes."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.patch.test_reply import DIFF, FILE, RESULT, fenced, quick, read

BLOCK = (
    "<<<<<<< SEARCH\n    value = n * 2\n    return value\n=======\n"
    "    twice = n * 2\n    return twice\n>>>>>>> REPLACE\n"
)
HUNK = DIFF.partition("@@\n")[2]
OWN_EDITS = [
    DIFF,
    fenced(DIFF, "diff"),
    "lib/m.py\n" + BLOCK,
    fenced(BLOCK, ""),
    fenced(RESULT),
    fenced(RESULT.partition("\n\n\n")[0] + "\n"),
    f"*** Begin Patch\n*** Update File: lib/m.py\n@@\n{HUNK}*** End Patch\n",
]
# These may stand bare, or in a fence of any language.
OTHER_EDITS = [
    "Index: lib/o.py\n" + "=" * 67 + "\n1c1\n< LIMIT = 1\n---\n> LIMIT = 2\n",
    "Index: logo\n" + "=" * 67 + "\nBinary file logo has changed\n",
    "=== removed file 'lib/o.py'\n",
    "GIT binary patch\nliteral 3\nKcmZQzU|?VX000\n",
    "*** Begin Patch\n*** Update File: lib/o.py\n@@\n-LIMIT = 1\n+LIMIT = 2\n*** End Patch\n",
    "*** Begin Patch\n*** Add File: lib/p.py\n+LIMIT = 2\n*** End Patch\n",
    "*** Delete File: lib/o.py\n",
    "+++ b/lib/o.py\n@@ -0,0 +1 @@\n+LIMIT = 2\n",
    "-- a/lib/o.py\n++ b/lib/o.py\n@@ -0,0 +1 @@\n+LIMIT = 2\n",
    "lib/o.py\n@@ -0,0 +1 @@\n+LIMIT = 2\n",
    "> --- a/lib/o.py\n> +++ b/lib/o.py\n> @@ -1 +1 @@\n> -LIMIT = 1\n> +LIMIT = 2\n",
    "Then:\n    --- a/lib/o.py\n    +++ b/lib/o.py\n    @@ -1 +1 @@\n    -LIMIT = 1\n    +LIMIT = 2\n",
    "Then:\n-LIMIT = 1\n+LIMIT = 2\n",
    "lib/o.py\n<<<<<<< SEARCH\nLIMIT = 1\n=======\nLIMIT = 2\n>>>>>>> REPLACE\n",
    "<<<<<<< ORIGINAL\nLIMIT = 1\n=======\nLIMIT = 2\n>>>>>>> UPDATED\n",
    "# lib/o.py\nLIMIT = 2\n",
    "# ---- File: o.py ----\nLIMIT = 2\n",
    '<file path="lib/o.py">\nLIMIT = 2\n</file>\n',
    "<write_to_file>\n<path>lib/o.py</path>\n<content>LIMIT = 2</content>\n</write_to_file>\n",
    json.dumps({"path": "lib/o.py", "old_str": "1", "new_str": "2"}, indent=2) + "\n",
    json.dumps({"path": "lib/o.py", "content": "LIMIT = 2"}) + "\n",
    "sed -i 's/1/2/' lib/o.py\n",
    "cat > lib/o.py <<'EOF'\nLIMIT = 2\nEOF\n",
    "git mv lib/o.py lib/p.py\n",
    "rm lib/o.py\n",
]
NAMED_CODE = [
    "pyproject.toml\n" + fenced("limit = 2\n", "toml"),
    "### `Makefile`\n" + fenced("all:\n", "make"),
    "**lib/p.py** (new file)\n\n" + fenced("LIMIT = 2\n"),
    fenced("limit: 2\n", "yaml title=conf.yml"),
    "Then, in `lib/o.py`:\n\n" + fenced("LIMIT = 2\n"),
    "Also update o.py to match.\n" + fenced("LIMIT = 2\n", ""),
    "And in lib/o.py:\n\n    LIMIT = 2\n",
    "==> lib/o.py <==\nLIMIT = 2\n",
    "lib/o.py\n" + fenced("@@ -0,0 +1 @@\n+LIMIT = 2\n", "diff"),
]
REMARKS = [
    "",
    "\n",
    "That is all.\n",
    "\nThe callers in `cli.py` need no change.\nIt uses `os.path`, as before.\n",
    "\nRun the tests in `tests/test_m.py`:\n" + fenced("pytest tests/test_m.py\n", "sh"),
    "\nCompare:\n" + fenced("python lib/m.py > new.txt\ndiff old.txt new.txt\n", "bash"),
    "\nIt prints:\n" + fenced("4\n6\nreport.txt\n", ""),
    "\n***\nFiles that I read:\n* lib/m.py\n* lib/o.py\n\nNo others.\n",
]


@pytest.fixture(scope="module")
def real_diffs(tmp_path_factory):
    """What `diff` itself writes for a second file, in each of its formats."""
    folder = tmp_path_factory.mktemp("trees")
    pairs = {
        "changed": ("A = 1\nB = 1\n", "A = 1\nB = 2\n"),
        "grown": ("A = 1\n", "A = 1\nB = 2\n"),
        "shrunk": ("A = 1\nB = 1\n", "A = 1\n"),
        "binary": ("\0a", "\0b"),
        "added": (None, "A = 1\n"),
    }
    diffs = []
    for name, pair in pairs.items():
        for side, text in zip("ab", pair, strict=True):
            (folder / name / side).mkdir(parents=True)
            if text:
                (folder / name / side / "o.py").write_text(text)
        for style in ("--normal", "-c", "-C0", "-e", "-n", "-u", "-q"):
            for operands in (["-r", "a", "b"], ["-N", "a/o.py", "b/o.py"]):
                done = subprocess.run(
                    ["diff", style, *operands], cwd=folder / name, capture_output=True, env={"LC_ALL": "C"}
                )
                assert done.returncode == 1, done.stderr
                diffs.append(done.stdout.decode())
    return diffs


def is_refusal(outcome):
    return "\n" not in outcome


def test_every_form_of_a_second_edit_is_refused(real_diffs):
    others = list(NAMED_CODE)
    for other in real_diffs + OTHER_EDITS:
        others += [other, fenced(other, ""), fenced(other, "diff"), fenced(other, "sh")]
    applied = []
    for own in OWN_EDITS:
        for other in others:
            applied += [reply for reply in (own + other, other + own) if not is_refusal(read(reply))]
    assert applied == []


@quick
@given(st.data())
def test_a_second_edit_is_refused_wherever_it_stands(real_diffs, data):
    own = data.draw(st.sampled_from(OWN_EDITS))
    remarks = data.draw(st.lists(st.sampled_from(REMARKS), max_size=3))
    other = data.draw(st.sampled_from(real_diffs + OTHER_EDITS))
    other = data.draw(st.sampled_from([other, fenced(other, "text"), fenced(other)]))
    line_end = data.draw(st.sampled_from(["\n", "\r\n"]))

    def reply(*pieces):
        return "".join(data.draw(st.permutations(pieces))).replace("\n", line_end)

    assert read(reply(own, *remarks)) == RESULT
    assert is_refusal(read(reply(own, other, *remarks)))


def test_the_refusal_names_the_file_or_the_form():
    context = "*** a/{0}\n--- b/{0}\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n"
    assert read(DIFF + context.format("lib/o.py")) == "other-file"
    assert read(DIFF + context.format("lib/m.py")) == "unread-edit"


def test_two_files_in_one_block_are_not_joined():
    both = f"# lib/m.py\n{RESULT}\n# lib/o.py\nLIMIT = 2\n"
    assert (read(both), read(fenced(both))) == ("other-file", "other-file")


@pytest.mark.parametrize(
    "header",
    ["Index: lib/m.py\n" + "=" * 67 + "\n", "diff -ru a/lib/m.py b/lib/m.py\n", "diff -r 1f lib/m.py\n"],
)
def test_other_tools_headers_for_the_target_are_read(header):
    assert read(header + DIFF) == RESULT


def test_code_that_only_looks_like_another_edit_is_code():
    old, new = 'HELP = """\n1c1\n< a\n"""\n# lib/o.py\n', 'MORE = """\nrm old.txt\n"""\n'
    assert read(fenced(old + new + RESULT), old + FILE) == old + new + RESULT
