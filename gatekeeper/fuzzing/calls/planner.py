"""The scripts that are worth trying for certain, given what observed runs have shown."""

from collections import Counter, deque
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from random import Random

from gatekeeper.core.change import Side
from gatekeeper.fuzzing.calls.arguments import shape_of
from gatekeeper.fuzzing.calls.edits import Edits, Spot, spots_in, with_node
from gatekeeper.fuzzing.calls.script import Script, literal
from gatekeeper.fuzzing.calls.values import MOST_ITEMS, Values, as_number
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.planner import Promise
from gatekeeper.fuzzing.inputs.sweeps import Site
from gatekeeper.fuzzing.observations import Comparison, Observations, PatternUse
from gatekeeper.languages.regex_samples import samples

# How often the same thing is planned again for another script, in which it may have another effect.
_TIMES_A_PLACE = 2
_TIMES_A_COMPARISON = 3
_MOST_OPERANDS_A_SITE = 30
_MOST_SPOTS = 12  # of one script
_SAMPLES_A_PATTERN = 30


class CallPlanner:
    """Keeps queues of scripts, and hands them out in turns. Those that a goal waits for get half of the turns."""

    def __init__(self, edits: Edits, values: Values, dictionary: Dictionary, random: Random) -> None:
        self.swept_sites: set[Site] = set()  # whose value was a literal, which went through the palette
        self._edits = edits
        self._values = values
        self._dictionary = dictionary
        self._random = random
        self._urgent: deque[Iterator[Script]] = deque()
        self._others: deque[Iterator[Script]] = deque()
        self._times: Counter[Hashable] = Counter()
        self._turn = 0

    def add(self, scripts: Sequence[Script]) -> None:
        self._urgent.append(iter(scripts))

    def next_script(self) -> Script | None:
        self._turn += 1
        for queues in (self._urgent, self._others)[:: 1 if self._turn % 2 else -1]:
            while queues:
                queue = queues.popleft()
                if (script := next(queue, None)) is not None:
                    queues.append(queue)
                    return script
        return None

    def learn(
        self,
        script: Script,
        sides: Mapping[Side, Observations],
        promise: Promise,
        goal_sites: Container[Site],
    ) -> None:
        spots = spots_in(script)
        for seen in sides.values():
            for comparison in seen.comparisons:
                is_new = self._is_due(
                    (comparison.site, comparison.other, comparison.one.isdigit()), _TIMES_A_COMPARISON
                )
                if is_new and self._is_due(comparison.site, _MOST_OPERANDS_A_SITE):
                    self._others.append(self._for_comparison(script, spots, comparison))
            for use in seen.patterns:
                if self._is_due(use.pattern, _TIMES_A_COMPARISON):
                    self._others.append(self._for_pattern(script, spots, use))
        if promise is Promise.FAR:
            return
        sites_at = _sites_by_spot(spots, sides)
        for spot in sorted(spots, key=lambda spot: (spot not in sites_at, -spot.step))[:_MOST_SPOTS]:
            sites = sites_at.get(spot, [])
            goals = [site for site in sites if site in goal_sites and self._is_due(site, _TIMES_A_PLACE)]
            place = (
                script[spot.step].key,
                spot.path[:1],
                len(spot.path),
                shape_of(spot.node),
            )
            if goals or self._is_due(place, _TIMES_A_PLACE):
                (self._urgent if goals else self._others).append(self._sweep(script, spot, sites))
        for at, step in enumerate(script):
            if step.key and self._is_due(step.key, _TIMES_A_PLACE + (promise is Promise.HIGH)):
                self._urgent.append(self._edits.each_argument(script, at))

    def _is_due(self, what: Hashable, most: int) -> bool:
        self._times[what] += 1
        return self._times[what] <= most

    def _sweep(self, script: Script, spot: Spot, sites: Sequence[Site]) -> Iterator[Script]:
        nodes = self._values.sweep(spot.node)
        self._random.shuffle(nodes)
        for node in nodes:
            yield with_node(script, spot.step, spot.path, node)
        self.swept_sites.update(sites)

    def _for_comparison(
        self, script: Script, spots: Sequence[Spot], comparison: Comparison
    ) -> Iterator[Script]:
        """Put one operand where the other came from."""
        _, one, other = comparison
        for found, wanted in ((one, other), (other, one)):
            number, limit = as_number(found), as_number(wanted)
            if limit is None:
                self._dictionary.add_compared(wanted)
            is_computed = not any(spot.node.value == number for spot in spots)
            for at, path, node in spots[-2 * _MOST_SPOTS :]:
                for value in _moved(node.value, found, wanted, is_computed):
                    yield with_node(script, at, path, literal(value))
                if (
                    node.kind != "call"
                    and node.children
                    and len(node.children) == number
                    and isinstance(limit, int)
                    and limit < MOST_ITEMS
                ):
                    items = (*node.children, *map(self._values.varied_item, node.children * limit))
                    for length in (limit, limit + 1):
                        yield with_node(script, at, path, node.with_children(*items[:length]))

    def _for_pattern(self, script: Script, spots: Sequence[Spot], use: PatternUse) -> Iterator[Script]:
        holders = [spot for spot in spots if isinstance(spot.node.value, str) and use.text in spot.node.value]
        for sample in samples(use.pattern, self._random, _SAMPLES_A_PATTERN, use.flags):
            for at, path, node in holders[:2]:
                text = str(node.value)
                for value in (text.replace(use.text, sample, 1), text + sample, f"{sample} {text}"):
                    yield with_node(script, at, path, literal(value))


def _moved(value: object, found: str, wanted: str, is_computed: bool) -> Iterator[object]:
    """What a literal might have to be for the code to see `wanted` where it saw `found`."""
    number, limit = as_number(found), as_number(wanted)
    if isinstance(value, str):
        if found in value and (found or not value):
            yield from (value.replace(found, new, 1) for new in (wanted, wanted + found, found + wanted))
        if len(value) == number and isinstance(limit, int) and 0 <= limit < 2000:
            yield from (value.ljust(length, value[-1:] or "x")[:length] for length in (limit, limit + 1))
    elif (
        type(value) in (int, float)
        and isinstance(value, int | float)
        and number is not None
        and limit is not None
    ):
        targets = [limit] if value == number else []
        if is_computed and abs(value) < 1e100:  # it may be a sum or a multiple of the literal
            targets = [value + limit - number, value - limit + number, value * limit / (number or 1)]
        for target in targets:
            if abs(target) < 1e300:
                steps = (0, 1, -1) if isinstance(value, int) else (0, 0.01, -0.01)
                yield from (type(value)(target) + step for step in steps)


def _sites_by_spot(spots: Sequence[Spot], sides: Mapping[Side, Observations]) -> dict[Spot, list[Site]]:
    """The literals that the changed code was seen to handle, each with the places where it did."""
    by_word: dict[str, list[Spot]] = {}
    for spot in spots:
        if spot.node.kind == "literal":
            by_word.setdefault(str(spot.node.value), []).append(spot)
    texts = [word for word, holders in by_word.items() if isinstance(holders[0].node.value, str)]
    found: dict[Spot, list[Site]] = {}
    for side, seen in sides.items():
        for site, words in seen.values.items():
            for word in dict.fromkeys(words):
                holding = (
                    [word] if word in by_word else [text for text in texts if len(word) > 1 and word in text]
                )
                for text in holding[:2]:
                    for spot in by_word[text][:2]:
                        found.setdefault(spot, []).append((side, site))
    return found
