"""Giving a run its clock, its seed and its HTTP replies, and reading what it slept and requested.

All that takes is some variables, and one folder beside the run's home. languages/python/runtime/conditions.py is
the part that runs in the program.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from gatekeeper.core.limits import SCENARIO_FILE_BYTES
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.oracle.requests import requests_in
from gatekeeper.oracle.result import REQUESTS, SLEEP, time_slept
from gatekeeper.oracle.scenario import Scenario, seconds_of
from gatekeeper.workspace import files
from gatekeeper.workspace.scratch import Command, Scratch
from gatekeeper.workspace.stream import Stream

# These take effect as a process starts, and are the same for all scenarios that have the same keys.
READ_AT_START = ("FAKETIME", "DONT_FAKE_", "NO_FAKE_", "_GATEKEEPER_HOOKS", "_GATEKEEPER_VCR")
GET_FAKETIME = (
    "Install libfaketime: `apt-get install libfaketime`, or `conda install -c conda-forge libfaketime`"
)
GET_VCR = "Install it with: pip install 'patch-gatekeeper[http]'"

_FOLDER = "conditions"
_RUNTIME = Path(__file__).parents[1] / "languages/python/runtime"
_LIBRARY_FOLDERS = ("lib/faketime", "lib64/faketime", "lib/*-linux-*/faketime")
_FAKETIME = {
    "FAKETIME_FMT": "%s",
    "FAKETIME_NO_CACHE": "1",
    "NO_FAKE_STAT": "1",  # or Python would take all its bytecode for stale
    "DONT_FAKE_MONOTONIC": "1",  # or no time-out would end; libfaketime renamed this in 0.9.9
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
}
_SLEEP = """#!/bin/sh
case $#:$1 in
1:*[!0-9.]* | 1: | [!1]*) PATH=${PATH#*/conditions/bin:} exec sleep "$@" ;;
esac
echo "$1" >>"${0%/bin/sleep}/sleeps"
"""


@cache
def libfaketime() -> Path | None:
    prefixes = [Path("/usr"), Path("/usr/local")]
    if program := shutil.which("faketime"):
        prefixes.insert(0, Path(program).resolve().parents[1])
    for prefix in prefixes:
        for folder in _LIBRARY_FOLDERS:
            for library in sorted(prefix.glob(f"{folder}/libfaketimeMT.so.1")):
                return library
    return None


@cache
def vcr_packages() -> dict[str, str] | None:
    """The `__init__.py` of vcrpy's dependencies, and of vcrpy itself."""
    found = {}
    for name in ("yaml", "wrapt", "vcr"):
        spec = find_spec(name)
        if not spec or not spec.origin:
            return None
        found[name] = spec.origin
    return found


def require_helpers(scenario: Scenario) -> None:
    who = "a hidden scenario" if scenario.hidden else f'scenario "{scenario.name}"'
    if scenario.clock and not libfaketime():
        raise GatekeeperError(Status.USAGE, Reason.MISSING_PROGRAM, f'{who} has a "clock". {GET_FAKETIME}.')
    if scenario.http and not vcr_packages():
        raise GatekeeperError(
            Status.USAGE, Reason.MISSING_EXTRA, f'{who} has "http", which needs vcrpy. {GET_VCR}'
        )


def under_conditions(command: Command, scenario: Scenario, scratch: Scratch) -> Command:
    if not scenario.has_conditions:
        return command
    folder = scratch.seen_as(_FOLDER)
    env = dict(command.env)

    def put_first(name: str, value: str) -> None:
        env[name] = ":".join(filter(None, (value, env.get(name) or scratch.config.env.get(name))))

    put_first("PYTHONPATH", folder)
    hooks = []
    shown = []
    if scenario.clock and (library := libfaketime()):
        hooks.append("clock")
        shown.append(library.parent)
        put_first("LD_PRELOAD", str(library))
        put_first("PATH", f"{folder}/bin")
        env |= {**_FAKETIME, "FAKETIME": f"{seconds_of(scenario.clock):.6f}".removesuffix(".000000")}
    if scenario.seed is not None:
        hooks.append("seed")
        env |= {"_GATEKEEPER_SEED": str(scenario.seed), "BASH_ENV": env.get("BASH_ENV", f"{folder}/bash_env")}
    if scenario.http and (packages := vcr_packages()):
        hooks.append("http")
        shown += [Path(file).parent for file in packages.values()]
        env = {**scenario.http.dummies, **env, "_GATEKEEPER_VCR": json.dumps(packages)}
        command = replace(command, network=scenario.http.is_live)
    env["_GATEKEEPER_HOOKS"] = " ".join(hooks)
    return replace(command, env=env, also_shown=(*command.also_shown, *shown))


@cache
def _fixed_files() -> dict[str, files.Content]:
    return {
        "sitecustomize.py": files.Content((_RUNTIME / "conditions.py").read_bytes()),
        "_gatekeeper_cassette.py": files.Content((_RUNTIME / "cassette.py").read_bytes()),
        "bin/sleep": files.Content(_SLEEP.encode(), 0o755),
        "bash_env": files.Content(b"RANDOM=$_GATEKEEPER_SEED\n"),
    }


def prepare(scratch: Scratch, scenario: Scenario) -> None:
    """Call it before the first step."""
    if not scenario.has_conditions:
        return
    for name, content in _fixed_files().items():
        if _read(scratch, name) != content.data:  # a warm process may be reading it just now
            files.put(scratch.run_folder, f"{_FOLDER}/{name}", content)
    fresh = dict.fromkeys(("sleeps", "processes", "requests"), b"")
    if scenario.http:
        orders = {"is_live": scenario.http.is_live, "replies": scenario.http.as_json()}
        fresh["replies.json"] = json.dumps(orders).encode()
    for name, data in fresh.items():
        files.put(scratch.run_folder, f"{_FOLDER}/{name}", files.Content(data))


def seconds_slept(scratch: Scratch, scenario: Scenario) -> float:
    seconds = 0.0
    for line in _read(scratch, "sleeps").split() if scenario.clock else ():
        with suppress(ValueError):
            seconds += float(line)
    return seconds


def http_log(scratch: Scratch) -> Iterator[Mapping[str, object]]:
    for line in _read(scratch, "requests").splitlines():
        with suppress(ValueError, RecursionError):
            if isinstance(entry := json.loads(line), dict):
                yield entry


def effects_of(scratch: Scratch, scenario: Scenario) -> dict[tuple[str, str], Stream]:
    """Call it after the last step."""
    effects = {}
    if slept := time_slept(seconds_slept(scratch, scenario)):
        effects[SLEEP] = slept
    if scenario.http and (requests := requests_in(http_log(scratch), scenario)):
        capture = scratch.capture(bytes)
        capture.add(requests)
        effects[REQUESTS] = capture.finish()
    return effects


def _read(scratch: Scratch, name: str) -> bytes:
    return files.read_inside(scratch.run_folder, f"{_FOLDER}/{name}", 4 * SCENARIO_FILE_BYTES)
