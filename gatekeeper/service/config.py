"""The operator's settings."""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.forge.client import Forge
from gatekeeper.oracle.project import Project
from gatekeeper.secrets.own import secrets_near
from gatekeeper.secrets.secret import Secret
from gatekeeper.secrets.vendors import RULE_CACHE
from gatekeeper.settings import schema as settings
from gatekeeper.settings.base import LayeredSettings
from gatekeeper.settings.session import BUDGET, budget_seconds, sandbox_mode, workspace_settings
from gatekeeper.settings.sources import bad_setting, layers, user_folder, variables
from gatekeeper.workspace import caps

_GITHUB = "https://github.com"
_API_PATHS = {"github": "/api/v3", "gitea": "/api/v1"}
_ON_FORGE = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)
_OURS = ("GATEKEEPER_", "OPENAI_", "PG", "DBOS")
_INHERITED = (
    "PATH HOME LD_LIBRARY_PATH PYTHONPATH PYTHONUSERBASE PYENV_ROOT PYENV_VERSION XDG_CONFIG_HOME".split()
)


@dataclass(frozen=True)
class Listed:
    """A repo that may be fetched. `folder` is where in it the project lies."""

    name: str
    url: str
    folder: str


class _Values(LayeredSettings):
    repos: str = ""
    data: str = ""
    database_url: str = ""
    token: str = Field("", min_length=16, pattern=r"^[!-~]+$")
    webhook_secret: str = ""
    forge: str = ""
    forge_url: str = Field(_GITHUB, pattern=r"^https?://[^\s@?#]+$")
    forge_token: str = Field("", pattern=r"^[!-~]+$")
    public_url: str = Field("", pattern=r"^https?://[^\s@?#]+$")
    pass_env: str = ""
    sandbox_paths: str = ""
    jobs: int = Field(2, gt=0, le=64)
    job_timeout_sec: float = Field(1800, gt=0, le=86_400)
    lease_sec: float = Field(15, ge=1, le=86_400)
    max_queue: int = Field(1000, gt=0)
    keep_days: int = Field(90, gt=0)


@dataclass(frozen=True)
class Config:
    repos: tuple[Listed, ...]
    data: Path
    forge: Forge
    model: settings.Settings
    jobs: int
    job_timeout_sec: float
    lease_sec: float
    max_queue: int
    keep_days: int
    public_url: str
    database_url: str = field(repr=False)
    token: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    sandbox: str  # a value of GATEKEEPER_SANDBOX that never means none
    own_secrets: tuple[Secret, ...] = field(repr=False)
    # All that a job's process gets, and so all that `pass_env` can name.
    job_environment: dict[str, str] = field(repr=False)

    def link_to(self, run: str) -> str | None:
        return f"{self.public_url}/runs/{run}" if self.public_url else None

    def listed(self, name: str) -> Listed:
        for repo in self.repos:
            if repo.name.lower() == name.lower():
                return repo
        message = (
            f"{name} is not on this service's list of repos. Its operator can add it to GATEKEEPER_REPOS."
        )
        raise GatekeeperError(Status.USAGE, Reason.UNLISTED_REPO, message)


def load(start: Path) -> Config:
    named = variables(start)
    values = _Values.from_layers(layers(start))
    model = settings.load(start)
    model.endpoint()  # a mistake is reported now, and not in the first job
    forge = _forge(values)
    data = _data_folder(values.data)
    if not re.match(r"postgres(ql)?://|$", values.database_url):
        raise bad_setting("GATEKEEPER_DATABASE_URL must start with postgresql://. Unset it to use SQLite.")
    url = re.sub(r"^postgres://", "postgresql://", values.database_url)
    return Config(
        repos=_repos(_words(values.repos), forge, start),
        data=data,
        forge=forge,
        model=model,
        jobs=values.jobs,
        job_timeout_sec=values.job_timeout_sec,
        lease_sec=values.lease_sec,
        max_queue=values.max_queue,
        keep_days=values.keep_days,
        public_url=values.public_url.rstrip("/"),
        database_url=url or f"sqlite:///{data / 'runs.sqlite'}",
        token=values.token,
        webhook_secret=values.webhook_secret,
        sandbox=_sandbox(named),
        own_secrets=tuple(secrets_near(start)),
        job_environment=_job_environment(values, named, data),
    )


