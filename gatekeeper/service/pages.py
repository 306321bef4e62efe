"""The web pages: the list of runs, and one run."""

import base64
import hashlib
from importlib.resources import files

from starlette.responses import HTMLResponse

from gatekeeper.report.diff_rows import diff_rows
from gatekeeper.report.html import templates
from gatekeeper.report.text import finding_lines
from gatekeeper.secrets.redaction import redacted
from gatekeeper.service.results import read_result
from gatekeeper.service.runs import Run

PAGE_SIZE = 50

_SCRIPT = (files("gatekeeper.service") / "templates/live.js").read_text()
_DIGEST = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_DIGEST}'; "
    "connect-src 'self'; frame-ancestors 'none'"
)
_TEMPLATES = templates("gatekeeper.service")


def list_page(runs: list[Run], repos: list[str]) -> HTMLResponse:
    older = runs[-1].id if len(runs) == PAGE_SIZE else None
    return _page("runs.html", home=".", live=True, runs=runs, repos=repos, older=older)


def run_page(run: Run) -> HTMLResponse:
    if not run.verdict:
        return _page("run.html", home="..", live=True, run=run, verdict=None)
    verdict = redacted(read_result(run.verdict).verdict)
    findings = list(finding_lines(verdict))
    return _page(
        "run.html",
        home="..",
        live=False,
        run=run,
        verdict=verdict,
        findings=findings,
        rows=diff_rows(verdict),
    )


def _page(template: str, **values: object) -> HTMLResponse:
    text = _TEMPLATES.get_template(template).render(script=_SCRIPT, **values)
    return HTMLResponse(text, headers={"Content-Security-Policy": _POLICY})
