"""Choosing a few inputs that reach branches, or notice faults, that the scenarios don't."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from gatekeeper.core.wording import count
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.session import Session
from gatekeeper.strength.grow.explore import Explorer
from gatekeeper.strength.grow.kill_survivors import kills
from gatekeeper.strength.grow.trials import gain, greedy_cover, is_readable, minimize, splice
from gatekeeper.strength.project_harness import Known, ProjectHarness, open_project_harness
from gatekeeper.strength.sampling import sample
from gatekeeper.strength.self_reading import reads_source

_MOST_SCENARIOS, _FOR_BRANCHES = 40, 25
_MOST_MUTANTS, _MOST_CANDIDATES = 1500, 600
_JOIN_TRIES, _RICH_TEXTS = 16, 4


def grow(
    session: Session, sources: Mapping[str, bytes], known: Known, seeds: Sequence[Input]
) -> list[tuple[Input, str]]:
    """New inputs, each with the name of the function in which it shows the most."""
    with open_project_harness(session, sources, known) as harness:
        start = harness.run(seeds)
        found = Explorer(harness, start).explore()
        chosen = list(_for_branches(harness, start, found))
        marks = harness.marks_of([*start, *(trial for trial, _ in chosen)])
        ran = {statement.order for statement in harness.statements if harness.ran(statement, marks)}
    grown = [(trial.given, name) for trial, name in chosen]
    with open_project_harness(
        session, sources, known, partial(sample, ran=ran, most=_MOST_MUTANTS, growing=True)
    ) as harness:
        session.progress(f"looking for inputs that notice {count(len(harness.plan.faults), 'planted fault')}")
        have = harness.run([*seeds, *(given for given, _ in grown)])
        spread = sorted(found, key=lambda trial: -gain(trial, 0))[:: len(found) // _MOST_CANDIDATES + 1]
        candidates = harness.run([trial.given for trial in spread])
        for kill in kills(harness, have, candidates, _MOST_SCENARIOS - len(grown)):
            scopes = [harness.plan.faults[mark].statement.scope for mark in kill.faults]
            grown.append((kill.trial.given, _commonest(scopes)))
            have.append(kill.trial)
        grown += islice(_second_opinions(harness, have, candidates), _MOST_SCENARIOS - len(grown))
        return [(given, name) for given, name in grown if not reads_source(harness, given)]


def _enriched(harness: ProjectHarness, best: Trial, found: Sequence[Trial], marks: int) -> Trial:
    """Append other inputs' text while that reaches more, so that a few scenarios can stand for many."""
    others = list(found)
    for _ in range(_JOIN_TRIES):
        reached = marks | best.runs[0].marks
        others = sorted(
            (each for each in others if gain(each, reached)), key=lambda each: gain(each, reached)
        )
        given = None
        while others and not given:
            given = splice(best.given, others.pop().given)
        if not given:
            break
        [both] = harness.run([given])
        if gain(both, marks) > gain(best, marks) and is_readable(given, both.runs[0].result):
            best = both
    return best


def _filled(harness: ProjectHarness, best: Trial, rich: Sequence[Trial], marks: int) -> Trial:
    """Give it a rich text if that loses nothing: a flag that is tried on next to nothing shows little."""
    offered = [best.given.with_first_text(other.given.first_text) for other in rich]
    offered += filter(None, (splice(best.given, other.given) for other in rich))
    tried = (trial for trial in harness.run(offered) if is_readable(trial.given, trial.runs[0].result))
    return max([best, *tried], key=lambda trial: (gain(trial, marks), gain(trial, 0)))


def _for_branches(
    harness: ProjectHarness, start: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Trial, str]]:
    marks, rich = harness.marks_of(start), greedy_cover(found, _RICH_TEXTS)
    for _ in range(_FOR_BRANCHES if found else 0):
        if not gain(best := max(found, key=lambda trial: gain(trial, marks)), marks):
            return
        best = _filled(harness, _enriched(harness, best, found, marks), rich, marks)
        new, own = best.runs[0].marks & ~marks, best.runs[0].marks
        # It keeps its whole path: an input cut down to one branch notices little.
        [small] = harness.run([minimize(harness, best.given, own)])
        marks |= own
        yield small, _place(harness, new)


def _second_opinions(
    harness: ProjectHarness, have: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Input, str]]:
    """Inputs that give another output, for what only one scenario reaches."""
    once = twice = 0
    for trial in have:
        twice |= once & trial.runs[0].marks
        once |= trial.runs[0].marks
    rich, outputs = greedy_cover(found, _RICH_TEXTS), [trial.runs[0].result for trial in have]
    left = list(found)
    while left and gain(best := max(left, key=lambda trial: gain(trial, twice)), twice):
        left.remove(best)
        best = _filled(harness, best, rich, twice)
        if (run := best.runs[0]).result not in outputs:
            outputs.append(run.result)
            yield best.given, _place(harness, run.marks & ~twice)
        twice |= run.marks


def _place(harness: ProjectHarness, marks: int) -> str:
    return _commonest(
        [s.scope for s in harness.statements if harness.ran(s, marks) or harness.ways[s] & marks]
    )


def _commonest(scopes: Sequence[tuple[str, ...]]) -> str:
    names = Counter(scope[-1].strip("_") for scope in scopes if scope)
    return names.most_common(1)[0][0] if names else "top_level"
