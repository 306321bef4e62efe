"""Choosing a few inputs that reach branches, or notice faults, that the scenarios don't."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from gatekeeper.evidence.inputs.corpus import Trial
from gatekeeper.evidence.inputs.model import Input
from gatekeeper.evidence.inputs.shrinking import shrink
from gatekeeper.oracle.bench import Bench
from gatekeeper.strength.exploring import Explorer
from gatekeeper.strength.gauge import Gauge, Known, open_gauge
from gatekeeper.strength.hunting import catches
from gatekeeper.strength.sample import sample
from gatekeeper.strength.trials import gain, is_readable, joined
from gatekeeper.words import count

_MOST_SCENARIOS, _FOR_BRANCHES = 40, 25
_MOST_FAULTS, _MOST_HUNTERS = 1500, 600
_JOIN_TRIES, _SHRINK_TRIES = 16, 40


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
        hunters = gauge.run([trial.given for trial in reversed(spread)])
        for catch in catches(gauge, have, hunters, _MOST_SCENARIOS - len(grown)):
            scopes = [gauge.plan.faults[mark].statement.scope for mark in catch.faults]
            grown.append((catch.trial.given, _commonest(scopes)))
    return grown


def _enriched(gauge: Gauge, best: Trial, found: Sequence[Trial], marks: int) -> Trial:
    """Append other inputs' text while that reaches more, so that a few scenarios can stand for many."""
    others = list(found)
    for _ in range(_JOIN_TRIES):
        reached = marks | best.runs[0].marks
        others = sorted(
            (each for each in others if gain(each, reached)), key=lambda each: gain(each, reached)
        )
        given = None
        while others and not given:
            given = joined(best.given, others.pop().given)
        if not given:
            break
        [both] = gauge.run([given])
        if gain(both, marks) > gain(best, marks) and is_readable(given, both.runs[0].result):
            best = both
    return best


def _for_branches(
    gauge: Gauge, start: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Trial, str]]:
    marks = gauge.marks_of(start)
    for _ in range(_FOR_BRANCHES if found else 0):
        if not gain(best := max(found, key=lambda trial: gain(trial, marks)), marks):
            return
        best = _enriched(gauge, best, found, marks)
        new, own = best.runs[0].marks & ~marks, best.runs[0].marks
        # It keeps its whole path: an input cut down to one branch notices little.
        [small] = gauge.run([shrink(best.given, partial(_still_reaches, gauge, own), _SHRINK_TRIES)])
        marks |= own
        near = [s for s in gauge.statements if gauge.ran(s, new) or gauge.ways[s] & new]
        yield small, _commonest([statement.scope for statement in near])


def _still_reaches(gauge: Gauge, marks: int, given: Input) -> bool:
    run = gauge.rigs[0].run(given)
    return run.marks & marks == marks and is_readable(given, run.result)


def _commonest(scopes: Sequence[tuple[str, ...]]) -> str:
    names = Counter(scope[-1].strip("_") for scope in scopes if scope)
    return names.most_common(1)[0][0] if names else "top_level"
