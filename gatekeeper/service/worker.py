"""Joining the queue, and noticing that another worker has died, which DBOS leaves to us."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from dbos import DBOS, EnqueueOptions
from dbos import error as dbos_error

from gatekeeper.core.command_result import CommandResult
from gatekeeper.service import workflow
from gatekeeper.service.config import Config
from gatekeeper.service.runs import APPLICATION, QUEUE, STEPS_VERSION, WORKFLOW, Runs
from gatekeeper.workspace import sandbox

_LEFT = -1  # the beat of a worker that stopped in good order, and need not be waited for
_BEATS_IN_A_LEASE = 10  # so that a few slow or failed beats don't make a live worker look dead
_FORGET_EVERY_SEC = 3600  # keeps the search for old runs out of most beats
_DELETED_AT_ONCE = 500  # stays under the databases' limits on the parameters of one statement
_ENDED_BADLY = ["ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_log = logging.getLogger("gatekeeper")


@contextmanager
def joined(config: Config, works: bool = True) -> Iterator[Runs]:
    """The process must exit straight after, without waiting for its threads: others then take over its runs."""
    if works:
        sandbox.choose(config.sandbox)  # the service runs no job without one
    runs = Runs(config)
    name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
    DBOS(
        config={
            "name": APPLICATION,
            "system_database_url": config.database_url,
            "application_version": STEPS_VERSION,
            "executor_id": name,
            "log_level": "WARNING",
            "sys_db_pool_size": config.jobs + 4,
        }
    )
    workflow.register(config, runs, name)
    DBOS.listen_queues([QUEUE] if works else [])
    watch = _Watch(config, runs, name if works else None)
    watch.beat()
    DBOS.launch()
    DBOS.register_queue(
        QUEUE,
        worker_concurrency=config.jobs,
        partition_concurrency=1,
        polling_interval_sec=0.1,
        on_conflict="always_update" if works else "never_update",
    )
    threading.Thread(target=watch.run, daemon=True).start()
    try:
        yield runs
    finally:
        watch.leave()


class _Watch:
    """Finds dead workers, and puts their runs back in the queue.

    Each worker counts its beats in the database, and every process watches all the counts. A worker is dead if
    its count stands still for a lease, by the watcher's own clock, so no two clocks need to agree.
    """

    def __init__(self, config: Config, runs: Runs, name: str | None) -> None:
        self._config = config
        self._runs = runs
        self._name = name
        self._seen: dict[tuple[str, int], float] = {}
        self._leaving = threading.Event()
        self._last_forgotten = 0.0

    def run(self) -> None:
        while not self._leaving.wait(self._config.lease_sec / _BEATS_IN_A_LEASE):
            try:
                self.beat()
                self._take_over()
                self._end_broken_runs()
                self._forget_old_runs()
            except (sa.exc.SQLAlchemyError, dbos_error.DBOSException) as error:
                self._seen.clear()  # nobody else could beat either
                _log.warning("the database failed: %s", str(error).partition("\n")[0])

    def beat(self) -> None:
        if self._name:
            self._runs.query(
                "INSERT INTO gatekeeper_workers VALUES (:id, 0) "
                "ON CONFLICT (id) DO UPDATE SET beat = gatekeeper_workers.beat + 1",
                id=self._name,
            )

    def leave(self) -> None:
        self._leaving.set()
        with suppress(sa.exc.SQLAlchemyError):
            self._runs.query(
                "UPDATE gatekeeper_workers SET beat = :left WHERE id = :id", id=self._name, left=_LEFT
            )

    def _take_over(self) -> None:
        now = time.monotonic()
        query = self._runs.query
        beats = [(row.id, row.beat) for row in query("SELECT * FROM gatekeeper_workers")]
        # One that has left gets a round more, in which its process ends.
        dead = []
        for name, beat in beats:
            first_seen = self._seen.get((name, beat))
            if first_seen is not None and (beat == _LEFT or now - first_seen > self._config.lease_sec):
                dead.append((name, beat))
        self._seen = {each: self._seen.get(each, now) for each in beats}
        for name, beat in dead:
            # Beating for it once is a claim: one watcher wins, and if that dies too, another does a lease later.
            claim = (
                "UPDATE gatekeeper_workers SET beat = beat + 1 WHERE id = :id AND beat = :beat RETURNING id"
            )
            if query(claim, id=name, beat=beat):
                for left in DBOS.list_workflows(executor_id=name, status="PENDING", load_input=False):
                    _log.warning("worker %s is gone; run %s is queued again", name, left.workflow_id)
                    DBOS.resume_workflow(
                        left.workflow_id, queue_name=QUEUE, queue_partition_key=left.queue_partition_key
                    )
                query(
                    "DELETE FROM gatekeeper_workers WHERE id = :id AND beat = :beat", id=name, beat=beat + 1
                )

    def _end_broken_runs(self) -> None:
        if waiting := self._runs.unfinished():
            for broken in DBOS.list_workflows(workflow_ids=waiting, status=_ENDED_BADLY, load_input=False):
                self._end(broken.workflow_id, broken.queue_partition_key)

    def _forget_old_runs(self) -> None:
        if time.time() - self._last_forgotten <= _FORGET_EVERY_SEC:
            return
        self._last_forgotten = time.time()
        old = "FROM gatekeeper_runs WHERE finished < :then"
        then = time.time() - self._config.keep_days * 86_400
        names = [row.id for row in self._runs.query(f"SELECT id {old}", then=then)]
        if not names:
            return
        names += [name + workflow.ENDING for name in names]
        for at in range(0, len(names), _DELETED_AT_ONCE):
            DBOS.delete_workflows(names[at : at + _DELETED_AT_ONCE])
        self._runs.query(f"DELETE {old}", then=then)

    def _end(self, name: str, lane: str | None) -> None:
        """By the queue: one worker then tells the forge, in the pull request's turn, and no beat waits for that."""
        ending = DBOS.get_workflow_status(name + workflow.ENDING)
        if ending:
            if ending.status in _ENDED_BADLY:
                self._runs.finish(name, CommandResult(workflow.BUG))
        elif run := self._runs.find(name):
            options: EnqueueOptions = {
                "workflow_name": WORKFLOW,
                "queue_name": QUEUE,
                "workflow_id": name + workflow.ENDING,
                "queue_partition_key": lane or name,
                "app_version": STEPS_VERSION,
            }
            DBOS.enqueue_workflow_with_options(options, name, run.request.model_dump_json())
