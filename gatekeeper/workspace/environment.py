"""The fixed environment that scenarios run in."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_FIXED = {"TZ": "UTC", "LANG": "C", "PYTHONHASHSEED": "0"}
_KEPT = "PATH VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION PYTHONUSERBASE LD_LIBRARY_PATH".split()
KEYS = ("GATEKEEPER_API_KEY", "OPENAI_API_KEY")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH|COOKIE|_PAT$|_PASS$|DSN", re.I)


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def scenario_environment(passed: Iterable[str]) -> dict[str, str]:
    """The fixed values, what it takes to find the user's interpreter, and the variables in `pass_env`."""
    env = {"PATH": os.defpath, **_FIXED}
    if os.path.isdir(user_base := Path.home() / ".local/lib"):  # HOME changes, and must not lose it
        env["PYTHONUSERBASE"] = str(user_base.parent)
    if folders := os.environ.get("PYTHONPATH"):
        env["PYTHONPATH"] = folders
    keys = {os.environ[name] for name in KEYS if os.environ.get(name)}
    given = {name: os.environ[name] for name in (*_KEPT, *passed) if name in os.environ}
    if "/../" in given.get("PATH", ""):  # the folder that ".." leads out of may not be in the sandbox
        given["PATH"] = ":".join(map(_without_detour, given["PATH"].split(":")))
    return env | {name: value for name, value in given.items() if value not in keys}


def own_umask() -> int:
    umask = os.umask(0o077)  # there is no way to read it but to set it
    os.umask(umask)
    return umask


def _without_detour(folder: str) -> str:
    return os.path.realpath(folder) if os.path.isabs(folder) and "/../" in folder else folder


def withheld_variables(env: dict[str, str]) -> dict[str, str]:
    """The caller's variables that scenarios don't get, leaving out any that may hold a secret."""
    keys = [os.environ[name] for name in KEYS if os.environ.get(name)]
    withheld = {}
    for name, value in sorted(os.environ.items()):
        if env.get(name) == value or name == "PWD" or name.startswith("GATEKEEPER_"):
            continue
        if not looks_secret(name) and not any(key in value for key in keys):
            withheld[name] = value
    return withheld
