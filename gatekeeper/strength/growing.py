"""Choosing a few inputs that reach branches, or notice faults, that the scenarios don't."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from gatekeeper.evidence.inputs.corpus import Trial
from gatekeeper.evidence.inputs.model import Input
from gatekeeper.evidence.inputs.shrinking import shrink
from gatekeeper.evidence.plan import bit
from gatekeeper.oracle.bench import Bench
from gatekeeper.strength.exploring import Explorer, is_readable
from gatekeeper.strength.gauge import Gauge, Known, open_gauge
from gatekeeper.strength.sample import sample
from gatekeeper.words import count

_FOR_BRANCHES, _FOR_FAULTS = 25, 15  # scenarios
_MOST_FAULTS, _MOST_HUNTERS, _TRIES_A_FAULT, _SHRINK_TRIES = 600, 300, 12, 40
_JOIN_TRIES = 16


def grow(
    bench: Bench, sources: Mapping[str, bytes], known: Known, seeds: Sequence[Input]
) -> list[tuple[Input, str]]:
    """New inputs, each with the name of the function in which it shows the most."""
    with open_gauge(bench, sources, known) as gauge:
        start = gauge.run(seeds)
        found = Explorer(gauge, start).explore()
        chosen = list(_for_branches(gauge, start, found))
        marks = gauge.marks_of([*start, *(trial for trial, _ in chosen)])
        ran = {statement.order for statement in gauge.statements if gauge.ran(statement, marks)}
    grown = [(trial.given, name) for trial, name in chosen]
    with open_gauge(
        bench, sources, known, partial(sample, ran=ran, most=_MOST_FAULTS, growing=True)
    ) as gauge:
        bench.progress(f"looking for inputs that notice {count(len(gauge.plan.faults), 'planted fault')}")
        have = gauge.run([*seeds, *(given for given, _ in grown)])
        spread = found[:: len(found) // _MOST_HUNTERS + 1]
        return grown + list(_for_faults(gauge, have, gauge.run([trial.given for trial in spread])))


def _enriched(gauge: Gauge, best: Trial, found: Sequence[Trial], marks: int) -> Trial:
    """Append other inputs' text while that reaches more, so that a few scenarios can stand for many."""
    others = list(found)
    for _ in range(_JOIN_TRIES):
        reached = marks | best.runs[0].marks
        other = max(others, key=lambda trial: (trial.runs[0].marks & ~reached).bit_count(), default=None)
        if not other or not other.runs[0].marks & ~reached:
            break
        others.remove(other)
        text = b"\n\n".join(next(iter(trial.given.texts.values())).rstrip(b"\n") for trial in (best, other))
        [joined] = gauge.run([best.given.with_first_text(text + b"\n")])
        reaches_more = (marks | joined.runs[0].marks).bit_count() > reached.bit_count()
        if reaches_more and is_readable(joined.given, joined.runs[0].result):
            best = joined
    return best


def _for_branches(
    gauge: Gauge, start: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Trial, str]]:
    marks = gauge.marks_of(start)
    for _ in range(_FOR_BRANCHES if found else 0):
        best = max(found, key=lambda trial: (trial.runs[0].marks & ~marks).bit_count())
        if not best.runs[0].marks & ~marks:
            return
        best = _enriched(gauge, best, found, marks)
        gain, own = best.runs[0].marks & ~marks, best.runs[0].marks
        # It keeps its whole path: an input cut down to one branch notices little.
        [small] = gauge.run([shrink(best.given, partial(_still_reaches, gauge, own), _SHRINK_TRIES)])
        marks |= own
        near = [s for s in gauge.statements if gauge.ran(s, gain)] or [
            n.statement for n in gauge.plan.needs if gain & bit(n.mark)
        ]
        yield small, _commonest([statement.scope for statement in near])


def _still_reaches(gauge: Gauge, marks: int, given: Input) -> bool:
    run = gauge.rigs[0].run(given)
    return run.marks & marks == marks and is_readable(given, run.result)


def _for_faults(gauge: Gauge, have: Sequence[Trial], found: Sequence[Trial]) -> Iterator[tuple[Input, str]]:
    faults = gauge.plan.faults
    survivors = sorted(faults.keys() - gauge.hunt(list(faults), have, len(have)).keys())
    catches: dict[Trial, list[int]] = {}
    for mark, trial in gauge.hunt(survivors, found, _TRIES_A_FAULT).items():
        catches.setdefault(trial, []).append(mark)
    for trial in sorted(catches, key=lambda each: -len(catches[each]))[:_FOR_FAULTS]:
        yield trial.given, _commonest([faults[mark].statement.scope for mark in catches[trial]])


def _commonest(scopes: Sequence[tuple[str, ...]]) -> str:
    names = Counter(scope[-1].strip("_") for scope in scopes if scope)
    return names.most_common(1)[0][0] if names else "top_level"
