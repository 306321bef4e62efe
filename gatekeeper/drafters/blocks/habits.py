"""How a file is written, so that a new function can look like its neighbours."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gatekeeper.languages.python.functions import Function

_WIDTHS = (79, 88, 100, 120)  # the limits that are in common use
_SPELLINGS = {
    "snake": re.compile(r"[a-z0-9]+(_[a-z0-9]+)+"),
    "camel": re.compile(r"[a-z]+([A-Z][a-z0-9]*)+"),
    "pascal": re.compile(r"([A-Z][a-z0-9]+)+"),
}


@dataclass(frozen=True)
class Habits:
    spellings: tuple[str, str]  # of functions' names and of methods', each a key of _SPELLINGS
    width: int
    has_docstrings: bool
    top_gap: int  # blank lines between definitions at the top level

    @classmethod
    def of(cls, lines: Sequence[str], functions: Sequence[Function]) -> "Habits":
        lengths = sorted(map(len, lines))
        usual = lengths[len(lengths) * 99 // 100]  # a few lines, such as those with a URL, go over any limit
        documented = sum(ast.get_docstring(function.node) is not None for function in functions)
        gaps = Counter(map(len, re.findall(r"\n(\n+)(?:def |class |@)", "\n".join(lines))))
        return cls(
            (_spelling(functions, of_methods=False), _spelling(functions, of_methods=True)),
            next((width for width in _WIDTHS if usual <= width + 1), _WIDTHS[-1]),
            3 * documented >= len(functions),
            1 if gaps[1] > gaps[2] else 2,
        )

    def private_name(self, words: Sequence[str], is_method: bool) -> str:
        """With an underscore, so that the module's public names stay the same."""
        spelling = self.spellings[is_method]
        if spelling == "snake":
            return "_" + "_".join(words)
        first = words[0] if spelling == "camel" else words[0].capitalize()
        return "_" + first + "".join(word.capitalize() for word in words[1:])


def _spelling(functions: Sequence[Function], of_methods: bool) -> str:
    """The commonest among its own kind, and else in the whole file."""

    def count(spelling: str) -> tuple[int, int]:
        fitting = [each for each in functions if _SPELLINGS[spelling].fullmatch(each.node.name.strip("_"))]
        return sum(("." in each.name) == of_methods for each in fitting), len(fitting)

    return max(_SPELLINGS, key=count)


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
