"""A verdict as Markdown. Text from a program, a model or a pull request goes in a code block, where it is inert."""

import re
import textwrap

from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.encoding import decode_lossless
from gatekeeper.core.results import as_review
from gatekeeper.core.verdict import Status
from gatekeeper.report.text import finding_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import redacted

_BLOCK_CHARACTERS = 20_000  # GitHub takes 65,536 in a comment, and there are three blocks
_SIGNS = {Status.OK: "✅", Status.UNPROVEN: "⚠️"}
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def as_markdown(result: CommandResult, with_diff: bool = False) -> str:
    verdict = redacted(result.verdict)
    review = as_review(result)
    parts = [f"### {_SIGNS.get(verdict.status, '❌')} Gatekeeper: {verdict.word}"]
    parts.append(_block("\n".join(textwrap.fill(line, 100) for line in verdict.full_message.split("\n"))))
    if first := _short_id(review.first_drift):
        parts.append(f"The first commit that drifts is {first}.")
    if findings := "\n".join(finding_lines(verdict)):
        parts.append(_block(findings))
    if with_diff and verdict.diff:
        parts.append(_block(decode_lossless(verdict.diff), "diff"))
    if head := _short_id(review.head):
        base = _short_id(review.base)
        oracle = f", by the oracle of {base}" if base else ""
        parts.append(f"<sub>For {head}{oracle}.</sub>")
    return "\n\n".join(parts) + "\n"


def _short_id(commit: str | None) -> str | None:
    """It stands outside a code block, and a fork's job may have written it, so it must be a commit's id."""
    return commit[:10] if commit and _COMMIT.fullmatch(commit) else None


def _block(text: str, language: str = "text") -> str:
    # A short cap on runs of backticks keeps the fence, which must be longer than any, short too.
    text = re.sub(r"`{16}", r"\g<0> ", visible(text.rstrip("\n")))
    if len(text) > _BLOCK_CHARACTERS:
        text = text[:_BLOCK_CHARACTERS] + "\n[cut short]"
    longest_run = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{text}\n{fence}"
