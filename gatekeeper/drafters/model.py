"""A model as the drafter. When it can't write one form of edit, it is asked for an easier one."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from gatekeeper.bundle.feedback import Feedback, for_retry
from gatekeeper.bundle.prompt import Bundler
from gatekeeper.bundle.task import Form, Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Verdict
from gatekeeper.drafters import pick_block
from gatekeeper.drafters.at_once import at_once
from gatekeeper.drafters.blocks.candidates import Candidate
from gatekeeper.drafters.blocks.extract import extract
from gatekeeper.drafters.builtin import Blocks, nothing_left
from gatekeeper.drafters.chat_api import Answer
from gatekeeper.drafters.draft import Draft, Failures
from gatekeeper.evidence.reached_lines import reached_lines
from gatekeeper.languages.python.detect import is_python
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.reply import Refusal, read_reply

Ask = Callable[[str, Mapping[str, object] | None], Answer]

SLIPS = 1  # unreadable rounds in a row that are forgiven, in a form that the model has managed before
_STOPPED = {
    "length": Refusal(
        Reason.CUT_OFF, "the reply was cut off at the limit on output tokens, GATEKEEPER_MAX_OUTPUT_TOKENS"
    ),
    "declined": Refusal(Reason.DECLINED, "the model or its filter declined to answer"),
}
_RAISE_CAP = "Raise that limit, which reasoning counts against, or give the server a larger context."
_PIECE = re.compile(r"\w+|[^\w\s]+")


class ModelDrafter:
    """Asks for a diff first, and remembers between attempts which form of edit the model has come down to."""

    def __init__(self, name: str, ask: Ask, max_prompt_bytes: int, at_once: int = 1) -> None:
        self.name = name
        self.at_once = at_once
        self._ask = ask
        self._max_bytes = max_prompt_bytes
        self._form = Form.DIFF
        self._planned = False
        self._slips_left = 0
        self._hit_cap = False  # in the last reply
        self._blocks = Blocks()

    @property
    def hint(self) -> str:
        hints = []
        if self._hit_cap:
            hints.append(_RAISE_CAP)
        if self._form is Form.PLAN and not self._planned:
            hints.append("With --attempts 4 or more, this model need only choose a block and a name.")
        return " ".join(hints)

    def draft(self, task: Task, baseline: Baseline, failures: Failures, count: int) -> list[Draft] | Verdict:
        project = baseline.project
        bundler = Bundler(project, self._max_bytes)
        reached = reached_lines(baseline, task.target)
        told = for_retry(failures, any(scenario.hidden for scenario in project.scenarios))
        forms = list(Form)
        if task.goal or not is_python(task.target, task.source):
            forms.remove(Form.PLAN)  # a plan can only extract
        form = self._form if self._form in forms else forms[-1]
        if form is Form.PLAN:
            self._planned = True
            offered = pick_block.offer(task, self._blocks, baseline, reached)
            return self._plan(task, bundler, offered, told.brief, count)
        prompt = _edit_prompt(bundler, task, reached, form, told)
        answers, warnings = self._ask_all(prompt, None, count)
        drafts = []
        were_read = []
        for answer in answers:
            outcome = _refusal_if_unfinished(answer) or read_reply(
                answer.text.encode(), task.target, task.source
            )
            drafts.append(_draft(outcome, prompt, answer, warnings))
            if not _says_nothing_of_form(answer):
                were_read.append(isinstance(outcome, FileChange))
        if were_read:
            self._slips_left = SLIPS if any(were_read) else self._slips_left - 1
        if self._slips_left < 0:
            self._form = forms[min(forms.index(form) + 1, len(forms) - 1)]
            self._slips_left = 0
        return drafts

    def _plan(
        self, task: Task, bundler: Bundler, offered: Sequence[Candidate], why: str, count: int
    ) -> list[Draft] | Verdict:
        if not offered:
            return nothing_left(task, "This model wrote no usable edit of its own; try a stronger one.")
        prompt = bundler.plan(task, [pick_block.text_of(task, candidate) for candidate in offered], why)
        answers, warnings = self._ask_all(prompt, pick_block.schema(offered), count)
        drafts = []
        for answer in answers:
            choice = _refusal_if_unfinished(answer) or pick_block.read_plan(answer.text, task, offered)
            if isinstance(choice, Refusal):
                drafts.append(_draft(choice, prompt, answer, warnings))
            else:
                self._blocks.cross_off(task, choice[0])
                drafts.append(_draft(extract(task, *choice), prompt, answer, warnings))
        return drafts

    def _ask_all(
        self, prompt: str, schema: Mapping[str, object] | None, count: int
    ) -> tuple[list[Answer], list[str]]:
        """The answers, and a warning if some requests failed. If all of them fail, so does the run."""
        answers, errors = at_once(lambda: self._ask(prompt, schema), count)
        if not answers:
            raise errors[0]
        self._hit_cap = any(answer.stopped == "length" for answer in answers)
        return answers, [f"{len(errors)} of {count} requests failed: {error}" for error in errors[:1]]


def _edit_prompt(
    bundler: Bundler, task: Task, reached: frozenset[int] | None, form: Form, told: Feedback
) -> str:
    """Details that hold a secret, or that the budget has no room for, are left out."""
    if told.details:
        with suppress(GatekeeperError):
            return bundler.edit(task, reached, form, f"{told.brief}\n{told.details}", told.inputs)
    return bundler.edit(task, reached, form, told.brief)


def _refusal_if_unfinished(answer: Answer) -> Refusal | None:
    if not answer.stopped:
        return None
    other = Refusal(
        Reason.CUT_OFF, f"the server ended the reply early, with the finish reason {answer.stopped!r}"
    )
    return _STOPPED.get(answer.stopped, other)


def _says_nothing_of_form(answer: Answer) -> bool:
    """Whether the server, or reasoning, ended the reply. A model that rambles up to the cap has slipped."""
    if answer.stopped == "length":
        text = answer.text.lstrip()
        return answer.reasoned or not text or text.startswith("<think") or "</think>" in text
    return answer.stopped not in (None, "declined")


def _draft(outcome: FileChange | Refusal, prompt: str, answer: Answer, warnings: Sequence[str]) -> Draft:
    """Where the server counts no tokens they are estimated, so that a budget still holds."""
    pieces = len(_PIECE.findall(prompt))
    if answer.prompt_tokens and answer.prompt_tokens < pieces * 0.6:
        warnings = (
            *warnings,
            f"the server read {answer.prompt_tokens} tokens of a prompt of about {pieces}, so it may have "
            "cut it short. Give it a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH).",
        )
    reply_tokens = answer.reply_tokens or len(_PIECE.findall(answer.text))
    return Draft(outcome, prompt, answer.text, answer.prompt_tokens or pieces, reply_tokens, tuple(warnings))
