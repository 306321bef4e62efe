"""Short texts that a project already has, and that its program may well take as input."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from gatekeeper.inventory import is_sample, is_set_aside
from gatekeeper.patch.source import parse
from gatekeeper.workspace.installs import head

_MOST_FILES = 300
_SHORTEST, _LONGEST = 6, 600


def found_texts(root: Path, files: Sequence[str]) -> list[tuple[str, bytes]]:
    """The strings in its tests and pieces of its sample files, each with its file, in a fixed random order."""
    random = Random(0)
    sources = [path for path in files if is_sample(path) or (is_set_aside(path) and path.endswith(".py"))]
    texts = {
        text.encode(errors="ignore"): path
        for path in random.sample(sources, min(len(sources), _MOST_FILES))
        for text in _pieces(path, head(root / path, 1 << 18))
        if _SHORTEST <= len(text) <= _LONGEST and "\0" not in text and re.search(r"\w\W", text)
    }
    return random.sample([(path, text) for text, path in texts.items()], len(texts))


def _pieces(path: str, text: str) -> Iterator[str]:
    if path.endswith(".py") and (tree := parse(text)):
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                yield textwrap.dedent(node.value).strip("\n") + "\n"
        return
    piece = ""
    for line in text.splitlines(keepends=True):
        if len(piece + line) > _LONGEST or (len(piece) > _LONGEST // 4 and piece.endswith("\n\n")):
            yield piece
            piece = ""
        piece += line
    yield piece
