"""A run as a DBOS workflow. Each step's result is stored, so a worker that takes over repeats no finished one."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from dbos import DBOS

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.report.reading import from_data
from gatekeeper.service import failures
from gatekeeper.service.config import Config
from gatekeeper.service.job import Data, Job, judges_for
from gatekeeper.service.orders import ORDER
from gatekeeper.service.runs import WORKFLOW, Runs

MOST_STARTS = 5
ENDING = "-ending"  # after a run's id, names the workflow that ends it once its own has broken off
_WAITS_SEC = (1, 4)  # before the forge is tried again
_log = logging.getLogger("gatekeeper")
BUG = Verdict(
    Status.FAILED, Reason.BUG, "the run broke off, and nothing is known. The worker's log says why."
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
        verdict, posted = BUG, False
        if DBOS.workflow_id != name + ENDING:
            starts = runs.start(name, worker)
            if starts > 1:
                runs.note(name, f"its worker was lost; {worker} takes over")
            # A failure to clean up must not cost a verdict that is already posted.
            with suppress(OSError), ExitStack() as held:
                job = Job(config, judges, name, order, partial(runs.note, name), held)
                verdict, posted = _steps(job, give_up=starts > MOST_STARTS)
        if not posted:
            failures.tell(config, name, order, verdict)
        DBOS.run_step(
            {"name": "finish", "retries_allowed": True, "max_attempts": 12}, runs.finish, name, verdict
        )
        _log.info("run %s: %s (%s)", name, verdict.word, verdict.reason)


def _steps(job: Job, give_up: bool) -> tuple[Verdict, bool]:
    """The verdict, and whether it went wherever it was due."""

    def judge(work: Data, answers: list[Data]) -> Data:
        return {"verdict": as_data(_LOST)} if give_up else job.judge(work, answers)

    work = None
    outcome = address = _step("address", job.address, again=True)
    if "verdict" not in outcome:
        outcome = _step("pin", partial(job.pin, address), again=True)
        work = outcome.get("work")
    answers: list[Data] = []
    while work and "verdict" not in outcome:
        outcome = _step("judge", partial(judge, work, answers))
        if "prompt" in outcome:
            outcome = _step("ask", partial(job.ask, outcome))
            answers += [outcome["answer"]] if "answer" in outcome else []
    delivered = _step("deliver", partial(job.deliver, address, work, outcome), again=True)
    if "failed" not in delivered:
        return from_data(delivered["verdict"]), "failed" not in address
    verdict, failure = from_data(outcome["verdict"]), from_data(delivered["verdict"])
    message = f"the verdict is {verdict.word}, but it was not posted: {failure.message}"
    return replace(verdict, status=failure.status, reason=failure.reason, message=message), False


def _step(name: str, action: Callable[[], Data], again: bool = False) -> Data:
    """A failure becomes the step's result. With `again`, one of the forge's gets more tries first."""

    def attempt() -> Data:
        waits = list(_WAITS_SEC if again else ())
        while True:
            try:
                return action()
            except OSError as error:
                verdict = Verdict(
                    Status.FAILED,
                    Reason.SYSTEM_ERROR,
                    f"the worker failed: {error}. See its disk and limits.",
                )
            except GatekeeperError as error:
                verdict = error.verdict
            except Exception:  # noqa: BLE001
                _log.exception("run %s broke off in its step %s", DBOS.workflow_id, name)
                verdict = BUG
            if verdict.status is not Status.ENDPOINT or not waits:
                return {"verdict": as_data(verdict), "failed": True}
            time.sleep(waits.pop(0))

    return DBOS.run_step({"name": name}, attempt)
