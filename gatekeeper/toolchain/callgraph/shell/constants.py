"""Numbers that a project's shell scripts share by name, such as `EXIT_BUSY=75` in a file that all source."""

import re
from collections import defaultdict
from collections.abc import Iterable

_ASSIGNMENT = re.compile(r"(?m)^[^#\n]*?(?<![\w$])([A-Z][A-Z0-9_]+)\+?=([^\s;]*)")


def shared_numbers(sources: Iterable[str]) -> dict[str, str]:
    """The names in capitals that are only ever given one number."""
    given: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        for name, value in _ASSIGNMENT.findall(source):
            given[name].add(value.strip("\"'"))
    return {
        name: min(values) for name, values in given.items() if len(values) == 1 and min(values).isdecimal()
    }
