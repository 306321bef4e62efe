"""The routes that show runs: the list, one run, and its diff."""

import base64
import shlex
from dataclasses import asdict, dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.secrets.redaction import DIFF_REDACTED, redacted
from gatekeeper.service import pages
from gatekeeper.service.config import Config
from gatekeeper.service.forms import fields_of
from gatekeeper.service.intake import Before, find_run
from gatekeeper.service.orders import Propose, Verify
from gatekeeper.service.results import read_result
from gatekeeper.service.run_filter import STATUSES, RunFilter
from gatekeeper.service.runs import Run, Runs

PAGE_SIZE = 25


@dataclass(frozen=True)
class Clipboard:
    text: str
    is_command: bool


def showing_runs(config: Config, runs: Runs) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    def list_page(
        request: Request, wanted: Annotated[RunFilter, Depends()], before: Before = None
    ) -> Response:
        found = runs.newest(PAGE_SIZE + 1, before, wanted)
        older = newer = None
        if len(found) > PAGE_SIZE:
            older = _list_address(wanted, found[PAGE_SIZE - 1].id)
        if before:
            newer = _list_address(wanted, runs.newer_by(PAGE_SIZE, before, wanted))
        return pages.page(
            request,
            "runs.html",
            runs=found[:PAGE_SIZE],
            wanted=wanted,
            statuses=STATUSES,
            repos=[repo.name for repo in config.repos],
            older=older,
            newer=newer,
        )

    @router.get("/runs/{id}")
    def run_page(request: Request, id: str) -> Response:
        run = find_run(runs, id)
        verdict = _verdict_of(run)
        diff = _diff_that_applies(verdict)
        repo = next((repo for repo in config.repos if repo.name == run.request.repo), None)
        apply = ["git", "apply"]
        if repo and repo.folder not in ("", "."):  # the diff's paths count from the project's root
            apply.append(f"--directory={repo.folder}")
        return pages.page(
            request,
            "run.html",
            run=run,
            verdict=verdict,
            # What a webhook asked for is asked for again on the forge.
            again=fields_of(run.request) if isinstance(run.request, Verify | Propose) else None,
            forge=config.forge.url,
            apply=shlex.join(apply),
            clipboard=diff and _for_clipboard(diff, shlex.join(apply)),
        )

    @router.get("/runs/{id}/diff")
    def download_diff(id: str) -> Response:
        run = find_run(runs, id)
        diff = _diff_that_applies(_verdict_of(run))
        if not diff:
            message = "this run has no diff, or a secret was taken out of it. Its page says which."
            raise GatekeeperError(Status.USAGE, Reason.NO_DIFF, message)
        headers = {"Content-Disposition": f'attachment; filename="{run.id}.diff"'}
        return Response(diff, headers=headers, media_type="application/octet-stream")

    return router


def _verdict_of(run: Run) -> Verdict | None:
    return redacted(read_result(run.verdict).verdict) if run.verdict else None


def _diff_that_applies(verdict: Verdict | None) -> bytes | None:
    """With a mark in place of a secret, it is another patch than the one that was judged."""
    return verdict.diff if verdict and DIFF_REDACTED not in verdict.warnings else None


def _for_clipboard(diff: bytes, apply: str) -> Clipboard:
    """A clipboard holds only text, so a diff that is not UTF-8 goes there as a command that applies it."""
    try:
        return Clipboard(diff.decode(), is_command=False)
    except UnicodeDecodeError:
        encoded = base64.encodebytes(diff).decode()
        return Clipboard(f"base64 -d <<'END_OF_DIFF' | {apply}\n{encoded}END_OF_DIFF\n", is_command=True)


def _list_address(wanted: RunFilter, before: str | None) -> str:
    query = {name: value for name, value in {**asdict(wanted), "before": before}.items() if value}
    return f"./?{urlencode(query)}" if query else "./"
