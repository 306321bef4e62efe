"""Under any signal, the user's files, index and branch change together or not at all."""

import shutil

import pytest

from tests.support.orders import RENAMED, RIGHT, SOURCE

# Real git, and then, once, what an unlucky user would do at that moment. Our worker is its parent.
GIT = """\
#!/bin/sh
{git} "$@"; status=$?
case " $* " in *" {after} "*)
    if [ -z "${{GIT_INDEX_FILE:-}}" ] && mkdir {folder}/once 2>/dev/null; then {then}; fi ;;
esac
exit $status
"""


def after_git(project, tmp_path, after, then):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").write_text(
        GIT.format(git=shutil.which("git"), after=after, folder=tmp_path, then=then)
    )
    (tmp_path / "bin/git").chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{project.env['PATH']}"}


@pytest.mark.parametrize("after", ["update-index", "update-ref"])
@pytest.mark.parametrize(
    "then", ["kill -INT $PPID", "kill -KILL $PPID", "kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat) $PPID"]
)
def test_a_commit_is_whole_or_absent(orders, tmp_path, after, then):
    start = orders.git("rev-parse", "HEAD")
    orders.run("verify", "-", "--commit", stdin=RIGHT, env=after_git(orders, tmp_path, after, then))
    assert (tmp_path / "once").exists()
    assert orders.run("check").code == 0  # the next command settles what two kills left
    assert orders.git("status", "--porcelain", "--ignored") == ""
    is_committed = orders.git("rev-parse", "HEAD") != start
    assert is_committed == (after == "update-ref")
    assert orders.read("orders.py") == (RENAMED if is_committed else SOURCE)
    assert (orders.run("undo").code == 0) == is_committed


def test_a_record_that_cannot_write_everything_writes_nothing(project):
    project.scenarios([{"name": name, "argv": ["echo", name]} for name in ("one", "two")])
    (project.root / "oracles/.gatekeeper-writing.tmp/in the way").mkdir(parents=True)
    assert project.run("record").code == 1
    assert list(project.root.glob("oracles/cli/*")) == []


@pytest.mark.parametrize(
    "meanwhile",
    [("switch", "-qc", "other"), ("commit", "-qm", "more", "--allow-empty"), ("rm", "-q", "notes.py")],
)
def test_a_step_does_not_land_on_a_tree_that_changed_while_it_was_judged(orders, tmp_path, meanwhile):
    orders.write("notes.py", "")
    orders.commit()
    then = f"{shutil.which('git')} -C {orders.root} {' '.join(meanwhile)}"
    env = after_git(orders, tmp_path, "commit-tree", then)
    verdict = orders.run("verify", "-", "--commit", "--json", stdin=RIGHT, env=env).json
    assert (verdict["exit_code"], verdict["reason"]) == (4, "tree-changed")
    assert orders.read("orders.py") == SOURCE
