import pytest

from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import StepResult
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.history.apply import apply
from gatekeeper.history.tree_state import TreeState
from gatekeeper.history.undo import undo
from gatekeeper.oracle.project import Project

OLD, NEW = b"def f(n):\n    return n\n", b"def f(count):\n    return count\n"
ACCEPTED = StepResult(
    Verdict(Status.OK, Reason.SHOWN, "fine.", diff=b""), receipt="abc", drafter="some\nmodel"
)


@pytest.fixture
def repo(project):
    project.scenarios([{"name": "one", "argv": ["python3", "m.py"]}])
    project.write("m.py", OLD).chmod(0o755)
    project.write("notes.txt", "a\n")
    project.commit()
    project.found = Project.find(project.root)
    project.apply = lambda old=OLD, new=NEW, **how: apply(
        project.found, FileChange("m.py", old, new), ACCEPTED, TreeState.of(project.found), **how
    )
    project.undo = lambda **how: undo(project.found.repo, **how)
    project.target = project.root / "m.py"
    return project


def test_a_commit_holds_the_target_alone(repo):
    repo.write("notes.txt", "staged\n")
    repo.git("add", "notes.txt")
    result = repo.apply(commit=True)
    assert result.commit == repo.git("rev-parse", "HEAD").strip()
    assert repo.git("show", "--name-only", "--format=%s%n%(trailers)").split("\n") == [
        *(
            "Rename n to count in f",
            "Gatekeeper-Drafter: some model",
            "Gatekeeper-Receipt: abc",
            "",
            "",
            "m.py",
            "",
        )
    ]
    assert repo.git("status", "--porcelain") == "M  notes.txt\n"
    assert repo.target.stat().st_mode & 0o777 == 0o755


def test_a_commit_goes_through_gits_line_end_filter(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.target.unlink()
    repo.git("checkout", "m.py")
    assert repo.apply(OLD.replace(b"\n", b"\r\n"), NEW.replace(b"\n", b"\r\n"), commit=True).verdict.ok
    assert (repo.git("show", "HEAD:m.py"), repo.git("status", "--porcelain")) == (NEW.decode(), "")


@pytest.mark.parametrize(
    ("path", "status", "reason"),
    [
        ("m.py", Status.USAGE, "target-uncommitted"),
        ("oracles/gatekeeper.toml", Status.NO_ORACLE, "oracle-uncommitted"),
        (".git/MERGE_HEAD", Status.USAGE, "git-busy"),
        (".git/index.lock", Status.FAILED, "git-failed"),
        (".git/refs/heads/main.lock", Status.FAILED, "git-failed"),
    ],
)
def test_a_commit_that_cannot_be_made_changes_nothing(repo, path, status, reason):
    repo.write(path, "# mine\n")
    before = repo.target.read_bytes(), repo.git("ls-files", "--stage"), repo.git("rev-parse", "HEAD")
    result = repo.apply(before[0], commit=True)
    assert (result.verdict.status, result.verdict.reason) == (status, reason)
    assert (
        repo.target.read_bytes(),
        repo.git("ls-files", "--stage"),
        repo.git("rev-parse", "HEAD"),
    ) == before
    with pytest.raises(GatekeeperError, match="no step has been applied"):
        repo.undo()


def test_a_quiet_undo_restores_and_can_be_undone(repo):
    repo.apply()
    repo.write("notes.txt", "elsewhere\n")
    assert (repo.undo(dry_run=True).verdict.reason, repo.target.read_bytes()) == ("would-undo", NEW)
    assert (repo.undo().verdict.reason, repo.target.read_bytes()) == ("undone", OLD)
    assert (repo.undo().verdict.reason, repo.target.read_bytes()) == ("undone", NEW)


def test_edits_since_stop_an_undo_and_are_saved_when_it_is_forced(repo):
    repo.apply()
    repo.write("m.py", mine := NEW + b"# mine\n")
    for result in (repo.undo(dry_run=True), repo.undo()):
        assert (result.verdict.status, repo.target.read_bytes()) == (Status.FINDINGS, mine)
        assert "+# mine" in result.edits
    saved = repo.root / repo.undo(force=True).saved
    assert (repo.target.read_bytes(), saved.read_bytes()) == (OLD, mine)
    assert (repo.undo().verdict.ok, repo.target.read_bytes()) == (True, mine)


def test_commits_since_stop_an_undo(repo):
    repo.apply()
    repo.commit("keep the step")
    result = repo.undo()
    assert result.verdict.status is Status.FINDINGS
    assert result.commits[0].endswith("keep the step")


def test_undoing_a_committed_step_leaves_the_commit(repo):
    commit = repo.apply(commit=True).commit
    assert "uncommitted change" in repo.undo().verdict.message
    assert (repo.target.read_bytes(), repo.git("rev-parse", "HEAD").strip()) == (OLD, commit)


def test_a_check_that_fails_is_not_taken_for_quiet(repo):
    commit = repo.apply(commit=True).commit
    (repo.root / ".git/objects" / commit[:2] / commit[2:]).unlink()
    ran = repo.run("undo", "--force", "--json")
    assert (ran.code, ran.json["reason"], repo.target.read_bytes()) == (1, "check-failed", NEW)
