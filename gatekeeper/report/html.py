"""A verdict as one page that needs no other file: the diff, with the evidence marked on each line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from html import escape

from gatekeeper.core.verdict import FileEvidence, Status, Verdict
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import redacted

STYLE = """
:root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --doubt: #b36b00; --faint: #8888 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin: 0; color: var(--bad) } h1.accepted, h1.clean { color: var(--good) }
h1.unproven { color: var(--doubt) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem } dt { opacity: .7 } dd { margin: 0 }
pre, table { font: 13px/1.45 ui-monospace, monospace }
pre, .message, .code { white-space: pre-wrap; overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100%; border: 1px solid var(--faint); margin: 1rem 0 }
td, th { padding: 0 .5rem; vertical-align: top; text-align: left }
th { border-bottom: 1px solid var(--faint) }
.number { width: 1%; text-align: right; opacity: .6 }
.mark { width: 40%; font-family: system-ui, sans-serif; white-space: pre-line }
.added { background: #2da44e22 } .removed { background: #cf222e1c } .hunk { background: #8882 }
.good { color: var(--good) } .gap { color: var(--doubt); font-weight: 600 } .bad { color: var(--bad) }
"""
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_KINDS = {"+": "added", "-": "removed"}


def as_page(verdict: Verdict, facts: Mapping[str, str], texts: Mapping[str, str | None]) -> str:
    """`facts` head the page, and `texts` are folded away at its foot."""
    verdict = redacted(verdict)
    found = as_lines(replace(verdict, diff=None, message=""))[:-1]
    parts = [
        f'<h1 class="{verdict.word}">{verdict.word}</h1><p class="message">{as_text(verdict.message)}</p>',
        "<dl>"
        + "".join(f"<dt>{as_text(name)}<dd>{as_text(value)}" for name, value in facts.items())
        + "</dl>",
        "<pre>" + as_text("\n".join(found)) + "</pre>",
        diff_table(verdict),
        *(
            f"<details><summary>{name}</summary><pre>{as_text(text)}</pre></details>"
            for name, text in texts.items()
            if text
        ),
    ]
    return page(verdict.word, parts)


def page(title: str, parts: Iterable[str]) -> str:
    opening = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>Gatekeeper: {title}</title><style>{STYLE}</style>",
    ]
    return "\n".join([*opening, *parts, "</html>\n"])


def diff_table(verdict: Verdict) -> str:
    if not verdict.diff:
        return ""
    return "\n".join(["<table><tr><th>old<th>new<th>change<th>evidence", *_rows(verdict), "</table>"])


def as_text(text: str) -> str:
    return escape(visible(text))


def _rows(verdict: Verdict) -> Iterator[str]:
    files = {file.path: file for file in (verdict.evidence.files if verdict.evidence else ())}
    file, old, new, left = None, 0, 0, 0
    for line in (verdict.diff or b"").decode(errors="surrogateescape").removesuffix("\n").split("\n"):
        sign = line[:1]
        if left and sign in " +-":
            in_old, in_new = sign != "+", sign != "-"
            places = {("old", old)} if in_old else set()
            mark = _mark(verdict, file, places | ({("new", new)} if in_new else set()), sign)
            yield (
                f'<tr class="{_KINDS.get(sign, "context")}"><td class="number">{old if in_old else ""}'
                f'<td class="number">{new if in_new else ""}'
                f'<td class="code">{as_text(line.removesuffix(chr(13)))}{mark}'
            )
            old, new, left = old + in_old, new + in_new, left - in_old - in_new
            continue
        if hunk := _HUNK.match(line):
            old, old_count, new, new_count = (int(number or 1) for number in hunk.groups())
            left = old_count + new_count
        elif line.startswith(("--- a/", "+++ b/")):
            file = files.get(line[6:].removesuffix("\t"))
        yield f'<tr class="hunk"><td><td><td class="code" colspan="2">{as_text(line)}'


def _mark(verdict: Verdict, file: FileEvidence | None, places: set[tuple[str, int]], sign: str) -> str:
    """A line's own gaps, or else what is known of its file's change as a whole."""
    gaps = file.gaps if file else ()
    if own := [gap.message for gap in gaps if (gap.side, gap.line) in places]:
        kind, words = "gap", "\n".join(own)
    elif sign == " ":
        kind, words = "", ""
    elif not file:
        kind, words = ("bad", "behaviour drifts") if verdict.status is Status.DRIFT else ("", "not weighed")
    elif whole := [gap.reason for gap in gaps if gap.line is None]:
        kind, words = "gap", f"unproven: {whole[0]}"
    elif gaps:
        kind, words = "", "no gap on this line"
    else:
        kind, words = "good", "shown to be the same" if file.proof else "tested"
    return f'<td class="mark {kind}">{as_text(words)}'
