"""Running a project's tests, and reporting the outcome of each. This is a pytest plugin, and unittest's `main`.

Orders come on stdin as JSON. The report is all that goes to stdout, as compressed JSON; oracle/suite.py reads it.
"""

from __future__ import annotations

import json
import os
import sys
import unittest
import zlib
from collections.abc import Callable, Iterator
from typing import Any

LONGEST_MESSAGE = 600
WORST_LAST = ("passed", "skipped", "failed")


class SuiteRun:
    def __init__(self) -> None:
        self.orders: dict[str, Any] = json.loads(sys.stdin.buffer.read() or "{}")
        self.only: set[str] | None = set(self.orders["only"]) if "only" in self.orders else None
        self._outcomes: dict[str, str] = {}
        self._messages: dict[str, str] = {}
        self._folder = os.getcwd()
        self._capture: Any = None
        self._report = os.dup(1)
        if self.only is not None:  # then the report is compared byte for byte, and nothing else may vary
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os.dup2(2, 1)

    def before_collecting(self) -> None:
        if orders := self.orders.get("capture"):
            self._capture = __import__("_gatekeeper_capture").CallCapture(orders["modules"], orders["focus"])
            self._capture.begin_test()

    def begin_test(self) -> None:
        if self._capture:
            self._capture.begin_test()

    def end_test(self, name: str) -> None:
        if self._capture:
            self._capture.end_test(name)

    def note(self, name: str, outcome: str, message: str = "") -> None:
        self._outcomes[name] = max(self._outcomes.get(name, outcome), outcome, key=WORST_LAST.index)
        if outcome == "failed":
            self._messages.setdefault(name, message[-LONGEST_MESSAGE:])

    def finish(self) -> None:
        os.chdir(self._folder)
        report: dict[str, Any] = {"outcomes": dict(sorted(self._outcomes.items()))}
        if self.only is None:
            report.update(self._surroundings(), messages=self._messages)
        if self._capture:
            self._capture.run_examples(self.orders["capture"]["changed"])
            report["capture"] = self._capture.as_data()
        with open(self._report, "wb") as output:
            output.write(zlib.compress(json.dumps(report).encode()))

    def _surroundings(self) -> dict[str, Any]:
        """What it takes to import the project as its tests did. Paths in the repo count from the project root."""
        top = os.path.join(os.path.realpath(self.orders.get("top", ".")), "")

        def in_repo(path: Any) -> str | None:
            whole = os.path.realpath(path) if isinstance(path, str) else ""
            return (
                os.path.relpath(whole) if f"{whole}/".startswith(top) and "-packages" not in whole else None
            )

        modules = {}
        for name, module in list(sys.modules.items()):
            file = in_repo(getattr(module, "__dict__", {}).get("__file__"))
            if file and file.endswith(".py") and module.__name__ == name:
                modules[name] = file
        return {
            "python": os.path.relpath(sys.executable) if sys.executable.startswith(top) else sys.executable,
            "import_folders": list(dict.fromkeys(filter(None, map(in_repo, sys.path)))),
            "modules": modules,
        }


RUNS: list[SuiteRun] = []


def around(hook: Callable[..., Iterator[None]]) -> Callable[..., Iterator[None]]:
    """As `pytest.hookimpl` marks a wrapper. A project that uses unittest has no pytest to import."""
    vars(hook)["pytest_impl"] = {"hookwrapper": True, "tryfirst": True}
    return hook


@around
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    os.environ.pop("PYTEST_PLUGINS", None)  # a test may start pytest too
    RUNS.append(SuiteRun())
    if RUNS[-1].only is not None or "capture" in RUNS[-1].orders:
        early_config.known_args_namespace.cov_source = []  # an instrumented file has no lines to measure
    yield


@around
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    vars(config.option).update(numprocesses=0, dist="no", maxfail=0, continue_on_collection_errors=True)
    only = RUNS[-1].only
    if only is not None:
        config.args[:] = sorted({os.path.join(config.rootdir, name.partition("::")[0]) for name in only})
        config.option.maxfail = int(RUNS[-1].orders["stop_early"])
    yield


@around
def pytest_collection() -> Iterator[None]:
    RUNS[-1].before_collecting()
    yield


def pytest_collection_modifyitems(items: list[Any]) -> None:
    only = RUNS[-1].only
    if only is not None:
        items[:] = [item for item in items if item.nodeid in only]


@around
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    RUNS[-1].begin_test()
    yield
    RUNS[-1].end_test(item.nodeid)


def pytest_runtest_logreport(report: Any) -> None:
    if report.outcome in WORST_LAST and (report.when == "call" or not report.passed):
        RUNS[-1].note(report.nodeid, report.outcome, failure_in(report))


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        RUNS[-1].note(report.nodeid, "failed", failure_in(report))


def failure_in(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message[:LONGEST_MESSAGE] if crash else report.longrepr or "")


def pytest_unconfigure() -> None:
    RUNS.pop().finish()


class UnittestResult(unittest.TextTestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        RUNS[-1].begin_test()
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        RUNS[-1].end_test(test.id())
        RUNS[-1].note(test.id(), "passed")

    def stopTestRun(self) -> None:
        for test, trace in (*self.failures, *self.errors):
            RUNS[-1].note(
                getattr(test, "test_case", test).id(), "failed", trace
            )  # a subtest has a `test_case`
        for test, _ in (*self.skipped, *self.expectedFailures):
            RUNS[-1].note(getattr(test, "test_case", test).id(), "skipped")
        for test in self.unexpectedSuccesses:
            RUNS[-1].note(test.id(), "failed", "it was expected to fail")


class UnittestRunner(unittest.TextTestRunner):
    resultclass: Any = UnittestResult

    def run(self, test: Any) -> Any:
        only = RUNS[-1].only
        self.failfast = RUNS[-1].orders.get("stop_early", False)
        if only is not None:
            test = unittest.TestSuite(each for each in cases_in(test) if each.id() in only)
        return super().run(test)


def cases_in(test: Any) -> Iterator[Any]:
    if isinstance(test, unittest.TestSuite):
        for each in test:
            yield from cases_in(each)
    else:
        yield test


if __name__ == "__main__":
    RUNS.append(SuiteRun())
    try:
        RUNS[-1].before_collecting()
        unittest.main(None, argv=["python -m unittest", *sys.argv[1:]], testRunner=UnittestRunner)
    finally:
        RUNS.pop().finish()
