"""Reading `oracles/gatekeeper.toml`."""

import os
import re
from dataclasses import dataclass
from typing import Any

from gatekeeper.core.encoding import bad_file
from gatekeeper.core.limits import CHECK_SECONDS
from gatekeeper.oracle.rules import ExitCodes, Trigger, Waiver, read_exit_codes, read_triggers, read_waivers
from gatekeeper.oracle.schema import (
    Argv,
    Flag,
    Seconds,
    Table,
    Text,
    Variables,
    Words,
    read_table,
    read_tables,
    require_names,
    require_program,
)
from gatekeeper.workspace.environment import KEYS

CONFIG = "oracles/gatekeeper.toml"


class Check(Table, frozen=True):
    """A command that is judged by its exit status alone, or test by test if it has a `runner`."""

    name: Text
    argv: Argv
    timeout_sec: Seconds = CHECK_SECONDS
    env: Variables = {}  # noqa: RUF012 (msgspec copies it)
    known_failures: Words = ()  # tests that `check` lets fail

    def __post_init__(self) -> None:
        require_program("argv", self.argv)
        require_names(self.env)

    @property
    def runner(self) -> str | None:
        """ "pytest" or "unittest", if it starts one itself or through a launcher such as `uv run`."""
        for before, word in zip(("", *self.argv), self.argv, strict=False):
            if os.path.basename(word) in ("pytest", "py.test") and before in ("", "-m", "run"):
                return "pytest"
            if (before, word) == ("-m", "unittest"):
                return word
        return None


@dataclass(frozen=True)
class Config:
    volatile: tuple[re.Pattern[str], ...] = ()
    checks: tuple[Check, ...] = ()
    pass_env: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    network: bool = False
    allow_unproven: tuple[str, ...] = ()
    ignore_files: tuple[str, ...] = ()
    public_api: tuple[str, ...] | None = None
    allowed_secrets: frozenset[str] = frozenset()
    triggers: tuple[Trigger, ...] = ()
    exit_codes: ExitCodes | None = None
    waivers: tuple[Waiver, ...] = ()


class _Volatile(Table, frozen=True):
    pattern: Text
    reason: Text

    def __post_init__(self) -> None:
        try:
            pattern = self.compile()
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f'"pattern" is not a valid regular expression: {error}. Fix it.') from None
        if pattern.search(""):
            raise ValueError('"pattern" matches empty text. Make it match only what varies.')

    def compile(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.MULTILINE)


class _AllowedSecret(Table, frozen=True):
    fingerprint: Text
    reason: Text


class _ConfigFile(Table, frozen=True):
    """A key of type `Any` holds tables, which are read one by one so that an error can name its table."""

    volatile: Any = ()
    check: Any = ()
    pass_env: Words = ()
    setup: Argv | None = None
    network: Flag = False
    allow_unproven: Words = ()
    ignore_files: Words = ()
    public_api: Words | None = None
    allow_secret: Any = ()
    trigger: Any = ()
    exit_codes: Any = None
    waiver: Any = ()

    def __post_init__(self) -> None:
        if keys := set(self.pass_env).intersection(KEYS):
            raise ValueError(
                f'"pass_env" names {min(keys)}, and the key never reaches a scenario. Remove it.'
            )
        if self.setup is not None:
            require_program("setup", self.setup)


def parse_config(text: str) -> Config:
    import tomllib

    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise bad_file(CONFIG, f"not valid TOML: {error}. Fix it there.") from None
    file = read_table(table, _ConfigFile, CONFIG)
    volatile = read_tables(file.volatile, _Volatile, CONFIG, "volatile")
    secrets = read_tables(file.allow_secret, _AllowedSecret, CONFIG, "allow_secret")
    return Config(
        volatile=tuple(mask.compile() for mask in volatile),
        checks=read_tables(file.check, Check, CONFIG, "check"),
        pass_env=file.pass_env,
        setup=file.setup or (),
        network=file.network,
        allow_unproven=file.allow_unproven,
        ignore_files=file.ignore_files,
        public_api=file.public_api,
        allowed_secrets=frozenset(secret.fingerprint.strip() for secret in secrets),
        triggers=read_triggers(file.trigger, CONFIG),
        exit_codes=read_exit_codes(file.exit_codes, CONFIG),
        waivers=read_waivers(file.waiver, CONFIG),
    )
