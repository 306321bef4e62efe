"""A change is what git says it is, and not what happens to be on the disk."""

import pytest

from tests.conftest import GitProject

TOOL = "def _title(text):\n    return text.title()\nprint(_title('ok'))  # greet\n"


def record(project, folder="."):
    project.write(f"{folder}/tool.py", TOOL)
    project.write(f"{folder}/oracles/scenarios.json", '[{"name": "run", "argv": ["python", "tool.py"]}]')
    assert project.run("record", cwd=folder).code == 0
    project.commit()


def test_a_changed_submodule_is_never_overlooked(project, tmp_path):
    library = GitProject(tmp_path / "library", tmp_path / "home")
    library.write("rates.py", "RATE = 90\n")
    library.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "vendor")
    project.git("config", "-f", ".gitmodules", "submodule.vendor.ignore", "all")
    record(project)
    assert project.run("verify", "--base", "HEAD").code == 0

    project.write("vendor/rates.py", "RATE = 9\n")
    assert project.run("verify", "--base", "HEAD", "--json").json["reason"] == "submodule"

    project.git(
        "-C", "vendor", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qam", "two"
    )
    project.git("switch", "-qc", "bump")
    project.git("update-index", "vendor")
    project.commit()
    assert project.run("verify", "--base", "main", "--head", "bump", "--json").json["reason"] == "submodule"


def test_a_name_used_outside_a_sparse_checkout_still_counts(project):
    project.write("b/report.py", "from a.tool import _title\n")
    record(project, "a")
    project.git("sparse-checkout", "set", "a")
    assert not (project.root / "b").exists()
    assert project.run("verify", "--base", "HEAD", "--json", cwd="a").json["reason"] == "no-change"
    project.write("a/tool.py", TOOL.replace("_title", "_tidy"))
    assert project.run("verify", "--base", "HEAD", cwd="a").code == 5


def test_a_mode_that_git_ignores_changes_no_verdict(project):
    record(project)
    project.git("config", "core.fileMode", "false")
    project.write("tool.py", TOOL.replace("greet", "say hello")).chmod(0o755)
    assert project.run("verify", "--base", "HEAD", "--json").json["reason"] == "shown"


@pytest.mark.parametrize(
    "name", ["fix/#1+é@'x'", "tool.py", "v1", "a%2Fb", "\udcff", "@x{", "$(x);y", "gatekeeper"]
)
def test_any_branch_name_works(orders, name):
    orders.git("tag", "v1")
    orders.write("tool.py", "")
    orders.commit()
    orders.git("switch", "-qc", name)
    assert orders.run("verify", "--base", name, "--json").json["reason"] in ("no-change", "shown")
    looped = orders.run("loop", "orders.py", "--steps", "1", "--json")
    assert looped.code == 0, looped.out + looped.err
    assert orders.git("log", "--all", "--not", "HEAD", "--format=%H").count("\n") == 1
