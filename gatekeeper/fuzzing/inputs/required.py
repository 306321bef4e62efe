"""The inputs that a search must have tried before it may say that it found nothing.

The planner's queues are far longer than a slow program's budget. These few are known to matter, so they go first.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.inputs import shell_traps
from gatekeeper.fuzzing.inputs.argument_edits import flags_for, is_value, with_flag
from gatekeeper.fuzzing.inputs.comparisons import with_matches
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.places import Span, find_value, places_of
from gatekeeper.fuzzing.inputs.scenario_edits import after_other_runs, scenario_edits
from gatekeeper.fuzzing.inputs.sweeps import field_of
from gatekeeper.fuzzing.observations import Observations

# How many of each kind get their series of inputs.
_MOST = {
    "keys": 4,
    "subcommand": 8,
    "pattern": 4,
    "field": 10,
    "argument": 6,
    "text": 4,
    "file": 3,
    "variable": 8,
    "command": 3,
    "state": 4,
    "way": 8,
    "option": 8,
    "path": 24,
}


_MOST_FLAGS = 24  # of one subcommand


class _Option(NamedTuple):
    """A flag with its value, or a variable."""

    words: tuple[str, ...] = ()
    variable: tuple[str, str] | None = None

    def added_to(self, given: Input) -> Iterator[Input]:
        if self.variable:
            yield given.with_env({**given.scenario.env, self.variable[0]: self.variable[1]})
        elif self.words[0] not in given.arguments:
            yield given.with_arguments(*self.words, *given.arguments)
            if given.arguments and is_value(given, given.arguments[0]):  # it may be a subcommand
                yield given.with_argument(0, given.arguments[0], *self.words)


class Required:
    def __init__(self, seeds: Sequence[Input]) -> None:
        self._seeds = seeds
        self._done: set[Hashable] = set()
        self._counts: Counter[str] = Counter()
        self._options: list[_Option] = []  # of inputs that each took a way of their own through the change
        self._paths: list[Input] = []  # that each took a way of their own through the program

    def near(
        self, trial: Trial, ran: Sequence[Coverage], given: Input, dictionary: Dictionary
    ) -> Iterator[Input]:
        scenario = given.scenario
        if (scenario.has_steps or scenario.has_conditions) and self._is_due("keys", scenario.name):
            for series in scenario_edits(given, self._seeds):
                yield from series
        seen = [run.observations for run in trial.runs.values() if run.observations]
        yield from self._with_own_flags(trial, given, dictionary)
        yield from self._with_matches(seen, given, dictionary)
        if dictionary.is_for_shell:
            handled = list(
                dict.fromkeys(value for each in seen for values in each.values.values() for value in values)
            )
            command = tuple(
                word for word in given.arguments if word in dictionary.families and word[0] != "-"
            )[:1]
            yield from self._in_places(given, command, handled)
            yield from self._around(given, command, handled, dictionary)
            if not scenario.hidden:
                yield from self._crossed(trial, ran, given)
            if not scenario.has_steps and self._is_due("state", command):
                yield from after_other_runs(given, self._seeds)

    def _is_due(self, kind: str, *what: Hashable) -> bool:
        if (kind, what) in self._done or self._counts[kind] >= _MOST[kind]:
            return False
        self._done.add((kind, what))
        self._counts[kind] += 1
        return True

    def _with_own_flags(self, trial: Trial, given: Input, dictionary: Dictionary) -> Iterator[Input]:
        """A program with many subcommands has hundreds of flags, and few of them fit any one."""
        command = "".join(given.arguments[:1])
        names = dictionary.own_flags.get(command)
        if names and not trial.result.exit_code and self._is_due("subcommand", command):
            own = {flag.name: flag for flag in flags_for(given, dictionary) if flag.name in names}
            for flag in sorted(own.values(), key=lambda flag: flag.arity)[:_MOST_FLAGS]:
                yield with_flag(given, flag, flag.likely_values, dictionary)

    def _with_matches(
        self, seen: Sequence[Observations], given: Input, dictionary: Dictionary
    ) -> Iterator[Input]:
        """For each regular expression that the changed statements spell out."""
        places = places_of(given)
        for use in (use for each in seen for use in each.patterns if use.pattern in dictionary.tiers[0]):
            # The program may have joined its arguments, and then the last of them stands for the text.
            parts = [word for word in given.arguments if word in use.text and is_value(given, word)]
            spans = find_value(places, use.text) or find_value(places, "".join(parts[-1:]))
            if spans and self._is_due("pattern", use.pattern):
                yield from with_matches(given, places[spans[0].place], spans[0], use, Random(0))

    def _in_places(self, given: Input, command: tuple[str, ...], handled: Sequence[str]) -> Iterator[Input]:
        places = places_of(given)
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
                if self._is_due("argument", before if before.startswith("-") else (command, place)):
                    yield from shell_traps.in_field(given, Span(place, 0, len(text)), text)

    def _around(
        self, given: Input, command: tuple[str, ...], handled: Sequence[str], dictionary: Dictionary
    ) -> Iterator[Input]:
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
                for operand in (value, value[:2], f"{value[:1]}."):
                    yield given.with_arguments(*given.arguments, operand)
            for flag in flags_for(given, dictionary)[:20]:
                yield with_flag(given, flag, ["2"] * flag.arity, dictionary)

    def _crossed(self, trial: Trial, ran: Sequence[Coverage], given: Input) -> Iterator[Input]:
        """A slip in how a status or a value is handed on needs one way through the change, and another before it."""
        if self._is_due("way", *ran):
            for option in _options_of(given):
                if self._is_due("option", option.words[:1], len(option.words), option.variable):
                    self._options.append(option)
                    yield from (crossed for path in self._paths for crossed in option.added_to(path))
        is_new_status = ("status", trial.result.exit_code) not in self._done
        self._done.add(("status", trial.result.exit_code))
        if self._is_due("path", trial.coverage) or is_new_status:
            self._paths.append(given)
            yield given.with_first_text(b"")
            yield from (crossed for option in self._options for crossed in option.added_to(given))


def _options_of(given: Input) -> Iterator[_Option]:
    arguments = given.arguments
    for at, word in enumerate(arguments):
        if word.startswith("-") and len(word) > 1:
            values = [value for value in arguments[at + 1 : at + 2] if is_value(given, value)]
            yield _Option((word, *values))
            if values:  # the next word may as well be an operand
                yield _Option((word,))
    yield from (_Option(variable=variable) for variable in given.scenario.env.items())
