"""The tokens that the proof compares, and the probes that must change nothing."""

import subprocess
from random import Random

import pytest

from gatekeeper.core.change import Side
from gatekeeper.languages.shell.comparing import compare, doubts
from gatekeeper.languages.shell.instrument import Instrumenter
from gatekeeper.languages.shell.script import Script


def comparison(old, new):
    return compare(Script(old.encode()), Script(new.encode()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a\nb\n", "# first\na  # why\n\nb\n"),
        ("if a\nthen\nb\nfi\n", "if a; then\n    b\nfi\n"),
        ("f()\n{\na;b\n}\n", "f() {\n  a\n  b\n}\n"),
        ("a|b >c 2>&1\n", "a |\n  b > c 2>&1\n"),
        ("a b c\n", "a \\\n  b   c\n"),
        ("case $x in\na|b) c;;\nesac\n", "case $x in\n  a | b)\n    c\n    ;;\nesac\n"),
        ("x=$( a )\n", "x=$(a)\n"),
    ],
)
def test_layout_is_no_change(old, new):
    assert comparison(old, new).has_same_tokens


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x=a b\n", "x= a b\n"),
        ("echo a#b\n", "echo a #b\n"),
        ("echo a\\\nb\n", "echo a \\\nb\n"),
        ('echo "a b"\n', 'echo "a  b"\n'),
        ('echo "$a $b"\n', 'echo "$a  $b"\n'),
        ('echo "a"b\n', 'echo "a" b\n'),
        ("echo 2>x\n", "echo 2 >x\n"),
        ("a \\\n b\n", "a \\\n# why\n b\n"),
        ("a b\n", "a\nb\n"),
        ("(( 10#$n > $(a) ))\n", "(( 10+$n > $(a) ))\n"),
        ("a\nb\n", "a &\nb\n"),
        ("a\n", "a\r\n"),
        ("cat <<E\n a\nE\n", "cat <<E\n  a\nE\n"),
        ("cat <<E\n# a $x\nE\n", "cat <<E\n# b $x\nE\n"),
        ("cat <<E\n$x\nE\n", "cat <<E\n\n$x\nE\n"),
        ("[ $a = b ]\n", "[ $a=b ]\n"),
        ("echo ${a:- b}\n", "echo ${a:-b}\n"),
        ("#!/bin/sh\na\n", "#!/bin/bash\na\n"),
        ("#!/bin/sh\na\n", "\n#!/bin/sh\na\n"),
        ("x=`a # b`\n", "x=`a # c`\n"),
    ],
)
def test_white_space_that_means_something_is_a_change(old, new):
    assert not comparison(old, new).has_same_tokens


@pytest.mark.parametrize(
    ("rest", "is_doubted"),
    [
        ('sed -n 1p "$0"', True),
        ('me=$0; grep "^#" <"$me"', True),
        ('echo "at $LINENO"', True),
        ('echo "usage: $0"; cd "$(dirname "$0")"', False),
    ],
)
def test_a_comment_counts_in_a_script_that_looks_at_itself(rest, is_doubted):
    assert (
        bool(list(doubts(comparison(f"# a\n{rest}\n", f"# a\n# b\n{rest}\n"), lambda word: False)))
        == is_doubted
    )


SIMPLE = [
    "true",
    "false",
    "echo $?",
    "(exit 3)",
    "x=$(false)",
    "! true",
    'echo "$1" | cat',
    "f",
    "echo ${x-}",
]
COMPOUND = [
    "A && B",
    "A || B",
    "A && B >/dev/null || C",
    "if A; then B; fi",
    "if A; then B; elif C; then :; else echo $?; fi",
    "case $? in 0) A ;; 1) ;; esac",
    "for i in 1 2; do A; done",
    "{ A; B; } | cat",
    "y=$(A || B)",
    "( A; B )",
]


def statement(random, depth):
    if not depth or random.random() < 0.3:
        return random.choice(SIMPLE)
    shape = random.choice(COMPOUND)
    return "".join(statement(random, depth - 1) if char in "ABC" else char for char in shape)


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_probes_change_no_output_and_no_status(tmp_path, shell):
    random = Random(0)
    parsed = 0
    for _ in range(120):
        lines = [random.choice(["", "set -e", "set -u"]), "f() { return 2; }"]
        lines += [statement(random, 2) for _ in range(3)]
        if shell == "bash":
            lines += ["false | true", 'if [ "${PIPESTATUS[0]}" = 1 ]; then echo kept; fi']
        source = "\n".join([*lines, "cat <<E && echo after\n$?\nE\n"]).encode()
        script = Script(source)
        if script.root.has_error or script.root.text.strip() != source.strip():  # beyond the grammar
            continue
        parsed += 1
        plan = Instrumenter("t.sh", Side.NEW, script, 1, script.commands).plan()
        results = []
        for text in (source, plan.files["t.sh"].text(str(tmp_path / "map"), "")):
            (tmp_path / "t.sh").write_bytes(text)
            done = subprocess.run([shell, "t.sh", "one"], cwd=tmp_path, capture_output=True, check=False)
            results.append((done.returncode, done.stdout, done.stderr))
        assert results[0] == results[1], source
    assert parsed > 80
