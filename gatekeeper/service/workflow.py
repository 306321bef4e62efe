"""A run as a DBOS workflow. Each step's result is stored, so a worker that takes over repeats no finished one."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

import tenacity
from dbos import DBOS

from gatekeeper.core.codec import Data
from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.forge import bot
from gatekeeper.report.data import as_data
from gatekeeper.service import failures
from gatekeeper.service.config import Config
from gatekeeper.service.job import Job, judges_for
from gatekeeper.service.orders import ORDER
from gatekeeper.service.results import read_result
from gatekeeper.service.runs import WORKFLOW, Runs

MOST_STARTS = 5  # keeps a run that kills its worker from killing them all
ENDING = "-ending"  # after a run's id, names the workflow that ends it once its own has failed
# The forge's client has retries of its own. These also cover `git fetch` and `git push`, and a longer outage.
_retry_forge = tenacity.retry(
    retry=tenacity.retry_if_exception(
        lambda error: isinstance(error, GatekeeperError) and error.verdict.status is Status.ENDPOINT
    ),
    wait=tenacity.wait_exponential(exp_base=4),  # 1 s, then 4 s
    stop=tenacity.stop_after_attempt(3),
    reraise=True,
)
_log = logging.getLogger("gatekeeper")
BUG = Verdict(
    Status.FAILED,
    Reason.BUG,
    "the run stopped unexpectedly, and nothing is known. The worker's log says why.",
)
_LOST = Verdict(
    Status.FAILED,
    Reason.WORKERS_LOST,
    f"{MOST_STARTS} workers were lost while on this run. See their logs, and their memory.",
)


def register(config: Config, runs: Runs, worker: str) -> None:
    """Changing the steps or their order needs a new STEPS_VERSION."""
    judges = judges_for(config)

    @DBOS.workflow(name=WORKFLOW)
    def run(name: str, request: str) -> None:
        order = ORDER.validate_json(request)
        result = CommandResult(BUG)
        posted = False
        if DBOS.workflow_id != name + ENDING:
            starts = runs.start(name, worker)
            if starts > 1:
                runs.note(name, f"its worker was lost; {worker} takes over")
            # A failure to clean up must not cost a verdict that is already posted.
            with suppress(OSError), ExitStack() as held:
                job = Job(config, judges, name, order, partial(runs.note, name), held)
                result, posted = _run_steps(job, give_up=starts > MOST_STARTS)
        if not posted:
            failures.tell(config, name, order, result)
        DBOS.run_step(
            {"name": "finish", "retries_allowed": True, "max_attempts": 12}, runs.finish, name, result
        )
        _log.info("run %s: %s (%s)", name, result.verdict.word, result.verdict.reason)


def _run_steps(job: Job, give_up: bool) -> tuple[CommandResult, bool]:
    """The result, and whether it went wherever it was due."""

    def judge(work: Data, answers: list[Data]) -> Data:
        return {"verdict": as_data(_LOST)} if give_up else job.judge(work, answers)

    work = None
    outcome = address = _step("address", job.address, retry=True)
    if "verdict" not in outcome:
        outcome = _step("pin", partial(job.pin, address), retry=True)
        work = outcome.get("work")
    answers: list[Data] = []
    while work and "verdict" not in outcome:
        outcome = _step("judge", partial(judge, work, answers))
        if "prompt" in outcome:
            outcome = _step("ask", partial(job.ask, outcome))
            if "answer" in outcome:
                answers.append(outcome["answer"])
    delivered = _step("deliver", partial(job.deliver, address, work, outcome), retry=True)
    if "failed" not in delivered:
        return read_result(delivered["verdict"]), "failed" not in address
    result = read_result(outcome["verdict"])
    failure = read_result(delivered["verdict"]).verdict
    return result.with_verdict(bot.not_posted(result.verdict, failure)), False


def _step(name: str, action: Callable[[], Data], retry: bool = False) -> Data:
    """A failure becomes the step's result. With `retry`, a failure of the forge gets more tries first."""
    if retry:
        action = _retry_forge(action)

    def attempt() -> Data:
        try:
            return action()
        except OSError as error:
            message = f"the worker failed: {error}. See its disk and limits."
            verdict = Verdict(Status.FAILED, Reason.SYSTEM_ERROR, message)
        except GatekeeperError as error:
            verdict = error.verdict
        except Exception:  # noqa: BLE001
            _log.exception("run %s failed in its step %s", DBOS.workflow_id, name)
            verdict = BUG
        return {"verdict": as_data(verdict), "failed": True}

    return DBOS.run_step({"name": name}, attempt)
