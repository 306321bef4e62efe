"""HTML pages, from the templates beside this module."""

import base64
import json
from dataclasses import replace

import jinja2

from gatekeeper.core.receipt import Receipt
from gatekeeper.core.verdict import Drift, Verdict
from gatekeeper.report import advice, listings
from gatekeeper.report.diff_rows import diff_rows
from gatekeeper.report.text import drift_lines, finding_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import Redactor


def templates(*packages: str, can_copy: bool = False) -> jinja2.Environment:
    """The templates of this package and of `packages`. All text is escaped, and its invisible characters spelt out.

    `can_copy` says that the pages have a script which makes a button with `data-copy` work.
    """
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "gatekeeper.report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        finalize=_made_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(base64=_base64, json=json.dumps)
    environment.globals.update(
        advice=advice,
        can_copy=can_copy,
        diff_rows=diff_rows,
        drift_heading=_drift_heading,
        evidence_lines=_evidence_lines,
    )
    return environment


def receipt_page(receipt: Receipt) -> str:
    """One page that needs no other file: the findings, and the diff with the evidence marked on each line."""
    redactor = Redactor.here()
    template = templates().get_template("receipt.html")
    return template.render(
        verdict=redactor.verdict(receipt.verdict),
        facts=listings.receipt_heading(receipt),
        listing=redactor.data(listings.of_judgement(receipt.judgement)),
        texts={"Prompt": receipt.prompt, "Reply": receipt.reply},
    )


def _drift_heading(drift: Drift) -> str:
    return next(drift_lines(drift))


def _evidence_lines(verdict: Verdict) -> list[str]:
    """The terminal's findings, without those that have blocks of their own."""
    files = tuple(replace(file, gaps=()) for file in verdict.files)
    evidence = verdict.evidence and replace(verdict.evidence, files=files, closing_inputs=())
    return list(finding_lines(replace(verdict, drift=(), evidence=evidence, warnings=(), judged=None)))


def _base64(text: str) -> str:
    """HTML's parser turns CR into LF, so text that must arrive exactly is encoded."""
    return base64.b64encode(text.encode(errors="backslashreplace")).decode()


def _made_visible(value: object) -> object:
    """Markup is a subclass of str, and must stay as it is, or it would be escaped again."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return visible(value)
    return value
