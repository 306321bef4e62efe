"""The inputs that a search must have tried before it may say that it found nothing.

The planner's queues are far longer than a slow program's budget. These few are known to matter, so they go first.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.inputs import shell_traps
from gatekeeper.fuzzing.inputs.argument_edits import flags_for, is_value, with_flag
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.places import Span, find_value, places_of
from gatekeeper.fuzzing.inputs.scenario_edits import scenario_edits
from gatekeeper.fuzzing.inputs.sweeps import field_of

# How many of each kind get their series of inputs.
_MOST = {"keys": 4, "field": 10, "argument": 5, "text": 4, "file": 3, "variable": 8, "command": 3}


class Required:
    def __init__(self, seeds: Sequence[Input]) -> None:
        self._seeds = seeds
        self._done: set[Hashable] = set()
        self._counts: Counter[str] = Counter()

    def near(self, trial: Trial, given: Input, dictionary: Dictionary) -> Iterator[Input]:
        """`trial` is an observed run that reaches the change. `given` is its input, with the files that it read."""
        scenario = given.scenario
        if (scenario.has_steps or scenario.has_conditions) and self._is_due("keys", scenario.name):
            for series in scenario_edits(given, self._seeds):
                yield from series
        if dictionary.is_for_shell:
            yield from self._for_shell(trial, given, dictionary)

    def _is_due(self, kind: str, *what: Hashable) -> bool:
        if (kind, what) in self._done or self._counts[kind] >= _MOST[kind]:
            return False
        self._done.add((kind, what))
        self._counts[kind] += 1
        return True

    def _for_shell(self, trial: Trial, given: Input, dictionary: Dictionary) -> Iterator[Input]:
        places = places_of(given)
        command = tuple(word for word in given.arguments if word in dictionary.families and word[0] != "-")[
            :1
        ]
        seen = [run.observations for run in trial.runs.values() if run.observations]
        handled = list(
            dict.fromkeys(value for each in seen for values in each.values.values() for value in values)
        )
        for value in handled:
            for span in find_value(places, value)[:2]:
                text = places[span.place]
                is_whole_argument = span.place.kind == "argument" and value == text
                if not is_whole_argument and self._is_due("field", field_of(span, text)[:3], "\n" in value):
                    yield from shell_traps.in_field(given, span, text)
        for place, text in places.items():
            if place.kind == "text" and text and self._is_due("text", command, place):
                yield from shell_traps.in_text(given, place, text)
            elif place.kind == "argument" and is_value(given, text) and text not in command:
                before = given.arguments[int(place.key) - 1]
                role = before if before.startswith("-") else (command, place)
                if self._is_due("argument", role):
                    yield from shell_traps.in_field(given, Span(place, 0, len(text)), text)
        for path, _ in given.fixtures:
            if self._is_due("file", command, path):
                yield from shell_traps.in_file(given, path)
        for name in dictionary.variables:
            if self._is_due("variable", name):
                yield from shell_traps.in_variable(given, name)
        if self._is_due("command", command):
            yield from shell_traps.in_arguments(given)
            # An optional operand often names something in the data.
            for value in [value for value in handled if value.isprintable() and value.strip()][:4]:
                yield from (
                    given.with_arguments(*given.arguments, each)
                    for each in (value, value[:2], f"{value[:1]}.")
                )
            for flag in flags_for(given, dictionary)[:20]:
                yield with_flag(given, flag, ["2"] * flag.arity, dictionary)
