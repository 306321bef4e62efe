"""The web pages: the list of runs, and one run."""

import base64
import hashlib
from dataclasses import replace
from importlib.resources import files

import jinja2
from starlette.responses import HTMLResponse

from gatekeeper.report.html import STYLE, diff_table
from gatekeeper.report.reading import from_data
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.service.runs import Run

PAGE_SIZE = 50

_SCRIPT = (files("gatekeeper.service") / "templates/live.js").read_text()
_DIGEST = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_DIGEST}'; "
    "connect-src 'self'; frame-ancestors 'none'"
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gatekeeper.service"), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters["visible"] = lambda value: visible(str(value))


def list_page(runs: list[Run], repos: list[str]) -> HTMLResponse:
    older = runs[-1].id if len(runs) == PAGE_SIZE else None
    return _page("runs.html", home=".", live=True, runs=runs, repos=repos, older=older)


def run_page(run: Run) -> HTMLResponse:
    verdict = from_data(run.verdict) if run.verdict else None
    return _page(
        "run.html",
        home="..",
        live=not verdict,
        run=run,
        verdict=verdict,
        found="\n".join(as_lines(replace(verdict, diff=None, message=""))[:-1]) if verdict else "",
        diff=diff_table(verdict) if verdict else "",
    )


def _page(template: str, **values: object) -> HTMLResponse:
    text = _TEMPLATES.get_template(template).render(style=STYLE, script=_SCRIPT, **values)
    return HTMLResponse(text, headers={"Content-Security-Policy": _POLICY})
