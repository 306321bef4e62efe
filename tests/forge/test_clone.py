import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.forge.clone import claim_clone
from gatekeeper.service.orders import Verify
from tests.support import tiny


@pytest.fixture
def clone(project, tmp_path):
    with claim_clone(tmp_path / "clones", str(project.root), {}) as clone:
        yield clone


def new_commit(project):
    project.commit()
    return project.git("rev-parse", "HEAD").strip()


def test_a_name_means_its_branch_before_anything_else(project, clone):
    tagged, branched = new_commit(project), new_commit(project)
    names = [*tiny.ODD_BRANCHES, "FETCH_HEAD", "tags/v1", tagged[:8]]
    for name in names:
        project.git("update-ref", f"refs/heads/{name}", branched)
    project.git("tag", "-a", "-m", "one", "v1", tagged)
    project.git("tag", "v2", tagged)
    assert set(clone.pin(*names)) == {branched}
    clone.push(tagged, f"{names[0]}-new")
    assert set(clone.pin("refs/tags/v1", "v2", tagged[:9], f"{names[0]}-new")) == {tagged}


def test_no_other_ref_stands_in_for_a_commit_or_a_missing_branch(project, clone):
    first, second = new_commit(project), new_commit(project)
    project.git("update-ref", f"refs/heads/{first}", second)
    project.git("tag", "refs/heads/gone", second)
    assert clone.pin(first) == [first]
    for name in ("refs/heads/gone", "main@{0}", "@", "FETCH_HEAD"):
        with pytest.raises(GatekeeperError, match="is not a branch"):
            clone.pin(name)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("a/.-_#%+@'\"`$(){}<>|;&!é😀\u00a0", min_size=1, max_size=4))
@example("a/" * 200 + "a")
def test_an_order_takes_every_name_that_git_does(name):
    if subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"]).returncode == 0:
        ref = f"refs/heads/{name}" if name.startswith("-") else name
        assert Verify(kind="verify", repo="r", ref=ref).ref == ref
