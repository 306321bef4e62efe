"""A scenario as shell commands that a person can paste, in the project's root.

A made-up input may overwrite files, so the commands work in a copy of the project, with an empty home folder.
"""

import re
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.oracle.scenario import Scenario, Step, seconds_of

_IN_A_COPY = (
    '(export HOME="$(mktemp -d)" TZ=UTC LANG=C && cp -R . "$HOME.copy" && cd "$HOME.copy"{cwd} || exit'
)
_WITH_FILES = re.compile(r'(.*); exec "\$@"', re.DOTALL)  # as fuzzing/inputs/reproducer.py writes it


def as_shell(scenario: Scenario) -> str:
    lines = [_IN_A_COPY.format(cwd="" if scenario.cwd == "." else f"/{quote(scenario.cwd)}")]
    for step in scenario.steps:
        lines += _lines(step, scenario.clock)
    text = "\n".join(lines) + ")"
    if scenario.seed is not None or scenario.http:
        what = "HTTP replies apply" if scenario.http else "seed applies"
        # With no replay, a made-up command would reach the real server.
        commands = "".join(f"# {line}\n" for line in text.split("\n")) if scenario.http else f"{text}\n"
        return f"{commands}# Its {what} only as a scenario, under gatekeeper check."
    return text


def _lines(step: Step, clock: str | None) -> Iterator[str]:
    argv = step.argv
    setup = _WITH_FILES.fullmatch(argv[2]) if argv[:2] == ("sh", "-c") and len(argv) > 4 else None
    if setup:
        yield setup[1] if setup[1].isprintable() else f"eval {quote(setup[1])}"
        argv = argv[4:]
    if clock:
        time = datetime.fromtimestamp(seconds_of(clock), UTC)
        argv = ("faketime", "-f", f"{time:%Y-%m-%d %H:%M:%S}", *argv)
    if step.env:
        argv = ("env", *(f"{name}={value}" for name, value in step.env), *argv)
    command = " ".join(map(quote, argv))
    if step.stdin_file:
        yield f'{command} < "$HOME.copy"/{quote(step.stdin_file)}'
    elif step.stdin:
        yield f"printf {quote(_as_format(step.stdin))} | {command}"
    else:
        yield f"{command} < /dev/null"


def quote(word: str) -> str:
    """A character that a terminal would not show is written as an escape, which bash and zsh read."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + _escaped(word).replace("'", "\\'") + "'"


def _as_format(data: bytes) -> str:
    return re.sub("^-", r"\\055", _escaped(decode_lossless(data)).replace("%", "%%"))


def _escaped(text: str) -> str:
    pieces = []
    for char in text:
        if char in "\\\n\t\r":
            pieces.append(repr(char)[1:-1])
        elif char.isprintable():
            pieces.append(char)
        else:
            pieces += (f"\\{byte:03o}" for byte in char.encode(errors="surrogateescape"))
    return "".join(pieces)
