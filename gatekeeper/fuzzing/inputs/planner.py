"""The inputs that are worth trying for certain, given what observed runs have shown."""

from collections import Counter, deque
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import cycle, permutations
from random import Random

from gatekeeper.core.change import Side
from gatekeeper.fuzzing.inputs import file_edits, text_edits
from gatekeeper.fuzzing.inputs.argument_edits import each_command, each_flag, is_value
from gatekeeper.fuzzing.inputs.comparisons import (
    is_small_number,
    limits_of,
    to_length,
    toward,
    with_matches,
    with_operand,
)
from gatekeeper.fuzzing.inputs.crossing import crossed
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.json_edits import JsonText
from gatekeeper.fuzzing.inputs.mutator import Parent
from gatekeeper.fuzzing.inputs.places import (
    ENVIRONMENT,
    NUMBER,
    Place,
    Span,
    find_value,
    is_fixed_variable,
    places_of,
    with_place,
    with_span,
)
from gatekeeper.fuzzing.inputs.readable_files import ReadableFiles
from gatekeeper.fuzzing.inputs.sweeps import Site, Sweeps, typical_line
from gatekeeper.fuzzing.observations import Comparison, Observations

_FLAG_VALUES = (
    "0",
    "1",
    "",
    "-1",
    "x",
    "3",
    "100",
    "1.5",
    "A",
    "é",
    "a b",
    "1,2",
    "a=b",
    "no/such/file",
    "-",
)
_VARIABLE_VALUES = ("", "0", "1", "x", " ", "-1", "2", "true", "False", "1.5", "a,b", "é")
_TIME_ZONE = "XXX-13:45"  # far from UTC, and needs no zone file
# How often the same thing is planned again for another input, in which it may have another effect.
_TIMES_A_SITE = 2
_TIMES_A_COMPARISON = 3
_TIMES_A_FILE = 2
_TIMES_A_PATTERN = 3
_MOST_PATTERNS = 40
_LONGEST_LIMIT = 2000  # a larger number is seldom a length
_MOST_COMPUTED = 60
_MOST_SHORT_SWEEPS = 10  # each is some 200 inputs
_MOST_CROSSINGS = 30  # each is some 50 inputs
_MOST_OPERANDS_A_SITE = 40  # a comparison of two fields has new operands in every input


class Promise(Enum):
    """How likely a difference is near an input."""

    FAR = auto()  # it does not reach the change
    NEAR = auto()
    HIGH = (
        auto()
    )  # a scenario that reaches it, or an input that reached more of it or brought a new kind of value


