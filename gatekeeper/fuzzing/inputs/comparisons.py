"""Comparison feedback: putting what the program compared its input with into the input."""

from collections.abc import Iterator, Sequence
from random import Random

from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.places import NUMBER, Place, Span, with_place, with_span
from gatekeeper.fuzzing.observations import Comparison, PatternUse
from gatekeeper.languages.regex_samples import samples

_MOST_NUMBERS_MOVED = 16
_SAMPLES_A_PATTERN = 20  # enough to take most of its optional parts, and their pairs


def is_small_number(word: str) -> bool:
    return len(word) < 12 and bool(NUMBER.fullmatch(word))


def with_operand(given: Input, places: dict[Place, str], span: Span, wanted: str) -> Iterator[Input]:
    """Put a comparison's other operand, and its neighbours, where the one that it saw came from."""
    text = places[span.place]
    found = text[span.start : span.end]
    if is_small_number(wanted):
        number = float(wanted) if "." in wanted else int(wanted)
        values = [wanted, wanted.removesuffix(".0"), str(number + 1), str(number - 1), f"{number - 0.01:.2f}"]
    else:
        values = [
            wanted,
            wanted + found,
            found + wanted,
            wanted.swapcase(),
            f"{wanted}x",
            found + wanted + found,
        ]
    for value in values:
        yield with_span(given, span, text, value)
    if span.place.kind == "argument":
        at = int(span.place.key)
        yield given.with_argument(at, wanted, text)
        yield given.with_argument(at, wanted, "2", text)
        yield given.with_arguments(*given.arguments[:at], wanted)
    elif span.place.kind == "text":
        yield with_place(given, span.place, text.replace(found, wanted))


def with_matches(given: Input, text: str, span: Span, use: PatternUse, random: Random) -> Iterator[Input]:
    """Put what a regular expression matches, and what it nearly does, where the text that it saw came from."""
    found = text[span.start : span.end]
    for sample in samples(use.pattern, random, _SAMPLES_A_PATTERN, use.flags):
        yield with_span(given, span, text, sample)
        middle = random.randint(0, len(found))
        near = (
            found + sample,
            f"{found} {sample}",
            f"{sample} {found}",
            found[:middle] + sample + found[middle:],
            sample + random.choice("x \n"),
            sample[:-1],
            sample.swapcase(),
        )
        for value in random.sample(near, 2):
            yield with_span(given, span, text, value)


def toward(given: Input, places: dict[Place, str], distance: float, random: Random) -> Iterator[Input]:
    """For a computed number, such as a total: move each number of the input by how far that is from its limit."""
    spans = []
    for place, text in places.items():
        spans += [Span(place, *match.span()) for match in NUMBER.finditer(text[:2000]) if len(match[0]) < 12]
    random.shuffle(spans)
    spans.sort(key=lambda span: span.place.kind == "text")  # the few arguments first
    # Money is often read in one unit and summed in cents.
    steps = distance, -distance, distance / 100, -distance / 100
    for span in spans[:_MOST_NUMBERS_MOVED]:
        text = places[span.place]
        for step in steps:
            moved = f"{float(text[span.start : span.end]) + step:.6f}".rstrip("0").removesuffix(".")
            yield with_span(given, span, text, moved)


def to_length(given: Input, places: dict[Place, str], spans: Sequence[Span], length: int) -> Iterator[Input]:
    """For a number that may be the length of one of these spans: make each as long as its limit, and nearly so."""
    for span in spans:
        text = places[span.place]
        found = text[span.start : span.end]
        for wanted in (length, length + 1, length - 1):
            yield with_span(given, span, text, found.ljust(wanted, found[-1])[:wanted])


def limits_of(comparisons: Sequence[Comparison]) -> dict[float, list[str]]:
    """For each number that was compared, the numbers that it was compared with."""
    limits: dict[float, list[str]] = {}
    for _, one, other in comparisons:
        if is_small_number(one) and is_small_number(other):
            limits.setdefault(float(one), []).append(other)
            limits.setdefault(float(other), []).append(one)
    return limits
