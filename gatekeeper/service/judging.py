"""The process in which a run is judged. It has no token, key or database: its worker asks the model for it."""

import base64
import json
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.results import ProposeResult
from gatekeeper.core.verdict import GapWaiver, GatekeeperError, Status
from gatekeeper.oracle.project import Project
from gatekeeper.report.data import as_data
from gatekeeper.secrets.own import own_secrets
from gatekeeper.secrets.redaction import Redactor
from gatekeeper.workflows.review import review
from gatekeeper.workflows.verify import verify_range
from gatekeeper.workspace.child import serve
from gatekeeper.workspace.confinement import Confinement

_HOW_TO_WAIVE = (
    'To accept a gap, choose "Waive it" on the run\'s page, or name it in the waivers of a new request.'
)


@dataclass(frozen=True)
class Work:
    """An order with its refs pinned. `base` is what is checked out; with no `head`, a step is proposed."""

    base: str
    head: str | None = None
    as_request: bool = False
    allow_unproven: bool = False
    target: str = ""
    goal: str | None = None
    function: str | None = None
    attempts: int = 3
    waivers: Mapping[str, Mapping[str, str]] = field(
        default_factory=dict
    )  # a GapWaiver's fields, by the gap's id


class _Worker:
    """The line to the worker: one JSON object a line, on a socket that is our stdin."""

    def __init__(self) -> None:
        self._lines = socket.socket(fileno=0).makefile("rwb")

    def send(self, **message: object) -> None:
        self._lines.write(json.dumps(message).encode() + b"\n")
        self._lines.flush()

    def receive(self) -> Any:
        line = self._lines.readline()
        if not line:
            raise SystemExit(1)  # the worker is gone
        return json.loads(line)

    def progress(self, line: str) -> None:
        self.send(progress=Redactor.here().text(line))


def main() -> None:
    worker = _Worker()
    brief = worker.receive()
    os.environ["XDG_CACHE_HOME"] = brief["cache"]
    work = Work(**brief["work"])
    start = Path(brief["start"])
    new = None
    result: CommandResult
    confinement = Confinement(Path(brief["private"]), Path(brief["setup_cache"]))
    allowed: frozenset[str] = frozenset()
    waivers = {gap: GapWaiver(**fields) for gap, fields in work.waivers.items()}
    try:
        if work.head and work.as_request:
            result = review(
                start, work.base, work.head, worker.progress, work.allow_unproven, confinement, waivers
            )
        elif work.head:
            result = verify_range(
                start, work.base, work.head, worker.progress, work.allow_unproven, confinement, waivers
            )
            if result.verdict.status is Status.UNPROVEN:  # the gate's hint names flags
                result = result.with_verdict(replace(result.verdict, hint=_HOW_TO_WAIVE))
        else:
            project = Project.find(start, None, confinement)
            allowed = project.config.allowed_secrets
            result, new = _propose(project, work, brief, worker)
    except GatekeeperError as error:
        result = CommandResult(error.verdict)
    # What the worker is told goes into the database.
    verdict = Redactor(own_secrets([os.environ]), allowed).for_storage(result.verdict)
    worker.send(verdict=as_data(result.with_verdict(verdict)), new=new)


def _propose(
    project: Project, work: Work, brief: Any, worker: _Worker
) -> tuple[ProposeResult, dict[str, str] | None]:
    from gatekeeper.drafters.chat_api import Answer
    from gatekeeper.drafters.choose import choose_drafter
    from gatekeeper.drafters.model import ModelDrafter
    from gatekeeper.oracle.baseline import open_baseline
    from gatekeeper.settings.schema import Settings
    from gatekeeper.workflows.propose import Proposer
    from gatekeeper.workflows.target import check_target

    def ask(prompt: str, schema: Mapping[str, object] | None) -> Answer:
        worker.send(prompt=prompt, schema=schema)
        return Answer(**worker.receive())

    target = project.relative(project.root / work.target)
    check_target(project, target, work.function)
    drafter = (
        ModelDrafter(brief["model"], ask, brief["max_prompt_bytes"])
        if brief["model"]
        else choose_drafter(Settings.from_layers([]), work.goal, worker.progress)
    )
    with open_baseline(project, worker.progress) as baseline:
        proposer = Proposer(
            baseline, drafter, worker.progress, work.allow_unproven, needs_progress=work.as_request
        )
        result, change = proposer.propose_once(proposer.task(target, work.goal, work.function), work.attempts)
    result = result.with_verdict(replace(result.verdict, hint=""))  # the gate's names flags
    if not (change and work.as_request):  # only a step for a pull request is pushed
        return result, None
    return result, {
        "path": project.from_top(target),
        "content": base64.b64encode(change.new or b"").decode(),
    }


if __name__ == "__main__":
    serve(main)
