"""The process in which a run is judged. It has no token, key or database: its worker asks the model for it."""

import base64
import json
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatekeeper.core.verdict import GatekeeperError, Verdict
from gatekeeper.oracle.project import Project
from gatekeeper.report.data import as_data
from gatekeeper.secrets.own import own_secrets
from gatekeeper.secrets.redaction import Redactor
from gatekeeper.workflows.review import review
from gatekeeper.workflows.verify import verify_range
from gatekeeper.workspace.child import serve
from gatekeeper.workspace.confinement import Confinement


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


class _Worker:
    def __init__(self) -> None:
        self._lines = socket.socket(fileno=0).makefile("rwb")

    def tell(self, **message: object) -> None:
        self._lines.write(json.dumps(message).encode() + b"\n")
        self._lines.flush()

    def hear(self) -> Any:
        if not (line := self._lines.readline()):
            raise SystemExit(1)  # the worker is gone
        return json.loads(line)

    def progress(self, line: str) -> None:
        self.tell(progress=Redactor.here().text(line))


def main() -> None:
    worker = _Worker()
    brief = worker.hear()
    os.environ["XDG_CACHE_HOME"] = brief["cache"]
    work, start, new = Work(**brief["work"]), Path(brief["start"]), None
    confinement = Confinement(Path(brief["private"]), Path(brief["setup_cache"]))
    allowed: frozenset[str] = frozenset()
    try:
        if work.head:
            judge = review if work.as_request else verify_range
            verdict = judge(start, work.base, work.head, worker.progress, work.allow_unproven, confinement)
        else:
            project = Project.find(start, None, confinement)
            allowed = project.config.allowed_secrets
            verdict, new = _propose(project, work, brief, worker)
    except GatekeeperError as error:
        verdict = error.verdict
    # What the worker is told goes into the database.
    verdict = Redactor(own_secrets([os.environ]), allowed).for_storage(verdict)
    worker.tell(verdict=as_data(verdict), new=new)


def _propose(
    project: Project, work: Work, brief: Any, worker: _Worker
) -> tuple[Verdict, dict[str, str] | None]:
    from gatekeeper.drafters.chat_api import Answer
    from gatekeeper.drafters.choose import choose_drafter
    from gatekeeper.drafters.model import ModelDrafter
    from gatekeeper.oracle.baseline import open_baseline
    from gatekeeper.settings.schema import Settings
    from gatekeeper.workflows.propose import Proposer
    from gatekeeper.workflows.target import check_target

    def ask(prompt: str, schema: Mapping[str, object] | None) -> Answer:
        worker.tell(prompt=prompt, schema=schema)
        return Answer(**worker.hear())

    target = project.relative(project.root / work.target)
    check_target(project, target, work.function)
    drafter = (
        ModelDrafter(brief["model"], ask, brief["max_prompt_bytes"])
        if brief["model"]
        else choose_drafter(Settings(), work.goal, worker.progress)  # type: ignore[call-arg]
    )
    with open_baseline(project, worker.progress) as baseline:
        proposer = Proposer(
            baseline, drafter, worker.progress, work.allow_unproven, needs_progress=work.as_request
        )
        step = proposer.propose(proposer.task(target, work.goal, work.function), work.attempts)
    tried = [
        {"verdict": each.word, "reason": each.reason, "receipt": each.details.get("receipt")}
        for each in proposer.history
    ]
    details = {
        "receipt": None,
        **step.verdict.details,
        **proposer.totals(),
        "target": target,
        "attempts": tried,
    }
    verdict = replace(step.verdict, details={**details, "applied": False, "commit": None})
    if not (step.change and work.as_request):  # only a request's step is pushed
        return verdict, None
    return verdict, {
        "path": project.from_top(target),
        "content": base64.b64encode(step.change.new or b"").decode(),
    }


if __name__ == "__main__":
    serve(main)
