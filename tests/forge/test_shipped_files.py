"""The files that users copy or build from, under their own linters."""

import os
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
            source.read_text().replace("OWNER/gatekeeper@v0.1.0", "./")
        )
    lint("actionlint", cwd=tmp_path)


def test_the_actions_scripts():
    steps = yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"]
    lint("shellcheck", "--shell=bash", "-", input="\n".join(step.get("run", "") for step in steps))


def test_the_dockerfile():
    lint("hadolint", TOP / "Dockerfile")


def test_the_compose_file():
    env = {"PATH": os.environ["PATH"], "POSTGRES_PASSWORD": "x", "GATEKEEPER_REPOS": "a/b"}
    lint("docker-compose", "--file", TOP / "compose.yaml", "config", "--quiet", env=env)