def stored_token(data: Path) -> str:
    """The token for an operator who has set none. It is made once."""
    path = data / "token"
    if not path.exists() or not path.read_text().strip():
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(24) + "\n")
    return path.read_text().strip()


def _forge(values: _Values) -> Forge:
    url = values.forge_url.rstrip("/")
    kind = values.forge.lower() or ("github" if url == _GITHUB else "")
    if kind not in _API_PATHS:
        raise bad_setting(f"which kind of forge is {url}? Set GATEKEEPER_FORGE to github or gitea.")
    if kind == "gitea" and url == _GITHUB:
        raise bad_setting(
            "GATEKEEPER_FORGE is gitea, but GATEKEEPER_FORGE_URL is not set. Set it to Gitea's address."
        )
    return Forge(
        url,
        "https://api.github.com" if url == _GITHUB else url + _API_PATHS[kind],
        values.forge_token or None,
    )


def _data_folder(named: str) -> Path:
    default = user_folder("XDG_DATA_HOME", ".local/share")
    data = (Path(named).expanduser() if named else default).resolve()
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise bad_setting(
            f"can't make {data} ({error.strerror}). Point GATEKEEPER_DATA at a writable folder."
        ) from None
    return data


def _repos(entries: list[str], forge: Forge, start: Path) -> tuple[Listed, ...]:
    if not entries:
        try:
            project = Project.find(start)
        except GatekeeperError:
            raise bad_setting(
                "no repo is listed. Set GATEKEEPER_REPOS to owner/name, or start this in a project."
            ) from None
        entries = [f"{project.repo.top}#{project.from_top('.')}"]
    repos: dict[str, Listed] = {}
    for entry in entries:
        where, _, folder = entry.partition("#")
        where = os.path.expanduser(where.removeprefix(f"{forge.url}/"))
        if os.path.isabs(where):
            repo = Listed(Path(where).name.removesuffix(".git"), where, folder)
        elif _ON_FORGE.fullmatch(name := where.rstrip("/").removesuffix(".git")):
            repo = Listed(name, f"{forge.url}/{name}.git", folder)
        else:
            shown = re.sub(r"//.*@", "//", entry)
            raise bad_setting(
                f"GATEKEEPER_REPOS holds {shown}. Give owner/name, on {forge.url}, or a whole path."
            )
        if repos.setdefault(repo.name.lower(), repo) != repo:
            raise bad_setting(f"GATEKEEPER_REPOS holds two repos called {repo.name}. Keep one.")
    return tuple(repos.values())


def _sandbox(named: Mapping[str, str]) -> str:
    mode = sandbox_mode(named)
    return "require" if mode in ("auto", "off") else mode


def _job_environment(values: _Values, named: Mapping[str, str], data: Path) -> dict[str, str]:
    passed = _words(values.pass_env)
    if ours := [name for name in passed if name.startswith(_OURS)]:
        raise bad_setting(f"GATEKEEPER_PASS_ENV names {ours[0]}, which is the service's own. Remove it.")
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # A mistake is reported now, and not in the first job.
    workspace_settings(named)
    budget_seconds(named)
    env |= {name: named[name] for name in (*passed, BUDGET, *caps.SETTINGS.values()) if name in named}
    return env | {
        "GATEKEEPER_SANDBOX": _sandbox(named),
        "GATEKEEPER_SANDBOX_PATHS": values.sandbox_paths,
        "PYTHONUTF8": "1",
        RULE_CACHE: os.environ.get(RULE_CACHE)
        or str(data / "secret-rules"),  # a job's own cache goes with it
    }


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)
