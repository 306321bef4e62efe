"""The prompt. Nothing comes out of here that is over the budget or has not been scanned."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gatekeeper.bundle.excerpt import excerpt
from gatekeeper.bundle.goal import fingerprints_in
from gatekeeper.bundle.scope import scope
from gatekeeper.bundle.task import Form, Task
from gatekeeper.bundle.templates import OVERRIDES, fill, overrides
from gatekeeper.core import limits
from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.core.wording import count
from gatekeeper.discovery.inventory import CLASSIC_SCRIPT
from gatekeeper.languages.python.functions import Function, functions_in
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.scenario import SCENARIOS
from gatekeeper.patch.source import Source
from gatekeeper.secrets.allowing import how_to_allow, not_allowed
from gatekeeper.secrets.own import secrets_of_repo
from gatekeeper.secrets.scan import find_secrets
from gatekeeper.secrets.secret import Secret

_RUNNER = "gatekeeper/oracle/runner.py"


class Bundler:
    """The oracle's script, the scenarios that are not hidden, and one target. No gold and no other source."""

    def __init__(self, project: Project, max_bytes: int) -> None:
        self._project = project
        self._max_bytes = max_bytes
        self._templates = overrides(project)
        is_for_program = project.scenarios or f"{OVERRIDES}/edit.txt" in self._templates
        self._template = "edit" if is_for_program else "library"
        self._own = secrets_of_repo(project.repo, project.root, is_trusted=not project.confinement)
        self._scenarios = [scenario.as_json() for scenario in project.scenarios if not scenario.hidden]
        if (script := project.read(CLASSIC_SCRIPT)) is not None:
            self._oracle_name = CLASSIC_SCRIPT
            self._oracle = Source.read(script).text
        else:
            self._oracle_name = _RUNNER
            self._oracle = (Path(__file__).parents[2] / _RUNNER).read_text("utf-8")

    def edit(
        self,
        task: Task,
        reached: frozenset[int] | None,
        form: Form = Form.DIFF,
        why: str = "",
        inputs: Sequence[Mapping[str, object]] = (),
    ) -> str:
        """Ask for an edit. `reached` must come from visible scenarios alone.

        `why` says how the last draft failed, and `inputs` are the scenarios that it quotes.
        """
        source = Source.read(task.source)
        functions = functions_in(task.target, task.source)
        asked = task.goal or fill("step", self._templates, max_lines=limits.STEP_LINES)
        values = {
            "target": task.target,
            "oracle_name": self._oracle_name,
            "oracle": _code_block(self._oracle),
            "scenarios": _code_block(
                "\n".join(json.dumps(each, ensure_ascii=False) for each in self._scenarios)
            ),
            "reach": scope(task, functions, reached, "scenarios" if self._project.scenarios else "tests"),
            "task": asked + (f"\nWork on the function {task.function}." if task.function else ""),
            "form": fill(form.value, self._templates, target=task.target),
            "feedback": self._feedback(why),
        }

        def around(code: str) -> str:
            return fill(self._template, self._templates, source=_code_block(code), **values) + "\n"

        prompt = around(source.text)
        if _size(prompt) > self._max_bytes:
            fences = _size(_code_block(source.text)) - _size(source.text)
            room = self._max_bytes - _size(around("")) - fences
            part = excerpt(source.lines, functions, _functions_to_show(task, functions, reached), room)
            prompt = around(part) if part else prompt
        return self._check_before_sending(prompt, task, why, self._scenarios, inputs)

    def plan(self, task: Task, blocks: Sequence[str], why: str = "") -> str:
        """Ask only for a choice of block and a name. It is short, since the models that need it are small."""
        shown = "\n\n".join(
            f"Block {number}:\n{_code_block(block)}" for number, block in enumerate(blocks, 1)
        )
        prompt = fill("plan", self._templates, target=task.target, blocks=shown, feedback=self._feedback(why))
        return self._check_before_sending(prompt, task, why, [], [])

    def inputs(
        self, path: str, source: bytes, missed: Sequence[int], help_text: str, known: Sequence[str]
    ) -> str:
        """Ask for inputs that would run the `missed` lines of one file."""
        lines = Source.read(source).text.splitlines()
        values = {
            "target": path,
            "help": _code_block(help_text[: self._max_bytes // 8]),
            "known": _code_block("\n".join(known)),
            "lines": ", ".join(map(str, missed[:200])),
        }
        room = (
            self._max_bytes - _size(fill("inputs", self._templates, source=_code_block(""), **values)) - 100
        )
        first = 0 if len(source) + 7 * len(lines) < room else max(missed[0] - 10, 0)
        numbered = "\n".join(f"{number} {line}" for number, line in enumerate(lines[first:], first + 1))
        shown = f"{numbered}\n".encode(errors="replace")[: max(room, 0)].rpartition(b"\n")[0].decode()
        prompt = fill("inputs", self._templates, source=_code_block(shown), **values)
        whole = {path: Source.read(source).text, "the help text": help_text}
        return self._check_before_sending(prompt, Task(path, source), "", [], [], whole)

    def _feedback(self, why: str) -> str:
        return fill("feedback", self._templates, why=why) + "\n" if why else ""

    def _check_before_sending(
        self,
        prompt: str,
        task: Task,
        why: str,
        scenarios: Sequence[Mapping[str, object]],
        inputs: Sequence[Mapping[str, object]],
        sources: Mapping[str, str] | None = None,
    ) -> str:
        """`sources` are texts that the prompt holds in another form, and that are scanned as they are."""
        if (size := _size(prompt)) > self._max_bytes:
            raise GatekeeperError(
                Status.WITHHELD,
                Reason.PROMPT_TOO_LARGE,
                f"the prompt is {size:,} bytes, {len(task.source):,} of them {task.target}, and can't be cut "
                f"to the budget of {self._max_bytes:,}. Nothing was sent.\n"
                'Raise GATEKEEPER_MAX_PROMPT_BYTES, or mark large scenarios "hidden".',
            )
        # JSON's escapes and base 64 would hide a scenario's secret from the scanner, but not from a reader.
        decoded = {f'{SCENARIOS}, scenario "{each["name"]}"': "\n".join(_strings(each)) for each in scenarios}
        decoded["the counterexample"] = "\n".join(_strings(inputs))
        if finds := self._finds(prompt, task, why, {**decoded, **(sources or {})}):
            raise _withheld(finds)
        return prompt.encode(errors="replace").decode()

    def _finds(self, prompt: str, task: Task, why: str, decoded: Mapping[str, str]) -> dict[str, str]:
        allowed = self._project.config.allowed_secrets
        goal = task.goal or ""
        finds = {each: "the goal: a secret" for each in fingerprints_in(goal) if each not in allowed}
        text = "\n".join([prompt, *decoded.values()])
        files = {task.target: Source.read(task.source).text, self._oracle_name: self._oracle}
        files |= {SCENARIOS: self._project.text(SCENARIOS) or "", **self._templates}
        others = {**decoded, "the goal": goal, "the feedback": why}
        for secret in not_allowed(find_secrets(text, self._own), text, allowed):
            finds[secret.fingerprint] = f"{_place(secret, files, others)}: {secret.kind}"
        return finds


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return "\n".join([fence, text.removesuffix("\n"), fence])


def _functions_to_show(
    task: Task, functions: Sequence[Function], reached: frozenset[int] | None
) -> list[Function]:
    """The function that was named, or else those in the goal, then those that are reached, longest first."""
    if task.function:
        return [function for function in functions if function.is_called(task.function)]
    words = set(re.findall(r"\w+", task.goal or ""))
    return sorted(functions, key=lambda f: (f.node.name not in words, not f.ran(reached or ()), -f.length))


def _strings(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _strings(inner, name)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _strings(inner)
    elif isinstance(value, str):
        yield for_display(base64.b64decode(value)) if key.endswith("_base64") else value


def _place(secret: Secret, files: Mapping[str, str], others: Mapping[str, str]) -> str:
    for path, text in files.items():
        if (at := text.find(secret.value.partition("\n")[0])) >= 0:
            return f"{path}:{text.count(chr(10), 0, at) + 1}"
    return next((name for name, text in others.items() if secret.value in text), "the prompt")


def _withheld(finds: Mapping[str, str]) -> GatekeeperError:
    """`finds` says, for each fingerprint, where the secret is and of what kind."""
    lines = [f"  {what} (fingerprint {fingerprint})\n" for fingerprint, what in finds.items()]
    return GatekeeperError(
        Status.WITHHELD,
        Reason.SECRET,
        f"the prompt holds {count(len(finds), 'secret')}, so it was not sent.\n{''.join(lines[:20])}"
        f"Move each to the environment. If one is no secret, add this to {CONFIG}:\n"
        + how_to_allow(next(iter(finds))),
    )
