"""Other values of the same type as a given one."""

import math
from collections.abc import Iterator, Sequence
from random import Random

from gatekeeper.fuzzing.calls.script import Node, call_of, literal
from gatekeeper.fuzzing.inputs import palette, text_edits
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.places import NUMBER

_INTEGERS = (
    0,
    1,
    -1,
    2,
    3,
    4,
    5,
    7,
    9,
    10,
    11,
    12,
    13,
    24,
    28,
    29,
    30,
    31,
    59,
    60,
    99,
    100,
    111,
    255,
    256,
    999,
    1000,
    -2,
    -10,
)
_FLOATS = (
    0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    0.1,
    0.25,
    0.005,
    1.005,
    2.675,
    0.999,
    999.999,
    1e-7,
    -1e-7,
    -0.004,
    1e6,
    1e16,
)
_ZONES = ("datetime.timezone.utc", "datetime.timezone(datetime.timedelta(minutes=-210))")
_LONGEST_TEXT = 2000
MOST_ITEMS = 24


def as_number(word: str) -> int | float | None:
    if len(word) > 40:
        return None
    try:
        return int(word)
    except ValueError:
        return float(word) if NUMBER.fullmatch(word.partition("e")[0]) and word[-1].isdigit() else None


class Values:
    def __init__(self, dictionary: Dictionary, random: Random) -> None:
        self._dictionary = dictionary
        self._random = random
        self._words = [word for tier in dictionary.tiers[:2] for word in tier][:200]
        self._numbers = [number for number in map(as_number, self._words) if number is not None][:60]

    def sweep(self, node: Node) -> list[Node]:
        """The whole palette for a literal, or each change of shape for a collection."""
        if has_zone(node):
            return _in_other_zones(node)
        if node.kind != "literal":
            return list(self.reshaped(node))
        value = node.value
        found: Sequence[object] = ()
        if isinstance(value, bool):
            found = [not value]
        elif isinstance(value, int):
            near = (value + 1, value - 1, -value, value * 2, value // 2, value * 10)
            found = [*near, *_INTEGERS, *map(int, self._numbers)]
        elif isinstance(value, float):
            near_floats = (
                value + 1,
                value - 0.5,
                -value,
                value * 10,
                value / 10,
                round(value, 0),
                round(value, 0) - 1e-7,
            )
            found = [*near_floats, *_FLOATS, *map(float, self._numbers)]
        elif isinstance(value, str):
            found = self._texts(value)
        elif isinstance(value, bytes):
            found = [_as_bytes(text) for text in self._texts(value.decode(errors="surrogateescape"))]
        return [literal(each) for each in dict.fromkeys(found) if each != value and _is_fit(each)]

    def _texts(self, text: str) -> list[str]:
        dictionary = self._dictionary
        found = palette.variants(text, dictionary.separators[:4], dictionary.closest(4))
        found += [*dictionary.families.get(text, ())[:30], *dictionary.closest(20)]
        for start, end in text_edits.field_spans(text)[:6] if not text.isalnum() else ():
            for word in palette.likeliest(text[start:end], dictionary.separators[:2]):
                found.append(text[:start] + word + text[end:])
        if "\n" in text:
            found += text_edits.whole_text_edits(text)
        return found

    def reshaped(self, node: Node) -> Iterator[Node]:
        items = node.children
        if not items or node.kind not in ("list", "tuple", "dict"):
            return
        first, last = items[:1], items[-1:]
        shapes = [(), first, items[:2], items[1:], items[:-1], items[::-1], (*items, *first), (*items, *last)]
        shapes += [
            (*first, *items),
            first * 2,
            first * 3,
            (*items, *items)[:MOST_ITEMS],
            (*items[1:], *first),
        ]
        shapes += [(*items, self.varied_item(last[0])), (self.varied_item(first[0]), *items)]
        for at in dict.fromkeys((0, len(items) // 2, len(items) - 1)):
            for odd in self._odd_items(items[at]):
                shapes.append((*items[:at], odd, *items[at + 1 :]))
        yield from (node.with_children(*shape) for shape in shapes if shape != items)

    def _odd_items(self, item: Node) -> list[Node]:
        """An empty value of its type, and None."""
        if item.kind == "pair":
            key, value = item.children
            return [item.with_children(key, odd) for odd in self._odd_items(value)]
        empty = literal(type(item.value)()) if item.kind == "literal" else item
        if item.kind in ("list", "tuple", "dict"):
            empty = item.with_children()
        return [empty, literal(None, is_guess=True)]

    def varied_item(self, item: Node) -> Node:
        if item.kind == "literal":
            return self.varied(item)
        if item.kind in ("list", "tuple", "dict", "pair") and item.children:
            at = 0 if item.kind == "pair" else self._random.randrange(len(item.children))
            return item.with_at((at,), self.varied_item(item.children[at]))
        return item

    def varied(self, node: Node, others: Sequence[object] = ()) -> Node:
        """One random edit. `others` are the script's other literals, since equal values often matter."""
        random = self._random
        if has_zone(node):
            return random.choice(_in_other_zones(node))
        if node.kind != "literal":
            return self._varied_collection(node)
        value = node.value
        alike = [each for each in others if type(each) is type(value) and each != value]
        new: object = value
        if alike and random.random() < 0.25:
            new = random.choice(alike)
        elif isinstance(value, bool):
            new = not value
        elif isinstance(value, int | float):
            new = self._number(value)
        elif isinstance(value, str):
            new = self._text(value)
        elif isinstance(value, bytes):
            new = _as_bytes(self._text(value.decode(errors="surrogateescape")))
        return literal(new) if value is not None and _is_fit(new) else node

    def _varied_collection(self, node: Node) -> Node:
        random, items = self._random, list(node.children)
        if not items:
            return node
        way = random.random()
        if way < 0.4:
            return random.choice(list(self.reshaped(node)))
        if way < 0.55:
            random.shuffle(items)
        elif way < 0.7:
            del items[random.randrange(len(items))]
        else:
            for _ in range(random.choice((1, 1, 2, 5))):
                item = random.choice(items)
                items.insert(random.randint(0, len(items)), item if way < 0.8 else self.varied_item(item))
        return node.with_children(*items[:MOST_ITEMS])

    def _number(self, value: float) -> float:
        """Most are small, since an argument is often a count and a large one takes long."""
        random = self._random
        way = random.random()
        if abs(value) > 1e300:
            return 0
        if way < 0.25:
            new = value + random.choice((-2, -1, 1, 2))
        elif way < 0.5:
            new = random.randint(-1, 6)
        elif way < 0.65:
            new = random.choice(_FLOATS if isinstance(value, float) else _INTEGERS)
        elif way < 0.75 and self._numbers:
            new = random.choice(self._numbers) * random.choice((1, 1, 1, -1, 2))
        elif way < 0.8:
            new = -value
        elif way < 0.85 and isinstance(value, float):
            return round(random.uniform(-1, 1), 2) * math.pow(10, -random.randint(1, 7)) + random.choice(
                (0, 0, 1, -1)
            )
        else:
            digits = random.randint(1, len(str(int(abs(value)))) + 1)
            new = random.choice(
                (random.uniform(0, 10**digits), 10**digits - random.choice((0, 1, 0.5, 0.05)))
            )
        return round(float(new), random.randint(0, 4)) if isinstance(value, float) else int(new)

    def _text(self, text: str) -> str:
        random, dictionary = self._random, self._dictionary
        start, end = text_edits.random_span(text, random) if random.random() < 0.7 else (0, len(text))
        part = text[start:end]
        words = [*self._words, *dictionary.compared, *dictionary.families.get(part, ())] or ["x"]
        way = random.random()
        if way < 0.15 and NUMBER.fullmatch(part):
            new = palette.random_number(part, random)
        elif way < 0.25:
            at = random.randint(0, len(text))
            mark = random.choice([*dictionary.separators[:8], *palette.SPACES[:4], *text[:40], "0"])
            return text[:at] + mark + text[at:]
        elif way < 0.35:
            new = ""
        elif way < 0.5:
            new = random.choice(words)
        else:
            new = random.choice(palette.variants(part, dictionary.separators[:3], [random.choice(words)]))
        return text[:start] + new + text[end:]


def has_zone(node: Node) -> bool:
    """Whether it makes a time, which may be naive or aware."""
    return node.callee in ("datetime.datetime", "datetime.time")


def _in_other_zones(time: Node) -> list[Node]:
    naive = [child for child in time.children if child.text != "tzinfo"]
    zones = [Node("code", zone, (Node("module", "datetime"),)) for zone in _ZONES]
    aware = [time.with_children(*naive, Node("keyword", "tzinfo", (zone,))) for zone in zones]
    return [time.with_children(*naive), *aware]


def once_only(node: Node, is_guess: bool) -> Node:
    """An iterator over the same items."""
    return call_of("iter", Node("list", "", node.children), is_guess=is_guess)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _is_fit(value: object) -> bool:
    if isinstance(value, str | bytes):
        return len(value) <= _LONGEST_TEXT
    return not isinstance(value, int | float) or abs(value) < 1e305
