"""Where settings come from. Apart from `settings`, so that running scenarios imports nothing heavy."""

import io
import os
import re
from pathlib import Path

from gatekeeper.core.encoding import read_text
from gatekeeper.workspace.git import is_tracked

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH|COOKIE|_PAT$|_PASS$|DSN", re.I)


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def _user_folder(variable: str, default: str) -> Path:
    named = os.environ.get(variable, "")
    return (Path(named) if os.path.isabs(named) else Path.home() / default) / "gatekeeper"


def config_folder() -> Path:
    return _user_folder("XDG_CONFIG_HOME", ".config")


def cache_folder() -> Path:
    return _user_folder("XDG_CACHE_HOME", ".cache")


def layers(root: Path | None) -> list[dict[str, str]]:
    """The environment, the project's untracked `.env`, then the user's file. The first to name a key wins."""
    files = [config_folder() / "settings.env"]
    # A tracked file, or a link to one, is the repo's author speaking, not the user.
    if root and (local := root / ".env").is_file() and not (is_tracked(local) or is_tracked(local.resolve())):
        files.insert(0, local)
    return [dict(os.environ), *(_read(path) for path in files if path.is_file())]


def _read(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(read_text(path, str(path))), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
