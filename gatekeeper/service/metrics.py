"""Prometheus metrics. They are read from the database, so any one server gives those of all workers."""

import time
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gatekeeper.service.runs import Runs


class Metrics(Collector):
    """All are gauges: old runs are forgotten, so even the totals may fall."""

    def __init__(self, runs: Runs) -> None:
        self._query = runs.query

    def collect(self) -> Iterator[GaugeMetricFamily]:
        rows = self._query(
            "SELECT state, word, count(*) AS runs, sum(finished - started) AS seconds, min(created) AS oldest "
            "FROM gatekeeper_runs GROUP BY state, word"
        )
        states = GaugeMetricFamily("gatekeeper_runs", "Runs, by state.", labels=["state"])
        for state in ("queued", "running", "done"):
            states.add_metric([state], sum(row.runs for row in rows if row.state == state))
        verdicts = GaugeMetricFamily("gatekeeper_verdicts", "Finished runs, by verdict.", labels=["verdict"])
        for row in rows:
            if row.word:
                verdicts.add_metric([row.word], row.runs)
        yield from (states, verdicts)
        seconds = sum(row.seconds or 0 for row in rows)
        yield GaugeMetricFamily("gatekeeper_work_seconds", "Time that finished runs took.", seconds)
        waited = max((time.time() - row.oldest for row in rows if row.state == "queued"), default=0)
        yield GaugeMetricFamily("gatekeeper_longest_wait_seconds", "Age of the oldest queued run.", waited)
        workers = self._query("SELECT id FROM gatekeeper_workers WHERE beat >= 0")
        yield GaugeMetricFamily("gatekeeper_workers", "Workers that are not known to be gone.", len(workers))
