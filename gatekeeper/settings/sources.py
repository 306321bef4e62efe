"""Where settings come from. It imports nothing heavy, since `check` reads a few of them."""

import io
import os
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

from gatekeeper.core.reading import read_text
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.workspace.git import is_tracked


def user_folder(variable: str, default: str) -> Path:
    named = os.environ.get(variable, "")
    return (Path(named) if os.path.isabs(named) else Path.home() / default) / "gatekeeper"


def config_folder() -> Path:
    return user_folder("XDG_CONFIG_HOME", ".config")


def cache_folder() -> Path:
    return user_folder("XDG_CACHE_HOME", ".cache")


def layers(root: Path | None) -> list[dict[str, str]]:
    """The environment, the project's untracked `.env`, then the user's file. The first to name a key wins."""
    files = [config_folder() / "settings.env"]
    if root and _is_users_own(root / ".env"):
        files.insert(0, root / ".env")
    found = [without_blanks(os.environ)]
    for path in files:
        if path.is_file():
            found.append(_read(path))
    return found


def variables(root: Path | None) -> Mapping[str, str]:
    return ChainMap(*layers(root))


def bad_setting(message: str) -> GatekeeperError:
    return GatekeeperError(Status.USAGE, Reason.BAD_SETTING, message)


def _is_users_own(path: Path) -> bool:
    """A tracked file, or a link to one, is the repo's author speaking, not the user."""
    return path.is_file() and not is_tracked(path) and not is_tracked(path.resolve())


def _read(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    return without_blanks(dotenv_values(stream=io.StringIO(read_text(path, str(path))), interpolate=False))


def without_blanks(values: Mapping[str, str | None]) -> dict[str, str]:
    """An empty value counts as unset."""
    return {name: value.strip() for name, value in values.items() if value and value.strip()}
