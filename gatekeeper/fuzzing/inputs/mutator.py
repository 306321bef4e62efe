"""Making new inputs from known ones. It is seeded, so the same patch always meets the same inputs."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random

from gatekeeper.fuzzing.inputs import palette, text_edits
from gatekeeper.fuzzing.inputs.argument_edits import edit_arguments
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.json_edits import JsonText
from gatekeeper.fuzzing.inputs.places import (
    NUMBER,
    Place,
    Span,
    find_value,
    places_of,
    text_of,
    with_place,
    with_span,
)
from gatekeeper.fuzzing.inputs.scenario_edits import MOST_STEPS, scenario_edits, with_word_renamed


@dataclass(frozen=True)
class Parent:
    """An input to derive others from, with what an observed run of it showed."""

    given: Input
    hot_values: Sequence[str] = ()  # that the changed code handled, and that can be found in the input
    computed: Sequence[str] = ()  # that it handled and that can't, such as a name that it made up
    listed: frozenset[str] = field(default_factory=frozenset)  # folders
    limits: Mapping[float, Sequence[str]] = field(default_factory=dict)  # what its numbers were compared with
    line: Span | None = None  # one whose fields reach the change

    def cut_short(self) -> list[Input]:
        """With that line alone, and below the first. In so short a text, edits meet each other far more often."""
        if not self.line:
            return []
        place, start, end = self.line
        text = places_of(self.given)[place]
        line = f"{text[start:end]}\n"
        texts = [line, text[: text.find("\n") + 1] + line]
        return [with_place(self.given, place, each) for each in texts if len(each) < len(text)]


class InputMutator:
    """Stacks a few random edits on an input.

    A slip hides in a value that reaches the changed code, so most edits go to the fields that were seen to get
    there. The rest go anywhere, and change lines, flags and the structure of JSON.
    """

    def __init__(self, dictionary: Dictionary, seeds: Sequence[Input], seed: int = 0) -> None:
        self.random = Random(seed)
        self._dictionary = dictionary
        # A derived input may be shown to a model, so nothing is borrowed from a hidden scenario.
        shown = [given for given in seeds if not given.scenario.hidden]
        self._texts = [text_of(data) for given in shown for data in given.texts.values() if data]
        self._arguments = [word for given in shown for word in given.arguments]
        edits: list[tuple[int, Callable[[Input, dict[Place, str], Parent], Input]]] = [
            (30, self._vary_field),
            (10, self._vary_two_fields),
            (6, self._copy_field),
            (4, self._vary_everywhere),
            (28, self._edit_text),
            (18, self._edit_arguments),
            (5, self._vary_column),
            (5, self._jitter),
            (5, self._to_limits),
            (2, self._resize),
            (2, self._add_file),
        ]
        self._seeds = seeds
        if any(given.scenario.has_steps or given.scenario.has_conditions for given in seeds):
            edits.append((30, self._edit_scenario))
        self._edits = [edit for weight, edit in edits for _ in range(weight)]

    def mutate(self, parent: Parent) -> Input:
        given = parent.given
        for _ in range(self.random.choice((1, 1, 1, 2, 2, 3, 4))):
            given = self.random.choice(self._edits)(given, places_of(given, parent.listed), parent)
        return given

    def word(self) -> str:
        pools = [*self._dictionary.tiers, self._dictionary.compared, palette.WORDS, palette.NUMBERS]
        return self.random.choice(self.random.choice([pool for pool in pools if pool]))

    def _variant(self, value: str, parent: Parent) -> str:
        random = self.random
        roll = random.random()
        if roll < 0.08 and parent.computed:  # an input may collide with what the program makes of another
            return random.choice(parent.computed)
        if roll < 0.2:
            return self.word()
        if roll < 0.3 and value in self._dictionary.families:
            return random.choice(self._dictionary.families[value])
        if roll < 0.45 and NUMBER.fullmatch(value):
            return palette.random_number(value, random)
        separator = random.choice(self._dictionary.separators or palette.SEPARATORS)
        return random.choice(palette.variants(value, [separator], [self.word()]))

    def _span(self, places: dict[Place, str], parent: Parent) -> Span:
        random = self.random
        if parent.hot_values and random.random() < 0.6:
            spans = find_value(places, random.choice(parent.hot_values))
            if spans:
                span = random.choice(spans)
                if span.end - span.start < 4 or random.random() < 0.6:
                    return span
                start, end = text_edits.random_span(places[span.place][span.start : span.end], random)
                return Span(span.place, span.start + start, span.start + end)
        weights = [5 if place.kind == "text" and text else 1 for place, text in places.items()]
        [place] = random.choices(list(places), weights)
        if place.kind != "text" and random.random() < 0.6:
            return Span(place, 0, len(places[place]))
        return Span(place, *text_edits.random_span(places[place], random))

    def _vary_field(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        span = self._span(places, parent)
        text = places[span.place]
        return with_span(given, span, text, self._variant(text[span.start : span.end], parent))

    def _vary_two_fields(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        """Give two fields values that are nearly equal. Two copies of one value are the likeliest to meet."""
        first = self._span(places, parent)
        value = places[first.place][first.start : first.end]
        others = [
            span
            for span in find_value(places, value.lower()) + find_value(places, value.upper())
            if span != first
        ]
        second = (
            self.random.choice(others)
            if others and self.random.random() < 0.6
            else self._span(places, parent)
        )
        pair = self.random.sample(self.random.choice(palette.PAIRS), 2)
        for span, new in zip(sorted((first, second), reverse=True), pair, strict=True):
            text = places[span.place]
            places[span.place] = text[: span.start] + new + text[span.end :]
        for place in dict.fromkeys((first.place, second.place)):
            given = with_place(given, place, places[place])
        return given

    def _copy_field(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        source, span = self._span(places, parent), self._span(places, parent)
        value = places[source.place][source.start : source.end]
        value = self.random.choice((value, value, value, value.swapcase(), value[:-1], value[1:]))
        return with_span(given, span, places[span.place], value)

    def _vary_everywhere(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        """A name often has to be the same in two places, such as a flag's value and a column."""
        span = self._span(places, parent)
        old = places[span.place][span.start : span.end]
        new = self._variant(old, parent)
        for place, text in places.items():
            if old and old in text and not (place.kind == "argument" and given.names_fixture(text)):
                given = with_place(given, place, text.replace(old, new, 50))
        return given

    def _vary_column(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        """Give one field of every line a new value, from a few that repeat."""
        random = self.random
        span = self._span(places, parent)
        text = places[span.place]
        value = text[span.start : span.end]
        if span.place.kind != "text" or not value or "\n" in value:
            return with_span(given, span, text, self._variant(value, parent))
        if NUMBER.fullmatch(value):
            values = [palette.random_number(value, random) for _ in range(random.choice((2, 8)))]
            values += random.sample(("0", "-1", "1"), random.randrange(2))
        else:
            values = [value, *random.choice(palette.PAIRS), self._variant(value, parent)]
        return with_place(
            given, span.place, text_edits.with_column(text, span.start, span.end, values, random)
        )

    def _jitter(self, given: Input, places: dict[Place, str], _: Parent) -> Input:
        """Change the last digit of many numbers. They stay plausible, and their sums are no longer round."""
        random = self.random
        place, text = self._text(places)
        share = random.choice((0.2, 0.5, 1))

        def jittered(number: re.Match[str]) -> str:
            return number[0][:-1] + random.choice("123456789") if random.random() < share else number[0]

        return with_place(given, place, NUMBER.sub(jittered, text, 200))

    def _to_limits(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        """Set several numbers of one line to what the program compares them with."""
        if not parent.limits:
            return self._vary_field(given, places, parent)
        random = self.random
        place, text = self._text(places)
        lines = text.split("\n")
        at = random.randrange(max(len(lines) - 1, 1))

        def at_limit(number: re.Match[str]) -> str:
            limits = parent.limits.get(float(number[0]))
            return random.choice(limits) if limits and random.random() < 0.6 else number[0]

        lines[at] = re.sub(r"[0-9]{1,11}(\.[0-9]{1,6})?", at_limit, lines[at])
        return with_place(given, place, "\n".join(lines))

    def _text(self, places: dict[Place, str]) -> tuple[Place, str]:
        place = self.random.choice([place for place in places if place.kind == "text"])
        return place, places[place]

    def _edit_text(self, given: Input, places: dict[Place, str], _: Parent) -> Input:
        random = self.random
        place, text = self._text(places)
        other_text = random.choice(self._texts or [text])
        if not text or random.random() < 0.03:
            words = random.choice(("", " ", "\n")).join(self.word() for _ in range(random.randint(1, 4)))
            return with_place(given, place, random.choice((other_text, f"{words}\n")))
        if random.random() < 0.04:  # two files that are the same
            return with_place(given, place, self._text(places)[1])
        if random.random() < 0.08:
            edits = list(islice(text_edits.whole_text_edits(text), 24))
            return with_place(given, place, random.choice(edits))
        document = JsonText.read(text) if random.random() < 0.85 else None
        if document:
            return with_place(given, place, document.random_edit(random, [self.word()]))
        return with_place(given, place, text_edits.edit_lines(text, random, self.word, other_text))

    def _edit_arguments(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        random = self.random
        roll = random.random()
        if roll < 0.3:
            span = self._span(places, parent)
            word = places[span.place][span.start : span.end]
        elif roll < 0.5:
            word = random.choice(self._arguments or ["1"])
        elif roll < 0.7:
            word = random.choice(palette.NUMBERS[:8])
        else:
            word = self.word()
        if self._dictionary.variables and random.random() < 0.2:
            return with_place(given, Place("variable", random.choice(self._dictionary.variables)), word)
        if not word.isprintable():
            word = "x"
        return edit_arguments(given, self._dictionary, random, word)

    def _edit_scenario(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        random, scenario = self.random, given.scenario
        if scenario.has_steps and random.random() < 0.5:
            if given.arguments and random.random() < 0.4:
                word = random.choice(given.arguments)
                return with_word_renamed(given, word, self._variant(word, parent))
            steps = list(scenario.steps)
            at = random.randrange(len(steps))
            if random.random() < 0.5 and len(steps) < MOST_STEPS:  # a second record, much like the first
                steps.insert(at, steps[at])
            given = replace(given, scenario=scenario.with_steps(steps, at))
            return self._vary_field(given, places_of(given, parent.listed), parent)
        series = scenario_edits(given, self._seeds)
        return random.choice(list(random.choice(series)) or [given]) if series else given

    def _resize(self, given: Input, places: dict[Place, str], _: Parent) -> Input:
        place, text = self._text(places)
        count = self.random.choice(self._dictionary.sizes[:12] or [4]) + self.random.randint(0, 2)
        return with_place(
            given, place, text_edits.with_rows(text, count, self.random, self.random.random() < 0.7)
        )

    def _add_file(self, given: Input, places: dict[Place, str], parent: Parent) -> Input:
        """A second file like one of those in a listed folder."""
        names = [place for place in places if place.kind == "name"]
        if not names:
            return self._vary_field(given, places, parent)
        place = self.random.choice(names)
        stem, ending = os.path.splitext(places[place])
        name = os.path.basename(self._variant(stem, parent)).removesuffix(ending) + ending
        renamed = with_place(given, place, name)
        return renamed.with_text(place.key, dict(given.fixtures)[place.key])
