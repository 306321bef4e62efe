"""A scenario: the commands that it runs, and all that they are given."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from gatekeeper.oracle.exchanges import Replay
from gatekeeper.workspace.scratch import UMASK

SCENARIOS = "oracles/scenarios.json"
DEFAULT_TIMEOUT = 15


class Step(NamedTuple):
    argv: tuple[str, ...]
    stdin: bytes = b""
    env: tuple[tuple[str, str], ...] = ()  # with the variables that its scenario gives to every step
    stdin_file: str | None = None  # from the project root; `stdin` holds its bytes


@dataclass(frozen=True)
class Scenario:
    """`argv`, `stdin` and `env` are those of one step, which is the last unless `at_step` chose another.

    So code that edits a command needs to know nothing of the steps around it.
    """

    name: str
    argv: tuple[str, ...]
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = "."
    timeout_sec: float = DEFAULT_TIMEOUT
    files: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    reason: str = ""
    hidden: bool = False
    stdin_file: str | None = None
    before: tuple[Step, ...] = ()
    after: tuple[Step, ...] = ()
    clock: str | None = None
    seed: int | None = None
    http: Replay | None = None
    # No keys of the file. They differ only to suit gold that an earlier version recorded.
    umask: int = UMASK
    databases_as_bytes: bool = False

    @property
    def steps(self) -> tuple[Step, ...]:
        own = Step(self.argv, self.stdin, tuple(self.env.items()), self.stdin_file)
        return (*self.before, own, *self.after)

    @property
    def has_steps(self) -> bool:
        return bool(self.before or self.after)

    @property
    def has_conditions(self) -> bool:
        """Whether its clock, its randomness or its network is ours."""
        return bool(self.clock or self.seed is not None or self.http)

    def with_steps(self, steps: Sequence[Step], at: int = -1) -> Scenario:
        at %= len(steps)
        argv, stdin, env, stdin_file = steps[at]
        before, after = tuple(steps[:at]), tuple(steps[at + 1 :])
        return replace(
            self, argv=argv, stdin=stdin, env=dict(env), stdin_file=stdin_file, before=before, after=after
        )

    def at_step(self, at: int) -> Scenario:
        return self.with_steps(self.steps, at)

    def each_step(self) -> list[Scenario]:
        return [self.at_step(at) for at in range(len(self.steps))] if self.has_steps else [self]

    def with_frames_ignored(self) -> Scenario:
        if self.ignore:
            return self
        return replace(
            self, ignore=("frames",), reason="it ends in a traceback, whose lines a refactor moves"
        )

    def with_inline_replies(self) -> Scenario:
        """Fit to be stored under another name. A made-up command must never be sent to a real server."""
        if not self.http:
            return self
        dummies = self.http.dummies
        steps = [step._replace(env=tuple((dummies | dict(step.env)).items())) for step in self.steps]
        inline = replace(self, http=Replay(self.http.exchanges, is_inline=True))
        return inline.with_steps(steps, len(self.before))

    def as_json(self) -> dict[str, object]:
        """The scenario as a user would write it."""
        written: dict[str, object] = {"name": self.name}
        if self.has_steps:
            steps = self.steps
            shared = {
                name: value for name, value in steps[0].env if all((name, value) in s.env for s in steps)
            }
            written |= {"steps": [_step_as_json(step, shared) for step in steps], "env": shared}
        else:
            written |= _step_as_json(self.steps[0], {})
        if self.cwd != ".":
            written["cwd"] = self.cwd
        if self.timeout_sec != DEFAULT_TIMEOUT:
            written["timeout_sec"] = self.timeout_sec
        written["files"] = list(self.files)
        written["ignore"] = list(self.ignore)
        written["reason"] = self.reason
        written["hidden"] = self.hidden
        written["clock"] = self.clock
        written = {key: value for key, value in written.items() if value}
        if self.seed is not None:
            written["seed"] = self.seed
        if self.http:
            written["http"] = self.http.as_json() if self.http.is_inline else "replay"
        return written


def seconds_of(clock: str) -> float:
    """Since 1970. A time with no offset is in UTC. Raises ValueError if it is no ISO time."""
    time = datetime.fromisoformat(clock)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _step_as_json(step: Step, shared: Mapping[str, str]) -> dict[str, object]:
    written: dict[str, object] = {"argv": list(step.argv)}
    if step.stdin_file:
        written["stdin_file"] = step.stdin_file
    else:
        try:
            written["stdin"] = step.stdin.decode()
        except UnicodeDecodeError:
            written["stdin_base64"] = base64.b64encode(step.stdin).decode()
    written["env"] = {name: value for name, value in step.env if name not in shared}
    return {key: value for key, value in written.items() if value}
