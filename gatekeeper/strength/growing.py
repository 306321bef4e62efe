"""Finding a few inputs that reach branches, or notice faults, that the scenarios don't."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from gatekeeper.evidence.inputs.corpus import Corpus, Trial, learn_flags
from gatekeeper.evidence.inputs.deriving import Deriver
from gatekeeper.evidence.inputs.model import Input
from gatekeeper.evidence.inputs.shrinking import shrink
from gatekeeper.evidence.inputs.vocabulary import Vocabulary, literals
from gatekeeper.evidence.plan import bit
from gatekeeper.inventory import all_files
from gatekeeper.oracle.bench import Bench
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.unfit import why_unfit
from gatekeeper.strength.gauge import Gauge, Known, open_gauge
from gatekeeper.strength.sample import sample
from gatekeeper.strength.texts import found_texts
from gatekeeper.words import count

_ROUND, _MOST_ROUNDS, _IDLE_ROUNDS = 200, 12, 3
_FOR_BRANCHES, _FOR_FAULTS = 20, 10  # scenarios
_MOST_FAULTS, _MOST_HUNTERS, _TRIES_A_FAULT, _SHRINK_TRIES = 400, 300, 20, 40
_JOIN_TRIES = 16
_MOST_INPUT, _MOST_OUTPUT = 3000, 20_000  # bytes that someone can still be asked to read


def grow(
    bench: Bench, sources: Mapping[str, bytes], known: Known, seeds: Sequence[Input]
) -> list[tuple[Input, str]]:
    """New inputs, each with the name of the function in which it shows the most."""
    with open_gauge(bench, sources, known) as gauge:
        start = gauge.run(seeds)
        found = _explore(gauge, start)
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


def is_readable(given: Input, result: Result) -> bool:
    printed = result.stdout.data + result.stderr.data
    plain = all(
        b"\0" not in text and text.decode(errors="replace").encode() == text for text in given.texts.values()
    )
    crashed = result.crashed or why_unfit(result, "none")
    return plain and not crashed and given.size <= _MOST_INPUT and len(printed) <= _MOST_OUTPUT


def _explore(gauge: Gauge, start: Sequence[Trial]) -> list[Trial]:
    """Readable inputs that each take a path of their own, smallest first."""
    vocabulary, seeds = Vocabulary(), [trial.given for trial in start]
    vocabulary.add_tier(())
    vocabulary.add_tier(literals(gauge.statements))
    vocabulary.add_families(gauge.statements)
    learn_flags(vocabulary, seeds, gauge.rigs[0])
    corpus = Corpus(
        gauge.rigs[:1], start, Deriver(vocabulary, seeds), gauge.bench.workspace.sandbox != "none"
    )
    by_path: dict[int, Trial] = {}

    def try_out(inputs: Sequence[Input]) -> None:
        for trial in gauge.run(inputs):
            [run] = trial.runs
            if run.result.ending != "exited":
                corpus.hung(trial.given)
            elif trial.given.size <= 2 * max(_MOST_INPUT, *(given.size for given in seeds)):
                corpus.add(trial)
                if is_readable(trial.given, run.result):
                    by_path.setdefault(run.marks, trial)

    fed = [trial for trial in start if any(trial.given.texts.values())]
    bases = [trial.given for trial in sorted(fed, key=lambda trial: -trial.runs[0].marks.bit_count())[:3]]
    project = gauge.bench.project
    texts = found_texts(project.root, all_files(project.repo, project.root)) if bases else []
    try_out([_with_only(bases[at % len(bases)], text) for at, text in enumerate(texts)])
    gains: list[int] = []
    while len(gains) < _MOST_ROUNDS and gains.count(reached := corpus.marks[0]) < _IDLE_ROUNDS:
        gains.append(reached)
        # The conditions that ran and never let us in hold the words that would.
        missed = (statement for statement in gauge.statements if not gauge.ran(statement, reached))
        doors = dict.fromkeys(s.parent for s in missed if s.parent and gauge.ran(s.parent, reached))
        vocabulary.replace_closest(literals(list(doors), gauge.statements))
        try_out(corpus.next_inputs(_ROUND))
        if len(gains) % 5 == 1:
            ran = sum(gauge.ran(statement, corpus.marks[0]) for statement in gauge.statements)
            gauge.bench.progress(
                f"{len(corpus.trials)} inputs reach {ran} of {len(gauge.statements)} statements"
            )
    return sorted(by_path.values(), key=lambda trial: trial.given.size)


def _with_only(given: Input, text: bytes) -> Input:
    return given.with_text(next(iter(given.texts)), text)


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
        [joined] = gauge.run([_with_only(best.given, text + b"\n")])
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
