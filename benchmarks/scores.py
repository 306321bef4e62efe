"""The tables that `benchmarks.accuracy` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.corpus import KINDS, REWRITES, RIGHT, Patch

RULES = ("bytes", "coverage", "gate")


@dataclass(frozen=True)
class Row:
    """How each of RULES judged one patch."""

    id: str
    accepted: Mapping[str, bool]
    seconds: Mapping[str, float]
    verdict: Mapping[str, object]  # what `verify --json` printed

    @property
    def word(self) -> str:
        return str(self.verdict["verdict"])


Judged = Sequence[tuple[Patch, Row]]


def report(judged: Judged) -> bool:
    """Print the tables, and say whether every target that has patches was met."""
    if not judged:
        raise SystemExit("No patch has a result yet.")
    wrong = [row for patch, row in judged if patch.wrong]
    right = [row for patch, row in judged if not patch.wrong]
    print(f"\n{'accepted by':34}" + "".join(f"{rule:>17}" for rule in RULES))
    for kind in KINDS:
        for covered in (True, False):
            rows = [row for patch, row in judged if (patch.kind, patch.covered) == (kind, covered)]
            _line(f"{kind}, {'covered' if covered else 'not covered'}", rows)
    _line("all wrong", wrong)
    _line("all right", right)
    times = (median(row.seconds[rule] for _, row in judged) for rule in RULES)
    print(f"{'median seconds':34}" + "".join(f"{seconds:17.2f}" for seconds in times))
    print(f"\nVerdicts on wrong patches: {dict(Counter(row.word for row in wrong))}")
    print(f"Verdicts on right patches: {dict(Counter(row.word for row in right))}")
    for patch, row in sorted(judged, key=lambda pair: pair[0].id):
        if row.word not in (("drift", "unproven") if patch.wrong else ("accepted", "unproven")):
            print(f"  {patch.id} ({patch.how}): {row.word}, {row.verdict['reason']}")
    return _targets(judged, wrong, right)


def _line(title: str, rows: Sequence[Row]) -> None:
    if rows:
        print(f"{title:34}" + "".join(f"{_share(rows, rule):>17}" for rule in RULES))


def _count(rows: Sequence[Row], rule: str = "gate") -> int:
    return sum(row.accepted[rule] for row in rows)


def _share(rows: Sequence[Row], rule: str = "gate") -> str:
    return f"{_count(rows, rule)}/{len(rows)} {_count(rows, rule) / max(len(rows), 1):6.1%}"


def _targets(judged: Judged, wrong: Sequence[Row], right: Sequence[Row]) -> bool:
    steps = [row for patch, row in judged if patch.kind in RIGHT]
    others = [row for patch, row in judged if patch.kind in REWRITES and patch.covered]
    drifted = sum(row.word == "drift" for row in right)
    # A patch that fails a scenario ends early, so only the others show what a full verify costs.
    full = [row for _, row in judged if row.accepted["bytes"]]
    ratio = median(row.seconds["gate"] / row.seconds["bytes"] for row in full) if full else 0
    targets = [
        ("wrong patches accepted", wrong, _share(wrong), "0", not _count(wrong)),
        (
            "right extracts and renames accepted",
            steps,
            _share(steps),
            ">= 95%",
            _count(steps) >= 0.95 * len(steps),
        ),
        (
            "other right patches, covered lines",
            others,
            _share(others),
            ">= 70%",
            _count(others) >= 0.7 * len(others),
        ),
        ("right patches called drift", right, f"{drifted}/{len(right)}", "0", not drifted),
        ("median full verify / serial loop", full, f"{ratio:.1f}x", "<= 15x", ratio <= 15),
    ]
    print(f"\n{'':38}{'measured':>16}{'target':>9}")
    for title, rows, measured, target, met in targets:
        if rows:
            print(f"{title:38}{measured:>16}{target:>9}  {'met' if met else 'MISSED'}")
    return all(met for _, rows, _, _, met in targets if rows)
