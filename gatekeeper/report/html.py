"""HTML pages, from the templates beside this module."""

import jinja2

from gatekeeper.core.receipt import Receipt
from gatekeeper.report import listings
from gatekeeper.report.diff_rows import diff_rows
from gatekeeper.report.text import finding_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import Redactor


def templates(*packages: str) -> jinja2.Environment:
    """The templates of this package and of `packages`. All text is escaped, and its invisible characters spelt out."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "gatekeeper.report")]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        finalize=_made_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def receipt_page(receipt: Receipt) -> str:
    """One page that needs no other file: the diff, with the evidence marked on each line."""
    redactor = Redactor.here()
    verdict = redactor.verdict(receipt.verdict)
    template = templates().get_template("receipt.html")
    return template.render(
        verdict=verdict,
        facts=listings.receipt_heading(receipt),
        findings=[*redactor.data(listings.of_judgement(receipt.judgement)), *finding_lines(verdict)],
        rows=diff_rows(verdict),
        texts={"Prompt": receipt.prompt, "Reply": receipt.reply},
    )


def _made_visible(value: object) -> object:
    """Markup is a subclass of str, and must stay as it is, or it would be escaped again."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return visible(value)
    return value
