"""The runs: what was asked, how far it is, and the verdict. The queue that moves them is DBOS."""

import hashlib
import json
import secrets
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa
from dbos import DBOSClient
from pydantic import BaseModel, Field

from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.report.data import as_data
from gatekeeper.report.visible import visible
from gatekeeper.service.config import Config
from gatekeeper.service.database import connect
from gatekeeper.service.orders import ORDER, Order, Review
from gatekeeper.service.run_filter import RUNS, RunFilter

APPLICATION = "gatekeeper"
QUEUE = WORKFLOW = "runs"
STEPS_VERSION = "1"  # of the workflow's steps; DBOS gives a run only to a worker with the same


class Run(BaseModel):
    id: str
    state: Literal["queued", "running", "done"]
    request: Order
    created: datetime
    seconds: float | None = Field(description="From its first start to its end.")
    worker: str | None = Field(description="The last worker that took it up.")
    progress: list[str]
    verdict: dict[str, Any] | None = Field(description="The object that the command line prints with --json.")


class Runs:
    def __init__(self, config: Config) -> None:
        self.engine = connect(config.database_url)
        self._queue = DBOSClient(
            system_database_url=config.database_url, application_name=APPLICATION, lazy=True
        )
        self._most = config.max_queue
        self._submitting = threading.Lock()

    def submit(self, order: Order, key: str | None) -> tuple[Run, bool]:
        """The run, and whether it is new. The same key gives the same run."""
        name = hashlib.sha256(key.encode()).hexdigest()[:20] if key else secrets.token_hex(10)
        with self._submitting:
            is_new = not self.find(name) and self._add(name, order)
        run = self.find(name)
        if not run or run.request != order:
            message = "this Idempotency-Key was used for another request. Choose a new key."
            raise GatekeeperError(Status.USAGE, Reason.KEY_REUSED, message)
        return run, is_new

    def _add(self, name: str, order: Order) -> bool:
        if len(self.unfinished()) >= self._most:
            message = f"{self._most} runs are waiting, which is the most that may. Try again later."
            raise GatekeeperError(Status.FAILED, Reason.QUEUE_FULL, message)
        # An older worker refuses a field that it does not know, so one that is not used is left out.
        request = order.model_dump_json(exclude_defaults=True)
        # One pull request's runs go one at a time, so that none posts over what a later one has learnt.
        lane = f"{order.repo}#{order.number}" if isinstance(order, Review) else name
        insert = sa.text(
            "INSERT INTO gatekeeper_runs (id, request, state, progress, starts, created) "
            "VALUES (:id, :request, 'queued', '', 0, :now) ON CONFLICT DO NOTHING RETURNING id"
        )
        with self.engine.begin() as connection:
            if not connection.execute(insert, {"id": name, "request": request, "now": time.time()}).all():
                return False
            self._queue.enqueue_in_transaction(
                connection,
                {
                    "workflow_name": WORKFLOW,
                    "queue_name": QUEUE,
                    "workflow_id": name,
                    "queue_partition_key": lane,
                    "app_version": STEPS_VERSION,
                },
                name,
                request,
            )
        return True

    def find(self, name: str) -> Run | None:
        rows = self.query("SELECT * FROM gatekeeper_runs WHERE id = :id", id=name) if name.isalnum() else []
        return _run(rows[0]) if rows else None

    def newest(self, most: int, before: str | None, wanted: RunFilter) -> list[Run]:
        """`before` is the id of the last run on the page before."""
        query = self._select(sa.text("*"), wanted).order_by(RUNS.c.created.desc(), RUNS.c.id.desc())
        place = sa.tuple_(RUNS.c.created, RUNS.c.id)
        if before:
            query = query.where(place < _place_of(before))
        with self.engine.begin() as connection:
            return list(map(_run, connection.execute(query.limit(most))))

    def newer_by(self, steps: int, name: str, wanted: RunFilter) -> str | None:
        """The id of the run that is so many places above this one in the list, if there is one."""
        query = self._select(sa.text("id"), wanted).order_by(RUNS.c.created, RUNS.c.id)
        place = sa.tuple_(RUNS.c.created, RUNS.c.id)
        with self.engine.begin() as connection:
            found: str | None = connection.scalar(
                query.where(place > _place_of(name)).offset(steps - 1).limit(1)
            )
        return found

    def _select(self, columns: sa.TextClause, wanted: RunFilter) -> sa.Select[Any]:
        return sa.select(columns).select_from(RUNS).where(*wanted.conditions(self.engine.dialect.name))

    def unfinished(self) -> list[str]:
        return [
            row.id
            for row in self.query("SELECT id FROM gatekeeper_runs WHERE state IN ('queued', 'running')")
        ]

    def start(self, name: str, worker: str) -> int:
        """How many times the run has now been taken up."""
        rows = self.query(
            "UPDATE gatekeeper_runs SET state = 'running', worker = :worker, starts = starts + 1, "
            "started = coalesce(started, :now) WHERE id = :id AND state != 'done' RETURNING starts",
            id=name,
            worker=worker,
            now=time.time(),
        )
        return int(rows[0].starts) if rows else 0

    def note(self, name: str, line: str) -> None:
        with suppress(sa.exc.OperationalError):  # progress is not worth a verdict
            sql = "UPDATE gatekeeper_runs SET progress = progress || :line WHERE id = :id"
            self.query(sql, id=name, line=visible(line)[:500] + "\n")

    def finish(self, name: str, result: CommandResult) -> None:
        """The first verdict stands."""
        self.query(
            "UPDATE gatekeeper_runs SET state = 'done', word = :word, verdict = :verdict, finished = :now "
            "WHERE id = :id AND state != 'done'",
            id=name,
            word=result.verdict.word,
            verdict=json.dumps(as_data(result)),
            now=time.time(),
        )

    def query(self, sql: str, **values: object) -> list[Any]:
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(sql), values)
            return list(result) if result.returns_rows else []


def _place_of(name: str) -> sa.ScalarSelect[Any]:
    other = RUNS.alias()
    return sa.select(other.c.created, other.c.id).where(other.c.id == name).scalar_subquery()


def _run(row: Any) -> Run:
    return Run(
        id=row.id,
        state=row.state,
        request=ORDER.validate_json(row.request),
        created=datetime.fromtimestamp(int(row.created), UTC),
        seconds=round(row.finished - row.started, 3) if row.finished and row.started else None,
        worker=row.worker,
        progress=row.progress.splitlines(),
        verdict=json.loads(row.verdict) if row.verdict else None,
    )
