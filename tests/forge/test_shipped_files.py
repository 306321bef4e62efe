"""The files that users copy or build from, under their own linters."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

TOP = Path(__file__).parents[2]


def lint(*argv, **how):
    if not shutil.which(argv[0]):
        pytest.skip(f"needs {argv[0]}; .ci/programs installs it")
    done = subprocess.run(argv, capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_workflows_and_their_use_of_the_action(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    shutil.copy(TOP / "action.yml", tmp_path)
    (folder := tmp_path / ".github/workflows").mkdir(parents=True)
    for source in (TOP / "examples/ci").glob("gatekeeper*.yml"):
        shutil.copy(source, folder)
        # Only of a local action does actionlint check the inputs.
        (folder / f"local-{source.name}").write_text(
            source.read_text().replace("REPLACE__ME/gatekeeper@COMMIT", "./")
        )
    lint("actionlint", cwd=tmp_path)


def test_the_actions_scripts():
    steps = yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"]
    lint("shellcheck", "--shell=bash", "-", input="\n".join(step.get("run", "") for step in steps))


def test_the_action_goes_on_where_bubblewrap_cannot_be_set_up(tmp_path):
    """As in an image that has neither apt-get nor sudo."""
    steps = yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"]
    (script,) = [step["run"] for step in steps if step.get("name") == "Set up bubblewrap"]
    (tmp_path / "id").symlink_to(shutil.which("id"))
    env = {"PATH": str(tmp_path), "RUNNER_ENVIRONMENT": "github-hosted"}
    argv = [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, "could not be installed" in done.stdout) == (0, True)


def test_gitlabs_job_takes_a_draft_for_marked():
    rule = yaml.safe_load((TOP / "examples/ci/gitlab-ci.yml").read_text())["gatekeeper"]["rules"][0]["if"]
    title = re.compile(re.search("/(.*)/i", rule)[1], re.IGNORECASE)
    assert all(map(title.search, ["Refactor x", "Draft: refactor x", "[Draft] (draft) Refactor"]))
    assert not title.search("Draft: fix the refactor")


def test_the_dockerfile():
    lint("hadolint", TOP / "Dockerfile")


def test_the_compose_file():
    env = {"PATH": os.environ["PATH"], "POSTGRES_PASSWORD": "x", "GATEKEEPER_REPOS": "a/b"}
    lint("docker-compose", "--file", TOP / "compose.yaml", "config", "--quiet", env=env)
