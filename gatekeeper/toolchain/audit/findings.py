"""A finding, and waiving one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.discovery.globs import matches
from gatekeeper.oracle.rules import Waiver
from gatekeeper.toolchain.callgraph.facts import Script


@dataclass(frozen=True)
class Finding:
    rule: str
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.rule}: {self.message}"


def unparsed(scripts: Iterable[Script]) -> Iterator[Finding]:
    for script in scripts:
        if problem := script.problem:
            message = (
                f"can't be parsed ({problem.text}), so what it does is not fully known. "
                "Fix it if it is broken. If it is valid, add a [[waiver]]."
            )
            yield Finding("unparsed", script.path, problem.line, message)


def waive(
    findings: Iterable[Finding], waivers: Sequence[Waiver]
) -> tuple[tuple[Finding, ...], dict[Finding, Waiver]]:
    """The findings that stand, and those that are waived."""
    ordered = sorted(set(findings), key=lambda each: (each.path, each.line, each.rule, each.message))
    waived = {
        finding: waiver
        for finding in ordered
        for waiver in waivers
        if waiver.rule == finding.rule
        and matches(finding.path, waiver.path)
        and waiver.line in (None, finding.line)
    }
    return tuple(finding for finding in ordered if finding not in waived), waived
