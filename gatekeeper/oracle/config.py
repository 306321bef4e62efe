"""Reading `oracles/gatekeeper.toml`."""

import re
from dataclasses import dataclass

from gatekeeper.core.encoding import bad_file
from gatekeeper.oracle.fields import Fields
from gatekeeper.oracle.rules import ExitCodes, Trigger, Waiver, exit_codes, triggers, waivers
from gatekeeper.workspace.environment import KEYS

CONFIG = "oracles/gatekeeper.toml"
CHECK_TIMEOUT = 600
_KEYS = "volatile check pass_env setup network allow_unproven allow_secret trigger exit_codes waiver".split()


@dataclass(frozen=True)
class Check:
    """A command that is judged by its exit status alone."""

    name: str
    argv: tuple[str, ...]
    timeout_sec: float = CHECK_TIMEOUT


@dataclass(frozen=True)
class Config:
    volatile: tuple[re.Pattern[str], ...] = ()
    checks: tuple[Check, ...] = ()
    pass_env: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    network: bool = False
    allow_unproven: tuple[str, ...] = ()
    allowed_secrets: frozenset[str] = frozenset()
    triggers: tuple[Trigger, ...] = ()
    exit_codes: ExitCodes | None = None
    waivers: tuple[Waiver, ...] = ()


def parse_config(text: str) -> Config:
    import tomllib

    try:
        fields = Fields(tomllib.loads(text), CONFIG, _KEYS)
    except (ValueError, RecursionError) as error:
        raise bad_file(CONFIG, f"not valid TOML: {error}. Fix it there.") from None
    if keys := set(pass_env := fields.words("pass_env")).intersection(KEYS):
        raise fields.error(f'"pass_env" names {min(keys)}, and the key never reaches a scenario. Remove it.')
    return Config(
        volatile=tuple(map(_pattern, fields.tables("volatile", ("pattern", "reason")))),
        checks=tuple(
            Check(check.text("name"), check.argv("argv"), check.seconds("timeout_sec", CHECK_TIMEOUT))
            for check in fields.tables("check", ("name", "argv", "timeout_sec"))
        ),
        pass_env=pass_env,
        setup=fields.argv("setup") if "setup" in fields else (),
        network=fields.flag("network"),
        allow_unproven=fields.words("allow_unproven"),
        allowed_secrets=frozenset(
            map(_fingerprint, fields.tables("allow_secret", ("fingerprint", "reason")))
        ),
        triggers=triggers(fields, CHECK_TIMEOUT),
        exit_codes=exit_codes(fields),
        waivers=waivers(fields),
    )


def _pattern(fields: Fields) -> re.Pattern[str]:
    fields.text("reason")
    try:
        pattern = re.compile(fields.text("pattern"), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise fields.error(f'"pattern" is not a valid regular expression: {error}. Fix it.') from None
    if pattern.search(""):
        raise fields.error('"pattern" matches empty text. Make it match only what varies.')
    return pattern


def _fingerprint(fields: Fields) -> str:
    fields.text("reason")
    return fields.text("fingerprint").strip()
