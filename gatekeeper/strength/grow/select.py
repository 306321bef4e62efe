"""Choosing a few inputs that reach branches, or kill mutants, that the scenarios don't."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.wording import count
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.warm_up import KnownResults
from gatekeeper.languages.python.whole_program import Mutation
from gatekeeper.oracle.session import Session
from gatekeeper.strength.grow.explore import Explorer
from gatekeeper.strength.grow.kill_survivors import kills
from gatekeeper.strength.grow.trials import gain, greedy_cover, is_readable, minimize, splice
from gatekeeper.strength.project_harness import ProjectHarness, open_project_harness
from gatekeeper.strength.sampling import sample
from gatekeeper.strength.self_reading import reads_source

_MOST_SCENARIOS, _FOR_BRANCHES = 40, 25
_MOST_MUTANTS, _MOST_CANDIDATES = 1500, 600
_JOIN_TRIES, _RICH_TEXTS = 16, 4

Find = tuple[Input, str]  # a new input, and the name of the function in which it shows the most


def grow(
    session: Session,
    sources: Mapping[str, bytes],
    known: KnownResults,
    seeds: Sequence[Input],
    is_usable: Callable[[Mutation], bool] = lambda _: True,
    so_far: list[Find] | None = None,
) -> list[Find]:
    """With `is_usable`, a benchmark keeps some mutants out of sight, so that they stay a fair test of the result.

    After a Ctrl-C, `so_far` holds the best of what was found. Those have yet to pass `fit_to_keep`.
    """
    grown = [] if so_far is None else so_far
    with open_project_harness(session, sources, known) as harness:
        start = harness.run(seeds)
        explorer = Explorer(harness, start)
        coverage = harness.coverage_of(start)
        try:
            explorer.explore()
            for trial, name in _for_branches(harness, start, explorer.found):
                grown.append((trial.given, name))
                coverage |= harness.coverage_of([trial])
        except KeyboardInterrupt:
            grown += _as_they_are(harness, explorer.found, coverage, _FOR_BRANCHES - len(grown))
            raise
        ran = harness.program.orders_run(coverage)
    found = explorer.found
    with open_project_harness(
        session,
        sources,
        known,
        partial(sample, ran=ran, most=_MOST_MUTANTS, most_a_function=_MOST_MUTANTS, is_usable=is_usable),
    ) as harness:
        session.progress(
            f"looking for inputs that notice {count(len(harness.program.plan.mutants), 'planted fault')}"
        )
        have = harness.run([*seeds, *(given for given, _ in grown)])
        spread = sorted(found, key=lambda trial: -len(trial.coverage))[:: len(found) // _MOST_CANDIDATES + 1]
        candidates = harness.run([trial.given for trial in spread])
        room = _MOST_SCENARIOS - len(grown)
        caught: dict[Trial, list[int]] = {}
        try:
            best = kills(harness, have, candidates, room, caught)
        except KeyboardInterrupt:
            for trial in sorted(caught, key=lambda trial: -len(caught[trial]))[:room]:
                grown.append((trial.given, _place_of_mutants(harness, caught[trial])))
            raise
        for kill in best:
            grown.append((kill.trial.given, _place_of_mutants(harness, kill.mutants)))
            have.append(kill.trial)
        grown += islice(_second_opinions(harness, have, candidates), _MOST_SCENARIOS - len(grown))
        return fit_to_keep(harness, grown)


def fit_to_keep(harness: ProjectHarness, grown: Sequence[Find]) -> list[Find]:
    return [(given, name) for given, name in grown if not reads_source(harness, given)]


def _as_they_are(
    harness: ProjectHarness, found: Sequence[Trial], coverage: Coverage, most: int
) -> Iterator[Find]:
    """Those that add the most to `coverage`, chosen without running anything."""
    for trial in greedy_cover([each for each in found if gain(each, coverage)], most, coverage):
        yield trial.given, _place(harness, trial.coverage - coverage)
        coverage |= trial.coverage


def _enriched(harness: ProjectHarness, best: Trial, found: Sequence[Trial], coverage: Coverage) -> Trial:
    """Append other inputs' text while that reaches more, so that a few scenarios can stand for many."""
    others = list(found)
    for _ in range(_JOIN_TRIES):
        reached = coverage | best.coverage
        others = sorted(
            (each for each in others if gain(each, reached)), key=lambda each: gain(each, reached)
        )
        given = None
        while others and not given:
            given = splice(best.given, others.pop().given)
        if not given:
            break
        [both] = harness.run([given])
        if gain(both, coverage) > gain(best, coverage) and is_readable(given, both.result):
            best = both
    return best


def _filled(harness: ProjectHarness, best: Trial, rich: Sequence[Trial], coverage: Coverage) -> Trial:
    """Give it a rich text if that loses nothing: a flag that is tried on next to nothing shows little."""
    offered = [best.given.with_first_text(other.given.first_text) for other in rich]
    offered += filter(None, (splice(best.given, other.given) for other in rich))
    tried = (trial for trial in harness.run(offered) if is_readable(trial.given, trial.result))
    return max([best, *tried], key=lambda trial: (gain(trial, coverage), len(trial.coverage)))


def _for_branches(
    harness: ProjectHarness, start: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[tuple[Trial, str]]:
    coverage, rich = harness.coverage_of(start), greedy_cover(found, _RICH_TEXTS)
    for _ in range(_FOR_BRANCHES if found else 0):
        if not gain(best := max(found, key=lambda trial: gain(trial, coverage)), coverage):
            return
        best = _filled(harness, _enriched(harness, best, found, coverage), rich, coverage)
        new, own = best.coverage - coverage, best.coverage
        # It keeps its whole path: an input cut down to one branch notices little.
        [small] = harness.run([minimize(harness, best.given, own)])
        coverage |= own
        yield small, _place(harness, new)


def _second_opinions(
    harness: ProjectHarness, have: Sequence[Trial], found: Sequence[Trial]
) -> Iterator[Find]:
    """Inputs that give another output, for what only one scenario reaches."""
    once = twice = Coverage()
    for trial in have:
        twice |= once & trial.coverage
        once |= trial.coverage
    rich, outputs = greedy_cover(found, _RICH_TEXTS), [trial.result for trial in have]
    left = list(found)
    while left and gain(best := max(left, key=lambda trial: gain(trial, twice)), twice):
        left.remove(best)
        best = _filled(harness, best, rich, twice)
        if (run := best.runs[Side.NEW]).result not in outputs:
            outputs.append(run.result)
            yield best.given, _place(harness, run.coverage - twice)
        twice |= run.coverage


def _place(harness: ProjectHarness, coverage: Coverage) -> str:
    program = harness.program
    scopes = [
        s.scope for s in program.statements if program.ran(s, coverage) or program.branches[s] & coverage
    ]
    scopes += [(s.function,) for s in harness.scripts.statements if s.function and s.probe in coverage]
    return _commonest(scopes)


def _place_of_mutants(harness: ProjectHarness, mutants: Sequence[int]) -> str:
    return _commonest([harness.program.mutated[probe].scope for probe in mutants])


def _commonest(scopes: Sequence[tuple[str, ...]]) -> str:
    names = Counter(scope[-1].strip("_") for scope in scopes if scope)
    return names.most_common(1)[0][0] if names else "top_level"
