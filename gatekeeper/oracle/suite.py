"""A check that runs pytest or unittest. Its result is the outcome of each test, and not the runner's bytes."""

import json
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec

from gatekeeper.core.limits import MIB
from gatekeeper.core.verdict import Difference, Drift
from gatekeeper.core.wording import count, listed
from gatekeeper.languages.python.helpers import HELPERS, SUITE_RUNNER, helper_files
from gatekeeper.oracle.compare import how_it_ended
from gatekeeper.oracle.config import Check
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import as_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session, last_words
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.scratch import Overlay
from gatekeeper.workspace.stream import Stream

_Shape = TypeVar("_Shape")
_LARGEST_REPORT = 64 * MIB
_TESTS_SHOWN = 5
# A test that has begun to fail is run again on both versions, to see whether it is only flaky.
_RERUNS, _RERUNS_IF_SLOW, _SLOW_SECONDS = 3, 1, 5


class Captured(msgspec.Struct, frozen=True):
    reaching: dict[str, str]  # the tests that reach the change, each with a value that was not captured
    # Each statement has its code, what it calls, whether that is private, and the class of its result.
    scripts: list[list[tuple[str, str, bool, str]]]
    imports: list[str]


class Report(msgspec.Struct, frozen=True):
    """What languages/python/runtime/suite.py prints. Judged code runs beside that, so it is only ever data."""

    outcomes: dict[str, str]
    messages: dict[str, str] = {}
    python: str = ""
    import_folders: list[str] = []
    modules: dict[str, str] = {}  # the project's own, each with its file
    capture: Captured | None = None

    def having(self, outcome: str) -> list[str]:
        return [name for name, its_outcome in self.outcomes.items() if its_outcome == outcome]


def failing_tests(report: Report) -> Iterator[str]:
    """A warning, if there are any."""
    if names := report.having("failed"):
        yield f"{count(len(names), 'test fails', 'tests fail')} already, and will be set aside: {listed(names)}."


def read_packed(result: Result, shape: type[_Shape]) -> _Shape | None:
    """Compressed JSON on stdout. A launcher such as `poetry run` may have printed before it."""
    data = result.stdout.data
    try:
        text = zlib.decompressobj().decompress(data[data.index(b"x\x9c") :], _LARGEST_REPORT)
        return msgspec.convert(json.loads(text), shape)
    except (ValueError, zlib.error, RecursionError, msgspec.ValidationError):
        return None


def with_helpers(session: Session, overlay: Overlay) -> Overlay:
    from_top = session.project.from_top
    return {**overlay, **{from_top(path): Content(data) for path, data in helper_files().items()}}


def with_import_folders(session: Session, check: Check, folders: Sequence[str] = ()) -> dict[str, str]:
    """The check's variables, with `folders` and our helpers added to PYTHONPATH."""
    own = check.env.get("PYTHONPATH") or session.env.get("PYTHONPATH")
    added = [os.path.normpath(session.project.root / folder) for folder in (*folders, HELPERS)]
    return {**check.env, "PYTHONPATH": ":".join(filter(None, (own, *added)))}


def suite_scenario(session: Session, check: Check, folders: Sequence[str] = (), **orders: Any) -> Scenario:
    """It runs only in a tree that has the helpers."""
    env = with_import_folders(session, check, folders)
    argv = check.argv
    if check.runner == "pytest":
        env["PYTEST_PLUGINS"] = SUITE_RUNNER
    else:
        at = argv.index("unittest")
        argv = (*argv[:at], SUITE_RUNNER, *argv[at + 1 :])
    stdin = json.dumps({"top": session.project.from_root("."), **orders}).encode()
    return replace(as_scenario(check), argv=argv, env=env, stdin=stdin)


@dataclass(frozen=True)
class Suite:
    """A check's tests, and how they ran on the baseline."""

    check: Check
    report: Report
    has_succeeded: bool  # by its exit status, which also depends on such things as a least coverage
    seconds: float


def open_suite(session: Session, check: Check) -> Suite | None:
    """None if no test passes, or if the command gives no report. It is then a check like any other."""
    session.progress(f'running the tests of "{check.name}"')
    started = time.monotonic()
    result, report = _run(session, check, {})
    if how_it_ended(result) != "0" and session.workspace.copy_large_paths():
        return open_suite(session, check)
    if not report or not report.having("passed"):
        return None
    return Suite(check, report, how_it_ended(result) == "0", time.monotonic() - started)


def _run(session: Session, check: Check, overlay: Overlay) -> tuple[Result, Report | None]:
    [result] = session.run([suite_scenario(session, check)], with_helpers(session, overlay))
    return result, read_packed(result, Report)


def judge_suite(
    session: Session, suite: Suite, overlay: Overlay, may_lack_tests: bool
) -> tuple[Drift | None, set[str]]:
    """How the tests do worse on the patched tree, and those that turned out to be flaky."""
    session.progress(f'running the tests of "{suite.check.name}" on the patched tree')
    result, report = _run(session, suite.check, overlay)
    worse = _worse(suite.report, report, may_lack_tests) if report else {}
    suspects = set(worse)
    for _ in range(_RERUNS if suite.seconds < _SLOW_SECONDS else _RERUNS_IF_SLOW):
        if worse:
            scenario = suite_scenario(session, suite.check)
            again = session.run_each([(scenario, with_helpers(session, each)) for each in ({}, overlay)])
            old, new = (read_packed(each, Report) for each in again)
            if old and new:
                steady = (
                    _worse(suite.report, new, may_lack_tests).keys() - _worse(suite.report, old, False).keys()
                )
                worse = {name: words for name, words in worse.items() if name in steady}
    ending = how_it_ended(result)
    found = []
    if ending != "0" and (not report or (suite.has_succeeded and (worse or not suspects))):
        lines = () if worse else last_words(replace(result, stdout=Stream(b"")))
        found.append(Difference("exit_code", f"its exit code (0 -> {ending})", lines))
    elif not report:
        found.append(Difference("test", "how it ends: the test runner was stopped before its report"))
    for name, words in list(worse.items())[:_TESTS_SHOWN]:
        message = report.messages.get(name, "") if report else ""
        found.append(Difference("test", f"{name} ({words})", tuple(message.splitlines()[-6:])))
    return Drift(suite.check.name, tuple(found), "check") if found else None, suspects - worse.keys()


def _worse(old: Report, new: Report, may_lack_tests: bool) -> dict[str, str]:
    """Each test that does worse, and how. Where cases have other ids from run to run, their counts decide."""
    before, after = _counts(old.outcomes), _counts(new.outcomes)
    worse = {}
    for name in {**old.outcomes, **new.outcomes}:
        was, now = old.outcomes.get(name, "absent"), new.outcomes.get(name, "absent")
        function = name.partition("[")[0]
        if now == "absent":
            # A doctest goes with its function, which may be private.
            is_doctest = "." in function.rpartition("::")[2] and "::" in function
            is_worse = (
                not may_lack_tests
                and not is_doctest
                and after[function, "passed"] < before[function, "passed"]
            )
        elif was == "absent":
            is_worse = now == "failed" and after[function, "failed"] > before[function, "failed"]
        else:
            is_worse = was != now and (now == "failed" or (was == "passed" and not may_lack_tests))
        if is_worse:
            worse[name] = f"{was} -> {now}"
    return dict(sorted(worse.items(), key=lambda each: not each[1].endswith("failed")))


def _counts(outcomes: Mapping[str, str]) -> Counter[tuple[str, str]]:
    return Counter((name.partition("[")[0], outcome) for name, outcome in outcomes.items())
