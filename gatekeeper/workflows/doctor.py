"""Trying each thing that a run depends on, for real."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import DoctorCheck, DoctorResult
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.settings import schema as settings
from gatekeeper.settings.session import sandbox_mode
from gatekeeper.settings.sources import variables
from gatekeeper.workspace import sandbox
from gatekeeper.workspace.git import Repo, is_tracked
from gatekeeper.workspace.sandbox.protocol import Unavailable


def examine(
    start: Path, progress: Progress, *, base_url: str | None = None, model: str | None = None
) -> DoctorResult:
    root = None
    with suppress(GatekeeperError):
        root = Repo.find(start).top
        root = Project.find(start).root
    trials: dict[str, Callable[[], str]] = {
        "git": lambda: _try_git(start),
        "sandbox": lambda: _try_sandbox(root),
        "oracle": lambda: _try_oracle(start, progress),
        "endpoint": lambda: _try_endpoint(settings.load(root, base_url=base_url, model=model), progress),
    }
    checks = tuple(_run_trial(name, trial) for name, trial in trials.items())
    failed = [check.name for check in checks if not check.ok]
    if failed:
        verdict = Verdict(
            Status.FINDINGS, Reason.FINDINGS, f"fix {listed(failed)} as shown, and run this again."
        )
    else:
        verdict = Verdict(Status.OK, Reason.HEALTHY, "all is in order. Next: gatekeeper propose FILE")
    if root and (root / ".env").is_file() and is_tracked(root / ".env"):
        verdict = verdict.with_warnings(
            "git tracks .env, so its settings are ignored. Untrack it with `git rm --cached .env`."
        )
    return DoctorResult(verdict, checks)


def _run_trial(name: str, trial: Callable[[], str]) -> DoctorCheck:
    try:
        return DoctorCheck(name, True, Reason.OK, trial())
    except GatekeeperError as error:
        return DoctorCheck(name, False, error.verdict.reason, error.verdict.full_message)


def _try_git(start: Path) -> str:
    repo = Repo.find(start)
    return f"{repo.run('version').decode().strip()}, in {repo.top}"


def _try_sandbox(root: Path | None) -> str:
    mode = sandbox_mode(variables(root))
    if mode == "off":
        return "off, as GATEKEEPER_SANDBOX says: drafts and planted faults run with your rights"
    if mode != "auto":
        return f"{sandbox.choose(mode).name} works"
    try:
        return f"{sandbox.find().name} works"
    except Unavailable as cause:
        message = f"there is none, so drafts run with your rights, and only the proof accepts.\n{cause}."
        raise GatekeeperError(Status.FINDINGS, Reason.NO_SANDBOX, message) from None


def _try_oracle(start: Path, progress: Progress) -> str:
    with open_baseline(Project.find(start), progress) as baseline:
        passed = [f"{count(len(suite.report.having('passed')), 'test')} passed" for suite in baseline.suites]
        if baseline.expected:
            passed.insert(0, f"{count(len(baseline.expected), 'scenario')} passed, and gave the same twice")
        return "; ".join(passed)


def _try_endpoint(chosen: settings.Settings, progress: Progress) -> str:
    endpoint = chosen.endpoint()
    if not endpoint:
        return "none is named, so the built-in drafter works; it is not a model"
    from gatekeeper.drafters.client import Client

    progress(f"asking {endpoint.shown}")
    Client(endpoint, progress).check()
    return f"{endpoint.model} answers at {endpoint.shown}"
