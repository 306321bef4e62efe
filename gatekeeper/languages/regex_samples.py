"""Strings that a regular expression is likely to match."""

import importlib
import re
import warnings
from itertools import cycle, islice
from random import Random
from typing import Any

# The standard library's own parser. It is private, but nothing else reads patterns exactly as `re` does.
_parser = importlib.import_module("re._parser")
_LOOKS_LIKE_ONE = re.compile(r"\\[dswbSWnrt.(\[*]|\[.+\]|\(\?|^\^|\$$|\.[*+]|\{\d*,\d*\}")
_LONGEST = 400
_CLASSES = {
    "DIGIT": "0179",
    "SPACE": "  \t\n",
    "WORD": "aZ_1é",
    "NOT_DIGIT": "a-",
    "NOT_SPACE": "a1.",
    "NOT_WORD": " -.",
}


def looks_like_pattern(text: str) -> bool:
    return bool(_LOOKS_LIKE_ONE.search(text))


def samples(pattern: str, random: Random, count: int = 4, flags: int = 0) -> list[str]:
    if len(pattern) > 4000:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(pattern, flags & re.VERBOSE)
    except (re.error, RecursionError, OverflowError, ValueError):
        return []
    return list(dict.fromkeys(_sample(tree, random, {}) for _ in range(count)))


def _sample(tree: Any, random: Random, groups: dict[int, str]) -> str:
    return "".join(_piece(str(kind), value, random, groups) for kind, value in tree)[:_LONGEST]


def _piece(kind: str, value: Any, random: Random, groups: dict[int, str]) -> str:
    match kind:
        case "LITERAL":
            return chr(value)
        case "ANY" | "NOT_LITERAL":
            return random.choice("ab 1")
        case "IN":
            return (
                random.choice("ax1")
                if str(value[0][0]) == "NEGATE"
                else _sample([random.choice(value)], random, groups)
            )
        case "RANGE":
            return chr(random.choice((*value, random.randint(*value))))
        case "CATEGORY":
            return random.choice(_CLASSES.get(str(value).removeprefix("CATEGORY_"), "a"))
        case "BRANCH":
            return _sample(random.choice(value[1]), random, groups)
        case "SUBPATTERN":
            groups[value[0]] = _sample(value[-1], random, groups)
            return groups[value[0]]
        case "GROUPREF":
            return groups.get(value, "")
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, inner = value
            times = min(random.randint(least, min(most, least + 2)), 80)
            # Three different pieces are enough, and nested repeats would otherwise take very long.
            pieces = [_sample(inner, random, groups) for _ in range(min(times, 3))]
            return "".join(islice(cycle(pieces), times))
    return ""