class Planner:
    """Keeps queues of inputs to try, and hands them out in turns, so that no long queue holds up the rest.

    Each queue tries one thing thoroughly: a palette of values in one field, one comparison's other operand, or
    the states of one file. The queues that a goal waits for get half of the turns, and those for other inputs that
    reach the change get most of the rest.
    """

    def __init__(self, dictionary: Dictionary, random: Random, files: ReadableFiles | None) -> None:
        """Without `files`, only arguments, stdin and the contents of named files are varied."""
        self.sweeps = Sweeps(dictionary, random)
        self._dictionary = dictionary
        self._random = random
        self._files = files
        self._urgent: deque[Iterator[Input]] = deque()
        self._near: deque[Iterator[Input]] = deque()
        self._far: deque[Iterator[Input]] = deque()
        self._turns = cycle((self._urgent, self._near) * 3 + (self._near, self._far))
        self._seeds: list[Input] = []
        self._times: Counter[Hashable] = Counter()

    @property
    def swept_sites(self) -> set[Site]:
        return self.sweeps.swept_sites

    def next_input(self) -> Input | None:
        for queues in (next(self._turns), self._urgent, self._near, self._far):
            while queues:
                queue = queues.popleft()
                if given := next(queue, None):
                    queues.append(queue)
                    return given
        return None

    def learn(
        self, given: Input, sides: Mapping[Side, Observations], promise: Promise, goal_sites: Container[Site]
    ) -> Parent:
        """Plan from the observed runs of one input. At `goal_sites`, kinds of value must be seen."""
        runs = list(sides.values())
        is_near = promise is not Promise.FAR
        queues = self._near if is_near else self._far
        for seen in runs:
            self._dictionary.add_observed(seen, with_variables=bool(self._files))
        given, listed = self._plan_surroundings(given, runs, queues)
        places = places_of(given, listed)
        compared = [comparison for seen in runs for comparison in seen.comparisons]
        queues.extend(self._for_comparisons(given, places, compared, is_near))
        queues.extend(self._for_patterns(given, places, runs, is_near))
        hot = self._plan_sites(given, places, sides, goal_sites)
        hot_spans = [span for spans in hot.values() for span in spans]
        queues.extend(self._for_lengths(given, places, compared, hot))
        if self._is_due(("seed", given.scenario.name)):
            self._seeds.append(given)
        if promise is Promise.HIGH and self._is_due("crossing", _MOST_CROSSINGS):
            self._urgent.append(crossed(given, self._seeds, self._dictionary))
        if promise is Promise.HIGH and self._is_due("short sweep", _MOST_SHORT_SWEEPS):
            self._urgent.append(self.sweeps.short(given, places, hot_spans))
        handled = [value for seen in runs for values in seen.values.values() for value in values]
        computed = [value for value in dict.fromkeys(handled) if value and value not in hot][:_MOST_COMPUTED]
        for folder in sorted(listed - {ENVIRONMENT}):
            if computed and self._is_due(("computed names", folder), _TIMES_A_FILE):
                queues.append(file_edits.files_named(given, folder, computed))
        queues.extend(map(iter, self._for_shape(given, places, is_near)))
        return Parent(
            given, tuple(hot), computed, listed, limits_of(compared), typical_line(places, hot_spans)
        )

    def _plan_surroundings(
        self, given: Input, runs: Sequence[Observations], queues: deque[Iterator[Input]]
    ) -> tuple[Input, frozenset[str]]:
        """Plan for files and variables. Gives the input with the files that it reads, and what it lists."""
        if not self._files:
            return given, frozenset()
        is_near = queues is self._near
        accesses = self._files.worth_varying(given, [access for seen in runs for access in seen.accesses])
        given = self._files.with_contents(given, accesses)
        listed = frozenset(path for path, how in accesses.items() if how == "listed")
        if any("*" in seen.variables for seen in runs):
            listed |= {ENVIRONMENT}
            if self._is_due(("new variables", is_near)):
                queues.append(self._new_variables(given))
        queues.extend(map(iter, self._for_files(given, accesses, is_near)))
        queues.extend(self._for_variable(given, name) for name in self._variables(runs, is_near))
        return given, listed

    def _plan_sites(
        self,
        given: Input,
        places: dict[Place, str],
        sides: Mapping[Side, Observations],
        goal_sites: Container[Site],
    ) -> dict[str, list[Span]]:
        """Plan the palette for fields that reach the changed code. Gives their values, and where each is."""
        hot: dict[str, list[Span]] = {}
        sites = [
            ((side, site), values) for side, seen in sides.items() for site, values in seen.values.items()
        ]
        for site, values in sorted(sites, key=lambda each: each[0] not in goal_sites):
            found = {value: spans for value in values[:12] if (spans := find_value(places, value))}
            hot |= found
            if found and self._is_due(site, _TIMES_A_SITE):
                span = self._random.choice(self._random.choice(list(found.values())))
                if sweep := self.sweeps.for_site(given, span, places[span.place], site):
                    (self._urgent if site in goal_sites else self._near).append(sweep)
        return hot

    def _is_due(self, what: Hashable, times: int = 1) -> bool:
        self._times[what] += 1
        return self._times[what] <= times

    def _variables(self, runs: Sequence[Observations], is_near: bool) -> list[str]:
        read = {name for seen in runs for name in seen.variables}
        names = [name for name in self._dictionary.variables if name in read or not read or name == "TZ"]
        return [name for name in names if self._is_due(("variable", name, is_near))]

    def _for_variable(self, given: Input, name: str) -> Iterator[Input]:
        values = [_TIME_ZONE] if name == "TZ" else [*_VARIABLE_VALUES, *self._dictionary.closest(8)]
        for value in values:
            yield with_place(given, Place("variable", name), value)
        yield given.with_env({other: value for other, value in given.scenario.env.items() if other != name})

    def _new_variables(self, given: Input) -> Iterator[Input]:
        """For a program that goes through the environment, and may look for a prefix."""
        for word in self._dictionary.closest(40):
            for name in (word, f"{word}X"):
                if name.isidentifier() and name.isupper() and not is_fixed_variable(name):
                    yield with_place(given, Place("variable", name), "1")

    def _for_files(self, given: Input, accesses: dict[str, str], is_near: bool) -> Iterator[Iterable[Input]]:
        assert self._files
        words = [word for word in self._dictionary.closest(20) if word.isprintable()]
        for path, how in accesses.items():
            # What a program makes of a name depends on its flags, so a folder is varied for each scenario.
            is_due = how == "listed" and is_near and self._is_due((path, given.scenario.name))
            if not self._is_due(("any file", is_near), 40) or not (
                self._is_due((path, how, is_near), _TIMES_A_FILE) or is_due
            ):
                continue
            if how == "listed":
                yield file_edits.folder_states(given, path, words[:8])
            else:
                contents = [*list(given.texts.values())[:2], *(f"{word}=1\n".encode() for word in words[:4])]
                yield file_edits.file_states(given, path, self._files.exists(given, path), contents)
        for at, word in enumerate(given.arguments):
            path = given.path_of(word)
            if path in accesses and self._is_due(("spelling", at, accesses[path], is_near)):
                yield file_edits.other_spellings(given, at)

    def _for_comparisons(
        self, given: Input, places: dict[Place, str], comparisons: Sequence[Comparison], is_near: bool
    ) -> Iterator[Iterator[Input]]:
        for site, one, other in comparisons:
            if one == other and not NUMBER.fullmatch(one):
                continue
            is_numeric = is_near and is_small_number(one) and is_small_number(other) and one != other
            if (
                is_numeric
                and not find_value(places, one)
                and self._is_due(("toward", site), _TIMES_A_COMPARISON)
            ):
                yield toward(given, places, float(other) - float(one), self._random)
            for found, wanted in ((one, other), (other, one)):
                if self._times[site, wanted, is_near] >= _TIMES_A_COMPARISON or len(wanted) > 100:
                    continue
                if self._times["operands", site, is_near] >= _MOST_OPERANDS_A_SITE:
                    continue
                if spans := find_value(places, found):
                    self._times.update([(site, wanted, is_near), ("operands", site, is_near)])
                    if not given.scenario.hidden:
                        self._dictionary.add_compared(wanted)
                    yield with_operand(given, places, self._random.choice(spans), wanted)

    def _for_lengths(
        self,
        given: Input,
        places: dict[Place, str],
        comparisons: Sequence[Comparison],
        hot: Mapping[str, list[Span]],
    ) -> Iterator[Iterator[Input]]:
        for site, *sides in comparisons:
            if all(side.isascii() and side.isdigit() and 1 < int(side) < _LONGEST_LIMIT for side in sides):
                for length, limit in permutations(map(int, sides)):
                    spans = [spans[0] for value, spans in hot.items() if len(value) == length]
                    if spans and self._is_due(("length", site), _TIMES_A_COMPARISON):
                        yield to_length(given, places, spans[:3], limit)

    def _for_patterns(
        self, given: Input, places: dict[Place, str], runs: Sequence[Observations], is_near: bool
    ) -> Iterator[Iterator[Input]]:
        uses = {use.pattern: use for seen in runs for use in seen.patterns if find_value(places, use.text)}
        for use in uses.values():
            if self._is_due((use.pattern, is_near), _TIMES_A_PATTERN) and self._is_due(
                ("pattern", is_near), _MOST_PATTERNS
            ):
                span = self._random.choice(find_value(places, use.text))
                yield with_matches(given, places[span.place], span, use, self._random)

    def _for_shape(self, given: Input, places: dict[Place, str], is_near: bool) -> Iterator[Iterable[Input]]:
        """What is tried once for each program, subcommand and text."""
        dictionary = self._dictionary
        command = (
            given.program,
            tuple(word for word in given.arguments if word in dictionary.commands),
            is_near,
        )
        if self._is_due(("flags", command, len(dictionary.flags))):
            yield each_flag(
                given, dictionary, [*_FLAG_VALUES, *dictionary.modules[:2], *dictionary.closest(10)]
            )
            yield [given.with_arguments(*given.arguments, "--help"), given.with_arguments()]
        if self._is_due(("commands", given.program, len(dictionary.commands))):
            yield each_command(given, dictionary, [word for word in given.arguments if is_value(given, word)])
        texts = [(place, text) for place, text in places.items() if place.kind == "text" and text][:4]
        if len(texts) > 1 and self._is_due(("equal texts", command)):
            yield [with_place(given, place, text) for (place, _), (_, text) in permutations(texts, 2)]
        for place, text in places.items():
            # Only for what a scenario has as it is, since each of its descendants would plan all this again.
            if place.kind == "text" and text and self._is_due(("text", given.scenario.name, command, place)):
                if self._is_due(("same text", text, is_near), 2) and self._is_due(("any text", is_near), 12):
                    yield from self._for_text(given, place, text)
            elif (
                place.kind == "argument"
                and is_value(given, text)
                and self._is_due(("argument", command, place))
            ):
                yield self.sweeps.whole(given, Span(place, 0, len(text)), text)

    def _for_text(self, given: Input, place: Place, text: str) -> Iterator[Iterable[Input]]:
        yield (with_place(given, place, edited) for edited in text_edits.whole_text_edits(text))
        yield self._sized(given, place, text)
        yield self._with_words(given, place, text)
        if document := JsonText.read(text):
            keys = [word for word in self._dictionary.closest(30) if word.isidentifier()][:6]
            # Two queues share the one generator, which so gets two turns.
            yield from [(with_place(given, place, edited) for edited in document.every_edit(keys))] * 2

    def _sized(self, given: Input, place: Place, text: str) -> Iterator[Input]:
        """As many rows, words and characters as each count that the code names."""
        spans = text_edits.field_spans(text) or [(0, 0)]
        marks = text_edits.runs_of_marks(text)
        for size in self._dictionary.sizes[:24]:
            if size * len(text) // (text.count("\n") + 1) < 40_000:
                for are_distinct in (True, True, False):
                    yield with_place(
                        given, place, text_edits.with_rows(text, size + 1, self._random, are_distinct)
                    )
            for start, end in self._random.sample(spans, min(3, len(spans))):
                yield with_span(given, Span(place, start, end), text, "a" * size)
            yield with_place(given, place, "a " * size + "\n")
            if size < 20:  # such as the depth of a heading or an indent
                for start, end in marks:
                    yield with_span(given, Span(place, start, end), text, text[start] * size)

    def _with_words(self, given: Input, place: Place, text: str) -> Iterator[Input]:
        """Each of the closest words in some fields, and as a line of its own."""
        spans = text_edits.field_spans(text) or [(0, 0)]
        for word in self._dictionary.closest(60):
            alike = [
                span for span in spans if text[slice(*span)].isdigit() == bool(NUMBER.fullmatch(word))
            ] or spans
            for start, end in self._random.sample(alike, min(2, len(alike))):
                yield with_span(given, Span(place, start, end), text, word)
            yield with_place(given, place, f"{text.removesuffix(chr(10))}\n{word}\n")
