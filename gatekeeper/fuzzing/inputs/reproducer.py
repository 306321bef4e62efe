"""An input as a scenario that needs no file beside it."""

import base64
import hashlib
import os
import shlex
import stat
from collections.abc import Callable, Iterator
from dataclasses import replace

from gatekeeper.fuzzing.inputs.input import STDIN, Input
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario, Step
from gatekeeper.workspace.effects import HOME, PLAIN_FILE, FileState

Read = Callable[[str], bytes | None]


def changed_fixtures(given: Input, read: Read) -> dict[str, bytes]:
    return {path: data for path, data in given.fixtures if path.startswith(HOME) or data != read(path)}


def self_contained(given: Input, read: Read) -> Iterator[Input]:
    """Ways to write the input with no file of its own, the most readable first. The last is always faithful."""
    changed = changed_fixtures(given, read)
    bare = Input(given.scenario)
    if not changed and not given.special_files:
        yield bare
        return
    if len(changed) == 1 and not given.special_files and not given.scenario.stdin:
        one = Input(given.scenario, tuple(changed.items()))
        if any(map(one.names_fixture, one.arguments)):
            for name in ("-", "/dev/stdin"):
                yield bare.with_arguments(*one.arguments_with(name)).with_text(STDIN, one.first_text)
    steps = []
    for path, state in (
        *given.special_files,
        *((path, FileState(PLAIN_FILE, data)) for path, data in changed.items()),
    ):
        is_there = not path.startswith(HOME) and read(path) is not None
        steps += _commands_to_make(_quoted(given.scenario, path), state, is_there)
    scenario, line = given.scenario, "; ".join(steps)
    if scenario.has_steps:
        yield Input(replace(scenario, before=(Step(("sh", "-c", line)), *scenario.before)))
    else:
        yield Input(replace(scenario, argv=("sh", "-c", f'{line}; exec "$@"', "sh", *scenario.argv)))


def _quoted(scenario: Scenario, path: str) -> str:
    if path.startswith(HOME):
        return HOME + shlex.quote(path.removeprefix(HOME))
    name = os.path.relpath(path, scenario.cwd)
    return shlex.quote(f"./{name}" if name.startswith("-") else name)


def _commands_to_make(path: str, state: FileState | None, is_plain_file_there: bool) -> list[str]:
    if state is None:
        return [f"rm -rf {path}"]
    commands = []
    if not is_plain_file_there and "/" in path:
        commands.append(f'mkdir -p "$(dirname {path})"')
    if state.mode != PLAIN_FILE:
        commands.append(f"rm -rf {path}")
    if stat.S_ISDIR(state.mode):
        return [*commands, f"mkdir {path}"]
    if stat.S_ISLNK(state.mode):
        return [*commands, f"ln -s -- {shlex.quote(os.fsdecode(state.data))} {path}"]
    commands.append(f"{_command_to_print(state.data)} > {path}")
    if state.mode != PLAIN_FILE:
        commands.append(f"chmod {stat.S_IMODE(state.mode):03o} {path}")
    return commands


def _command_to_print(data: bytes) -> str:
    text = data.decode(errors="replace")
    if "\0" in text or text.encode() != data:
        return f"echo {base64.b64encode(data).decode()} | base64 -d"
    return f"printf %s {shlex.quote(text)}"


def as_scenario(given: Input, old: Result, new: Result) -> Scenario:
    """A scenario whose gold would tell these results apart, under a name that is the same on every run."""
    digest = hashlib.sha256(ascii(given.key).encode()).hexdigest()[:6]
    scenario = replace(given.scenario, name=f"{given.scenario.name[:40]}_{digest}").with_inline_replies()
    if replace(old, files={}, modes={}, effects={}) != replace(new, files={}, modes={}, effects={}):
        return scenario
    paths = sorted({path for path, _ in old.files.items() ^ new.files.items()})
    scenario = replace(scenario, files=tuple(dict.fromkeys([*scenario.files, *paths])))
    # Gold holds no mode and no folder, so these are printed.
    modes = sorted({path for path, _ in old.modes.items() ^ new.modes.items()})
    if not modes:
        return scenario
    report = Step(("sh", "-c", f"stat -c %A {' '.join(_quoted(scenario, path) for path in modes[:3])}"))
    return scenario.with_steps([*scenario.steps, report])
