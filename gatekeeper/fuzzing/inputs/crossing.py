"""Crossing an input with the scenarios. Many slips need two things at once: an odd value, and another flag."""

from collections.abc import Iterator, Sequence

from gatekeeper.fuzzing.inputs.argument_edits import flags_for, with_flag
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input

_MOST_FLAGS = 16


def crossed(given: Input, seeds: Sequence[Input], dictionary: Dictionary) -> Iterator[Input]:
    """Its data with each scenario's arguments, its arguments with theirs in front, and each flag added."""
    for seed in seeds:
        if seed.program == given.program and not seed.scenario.hidden:
            yield given.with_arguments(*seed.arguments)
            if given.first_text and seed.first_text and not given.scenario.hidden:
                yield seed.with_first_text(given.first_text)
            for length in range(1, min(len(seed.arguments), 4)):
                yield given.with_arguments(*seed.arguments[:length], *given.arguments)
    for flag in flags_for(given, dictionary)[:_MOST_FLAGS]:
        once = with_flag(given, flag, [(*flag.values, "2")[0]] * flag.arity, dictionary)
        yield once
        # A flag may show only in what another one does.
        for seed in seeds if flag.is_certain and not flag.arity else ():
            if seed.program == given.program and not seed.scenario.hidden and not seed.first_text:
                yield with_flag(given.with_arguments(*seed.arguments), flag, [], dictionary)
