"""A verdict as Markdown. All that a program, a model or a request wrote goes in a code block, where it is inert."""

import re
import textwrap
from dataclasses import replace

from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import redacted

_BLOCK_CHARACTERS = 20_000  # GitHub takes 65,536 in a comment, and there are three blocks
_SIGNS = {Status.OK: "✅", Status.UNPROVEN: "⚠️"}
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def as_markdown(verdict: Verdict, with_diff: bool = False) -> str:
    verdict = redacted(verdict)
    parts = [f"### {_SIGNS.get(verdict.status, '❌')} Gatekeeper: {verdict.word}"]
    parts.append(_block("\n".join(textwrap.fill(line, 100) for line in verdict.message.split("\n"))))
    if first := _commit(verdict, "first_drift"):
        parts.append(f"The first commit that drifts is {first}.")
    if found := as_lines(replace(verdict, diff=None, message="", listing=()))[:-1]:
        parts.append(_block("\n".join(found)))
    if with_diff and verdict.diff:
        parts.append(_block(verdict.diff.decode(errors="surrogateescape"), "diff"))
    if head := _commit(verdict, "head"):
        base = _commit(verdict, "base")
        parts.append(f"<sub>For {head}{f', by the oracle of {base}' if base else ''}.</sub>")
    return "\n\n".join(parts) + "\n"


def _commit(verdict: Verdict, field: str) -> str | None:
    value = verdict.details.get(field)
    return value[:10] if isinstance(value, str) and _COMMIT.fullmatch(value) else None


def _block(text: str, language: str = "text") -> str:
    # A short cap on runs of backticks keeps the fence, which must be longer than any, short too.
    text = re.sub(r"`{16}", r"\g<0> ", visible(text.rstrip("\n")))
    if len(text) > _BLOCK_CHARACTERS:
        text = text[:_BLOCK_CHARACTERS] + "\n[cut short]"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
