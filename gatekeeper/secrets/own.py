"""The user's own secrets: values in the environment and in `.env` files, whatever they look like."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gatekeeper.core.encoding import decode_user_file
from gatekeeper.core.reading import read_bytes
from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.secrets.bare import has_vendor_prefix, is_random
from gatekeeper.secrets.named import is_stand_in
from gatekeeper.secrets.secret import Secret, distinct
from gatekeeper.settings.sources import config_folder
from gatekeeper.workspace.environment import looks_secret
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.snapshot import holds_secrets

_SHORTEST_VALUE = 8  # a shorter one, such as "1" or "true", is in every program
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_NOT_SECRET = re.compile(r"GIT_AUTHOR_|GIT_CONFIG_KEY_")
_ABOUT_A_SECRET = re.compile(
    r"_(?:URL|URI|ENDPOINT|HOST|DOMAIN|FILE|PATH|DIR|NAME|HEADER|TYPE|METHOD|MODE|BACKEND)$", re.IGNORECASE
)
_ID_OR_PATH = re.compile(r"[0-9a-f]{32}|^/")
_WORD = re.compile(r"[\w+/=-]{20,}", re.ASCII)


def own_secrets(layers: Iterable[Mapping[str, str]]) -> list[Secret]:
    """The values of secret variables, and the passwords and keys within the values of any."""
    found: list[Secret] = []
    for layer in layers:
        for name, value in layer.items():
            found += _in_variable(name, value.strip())
    return distinct(secret for secret in found if len(secret.value) >= _SHORTEST_VALUE)


def secrets_near(folder: Path) -> list[Secret]:
    """Those of the environment, the user's settings, and the `.env` files from `folder` up to git's root."""
    return _with_environment(_env_files_above(folder))


def secrets_of_repo(repo: Repo, folder: Path, is_trusted: bool) -> list[Secret]:
    """Those near `folder`, and those of the repo's other `.env` files."""
    paths = list(_env_files_above(folder))
    # --directory keeps git out of folders with no tracked file, such as node_modules.
    for path in repo.paths("ls-files", "-z", "--cached", "--others", "--directory"):
        if _is_env_file(os.path.basename(path)):
            paths.append(repo.top / path)
    if not is_trusted:  # a link could lead to any file of the machine
        paths = [path for path in paths if not path.is_symlink()]
    return _with_environment(dict.fromkeys(paths))


def _with_environment(paths: Iterable[Path]) -> list[Secret]:
    files = [config_folder() / "settings.env", *paths]
    return own_secrets([os.environ, *map(_variables_in, files)])


def _in_variable(name: str, value: str) -> Iterator[Secret]:
    if os.path.isabs(value) and os.path.exists(value):  # as in SSH_AUTH_SOCK
        return
    is_secret = looks_secret(name) and not _NOT_SECRET.match(name)
    if is_secret and not _ABOUT_A_SECRET.search(name) and not is_stand_in(value):
        yield Secret(f"the value of {name}", value)
    for password in _URL_PASSWORD.findall(value):
        if not is_stand_in(password):
            yield Secret(f"the password in {name}", password)
    for word in _WORD.findall(value):
        is_whole_value = word == value and not _ID_OR_PATH.search(word)
        if (is_secret or is_whole_value or has_vendor_prefix(word)) and is_random(word):
            yield Secret(f"the key in {name}", word)


def _is_env_file(name: str) -> bool:
    return holds_secrets(name) or name.endswith(".env")


def _env_files_above(folder: Path) -> Iterator[Path]:
    folders = [folder]
    for depth, parent in enumerate((folder, *folder.parents)):
        if os.path.lexists(parent / ".git"):
            folders += folder.parents[:depth]
            break
    for each in folders:
        with suppress(OSError):
            for name in sorted(filter(_is_env_file, os.listdir(each))):
                yield each / name


def _variables_in(path: Path) -> dict[str, str]:
    """What can be read of it. The file is another program's, so a flaw in it is not ours to report."""
    if not os.path.isfile(path):
        return {}
    from dotenv.parser import parse_stream

    try:
        text = decode_user_file(read_bytes(path, path.name), path.name, errors="surrogateescape")
    except GatekeeperError:
        return {}
    variables = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            variables[binding.key] = binding.value
    return variables
