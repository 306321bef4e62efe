"""Gold files: `oracles/cli/<name>.json`, in the classic oracle's format."""

import base64
import json
from dataclasses import dataclass

from msgspec import Struct

from gatekeeper.core.encoding import bad_file, for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import REQUESTS, SLEEP, Result
from gatekeeper.oracle.scenario import Scenario, Step
from gatekeeper.oracle.schema import AnyTable, Number, String, Words, parse_json, read_table
from gatekeeper.workspace.stream import Capture, Stream

GOLD = "oracles/cli"
_EFFECTS = {"requests": REQUESTS, "slept": SLEEP}


@dataclass(frozen=True)
class Gold:
    argv: tuple[str, ...]
    result: Result


class _GoldFile(Struct):
    """Other keys are passed over, since a classic oracle may write more."""

    argv: Words
    exit_code: Number
    stdout: String | None = None
    stdout_sha256: String = ""
    stdout_base64: String = ""
    stderr: String | None = None
    stderr_sha256: String = ""
    stderr_base64: String = ""
    files: AnyTable = {}
    earlier_steps: tuple[AnyTable, ...] = ()
    requests: AnyTable | None = None
    slept: AnyTable | None = None


class _WrittenFile(Struct):
    content: String | None = None
    content_sha256: String = ""
    content_base64: String = ""


def gold_path(name: str) -> str:
    return f"{GOLD}/{name}.json"


def as_file(data: object) -> bytes:
    return (json.dumps(data, indent=2, sort_keys=True) + "\n").encode()


def dump_gold(scenario: Scenario, result: Result) -> bytes:
    *earlier, data = map(_dump_step, scenario.steps, result.steps)
    data["name"] = scenario.name
    if earlier:
        data["earlier_steps"] = earlier
    for key, effect in _EFFECTS.items():
        if effect in result.effects:
            data[key] = _dump_stream("content", result.effects[effect])
    if result.files:
        data["files"] = {path: file and _dump_stream("content", file) for path, file in result.files.items()}
    return as_file(data)


def _dump_step(step: Step, result: Result) -> dict[str, object]:
    streams = _dump_stream("stdout", result.stdout) | _dump_stream("stderr", result.stderr)
    return {"argv": step.argv, "exit_code": result.exit_code, **streams}


def _dump_stream(key: str, stream: Stream) -> dict[str, object]:
    """Where a second key is needed, it is the one that counts, and the text is there for the reader."""
    data: dict[str, object] = {key: stream.data.decode(errors="backslashreplace")}
    if stream.digest:
        data[f"{key}_sha256"] = stream.digest
    elif for_display(stream.data).encode() != stream.data:
        data[f"{key}_base64"] = base64.b64encode(stream.data).decode()
    return data


def load_gold(project: Project, scenario: Scenario) -> Gold | None:
    path = gold_path(scenario.name)
    try:
        if (text := project.text(path)) is None:
            return None
        return _as_gold(read_table(parse_json(text, path), _GoldFile, path), path)
    except GatekeeperError as error:
        problem = error.verdict.message
    except ValueError as error:
        problem = f"{path} is not shaped as gold is ({error})."
    advice = "Restore it from git, or record it again with `gatekeeper record --update --reason TEXT`."
    raise GatekeeperError(Status.NO_ORACLE, Reason.BAD_GOLD, f"{problem}\n{advice}")


def _as_gold(file: _GoldFile, path: str) -> Gold:
    files: dict[str, Stream | None] = dict.fromkeys(file.files)
    for name, table in file.files.items():
        if table is not None:  # null says that the program left no such file
            place = f'{path}, file "{name}"'
            files[name] = _load_stream("content", read_table(table, _WrittenFile, place), place)
    exit_code = file.exit_code
    if exit_code < 0:  # the classic oracle writes a signal as Python does, and we as a shell does
        exit_code = 128 - exit_code
    stdout = _load_stream("stdout", file, path)
    stderr = _load_stream("stderr", file, path)
    effects = {}
    for key, effect in _EFFECTS.items():
        if (table := getattr(file, key)) is not None:
            effects[effect] = _load_stream("content", read_table(table, _WrittenFile, path), path)
    earlier = tuple(_as_gold(read_table(step, _GoldFile, path), path).result for step in file.earlier_steps)
    return Gold(file.argv, Result(exit_code, stdout, stderr, files, effects=effects, earlier=earlier))


def _load_stream(key: str, table: _GoldFile | _WrittenFile, place: str) -> Stream:
    text = getattr(table, key)
    digest = getattr(table, f"{key}_sha256")
    exact = getattr(table, f"{key}_base64")
    capture = Capture()  # classic gold holds even a huge output whole
    if exact and not digest:
        capture.add(base64.b64decode(exact, validate=True))
    elif text is None:
        raise bad_file(place, f'needs "{key}": a string.')
    elif digest:
        return Stream(text.encode(), digest)
    else:
        capture.add(text.encode(errors="surrogateescape"))
    stream = capture.finish()
    return Stream(stream.data, stream.digest)


def orphans(project: Project) -> list[str]:
    """Gold files that no scenario has."""
    wanted = {gold_path(scenario.name) for scenario in project.scenarios}
    return [path for path in project.below(GOLD) if path.endswith(".json") and path not in wanted]
