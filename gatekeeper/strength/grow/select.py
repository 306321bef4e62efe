"""Choosing a few inputs that reach branches, or notice faults, that the scenarios don't."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from gatekeeper.core.wording import count
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.session import Bench
from gatekeeper.strength.grow.explore import Explorer
from gatekeeper.strength.grow.kill_survivors import catches
from gatekeeper.strength.grow.trials import cut_down, gain, is_readable, joined, leaders
from gatekeeper.strength.project_harness import Gauge, Known, open_gauge
from gatekeeper.strength.sampling import sample
from gatekeeper.strength.self_reading import reads_source

_MOST_SCENARIOS, _FOR_BRANCHES = 40, 25
_MOST_FAULTS, _MOST_HUNTERS = 1500, 600
_JOIN_TRIES, _RICH_TEXTS = 16, 4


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
        spread = sorted(found, key=lambda trial: -gain(trial, 0))[:: len(found) // _MOST_HUNTERS + 1]
        hunters = gauge.run([trial.given for trial in spread])
        for catch in catches(gauge, have, hunters, _MOST_SCENARIOS - len(grown)):
            scopes = [gauge.plan.faults[mark].statement.scope for mark in catch.faults]
            grown.append((catch.trial.given, _commonest(scopes)))
            have.append(catch.trial)
        grown += islice(_second_opinions(gauge, have, hunters), _MOST_SCENARIOS - len(grown))
        return [(given, name) for given, name in grown if not reads_source(gauge, given)]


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


def _filled(gauge: Gauge, best: Trial, rich: Sequence[Trial], marks: int) -> Trial:
    """Give it a rich text if that loses nothing: a flag that is tried on next to nothing shows little."""
    offered = [best.given.with_first_text(other.given.first_text) for other in rich]
    offered += filter(None, (joined(best.given, other.given) for other in rich))
    tried = (trial for trial in gauge.run(offered) if is_readable(trial.given, trial.runs[0].result))
    return max([best, *tried], key=lambda trial: (gain(trial, marks), gain(trial, 0)))


def _for_branches(
    gauge: Gauge, start: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Trial, str]]:
    marks, rich = gauge.marks_of(start), leaders(found, _RICH_TEXTS)
    for _ in range(_FOR_BRANCHES if found else 0):
        if not gain(best := max(found, key=lambda trial: gain(trial, marks)), marks):
            return
        best = _filled(gauge, _enriched(gauge, best, found, marks), rich, marks)
        new, own = best.runs[0].marks & ~marks, best.runs[0].marks
        # It keeps its whole path: an input cut down to one branch notices little.
        [small] = gauge.run([cut_down(gauge, best.given, own)])
        marks |= own
        yield small, _place(gauge, new)


def _second_opinions(
    gauge: Gauge, have: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Input, str]]:
    """Inputs that give another output, for what only one scenario reaches."""
    once = twice = 0
    for trial in have:
        twice |= once & trial.runs[0].marks
        once |= trial.runs[0].marks
    rich, outputs = leaders(found, _RICH_TEXTS), [trial.runs[0].result for trial in have]
    left = list(found)
    while left and gain(best := max(left, key=lambda trial: gain(trial, twice)), twice):
        left.remove(best)
        best = _filled(gauge, best, rich, twice)
        if (run := best.runs[0]).result not in outputs:
            outputs.append(run.result)
            yield best.given, _place(gauge, run.marks & ~twice)
        twice |= run.marks


def _place(gauge: Gauge, marks: int) -> str:
    return _commonest([s.scope for s in gauge.statements if gauge.ran(s, marks) or gauge.ways[s] & marks])


def _commonest(scopes: Sequence[tuple[str, ...]]) -> str:
    names = Counter(scope[-1].strip("_") for scope in scopes if scope)
    return names.most_common(1)[0][0] if names else "top_level"
