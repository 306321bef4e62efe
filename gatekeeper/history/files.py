"""Where history is kept."""

from pathlib import Path

from gatekeeper.workspace.git import Repo


def state_folder(repo: Repo) -> Path:
    return repo.state_folder
