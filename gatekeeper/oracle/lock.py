"""`oracles/gold.lock`: what each scenario and its gold were when the gold was recorded, and why."""

import hashlib
import json
import os
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import asdict

from gatekeeper.core.encoding import bad_file
from gatekeeper.oracle.gold import Gold, as_file
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.schema import AnyTable, Number, Table, Text, parse_json, read_table
from gatekeeper.workspace.environment import looks_secret
from gatekeeper.workspace.installs import python_version

LOCK = "oracles/gold.lock"
FORMAT = 1


class Entry(Table, frozen=True):
    scenario: Text
    gold: Text
    reason: Text
    environment: AnyTable = {}  # noqa: RUF012 (msgspec copies it)


class _AnyFormat(Struct):
    format: Number


class _LockFile(Struct):
    scenarios: AnyTable


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def scenario_digest(scenario: Scenario) -> str:
    """Of all that decides the result. Stored in users' repos: what goes in must never change."""
    *earlier, last = ([step.argv, _digest(step.stdin), sorted(step.env)] for step in scenario.steps)
    inputs: list[object] = [*last, scenario.cwd, sorted(scenario.files), sorted(scenario.ignore)]
    if earlier or scenario.has_conditions:
        replies = scenario.http and [scenario.http.as_json(), scenario.http.variables]
        inputs += [earlier, scenario.clock, scenario.seed, replies]
    return _digest(json.dumps(inputs).encode())


def gold_digest(gold: Gold) -> str:
    """Of the content, so that a checkout with other line ends has the same one. Stored, like the above."""
    streams: list[tuple[str, str | None]] = []
    for (_, name), stream in gold.result.streams().items():
        if stream is None:
            streams.append((name, None))
        else:
            streams.append((name, stream.digest or _digest(stream.data)))
    return _digest(json.dumps([gold.argv, gold.result.exit_code, streams]).encode())


def environment_of(project: Project, scenario: Scenario, env: Mapping[str, str]) -> dict[str, str]:
    """The few facts that may later explain a drift. A variable's value is never written down."""
    names = [name for name in project.config.pass_env if not looks_secret(name)]
    facts = {f"${name}": _digest(os.fsencode(env.get(name, "")))[:4] for name in names}
    if version := python_version(scenario.argv[0], project.root / scenario.cwd, env):
        facts["python"] = version
    return facts


def load_lock(project: Project) -> dict[str, Entry]:
    if (text := project.text(LOCK)) is None:
        return {}
    data = parse_json(text, LOCK)
    found = read_table(data, _AnyFormat, LOCK).format
    if found != FORMAT:
        raise bad_file(LOCK, f"has format {found}, and this Gatekeeper reads {FORMAT}. Upgrade Gatekeeper.")
    entries = {}
    for name, table in read_table(data, _LockFile, LOCK).scenarios.items():
        entries[name] = read_table(table, Entry, f'{LOCK}, scenario "{name}"')
    return entries


def dump_lock(entries: Mapping[str, Entry]) -> bytes:
    return as_file({"format": FORMAT, "scenarios": {name: asdict(entry) for name, entry in entries.items()}})
