"""Gold files: `oracles/cli/<name>.json`, in the classic oracle's format."""

import base64
import json
from dataclasses import dataclass

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.oracle.fields import parse_json
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.workspace.stream import Capture, Stream

GOLD = "oracles/cli"


@dataclass(frozen=True)
class Gold:
    argv: tuple[str, ...]
    result: Result


def gold_path(name: str) -> str:
    return f"{GOLD}/{name}.json"


def as_file(data: object) -> bytes:
    return (json.dumps(data, indent=2, sort_keys=True) + "\n").encode()


def dump_gold(name: str, gold: Gold) -> bytes:
    result = gold.result
    data = {"name": name, "argv": gold.argv, "exit_code": result.exit_code}
    data |= _dump_stream("stdout", result.stdout) | _dump_stream("stderr", result.stderr)
    if result.files:
        data["files"] = {path: file and _dump_stream("content", file) for path, file in result.files.items()}
    return as_file(data)


def _dump_stream(key: str, stream: Stream) -> dict[str, object]:
    """Where a second key is needed, it is the one that counts, and the text is there for the reader."""
    data: dict[str, object] = {key: stream.data.decode(errors="backslashreplace")}
    if stream.digest:
        data[f"{key}_sha256"] = stream.digest
    elif stream.data.decode(errors="replace").encode() != stream.data:
        data[f"{key}_base64"] = base64.b64encode(stream.data).decode()
    return data


def load_gold(project: Project, scenario: Scenario) -> Gold | None:
    path = gold_path(scenario.name)
    try:
        if (text := project.text(path)) is None:
            return None
        data = parse_json(text, path)
        code = data["exit_code"]
        if type(code) is not int:
            raise TypeError("exit_code is not a number")
        files = {name: file and _load_stream("content", file) for name, file in data.get("files", {}).items()}
        streams = _load_stream("stdout", data), _load_stream("stderr", data)
        return Gold(tuple(data["argv"]), Result(128 - code if code < 0 else code, *streams, files))
    except GatekeeperError as error:
        problem = error.verdict.message
    except KeyError as error:
        problem = f"{path} lacks the key {error}."
    except (TypeError, ValueError, AttributeError) as error:
        problem = f"{path} is not shaped as gold is ({error})."
    advice = "Restore it from git, or record it again with `gatekeeper record --update --reason TEXT`."
    raise GatekeeperError(Status.NO_ORACLE, Reason.BAD_GOLD, f"{problem}\n{advice}")


def _load_stream(key: str, data: dict[str, str]) -> Stream:
    if digest := data.get(f"{key}_sha256"):
        return Stream(data[key].encode(), digest)
    exact = data.get(f"{key}_base64")
    capture = Capture()  # classic gold holds even a huge output whole
    capture.add(
        base64.b64decode(exact, validate=True) if exact else data[key].encode(errors="surrogateescape")
    )
    stream = capture.finish()
    return Stream(stream.data, stream.digest)


def orphans(project: Project) -> list[str]:
    """Gold files that no scenario has."""
    wanted = {gold_path(scenario.name) for scenario in project.scenarios}
    return [path for path in project.below(GOLD) if path.endswith(".json") and path not in wanted]
