"""Going through a palette of values in one field of an input, and knowing which operands that has settled."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from random import Random

from gatekeeper.core.change import Side
from gatekeeper.fuzzing.inputs import palette
from gatekeeper.fuzzing.inputs.argument_edits import is_value
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.places import NUMBER, Place, Span, with_span

Site = tuple[Side, str]  # a place in the changed code whose values are logged

_FIELD = re.compile(r"[^\s,;|=\"]+")
_MOST_FIELDS = 14  # of one input


class Sweeps:
    def __init__(self, dictionary: Dictionary, random: Random) -> None:
        self._dictionary = dictionary
        self._random = random
        self._sites_of: dict[Hashable, set[Site]] = {}
        self._finished: set[Hashable] = set()
        self.swept_sites: set[Site] = (
            set()
        )  # whose value was found in a field, which went through the palette

    def for_site(self, given: Input, span: Span, text: str, site: Site) -> Iterator[Input] | None:
        """The whole palette, in a field whose value reaches `site`. None if such a field has had it."""
        field = field_of(span, text)
        is_new = field not in self._sites_of
        self._sites_of.setdefault(field, set()).add(site)
        if field in self._finished:
            self.swept_sites.add(site)
        return self.whole(given, span, text, field) if is_new else None

    def whole(self, given: Input, span: Span, text: str, field: Hashable = None) -> Iterator[Input]:
        dictionary = self._dictionary
        values = palette.variants(
            text[span.start : span.end], list(dict.fromkeys(dictionary.separators))[:5], dictionary.closest(4)
        )
        self._random.shuffle(values)
        for value in values:
            yield with_span(given, span, text, value)
        self._finished.add(field)
        self.swept_sites |= self._sites_of.get(field, set())

    def short(self, given: Input, places: dict[Place, str], hot: Sequence[Span]) -> Iterator[Input]:
        """The likeliest few values, in each argument and in each field of a line that reaches the change."""
        spans = []
        for place, text in places.items():
            if place.kind == "argument" and is_value(given, text):
                spans.append(Span(place, 0, len(text)))
        if line := typical_line(places, hot):
            matches = _FIELD.finditer(places[line.place], line.start, line.end)
            spans += [Span(line.place, *match.span()) for match in matches]
        separators = self._dictionary.separators[:3]
        for span in spans[:_MOST_FIELDS]:
            text = places[span.place]
            for value in palette.likeliest(text[span.start : span.end], separators):
                yield with_span(given, span, text, value)


def typical_line(places: dict[Place, str], hot: Sequence[Span]) -> Span | None:
    """The line with the most of these spans; the later one, since a first line is often a header."""
    lines: Counter[Span] = Counter()
    for place, start, _ in dict.fromkeys(hot):
        if place.kind == "text":
            text = places[place]
            end = text.find("\n", start)
            lines[Span(place, text.rfind("\n", 0, start) + 1, len(text) if end < 0 else end)] += 1
    return max(lines, key=lambda line: (line.start > 0, lines[line]), default=None)


def field_of(span: Span, text: str) -> tuple[Hashable, ...]:
    """The same for one column in any row."""
    before = text[text.rfind("\n", 0, span.start) + 1 : span.start]
    inside = text[span.start : span.end]
    marks = "".join(char for char in before if not char.isalnum())[:12]
    key = os.path.dirname(span.place.key) if span.place.kind == "name" else span.place.key
    return span.place.kind, key, marks, bool(NUMBER.fullmatch(inside)), inside.isalnum()
