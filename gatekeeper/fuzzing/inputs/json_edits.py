"""Edits of a text that is JSON, or has JSON on each line, which keep it valid."""

import json
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

Path = tuple[str | int, ...]

_OTHER_VALUES: tuple[Any, ...] = (
    None,
    True,
    False,
    0,
    1,
    -1,
    1.0,
    2.5,
    "",
    "x",
    "0",
    "é",
    [],
    [1],
    ["a", "a"],
    [[]],
    {},
    {"a": 1},
)
_MOST_PATHS = 200


class JsonText:
    def __init__(self, value: Any, is_lines: bool) -> None:
        self._value = value
        self._is_lines = is_lines
        self.paths: list[Path] = [()]
        for path in self.paths:  # the list grows as we go
            node = self._at(path)
            if isinstance(node, dict | list) and len(self.paths) < _MOST_PATHS:
                self.paths += [(*path, key) for key in (node if isinstance(node, dict) else range(len(node)))]

    @classmethod
    def read(cls, text: str) -> "JsonText | None":
        if text.lstrip()[:1] not in ("{", "["):
            return None
        try:
            return cls(json.loads(text), is_lines=False)
        except (ValueError, RecursionError):
            pass
        try:
            return cls([json.loads(line) for line in text.split("\n") if line.strip()], is_lines=True)
        except (ValueError, RecursionError):
            return None

    def every_edit(self, keys: Sequence[str]) -> Iterator[str]:
        """The edits of one node of each shape. The items of a list count as one."""
        by_shape = {tuple(key if isinstance(key, str) else 0 for key in path): path for path in self.paths}
        edits = [self._edits(path, keys) for path in by_shape.values()]
        for turn in range(max(map(len, edits))):
            for path, values in zip(by_shape.values(), edits, strict=True):
                if turn < len(values):
                    yield self._with(path, values[turn])

    def random_edit(self, random: Random, keys: Sequence[str]) -> str:
        path = random.choice(self.paths)
        if random.random() < 0.25:  # a tie, or a repeated part
            alike = [other for other in self.paths if other[-1:] == path[-1:] or len(other) == len(path)]
            return self._with(path, self._at(random.choice(alike)))
        return self._with(path, random.choice(self._edits(path, keys)))

    def _edits(self, path: Path, keys: Sequence[str]) -> list[Any]:
        node = self._at(path)
        edits: list[Any] = []
        if isinstance(node, dict):
            edits += [
                {name: value for name, value in node.items() if name != gone} for gone in list(node)[:12]
            ]
            edits.append(dict(reversed(node.items())))
            values = ["x", 1, 0, None, *list(node.values())[:1]]
            for key in keys:
                edits += [{**node, key: value} for value in values]
        elif isinstance(node, list) and node:
            edits += [
                node[1:],
                node[:-1],
                node[:1],
                node[::-1],
                [*node, node[0]],
                [*node, node[-1]],
                node * 4,
            ]
            edits += [node[:1] + node[2:], [*node, None]]
        return [*edits, *_OTHER_VALUES, [node], {"a": node}, json.dumps(node)]

    def _at(self, path: Path) -> Any:
        node = self._value
        for key in path:
            node = node[key]
        return node

    def _with(self, path: Path, new: Any) -> str:
        for depth in reversed(range(len(path))):
            parent = self._at(path[:depth]).copy()
            parent[path[depth]] = new
            new = parent
        lines = new if self._is_lines and isinstance(new, list) else [new]
        return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
